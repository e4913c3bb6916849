"""Each feature through the command line, the API and the browser, on small and large inputs, and `batch --jobs`.

python -m tests.benchmarks.interfaces [signature line page a4 pdf batch]
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from appliance.samples import Original
from appliance.store import vault
from scanner.files import encode, read_pages
from tests.appliance.rig import isolate, wait_for
from tests.benchmarks.speed import colour_a4, command
from tests.benchmarks.trials import corpus_folder, rows_of
from tests.webui.visitors import Site, add_users, chromium, uploads, visiting

SAMEHAND = [sys.executable, "-m", "appliance.cli"]
PARTS = ("signature", "line", "page", "a4", "pdf", "batch")


def pair_of(name, folder):
    """A questioned file and a known one, by one dev writer."""
    listed = {"signature": "sig-cedar-single", "line": "latin-line"}.get(name, "latin-page")
    questioned, (known, *_), _ = [row for row in rows_of(listed) if row[2]][-1]
    if name == "a4":
        return colour_a4([questioned] * 2, 600, folder / "a4.png"), known
    if name == "pdf":
        (folder / "fifty.pdf").write_bytes(encode([next(read_pages(questioned))] * 50, ".pdf"))
        return folder / "fifty.pdf", known
    return questioned, known


def family(pid):
    children = (path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return [pid, *(each for listed in children for child in listed for each in family(int(child)))]


class Stopwatch:
    def __init__(self):
        self.table, self.column, self.server = {}, None, None

    def cpu(self):
        """Of the server, its workers and the commands that have ended. The browser's is left out."""
        fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in family(self.server.pid)]
        ticks = sum(int(tick) for each in fields for tick in each[11:13])
        return ticks / os.sysconf("SC_CLK_TCK") + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def note(self, row, text):
        self.table.setdefault(row, {})[self.column] = text
        print(f"{self.column}: {row}: {text}", file=sys.stderr, flush=True)

    @contextmanager
    def __call__(self, row):
        cpu, started = self.cpu(), time.perf_counter()
        yield
        self.note(row, f"{time.perf_counter() - started:.2f} ({self.cpu() - cpu:.2f})")

    def memory(self):
        peaks = [
            re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()) for pid in family(self.server.pid)
        ]
        megabytes = [int(peak[1]) // 1000 for peak in peaks if peak]
        self.note("Peak MB so far: server, largest worker", f"{megabytes[0]}, {max(megabytes[1:])}")


def by_command(timed, questioned, known, kind, folder):
    flag = ["--signature"] if kind == "signature" else []
    commands = {
        "compare": ["compare", questioned, known, *flag],
        "compare --report": ["compare", questioned, known, *flag, "--report", folder / "case.pdf"],
        "enroll": ["enroll", f"Known {timed.column}", known, *flag],
        "identify": ["identify", questioned, *flag],
    }
    if kind == "text":
        commands |= {"inspect": ["inspect", questioned], "spot": ["spot", questioned, "--text", "the"]}
    peaks = []
    for name, arguments in commands.items():
        with timed(f"`samehand {name}`"):
            peaks.append(command(*arguments)[1])
    timed.note("Peak MB: `compare`, any command", f"{peaks[0]:.0f}, {max(peaks):.0f}")


def by_api(timed, site, questioned, known, kind):
    def call(name, method, path, **options):
        with timed(f"API: {name}"):
            response = site.api(method, path, **options)
        assert response.ok, response.text
        return response

    sent, person = uploads(questioned=[questioned]), {"name": f"Enrolled {timed.column}", "kind": kind}
    person = call("enrol the known sample", "POST", "/people", files=uploads(files=[known]), data=person).json()[
        "person"
    ]
    case = call("compare with that person", "POST", "/compare", files=sent, data={"person": person["id"], "kind": kind})
    call("identify", "POST", "/identify", files=sent, data={"kind": kind})
    for paper in ("report", "export"):
        call(paper, "GET", f"/cases/{case.json()['id']}/{paper}")


def by_browser(timed, visitor, questioned, known, kind):
    page = visitor.page
    visitor.go("/kiosk/")
    page.click(f"#kind-{kind}")
    page.wait_for_selector(f"#kind-{kind}[aria-pressed=true]")
    visitor.choose("#choose-known", known)
    visitor.sees_pictures("#known img", 1)
    page.wait_for_selector("[data-state=waiting]")
    with timed("Kiosk: upload to light"):
        with page.expect_file_chooser() as chooser:
            page.click("#choose-questioned")
        chooser.value.set_files(questioned)
        if page.wait_for_selector(".verdict, #go-on").get_attribute("id") == "go-on":
            page.click("#go-on")
            page.wait_for_selector(".verdict")
    with timed("Kiosk: then its pictures"):
        visitor.sees_pictures(".evidence img", 2)
    case_id = page.inner_text(".case-number").split()[-1]
    page.click("#finish")
    page.wait_for_selector("[data-state=empty]")
    with timed("Desk: a case and its pictures"):
        visitor.go(f"/desk/{case_id}")
        visitor.sees_pictures(".window img", 2)
    with timed("Desk: the chart"):
        visitor.press("Comparison chart")
        page.wait_for_selector(".letter, .overlay")
    visitor.go(f"/desk/{case_id}/edit/0/0")
    visitor.field("Boxes").fill("0, 0, 8, 8")
    with timed("Desk: an edit"):
        visitor.follow("Mask this writing")
    if kind == "text":
        visitor.go("/desk/spot")
        visitor.field("The word, typed").fill("the")
        with timed("Desk: find a word"):
            visitor.press("Search")
            expect(page.locator("#results .tiles")).to_be_visible()


@contextmanager
def serving(timed, data):
    with vault.open_unattended(data) as store:
        tokens = add_users(store)
    started = time.perf_counter()
    with subprocess.Popen([*SAMEHAND, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as timed.server:
        try:
            site = Site(None, timed.server.stdout.readline().split()[-1].rstrip("/"), tokens)
            listening = time.perf_counter() - started
            wait_for(lambda: site.api("GET", "/status").json()["self_test"] == "passed")
            tested = time.perf_counter() - started
            print(f"`serve` listens after {listening:.1f} s, and has tested itself after {tested:.1f} s.")
            yield site
        finally:
            timed.server.terminate()


def features(names, folder, data):
    timed = Stopwatch()
    with serving(timed, data) as site, chromium() as browser, visiting(browser, site.url, "administrator") as visitor:
        for timed.column in names:
            (questioned, known), kind = (
                pair_of(timed.column, folder),
                "signature" if timed.column == "signature" else "text",
            )
            by_command(timed, questioned, known, kind, folder)
            by_api(timed, site, Original.read(questioned), Original.read(known), kind)
            by_browser(timed, visitor, questioned, Original.read(known), kind)
            timed.memory()
            for person in site.api("GET", "/people").json()["people"]:
                site.api("DELETE", f"/people/{person['id']}")
    print(f"\n| Seconds: wall (CPU) | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for row, cells in timed.table.items():
        print(f"| {row} | {' | '.join(cells.get(name, '') for name in names)} |")


def batch(folder):
    listed, seconds = corpus_folder().parent / "trials/latin-page.csv", {}
    for jobs in (1, 2):
        seconds[jobs] = command("batch", listed, "-o", folder / f"{jobs}.csv", "--jobs", jobs)[0]
    assert (folder / "1.csv").read_bytes() == (folder / "2.csv").read_bytes()
    print(f"\n`batch` on latin-page: {seconds[1]:.1f} s with one job and {seconds[2]:.1f} s with two,", end=" ")
    print(f"{seconds[1] / seconds[2]:.2f} times as fast (target 1.8).")


def main():
    asked = sys.argv[1:] or PARTS
    if not set(asked) <= set(PARTS):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as monkeypatch:
        data = isolate(Path(name), monkeypatch)
        if names := [each for each in asked if each != "batch"]:
            features(names, Path(name), data)
        if "batch" in asked:
            batch(Path(name))


if __name__ == "__main__":
    main()
