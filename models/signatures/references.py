"""A person's reference signatures, and how a questioned one stands among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from models.signatures.signature import Signature

AMOUNTS = {"single": 1, "several": 5}
"""The numbers of references that are calibrated each on their own."""
ANCHORS = np.log(list(AMOUNTS.values()))
MOST = 10
"""More references add little, and the cost grows with their square."""
USUAL, SPREAD = 0.6, 0.12
"""Of similarities, to bring them to unit scale."""
ODD = 0.2
"""How much less like the rest a reference is than they are like each other, to be pointed out."""
UNLIKE = 0.4
"""The similarity under which the second of two references is pointed out."""


@dataclass(frozen=True, eq=False)
class References:
    signatures: tuple[Signature, ...]
    among: NDArray
    """Both similarities of each with each other; NaN with itself."""

    @classmethod
    def of(cls, given: Sequence[Signature]) -> "References":
        """Their order does not matter. A copy of a reference would make the signer seem steady, so it is dropped."""
        kept: list[Signature] = []
        for signature in sorted(given, key=lambda each: each.key):
            if len(kept) < MOST and not any(signature.key == each.key or signature.lies_on(each) for each in kept):
                kept.append(signature)
        among = np.full((len(kept), len(kept), 2), np.nan)
        for one, other in combinations(range(len(kept)), 2):
            among[one, other] = among[other, one] = kept[one].similarity(kept[other])
        return cls(tuple(kept), among)

    @property
    def amount(self) -> float:
        return float(np.log(len(self.signatures)))

    @property
    def plain(self) -> bool:
        return 2 * sum(each.plain for each in self.signatures) > len(self.signatures)

    @property
    def wholes(self) -> NDArray:
        """All lying as the first does."""
        return np.array([np.roll(each.whole, -self.signatures[0].turn_to(each), 0) for each in self.signatures])

    @property
    def odd(self) -> list[Signature]:
        if len(self.signatures) < 3:
            return [each for each in self.signatures[1:] if self.among[0, 1].mean() < UNLIKE]
        nearest = np.nanmax(self.among.mean(2), 1)
        return [each for each, own in zip(self.signatures, nearest, strict=True) if own < np.median(nearest) - ODD]

    def inputs(self, questioned: Signature) -> NDArray:
        """For the ensemble: how like the references it is, how like each other they are, how many and how intricate."""
        to_each = (np.array([questioned.similarity(each) for each in self.signatures]) - USUAL) / SPREAD
        among = (np.nanmean(self.among, (0, 1)) - USUAL) / SPREAD - 1 if len(self.signatures) > 1 else np.zeros(2)
        intricacy = np.log([each.intricacy for each in self.signatures]).mean()
        unequal = abs(np.log(questioned.intricacy) - intricacy)
        return np.hstack([to_each.mean(0), to_each.max(0), among, self.amount - 1, 2 * intricacy - 5, 8 * unequal - 1])
