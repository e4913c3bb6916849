"""The signature projections, ensemble and calibration. The descriptors are the style network's.

A new site's signers are unlike any collection here. So each collection is scored by projections that never saw it,
and the ensemble and calibration learn from those scores. The shipped projections are fitted on all of them.
"""

import logging
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Calibration, Trials, logistic_regression
from models.evidence.ensemble import ask
from models.evidence.metrics import balance
from models.evidence.pairing import Labelled, Pair, grouped, signature_pairs, trials_of
from models.evidence.site import signature_inputs
from models.profile import Profile
from models.refusals import Refusal
from models.runtime import forget_weights
from models.signatures import references
from models.signatures.finding import lift_signature
from models.signatures.matching import TURNS, descriptors_of
from models.signatures.signature import Lifted, Signature, projected
from models.training.corpus import Document
from models.training.fusion import calibrate, save
from models.training.hmc import sample_posterior
from models.training.population import whitening
from models.training.style import POOLED

ONE_COLLECTION = {"sig-hindi": "sig-bengali", "sig-ssbi": "sig-cedar"}
"""Sets that are left out together with another."""
MOST_SIGNERS = 45
"""Of one set."""
MOST_SIGNATURES = 11
"""Genuine ones of one signer, and as many forged."""
FIRST = 5
"""Those listed first are always among them."""
STRANGERS = 0.03
"""The share of the ensemble's examples that are another person's own signature, so that it knows them for false."""
LOCAL, WHOLE = 96, 512
"""Dimensions kept of a cell and of a whole signature."""
RIDGE = 0.2
SAMPLED = 60
"""Signatures whose cells the local axes are found from."""
WRONG_LIGHTS = 0.04
HIDDEN = 6
WORTH_PER_SIGNER = 10.0
ENSEMBLE_ROWS = 6000

Covers = list[tuple[Document, Lifted]]

log = logging.getLogger(__name__)


def folds_of(documents: list[Document]) -> dict[str, str]:
    """Each signer's fold: their collection, or one of two halves where there is only one collection."""
    folds = {each.writer: ONE_COLLECTION.get(each.set, each.set) for each in documents if each.label}
    if len(set(folds.values())) > 1:
        return folds
    return {writer: f"half-{place % 2}" for place, writer in enumerate(folds)}


def covers_of(documents: list[Document]) -> Covers:
    forged = {each.writer for each in documents if each.label == "forged"}
    signed = [each for each in documents if each.writer in forged and each.label in ("genuine", "forged")]
    rng, covers = np.random.default_rng(0), []
    signers = {name: [*dict.fromkeys(e.writer for e in signed if e.set == name)] for name in {e.set for e in signed}}
    for own in grouped([(each.writer, each.label) for each in signed]):
        if signed[own[0]].writer in signers[signed[own[0]].set][:MOST_SIGNERS]:
            for place in [*own[:FIRST], *rng.permutation(own[FIRST:]).tolist()][:MOST_SIGNATURES]:
                try:
                    covers.append((signed[place], lift_signature(signed[place].page())))
                except Refusal as refusal:
                    log.info("%s: %s", signed[place].path.name, refusal)
    return covers


