"""Fits a script's style projection, macro densities, source terms, ensemble and calibration."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Calibration, Trials, fit_calibration, nearest_anchor
from models.evidence.families import Calibrations, Family, calibrations_to_array
from models.evidence.logistic import logistic_regression
from models.evidence.pairing import Pair, trials_of
from models.evidence.result import SOURCES
from models.features import macro
from models.features.naive_bayes import NaiveBayes
from models.manifest import forget_weights
from models.scripts import ScriptName
from models.text import fusion
from models.text.pairing import document_pairs, text_pairs
from models.training import cohort
from models.training.hmc import sample_posterior
from models.training.split import UNSEEN_COLLECTIONS
from models.training.views import View
from models.validation import rates

HIDDEN = 6
PAIRS_PER_WRITER = 24
"""Same-writer pairs drawn for each kind of sample."""
INDEPENDENT_PAIRS_PER_WRITER = 12.0
"""The independent pairs that all of a writer's are taken to amount to."""
UNSEEN_WEIGHT = 3.0
"""A new site is like the sets that no network saw, whose writers all look a little alike to it."""
ROUGH_WEIGHT = 0.75
"""For each roughened side of a pair. That leaves about half of the weight on pairs with a changed pen or paper."""
TERM_L2_PENALTY = 0.3
ENSEMBLE_ROWS = 6000

log = logging.getLogger(__name__)


def pairs_of(views: Sequence[View], family: Family, rng: np.random.Generator) -> list[Pair]:
    """Draw as many pairs of pages as of words, although a page gives more views of words."""
    sizes = nearest_anchor(family.anchors, np.log([view.writing.words for view in views])).tolist()
    sorts = [(view.collection, view.rough, size) for view, size in zip(views, sizes, strict=True)]
    pairs = []
    for size in range(len(family.anchors)):

        def may_pair(questioned: int, known: int, size: int = size) -> bool:
            return views[questioned].sheet != views[known].sheet and sizes[questioned] == size <= sizes[known]

        pairs += text_pairs([view.sample for view in views], rng, sorts, may_pair, PAIRS_PER_WRITER)
    return pairs


def _weight(questioned: View, known: View) -> float:
    unseen = UNSEEN_WEIGHT if questioned.collection in UNSEEN_COLLECTIONS else 1
    return unseen * ROUGH_WEIGHT ** (questioned.rough + known.rough)


def _sample_weights(trials: Trials, family: Family) -> NDArray:
    """Each kind of sample weighs as its number of writers, and as much on either proposition."""
    sample_weight = np.zeros(len(trials.same))
    for chosen in family.by_condition(trials).values():
        writers = len(np.unique(trials.writers[chosen & trials.same]))
        for side in (chosen & trials.same, chosen & ~trials.same):
            sample_weight[side] = (
                INDEPENDENT_PAIRS_PER_WRITER * writers / 2 * trials.weight[side] / trials.weight[side].sum()
            )
    return sample_weight


def save(path: Path, **arrays: NDArray) -> None:
    np.savez(path, allow_pickle=False, **arrays)
    forget_weights()


def save_calibrations(
    family: Family, calibrations: Calibrations, trials: Trials, out_of_fold: NDArray, out: Path
) -> None:
    """Write a family's calibrations, with the error rates of the out-of-fold ratios that all the sources gave."""
    figures = {}
    for condition, chosen in family.by_condition(trials).items():
        measured = rates.measure(out_of_fold[chosen], trials.same[chosen])
        log.info("%s: %s", condition, ", ".join(f"{figure} {value:.4g}" for figure, value in measured.items()))
        figures[condition] = np.array(list(measured.values()))
    save(out / f"calibration-{family.name}.npz", tables=calibrations_to_array(calibrations), **figures)


def train(views: Sequence[View], drawn: Sequence[cohort.Row], script: ScriptName, out: Path, effort: float) -> None:
    rng = np.random.default_rng(0)
    family = fusion.family_of(script)
    pairs = pairs_of(views, family, rng)
    writings = [(views[pair.questioned].writing, views[pair.known[0]].writing) for pair in pairs]
    amounts = np.array([fusion.amount_of(*each) for each in writings])
    documents = document_pairs(pairs, [view.sheet for view in views])
    trials = trials_of([view.sample for view in views], pairs, amounts, documents)
    trials = replace(trials, weight=np.array([_weight(views[p.questioned], views[p.known[0]]) for p in pairs]))
    sample_weight = _sample_weights(trials, family)

    distances = np.array([macro.distances(one.macro, other.macro) for one, other in writings])
    whole = np.isfinite(distances).all(1) & (amounts >= np.median(amounts))
    save(out / f"macro-{script}.npz", densities=NaiveBayes.fit(distances[whole], trials.same[whole]).parameters)

    save(out / f"style-{script}.npz", **cohort.fit(drawn, views))
    found, contexts = fusion.raw_scores(writings)
    found["style"] = cohort.cross_fitted_scores(drawn, views, pairs)
    inputs = {source: fusion.expanded(found[source], contexts) for source in SOURCES}
    weights = {
        source: logistic_regression(rows, trials.same, sample_weight, np.zeros(rows.shape[1]), TERM_L2_PENALTY)
        for source, rows in inputs.items()
    }
    save(out / f"fusion-{script}.npz", **weights)
    evidence = fusion.Evidence(np.column_stack([inputs[source] @ weights[source] for source in SOURCES]), contexts)

    # Half of the rows have every source, and the rest a subset drawn at random.
    rows = rng.choice(
        len(sample_weight), ceil(ENSEMBLE_ROWS * min(10 * effort, 1)), p=sample_weight / sample_weight.sum()
    )
    source_mask = fusion.SUBSETS[
        np.where(rng.random(len(rows)) < 0.5, -1, rng.integers(1, len(fusion.SUBSETS), size=len(rows)))
    ]
    examples = replace(evidence, terms=evidence.terms[rows], contexts=contexts[rows]).inputs(source_mask)
    posterior = sample_posterior(examples, trials.same[rows], HIDDEN, min(sample_weight.sum(), len(rows) / 2))
    posterior.export(examples, out / f"ensemble-{script}.tflite")
    forget_weights()

    neutral = Calibration.neutral(family.anchors)
    fits = [fit_calibration(neutral, replace(trials, score=score)) for score in evidence.subset_scores(script).values()]
    of_no_source = replace(neutral, slope=np.zeros_like(neutral.slope))
    save_calibrations(family, [of_no_source, *(fit.calibration for fit in fits)], trials, fits[-1].out_of_fold, out)
