"""The models' speed and memory, in units of the classical method's time for a page: python -m tests.benchmarks.speed"""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from models import runtime
from models.analysis import profile_of
from models.comparison import compare
from models.gallery import Gallery, entry_of
from models.systems import profile_from_bytes
from scanner.files import read_pages
from tests.benchmarks.trials import corpus_folder, rows_of
from tests.models.scans import pasted

PAGES = 30
A4 = np.array([3508, 2480])


def seconds(work, jobs):
    """CPU seconds for each, once warm."""
    work(jobs[0])
    started = time.process_time()
    for job in jobs:
        work(job)
    return (time.process_time() - started) / len(jobs)


def files_of(name):
    files = sorted({file for file, _, _ in rows_of(name)})
    return files[:: max(len(files) // PAGES, 1)]


def baseline_unit():
    sys.path.append(str(corpus_folder().parent / "yardstick"))
    baseline = importlib.import_module("baseline")
    encoder = baseline.Encoder(["iam"])
    return seconds(lambda file: encoder.encode([file]), files_of("latin-page"))


def command(*arguments):
    """Wall seconds and peak megabytes. The usage of a child would count the memory of this process too."""
    code = "from appliance.cli import main\ntry: main()\nfinally: print(open('/proc/self/status').read())"
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return time.perf_counter() - started, int(done.stdout.split("VmHWM:")[1].split()[0]) / 1000


def colour_a4(files, dpi, path):
    """A sheet filled with two of the pages."""
    sheet = np.full(A4, 248, np.uint8)
    for half, file in enumerate(files):
        sheet = pasted(sheet, next(read_pages(file)).grey, (100, 50 + 1700 * half, 2280, 1700))[0]
    grey = cv2.resize(sheet, None, fx=dpi / 300, fy=dpi / 300)
    Image.fromarray(np.dstack([grey, grey, np.maximum(grey, 140)])).save(path, dpi=(dpi, dpi), compress_level=1)
    return path


def main():
    runtime.use_threads(1)
    unit = baseline_unit()
    print(f"One unit is {unit:.3f} CPU s\n| Work | Measured | Target |")

    def show(work, taken, target):
        print(f"| {work} | {taken * 1000:.1f} ms, {taken / unit:.3g} units | {target} |", flush=True)

    for name in ("latin-page", "latin-csafe", "latin-rough", "arabic-page", "arabic-colour", "latin-line"):
        show(f"A file of `{name}`", seconds(lambda file: profile_of(read_pages(file)), files_of(name)), 5)
    files = files_of("latin-page")
    profiles = [profile_of(read_pages(file)) for file in files]
    show("Two analysed pages", seconds(lambda other: compare(profiles[0], [other]), profiles[1:] * 10), 0.05)

    rows = [row for name in ("cedar", "sigcomp2009", "hindi", "utsig") for row in rows_of(f"sig-{name}")[::20]]
    jobs = [(file, [profile_of(read_pages(each), "signature") for each in known]) for file, known, _ in rows]
    taken = seconds(lambda job: compare(profile_of(read_pages(job[0]), "signature"), job[1]), jobs)
    show("A signature against 5 references", taken, 3)

    stored, entries = [each.to_bytes() for each in profiles[1:]], [entry_of([each]) for each in profiles[1:]]
    for size in (10_000, 100_000):
        everyone = {number: entries[number % len(entries)] for number in range(size)}

        def rank(_, everyone=everyone):
            Gallery(everyone).identify(profiles[0], lambda key: [profile_from_bytes(stored[key % len(stored)])])

        show(f"Ranking {size:,} writers", seconds(rank, range(5)), size // 10_000)

    with tempfile.TemporaryDirectory() as folder:
        os.environ["SAMEHAND_DATA"] = folder
        show("`compare` from a cold start, wall", np.median([command("compare", *files[:2])[0] for _ in range(5)]), 15)
        for dpi, target in ((300, 350), (600, 700)):
            sheets = [colour_a4(files[at : at + 2], dpi, Path(folder) / f"{at}.png") for at in (0, 4)]
            taken, memory = command("compare", *sheets)
            print(f"| `compare` on two colour A4 sheets at {dpi} dpi | {taken:.1f} s, {memory:.0f} MB | {target} MB |")
    size = sum(file.stat().st_size for file in runtime.weights_folder().iterdir())
    print(f"| Weights | {size / 1e6:.1f} MB | 25 MB |")


if __name__ == "__main__":
    main()
