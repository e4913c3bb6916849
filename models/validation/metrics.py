"""How good a set of likelihood ratios is (Brümmer and du Preez 2006)."""

import numpy as np
from numpy.typing import NDArray

LARGEST_LOG10_LR = 12.0
"""Stands in for the infinite ratio that a perfectly separated end of the list would get."""


def balance(same: NDArray) -> NDArray:
    """Weights that sum to one, half of it on each proposition."""
    return 0.5 / np.where(same, same.sum(), (~same).sum())


def cllr(log10_lr: NDArray, same: NDArray) -> float:
    """The cost of the ratios in bits: 0 is perfect and 1 is no better than silence."""
    against_truth = np.where(same, -log10_lr, log10_lr) * np.log2(10)
    return float(np.logaddexp2(0, against_truth) @ balance(same))


def pav(score: NDArray, same: NDArray) -> NDArray:
    """The log10 ratios of the best calibration that keeps the scores' order, by pooling adjacent violators."""
    from scipy.optimize import isotonic_regression

    group = np.unique(score, return_inverse=True)[1]
    weight = balance(same)
    for_same, in_all = np.bincount(group, weight * same), np.bincount(group, weight)
    chance = np.clip(isotonic_regression(for_same / in_all, weights=in_all).x, 0, 1)
    with np.errstate(divide="ignore"):
        return np.clip(np.log10(chance) - np.log10(1 - chance), -LARGEST_LOG10_LR, LARGEST_LOG10_LR)[group]


def cllr_min(score: NDArray, same: NDArray) -> float:
    return cllr(pav(score, same), same)


def eer(score: NDArray, same: NDArray) -> float:
    """The rate at which both kinds of error are equal."""
    group = np.unique(score, return_inverse=True)[1]
    rejected = np.append(0, np.cumsum(np.bincount(group, same))) / same.sum()
    accepted = 1 - np.append(0, np.cumsum(np.bincount(group, ~same))) / (~same).sum()
    return float(np.interp(0, rejected - accepted, rejected))
