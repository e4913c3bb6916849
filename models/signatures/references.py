"""A person's reference signatures, and how a questioned one stands among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from models.evidence.families import Family
from models.signatures.signature import UNLIKE, Signature

FAMILY = Family("signature", {"single": 1, "several": 5}, ratios=2)
"""Signatures are calibrated for one reference and for five."""
STRANGER, FORGER = 0, 1
ENSEMBLES = {STRANGER: "signature-stranger", FORGER: "signature"}
"""Each alternative to the signer has an ensemble, and a calibration at this index of the family's."""
MOST = 10
"""More references add little, and the cost grows with their square."""
MEAN_LOG_DISTANCE, LOG_DISTANCE_SPREAD = np.log(0.35), 0.3
"""These bring the ensemble's inputs to unit scale. The mean also stands in for a lone reference's own variation."""


@dataclass(frozen=True, eq=False)
class References:
    signatures: tuple[Signature, ...]
    among: NDArray
    """The distances of each from each other, at both sizes; NaN with itself."""

    @classmethod
    def of(cls, given: Sequence[Signature]) -> "References":
        """Their order does not matter. A copy of a reference would make the signer seem steady, so it is dropped."""
        kept: list[Signature] = []
        for signature in sorted(given, key=lambda each: each.key):
            if len(kept) < MOST and not any(
                signature.key == each.key or signature.is_duplicate_of(each) for each in kept
            ):
                kept.append(signature)
        among = np.full((len(kept), len(kept), 2), np.nan)
        for one, other in combinations(range(len(kept)), 2):
            among[one, other] = among[other, one] = kept[one].distances(kept[other])
        return cls(tuple(kept), among)

    @property
    def amount(self) -> float:
        return float(np.log(len(self.signatures)))

    @property
    def plain(self) -> bool:
        return 2 * sum(each.plain for each in self.signatures) > len(self.signatures)

    @property
    def poor_images(self) -> bool:
        return 2 * sum(each.poor_image for each in self.signatures) > len(self.signatures)

    @property
    def summary(self) -> NDArray:
        """The mean of the references' summaries, with each turned to lie as the first does."""
        return np.mean(
            [np.roll(each.coarse.summary, -self.signatures[0].turn_of(each), 0) for each in self.signatures], 0
        )

    @property
    def odd(self) -> list[Signature]:
        """The references that are unlike all the others. Of just two, neither can be blamed, and both are named."""
        nearest = np.nan_to_num(self.among.mean(2), nan=np.inf).min(1)
        return [each for each, own in zip(self.signatures, nearest, strict=True) if UNLIKE < own < np.inf]

    def distances(self, questioned: Signature) -> NDArray:
        return np.array([questioned.distances(each) for each in self.signatures])

    def inputs(self, distances: NDArray) -> NDArray:
        """The ensemble's inputs: the distances from the references, those among them, and their number."""
        among = np.nanmean(self.among, (0, 1)) if len(self.signatures) > 1 else np.full(2, np.exp(MEAN_LOG_DISTANCE))
        logs = np.log(np.hstack([distances.mean(0), distances.min(0), among]))
        return np.append((logs - MEAN_LOG_DISTANCE) / LOG_DISTANCE_SPREAD, self.amount - 1)
