"""How likely a group of strokes on a form is to be its signature, from its look, its size and its place.

The promise is in natural-log odds. Its weights are those of a logistic regression on the `train` letters.
"""

import numpy as np

from models.cleaning.segmenter import Regions
from models.signatures.groups import Group
from scanner.page import Raster

LEAST_PROMISE, BEYOND_DOUBT = -2.5, 0.5
"""A form with nothing above the first is unsigned."""
OFFSET, LOOK, SHORTNESS, DISPLACEMENT, DOUBT = 2.1, 0.9, 1.8, 18.0, 12.0
BESIDE_TYPE, TYPED_ROWS = 2.0, (0.008, 0.04)
"""Notes stand beside a letter's paragraphs, and signatures below. Type covers these shares of bare and typed rows."""
FULL_LENGTH = 0.65
"""Strokes that add up to this share of the sheet's shorter side are as long as a signature need be."""
CHEQUE_SHAPE = 1.7
"""A sheet that is so many times wider than high is laid out as a cheque."""
SIGNED_FROM, CHEQUE_SIGNED_FROM = (0.0, 0.45), (0.5, 0.65)
"""A signature usually lies to the right of and below this place, given in shares of the width and the height."""
FRAMED_SPAN, FRAMED_SHARE = 0.25, 0.85
"""A group that spans so much of the picture, and is so much of its handwriting, is what the picture is of."""


def _typed_beside(group: Group, other_ink: Raster) -> float:
    """Say, from 0 to 1, how full of type the group's rows are. A pattern that fills the whole sheet does not count."""
    _, top, _, height = group.box
    covered = (other_ink > 127).mean(1)
    beside = covered[top + height // 5 : top + height * 7 // 10 + 1].mean() - np.quantile(covered, 0.25)
    return float(np.interp(beside, TYPED_ROWS, (0, 1)))


def cost_of_place(group: Group, regions: Regions) -> float:
    """Give the promise that a group loses by lying outside the part of the sheet that is usually signed."""
    height, width = regions.pen.shape
    share = np.count_nonzero(group.mask) / np.count_nonzero(regions.pen)
    if share > FRAMED_SHARE and max(group.box[2:]) > FRAMED_SPAN * max(height, width):
        return 0.0
    is_cheque = width > CHEQUE_SHAPE * height
    corner = CHEQUE_SIGNED_FROM if is_cheque else SIGNED_FROM
    displacement = float(np.linalg.norm(np.maximum(corner - group.points.mean(0) / (width, height), 0)))
    return DISPLACEMENT * displacement + (0 if is_cheque else BESIDE_TYPE * _typed_beside(group, regions.other))


def merit_of(group: Group, handwriting: Raster) -> float:
    """Give a group's promise by its look and size alone. Its place and a close-up can only lower that."""
    look = np.log((group.signed + 0.03) / (1.03 - group.signed))
    shortness = max(np.log(FULL_LENGTH * min(handwriting.shape) / group.length), 0)
    return float(OFFSET + LOOK * look - SHORTNESS * shortness)
