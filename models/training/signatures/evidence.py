"""The signature ensemble and calibration, from signatures that are described by a network that never saw them."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Calibration, Trials, fit_calibration, nearest_anchor
from models.evidence.ensemble import predict
from models.evidence.light import LIGHT_THRESHOLD
from models.evidence.pairing import Labelled, Pair, grouped
from models.manifest import forget_weights
from models.refusals import Refusal
from models.runtime import Network
from models.signatures.finding import extract_signature
from models.signatures.pairing import signature_pairs, signature_trials
from models.signatures.profile import SignatureProfile
from models.signatures.references import FAMILY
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
STRANGERS = 0.1
"""The share of the ensemble's examples that are another person's own signature, so that it knows them for false."""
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


def fit(samples: list[Labelled], folds: dict[str, str], out: Path, effort: float) -> None:
    rng = np.random.default_rng(0)
    pairs = signature_pairs(samples, rng)
    trials, inputs = signature_trials(samples, pairs)

    # A new site is as likely to resemble a small collection as a large one.
    fold = np.unique([folds[samples[pair.questioned].writer] for pair in pairs], return_inverse=True)[1]
    chances = 1 / np.bincount(fold)[fold]
    trials = replace(trials, weight=chances)
    rows = rng.choice(
        len(pairs), min(round(ENSEMBLE_ROWS * 10 * effort), ENSEMBLE_ROWS) + 200, p=chances / chances.sum()
    )
    drawn = [Pair(int(rng.integers(len(samples))), pairs[row].known) for row in rows[: round(STRANGERS * len(rows))]]
    strangers = [pair for pair in drawn if samples[pair.questioned].writer != samples[pair.known[0]].writer]
    examples = np.vstack([inputs[rows], signature_trials(samples, strangers)[1]])
    same = np.append(trials.same[rows], np.zeros(len(strangers), bool))
    posterior = sample_posterior(examples, same, HIDDEN, WORTH_PER_SIGNER * len(np.unique(trials.writers)))
    posterior.export(examples, out / "ensemble-signature.tflite")
    forget_weights()

    fitted = fit_calibration(
        Calibration.neutral(FAMILY.anchors), replace(trials, score=predict(FAMILY.name, inputs).score)
    )
    negative, positive = shrinkage(fitted.out_of_fold, trials, fold)
    calibration = replace(fitted.calibration, negative_shrinkage=negative, positive_shrinkage=positive)
    save_calibrations(FAMILY, [calibration], trials, calibration.shrunk(fitted.out_of_fold, trials.amount), out)
