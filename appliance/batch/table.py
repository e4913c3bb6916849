"""From a list of pairs to the same list with its answers, taking up where an interrupted run stopped."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import tee
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from appliance import site_calibration
from appliance.answers import error_message
from appliance.batch.lists import YES_OR_NO, Listing, Row
from appliance.batch.output import Columns, check_output, write_answers
from appliance.batch.runner import FilePair, answers_of
from appliance.settings import data_folder, load_settings
from appliance.spreadsheet import escape_formula
from appliance.workers import Workers
from models.evidence.opinion import Kind
from models.evidence.policy import Policy
from models.evidence.result import Result
from models.manifest import model_version
from scanner.errors import SamehandError, UnusableInput

GIVEN = ("questioned", "known")


class Outcome(NamedTuple):
    """The cells that are added to a row. A refusal has only an error, and a withheld ratio a light and notes."""

    log10_lr: str = ""
    opinion: str = ""
    error: str = ""
    light: str = ""
    notes: str = ""
    log10_lr_stranger: str = ""

    @classmethod
    def of(cls, answer: Result | SamehandError) -> "Outcome":
        if isinstance(answer, SamehandError):
            return cls(error=escape_formula(error_message(answer)))
        outcome = cls(light=answer.light.value, notes=" ".join(note.text for note in answer.notes))
        if not (ratio := answer.ratio):
            return outcome
        stranger = repr(ratio.stranger.log10_lr) if ratio.stranger else ""
        return outcome._replace(log10_lr=repr(ratio.log10_lr), opinion=ratio.opinion.text, log10_lr_stranger=stranger)


ADDED: dict[Kind, tuple[str, ...]] = {"signature": Outcome._fields, "text": Outcome._fields[:-1]}
"""These are the columns that each kind of comparison adds."""
ADDED_EARLIER = ADDED["signature"], ADDED["text"], Outcome._fields[:3]
"""An earlier run added one of these. Release 0.2.0 added only three columns."""


def pair_of(row: Row) -> FilePair:
    one_hand = row.choice("one_hand", YES_OR_NO | {"": False}, "1, 0 or nothing")
    return FilePair(row.files("questioned"), row.files("known"), one_hand, row.box("box"))


class Journal:
    """The answers so far, each under a digest of all that it depends on. It holds no names."""

    def __init__(self, path: Path, method: tuple) -> None:
        self._method = method
        self._states: dict[Path, tuple] = {}
        self.file = path.open("a+", buffering=1, errors="replace")
        self.file.seek(0)
        lines = (line.split("\t") for line in self.file if line.endswith("\t.\n"))
        self.earlier = {cells[0]: Outcome(*cells[1:-1]) for cells in lines if len(cells) == len(Outcome._fields) + 2}
        self.file.write("\n")  # Ends a line that a kill cut short.

    def _state(self, path: Path) -> tuple:
        if path not in self._states:
            status = path.stat() if os.path.isfile(path) else None  # noqa: PTH113 (never raises)
            self._states[path] = (status.st_ino, status.st_size, status.st_mtime_ns) if status else ()
        return self._states[path]

    def stamp(self, pair: FilePair) -> str:
        files = [[self._state(path) for path in sample.files] for sample in pair.samples]
        state = self._method, pair.one_hand, pair.box, files
        return hashlib.sha256(repr(state).encode()).hexdigest()[:32]

    def add(self, pair: FilePair, outcome: Outcome) -> None:
        self.file.write("\t".join([self.stamp(pair), *outcome, ".\n"]))


def _outcomes(
    workers: Workers, listing: Listing, kind: Kind, policy: Policy, sources: Sequence[str], journal: Journal
) -> Iterator[Outcome]:
    def task(row: Row) -> FilePair | Outcome:
        """Return the pair to compare, or the row's outcome if that is already known."""
        try:
            pair = pair_of(row)
        except UnusableInput as error:
            return Outcome.of(error)
        return journal.earlier.get(journal.stamp(pair), pair)

    tasks, ahead = tee(map(task, listing))
    answers = answers_of(workers, (each for each in ahead if isinstance(each, FilePair)), kind, policy, sources)
    for each in tasks:
        if isinstance(each, Outcome):
            yield each
            continue
        outcome = Outcome.of(next(answers))
        if not outcome.error:
            journal.add(each, outcome)
        yield outcome


def answer_list(pairs: Path, output: Path, kind: Kind, sources: Sequence[str], jobs: int) -> Counter[str]:
    """Returns how many rows were answered, had their ratio withheld, were refused, and came from an earlier run."""
    listing = Listing(pairs, GIVEN)
    check_output(listing, output)
    journal_path = output.with_name(f"{output.name}.resume")
    policy = site_calibration.policy(data_folder(), load_settings())
    calibration = hashlib.sha256(policy.calibration.to_bytes() if policy.calibration else b"").digest()
    journal = Journal(journal_path, (kind, sorted(sources), model_version(), calibration, policy.light_threshold))
    with journal.file, Workers(jobs) as workers:
        arriving = _outcomes(workers, listing, kind, policy, sources, journal)
        outcomes = list(tqdm(arriving, total=len(listing), unit="pair", disable=None))
    write_answers(listing, outcomes, Columns(GIVEN, ADDED[kind], ADDED_EARLIER), output)
    journal_path.unlink()
    answered = [each for each in outcomes if not each.error]
    return Counter(
        answered=len(answered),
        withheld=sum(not each.log10_lr for each in answered),
        refused=len(outcomes) - len(answered),
        resumed=len(journal.earlier),
    )
