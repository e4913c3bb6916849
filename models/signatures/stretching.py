"""A signature's picture is often stretched to fill a box, which makes a genuine one look like a poor forgery."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import SKEW_POINTS, ink_points
from models.runtime import network
from models.signatures.normalisation import normalised
from models.signatures.references import References
from models.signatures.signature import UNLIKE, Signature

LEAST_STRETCH = 1.3
"""Proportions that differ by a smaller factor are a signer's own variation."""
MUCH_NEARER = 0.85
"""Undoing a true stretch brings a signature to this share of its distance from the references, or less."""


def _log_proportions(signature: Signature) -> float:
    across, down = ink_points(signature.mask, SKEW_POINTS).std(0) + 1
    return float(np.log(across / down))


def _unstretched(questioned: Signature, references: Sequence[Signature]) -> Signature | None:
    """Give the signature the proportions of its references, or None if it has about those already."""
    wanted = np.median([_log_proportions(each) * (-1) ** questioned.turn_of(each) for each in references])
    log_stretch = wanted - _log_proportions(questioned)
    if abs(log_stretch) < np.log(LEAST_STRETCH):
        return None
    across, down = np.exp([log_stretch / 2, -log_stretch / 2])
    restored = np.asarray(cv2.resize(questioned.mask, None, fx=across, fy=down), np.uint8)
    return Signature.of(normalised(restored), network("signature"))


def seems_stretched(questioned: Signature, references: References, distances: NDArray) -> bool:
    """Say whether a stretch explains much of the signature's distances from its references."""
    restored = _unstretched(questioned, references.signatures)
    if restored is None:
        return False
    return bool(references.distances(restored).mean() < min(MUCH_NEARER * distances.mean(), UNLIKE))
