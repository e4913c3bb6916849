"""PLDA for each class of shape: a writer's mean along the directions in which writers differ most.

The paper compares one occurrence with another. Here occurrences are first averaged, which removes most of a hand's
own variation, and the averages are compared under a two-covariance model that knows how many went into each.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from models.reading.pixels import in_runs
from models.runtime import Floats, table
from scanner.page import Raster

MOST_EFFECTIVE_COUNT = 12.0
"""However many occurrences a sample has, they count as no more than this many: they share a page and a day."""
ROOTS = np.sqrt(np.arange(256, dtype=np.float32) / 255)
"""The features are shares, and their roots vary more evenly."""


@dataclass(frozen=True, eq=False)
class PldaStatistics:
    """All that the model needs of one sample."""

    counts: NDArray[np.intp]
    """The number of occurrences of each class."""
    means: Floats
    """A row for each class, in units of one occurrence's variation."""
    hand: Floats
    """What all the classes have in common."""


@dataclass(frozen=True, eq=False)
class Plda:
    """A two-covariance model for each class, in axes along which one writer's variation is white."""

    centres: Floats
    axes: Floats
    between: Floats
    """The variance between writers along each axis of each class; zeros for a class too rare to be learnt."""
    hand_axes: Floats

    def statistics(self, kinds: NDArray, shapes: Raster) -> PldaStatistics:
        counts = np.bincount(kinds, minlength=len(self.centres))
        seen = np.flatnonzero(counts)
        order, starts = in_runs(kinds)
        offsets = np.add.reduceat(ROOTS.take(shapes[order]), starts) / counts[seen, None] - self.centres[seen]
        means = np.zeros(self.between.shape, np.float32)
        means[seen] = (offsets[:, None].astype(np.float32) @ self.axes[seen])[:, 0]
        counts *= self.between.any(1)
        return PldaStatistics(
            counts, means, (effective_count(counts[seen]) @ offsets @ self.hand_axes).astype(np.float32)
        )

    def ln_lr(self, questioned: PldaStatistics, known: PldaStatistics, kinds: NDArray) -> NDArray:
        """The natural-log ratio for each of some classes that both samples have."""
        between, x, y = self.between[kinds], questioned.means[kinds], known.means[kinds]
        own_x, own_y = (between + 1 / effective_count(side.counts[kinds, None]) for side in (questioned, known))
        joint = own_x * own_y - between**2
        together = (own_y * x * x + own_x * y * y - 2 * between * x * y) / joint
        return (np.log(own_x * own_y / joint) + x * x / own_x + y * y / own_y - together).sum(1) / 2

    def agreement(self, questioned: PldaStatistics, known: PldaStatistics, kinds: NDArray) -> float:
        """The cosine of the two samples' means, each axis weighted by how well it is known."""
        between = self.between[kinds]
        x, y = (
            side.means[kinds] / np.sqrt(between + 1 / effective_count(side.counts[kinds, None]))
            for side in (questioned, known)
        )
        share_x, share_y = (
            between / (between + 1 / effective_count(side.counts[kinds, None])) for side in (questioned, known)
        )
        weights = (share_x * share_y) ** 0.25
        return cosine(x * weights, y * weights)


def effective_count(counts: NDArray) -> NDArray:
    """How many independent occurrences those of one sample amount to."""
    return counts / (1 + counts / MOST_EFFECTIVE_COUNT)


def cosine(first: NDArray, second: NDArray) -> float:
    return float(np.vdot(first, second) / (np.sqrt(np.vdot(first, first) * np.vdot(second, second)) + 1e-9))


@cache
def plda_model(name: str) -> Plda:
    arrays = table(name)
    return Plda(*(arrays[key].astype(np.float32) for key in ("centres", "axes", "between", "hand_axes")))
