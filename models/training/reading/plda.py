"""Fits the two-covariance model of each class of shape."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from models.features.letters.plda import ROOTS, Plda, effective_count
from models.reading.pixels import in_runs
from scanner.page import Raster

AXES = 24
HAND_AXES = 40
LEAST_WRITERS = 15
"""A class that fewer writers have written is not evidence. A small corpus need only have a third of its writers."""
WITHIN_PRIOR = 150.0
BETWEEN_PRIOR = 60.0
"""What the covariances of all classes together are worth in each class's own, in occurrences and in writers."""
RIDGE = 0.05
HAND_RIDGE = 0.1


def _means(rows: NDArray, groups: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each group's mean and size, and each row's group counted from 0."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order, starts = in_runs(groups)
    return np.add.reduceat(rows[order], starts) / sizes[:, None], sizes, groups


def _axes(between: NDArray, within: NDArray, count: int, ridge: float) -> tuple[NDArray, NDArray]:
    """The directions of most variance between writers for unit variance within one, and those variances."""
    variances, axes = eigh(between, within + (ridge * np.trace(within) / len(within) + 1e-9) * np.eye(len(within)))
    return axes[:, : -count - 1 : -1], np.maximum(variances[: -count - 1 : -1], 1e-3)


def _hand_axes(offsets: NDArray, kinds: NDArray, writer: NDArray, sheet: NDArray) -> NDArray:
    """Each sheet's classes are dealt at random into three hands, so that what one class alone shows counts as noise."""
    dealt = np.random.default_rng(0).integers(3, size=(sheet.max() + 1, kinds.max() + 1))[sheet, kinds]
    hands, sizes, group = _means(offsets, 3 * sheet + dealt)
    owner = np.empty(len(hands), np.intp)
    owner[group] = writer
    large = sizes >= np.quantile(sizes, 0.3)
    weights = np.minimum(sizes[large], 30)[:, None] ** 0.5
    means, _, own = _means(hands[large], owner[large])
    within, between = (hands[large] - means[own]) * weights, means[own] * weights
    within, between = within.T @ within / len(own), between.T @ between / len(own)
    axes, variances = _axes(between, within, HAND_AXES, HAND_RIDGE)
    return axes * variances**-0.25


def fit_plda(kinds: NDArray, shapes: Raster, writer: NDArray, sheet: NDArray, classes: int) -> Plda:
    rows = ROOTS.take(shapes).astype(np.float64)
    size = rows.shape[1]
    centres, scatters = np.tile(rows.mean(0), (classes, 1)), {}
    for kind in np.unique(kinds):
        means, counts, group = _means(rows[kinds == kind], writer[kinds == kind])
        if len(means) < min(LEAST_WRITERS, len(np.unique(writer)) / 3):
            continue
        weights = counts / (counts + 3)
        centres[kind] = weights @ means / weights.sum()
        inside, outside = rows[kinds == kind] - means[group], (means - centres[kind]) * np.sqrt(weights)[:, None]
        noise = weights @ (1 / effective_count(counts))
        scatters[kind] = (inside.T @ inside, len(group) - len(means), outside.T @ outside, weights.sum(), noise)
    all_inside, all_freedom, all_outside, all_weight, all_noise = (sum(x) for x in zip(*scatters.values(), strict=True))
    usual_within = all_inside / max(all_freedom, 1)
    usual_between = (all_outside - all_noise * usual_within) / all_weight
    axes, variances = np.zeros((classes, size, AXES)), np.zeros((classes, AXES))
    for kind, (inside, freedom, outside, weight, noise) in scatters.items():
        within = (inside + WITHIN_PRIOR * usual_within) / (freedom + WITHIN_PRIOR)
        between = (outside - noise * within + BETWEEN_PRIOR * usual_between) / (weight + BETWEEN_PRIOR)
        axes[kind], variances[kind] = _axes(between, within, AXES, RIDGE)
    known = variances[kinds].any(1)
    hand_axes = _hand_axes((rows - centres[kinds])[known], kinds[known], writer[known], sheet[known])
    return Plda(*(array.astype(np.float32) for array in (centres, axes, variances, hand_axes)))
