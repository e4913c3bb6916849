"""Every trial list, beside its targets: python -m tests.benchmarks.accuracy [LIST...] [--sources LIST]..."""

import argparse
from pathlib import Path

import numpy as np

from models.training.corpus import read_table
from models.validation.metrics import cllr, cllr_min
from tests.benchmarks.answers import answer, answers_in, figures_of, resamples, trials_of, truths_of
from tests.benchmarks.targets import SINGLE_CALIBRATION_LOSS, TARGETS
from tests.benchmarks.trials import kind_of

HEADER = (
    "| List | EER | Cllr (90% interval) | Cllr_min | Green | Wrong green | Wrong red | Refused | Classical EER "
    "| Target EER, Cllr, green |"
)


def row(name, answers, label=""):
    """Return the line of the table for the answers to a whole list."""
    trials, target = trials_of(name), TARGETS[name]
    same = truths_of(trials)
    figures, least = figures_of(answers, same), cllr_min(answers.log10_lr, same)
    low, high = np.quantile([cllr(answers.log10_lr[rows], same[rows]) for rows in resamples(trials)], [0.05, 0.95])
    rates = 1 - figures["missed_green"], figures["wrong_green"], figures["wrong_red"], figures["refused"]
    cells = (
        f"`{name}` {label}".strip(),
        f"{figures['eer']:.1%}",
        f"{figures['cllr']:.3f} ({low:.2f}-{high:.2f})",
        f"{least:.3f}",
        *(f"{rate:.1%}" for rate in rates),
        f"{target.baseline_eer}%" if target.baseline_eer else "",
        "" if label else f"{target.eer:.3g}%, {target.cllr or least + SINGLE_CALIBRATION_LOSS:.2g}, {target.green}%",
    )
    return "| " + " | ".join(cells) + " |"


def print_rows(names, *options, label=""):
    for name, answers in answer({name: trials_of(name) for name in names}, *options).items():
        print(row(name, answers, label), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", nargs="*", default=list(TARGETS))
    parser.add_argument("--sources", action="append", default=[], help="also score this subset of the sources")
    parser.add_argument("--answers", type=Path, metavar="FOLDER", help="score the LIST.csv that `batch` wrote there")
    options = parser.parse_args()
    print(HEADER)
    if options.answers:
        for name in options.lists:
            print(row(name, answers_in(name, read_table(options.answers / f"{name}.csv"))))
    else:
        print_rows(options.lists)
    for sources in options.sources:
        print_rows([name for name in options.lists if kind_of(name) == "text"], "--sources", sources, label=sources)


if __name__ == "__main__":
    main()
