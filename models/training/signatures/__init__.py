"""The signature weights.

A new site's signers are unlike any collection here. So each collection is scored by a network that never saw it,
and the ensemble and calibration learn from those scores. The shipped network learns from all of them.
"""

from collections import Counter
from pathlib import Path

from torch import nn

from models.runtime import Network
from models.training.corpus import Document
from models.training.signatures import evidence, network
from models.training.strokes import Bank
from models.validation.pairing import Labelled

ONE_COLLECTION = {"sig-hindi": "sig-bengali", "sig-ssbi": "sig-cedar"}
"""Sets that are left out together with another."""
FEWEST_SIGNERS = 6


def usable(documents: list[Document]) -> list[Document]:
    """The genuine and forged signatures of those who have been forged, or none if they are too few to calibrate on."""
    genuine = Counter(each.writer for each in documents if each.label == "genuine")
    forged = {each.writer for each in documents if each.label == "forged" and genuine[each.writer] > 1}
    if len(forged) < FEWEST_SIGNERS:
        return []
    return [each for each in documents if each.writer in forged and each.label in ("genuine", "forged")]


def folds_of(signed: list[Document]) -> dict[str, str]:
    """Each signer's fold: their collection, or one of two halves where there is only one collection."""
    folds = {each.writer: ONE_COLLECTION.get(each.set, each.set) for each in signed}
    if len(set(folds.values())) > 1:
        return folds
    return {writer: f"half-{place % 2}" for place, writer in enumerate(folds)}


def left_out_network(work: Path, fold: str) -> Path:
    return work / f"signature-without-{fold}.tflite"


def train(documents: list[Document], bank: Bank, style: nn.Module, out: Path, work: Path, effort: float) -> None:
    signed = usable(documents)
    folds, chosen = folds_of(signed), evidence.chosen_of(signed)
    samples: list[Labelled] = []
    for fold in sorted(set(folds.values())):
        path = left_out_network(work, fold)
        others = [each for each in bank if folds.get(each[0].writer) != fold]
        network.train(style, others, path, path.with_suffix(".pt"), effort)
        samples += evidence.described([each for each in chosen if folds[each.writer] == fold], Network(path))
    network.train(style, bank, out / "signature.tflite", work / "signature.pt", effort)
    evidence.fit(samples, folds, out, effort)
