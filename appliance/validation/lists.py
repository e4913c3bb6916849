"""Running the labelled lists of `validate` and `calibrate`."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from appliance.answers import error_message
from appliance.batch.lists import YES_OR_NO, Listing
from appliance.batch.runner import answers_of, profiles_of
from appliance.batch.table import pair_of
from appliance.validation.figures import Trials, by_signer, writers_of
from appliance.workers import WorkerCrashed, Workers
from models.evidence.light import Light
from models.evidence.opinion import Kind
from models.evidence.pairing import Labelled
from models.evidence.policy import Policy
from models.evidence.result import Result
from models.systems import SYSTEMS
from scanner.errors import SamehandError, UnusableInput

GENUINE = {"genuine": True, "forged": False, "disguised": None}
"""A disguised signature belongs to neither proposition, and is left out."""


@dataclass(frozen=True)
class Validation:
    name: str
    sha256: str
    kind: Kind
    policy: Policy
    trials: Trials
    conditions: list[str]
    """Each pair's kind of sample. Empty for a refused pair."""
    refusals: Counter[str]
    """How many pairs each message was given for."""
    withheld: int
    """How many pairs had their ratio withheld."""
    synthetic: bool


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


def validate(workers: Workers, path: Path, kind: Kind, policy: Policy) -> Validation:
    rows = list(Listing(path, ("questioned", "known", "same")))
    pairs = [pair_of(row) for row in rows]
    same = [row.choice("same", YES_OR_NO, "1 or 0") for row in rows]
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
    answers = list(tqdm(answers_of(workers, pairs, kind, policy), total=len(rows), unit="pair", disable=None))
    for row, answer in zip(rows, answers, strict=True):
        if isinstance(answer, WorkerCrashed):
            raise _crash_at(row.text("questioned"))
    refusals = Counter(error_message(each) for each in answers if isinstance(each, SamehandError))
    results = [each if isinstance(each, Result) else None for each in answers]
    if not any(results):
        raise UnusableInput("Every pair was refused. The first reason: {why}", why=next(iter(refusals)))
    writers = writers_of(sides, same)
    trials = Trials(
        log10_lr=np.array([each.ratio.log10_lr if each and each.ratio else 0.0 for each in results]),
        same=np.array(same),
        writers=by_signer(writers) if SYSTEMS[kind].against_forgers else writers,
        light=np.array([each.light if each else Light.AMBER for each in results]),
    )
    return Validation(
        name=path.name,
        sha256=hashlib.sha256(path.read_bytes()).hexdigest(),
        kind=kind,
        policy=policy,
        trials=trials,
        conditions=[each.condition if each else "" for each in results],
        refusals=refusals,
        withheld=sum(each.ratio is None for each in results if each),
        synthetic=any(each.synthetic for each in results if each),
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
