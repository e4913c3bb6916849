"""Telling two people's signatures that lie close together from the two names of one signature.

The gap alone does not tell, since one person's names can lie further apart than two people's signatures. But two
signatures hold more stroke than one, seldom lie as two lines of one do, and are in two hands. A logistic regression
weighs these. `python -m tests.benchmarks.cards` fits it on `train` signers, and measures it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.bank.parting import Cut, NumberedPage, Strokes, height_of
from models.features.style import unit
from models.signatures.profile import SignatureProfile

WEIGHTS = np.array([3.9, 3.79, 0.4, 1.73, 0.65, -10.46])
"""These turn the `features` of a cut into the log odds that it parts two people's signatures."""
POSSIBLY_TWO, PROBABLY_TWO = 0.5, 2.5
"""Of 200 single `train` signatures, 15 reach the first log odds and 3 the second. So do 80% and 50% of the pairs."""
LEAST_GAP = 0.05
"""This share of the writing's height is added to a gap, since narrower ones do not differ."""


class Halves(NamedTuple):
    """Some strokes, parted on bare paper."""

    features: NDArray

    @property
    def log_odds(self) -> float:
        """These are the natural log odds that the halves are two people's signatures."""
        return float(WEIGHTS @ self.features)


def _hand(profile: SignatureProfile) -> NDArray:
    """Give the mean descriptor of the strokes, which says how they were written and not where they lie."""
    cells = profile.signatures[0].fine
    by_turn = cells.weights @ cells.local.astype(np.float32)
    return unit(by_turn.ravel())


def _features(cut: Cut, parts: Sequence[Strokes], profiles: Sequence[SignatureProfile]) -> NDArray:
    height = height_of(parts)
    longer_axis = int(np.argmax(parts[0].size + parts[1].size))
    is_stacked = cut.axis != longer_axis
    gap = cut.clearance / height + LEAST_GAP
    shorter, longer = sorted(part.length / height for part in parts)
    likeness_of_hands = _hand(profiles[0]) @ _hand(profiles[1])
    return np.array([1, is_stacked, np.log(gap), np.log(shorter), np.log(longer), likeness_of_hands])


def halves_of(sheet: NumberedPage, strokes: Strokes) -> Iterator[Halves]:
    """Part strokes at their widest gap across and at their widest down, if each half could be a signature."""
    widest = {cut.axis: cut for cut in reversed(strokes.cuts) if cut.clearance}
    for cut in widest.values():
        parts = strokes.parted([cut])
        boxes = [part.box for part in parts]
        profiles = [profile for box in boxes if (profile := sheet.described(box, boxes))]
        if len(profiles) == 2:
            yield Halves(_features(cut, parts, profiles))


def log_odds_of_two(sheet: NumberedPage, strokes: Strokes) -> float:
    """Weigh whether strokes are two people's signatures. Those that no straight gap parts are taken for one."""
    return max((halves.log_odds for halves in halves_of(sheet, strokes)), default=-np.inf)
