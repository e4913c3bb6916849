"""The thirteen macro features of Srihari and Ball (2008), measured at the working size."""

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import ink_points, pen_width
from models.cleaning.ink import Ink
from models.reading.layout import Layout

NAMES = (
    "Stroke width",
    "Average word gap",
    "Entropy of grey values",
    "Binarisation threshold",
    "Black pixels",
    "Horizontal contour slope",
    "Positive contour slope",
    "Vertical contour slope",
    "Negative contour slope",
    "Average height",
    "Average slant",
    "Interior contours",
    "Exterior contours",
)
OF_THE_HAND = np.array(
    [name not in ("Stroke width", "Entropy of grey values", "Binarisation threshold") for name in NAMES]
)
"""The other three describe the pen and the paper: they are shown, and are never evidence."""
PER_LENGTH = 100
"""Counts are per this many working pixels of words."""
CHORD = 4
"""Contour points that a slope is taken over."""
SMALLEST_CONTOUR = 6


def _slant(chords: NDArray) -> float:
    """Degrees to the right of upright, of the contour's steeper parts."""
    lean = np.arctan(-chords[:, 0] / (chords[:, 1] + 1e-9))
    weight = np.hypot(*chords.T) * (abs(lean) < np.radians(60))
    return float(np.degrees(lean @ weight / max(weight.sum(), 1e-9)))


def _slope_shares(chords: NDArray) -> NDArray:
    octant = np.rint(np.arctan2(-chords[:, 1], chords[:, 0]) / (np.pi / 4)).astype(int) % 4
    return np.bincount(octant, np.hypot(*chords.T), 4) / max(np.hypot(*chords.T).sum(), 1e-9)


def _height(ink: Ink, layout: Layout) -> float:
    """Four standard deviations of the ink's rows, which an odd tall letter moves less than it does the line's box."""
    words = [word.box for line in layout.lines for word in line.words]
    spreads = [cv2.moments(ink.binary[y : y + height, x : x + width], True) for x, y, width, height in words]
    if not spreads:
        return 4 * float(ink_points(ink.mask, 1000)[:, 1].std())
    return 4 * float(np.sqrt(sum(each["mu02"] for each in spreads) / max(sum(each["m00"] for each in spreads), 1)))


def measure(ink: Ink, layout: Layout) -> NDArray[np.float32]:
    """The features in the order of `NAMES`. The word gap is NaN where there is no gap."""
    contours, tree = cv2.findContours(ink.binary, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    lengths = np.array([len(contour) for contour in contours])
    points = np.concatenate(contours)[:, 0]
    starts, sizes = np.repeat(np.cumsum(lengths) - lengths, lengths), np.repeat(lengths, lengths)
    chords = (points[starts + (np.arange(len(points)) - starts + CHORD) % sizes] - points).astype(np.float32)
    interior = tree[0, :, 3] >= 0
    counted = lengths >= SMALLEST_CONTOUR

    spans = [
        np.array(sorted((word.box[0], word.box[0] + word.box[2]) for word in line.words))
        for line in layout.lines
        if line.words
    ]
    gaps = [gap for line in spans for gap in line[1:, 0] - line[:-1, 1]]
    written = (sum(np.diff(line).sum() for line in spans) or ink.mask.shape[1]) / PER_LENGTH
    width = pen_width(ink.binary)
    return np.array(
        [
            width,
            np.median(gaps) if gaps else np.nan,
            ink.grey_entropy,
            ink.grey_threshold,
            # As a pen one pixel wide would leave them.
            np.count_nonzero(ink.binary) / width / written,
            *_slope_shares(chords),
            _height(ink, layout),
            _slant(chords),
            (counted & interior).sum() / written,
            (counted & ~interior).sum() / written,
        ],
        np.float32,
    )


def distances(questioned: NDArray, known: NDArray) -> NDArray:
    return np.abs(questioned - known)
