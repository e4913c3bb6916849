"""A fixed part of each trial list against its recorded answers: python -m tests.benchmarks.regression [--record]

The same pairs are answered each time, so most of the sampling error cancels, and a small part can show a small loss.
"""

import argparse
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from models.training.corpus import read_table
from tests.benchmarks.answers import (
    Answers,
    answer,
    answers_in,
    figures_of,
    resamples,
    trials_of,
    truths_of,
    write_list,
)
from tests.benchmarks.targets import TARGETS
from tests.benchmarks.trials import corpus_folder, kind_of

RECORD = Path(__file__).with_name("recorded-answers.json")
BASELINE = Path(__file__).with_name("baseline-on-parts.json")
SHARE_OF_WRITERS = 0.2
FEWEST_WRITERS = 6
MOST_TEXTS_PER_WRITER = 4
STANDARD_ERRORS = 2
CLLR_ROUNDING = 0.003
"""Allowed for the ways in which processors round, and for the two decimals of the record."""
LIGHT_LETTERS = {"green": "g", "amber": "a", "red": "r", "": "-"}

NO_LIGHT = ("latin-capitals", "latin-digits", "greek-page")
"""The models are not validated on this writing, so it ought to get no light. Its lights may only become fewer."""
BEHIND_BASELINE = (
    "sig-sigcomp2009",
    "sig-sigcomp2009-single",
    "sig-utsig-single",
    "sig-bengali-single",
    "sig-svc-single",
)
"""On these parts the classical method does as well or better. Take a list out once samehand is ahead on it."""


def _lot(*paths):
    """A place in a fixed random order, which depends on nothing but the files' names."""
    return hashlib.sha256(min(path.name for path in paths).encode()).digest()


def _chosen_writers(trials):
    """Choose first among the writers who are compared with themselves."""
    known_files = defaultdict(set)
    for trial in trials:
        known_files[trial.known_writer].update(trial.known)
    paired = {trial.known_writer for trial in trials if trial.same}
    order = sorted(known_files, key=lambda writer: (writer not in paired, _lot(*known_files[writer])))
    return set(order[: max(FEWEST_WRITERS, round(SHARE_OF_WRITERS * len(paired)))])


def _with_few_texts_each(trials):
    texts = defaultdict(set)
    for trial in trials:
        texts[trial.questioned_writer].add((trial.questioned,))
        texts[trial.known_writer].add(trial.known)
    kept = {
        text
        for own in texts.values()
        for text in sorted(own, key=lambda each: (_lot(*each), each))[:MOST_TEXTS_PER_WRITER]
    }
    return [trial for trial in trials if {(trial.questioned,), trial.known} <= kept]


@cache
def part_of(name):
    """Return the trials among some of a list's writers."""
    trials = trials_of(name)
    writers = _chosen_writers(trials)
    part = [trial for trial in trials if {trial.questioned_writer, trial.known_writer} <= writers]
    return _with_few_texts_each(part) if kind_of(name) == "text" else part


def digest_of(name):
    """Identify a part's pairs, so that a record is never compared with the answers to other pairs."""
    names = [[path.name for path in (trial.questioned, *trial.known)] for trial in part_of(name)]
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:12]


def answer_parts(*options):
    return answer({name: part_of(name) for name in TARGETS}, *options)


def parts_of_answers(folder):
    """Pick the parts out of the answers to the whole lists, which `batch` wrote to LIST.csv in a folder."""
    answers = {}
    for name in TARGETS:
        part = set(part_of(name))
        in_part = np.array([trial in part for trial in trials_of(name)])
        answers[name] = answers_in(name, read_table(folder / f"{name}.csv"))[in_part]
    return answers


def _entry(path, name):
    entry = json.loads(path.read_text())[name]
    assert entry["pairs"] == digest_of(name), f"{path.name} was made for other pairs of {name}."
    return entry


def recorded(name):
    entry, lights = _entry(RECORD, name), {letter: light for light, letter in LIGHT_LETTERS.items()}
    return Answers(np.array(entry["log10_lr"].split(), float), np.array([lights[each] for each in entry["lights"]]))


def baseline_eer(name):
    return _entry(BASELINE, name)["eer"]


class Change(NamedTuple):
    """How a figure of one part has moved. A positive `loss` is a change for the worse."""

    loss: float
    paired_error: float
    """The standard error of the loss."""
    recorded_error: float
    """The standard error of the recorded figure."""
    rounding: float
    """What is always allowed: for a rate, one pair that crosses a threshold."""

    @property
    def margin(self):
        """A loss counts if it is steady over the writers, or larger than the figure's own sampling error.

        The second test is needed because a large loss on one or two writers makes its own standard error large.
        """
        return self.rounding + STANDARD_ERRORS * min(self.paired_error, self.recorded_error)


