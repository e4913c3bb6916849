"""The signature ensembles and calibrations, from signatures that are described by a network that never saw them."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Calibration, Fit, Trials, fit_calibration, nearest_anchor
from models.evidence.ensemble import predict
from models.evidence.light import LIGHT_THRESHOLD
from models.evidence.pairing import Labelled, Pair, grouped
from models.manifest import forget_weights
from models.refusals import Refusal
from models.runtime import Network
from models.signatures.finding import extract_signature
from models.signatures.pairing import by_alternative, signature_pairs, signature_trials
from models.signatures.profile import SignatureProfile
from models.signatures.references import ENSEMBLES, FAMILY, FORGER, STRANGER
from models.signatures.signature import Signature
from models.training.corpus import Document
from models.training.fusion import save_calibrations
from models.training.hmc import sample_posterior

MOST_SIGNERS = 45
"""Of one set."""
MOST_SIGNATURES = 11
"""Genuine ones of one signer, and as many forged."""
FIRST = 5
"""Those listed first are always among them."""
STRANGERS = 0.2
"""The ensemble against forgers sees this share of the strangers' signatures too, so that it knows them for false."""
WRONG_RED, WRONG_GREEN = 0.03, 0.01
"""On the worst collection. The limit at a counter is 4%, and the rest is room for a site that is unlike them all."""
HIDDEN = 6
WORTH_PER_SIGNER = 10.0
ENSEMBLE_ROWS = 6000

log = logging.getLogger(__name__)


def chosen_of(documents: list[Document]) -> list[Document]:
    rng, chosen = np.random.default_rng(0), []
    for of_set in grouped([each.set for each in documents]):
        signers = [*dict.fromkeys(documents[place].writer for place in of_set)][:MOST_SIGNERS]
        signed = [documents[place] for place in of_set if documents[place].writer in signers]
        for own in grouped([(each.writer, each.label) for each in signed]):
            chosen += [signed[at] for at in [*own[:FIRST], *rng.permutation(own[FIRST:]).tolist()][:MOST_SIGNATURES]]
    return chosen


def described(documents: list[Document], network: Network) -> Iterator[Labelled]:
    for each in documents:
        try:
            signature = Signature.of(extract_signature(each.page()), network)
        except Refusal as refusal:
            log.info("%s: %s", each.path.name, refusal)
        else:
            yield Labelled(SignatureProfile((signature,)), each.writer, each.label == "genuine")


def shrinkage(log10_lr: NDArray, trials: Trials, fold: NDArray) -> NDArray:
    """The factors for negative and for positive ratios, at each anchor, that keep wrong lights rare everywhere.

    Collections differ in how well their forgers forge, by more than signers within one do.
    """
    worst = np.ones((2, len(FAMILY.anchors)))
    nearest = nearest_anchor(FAMILY.anchors, trials.amount)
    for anchor, collection in product(np.unique(nearest), np.unique(fold)):
        here = (nearest == anchor) & (fold == collection)
        sides = (-log10_lr[here & trials.same], WRONG_RED), (log10_lr[here & ~trials.same], WRONG_GREEN)
        for side, (misleading, rate) in enumerate(sides):
            if len(misleading):
                worst[side, anchor] = max(worst[side, anchor], np.quantile(misleading, 1 - rate) / LIGHT_THRESHOLD)
    log.info("Signature ratios are shrunk by %s", (1 / worst).round(2).tolist())
    return 1 / worst


class Examples(NamedTuple):
    """Pairs of signatures, with a row of each array for each pair."""

    trials: Trials
    inputs: NDArray
    fold: NDArray
    """This numbers the pair's collection."""

    def only(self, chosen: NDArray[np.bool_]) -> "Examples":
        return Examples(self.trials[chosen], self.inputs[chosen], self.fold[chosen])


def examples_of(samples: list[Labelled], folds: dict[str, str]) -> tuple[Examples, dict[int, NDArray[np.bool_]]]:
    """Draw pairs within each collection, and say which of them teach each ratio."""
    rng, pairs = np.random.default_rng(0), []
    for places in grouped([folds[sample.writer] for sample in samples]):
        drawn = signature_pairs([samples[place] for place in places], rng)
        pairs += [Pair(places[pair.questioned], tuple(places[each] for each in pair.known)) for pair in drawn]
    trials, inputs = signature_trials(samples, pairs)
    fold = np.unique([folds[samples[pair.questioned].writer] for pair in pairs], return_inverse=True)[1]
    # A new site is as likely to resemble a small collection as a large one.
    return Examples(replace(trials, weight=1 / np.bincount(fold)[fold]), inputs, fold), by_alternative(samples, pairs)


def fit_ensemble(name: str, examples: Examples, out: Path, effort: float) -> None:
    trials, count = examples.trials, min(round(ENSEMBLE_ROWS * 10 * effort), ENSEMBLE_ROWS) + 200
    rows = np.random.default_rng(0).choice(len(trials.same), count, p=trials.weight / trials.weight.sum())
    independent_pairs = WORTH_PER_SIGNER * len(np.unique(trials.writers))
    posterior = sample_posterior(examples.inputs[rows], trials.same[rows], HIDDEN, independent_pairs)
    posterior.export(examples.inputs[rows], out / f"ensemble-{name}.tflite")
    forget_weights()


def calibrated(name: str, examples: Examples) -> Fit:
    """Calibrate the ensemble of this name, and shrink its ratios for the worst collection."""
    trials = replace(examples.trials, score=predict(name, examples.inputs).score)
    fitted = fit_calibration(Calibration.neutral(FAMILY.anchors), trials)
    negative, positive = shrinkage(fitted.out_of_fold, trials, examples.fold)
    calibration = replace(fitted.calibration, negative_shrinkage=negative, positive_shrinkage=positive)
    return Fit(calibration, calibration.shrunk(fitted.out_of_fold, trials.amount))


def fit(samples: list[Labelled], folds: dict[str, str], out: Path, effort: float) -> None:
    examples, teaching = examples_of(samples, folds)
    of_strangers = ~teaching[FORGER] & (np.random.default_rng(0).random(len(examples.fold)) < STRANGERS)
    fit_ensemble(ENSEMBLES[FORGER], examples.only(teaching[FORGER] | of_strangers), out, effort)
    fit_ensemble(ENSEMBLES[STRANGER], examples.only(teaching[STRANGER]), out, effort)
    stranger, forger = (calibrated(ENSEMBLES[each], examples.only(teaching[each])) for each in (STRANGER, FORGER))
    trials = examples.trials[teaching[FORGER]]
    save_calibrations(FAMILY, [stranger.calibration, forger.calibration], trials, forger.out_of_fold, out)
