"""A day of 2,000 cheques on 10,000 accounts, with the counter in use: python -m tests.benchmarks.bank [CHEQUES]

The accounts share the signatures of the `dev` signers, each analysed once. Those that get cheques have three
references for each signatory, and the rest one. One account in ten needs two signatures, and one cheque in twenty-five
is a forgery or a stranger's. Every cheque is a file of its own, and is judged by the `cheques` command.
"""

import csv
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import pytest

from appliance.cheques import Cheque
from appliance.samples import Original, Sample
from appliance.store import people, samples
from appliance.store.bank import accounts
from appliance.work import jobs
from tests.appliance.bank.paper import Corpus, write_list
from tests.appliance.rig import PATIENCE, isolate, running
from tests.benchmarks.speed import baseline_unit
from tests.benchmarks.trials import corpus_folder

ACCOUNTS, CHEQUES, IN_USE, REFERENCES, SIGNERS = 10_000, 2_000, 500, 3, 10
CUSTOMER_SECONDS = 20


def signers_of(account):
    first = account // 10 % SIGNERS
    return [first, (first + 1) % SIGNERS] if account % 10 == 9 else [first]


def fill(store, corpus):
    def analysed(path):
        originals = (Original.read(path),)
        return Sample(originals, jobs.extract(originals, "signature", {}))

    known = [[analysed(corpus.path(signer, number)) for number in range(REFERENCES)] for signer in range(SIGNERS)]
    for start in range(0, ACCOUNTS, 250):
        with store.writing() as db:
            for account in range(start, start + 250):
                person_ids = []
                for signer in signers_of(account):
                    person_ids.append(people.add(db, "clerk", f"Signer {signer}", f"C-{account}-{signer}"))
                    for sample in known[signer][: REFERENCES if account < IN_USE else 1]:
                        samples.add(db, "clerk", sample, person_ids[-1])
                accounts.open_for(db, "clerk", f"{account:08}", "all" if len(person_ids) > 1 else "any", person_ids)


class Chequebook:
    def __init__(self, corpus):
        self._corpus, self._signed = corpus, {}

    def cheque(self, number):
        """Give a cheque's account, its sort and its file. A printed serial number makes each image a new one."""
        account = number % IN_USE
        sort = {12: "forged", 37: "stranger's"}.get(number % 50, "joint" if account % 10 == 9 else "genuine")
        signers = [SIGNERS] if sort == "stranger's" else signers_of(account)
        key = number % 4, *signers, sort
        if key not in self._signed:
            label = "forged" if sort == "forged" else "genuine"
            inks = (self._corpus.ink(signer, REFERENCES + number % 4, label) for signer in signers)
            self._signed[key] = self._corpus.cheque(number, *inks)
        paper = cv2.putText(
            self._signed[key].copy(), f"{number:06}", (700, 50), cv2.FONT_HERSHEY_SIMPLEX, 1, (0,) * 3, 2
        )
        return f"{account:08}", sort, Original(f"{number}.jpg", cv2.imencode(".jpg", paper[..., ::-1])[1].tobytes())


def customer_seconds(station, book, number):
    """Time one cheque at the counter, from the upload to the light."""
    account, _, original = book.cheque(number)
    counter = station.counter
    counter.present("clerk", Cheque(account), None)
    counter.wait_until_idle(PATIENCE)
    started = time.perf_counter()
    counter.upload("clerk", "questioned", [original])
    counter.wait_until_idle(PATIENCE)
    assert counter.visit.case, counter.visit.problem
    counter.clear()
    return time.perf_counter() - started


def megabytes(pid):
    """This is the resident memory of a process and its children."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    family = [pid, *(child for task in tasks for child in (task / "children").read_text().split())]
    return (
        sum(int(Path(f"/proc/{each}/statm").read_text().split()[1]) for each in family)
        * os.sysconf("SC_PAGESIZE")
        / 1e6
    )


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def clear_day(station, book, command, count):
    """Run the command with a customer at the counter now and then. Returns their waits and the command's memory."""
    waits, memory = [], []
    with subprocess.Popen(command) as process:
        while True:
            try:
                process.wait(CUSTOMER_SECONDS)
            except subprocess.TimeoutExpired:
                memory.append(round(megabytes(process.pid)))
                waits.append(customer_seconds(station, book, count + 50 * len(waits)))
                with station.service.store.reading() as db:
                    done = db.value("SELECT count(*) FROM cases")
                print(f"{done} cases, {memory[-1]} MB, {waits[-1]:.2f} s at the counter", file=sys.stderr, flush=True)
            else:
                assert process.returncode == 0
                return waits, memory


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else CHEQUES
    unit, book = baseline_unit(), Chequebook(corpus := Corpus(corpus_folder()))
    with (
        tempfile.TemporaryDirectory() as name,
        pytest.MonkeyPatch.context() as monkeypatch,
        running(isolate(folder := Path(name), monkeypatch), "[scanner]\ndevice = 'none'") as station,
    ):
        fill(station.service.store, corpus)
        rows = []
        for number in range(count):
            account, sort, original = book.cheque(number)
            (folder / original.name).write_bytes(original.content)
            rows.append((original.name, account, f"{10 + number * 7 % 5000}.50", f"I-{number}", sort))
        listed, answers = write_list(folder / "day.csv", "file,account,amount,item,sort", rows), folder / "answers.csv"
        command = [sys.executable, "-m", "appliance.cli", "cheques", listed, "-o", answers]
        alone = [customer_seconds(station, book, 10 * count + 50 * number) for number in range(5)]
        print(f"A unit is {unit:.3f} s. The counter alone takes {statistics.median(alone):.2f} s.", flush=True)

        started, cpu_before = time.perf_counter(), children_cpu()
        # The command kills its workers, whose time is counted once it has waited for them.
        waits, memory = clear_day(station, book, command, count)
        wall, cpu = time.perf_counter() - started, children_cpu() - cpu_before
        print(f"{count} cheques: {wall:.0f} s, and {cpu / count:.3f} CPU s or {cpu / count / unit:.1f} units each.")
        print(f"Resident MB, every {CUSTOMER_SECONDS} s: {memory}")
        print(f"The counter meanwhile: median {statistics.median(waits):.2f} s, and at most {max(waits):.2f} s.")
        with answers.open(newline="") as file:
            print(sorted(Counter((row["sort"], row["light"]) for row in csv.DictReader(file)).items()))
        started = time.perf_counter()
        subprocess.run(command, check=True)
        print(f"The same list again: {time.perf_counter() - started:.1f} s.")


if __name__ == "__main__":
    main()
