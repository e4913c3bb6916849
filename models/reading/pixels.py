"""Pixels as flat arrays, and reductions over groups of them. Ink is sparse, so this beats working on images."""

import numpy as np
from numpy.typing import NDArray


def pixels(binary: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The columns and rows of the set pixels, row by row."""
    ys, xs = np.divmod(np.flatnonzero(binary.view(np.bool_)), binary.shape[1])
    return xs, ys


def in_runs(groups: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The order that puts each group's members together, and where in it each group that has any starts."""
    counts = np.bincount(groups)
    # The narrowest type gets numpy's radix sort.
    order = np.argsort(groups.astype(np.min_scalar_type(len(counts))), kind="stable")
    return order, (counts.cumsum() - counts)[counts > 0]


def ranges(values: NDArray, starts: NDArray) -> tuple[NDArray, NDArray]:
    return np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)


def best_of_each(groups: NDArray, merit: NDArray, count: int) -> NDArray[np.intp]:
    """The index of the member of most merit in each group, or -1 for an empty group."""
    most = np.full(count, -np.inf)
    np.maximum.at(most, groups, merit.astype(np.float64))
    best = np.full(count, -1)
    winners = np.flatnonzero(merit == most[groups])
    np.maximum.at(best, groups[winners], winners)
    return best
