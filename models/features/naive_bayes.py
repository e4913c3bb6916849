"""The papers' naive Bayes model: a same-writer and a different-writer density for each feature's distance."""

from dataclasses import dataclass
from math import lgamma

import numpy as np
from numpy.typing import NDArray

FLOOR_SHARE = 0.05
"""Added to every distance, as a share of the mean same-writer one: a Gamma density is 0 or infinite at zero."""
CEILING_QUANTILE = 0.995
"""Distances are cut off here, beyond which the densities rest on no data."""


def fit_gamma(distances: NDArray) -> tuple[NDArray, NDArray]:
    """Shape and scale of each column, from its mean and variance as in the lexeme paper."""
    mean = distances.mean(0)
    variance = np.maximum(distances.var(0), 1e-6 * mean**2)
    return mean**2 / variance, variance / mean


def ln_gamma_density(distances: NDArray, shape: NDArray, scale: NDArray) -> NDArray:
    return (shape - 1) * np.log(distances) - distances / scale - np.vectorize(lgamma)(shape) - shape * np.log(scale)


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    """Gamma densities for measured features, and the chance of a mismatch for yes/no ones."""

    parameters: NDArray[np.float64]
    """One column a feature, ready to store. The rows are unpacked in `log10_lr`."""

    @classmethod
    def fit(cls, distances: NDArray, same: NDArray, yes_no: NDArray | bool = False) -> "NaiveBayes":
        floor = FLOOR_SHARE * distances[same].mean(0) + 1e-9
        ceiling = np.quantile(distances, CEILING_QUANTILE, axis=0)
        rows = [np.broadcast_to(yes_no, floor.shape), floor, ceiling]
        for side in (distances[same], distances[~same]):
            mismatch = ((side > 0.5).sum(0) + 1) / (len(side) + 2)
            rows += [*fit_gamma(np.minimum(side, ceiling) + floor), mismatch]
        return cls(np.array(rows, np.float64))

    def log10_lr(self, distances: NDArray) -> NDArray:
        """Each feature's ratio, for distances with the features along the last axis."""
        yes_no, floor, ceiling = self.parameters[:3]
        held = np.minimum(distances, ceiling) + floor
        same, different = (
            np.where(yes_no, np.log(np.where(distances > 0.5, miss, 1 - miss)), ln_gamma_density(held, shape, scale))
            for shape, scale, miss in (self.parameters[3:6], self.parameters[6:])
        )
        return (same - different) / np.log(10)
