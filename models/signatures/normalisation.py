"""Redraw a signature level, with one pen and at two fixed sizes, which leaves nothing of its paper, ink or scan."""

import cv2
import numpy as np

from models.cleaning.geometry import (
    SKEW_POINTS,
    from_middle,
    ink_points,
    moved,
    pen_width,
    resample,
    scaling,
    shifting,
    spread_of,
    squaring_turn,
    turning,
)
from models.cleaning.maps import ALIGNMENT
from models.cleaning.view import MARGIN
from models.signatures.signature import Extracted
from scanner.page import Raster

RADII = (42.0, 84.0)
"""A signature is described at these two sizes, given as its radius of gyration in pixels."""
TRIMMED_RADIUS = 126.0
"""Its strokes are trimmed at this size."""
PEN = 2.3
"""This is the pen's width in pixels, at either size."""


def _aligned(mask: Raster) -> Raster:
    """Crop to the ink, and pad evenly to the networks' alignment, so that the cells are the same each way up."""
    x, y, width, height = cv2.boundingRect(mask)
    spare = [(-side - 8) % ALIGNMENT + 8 for side in (height, width)]
    return np.pad(mask[y : y + height, x : x + width], [(each // 2, each - each // 2) for each in spare])


def _with_one_pen(binary: Raster) -> Extracted:
    distance = from_middle(binary, pen_width(binary))

    def drawn_at(radius: float) -> Raster:
        scale = radius / TRIMMED_RADIUS
        drawn = (np.clip((PEN / 2 - distance * scale) / 1.1 + 0.5, 0, 1) * 255).astype(np.uint8)
        small = cv2.resize(drawn, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR_EXACT)
        return _aligned(np.asarray(small, np.uint8))

    return drawn_at(RADII[0]), drawn_at(RADII[1])


def levelled(mask: Raster) -> Raster:
    """Lay the ink mask of one signature level, at the size at which its strokes are trimmed. The result is 0 or 1."""
    points = ink_points(mask, SKEW_POINTS)
    turn = scaling(TRIMMED_RADIUS / spread_of(points)) @ turning(squaring_turn(points))
    outline = moved(cv2.convexHull(cv2.findNonZero(mask))[:, 0], turn)
    width, height = np.ptp(outline, axis=0).astype(int) + 2 * MARGIN
    return (resample(mask, shifting(*MARGIN - outline.min(0)) @ turn, (width, height), 0) > 110).view(np.uint8)


def normalised(mask: Raster) -> Extracted:
    """Redraw the ink mask of one signature."""
    return _with_one_pen(levelled(mask))
