"""Compare two signatures place by place: a stroke may match only what lies near the same place in the other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.cleaning.maps import cell_means, output_map
from models.features.style import STRIDE, unit
from models.runtime import Floats, Network
from scanner.page import Raster

TURNS = 4
DISPLACEMENT_COST = 0.15
"""The similarity lost by a match that is one standard deviation of the ink away from its place."""
FAINTEST_CELL = 0.01
MOST_CELLS = 400
QUARTER_TURN = np.array([[0, -1], [1, 0]], np.float32)
"""Anticlockwise, of places given as x, y."""


def inked_cells(mask: Raster) -> tuple[NDArray, Floats, Floats]:
    """The most inked cells as column and row, their shares of the ink, and where they lie once its spread is round."""
    means = cell_means(mask, STRIDE)
    chosen = np.argsort(-means.ravel(), kind="stable")[: np.clip((means > FAINTEST_CELL).sum(), 1, MOST_CELLS)]
    cells = np.column_stack(np.divmod(chosen, means.shape[1])[::-1])
    shares = np.sqrt(means.ravel()[chosen]) + 1e-6
    shares /= shares.sum()
    places = cells - shares @ cells
    spreads, axes = np.linalg.eigh((places.T * shares) @ places + np.eye(2))
    return cells, shares.astype(np.float32), (places @ axes / np.sqrt(spreads) @ axes.T).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Cells:
    """A signature at one size."""

    middles: Floats
    """In pixels."""
    places: Floats
    weights: Floats
    local: NDArray[np.int8]
    """For each quarter turn and cell, a vector of length 127."""

    @classmethod
    def of(cls, mask: Raster, network: Network) -> "Cells":
        """The sides of `mask` are multiples of the networks' alignment, so the cells are the same each way up.

        The network's last output is the log of how much a cell tells, and the rest describe it.
        """
        cells, shares, places = inked_cells(mask)
        # Opposite turns have one shape, and the network is slow to change shape.
        maps = {turn: output_map(network, np.ascontiguousarray(np.rot90(mask, turn)), STRIDE) for turn in (0, 2, 1, 3)}
        outputs = network.real(np.array([np.rot90(maps[turn], -turn)[*cells.T[::-1]] for turn in range(TURNS)]))
        weights = shares * np.exp(outputs[..., -1].mean(0))
        local = np.rint(127 * unit(outputs[..., :-1])).astype(np.int8)
        return cls(((cells + 0.5) * STRIDE).astype(np.float32), places, weights / weights.sum(), local)

    def _turned_places(self, turn: int) -> Floats:
        return self.places @ np.linalg.matrix_power(QUARTER_TURN, turn)

    @cached_property
    def summary(self) -> Floats:
        """For each quarter turn, the mean descriptor and how it changes across and down: enough to shortlist by."""
        moments = [np.insert(self._turned_places(turn), 0, 1, 1).T * self.weights for turn in range(TURNS)]
        return unit((moments @ self.local.astype(np.float32)).reshape(TURNS, -1))

    def similarities(self, other: "Cells", turn: int) -> Floats:
        """Of each cell with each of the other's, once that is turned, less the cost of the distance between them."""
        here, there = self.places, other._turned_places(turn)
        costs = [-DISPLACEMENT_COST * (places**2).sum(1, keepdims=True) for places in (here, there)]
        ours = [*self.local, 2 * DISPLACEMENT_COST * here, costs[0], np.ones_like(costs[0])]
        theirs = [*np.roll(other.local, -turn, 0), there, np.ones_like(costs[1]), costs[1]]
        # The last four dimensions fold the cost into one matrix product.
        left = np.hstack(ours)
        left[:, :-4] /= TURNS * 127**2
        return left @ np.hstack(theirs).T

    def distance(self, other: "Cells", turn: int) -> float:
        """From 0 for a copy to about 1."""
        alike = self.similarities(other, turn)
        return max(1 - float(self.weights @ alike.max(1) + other.weights @ alike.max(0)) / 2, 1e-3)
