"""From the ensemble's output to a ratio that means what it says, and no more than the data can support."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.evidence.opinion import STEP_STARTS
from models.odds import expit

FOLDS = 5
L2_PENALTY = np.array([20.0, 4.0])
"""Pairs' worth of pull on each slope and offset towards their start, which holds them where pairs are few."""
LEAST_SLOPE = 0.1
THRESHOLDS = np.arange(1, 100 * (STEP_STARTS[-1] + 2)) / 100
"""The log10 ratios at which a bound may lie."""


@dataclass(frozen=True, eq=False)
class Trials:
    """Labelled comparisons."""

    score: NDArray
    """The uncalibrated log10 ratio."""
    amount: NDArray
    """What the calibration depends on: the log of the amount of writing, or of the number of references."""
    same: NDArray
    writers: NDArray
    """Two columns of numbers: the questioned sample's writer and the known one's."""
    sheets: NDArray
    """A number for each pair of documents. Crops and copies of one pair share it."""
    weight: NDArray
    """How much each counts beside the others, in fitting the line."""

    def __getitem__(self, chosen: NDArray) -> "Trials":
        return Trials(*(column[chosen] for column in vars(self).values()))


def logistic_regression(
    inputs: NDArray, same: NDArray, sample_weight: NDArray, start: NDArray, l2_penalty: NDArray | float
) -> NDArray:
    """The weights whose product with the inputs is a natural-log ratio, each pulled towards its start."""

    def cost(weights: NDArray) -> float:
        logit = inputs @ weights
        return sample_weight @ (np.logaddexp(0, logit) - same * logit) + np.sum(l2_penalty * (weights - start) ** 2) / 2

    weights = start.astype(np.float64)
    for _ in range(50):
        chance = expit(inputs @ weights)
        curvature = (inputs.T * (sample_weight * chance * (1 - chance))) @ inputs + np.eye(len(start)) * l2_penalty
        step = np.linalg.solve(curvature, inputs.T @ (sample_weight * (chance - same)) + l2_penalty * (weights - start))
        while cost(weights - step) > cost(weights) and abs(step).max() > 1e-7:
            step /= 2
        weights -= step
        if abs(step).max() < 1e-6:
            break
    return weights


def document_weights(trials: Trials) -> NDArray:
    """Weights by which each pair of documents counts once, however many crops of it there are."""
    _, pair, copies = np.unique(trials.sheets, return_inverse=True, return_counts=True)
    return 1 / copies[pair]


def elub(log10_lr: NDArray, same: NDArray, sample_weight: NDArray) -> tuple[float, float]:
    """Empirical lower and upper bounds (Vergeer et al. 2016).

    Going outwards from zero, each is the last threshold at which acting on the ratios costs no more than ignoring
    them, even after one more misleading pair of each kind is added to the data.
    """
    bounds = []
    for outward, supported in ((-log10_lr, ~same), (log10_lr, same)):
        rates = []
        for side, misleading in ((supported, 0), (~supported, 1)):
            order = np.argsort(outward[side])
            beyond = np.append(np.cumsum(sample_weight[side][order][::-1])[::-1], 0)
            rates.append((beyond[np.searchsorted(outward[side][order], THRESHOLDS)] + misleading) / (beyond[0] + 1))
        pays = rates[0] >= 10**THRESHOLDS * rates[1]
        bounds.append(float(np.append(0, THRESHOLDS)[np.argmin(np.append(pays, False))]))
    return -bounds[0], bounds[1]


def _nearness(anchors: NDArray, amount: NDArray) -> NDArray:
    """How much of each anchor's calibration applies to each amount."""
    return np.column_stack([np.interp(amount, anchors, row) for row in np.eye(len(anchors))])


@dataclass(frozen=True, eq=False)
class Calibration:
    """A slope, an offset and two bounds at a few amounts, and straight lines between them."""

    table: NDArray
    """The rows are amount, slope, offset, the two bounds, and factors that temper negative and positive ratios."""

    @classmethod
    def neutral(cls, anchors: NDArray) -> "Calibration":
        return cls(np.array([anchors, *(np.full(len(anchors), value) for value in (1.0, 0, 0, 0, 1, 1))]))

    def _at(self, amount: NDArray | float) -> list[NDArray]:
        return [np.asarray(np.interp(amount, self.table[0], row)) for row in self.table[1:]]

    def unbounded(self, score: NDArray, amount: NDArray | float) -> NDArray:
        slope, offset, _, _, against, support = self._at(amount)
        line = slope * score + offset
        return line * np.where(line < 0, against, support)

    def bounded(self, score: NDArray, amount: NDArray | float) -> NDArray:
        return np.clip(self.unbounded(score, amount), *self._at(amount)[2:4])

    def _line_fitted(self, trials: Trials) -> "Calibration":
        near = _nearness(self.table[0], trials.amount)
        # Each amount needs its own balance of the two propositions, or the offsets would learn a prior.
        counts = np.array([document_weights(trials)[side] @ near[side] for side in (~trials.same, trials.same)])
        crops = np.array([trials.weight[side] @ near[side] for side in (~trials.same, trials.same)])
        sample_weight = trials.weight * (near * (counts.min(0) / np.maximum(crops, 1e-9))[trials.same.astype(int)]).sum(
            1
        )
        inputs = np.log(10) * np.hstack([near * trials.score[:, None], near])
        line = logistic_regression(
            inputs, trials.same, sample_weight, self.table[1:3].ravel(), L2_PENALTY.repeat(near.shape[1])
        )
        slope, offset = line.reshape(2, -1)
        return Calibration(
            np.vstack(
                [self.table[0], np.maximum(slope, LEAST_SLOPE), offset, self.table[3:5], np.ones((2, len(slope)))]
            )
        )

    def refitted(self, trials: Trials) -> tuple["Calibration", NDArray]:
        """The calibration for these trials, and their ratios from fits that saw neither of their writers.

        An amount that the trials do not cover keeps its bounds.
        """
        folds = np.sort(np.unique(trials.writers, return_inverse=True)[1].reshape(-1, 2) % FOLDS, axis=1)
        out_of_fold = np.zeros(len(trials.same))
        for pair in np.unique(folds, axis=0):
            tested = (folds == pair).all(1)
            fitted = self._line_fitted(trials[np.isin(folds, pair).sum(1) == 0])
            out_of_fold[tested] = fitted.unbounded(trials.score[tested], trials.amount[tested])
        table = self._line_fitted(trials).table
        nearest = _nearness(table[0], trials.amount).argmax(1)
        for anchor in range(table.shape[1]):
            here = nearest == anchor
            if trials.same[here].any() and not trials.same[here].all():
                table[3:5, anchor] = elub(out_of_fold[here], trials.same[here], document_weights(trials[here]))
        calibration = Calibration(table)
        return calibration, np.clip(out_of_fold, *calibration._at(trials.amount)[2:4])
