"""The Bayesian network that fuses the evidence: its members' average is the ratio, and their spread the interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.odds import expit
from models.runtime import network

INTERVAL = (0.05, 0.95)
"""The quantiles of the members' ratios that make the interval."""


@dataclass(frozen=True, eq=False)
class EnsembleLogits:
    """Each member's natural-log ratio, with a row for each comparison and a column for each member."""

    logits: NDArray

    @cached_property
    def score(self) -> NDArray:
        """The log10 ratio of the posterior average, as in equation 2 of the lexeme paper."""
        logits = self.logits.astype(np.float64)
        return np.log10(expit(logits).mean(1) / expit(-logits).mean(1))

    def interval(self, row: int) -> tuple[float, float]:
        """The interval of one comparison's score, widened if need be to hold that score."""
        members = np.sort(self.logits[row]) / np.log(10)
        low, high = members[np.rint(np.array(INTERVAL) * (len(members) - 1)).astype(int)]
        return float(min(low, self.score[row])), float(max(high, self.score[row]))


def predict(family: str, inputs: NDArray) -> EnsembleLogits:
    """Run the ensemble of the family of this name on a row of inputs for each comparison."""
    return EnsembleLogits(network(f"ensemble-{family}")(inputs))
