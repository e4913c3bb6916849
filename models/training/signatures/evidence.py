"""The signature networks, ensemble and calibration.

A new site's signers are unlike any collection here. So each collection is scored by a network that never saw it,
and the ensemble and calibration learn from those scores. The shipped network is the same recipe on all of them.
"""

import logging
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Calibration, Trials
from models.evidence.ensemble import ask
from models.evidence.pairing import Labelled, Pair, grouped, signature_pairs, trials_of
from models.evidence.site import signature_inputs
from models.profile import Profile
from models.refusals import Refusal
from models.runtime import Network, forget_weights
from models.signatures import references
from models.signatures.finding import lift_signature
from models.signatures.signature import Signature
from models.training.corpus import Document
from models.training.fusion import calibrate
from models.training.hmc import sample_posterior
from models.training.signatures import network
from models.training.strokes import Bank
from scanner.page import Raster

ONE_COLLECTION = {"sig-hindi": "sig-bengali", "sig-ssbi": "sig-cedar"}
"""Sets that are left out together with another."""
MOST_SIGNERS = 50
"""Of one set."""
MOST_SIGNATURES = 12
"""Genuine ones of one signer, and as many forged."""
STRANGERS = 0.03
"""The share of the ensemble's examples that are another person's own signature, so that it knows them for false."""
HIDDEN = 6
WORTH_PER_SIGNER = 10.0
ENSEMBLE_ROWS = 6000

Covers = list[tuple[Document, Raster]]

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
            for place in rng.permutation(own)[:MOST_SIGNATURES]:
                try:
                    covers.append((signed[place], lift_signature(signed[place].page())))
                except Refusal as refusal:
                    log.info("%s: %s", signed[place].path.name, refusal)
    return covers


def described(covers: Covers, networks: dict[str, Path]) -> list[Labelled]:
    """`networks` names the one to use for each signer."""
    loaded = {path: Network(path) for path in set(networks.values())}
    return [
        Labelled(
            Profile("", False, signatures=(Signature.of(cover, loaded[networks[document.writer]]),)),
            document.writer,
            document.label == "genuine",
        )
        for document, cover in covers
    ]


def fit(samples: list[Labelled], folds: dict[str, str], out: Path, effort: float) -> tuple[Trials, NDArray]:
    rng = np.random.default_rng(0)
    pairs = signature_pairs(samples, rng)
    inputs, amounts = signature_inputs(samples, pairs)
    trials = trials_of(samples, pairs, amounts, range(len(samples)))

    # A large collection counts for more than a small one, but not in proportion.
    fold = np.unique([folds[samples[pair.questioned].writer] for pair in pairs], return_inverse=True)[1]
    chances = np.bincount(fold)[fold] ** -0.5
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
    calibrate("signature", trials, [scores], Calibration.neutral(references.ANCHORS).table[None], out)
    return trials, scores


def left_out_network(work: Path, fold: str) -> Path:
    return work / f"signature-without-{fold}.tflite"


def train(documents: list[Document], bank: Bank, out: Path, work: Path, effort: float) -> None:
    folds = folds_of(documents)
    signed = [(document, strokes) for document, strokes in bank if document.label]
    network.train(signed, out / "signature.tflite", work, effort)
    for fold in sorted(set(folds.values())):
        network.train(
            [each for each in signed if folds[each[0].writer] != fold], left_out_network(work, fold), work, effort
        )
    networks = {writer: left_out_network(work, fold) for writer, fold in folds.items()}
    fit(described(covers_of(documents), networks), folds, out, effort)