def changes(name, answers):
    trials, before = part_of(name), recorded(name)
    same = truths_of(trials)
    now, then = figures_of(answers, same), figures_of(before, same)
    draws = [
        (figures_of(answers[rows], same[rows]), figures_of(before[rows], same[rows])) for rows in resamples(trials)
    ]
    one_same, one_different = 1 / same.sum(), 1 / (~same).sum()
    rounding = dict.fromkeys(("eer", "missed_green", "wrong_red"), one_same)
    rounding |= dict.fromkeys(("missed_red", "wrong_green"), one_different)
    rounding |= {"cllr": CLLR_ROUNDING, "refused": 1 / len(same)}
    return {
        figure: Change(
            now[figure] - then[figure],
            np.std([new[figure] - old[figure] for new, old in draws]),
            np.std([old[figure] for _, old in draws]),
            rounding[figure],
        )
        for figure in now
    }


def _lights_lit(answers):
    return np.isin(answers.lights, ("green", "red")).sum()


def regressions(name, answers):
    """Describe each way in which the answers to a part are worse than the recorded ones."""
    if name in NO_LIGHT:
        now, then = _lights_lit(answers), _lights_lit(recorded(name))
        allowed = then + 1 if then else 0
        return [f"{name}: {now} lights where there were {then}, and ought to be none"] if now > allowed else []
    return [
        f"{name}: {figure} rose by {change.loss:.3f}, past its margin of {change.margin:.3f}"
        for figure, change in changes(name, answers).items()
        if change.loss > change.margin + 1e-9
    ]


def joint_regressions(kind, answers):
    """Describe a loss of Cllr that is too slight to show in any one list, but is common to the lists of a kind."""
    each = [changes(name, answers[name])["cllr"] for name in TARGETS if kind_of(name) == kind and name not in NO_LIGHT]
    loss = np.mean([change.loss for change in each])
    margin = CLLR_ROUNDING + STANDARD_ERRORS * np.linalg.norm([change.paired_error for change in each]) / len(each)
    return [f"{kind}: the mean cllr rose by {loss:.3f}, past its margin of {margin:.3f}"] if loss > margin else []


def write_record(answers):
    record = {}
    for name in TARGETS:
        figures = figures_of(answers[name], truths_of(part_of(name)))
        record[name] = {
            "pairs": digest_of(name),
            "figures": " ".join(f"{figure} {value:.3f}" for figure, value in figures.items()),
            "log10_lr": " ".join(f"{value:.2f}" for value in answers[name].log10_lr),
            "lights": "".join(LIGHT_LETTERS[light] for light in answers[name].lights),
        }
    RECORD.write_text(json.dumps(record, indent=1) + "\n")


def write_baseline():
    """Run the classical methods on each part, and keep the lowest of their equal error rates."""
    names = [name for name, target in TARGETS.items() if target.baseline_eer is not None]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.csv") for name in names]
        for name, path in zip(names, paths, strict=True):
            write_list(path, part_of(name))
        script = corpus_folder().parent / "yardstick/baseline.py"
        lines = subprocess.check_output([sys.executable, script, *paths], text=True).splitlines()
    _record_baseline(lines)


def _record_baseline(lines):
    names = [line.split()[0] for line in lines]
    lowest = (min(map(float, re.findall(r"eer +([\d.]+)%", line))) / 100 for line in lines)
    record = {name: {"pairs": digest_of(name), "eer": round(eer, 4)} for name, eer in zip(names, lowest, strict=True)}
    BASELINE.write_text(json.dumps(record, indent=1) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="take the present answers as the ones to keep")
    parser.add_argument("--new-parts", action="store_true", help="the lists have changed: record the baseline too")
    parser.add_argument("--answers", type=Path, metavar="FOLDER", help="use the whole lists' answers that lie there")
    options = parser.parse_args()
    answers, found = parts_of_answers(options.answers) if options.answers else answer_parts(), []
    if options.new_parts:
        write_baseline()
    else:
        found += [line for name in TARGETS for line in regressions(name, answers[name])]
        found += [line for kind in ("text", "signature") for line in joint_regressions(kind, answers)]
        print("\n".join(found) or "Nothing is worse than the record.")
    if options.record or options.new_parts:
        write_record(answers)
    elif found:
        parser.exit(1)


if __name__ == "__main__":
    main()
