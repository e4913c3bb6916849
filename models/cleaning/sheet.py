"""Find the sheet in a photograph of it on a table: four straight edges, each with the brighter side inwards."""

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import Homography, corners_of, resample, scaling
from scanner.page import Raster

THUMBNAIL = 320
"""Pixels along the longer side."""
SMALLEST_SHEET = 0.15
"""Of the picture's area."""
BRIGHTEST_TABLE = 0.8
"""As a share of the paper. A picture with a brighter rim is a scan."""
FULL_STEP = 0.15
"""The rise in log brightness across an edge beyond which it counts for no more."""
LEAST_EDGE = 0.7
"""How much of a full step an edge must have, on average from corner to corner."""
SLOPES = np.tan(np.radians(np.arange(-25, 25.1, 0.5)))
TRIM = 0.008
"""Of each side, cut off so that no sliver of table is left."""


def thumbnail(grey: Raster) -> tuple[Raster, float]:
    scale = min(THUMBNAIL / max(grey.shape), 1)
    size = (max(round(grey.shape[1] * scale), 1), max(round(grey.shape[0] * scale), 1))
    # Taking every nth pixel first spares a pass over the whole scan.
    skip = max(int(0.35 / scale), 1)
    return resample(np.ascontiguousarray(grey[::skip, ::skip]), scaling(scale * skip), size, 255), scale


def _left_edge(steps: NDArray) -> tuple[float, float]:
    """The column at the top row, and the slope, of the line in the left half along which brightness rises most."""
    height, width = steps.shape
    rows, columns = np.nonzero(steps[:, : width // 2] > 0.3)
    middles = np.clip(np.rint(columns - np.outer(SLOPES, rows - height / 2)).astype(int), 0, width - 1)
    cells = (middles + width * np.arange(len(SLOPES))[:, None]).ravel()
    votes = np.bincount(cells, np.tile(steps[rows, columns], len(SLOPES)), len(SLOPES) * width).reshape(-1, width)
    votes[:, 0] = 0
    slope, middle = np.divmod(cv2.GaussianBlur(votes.astype(np.float32), (5, 3), 0).argmax(), width)
    return float(middle - SLOPES[slope] * height / 2), float(SLOPES[slope])


def _corners(lines: NDArray) -> NDArray:
    """Clockwise from the top left, of the left, top, right and bottom lines."""
    crossings = np.cross(lines, np.roll(lines, -1, 0))
    return crossings[:, :2] / crossings[:, 2:]


def _outline(paper: Raster) -> NDArray | None:
    """One edge may lie outside the picture, whose border then stands in for it."""
    level, frame = np.log(paper + np.float32(8)), corners_of((0, 0, paper.shape[1], paper.shape[0]))
    borders, edges, step_maps = [], [], []
    for side in range(4):
        turned = np.pad(np.rot90(level, side), ((0, 0), (2, 2)), "edge")
        steps = np.clip((turned[:, 4:] - turned[:, :-4]) / FULL_STEP, 0, 1)
        column, slope = _left_edge(steps)
        start, end, inward = frame[side], frame[side - 1], frame[(side + 1) % 4] - frame[side]
        inward = inward / np.linalg.norm(inward)
        ends = start + (column + 0.5) * inward, end + (column + 0.5 + slope * len(steps)) * inward
        borders.append(np.cross([*start, 1], [*end, 1]))
        edges.append(np.cross([*ends[0], 1], [*ends[1], 1]))
        step_maps.append(np.rot90(cv2.dilate(steps, np.ones((1, 5), np.uint8)), -side))
    corners, seen = _corners(np.array(edges)), []
    for side, steps in enumerate(step_maps):
        x, y = np.clip(np.linspace(corners[side - 1], corners[side], 40), 0, frame[2] - 1).astype(int).T
        seen.append(steps[y, x].mean() > LEAST_EDGE)
    corners = _corners(np.where(np.array(seen)[:, None], edges, borders)).astype(np.float32)
    return corners if sum(seen) >= 3 and cv2.contourArea(corners) > SMALLEST_SHEET * paper.size else None


def find_sheet(grey: Raster) -> tuple[Homography, tuple[int, int]]:
    """The homography that lays the sheet flat, and the sheet's size. A scan is its own sheet."""
    small, scale = thumbnail(grey)
    paper = np.asarray(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)), np.uint8)
    rim = np.median(np.concatenate([paper[0], paper[-1], paper[:, 0], paper[:, -1]]))
    on_table = min(paper.shape) > THUMBNAIL / 4 and rim < BRIGHTEST_TABLE * np.quantile(paper[::4, ::4], 0.9)
    corners = _outline(paper) if on_table else None
    if corners is None:
        return np.eye(3), (grey.shape[1], grey.shape[0])
    corners = (corners / scale).astype(np.float32)
    left, top, right, bottom = np.linalg.norm(corners - np.roll(corners, 1, 0), axis=1)
    size = np.array([top + bottom, left + right]) / 2
    flat = ((corners_of((0, 0, 1, 1)) - TRIM) * size).astype(np.float32)
    width, height = size * (1 - 2 * TRIM)
    return np.asarray(cv2.getPerspectiveTransform(corners, flat), np.float64), (int(width), int(height))
