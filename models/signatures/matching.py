"""Compare two signatures place by place: a stroke may match only what lies near the same place in the other."""

import numpy as np
from numpy.typing import NDArray

from models.cleaning.maps import cell_means
from models.features.style import STRIDE
from models.runtime import Floats
from scanner.page import Raster

LOCAL, WHOLE = 64, 128
"""The network's outputs for each cell: a descriptor to match, and features to pool."""
STIFFNESS = 0.1
"""The similarity lost by a match that is one standard deviation of the ink away from its place."""
LEAST_SPREAD = 1.0
"""Cells. A signature of one flat stroke still has some height."""
MOST_CELLS = 128


def inked_cells(cover: Raster) -> tuple[NDArray, Floats, Floats]:
    """The most inked cells, their shares of the signature, and their places when its spread is made round."""
    means = cell_means(cover, STRIDE)
    cells = np.argsort(-means.ravel(), kind="stable")[:MOST_CELLS]
    weights = np.sqrt(means.ravel()[cells]) + 1e-6
    weights /= weights.sum()
    places = np.column_stack(np.divmod(cells, means.shape[1]))
    places = places - weights @ places
    spreads, axes = np.linalg.eigh((places.T * weights) @ places + LEAST_SPREAD**2 * np.eye(2))
    return cells, weights, (places @ axes / np.sqrt(spreads) @ axes.T).astype(np.float32)


def place_terms(places: NDArray) -> tuple[Floats, Floats]:
    """Four more dimensions for each side's descriptors, which fold the cost of distance into their product."""
    cost = -STIFFNESS * (places**2).sum(-1, keepdims=True)
    ones = np.ones_like(cost)
    return np.concatenate([2 * STIFFNESS * places, cost, ones], -1), np.concatenate([places, ones, cost], -1)
