"""From a list of pairs to the same list with its answers, taking up where an interrupted run stopped."""

import csv
import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import tee
from pathlib import Path

from tqdm import tqdm

from appliance.answers import describe
from appliance.batch.lists import Listing, Row, column_name
from appliance.batch.runner import Pair, answers_of
from appliance.disk import replacing
from appliance.settings import data_folder
from appliance.workers import Workers
from models.evidence.opinion import Kind, opinion_of
from scanner.errors import SamehandError, UnusableInput, UsageError

GIVEN = ("questioned", "known")
ADDED = ("log10_lr", "opinion", "error")


def pair_of(row: Row) -> Pair:
    return Pair(row.files("questioned"), row.files("known"))


def as_text(cell: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def _weights() -> tuple[str, bytes]:
    from appliance.validation.site import current
    from models.runtime import model_version

    site = current(data_folder())
    return model_version(), hashlib.sha256(site.to_bytes() if site else b"").digest()


class _Journal:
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

    def stamp(self, pair: Pair) -> str:
        state = self._method, [[self._state(path) for path in files] for files in pair.samples]
        return hashlib.sha256(repr(state).encode()).hexdigest()[:32]

    def add(self, pair: Pair, log10_lr: float) -> None:
        self.file.write(f"{self.stamp(pair)} {log10_lr!r} .\n")


def _outcomes(
    workers: Workers, listing: Listing, kind: Kind, sources: Sequence[str], journal: _Journal
) -> Iterator[float | SamehandError]:
    def task(row: Row) -> Pair | float | SamehandError:
        try:
            pair = pair_of(row)
        except UnusableInput as error:
            return error
        return journal.earlier.get(journal.stamp(pair), pair)

    tasks, ahead = tee(map(task, listing))
    answers = answers_of(workers, (each for each in ahead if isinstance(each, Pair)), kind, sources)
    for each in tasks:
        if not isinstance(each, Pair):
            yield each
        elif isinstance(answer := next(answers), SamehandError):
            yield answer
        else:
            journal.add(each, float(answer.log10_lr))
            yield float(answer.log10_lr)


def answer_list(pairs: Path, output: Path, kind: Kind, sources: Sequence[str], jobs: int) -> Counter[str]:
    """Returns how many rows were answered, refused, and taken from an earlier run."""
    listing = Listing(pairs, GIVEN)
    if output.exists() and output.samefile(pairs):
        raise UsageError("The answers would overwrite the list. Give -o another name.")
    names = [column_name(heading) for heading in listing.header]
    kept = [index for index, name in enumerate(names) if name not in ADDED]
    header = [names[index] if names[index] in GIVEN else listing.header[index] for index in kept]
    journal_path = output.with_name(f"{output.name}.resume")
    tally: Counter[str] = Counter()
    with Workers(jobs) as workers, replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        journal = _Journal(journal_path, (kind, sorted(sources), next(workers.map(_weights, [()] * jobs))))
        tally["resumed"] = len(journal.earlier)
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*header, *ADDED])
        outcomes = _outcomes(workers, listing, kind, sources, journal)
        with journal.file:
            for row, outcome in zip(tqdm(listing, unit="pair", disable=None), outcomes, strict=True):
                if isinstance(outcome, SamehandError):
                    added = ["", "", as_text(describe(outcome))]
                else:
                    added = [repr(outcome), opinion_of(outcome).text, ""]
                tally["answered" if added[0] else "refused"] += 1
                writer.writerow([*(row.cells[index] for index in kept), *added])
    journal_path.unlink()
    return tally
