"""Every trial list, beside its targets: python -m tests.benchmarks.accuracy [LIST...] [--sources LIST]..."""

import argparse
from functools import cache

import numpy as np

from models.evidence.result import SOURCES
from models.training.corpus import documents
from models.validation.metrics import cllr, cllr_min
from models.validation.rates import measure
from tests.benchmarks.trials import answers, corpus_folder, kind_of, rows_of

TARGETS = {
    "latin-page": (0.6, 0.06),
    "latin-csafe": (1.4, 0.09),
    "latin-line": (1.7, 0.10),
    "latin-rough": (1.5, 0.09),
    "latin-word": (7, 0.29),
    "arabic-page": (1.8, 0.10),
    "arabic-colour": (1.6, 0.10),
    "arabic-line": (2.4, 0.13),
    "sig-cedar": (2.8, 0.15),
    "sig-sigcomp2009": (5, 0.22),
    "sig-bengali": (4, 0.18),
    "sig-hindi": (1.2, 0.12),
    "sig-utsig": (12, 0.42),
}
"""EER in per cent, and Cllr."""
LISTS = [*TARGETS, *(f"{name}-single" for name in TARGETS if name.startswith("sig"))]
HEADER = "| List | EER | Cllr (90% interval) | Cllr_min | Wrong green | Wrong red | Refused | Target EER, Cllr |"


@cache
def writer_of():
    return {document.path: document.writer for document in documents(corpus_folder(), "dev")}


def interval(ratios, same, writers):
    """Of Cllr, by bootstrap over the known samples' writers."""
    groups, rng = [np.flatnonzero(writers == each) for each in np.unique(writers)], np.random.default_rng(0)
    draws = (np.concatenate([groups[at] for at in rng.integers(len(groups), size=len(groups))]) for _ in range(300))
    return np.quantile([cllr(ratios[draw], same[draw]) for draw in draws if same[draw].any()], [0.05, 0.95])


def row(name, given, same, label=""):
    """A refused pair counts as no evidence."""
    ratios = np.nan_to_num(given)
    figures = measure(ratios, same)
    low, high = interval(ratios, same, np.array([writer_of()[known[0]] for _, known, _ in rows_of(name)]))
    cells = (
        f"`{name}` {label}".strip(),
        f"{figures['eer']:.1%}",
        f"{figures['cllr']:.3f} ({low:.2f}-{high:.2f})",
        f"{cllr_min(ratios, same):.3f}",
        *(f"{value:.1%}" for value in (figures["wrong_green"], figures["wrong_red"], np.isnan(given).mean())),
        "{}%, {}".format(*TARGETS[name]) if name in TARGETS and not label else "",
    )
    return "| " + " | ".join(cells) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", nargs="*", default=LISTS)
    parser.add_argument("--sources", action="append", default=[], help="also score this subset of the sources")
    options = parser.parse_args()
    print(HEADER)
    for name in options.lists:
        for sources in ["", *options.sources * (kind_of(name) == "text")]:
            print(row(name, *answers(name, sources.split(",") if sources else SOURCES), sources), flush=True)


if __name__ == "__main__":
    main()
