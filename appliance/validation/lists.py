"""Running the labelled lists of `validate` and `calibrate`."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from appliance.answers import AGAINST_FORGER, AGAINST_STRANGER, error_message
from appliance.batch.lists import YES_OR_NO, Listing, Row
from appliance.batch.runner import FilePair, answers_of, profiles_of
from appliance.batch.table import pair_of
from appliance.validation.figures import Trials, by_signer, writers_of
from appliance.validation.strangers import draw_crossings
from appliance.workers import WorkerCrashed, Workers
from models.evidence.light import Light
from models.evidence.opinion import PROPOSITIONS, STRANGER_PROPOSITION, Kind
from models.evidence.pairing import Labelled
from models.evidence.policy import Policy
from models.evidence.result import Result
from models.systems import SYSTEMS
from scanner.errors import SamehandError, UnusableInput

GENUINE = {"genuine": True, "forged": False, "disguised": None}
"""A disguised signature belongs to neither proposition, and is left out."""


class Comparison(NamedTuple):
    """A pair whose truth is known."""

    pair: FilePair
    same: bool
    writers: tuple[int, int]
    """These are the numbers of the questioned and the known writer."""
    by_stranger: bool = False
    """The questioned signature is another signer's own, and not a forgery."""


class Answered(NamedTuple):
    comparison: Comparison
    result: Result | None
    """It is None if the pair was refused."""


@dataclass(frozen=True)
class Measurement:
    """The trials of one ratio."""

    name: str
    """It is empty for text, which has only one ratio."""
    propositions: tuple[str, str]
    trials: Trials
    conditions: list[str]
    """Each pair's kind of sample. Empty for a refused pair."""


@dataclass(frozen=True)
class Validation:
    name: str
    sha256: str
    kind: Kind
    policy: Policy
    measurements: list[Measurement]
    """There is one for each ratio that the list has pairs for."""
    listed: int
    """The list has this many pairs."""
    drawn: int
    """This many more were drawn between its signers."""
    refusals: Counter[str]
    """How many of the list's pairs each message was given for."""
    withheld: int
    """How many of the list's pairs had their ratio withheld."""
    synthetic: bool

    @property
    def unmeasured(self) -> list[str]:
        """This has a sentence for each of a signature's ratios that the list has no pairs for."""
        lacking = {
            AGAINST_FORGER: "The list has no forgeries, so the ratio against a practised forger was not measured.",
            AGAINST_STRANGER: "The list has only one genuine signer, so the ratio against a stranger was not measured.",
        }
        measured = {each.name for each in self.measurements}
        return [why for name, why in lacking.items() if name not in measured and SYSTEMS[self.kind].against_forgers]


def _check_present(files: list[Path]) -> None:
    """A slip in the list must not be measured as a refusal, nor found only after an hour."""
    if missing := [path for path in dict.fromkeys(files) if not path.is_file()]:
        raise UnusableInput(
            "The list names {count} missing file(s), first {path}. Paths are relative to the list.",
            count=len(missing),
            path=str(missing[0]),
        )


def _crash_at(file: str | Path) -> WorkerCrashed:
    """A crash must not be measured as a refusal."""
    return WorkerCrashed("The analysis stopped twice on the row of {file}. Run again, or remove that row.", file=file)


def _listed(rows: Sequence[Row]) -> list[Comparison]:
    pairs = [pair_of(row) for row in rows]
    same = [row.choice("same", YES_OR_NO, "1 or 0") for row in rows]
    sides = [
        (
            [*pair.questioned, *filter(None, [row.text("questioned_writer").casefold()])],
            [*pair.known, *filter(None, [row.text("known_writer").casefold()])],
        )
        for row, pair in zip(rows, pairs, strict=True)
    ]
    writers = map(tuple, writers_of(sides, same).tolist()) if rows else ()
    return [Comparison(*each) for each in zip(pairs, same, writers, strict=True)]


def _with_strangers_marked(rows: Sequence[Row], listed: Sequence[Comparison]) -> list[Comparison]:
    """Tell strangers from forgers by the `forged` column, or else by whether the list has the file as genuine too."""
    genuine = {file for each in listed for file in (*each.pair.known, *(each.pair.questioned if each.same else ()))}
    marked = []
    for row, each in zip(rows, listed, strict=True):
        is_somebodys_own = genuine.issuperset(each.pair.questioned)
        forged = row.choice("forged", YES_OR_NO | {"": not (each.same or is_somebodys_own)}, "1, 0 or nothing")
        if forged and each.same:
            raise UnusableInput("Line {line} has 1 under both same and forged. Correct it.", line=row.line)
        marked.append(each._replace(by_stranger=not (each.same or forged)))
    return marked


