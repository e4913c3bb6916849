"""Trial lists answered by the `batch` command, as a user would have them answered, and the figures that result."""

import csv
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from appliance.validation.figures import by_signer, writers_of
from models.training.corpus import read_table
from models.validation.metrics import cllr, eer
from tests.benchmarks.trials import kind_of, rows_of

RESAMPLES = 200


class Trial(NamedTuple):
    questioned: Path
    known: tuple[Path, ...]
    same: bool
    questioned_writer: int
    """A forgery is counted with the signer whom it imitates."""
    known_writer: int


def trials_of(name):
    rows = rows_of(name)
    writers = writers_of([([questioned], known) for questioned, known, _ in rows], [same for *_, same in rows])
    writers = by_signer(writers) if kind_of(name) == "signature" else writers
    return [Trial(*row, *pair) for row, pair in zip(rows, writers.tolist(), strict=True)]


def truths_of(trials):
    return np.array([trial.same for trial in trials])


@dataclass(frozen=True)
class Answers:
    log10_lr: np.ndarray
    """It is 0 where the pair was refused or its ratio withheld, so that saying nothing is never free."""
    lights: np.ndarray
    """Each is green, amber or red, or empty for a refusal."""

    def __getitem__(self, chosen):
        return Answers(self.log10_lr[chosen], self.lights[chosen])


def answers_in(name, rows):
    """Read rows of `batch`'s output. On cheques and letters the other party is a stranger, not a forger."""
    column = "log10_lr_stranger" if name.startswith("sig-on-") else "log10_lr"
    return Answers(np.array([float(row[column] or 0) for row in rows]), np.array([row["light"] for row in rows]))


def write_list(path, trials):
    with path.open("w", newline="") as file:
        rows = ((each.questioned, ";".join(map(str, each.known)), int(each.same)) for each in trials)
        csv.writer(file).writerows([("questioned", "known", "same"), *rows])


def _batch(trials, options):
    """Run the command with an empty data folder, and so with the default settings and the shipped calibration."""
    with tempfile.TemporaryDirectory() as folder:
        pairs, output = Path(folder, "pairs.csv"), Path(folder, "answers.csv")
        write_list(pairs, trials)
        command = [sys.executable, "-m", "appliance.cli", "batch", pairs, "-o", output, *options]
        subprocess.run(command, check=True, env=os.environ | {"SAMEHAND_DATA": folder}, cwd=Path(__file__).parents[2])
        return read_table(output)


def answer(lists, *options):
    """Answer each named list of trials. Lists of one kind go in one run, so a file that they share is analysed once."""
    answers = {}
    for kind, flags in (("text", []), ("signature", ["--signature"])):
        if names := [name for name in lists if kind_of(name) == kind]:
            rows = iter(_batch([trial for name in names for trial in lists[name]], [*flags, *options]))
            answers |= {name: answers_in(name, [next(rows) for _ in lists[name]]) for name in names}
    return answers


def figures_of(answers, same):
    """Return the measures of a list. In each of them, less is better."""
    green, red = answers.lights == "green", answers.lights == "red"
    return {
        "cllr": cllr(answers.log10_lr, same),
        "eer": eer(answers.log10_lr, same),
        "missed_green": np.mean(~green[same]),
        "missed_red": np.mean(~red[~same]),
        "wrong_green": np.mean(green[~same]),
        "wrong_red": np.mean(red[same]),
        "refused": np.mean(answers.lights == ""),
    }


def resamples(trials):
    """Yield the row numbers of each draw of a bootstrap over the known samples' writers."""
    writers, same = np.array([trial.known_writer for trial in trials]), truths_of(trials)
    groups = [np.flatnonzero(writers == writer) for writer in np.unique(writers)]
    random = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        rows = np.concatenate([groups[drawn] for drawn in random.integers(len(groups), size=len(groups))])
        if same[rows].any() and not same[rows].all():
            yield rows
