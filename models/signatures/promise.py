"""How likely a group of strokes on a form is to be its signature, from its look, its size and its place.

The promise is in natural-log odds. Its weights are those of a logistic regression on the `train` letters.
"""

import numpy as np

from models.signatures.groups import Group
from scanner.page import Raster

LEAST_PROMISE, BEYOND_DOUBT = -2.5, 0.5
"""A form with nothing above the first is unsigned."""
OFFSET, LOOK, SHORTNESS, DISPLACEMENT, DOUBT = 2.1, 0.9, 1.8, 18.0, 12.0
FULL_LENGTH = 0.65
"""Strokes that add up to this share of the sheet's shorter side are as long as a signature need be."""
CHEQUE_SHAPE = 1.7
"""A sheet that is so many times wider than high is laid out as a cheque."""
SIGNED_FROM, CHEQUE_SIGNED_FROM = (0.0, 0.45), (0.5, 0.65)
"""A signature usually lies to the right of and below this place, given in shares of the width and the height."""
FRAMED_SPAN, FRAMED_SHARE = 0.25, 0.85
"""A group that spans so much of the picture, and is so much of its handwriting, is what the picture is of."""


def cost_of_place(group: Group, handwriting: Raster) -> float:
    """Give the promise that a group loses by lying outside the part of the sheet that is usually signed."""
    height, width = handwriting.shape
    share = np.count_nonzero(group.mask) / np.count_nonzero(handwriting)
    if share > FRAMED_SHARE and max(group.box[2:]) > FRAMED_SPAN * max(height, width):
        return 0.0
    corner = CHEQUE_SIGNED_FROM if width > CHEQUE_SHAPE * height else SIGNED_FROM
    return DISPLACEMENT * float(np.linalg.norm(np.maximum(corner - group.points.mean(0) / (width, height), 0)))


def merit_of(group: Group, handwriting: Raster) -> float:
    """Give a group's promise by its look and size alone. Its place and a close-up can only lower that."""
    look = np.log((group.signed + 0.03) / (1.03 - group.signed))
    shortness = max(np.log(FULL_LENGTH * min(handwriting.shape) / group.length), 0)
    return float(OFFSET + LOOK * look - SHORTNESS * shortness)
