"""The 74 features of a character, and the correlation distance between two (Srihari and Ball 2008)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from models.reading.layout import Layout
from models.reading.segmenting.slopes import SLOPES, outline
from models.runtime import Floats
from scanner.page import Raster

FEATURES = 2 + 9 * SLOPES
PLACES = 4
"""Stored after the features: the log width and height, and the top and bottom, against the line's own size."""
_FINE = 6
# Each part of the three by three grid takes a little from its neighbours, so that a cut one pixel off matters less.
_THIRDS = np.array([[1, 0.75, 0.25, 0, 0, 0], [0, 0.25, 0.75, 0.75, 0.25, 0], [0, 0, 0, 0.25, 0.75, 1]], np.float32)
_PARTS = np.kron(_THIRDS, _THIRDS)
_EMPTY_PART = 0.02
"""Added to each part's outline, as a share of the whole, so that a speck does not fill an empty part."""
_UPRIGHT = np.abs(np.sin(np.arange(SLOPES) * 2 * np.pi / SLOPES)) ** 2


@dataclass(frozen=True, eq=False)
class Outlines:
    """A page's outline elements, each with the glyph that it belongs to."""

    xs: NDArray[np.intp]
    ys: NDArray[np.intp]
    slopes: NDArray[np.intp]
    lengths: Floats
    glyph: NDArray[np.intp]
    ink: NDArray[np.intp]
    """The pixels of each glyph."""

    @classmethod
    def of(cls, mask: Raster, layout: Layout) -> "Outlines":
        xs, ys, slopes, lengths = outline(mask)
        owner = layout.owner[ys, xs]
        ink = np.bincount(layout.owner[layout.owner > 0], minlength=len(layout.glyphs) + 1)[1:]
        owner = np.where(owner, owner, cv2.dilate(layout.owner, np.ones((3, 3), np.uint8))[ys, xs])
        return cls(xs, ys, slopes, lengths, owner.astype(np.intp) - 1, ink)


def describe(outlines: Outlines, glyphs: NDArray, firsts: NDArray, count: int = 1) -> Raster:
    """The features and places of runs of `count` glyphs that do not overlap, each scaled to a byte."""
    runs = firsts[:, None] + np.arange(count)
    group = np.full(len(glyphs) + 1, -1)
    group[runs] = np.arange(len(firsts))[:, None]
    own = np.flatnonzero(group[outlines.glyph] >= 0)
    group = group[outlines.glyph[own]]
    boxes = glyphs["box"][runs]
    left, top = boxes[..., :2].min(1).T
    width, height = (boxes[..., :2] + boxes[..., 2:]).max(1).T - [left, top]
    column = (outlines.xs[own] - left[group] + 1) * _FINE // (width[group] + 2)
    row = (outlines.ys[own] - top[group] + 1) * _FINE // (height[group] + 2)
    cells = ((group * _FINE + row) * _FINE + column) * SLOPES + outlines.slopes[:, own]
    fine = np.bincount(cells.ravel(), outlines.lengths[:, own].ravel(), len(firsts) * _FINE**2 * SLOPES)
    parts = _PARTS @ fine.reshape(-1, _FINE**2, SLOPES).astype(np.float32)
    total = parts.sum((1, 2)) + 1e-3
    shares = parts / (parts.sum(2, keepdims=True) + _EMPTY_PART * total[:, None, None])
    local = shares / (shares.max(1, keepdims=True) + 1e-3)
    # Sizes are those of the pen's path: the box less one stroke width. A sharp edge gives two elements a pixel.
    pen = 4 * outlines.ink[runs].sum(1) / np.maximum(total, 1)
    width, height = np.maximum(width - pen, 0) + 1, np.maximum(height - pen, 0) + 1
    spread, above = glyphs["spread"][firsts], glyphs["middle"][firsts] - top - pen / 2
    whole = [height / (height + width), parts.sum(1) @ _UPRIGHT / total]
    places = [*(0.3 + np.log([width, height] / spread) / 4), *(0.5 + np.array([above, above - height]) / spread / 14)]
    values = np.column_stack([*whole, local.reshape(-1, 9 * SLOPES), *places])
    return np.rint(255 * np.clip(values, 0, 1)).astype(np.uint8)


def centred(shapes: NDArray) -> Floats:
    """The 74 features less their mean, at unit length."""
    features = shapes[..., :FEATURES].astype(np.float32)
    features -= features.mean(-1, keepdims=True)
    return features / (np.linalg.norm(features, axis=-1, keepdims=True) + np.float32(1e-6))


def correlation_distance(first: Floats, second: Floats) -> Floats:
    """Between each of the `centred` rows of one and each of the other: 0 for alike and 1 for opposite.

    On vectors of zeros and ones this is exactly the paper's formula, which has no case for real values.
    """
    return np.maximum(0.5 - first @ np.swapaxes(second, -1, -2) / 2, 0)
