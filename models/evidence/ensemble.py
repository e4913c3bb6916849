"""The Bayesian network that fuses the evidence: its members' average is the ratio, and their spread the interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.odds import expit
from models.runtime import network

INTERVAL = (0.05, 0.95)
"""Quantiles of the members."""


@dataclass(frozen=True, eq=False)
class EnsembleLogits:
    """Each member's natural-log ratio, one row a comparison."""

    logits: NDArray

    @cached_property
    def score(self) -> NDArray:
        """The log10 ratio of the posterior average, as in equation 2 of the lexeme paper."""
        logits = self.logits.astype(np.float64)
        return np.log10(expit(logits).mean(1) / expit(-logits).mean(1))

    def spread(self, row: int) -> NDArray:
        """The interval of one comparison's score."""
        members = np.sort(self.logits[row]) / np.log(10)
        low, high = members[np.rint(np.array(INTERVAL) * (len(members) - 1)).astype(int)]
        return np.array([min(low, self.score[row]), max(high, self.score[row])])


def predict(family: str, inputs: NDArray) -> EnsembleLogits:
    """`family` is a script, or `signature`."""
    return EnsembleLogits(network(f"ensemble-{family}")(inputs))