def _drawn_strangers(listed: Sequence[Comparison]) -> list[Comparison]:
    """Draw pairs of different signers' genuine signatures. None comes twice, or repeats a row of the list."""
    genuine_rows = [row for row, each in enumerate(listed) if each.same]
    taken = {each.pair for each in listed}
    drawn = []
    for crossing in draw_crossings(genuine_rows, np.array([each.writers[1] for each in listed])):
        stranger, signer = listed[crossing.questioned_row], listed[crossing.known_row]
        if (pair := replace(stranger.pair, known=signer.pair.known)) not in taken:
            taken.add(pair)
            drawn.append(Comparison(pair, False, (stranger.writers[0], signer.writers[1]), by_stranger=True))
    return drawn


def _measurement(answered: Sequence[Answered], kind: Kind, of_strangers: bool) -> Measurement | None:
    """Set the same writers' pairs against either the strangers' or the rest. It is None if there are none such."""
    chosen = [each for each in answered if each.comparison.same or each.comparison.by_stranger == of_strangers]
    same = np.array([each.comparison.same for each in chosen])
    if same.all():
        return None
    results, writers = [each.result for each in chosen], np.array([each.comparison.writers for each in chosen])
    name, propositions = "", PROPOSITIONS[kind]
    if of_strangers:
        name, propositions = AGAINST_STRANGER, (propositions[0], STRANGER_PROPOSITION)
    elif SYSTEMS[kind].against_forgers:
        name, writers = AGAINST_FORGER, by_signer(writers)
    ratios = [(each.log10_lr_stranger if of_strangers else each.log10_lr) if each else None for each in results]
    trials = Trials(
        log10_lr=np.array([each or 0.0 for each in ratios]),
        same=same,
        writers=writers,
        light=np.array([each.light if each else Light.AMBER for each in results]),
    )
    return Measurement(name, propositions, trials, [each.condition if each else "" for each in results])


def validate(workers: Workers, path: Path, kind: Kind, policy: Policy) -> Validation:
    """Answer a labelled list, and for signatures pairs drawn between its signers too, and measure each ratio."""
    rows = list(Listing(path, ("questioned", "known", "same")))
    listed, drawn = _listed(rows), []
    if SYSTEMS[kind].against_forgers:
        listed, drawn = _with_strangers_marked(rows, listed), _drawn_strangers(listed)
    comparisons = [*listed, *drawn]
    if len({each.same for each in comparisons}) < 2:
        raise UnusableInput("The list needs pairs by one writer and pairs by two. Add rows with 'same' 1 and 0.")
    pairs = [each.pair for each in comparisons]
    _check_present([file for pair in pairs for file in (*pair.questioned, *pair.known)])
    answers = list(tqdm(answers_of(workers, pairs, kind, policy), total=len(pairs), unit="pair", disable=None))
    for pair, answer in zip(pairs, answers, strict=True):
        if isinstance(answer, WorkerCrashed):
            raise _crash_at(pair.questioned[0])
    refusals = Counter(error_message(each) for each in answers[: len(listed)] if isinstance(each, SamehandError))
    results = [each for each in answers[: len(listed)] if isinstance(each, Result)]
    if not results:
        raise UnusableInput("Every pair was refused. The first reason: {why}", why=next(iter(refusals)))
    answered = [
        Answered(comparison, answer if isinstance(answer, Result) else None)
        for comparison, answer in zip(comparisons, answers, strict=True)
    ]
    return Validation(
        name=path.name,
        sha256=hashlib.sha256(path.read_bytes()).hexdigest(),
        kind=kind,
        policy=policy,
        measurements=[each for of_strangers in (False, True) if (each := _measurement(answered, kind, of_strangers))],
        listed=len(listed),
        drawn=len(drawn),
        refusals=refusals,
        withheld=sum(each.ratio is None for each in results),
        synthetic=any(each.synthetic for each in results),
    )


def labelled(workers: Workers, path: Path, kind: Kind) -> tuple[list[Labelled], list[str]]:
    """The samples of an index, and the message for each that was refused."""
    against_forgers = SYSTEMS[kind].against_forgers
    labels: dict[Path, tuple[str, bool]] = {}
    listing = Listing(path, ("file", "writer", "label") if against_forgers else ("file", "writer"))
    for row in listing:
        if not row.text("writer"):
            raise UnusableInput("Line {line} names no writer. Fill it in, or remove the line.", line=row.line)
        genuine = row.choice("label", GENUINE, "genuine or forged") if against_forgers else True
        if genuine is None:
            continue
        label = row.text("writer").casefold(), genuine
        for file in row.files("file"):
            if labels.setdefault(file, label) != label:
                raise UnusableInput("Line {line} labels a file in another way than before. Correct it.", line=row.line)
    _check_present(list(labels))
    samples, refusals = [], []
    profiles = tqdm(profiles_of(workers, labels, kind), total=len(labels), unit="file", disable=None)
    for profile, (file, label) in zip(profiles, labels.items(), strict=True):
        if isinstance(profile, WorkerCrashed):
            raise _crash_at(file)
        if isinstance(profile, SamehandError):
            refusals.append(error_message(profile))
        elif profile.synthetic:
            raise UnusableInput("The list holds synthetic specimens. Calibrate on real people's writing only.")
        else:
            samples.append(Labelled(profile, *label))
    return samples, refusals
