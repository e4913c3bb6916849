"""From a score to a ratio that means what it says, and no more than the data can support."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from models.evidence.logistic import logistic_regression
from models.evidence.opinion import STEP_STARTS

FOLDS = 5
SLOPE_PENALTY, OFFSET_PENALTY = 20.0, 4.0
"""The L2 penalties, in pairs of documents, that hold a slope and an offset near their start where pairs are few."""
LEAST_SLOPE = 0.1
THRESHOLDS = np.arange(1, 100 * (STEP_STARTS[-1] + 2)) / 100
"""The log10 ratios at which a bound may lie."""


@dataclass(frozen=True, eq=False)
class Trials:
    """Labelled comparisons. Each array has a row for each comparison."""

    score: NDArray
    """The uncalibrated log10 ratio."""
    amount: NDArray
    """The natural log of the amount of writing, or of the number of references."""
    same: NDArray
    """Whether one person wrote both sides."""
    writers: NDArray
    """Two columns of numbers: the questioned sample's writer and the known one's."""
    documents: NDArray
    """A number for each pair of documents. Crops and copies of one pair share it."""
    weight: NDArray
    """How much each comparison counts beside the others when the slope and offset are fitted."""

    def __getitem__(self, chosen: NDArray) -> "Trials":
        return Trials(*(column[chosen] for column in vars(self).values()))

    @property
    def document_weights(self) -> NDArray:
        """Weights by which each pair of documents counts once, however many crops of it there are."""
        _, pair, crops = np.unique(self.documents, return_inverse=True, return_counts=True)
        return 1 / crops[pair]


def _share_beyond(log10_lr: NDArray, sample_weight: NDArray, added: int) -> NDArray:
    """The weighted share of the ratios that reach each of `THRESHOLDS`, with one more pair that does if `added`."""
    order = np.argsort(log10_lr)
    weight_from = np.append(np.cumsum(sample_weight[order][::-1])[::-1], 0)
    return (weight_from[np.searchsorted(log10_lr[order], THRESHOLDS)] + added) / (weight_from[0] + 1)


def _upper_bound(log10_lr: NDArray, is_true: NDArray, sample_weight: NDArray) -> float:
    """The last threshold, going up from zero, at which acting on the ratios costs no more than ignoring them."""
    rightly = _share_beyond(log10_lr[is_true], sample_weight[is_true], added=0)
    misleading = _share_beyond(log10_lr[~is_true], sample_weight[~is_true], added=1)
    pays = rightly >= 10**THRESHOLDS * misleading
    paying_steps = np.argmin(np.append(pays, False))
    return float(np.append(0, THRESHOLDS)[paying_steps])


def elub(log10_lr: NDArray, same: NDArray, sample_weight: NDArray) -> tuple[float, float]:
    """The empirical lower and upper bounds of Vergeer et al. (2016), with one misleading pair added on each side."""
    return -_upper_bound(-log10_lr, ~same, sample_weight), _upper_bound(log10_lr, same, sample_weight)


def nearest_anchor(anchors: NDArray, amount: NDArray | float) -> NDArray:
    """The index of the anchor that is nearest to each amount."""
    return abs(np.subtract.outer(amount, anchors)).argmin(-1)


def covered_anchors(anchors: NDArray, trials: Trials) -> NDArray[np.bool_]:
    """Whether each anchor has trials of both propositions."""
    nearest, indices = nearest_anchor(anchors, trials.amount), np.arange(len(anchors))
    return np.isin(indices, nearest[trials.same]) & np.isin(indices, nearest[~trials.same])


@dataclass(frozen=True, eq=False)
class Calibration:
    """A map from scores to log10 ratios. Each field has a value at each anchor, and is interpolated between them."""

    anchors: NDArray
    """The amounts, as natural logs, at which the calibration is fitted."""
    slope: NDArray
    offset: NDArray
    lower_bound: NDArray
    upper_bound: NDArray
    negative_shrinkage: NDArray
    """A factor of at most 1 for negative log ratios, which allows for collections harder than the average."""
    positive_shrinkage: NDArray
    """The same for positive log ratios."""

    @classmethod
    def neutral(cls, anchors: NDArray) -> "Calibration":
        """The start of a fit: it takes scores as they are, and its bounds let it claim nothing."""
        zeros, ones = np.zeros(len(anchors)), np.ones(len(anchors))
        return cls(anchors, ones, zeros, zeros, zeros, ones, ones)

    @classmethod
    def from_array(cls, rows: NDArray) -> "Calibration":
        anchors, slope, offset, lower_bound, upper_bound, negative_shrinkage, positive_shrinkage = rows
        return cls(anchors, slope, offset, lower_bound, upper_bound, negative_shrinkage, positive_shrinkage)

    def to_array(self) -> NDArray:
        """The form in which a calibration is stored: seven rows, and a column for each anchor."""
        line, bounds = (self.slope, self.offset), (self.lower_bound, self.upper_bound)
        return np.array([self.anchors, *line, *bounds, self.negative_shrinkage, self.positive_shrinkage])

    def where(self, chosen: NDArray[np.bool_], otherwise: "Calibration") -> "Calibration":
        """This calibration at the chosen anchors, and the other one at the rest."""
        return Calibration.from_array(np.where(chosen, self.to_array(), otherwise.to_array()))

    def _at(self, amount: NDArray | float, values: NDArray) -> NDArray:
        return np.asarray(np.interp(amount, self.anchors, values))

    def shrunk(self, log10_lr: NDArray, amount: NDArray | float) -> NDArray:
        negative, positive = self._at(amount, self.negative_shrinkage), self._at(amount, self.positive_shrinkage)
        return log10_lr * np.where(log10_lr < 0, negative, positive)

    def clipped(self, log10_lr: NDArray, amount: NDArray | float) -> NDArray:
        return np.clip(log10_lr, self._at(amount, self.lower_bound), self._at(amount, self.upper_bound))

    def unbounded(self, score: NDArray | float, amount: NDArray | float) -> NDArray:
        """The log10 ratio of each score, before the bounds are applied."""
        return self.shrunk(self._at(amount, self.slope) * score + self._at(amount, self.offset), amount)

    def log10_lr(self, score: NDArray | float, amount: NDArray | float) -> NDArray:
        """The calibrated and bounded log10 ratio of each score."""
        return self.clipped(self.unbounded(score, amount), amount)


@dataclass(frozen=True, eq=False)
class Fit:
    calibration: Calibration
    out_of_fold: NDArray
    """Each trial's bounded log10 ratio, from a slope and offset that were fitted without either of its writers."""


