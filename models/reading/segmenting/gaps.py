"""The gaps between a line's clusters of ink, and the nine features by which a network tells word gaps."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from models.reading.pixels import in_runs, pixels, ranges
from models.reading.strip import ROWS_PER_SPREAD, Course
from models.runtime import Floats, network
from models.scripts import ScriptName
from scanner.page import Raster

GAP_FEATURES = (
    "distance between boxes",
    "distance between convex hulls",
    "shortest run of paper",
    "area of the pair's hull over the sum of the two",
    "height before",
    "height after",
    "width before",
    "width after",
    "alef after",
)
# Lengths are in the columns and rows of the recogniser's strip, where a letter is about 10 wide.
MARK_SIZE = 6.0
MARK_REACH = 2.0
BANDS = 16
BAND_HEIGHT = 2.5
FARTHEST = 40.0
WIDE_GAP = 6.0
"""The distance between convex hulls that agrees best with the Latin gap network, on 98% of the gaps in a sample."""
_ANGLES = np.linspace(-1.3, 1.3, 13)
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)


@dataclass(frozen=True, eq=False)
class Clusters:
    """A line's pixels in reading order of their clusters: each a connected piece with the marks over and under it."""

    xs: NDArray[np.intp]
    ys: NDArray[np.intp]
    along: NDArray[np.float64]
    """Each pixel's strip column, held between its cluster's gaps so that a cut at a gap spares what overhangs it."""
    gaps: NDArray[np.float64]
    """The strip column of each gap."""
    features: Floats
    """A row of `GAP_FEATURES` for each gap."""


def _cluster_of(piece: NDArray, along: NDArray, rise: NDArray) -> NDArray[np.intp]:
    order, starts = in_runs(piece)
    (left, right), (bottom, top) = ranges(along[order], starts), ranges(rise[order], starts)
    width = right - left
    is_mark = (np.maximum(width, top - bottom) < MARK_SIZE) & ((bottom > MARK_SIZE / 2) | (top < -MARK_SIZE))
    overlap = np.minimum(right[:, None], right) - np.maximum(left[:, None], left)
    rank = np.argsort(np.argsort(width - 1000 * is_mark, kind="stable"))
    overlap[rank[:, None] >= rank] = -np.inf
    joins = overlap.max(1) > np.where(is_mark, -MARK_REACH, 0.6 * width)
    host = np.where(joins, overlap.argmax(1), np.arange(len(width)))
    while (host != host[host]).any():
        host = host[host]
    return np.unique((left + right)[host] + 1e-6 * host, return_inverse=True)[1][piece]


def _squashed(distances: NDArray | float) -> NDArray:
    return np.arcsinh(np.divide(distances, 3))


def _features(cluster: NDArray, starts: NDArray, along: NDArray, rise: NDArray) -> tuple[NDArray, Floats]:
    (left, right), (bottom, top) = ranges(along, starts), ranges(rise, starts)
    width, height = right - left, top - bottom
    points = np.column_stack([along, rise]).astype(np.float32)
    hulls = [cv2.convexHull(points[start:end]) for start, end in pairwise([*starts.tolist(), len(points)])]
    areas = np.array([cv2.contourArea(hull) for hull in hulls]) + 2
    paired = np.array([cv2.contourArea(cv2.convexHull(np.concatenate(pair))) for pair in pairwise(hulls)]) + 4
    # Two convex shapes are as far apart as the widest clear band between them.
    corners = np.array([len(hull) for hull in hulls])
    near, far = ranges(np.concatenate(hulls).reshape(-1, 2) @ _DIRECTIONS, corners.cumsum() - corners)
    cell = cluster * BANDS + np.clip(rise / BAND_HEIGHT + BANDS / 2, 0, BANDS - 1).astype(np.intp)
    first, last = np.full(len(starts) * BANDS, np.inf), np.full(len(starts) * BANDS, -np.inf)
    np.minimum.at(first, cell, along)
    np.maximum.at(last, cell, along)
    run = (first[BANDS:] - last[:-BANDS]).reshape(-1, BANDS).min(1)
    distances = np.clip([left[1:] - right[:-1], (near[1:] - far[:-1]).max(1), run], -FARTHEST, FARTHEST)
    sizes = np.log1p([height[:-1], height[1:], width[:-1], width[1:]]) - 2.5
    is_alef = (height > 2 * MARK_SIZE) & (width < 0.35 * height) & (top > -bottom)
    columns = [*_squashed(distances), np.log(paired / (areas[:-1] + areas[1:])), *sizes, is_alef[1:]]
    middles = (left + right) / 2
    gaps = np.clip((right[:-1] + left[1:]) / 2, middles[:-1], middles[1:])
    return np.maximum.accumulate(gaps) + 0.01 * np.arange(len(gaps)), np.array(columns, np.float32).T


def clusters_of(mask: Raster, course: Course) -> Clusters:
    binary = (mask > 127).view(np.uint8)
    xs, ys = pixels(binary)
    along, rise = course.along(xs, ys), course.rise(xs, ys) * (ROWS_PER_SPREAD / course.spread)
    cluster = _cluster_of(cv2.connectedComponents(binary)[1][ys, xs] - 1, along, rise)
    order, starts = in_runs(cluster)
    cluster, along = cluster[order], along[order]
    gaps, features = _features(cluster, starts, along, rise[order])
    bounds = np.r_[-np.inf, gaps, np.inf]
    along = np.clip(along, bounds[cluster] + 0.001, bounds[cluster + 1] - 0.001)
    return Clusters(xs[order], ys[order], along, gaps, features)


def word_gap_odds(lines: list[Clusters], script: ScriptName) -> list[Floats]:
    """For each gap of each line, the natural-log odds that it parts two words."""
    features = np.vstack([line.features for line in lines] + [np.zeros((1, len(GAP_FEATURES)), np.float32)])
    odds = network(f"gaps-{script}")(features)[:, 0]
    return np.split(odds, np.cumsum([len(line.gaps) for line in lines]))[:-1]


def wide_gaps(line: Clusters) -> NDArray[np.float64]:
    """The strip columns of the gaps that part words, by their width alone, for a script that has no gap network."""
    return line.gaps[line.features[:, GAP_FEATURES.index("distance between convex hulls")] > _squashed(WIDE_GAP)]
