"""The lexeme paper's measures, taken on many cut-out lexemes at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.features.letters.skeleton import Skeleton, skeleton_of
from models.reading.pixels import best_of_each
from scanner.page import Raster

PADDING = 3
HOUGH_ANGLES = np.linspace(-45, 45, 31)
HOUGH_BIN = 1.0
FINAL_STEPS = 5
"""Triangles back from the end of the last stroke over which its angle is taken: about half a small letter."""
LOOP_SHARE = 0.75
"""Of a hole's rim, what one letter must hold for the hole to be its loop."""


@dataclass(frozen=True, eq=False)
class Cutout:
    """The ink of one or more letters, and nothing of their neighbours."""

    mask: Raster
    letter: Raster
    """Which letter each pixel belongs to, from 1; 0 on paper."""


class Strokes:
    """Cutouts laid side by side. Each measure has a row for each cutout, and some a column for each letter.

    Lengths are in pixels and angles in degrees. A measure is NaN where a letter has no skeleton.
    """

    def __init__(self, cutouts: Sequence[Cutout]) -> None:
        self._count = len(cutouts)
        self._letters = max(int(cutout.letter.max()) for cutout in cutouts)
        widths = np.array([cutout.mask.shape[1] + 2 * PADDING for cutout in cutouts])
        self._starts = widths.cumsum() - widths
        height = max(len(cutout.mask) for cutout in cutouts) + 2 * PADDING
        self._mask, letter = np.zeros((2, height, widths.sum()), np.uint8)
        for cutout, start in zip(cutouts, self._starts + PADDING, strict=True):
            area = np.s_[PADDING : PADDING + len(cutout.mask), start : start + cutout.mask.shape[1]]
            self._mask[area], letter[area] = cutout.mask, cutout.letter
        self._binary = (self._mask > 127).view(np.uint8)
        self._letter = np.where(letter, letter, cv2.dilate(letter, np.ones((3, 3), np.uint8)))
        self._cutout_at = np.repeat(np.arange(self._count), widths)
        self._skeleton = skeleton_of(self._mask)
        self._points = np.vstack([self._skeleton.points, [np.nan, np.nan]])
        self._slot = self._slots(np.rint(self._skeleton.points).astype(np.intp))
        self._cutout = self._slot // self._letters

    def _slots(self, points: NDArray) -> NDArray[np.intp]:
        """A number for each letter of each cutout."""
        xs, ys = points.T
        return self._cutout_at[xs] * self._letters + np.maximum(self._letter[ys, xs], 1) - 1

    def _extent(self, axis: int) -> NDArray:
        along = self._skeleton.points[:, axis]
        high, low = (self._points[best_of_each(self._cutout, way * along, self._count), axis] for way in (1, -1))
        return np.maximum(high - low, 1)

    @cached_property
    def height(self) -> NDArray:
        return self._extent(1)

    @cached_property
    def width(self) -> NDArray:
        return self._extent(0)

    @cached_property
    def tops(self) -> NDArray:
        """x and y of each letter's highest point."""
        highest = best_of_each(self._slot, -self._skeleton.points[:, 1], self._count * self._letters)
        return self._points[highest].reshape(self._count, self._letters, 2)

    @cached_property
    def top_step(self) -> NDArray:
        """From the first letter's top to the second's: how far to the right, and how far up."""
        return ((self.tops[:, 1] - self.tops[:, 0]) * [1, -1]).T

    @cached_property
    def connected(self) -> NDArray:
        """Whether ink flooded from the first letter's top reaches the second's."""
        xs, ys = np.rint(np.nan_to_num(self.tops)).astype(np.intp).T
        first, second = cv2.connectedComponents((self._mask > 63).view(np.uint8))[1][ys, xs][:2]
        return (first == second) & (first > 0)

    @cached_property
    def stroke_width(self) -> NDArray:
        """Twice the ink pixels over the edge pixels of the chain code."""
        edges = np.concatenate([np.empty((0, 1, 2), np.intp), *self._outlines[0]])[:, 0, 0]
        ink = np.add.reduceat(self._mask.sum(0), self._starts) / 255
        return 2 * ink / np.maximum(np.bincount(self._cutout_at[edges], minlength=self._count), 1)

    @cached_property
    def _outlines(self) -> tuple[Sequence[NDArray], NDArray]:
        return cv2.findContours(self._binary, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)

    @cached_property
    def loops(self) -> NDArray:
        """Whether each letter closes in paper that a flood from outside would not reach."""
        looped = np.zeros(self._count * self._letters, bool)
        outlines, tree = self._outlines
        for hole in np.flatnonzero(tree[0, :, 3] >= 0).tolist() if outlines else ():
            rim = np.bincount(self._slots(outlines[hole][:, 0]))
            looped[rim.argmax()] |= rim.max() >= max(LOOP_SHARE * rim.sum(), 7)
        return looped.reshape(self._count, self._letters)

    @cached_property
    def slants(self) -> NDArray:
        """Each letter's strongest straight line within 45 degrees of upright, by Hough transform; right is positive."""
        first, second = self._skeleton.segments.T
        start, end = self._skeleton.points[first], self._skeleton.points[second]
        slot, slots = self._slot[first], self._count * self._letters
        middles = (start + end) / 2 - np.nan_to_num(self.tops).reshape(-1, 2)[slot]
        angles = np.radians(HOUGH_ANGLES)
        offsets = middles @ np.array([np.cos(angles), np.sin(angles)]) / HOUGH_BIN
        bins = np.clip(offsets + 32, 0, 63).astype(np.intp) + 64 * np.arange(len(angles))
        lengths = np.repeat(np.hypot(*(end - start).T), len(angles))
        votes = np.bincount((bins + 64 * len(angles) * slot[:, None]).ravel(), lengths, slots * 64 * len(angles))
        # Votes are shared with the next bins and angles, so that the peak does not jump with the grid.
        peaks = cv2.GaussianBlur(votes.reshape(-1, 64).astype(np.float32), (5, 1), 0.8).max(1).reshape(slots, -1)
        weights = (peaks / (peaks.max(1, keepdims=True) + 1e-9)) ** 30
        return (weights @ HOUGH_ANGLES / (weights.sum(1) + 1e-9)).reshape(self._count, self._letters)

    @cached_property
    def final_angle(self) -> NDArray:
        """Where the stroke that ends farthest to the lower right is heading: 0 is right, 90 up, -180 left."""
        points, segments, degrees = self._skeleton.points, self._skeleton.segments, self._skeleton.degrees()
        merit = points.sum(1) + 1e4 * (degrees == 1)
        ends = best_of_each(self._cutout, merit, self._count)
        # On a plain stretch, the next point is the sum of the two neighbours less the one just left.
        neighbours = np.bincount(segments.ravel(), segments[:, ::-1].ravel(), len(self._points)).astype(np.intp)
        degrees = np.append(degrees, 0)
        last, here = ends, np.where(degrees[ends] == 1, neighbours[ends], ends)
        for _ in range(FINAL_STEPS - 1):
            last, here = here, np.where((degrees[here] == 2) & (here != last), neighbours[here] - last, here)
        right, down = (self._points[ends] - self._points[here]).T
        # No final stroke heads up and to the left, so the circle is broken there.
        return (np.degrees(np.arctan2(-down, right)) + 225) % 360 - 225

    def skeleton(self, index: int) -> Skeleton:
        """That of one cutout, in its own pixels."""
        segments = self._skeleton.segments[self._cutout[self._skeleton.segments[:, 0]] == index]
        return Skeleton(
            self._skeleton.points - np.array([self._starts[index] + PADDING, PADDING], np.float32), segments
        )
