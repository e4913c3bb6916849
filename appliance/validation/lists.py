"""Running the labelled lists of `validate` and `calibrate`."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from tqdm import tqdm

from appliance.answers import error_message
from appliance.batch.lists import Listing, Row
from appliance.batch.runner import answers_of, profiles_of
from appliance.batch.table import pair_of
from appliance.validation.figures import Trials, by_signer, writers_of
from appliance.workers import WorkerCrashed, Workers
from models.evidence.opinion import Kind
from scanner.errors import SamehandError, UnusableInput

if TYPE_CHECKING:
    from models.validation.site import Labelled

T = TypeVar("T")
SAME = {"1": True, "0": False, "true": True, "false": False, "1.0": True, "0.0": False}
GENUINE = {"genuine": True, "forged": False, "disguised": None}
"""A disguised signature belongs to neither proposition, and is left out."""


@dataclass(frozen=True)
class Validation:
    name: str
    sha256: str
    kind: Kind
    trials: Trials
    conditions: list[str]
    """Each pair's kind of sample. Empty for a refused pair."""
    refusals: Counter[str]
    """How many pairs each message was given for."""
    synthetic: bool


def _choice(row: Row, column: str, choices: dict[str, T], wanted: str) -> T:
    if (cell := row.text(column).lower()) not in choices:
        raise UnusableInput(
            "Line {line} has '{cell}' under {column}. Write {wanted}.",
            line=row.line,
            cell=cell,
            column=column,
            wanted=wanted,
        )
    return choices[cell]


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


def validate(workers: Workers, path: Path, kind: Kind, threshold: float) -> Validation:
    rows = list(Listing(path, ("questioned", "known", "same")))
    pairs = [pair_of(row) for row in rows]
    same = [_choice(row, "same", SAME, "1 or 0") for row in rows]
    if len(set(same)) < 2:
        raise UnusableInput("The list needs pairs by one writer and pairs by two. Add rows with 'same' 1 and 0.")
    _check_present([file for pair in pairs for file in (*pair.questioned, *pair.known)])
    sides = [
        (
            [*pair.questioned, *filter(None, [row.text("questioned_writer").casefold()])],
            [*pair.known, *filter(None, [row.text("known_writer").casefold()])],
        )
        for row, pair in zip(rows, pairs, strict=True)
    ]
    ratios, conditions, synthetic = np.zeros(len(rows)), [""] * len(rows), False
    refusals: Counter[str] = Counter()
    for place, answer in enumerate(tqdm(answers_of(workers, pairs, kind), total=len(rows), unit="pair", disable=None)):
        if isinstance(answer, WorkerCrashed):
            raise _crash_at(rows[place].text("questioned"))
        if isinstance(answer, SamehandError):
            refusals[error_message(answer)] += 1
        else:
            ratios[place], conditions[place] = answer.log10_lr, answer.condition
            synthetic |= answer.synthetic
    if not any(conditions):
        raise UnusableInput("Every pair was refused. The first reason: {why}", why=next(iter(refusals)))
    writers = writers_of(sides, same)
    trials = Trials(ratios, np.array(same), by_signer(writers) if kind == "signature" else writers, threshold)
    return Validation(
        path.name, hashlib.sha256(path.read_bytes()).hexdigest(), kind, trials, conditions, refusals, synthetic
    )


def labelled(workers: Workers, path: Path, kind: Kind) -> tuple[list["Labelled"], list[str]]:
    """The samples of an index, and the message for each that was refused."""
    from models.validation.site import Labelled

    labels: dict[Path, tuple[str, bool]] = {}
    listing = Listing(path, ("file", "writer", "label") if kind == "signature" else ("file", "writer"))
    for row in listing:
        if not row.text("writer"):
            raise UnusableInput("Line {line} names no writer. Fill it in, or remove the line.", line=row.line)
        genuine = _choice(row, "label", GENUINE, "genuine or forged") if kind == "signature" else True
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