def local_projections(covers: Covers) -> NDArray:
    """For each size, the cells' principal axes, half whitened, with an offset as the last row."""
    projections = []
    for size in range(2):
        some = covers[:: len(covers) // SAMPLED + 1]
        roots = np.sqrt(np.vstack([descriptors_of(lifted[size])[2][:, ::4].reshape(-1, POOLED) for _, lifted in some]))
        spreads, axes = np.linalg.eigh(np.cov(roots, rowvar=False))
        axes = axes[:, -LOCAL:] * (spreads[-LOCAL:] + 1e-9) ** -0.25
        projections.append(np.vstack([axes, -roots.mean(0) @ axes]))
    return np.array(projections, np.float32)


def described(covers: Covers, folds: dict[str, str]) -> tuple[list[Labelled], dict[str, dict[str, NDArray]]]:
    """Each signature under the projections that left its fold out, and those projections. Fold "" left none out."""
    fold = np.array([folds[document.writer] for document, _ in covers])
    names = ["", *np.unique(fold).tolist()]
    local = {name: local_projections([covers[at] for at in np.flatnonzero(fold != name)]) for name in names}
    unchanged = {"centre": np.zeros(2 * POOLED, np.float32), "axes": np.eye(2 * POOLED, dtype=np.float32)}
    raw = [Signature.of(lifted, unchanged | {"local": local[folds[each.writer]]}) for each, lifted in covers]

    pooled = np.vstack([signature.whole for signature in raw])
    hands = np.array([f"{each.writer}/{turn}" for each, _ in covers for turn in range(TURNS)])
    genuine = np.array([each.label == "genuine" for each, _ in covers])
    arrays = {}
    for name in names:
        seen = (genuine & (fold != name)).repeat(TURNS)
        arrays[name] = whitening(pooled[seen], np.ones(seen.sum()), hands[seen], RIDGE, WHOLE) | {"local": local[name]}
    samples = []
    for (each, _), signature in zip(covers, raw, strict=True):
        whole = projected(signature.whole, arrays[folds[each.writer]])
        profile = Profile("", False, signatures=(replace(signature, whole=whole),))
        samples.append(Labelled(profile, each.writer, each.label == "genuine"))
    return samples, arrays


def caution(inputs: NDArray, trials: Trials, fold: NDArray) -> NDArray:
    """Factors for red and green, by number of references, that keep wrong lights rare on the worst new collection.

    Collections differ in how well their forgers forge, by more than signers within one do. That shows only when the
    calibration is blind to the collection too, so a linear stand-in for the ensemble is refitted without each.
    """
    rows, worst = np.column_stack([inputs, np.ones(len(inputs))]), np.ones((2, len(references.ANCHORS)))
    nearest = abs(trials.amount[:, None] - references.ANCHORS).argmin(1)
    for anchor, left_out in product(np.unique(nearest), np.unique(fold)):
        seen, new = ((nearest == anchor) & side for side in (fold != left_out, fold == left_out))
        worth = balance(trials.same[seen]) * WORTH_PER_SIGNER * len(np.unique(trials.writers[seen]))
        ratios = rows @ logistic_regression(rows[seen], trials.same[seen], worth, np.zeros(rows.shape[1]), 1.0)
        for side, misleading in enumerate((-ratios[new & trials.same], ratios[new & ~trials.same])):
            if len(misleading):
                worst[side, anchor] = max(worst[side, anchor], np.quantile(misleading, 1 - WRONG_LIGHTS) / np.log(10))
    log.info("Signature ratios are tempered by %s", (1 / worst).round(2).tolist())
    return 1 / worst


def fit(samples: list[Labelled], folds: dict[str, str], out: Path, effort: float) -> None:
    rng = np.random.default_rng(0)
    pairs = signature_pairs(samples, rng)
    inputs, amounts = signature_inputs(samples, pairs)
    trials = trials_of(samples, pairs, amounts, range(len(samples)))

    # A new site is as likely to resemble a small collection as a large one.
    fold = np.unique([folds[samples[pair.questioned].writer] for pair in pairs], return_inverse=True)[1]
    chances = 1 / np.bincount(fold)[fold]
    trials = replace(trials, weight=chances)
    rows = rng.choice(
        len(pairs), min(round(ENSEMBLE_ROWS * 10 * effort), ENSEMBLE_ROWS) + 200, p=chances / chances.sum()
    )
    drawn = [Pair(int(rng.integers(len(samples))), pairs[row].known) for row in rows[: round(STRANGERS * len(rows))]]
    strangers = [pair for pair in drawn if samples[pair.questioned].writer != samples[pair.known[0]].writer]
    examples = np.vstack([inputs[rows], signature_inputs(samples, strangers)[0]])
    same = np.append(trials.same[rows], np.zeros(len(strangers), bool))
    posterior = sample_posterior(examples, same, HIDDEN, WORTH_PER_SIGNER * len(np.unique(trials.writers)))
    posterior.export(examples, out / "ensemble-signature.tflite")
    forget_weights()
    scores = ask("signature", inputs).score
    neutral = Calibration.neutral(references.ANCHORS).table[None]
    calibrate("signature", trials, [scores], neutral, out, caution(inputs, trials, fold))


def left_out_projections(work: Path, fold: str) -> Path:
    return work / f"signature-without-{fold}.npz"


def train(documents: list[Document], out: Path, work: Path, effort: float) -> None:
    covers = covers_of(documents)
    folds = folds_of([document for document, _ in covers])
    samples, arrays = described(covers, folds)
    for fold, each in arrays.items():
        save(left_out_projections(work, fold) if fold else out / "signature.npz", **each)
    fit(samples, folds, out, effort)
