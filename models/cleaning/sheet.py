"""Find the sheet in a photograph of it on a table."""

import cv2
import numpy as np

from models.cleaning.geometry import Homography, resample, scaling
from scanner.page import Raster

THUMBNAIL = 320
"""Pixels along the longer side."""
SMALLEST_SHEET = 0.15
"""Of the picture's area."""
LARGEST_SHEET = 0.97
FAINTEST_EDGE = 0.85
"""The table beside an edge is at most this bright, as a share of the paper beside it."""
TRIM = 0.008
"""Of each side, cut off so that no sliver of table is left."""


def thumbnail(grey: Raster) -> tuple[Raster, float]:
    scale = min(THUMBNAIL / max(grey.shape), 1)
    size = (max(round(grey.shape[1] * scale), 1), max(round(grey.shape[0] * scale), 1))
    # Taking every nth pixel first spares a pass over the whole scan.
    skip = max(int(0.35 / scale), 1)
    return resample(np.ascontiguousarray(grey[::skip, ::skip]), scaling(scale * skip), size, 255), scale


def _outline(paper: Raster, level: float) -> np.ndarray | None:
    """The corners, clockwise from the top left, of the largest region brighter than `level` if it has four edges."""
    bright = cv2.morphologyEx((paper > level).view(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    contours = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours:
        return None
    region = max(contours, key=cv2.contourArea)
    hull = cv2.convexHull(region)
    corners = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)[:, 0].astype(np.float32)
    area = cv2.contourArea(region)
    if len(corners) != 4 or not SMALLEST_SHEET < area / paper.size < LARGEST_SHEET:
        return None
    if abs(cv2.contourArea(corners) / area - 1) > 0.05:
        return None
    middle = corners.mean(0)
    corners = corners[np.argsort(np.arctan2(*(corners - middle).T[::-1]))]

    # A shadow's edge is soft and a printed panel's is not all round: ask for three sharp edges.
    along = np.linspace(0.1, 0.9, 16)[:, None, None]
    edges = corners * along + np.roll(corners, 1, 0) * (1 - along)
    outward = (edges - middle) / np.linalg.norm(edges - middle, axis=2, keepdims=True)
    outside, inside = (
        cv2.remap(
            paper, (edges + step * outward).astype(np.float32), None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE
        )  # type: ignore[call-overload]
        for step in (5, -5)
    )
    return corners + 0.5 if (np.median(outside / (inside + 1.0), 0) < FAINTEST_EDGE).sum() >= 3 else None


def find_sheet(grey: Raster) -> tuple[Homography, tuple[int, int]]:
    """The homography that lays the sheet flat, and the sheet's size. A scan is its own sheet."""
    small, scale = thumbnail(grey)
    paper = np.asarray(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)), np.uint8)
    otsu = cv2.threshold(paper, 0, 1, cv2.THRESH_OTSU)[0]
    outlines = (_outline(paper, otsu * share) for share in (1, 0.85, 1.12, 0.7, 1.25))
    corners = next((each for each in outlines if each is not None), None)
    if corners is None:
        return np.eye(3), (grey.shape[1], grey.shape[0])
    corners = (corners / scale).astype(np.float32)
    left, top, right, bottom = np.linalg.norm(corners - np.roll(corners, 1, 0), axis=1)
    size = np.array([top + bottom, left + right]) / 2
    flat = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) - TRIM) * size
    width, height = size * (1 - 2 * TRIM)
    return np.asarray(cv2.getPerspectiveTransform(corners, flat.astype(np.float32)), np.float64), (
        int(width),
        int(height),
    )
