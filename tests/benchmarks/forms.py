"""How far the form of the questioned file moves log10 LR from that of a clean PNG, on pairs from the trial lists."""

import argparse
import os
from pathlib import Path

import numpy as np
from PIL import Image

from appliance.batch.lists import Listing
from models.analysis import profile_of
from models.comparison import compare
from scanner.errors import UnusableInput
from scanner.files import read_pages
from tests.scanner.forms import EXACT, LOSSY, RESAMPLED

FORMS = EXACT | LOSSY | RESAMPLED


def shifts(questioned, known, forms):
    """By form. A refusal counts as an endless shift."""
    image = Image.fromarray(next(read_pages(questioned)).grey)
    reference = [profile_of(read_pages(known))]

    def ratio(form):
        try:
            return compare(profile_of(read_pages(FORMS[form](image))), reference, one_hand=True).log10_lr
        except UnusableInput:
            return np.inf

    clean = ratio("png")
    return {form: abs(ratio(form) - clean) for form in forms}


def trial_pairs(corpus, name, count):
    """The questioned and the known file of `count` rows, by two writers and by one in turn."""
    random = np.random.default_rng(0)
    rows = list(Listing(corpus.parent / "trials" / f"{name}.csv", ("questioned", "known", "same")))
    chosen = [random.choice([row for row in rows if row.text("same") == str(n % 2)]) for n in range(count)]
    return [(*row.files("questioned"), *row.files("known")) for row in chosen]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lists", nargs="+", default=["latin-page", "latin-csafe", "arabic-colour"])
    parser.add_argument("--pairs", type=int, default=4, help="from each list")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS), metavar="FORM")
    options = parser.parse_args()
    corpus = Path(os.environ["SAMEHAND_CORPUS"]).resolve()
    pairs = [pair for name in options.lists for pair in trial_pairs(corpus, name, options.pairs)]
    found = [shifts(*pair, options.forms) for pair in pairs]
    for form in options.forms:
        moved = [pair[form] for pair in found]
        print(f"{form:<26} most {max(moved):.2f}  each", *(f"{shift:.2f}" for shift in moved))


if __name__ == "__main__":
    main()
