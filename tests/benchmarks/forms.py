"""How far the form of the questioned file moves log10 LR from that of a clean PNG, on pairs from the trial lists."""

import argparse
import os
from pathlib import Path

import numpy as np
from models.analysis import profile_of
from models.comparison import compare
from PIL import Image

from appliance.batch.lists import Listing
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
            return compare(profile_of(read_pages(FORMS[form](image))), reference).log10_lr
        except UnusableInput:
            return np.inf

    clean = ratio("png")
    return {form: abs(ratio(form) - clean) for form in forms}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lists", nargs="+", default=["latin-page", "latin-csafe", "arabic-colour"])
    parser.add_argument("--pairs", type=int, default=4, help="from each list")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS), metavar="FORM")
    options = parser.parse_args()
    trials = Path(os.environ["SAMEHAND_CORPUS"]).resolve().parent / "trials"
    random, found = np.random.default_rng(0), []
    for name in options.lists:
        rows = list(Listing(trials / f"{name}.csv", ("questioned", "known", "same")))
        for number in range(options.pairs):
            row = random.choice([row for row in rows if row.text("same") == str(number % 2)])
            found.append(shifts(*row.files("questioned"), *row.files("known"), options.forms))
    for form in options.forms:
        moved = [pair[form] for pair in found]
        print(f"{form:<26} most {max(moved):.2f}  each", *(f"{shift:.2f}" for shift in moved))


if __name__ == "__main__":
    main()
