"""Refit the calibration and its bounds on labelled samples. The shipped ones are fitted by the same code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from models.comparison import condition_of, pooled_writing
from models.evidence.calibration import Calibration, Trials
from models.evidence.ensemble import predict
from models.evidence.weighing import SiteCalibration, calibrations
from models.features.copies import is_duplicate
from models.runtime import model_version
from models.signatures.references import References
from models.text import fusion
from models.validation.pairing import Labelled, Pair, signature_pairs, text_pairs, trials_of
from scanner.errors import UnusableInput

__all__ = ["Labelled", "Refit", "SiteCalibration", "refit"]

FEWEST_WRITERS = 20
"""With same-writer and different-writer comparisons. Fewer could barely support a ratio of 10."""


@dataclass(frozen=True, eq=False)
class Refit:
    site: SiteCalibration
    figures: dict[str, tuple[NDArray, NDArray, NDArray]]
    """For each kind of sample: the log10 ratios before, those after by cross-validation, and whether one wrote both."""


def signature_inputs(samples: Sequence[Labelled], pairs: Sequence[Pair]) -> tuple[NDArray, NDArray]:
    """The ensemble's inputs, and the amounts."""
    inputs, amounts = [], []
    for known, asked in groupby(pairs, lambda pair: pair.known):
        references = References.of([each for place in known for each in samples[place].profile.signatures])
        for pair in asked:
            inputs.append(references.inputs(references.distances(samples[pair.questioned].profile.signatures[0])))
            amounts.append(references.amount)
    return np.array(inputs), np.array(amounts)


def subset_scores(evidence: fusion.Evidence, script: str) -> list[NDArray]:
    return [predict(script, evidence.inputs(subset)).score for subset in fusion.SUBSETS[1:]]


def refitted(tables: NDArray, trials: Trials, scores: Sequence[NDArray]) -> tuple[NDArray, NDArray]:
    """The last tables refitted, one for each list of scores, and the cross-validated ratios of the very last."""
    tables = tables.copy()
    for place, score in enumerate(scores, len(tables) - len(scores)):
        calibration, out_of_fold = Calibration(tables[place]).refitted(replace(trials, score=score))
        tables[place] = calibration.table
    return tables, out_of_fold


def by_condition(family: str, trials: Trials) -> dict[str, NDArray]:
    """Which trials are of each kind of sample, for the kinds that have both propositions."""
    names = np.array([condition_of(family, amount) for amount in trials.amount])
    return {name: names == name for name in sorted(set(names[trials.same]) & set(names[~trials.same]))}


def _is_copy(samples: Sequence[Labelled], pair: Pair) -> bool:
    ours, theirs = samples[pair.questioned], [samples[place] for place in pair.known]
    return ours.writer == theirs[0].writer and (
        any(is_duplicate(one, other) for one in ours.profile.fingerprints for other in theirs[0].profile.fingerprints)
        or any(
            one.is_duplicate_of(other)
            for one in ours.profile.signatures
            for each in theirs
            for other in each.profile.signatures
        )
    )


def _scored(family: str, samples: Sequence[Labelled]) -> tuple[Trials, list[NDArray]] | None:
    """None where too few writers can be compared with themselves."""
    drawn = (signature_pairs if family == "signature" else text_pairs)(samples, np.random.default_rng(0))
    pairs = [pair for pair in drawn if not _is_copy(samples, pair)]
    asked = [(samples[pair.questioned], samples[pair.known[0]]) for pair in pairs]
    if len({one.writer for one, other in asked if one.writer == other.writer and one.genuine}) < FEWEST_WRITERS:
        return None
    if family == "signature":
        inputs, amounts = signature_inputs(samples, pairs)
        scores = [predict(family, inputs).score]
    else:
        writings = [(pooled_writing([one.profile]), pooled_writing([other.profile])) for one, other in asked]
        amounts = np.array([fusion.amount_of(*each) for each in writings])
        scores = subset_scores(fusion.Evidence.of(writings), family)
    return trials_of(samples, pairs, amounts, range(len(samples))), scores


def refit(samples: Sequence[Labelled], current: SiteCalibration | None) -> Refit:
    """A script with too few writers keeps the calibration that it has."""
    tables, figures = dict(current.tables) if current else {}, {}
    for family in sorted({sample.profile.script or "signature" for sample in samples}):
        if scored := _scored(family, [each for each in samples if (each.profile.script or "signature") == family]):
            trials, scores = scored
            before = Calibration(calibrations(family, current)[-1]).bounded(scores[-1], trials.amount)
            tables[family], after = refitted(calibrations(family, None), trials, scores)
            for name, chosen in by_condition(family, trials).items():
                figures[name] = before[chosen], after[chosen], trials.same[chosen]
    if not figures:
        raise UnusableInput(
            "Too few writers to calibrate on. It takes {count} in one script, each with two different samples or more, "
            "and for signatures a forgery of each. Collect more.",
            count=FEWEST_WRITERS,
        )
    return Refit(SiteCalibration(model_version(), tables), figures)