def _balanced_weights(trials: Trials, anchor_shares: NDArray) -> NDArray:
    """Weights that give both propositions the same total at each anchor, so that the offsets learn no prior.

    That total is the number of pairs of documents of the rarer proposition.
    """
    sides = (~trials.same, trials.same)
    documents = np.array([trials.document_weights[side] @ anchor_shares[side] for side in sides])
    totals = np.array([trials.weight[side] @ anchor_shares[side] for side in sides])
    factors = documents.min(0) / np.maximum(totals, 1e-9)
    return trials.weight * (anchor_shares * factors[trials.same.astype(int)]).sum(1)


def _with_fitted_lines(start: Calibration, trials: Trials) -> Calibration:
    """Fit a slope and an offset at each anchor. They need no shrinkage on the writers that they were fitted to."""
    count = len(start.anchors)
    anchor_shares = np.column_stack([np.interp(trials.amount, start.anchors, row) for row in np.eye(count)])
    slope, offset = logistic_regression(
        inputs=np.log(10) * np.hstack([anchor_shares * trials.score[:, None], anchor_shares]),
        same=trials.same,
        sample_weight=_balanced_weights(trials, anchor_shares),
        prior_mean=np.concatenate([start.slope, start.offset]),
        l2_penalty=np.repeat([SLOPE_PENALTY, OFFSET_PENALTY], count),
    ).reshape(2, count)
    ones = np.ones(count)
    slope = np.maximum(slope, LEAST_SLOPE)
    return replace(start, slope=slope, offset=offset, negative_shrinkage=ones, positive_shrinkage=ones)


def fit_calibration(start: Calibration, trials: Trials) -> Fit:
    """Fit a calibration to the trials. At an anchor that they do not cover, all of `start` stays as it is."""
    covered = covered_anchors(start.anchors, trials)

    def fitted_to(some: Trials) -> Calibration:
        return _with_fitted_lines(start, some).where(covered, start)

    writer_folds = np.unique(trials.writers, return_inverse=True)[1].reshape(-1, 2) % FOLDS
    fold_pairs = np.sort(writer_folds, axis=1)
    out_of_fold = np.zeros(len(trials.same))
    for fold_pair in np.unique(fold_pairs, axis=0):
        tested = (fold_pairs == fold_pair).all(1)
        of_other_writers = np.isin(fold_pairs, fold_pair).sum(1) == 0
        out_of_fold[tested] = fitted_to(trials[of_other_writers]).unbounded(trials.score[tested], trials.amount[tested])

    lower, upper = start.lower_bound.copy(), start.upper_bound.copy()
    nearest = nearest_anchor(start.anchors, trials.amount)
    for anchor in np.flatnonzero(covered):
        here = nearest == anchor
        lower[anchor], upper[anchor] = elub(out_of_fold[here], trials.same[here], trials[here].document_weights)
    calibration = replace(fitted_to(trials), lower_bound=lower, upper_bound=upper)
    return Fit(calibration, calibration.clipped(out_of_fold, trials.amount))
