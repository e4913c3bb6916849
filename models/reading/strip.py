"""A line of ink as the recogniser sees it: straight, upright, at one size, and running left to right."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from models.reading.pixels import pixels
from models.scripts import SCRIPTS, ScriptName
from scanner.page import Raster

HEIGHT = 32
"""Rows of the recogniser's input."""
FRAME = 4
"""Columns of the input for each frame of the output."""
ZOOM = 2
"""Strips are drawn this much larger and then averaged down, so that thin strokes survive."""
MARGIN = 6
"""Blank columns at each end."""
ROWS_PER_SPREAD = 4.2
SLANTS = np.linspace(-0.6, 1.2, 13)
"""Candidates, in columns to the right for each row up."""

_LEVELS = (np.arange(HEIGHT * ZOOM, dtype=np.float32) + 0.5) / (HEIGHT * ZOOM / 2) - 1
# Far rows are squeezed, so that tall letters fit without making the bodies small.
_SPREADS = _LEVELS * (1 + 0.5 * _LEVELS**2) * np.float32(HEIGHT / 2 / ROWS_PER_SPREAD)


@dataclass(frozen=True, eq=False)
class Course:
    """How a line runs, in the pixels of its own image."""

    centre: NDArray[np.float64]
    """The row of the line's middle at each column."""
    spread: float
    """The ink's typical distance from the middle: about 0.4 of the height of a small letter."""
    slant: float
    start: float
    """The upright column at which the strip starts."""
    step: float
    """Strip columns for each pixel; negative from right to left."""
    frames: int

    def rise(self, xs: NDArray, ys: NDArray) -> NDArray[np.float64]:
        return self.centre[xs] - ys

    def along(self, xs: NDArray, ys: NDArray) -> NDArray[np.float64]:
        """The strip column of each pixel."""
        return (xs - self.slant * self.rise(xs, ys) - self.start) * self.step

    def varied(self, taller: float, wider: float, lower: float) -> "Course":
        """With the spread and the step multiplied, and the middle lowered by some spreads."""
        centre, frames = self.centre + lower * self.spread, int(self.frames * wider) + 1
        return replace(self, centre=centre, spread=self.spread * taller, step=self.step * wider, frames=frames)


def _centre(xs: NDArray, ys: NDArray, width: int) -> tuple[NDArray[np.float64], float]:
    """A sloping line through the bodies of the letters, bent to follow their slow drift."""
    weights = np.ones(len(xs))
    for _ in range(3):
        total = weights.sum()
        mean_x, mean_y = weights @ xs / total, weights @ ys / total
        across, down = xs - mean_x, ys - mean_y
        # The second term keeps a short word level: its shape says nothing about its slope.
        slope = weights @ (across * down) / (weights @ across**2 + 8 * (weights @ down**2) + 1)
        off = down - slope * across
        spread = max(float(np.abs(off).mean()), 1.0)
        weights = 1 / (1 + (off / (1.5 * spread)) ** 2)
    knots = (xs / (2 * spread)).astype(np.intp)
    sums = np.array([np.bincount(knots, weights * off), np.bincount(knots, weights)])
    drift, mass = cv2.GaussianBlur(sums, (41, 1), 7, borderType=cv2.BORDER_CONSTANT)
    columns = np.arange(width)
    bend = np.interp(columns / (2 * spread) - 0.5, np.arange(len(mass)), drift / (mass + 0.1 * mass.mean()))
    centre = mean_y + slope * (columns - mean_x) + bend
    # Roots, so that long tails and stray marks do not shrink the line.
    return centre, max(1.2 * float(np.sqrt(np.abs(centre[xs] - ys)).mean()) ** 2, 1.0)


def _slant(xs: NDArray, rise: NDArray, spread: float) -> float:
    """The shear that stacks the ink into the sharpest columns."""
    sheared = (xs - SLANTS[:, None] * rise) * (4 / spread)
    columns = (sheared - sheared.min()).astype(np.intp)
    span = columns.max() + 1
    counts = np.bincount((columns + span * np.arange(len(SLANTS))[:, None]).ravel(), minlength=span * len(SLANTS))
    sharpness = (counts.reshape(-1, span).astype(np.float64) ** 2).sum(1)
    votes = (sharpness / sharpness.max()) ** 40
    return float(votes @ SLANTS / votes.sum())


def course_of(mask: Raster, script: ScriptName) -> Course:
    """Measure an image that holds one line, with some ink."""
    xs, ys = pixels(mask > min(127, int(mask.max()) // 2))
    few = slice(None, None, 1 + len(xs) // 4000)
    centre, spread = _centre(xs[few], ys[few], mask.shape[1])
    rise = centre[xs] - ys
    slant = _slant(xs[few], rise[few], spread)
    upright = xs - slant * rise
    low, high = upright.min(), upright.max()
    # Narrow hands are widened and wide ones narrowed, by how closely their strokes stand.
    strokes = (1 + np.count_nonzero(np.diff(xs) != 1)) / spread
    inked = np.count_nonzero(np.bincount(((upright - low) / (1.5 * spread)).astype(np.intp))) * 1.5 * spread
    even = ROWS_PER_SPREAD / spread
    step = even * float(np.clip(SCRIPTS[script].columns_per_stroke * strokes / inked / even, 0.4, 3.5)) ** 0.75
    frames = int(((high - low) * step + 2 * MARGIN) // FRAME) + 1
    if SCRIPTS[script].right_to_left:
        return Course(centre, spread, slant, high + MARGIN / step, -step, frames)
    return Course(centre, spread, slant, low - MARGIN / step, step, frames)


def straighten(mask: Raster, course: Course) -> Raster:
    """The line at `ZOOM` times the recogniser's size."""
    upright = course.start + (np.arange(course.frames * FRAME * ZOOM) + 0.5) / (course.step * ZOOM)
    down = _SPREADS[:, None] * np.float32(course.spread)
    xs = upright.astype(np.float32) - np.float32(course.slant) * down
    ys = np.interp(upright, np.arange(len(course.centre)), course.centre).astype(np.float32) + down
    coarseness = course.spread / (ROWS_PER_SPREAD * ZOOM)
    if coarseness > 1.3:
        mask = np.asarray(cv2.GaussianBlur(mask, (0, 0), 0.4 * coarseness), np.uint8)
    return np.asarray(cv2.remap(mask, xs, ys, cv2.INTER_LINEAR), np.uint8)


def shrink(strip: Raster) -> Raster:
    """The recogniser's input, with a fine pen made as dark as a broad one."""
    small = cv2.resize(strip, (strip.shape[1] // ZOOM, HEIGHT), interpolation=cv2.INTER_AREA)
    darkness = cv2.norm(small, cv2.NORM_L2SQR) / max(cv2.norm(small, cv2.NORM_L1), 1)
    return np.asarray(cv2.convertScaleAbs(small, alpha=180 / max(darkness, 40)), np.uint8)
