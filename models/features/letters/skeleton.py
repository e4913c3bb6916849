"""Skeletons by triangulation, after Melhi, Ipson and Booth (2001).

The outline is smoothed into a polygon, the polygon is split into triangles, and neighbouring triangles are joined
through their middles. Unlike thinning, this leaves no specks or false loops, and it does not depend on the pen.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.page import Raster

SKELETON = (213, 0, 60)
"""The colour that skeletons are drawn in."""
ZOOM = 2
SIDE = 4
"""Of the polygon, in zoomed pixels: less than a stroke is wide, so that no triangle crosses the outline."""
SPUR = 2
"""Side branches of up to this many triangles come from bumps in the outline."""


@dataclass(frozen=True, eq=False)
class Skeleton:
    points: NDArray[np.float32]
    """x and y, in the pixels of the image."""
    segments: NDArray[np.intp]
    """Pairs of indices into `points`."""

    def degrees(self) -> NDArray[np.intp]:
        return np.bincount(self.segments.ravel(), minlength=len(self.points))


def _polygons(mask: Raster) -> tuple[NDArray[np.float32], NDArray[np.intp], NDArray[np.intp]]:
    """The corners of all outlines, and for each the index of the one before and the one after."""
    binary = cv2.resize(mask, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_LINEAR_EXACT) > 100
    outlines = cv2.findContours(binary.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    lengths = np.array([len(each) for each in outlines], np.intp)
    counts = np.where(lengths >= 3 * SIDE, lengths // SIDE, 0)
    outline = np.repeat(np.arange(len(counts)), counts)
    first, count, length = (counts.cumsum() - counts)[outline], counts[outline], lengths[outline]
    place = np.arange(len(outline)) - first
    window = (place * length // count + np.arange(-2, 3)[:, None]) % length + (lengths.cumsum() - lengths)[outline]
    near = np.concatenate([np.empty((0, 1, 2)), *outlines])[window, 0]
    tangent = near[4] - near[0]
    # Traced pixels lie inside the ink. Moving out to the true edge also parts the two sides of a hairline.
    outward = tangent[:, ::-1] * [-1, 1] / np.maximum(np.hypot(*tangent.T), 1)[:, None]
    corners = np.tensordot([0.1, 0.25, 0.3, 0.25, 0.1], near, 1) + 0.6 * outward
    return corners.astype(np.float32), first + (place - 1) % count, first + (place + 1) % count


def _triangles(corners: NDArray[np.float32], before: NDArray, after: NDArray) -> NDArray[np.intp]:
    """The Delaunay triangles that lie in the ink, as indices of corners."""
    width, height = corners.max(0).astype(int).tolist()
    mesh = cv2.Subdiv2D((-8, -8, width + 16, height + 16))
    mesh.insert(corners)
    found = np.asarray(mesh.getTriangleList(), np.float32).reshape(-1, 3, 2)
    keys = corners.view(np.int64)[:, 0]
    order = np.argsort(keys, kind="stable")
    triangles = order[np.searchsorted(keys[order], found.view(np.int64)[..., 0])]
    # From each of its corners, a triangle in the ink is seen within the polygon's inner angle.
    z = corners.view(np.complex64)[:, 0]
    forward = (z[after] - z).conj()
    opening = np.angle(((z[before] - z) * forward).conj()) % (2 * np.pi)
    seen = z[triangles]
    bearing = np.angle(((seen.mean(1, keepdims=True) - seen) * forward[triangles]).conj()) % (2 * np.pi)
    return triangles[(bearing < opening[triangles]).all(1)]


def _without_spurs(segments: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Shorten every branch, then let those grow back that still end a stroke."""
    cut_off = []
    for _ in range(SPUR):
        is_end = np.bincount(segments.ravel(), minlength=count)[segments] == 1
        outer = is_end[:, 0] != is_end[:, 1]
        cut_off.append(np.where(is_end[outer, :1], segments[outer, ::-1], segments[outer]))
        segments = segments[~outer]
    for twigs in reversed(cut_off):
        twigs = twigs[np.bincount(segments.ravel(), minlength=count)[twigs[:, 0]] == 1]
        segments = np.vstack([segments, twigs[np.unique(twigs[:, 0], return_index=True)[1]]])
    return segments


def skeleton_of(mask: Raster) -> Skeleton:
    corners, before, after = _polygons(mask)
    if not len(corners):
        return Skeleton(np.empty((0, 2), np.float32), np.empty((0, 2), np.intp))
    triangles = _triangles(corners, before, after)
    starts, ends = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    sides = np.minimum(starts, ends) * len(corners) + np.maximum(starts, ends)
    order = np.argsort(sides, kind="stable")
    twice = np.flatnonzero(np.diff(sides[order]) == 0)
    shared = np.column_stack([order[twice], order[twice + 1]])
    # A triangle stands at the mean of the middles of its shared sides; one that ends a stroke, nearer its tip.
    weights = np.zeros((len(triangles), 3, 1), np.float32)
    weights.flat[shared.ravel()] = 1
    weights[weights.sum((1, 2)) < 2] = 1
    points = ((corners[starts] + corners[ends]).reshape(-1, 3, 2) * weights).sum(1) / (2 * weights.sum(1))
    used, segments = np.unique(_without_spurs(shared // 3, len(triangles)), return_inverse=True)
    return Skeleton((points[used] + 0.5) / ZOOM - 0.5, segments.reshape(-1, 2))


def draw_segments(picture: Raster, segments: NDArray, colour: tuple[int, int, int], thickness: int) -> None:
    """Draw pairs of points as lines, to a sixteenth of a pixel."""
    cv2.polylines(picture, list(np.rint(segments * 16).astype(np.int32)), False, colour, thickness, cv2.LINE_AA, 4)
