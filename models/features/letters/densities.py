"""The Arabic paper's model of a pair of characters: a Gamma density for one writer, and a Gaussian for two."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.features.naive_bayes import fit_gamma, ln_gamma_density

LEAST_DISTANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Densities:
    parameters: NDArray[np.float64]
    """Along the first axis: Gamma shape and scale, Gaussian mean and deviation, and the range of distances used."""

    @classmethod
    def fit(cls, same: NDArray, different: NDArray) -> "Densities":
        """The Gamma's tail is the longer, so distances are held to the range in which the ratio falls."""
        fitted = [*fit_gamma(np.maximum(same, LEAST_DISTANCE)), different.mean(), different.std() + LEAST_DISTANCE]
        grid = np.linspace(max(np.quantile(same, 0.02), LEAST_DISTANCE), np.quantile(different, 0.98), 200)
        ratios = cls(np.array([*fitted, LEAST_DISTANCE, 1])).log10_lr(grid)
        lowest = ratios.argmin()
        return cls(np.array([*fitted, grid[ratios[: lowest + 1].argmax()], grid[lowest]]))

    def log10_lr(self, distances: NDArray) -> NDArray:
        shape, scale, mean, deviation, low, high = self.parameters
        held = np.clip(distances, low, high)
        different = -(((held - mean) / deviation) ** 2) / 2 - np.log(deviation * np.sqrt(2 * np.pi))
        return (ln_gamma_density(held, shape, scale) - different) / np.log(10)
