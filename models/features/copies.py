"""Tell when two samples are the very same strokes: a copy that was re-saved, cropped, rescaled, turned or traced.

Nobody writes a word twice so that it lies on itself. Connected strokes that look alike propose an overlay, which is
then refined and judged.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import Homography, scaling, shifting, turning
from scanner.page import Raster

MOST_SHAPES = 200
SHAPE_SIDE = 12
SMALLEST_SHAPE = 40
"""Inked pixels."""
ALIKE = 0.9
"""The correlation of two shapes from which an overlay is tried."""
TRIES = 3
WINDOW = (176, 96)
"""Working pixels around a shape in which the overlay is judged: about two words."""
BLUR = 1.3
"""Pixels. It forgives ragged edges, and is less than a hand's own variation."""
COINCIDENT = 0.94
"""The correlation of overlaid strokes from which they are one piece of writing."""
WORD_PIXELS = 40_000
"""Up to this size a sample may be a single connected stroke, which a crop or a turn changes beyond recognition."""
SLID_SCALES, SLID_DEGREES = (0.76, 0.87, 1.0, 1.15, 1.32), (-6, 0, 6)
SLID_ALIKE = 0.8


def _soft(binary: NDArray) -> NDArray:
    return cv2.GaussianBlur(binary.astype(np.float32), (0, 0), BLUR)


def refined(
    template: NDArray, image: NDArray, guess: Homography, near: NDArray | None = None
) -> tuple[float, Homography]:
    """The affine map near `guess` at which two soft pictures correlate best, and that correlation."""
    enough = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 2e-3)
    near = np.ones(image.shape, np.uint8) if near is None else near
    try:
        found = cv2.findTransformECC(template, image, guess[:2].astype(np.float32), cv2.MOTION_AFFINE, enough, near, 1)
    except cv2.error:
        # OpenCV's way of saying that the overlay got worse.
        return 0.0, guess
    return found[0], np.vstack([found[1], [0, 0, 1]])


def coincidence(binary: Raster, other: Raster, guess: Homography) -> float:
    """The correlation, near its strokes, of a binary image with another that `guess` roughly takes it to."""
    size = binary.shape[::-1]
    template = _soft(binary)
    image = _soft(cv2.warpAffine(other * 255, guess[:2], size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP))
    near = cv2.dilate(binary, np.ones((11, 11), np.uint8))
    if np.count_nonzero(image > 60) < 0.3 * np.count_nonzero(binary):
        return 0.0
    if (first := cv2.computeECC(template, image, near)) < 0.4:
        return first
    return max(first, refined(template, image, np.eye(3), near)[0])


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """A page's strokes, kept only to recognise them again."""

    packed: NDArray[np.uint8]
    """The binary image, deflated."""
    size: NDArray
    shapes: NDArray[np.int8]
    """A small picture of each of the larger connected strokes, of unit length times 255."""
    places: NDArray[np.float32]
    """The x, y and radius of each of those strokes."""

    @classmethod
    def of(cls, binary: Raster) -> "Fingerprint":
        _, labels, stats, centres = cv2.connectedComponentsWithStats(binary)
        largest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:MOST_SHAPES]
        shapes, places = [], []
        for label in largest[stats[largest, cv2.CC_STAT_AREA] >= SMALLEST_SHAPE]:
            x, y, width, height = stats[label, :4]
            stroke = (labels[y : y + height, x : x + width] == label).astype(np.float32)
            shapes.append(cv2.resize(stroke, (SHAPE_SIDE, SHAPE_SIDE), interpolation=cv2.INTER_AREA).ravel())
            places.append((*centres[label], np.hypot(width, height)))
        centred = np.reshape(shapes, (-1, SHAPE_SIDE**2))
        centred = centred - centred.mean(1, keepdims=True)
        unit = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6)
        return cls(
            np.frombuffer(zlib.compress(np.packbits(binary, axis=1).tobytes(), 1), np.uint8),
            np.array(binary.shape),
            np.clip(np.rint(unit * 255), -127, 127).astype(np.int8),
            np.array(places, np.float32).reshape(-1, 3),
        )

    @cached_property
    def _bits(self) -> Raster:
        return np.frombuffer(zlib.decompress(self.packed.tobytes()), np.uint8).reshape(self.size[0], -1)

    @cached_property
    def binary(self) -> Raster:
        return np.unpackbits(self._bits, axis=1)

    def window(self, centre: NDArray, reach: float) -> tuple[Raster, Homography]:
        """The binary image around a point, and the shift that takes the window's pixels to the page's."""
        left, top = np.maximum(centre - reach * np.array(WINDOW) / 2, 0).astype(int)
        right, bottom = (centre + reach * np.array(WINDOW) / 2).astype(int)
        return np.unpackbits(self._bits[top:bottom, left // 8 : right // 8 + 1], axis=1), shifting(left // 8 * 8, top)


def overlay_agreement(one: Fingerprint, other: Fingerprint) -> float:
    """The best coincidence of a part of the smaller sample with a part of the larger."""
    small, large = sorted((one, other), key=lambda fingerprint: (len(fingerprint.shapes), fingerprint.packed.tobytes()))
    if not len(small.shapes):
        return 0.0
    alike = small.shapes.astype(np.float32) @ large.shapes.astype(np.float32).T / 255**2
    ratio = large.places[:, 2] / small.places[:, 2:]
    alike[abs(np.log(ratio)) > 0.3] = 0
    # Small strokes look alike by chance, so large ones are tried first.
    promise = (alike.max(1) - ALIKE) * small.places[:, 2] ** 2
    best = 0.0
    for index in np.argsort(-promise)[:TRIES]:
        if promise[index] <= 0 or best >= COINCIDENT:
            break
        match = alike[index].argmax()
        here, there = small.places[index, :2], large.places[match, :2]
        (binary, from_binary), (around, from_around) = small.window(here, 1), large.window(there, 1.5)
        guess = shifting(*there) @ scaling(ratio[index, match]) @ shifting(*-here)
        best = max(best, coincidence(binary, around, np.linalg.inv(from_around) @ guess @ from_binary))
    return best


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
    return coincidence(part, whole, guess) if most > SLID_ALIKE else 0.0


def is_duplicate(one: Fingerprint, other: Fingerprint) -> bool:
    """Whether two pages hold the very same strokes, in whole or in part."""
    if np.array_equal(one.packed, other.packed) or overlay_agreement(one, other) >= COINCIDENT:
        return True
    return max(one.size.prod(), other.size.prod()) <= WORD_PIXELS and (
        max(slid_agreement(one.binary, other.binary), slid_agreement(other.binary, one.binary)) >= COINCIDENT
    )
