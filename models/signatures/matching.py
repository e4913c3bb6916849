"""Compare two signatures place by place: a stroke may match only what lies near the same place in the other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.cleaning.maps import cell_means, output_map
from models.features.style import STRIDE, unit
from models.runtime import Floats, network
from scanner.page import Raster

TURNS = 4
STIFFNESS = 0.15
"""The similarity lost by a match that is one standard deviation of the ink away from its place."""
FAINTEST_CELL = 0.01
MOST_CELLS = 400
QUARTER_TURN = np.array([[0, -1], [1, 0]], np.float32)
"""Anticlockwise, of places given as x, y."""


def descriptors_of(cover: Raster) -> tuple[NDArray, Floats, Floats]:
    """The middles of the most inked cells, their weights, and their style descriptors at each quarter turn.

    The sides of `cover` are multiples of the networks' alignment, so the cells are the same each way up.
    """
    means, style = cell_means(cover, STRIDE), network("style")
    cells = np.argsort(-means.ravel(), kind="stable")[: np.clip((means > FAINTEST_CELL).sum(), 1, MOST_CELLS)]
    rows, columns = np.divmod(cells, means.shape[1])
    # Opposite turns have one shape, and the network is slow to change shape.
    maps = {turn: output_map(style, np.ascontiguousarray(np.rot90(cover, turn)), STRIDE) for turn in (0, 2, 1, 3)}
    outputs = np.array([np.rot90(maps[turn], -turn)[rows, columns] for turn in range(TURNS)])
    weights = np.sqrt(means[rows, columns]) + 1e-6
    middles = (np.column_stack([columns, rows]) + 0.5) * STRIDE
    return middles.astype(np.float32), weights / weights.sum(), np.maximum(style.real(outputs), 0)


@dataclass(frozen=True, eq=False)
class Cells:
    """A signature at one size."""

    middles: Floats
    weights: Floats
    local: NDArray[np.int8]
    """For each quarter turn and cell, a vector of length 127."""

    @classmethod
    def of(cls, middles: NDArray, weights: NDArray, descriptors: NDArray, projection: NDArray) -> "Cells":
        """The projection's last row is its offset."""
        local = unit(np.sqrt(descriptors) @ projection[:-1] + projection[-1])
        return cls(middles, weights, np.rint(127 * local).astype(np.int8))

    @cached_property
    def _places(self) -> Floats:
        """Where the cells lie when the ink's spread is made round."""
        places = (self.middles - self.weights @ self.middles) / STRIDE
        spreads, axes = np.linalg.eigh((places.T * self.weights) @ places + np.eye(2))
        return (places @ axes / np.sqrt(spreads) @ axes.T).astype(np.float32)

    def similarities(self, other: "Cells", turn: int) -> Floats:
        """Of each cell with each of the other's, once that is turned, less the cost of the distance between them."""
        here, there = self._places, other._places @ np.linalg.matrix_power(QUARTER_TURN, turn)
        costs = [-STIFFNESS * (places**2).sum(1, keepdims=True) for places in (here, there)]
        ours = [*self.local, 2 * STIFFNESS * here, costs[0], np.ones_like(costs[0])]
        theirs = [*np.roll(other.local, -turn, 0), there, np.ones_like(costs[1]), costs[1]]
        # The last four dimensions fold the cost into one matrix product.
        left = np.hstack(ours)
        left[:, :-4] /= TURNS * 127**2
        return left @ np.hstack(theirs).T
