"""From a list of pairs to the same list with its answers, taking up where an interrupted run stopped."""

import csv
import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import tee
from pathlib import Path

from tqdm import tqdm

from appliance.answers import error_message
from appliance.batch.lists import Listing, Row, column_name
from appliance.batch.runner import FilePair, answers_of
from appliance.disk import check_writable, replacing
from appliance.settings import data_folder
from appliance.spreadsheet import escape_formula
from appliance.workers import Workers
from models.evidence.opinion import Kind, opinion_of
from scanner.errors import SamehandError, UnusableInput, UsageError

GIVEN = ("questioned", "known")
ADDED = ("log10_lr", "opinion", "error")


def pair_of(row: Row) -> FilePair:
    return FilePair(row.files("questioned"), row.files("known"))


def _weights() -> tuple[str, bytes]:
    from appliance.site_calibration import current
    from models.runtime import model_version

    site = current(data_folder())
    return model_version(), hashlib.sha256(site.to_bytes() if site else b"").digest()


class Journal:
    """The answers so far, each under a digest of all that it depends on. It holds no names."""

    def __init__(self, path: Path, method: tuple) -> None:
        self._method = method
        self._states: dict[Path, tuple] = {}
        self.file = path.open("a+", buffering=1, errors="replace")
        self.file.seek(0)
        lines = (line.split() for line in self.file if line.endswith(" .\n"))
        self.earlier = {words[0]: float(words[1]) for words in lines if len(words) == 3}
        self.file.write("\n")  # Ends a line that a kill cut short.

    def _state(self, path: Path) -> tuple:
        if path not in self._states:
            status = path.stat() if os.path.isfile(path) else None  # noqa: PTH113 (never raises)
            self._states[path] = (status.st_ino, status.st_size, status.st_mtime_ns) if status else ()
        return self._states[path]

    def stamp(self, pair: FilePair) -> str:
        state = self._method, [[self._state(path) for path in files] for files in pair.samples]
        return hashlib.sha256(repr(state).encode()).hexdigest()[:32]

    def add(self, pair: FilePair, log10_lr: float) -> None:
        self.file.write(f"{self.stamp(pair)} {log10_lr!r} .\n")


def _outcomes(
    workers: Workers, listing: Listing, kind: Kind, sources: Sequence[str], journal: Journal
) -> Iterator[float | SamehandError]:
    def task(row: Row) -> FilePair | float | SamehandError:
        try:
            pair = pair_of(row)
        except UnusableInput as error:
            return error
        return journal.earlier.get(journal.stamp(pair), pair)

    tasks, ahead = tee(map(task, listing))
    answers = answers_of(workers, (each for each in ahead if isinstance(each, FilePair)), kind, sources)
    for each in tasks:
        if not isinstance(each, FilePair):
            yield each
        elif isinstance(answer := next(answers), SamehandError):
            yield answer
        else:
            journal.add(each, float(answer.log10_lr))
            yield float(answer.log10_lr)


def _write(listing: Listing, outcomes: Sequence[float | str], output: Path) -> None:
    """Each outcome is a ratio, or the reason why there is none."""
    names = [column_name(heading) for heading in listing.header]
    kept = [index for index, name in enumerate(names) if name not in ADDED]
    with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*(names[index] if names[index] in GIVEN else listing.header[index] for index in kept), *ADDED])
        for row, each in zip(listing, outcomes, strict=True):
            added = ["", "", escape_formula(each)] if isinstance(each, str) else [repr(each), opinion_of(each).text, ""]
            writer.writerow([*(row.cells[index] for index in kept), *added])


def answer_list(pairs: Path, output: Path, kind: Kind, sources: Sequence[str], jobs: int) -> Counter[str]:
    """Returns how many rows were answered, refused, and taken from an earlier run."""
    listing = Listing(pairs, GIVEN)
    if output.exists() and output.samefile(pairs):
        raise UsageError("The answers would overwrite the list. Give -o another name.")
    check_writable(output)
    journal_path = output.with_name(f"{output.name}.resume")
    with Workers(jobs) as workers:
        journal = Journal(journal_path, (kind, sorted(sources), next(workers.map(_weights, [()] * jobs))))
        with journal.file:
            arriving = tqdm(
                _outcomes(workers, listing, kind, sources, journal), total=len(listing), unit="pair", disable=None
            )
            outcomes = [error_message(each) if isinstance(each, SamehandError) else each for each in arriving]
    _write(listing, outcomes, output)
    journal_path.unlink()
    refused = sum(isinstance(each, str) for each in outcomes)
    return Counter(answered=len(outcomes) - refused, refused=refused, resumed=len(journal.earlier))
