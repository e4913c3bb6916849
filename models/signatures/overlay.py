"""The questioned signature over the nearest reference, with the places where they differ marked."""

from collections.abc import Sequence

import cv2
import numpy as np

from models.features.style import STRIDE
from models.signatures.signature import Signature
from scanner.page import Raster

ZOOM = 2
MARGIN = 12
REFERENCE, QUESTIONED, DIFFERENT = (120, 165, 220), (20, 20, 20), (255, 190, 120)
"""RGB."""
UNMATCHED = (0.28, 0.46)
"""A place is marked fully where its best match is as poor as the first of these, and not at all from the second."""


def overlay(ours: Signature, references: Sequence[Signature]) -> Raster:
    """Draw the questioned signature over the nearest of the references, in RGB."""
    theirs = min(references, key=lambda each: ours.distances(each).sum())
    cells = ours.fine.similarities(theirs.fine, ours.turn_of(theirs))
    here, there = ours.fine.middles, theirs.fine.middles
    # The affine map that best takes the reference's places to those that match them.
    trust = (theirs.fine.weights * np.maximum(cells.max(0), 0.05) ** 2)[:, None]
    rows = np.column_stack([there, np.ones(len(there))])
    aligned = np.linalg.lstsq(rows * trust, here[cells.argmax(0)] * trust)[0].T

    size = (np.array(ours.mask.shape[::-1]) + 2 * MARGIN) * ZOOM
    picture = np.full((*size[::-1], 3), 255.0)
    marks = np.zeros(picture.shape[:2], np.float32)
    places = np.vstack([here, rows @ aligned.T])
    poor = np.interp(np.append(cells.max(1), cells.max(0)), UNMATCHED, (1, 0))
    for index in np.argsort(poor):
        cv2.circle(marks, np.rint((places[index] + MARGIN) * ZOOM).astype(int), STRIDE * ZOOM, [poor[index]], -1)
    layers = [(cv2.GaussianBlur(marks, (0, 0), ZOOM), DIFFERENT)]
    for mask, placed, colour in (
        (theirs.mask, aligned, REFERENCE),
        (ours.mask, np.eye(2, 3), QUESTIONED),
    ):
        warp = (placed + np.array([0, 0, MARGIN])) * ZOOM
        layers.append((cv2.warpAffine(mask / np.float32(255), warp, size.tolist()), colour))
    for share, colour in layers:
        picture += share[..., None] * (np.array(colour) - picture)
    return picture.astype(np.uint8)
