"""Lay one piece of writing on another, and measure how exactly their strokes coincide."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import Homography, scaling, shifting, turning
from scanner.page import Raster

BLUR = 1.3
"""Pixels. It forgives ragged edges, and is less than a hand's own variation."""
SLID_SCALES, SLID_DEGREES = (0.76, 0.87, 1.0, 1.15, 1.32), (-6, 0, 6)
SLID_ALIKE = 0.8


class Overlay(NamedTuple):
    correlation: float
    transform: Homography
    """The affine map from the one picture to the other."""


def _soft(binary: NDArray) -> NDArray:
    return cv2.GaussianBlur(binary.astype(np.float32), (0, 0), BLUR)


def refined(template: NDArray, image: NDArray, guess: Homography, near: NDArray | None = None) -> Overlay:
    """The affine map near `guess` at which two soft pictures correlate best, and that correlation."""
    enough = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 2e-3)
    near = np.ones(image.shape, np.uint8) if near is None else near
    try:
        found = cv2.findTransformECC(template, image, guess[:2].astype(np.float32), cv2.MOTION_AFFINE, enough, near, 1)
    except cv2.error:
        # OpenCV's way of saying that the overlay got worse.
        return Overlay(0.0, guess)
    return Overlay(found[0], np.vstack([found[1], [0, 0, 1]]))


def overlaid(binary: Raster, other: Raster, guess: Homography) -> Overlay:
    """Lay a binary image on another that `guess` roughly takes it to. Only what is near its strokes is judged."""
    size = binary.shape[::-1]
    template = _soft(binary)
    image = _soft(cv2.warpAffine(other * 255, guess[:2], size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP))
    near = cv2.dilate(binary, np.ones((11, 11), np.uint8))
    if np.count_nonzero(image > 60) < 0.3 * np.count_nonzero(binary):
        return Overlay(0.0, guess)
    if (first := cv2.computeECC(template, image, near)) < 0.4:
        return Overlay(first, guess)
    correlation, correction = refined(template, image, np.eye(3), near)
    return Overlay(correlation, guess @ correction) if correlation > first else Overlay(first, guess)


def slid_agreement(part: Raster, whole: Raster) -> float:
    """The coincidence of a word with another, where it fits best when slid over it at a few sizes and angles."""
    x, y, width, height = cv2.boundingRect(part)
    part = np.pad(part[y : y + height, x : x + width], 4)
    template, around = (
        _soft(cv2.resize(each * 255, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)) for each in (part, whole)
    )
    size = np.maximum(np.array(around.shape) * 1.4, np.array(template.shape) + 8).astype(int)[::-1]
    fits = []
    for scale, degrees in product(SLID_SCALES, SLID_DEGREES):
        warp = shifting(*size / 2) @ scaling(scale) @ turning(degrees) @ shifting(*-np.array(around.shape[::-1]) / 2)
        alike = cv2.matchTemplate(cv2.warpAffine(around, warp[:2], size.tolist()), template, cv2.TM_CCOEFF_NORMED)
        _, most, _, at = cv2.minMaxLoc(alike)
        fits.append((most, scaling(2) @ np.linalg.inv(warp) @ shifting(*at) @ scaling(0.5)))
    most, guess = max(fits, key=lambda fit: fit[0])
    return overlaid(part, whole, guess).correlation if most > SLID_ALIKE else 0.0
