"""Two people's signatures close together on a sheet: python -m tests.benchmarks.cards fit|measure [SHEETS]

Half of the sheets have one signature. The rest have two signers' from one collection, 1 to 15 mm apart in a row or
0.5 to 6 mm apart in a column. `fit` prints the weights of `models.bank.neighbours` from `train` signers, with the log
odds that single signatures reach. `measure` counts what `read_card` makes of the sheets of `dev` signers.
"""

import random
import sys
from collections import Counter
from itertools import cycle, islice

import numpy as np
from scipy.optimize import minimize

from models.bank.card import read_card
from models.bank.neighbours import halves_of
from models.bank.parting import NumberedPage, Strokes
from models.edits import PageEdits
from tests.appliance.bank.paper import MILLIMETRE, Corpus, close_together
from tests.benchmarks.trials import corpus_folder

COLLECTIONS = ("bengali", "cedar", "hindi", "susig", "utsig")
GAPS = {"single": (0, 0), "row": (1, 15), "column": (0.5, 6)}
L2_PENALTY = 0.01


def sheets(split, count):
    rng = random.Random(0)
    collections = [Corpus(corpus_folder(), f"sig-{name}", split) for name in COLLECTIONS]
    for layout, corpus in islice(zip(cycle(("single", "row", "single", "column")), cycle(collections)), count):
        signers = rng.sample(range(len(corpus.signers)), 1 if layout == "single" else 2)
        inks = [corpus.ink(signer, rng.randrange(4)) for signer in signers]
        yield layout, close_together(inks, round(rng.uniform(*GAPS[layout]) * MILLIMETRE), layout == "column")


def fit(count):
    features, are_two = [], []
    for layout, page in sheets("train", count):
        for halves in halves_of(NumberedPage(page, 0, PageEdits()), Strokes.within(page, PageEdits())):
            if layout == "single" or halves.features[1] == (layout == "column"):
                features.append(halves.features)
                are_two.append(layout != "single")
    features, signs = np.array(features), np.where(are_two, 1, -1)

    def loss(weights):
        return np.logaddexp(0, -signs * (features @ weights)).sum() + L2_PENALTY * weights[1:] @ weights[1:]

    weights = minimize(loss, np.zeros(features.shape[1])).x.round(2)
    log_odds = features @ weights
    print("Weights:", weights.tolist())
    print(f"The highest log odds of {count // 2} single signatures:", np.sort(log_odds[signs < 0])[::-1][:20].round(1))
    print("The deciles of pairs:", np.quantile(log_odds[signs > 0], np.arange(1, 10) / 10).round(1))


def outcome(card):
    if len(card.signers) > 1:
        return "parted"
    if any(each.seems_two_people for each in card.specimens):
        return "refused"
    return "warned of" if card.of_signer(None) or any(each.may_be_two for each in card.specimens) else "taken for one"


def measure(count):
    counts = Counter((layout, outcome(read_card([page]))) for layout, page in sheets("dev", count))
    for (layout, found), number in sorted(counts.items()):
        print(f"{layout}, {found}: {number}")


if __name__ == "__main__":
    {"fit": fit, "measure": measure}[sys.argv[1]](int(sys.argv[2]) if len(sys.argv) > 2 else 400)
