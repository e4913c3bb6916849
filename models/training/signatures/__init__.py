"""The signature weights.

A new site's signers are unlike any collection here. So each collection's calibration signers are scored by a network
that never saw that collection, and the ensemble and calibration learn from those scores. The shipped network learns
from the fit signers of every collection.
"""

from collections import Counter
from pathlib import Path

from torch import nn

from models.evidence.pairing import Labelled
from models.runtime import Network
from models.training.corpus import Document
from models.training.signatures import evidence, network
from models.training.strokes import Bank

ONE_COLLECTION = {"sig-hindi": "sig-bengali", "sig-ssbi": "sig-cedar"}
"""Sets that are left out together with another."""
FEWEST_SIGNERS = 6
"""It takes so many calibration signers with forgeries to calibrate at all."""


def usable(documents: list[Document]) -> list[Document]:
    """The genuine and forged signatures of those who have been forged, or none if they are too few to calibrate on."""
    genuine = Counter(each.writer for each in documents if each.label == "genuine")
    forged = {each.writer for each in documents if each.label == "forged" and genuine[each.writer] > 1}
    if len(forged) < FEWEST_SIGNERS:
        return []
    return [each for each in documents if each.writer in forged and each.label in ("genuine", "forged")]


def folds_of(signed: list[Document]) -> dict[str, str]:
    """Give each signer the collection that they are left out with."""
    return {each.writer: ONE_COLLECTION.get(each.set, each.set) for each in signed}


def left_out_network(work: Path, fold: str) -> Path:
    return work / f"signature-without-{fold}.tflite"


def train(documents: list[Document], bank: Bank, style: nn.Module, out: Path, work: Path, effort: float) -> None:
    """Fit the networks on the `bank`, and the ensemble and calibration on the calibration signers' `documents`."""
    signed = usable(documents)
    folds, chosen = folds_of(signed), evidence.chosen_of(signed)
    network.train(style, bank, out / "signature.tflite", work / "signature.pt", effort)
    samples: list[Labelled] = []
    for fold in sorted(set(folds.values())):
        others = [(each, strokes) for each, strokes in bank if ONE_COLLECTION.get(each.set, each.set) != fold]
        if network.signers_of(others):
            path = left_out_network(work, fold)
            network.train(style, others, path, path.with_suffix(".pt"), effort)
        else:
            path = out / "signature.tflite"  # The only collection cannot be left out.
        samples += evidence.described([each for each in chosen if folds[each.writer] == fold], Network(path))
    evidence.fit(samples, folds, out, effort)
