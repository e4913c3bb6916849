"""Line segmentation with bivariate Gaussians, after Arivazhagan, Srinivasan and Srihari (2007).

Projection profiles of narrow upright chunks give candidate lines. Ink that lies on one of them seeds its
Gaussians, and the rest goes to the line under which it is most probable. What lies on two lines is cut.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from models.reading.pixels import in_runs, pixels, ranges
from scanner.page import Box, Raster

# Lengths are in heights of a typical connected piece of writing.
CHUNK = 1.0
PROFILE_ROW = 1 / 8
PROFILE_BLUR = (2.2, 0.3)
LARGEST_STEP = 0.35
"""How far a line may climb or drop from one chunk to the next."""
LEAST_PITCH = 1.0
GAUSSIAN_REACH = 4.0
"""How much of a line to either side shapes its Gaussian at one place, so that curved lines are followed."""
LEAST_OWN_SHARE = 0.35
"""Of the ink that a candidate runs through, what must lie on no stronger line."""
STRAY_DISTANCE = 2.0


@dataclass(frozen=True, eq=False)
class LineImage:
    box: Box
    mask: Raster
    """What lies in the box, without the ink of other lines."""


@dataclass(frozen=True, eq=False)
class _Pieces:
    """The connected components of a page, and their pixels."""

    xs: NDArray[np.intp]
    ys: NDArray[np.intp]
    piece: NDArray[np.intp]
    area: NDArray[np.intp]
    is_body: NDArray[np.bool_]
    """Larger than a dot or a diacritic."""
    size: float


def _pieces(binary: Raster) -> _Pieces:
    xs, ys = pixels(binary)
    piece = cv2.connectedComponents(binary)[1][ys, xs].astype(np.intp) - 1
    order, starts = in_runs(piece)
    (left, right), (top, bottom) = ranges(xs[order], starts), ranges(ys[order], starts)
    width, height, area = right - left + 1, bottom - top + 1, np.bincount(piece)
    order = np.argsort(height)
    size = max(float(height[order][np.searchsorted(area[order].cumsum(), area.sum() / 2)]), 8.0)
    is_body = (height > 0.4 * size) | (width > 1.5 * size)
    return _Pieces(xs, ys, piece, area, is_body, size)


def _candidates(pieces: _Pieces, chunk: NDArray[np.intp]) -> NDArray[np.float64]:
    """Peaks of the profiles, linked from chunk to chunk: a row of heights for each, NaN where it does not reach."""
    row_height = PROFILE_ROW * pieces.size
    rows = (pieces.ys / row_height).astype(np.intp) + 2
    shape = (rows.max() + 3, chunk.max() + 1)
    profiles = np.bincount(rows * shape[1] + chunk, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)
    blur = {"sigmaX": PROFILE_BLUR[0] / CHUNK, "sigmaY": PROFILE_BLUR[1] / PROFILE_ROW}
    profiles = cv2.GaussianBlur(profiles, (0, 0), borderType=cv2.BORDER_CONSTANT, **blur)  # type: ignore[call-overload]
    peaks = (profiles == cv2.dilate(profiles, np.ones((9, 1), np.uint8))) & (profiles > 0.04 * profiles.max())
    tracks: list[NDArray[np.float64]] = []
    strengths: list[float] = []
    before: dict[int, int] = {}
    for column in range(shape[1]):
        now = {}
        for row in np.flatnonzero(peaks[:, column]).tolist():
            near = min(before, key=lambda other: abs(other - row), default=-99)
            if abs(near - row) <= LARGEST_STEP / PROFILE_ROW + 0.5:
                now[row] = before.pop(near)
            else:
                now[row] = len(tracks)
                tracks.append(np.full(shape[1], np.nan))
                strengths.append(0.0)
            tracks[now[row]][column] = (row - 1.5) * row_height
            strengths[now[row]] += profiles[row, column]
        before = now
    return np.array(tracks)[np.argsort(strengths)[::-1]]


def _extended(track: NDArray[np.float64]) -> NDArray[np.float64]:
    known = np.flatnonzero(~np.isnan(track))
    return np.interp(np.arange(len(track)), known, track[known])


def _lines(pieces: _Pieces, chunk: NDArray[np.intp]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The candidates that are lines, and how many pixels of each piece lie on each of them."""
    size, count = pieces.size, len(pieces.area)
    lines: list[NDArray[np.float64]] = []
    hits: list[NDArray] = []
    taken = np.zeros(count, bool)
    for track in _candidates(pieces, chunk):
        # Pixels come row by row, so those near a candidate are a slice.
        near = slice(*np.searchsorted(pieces.ys, [np.nanmin(track) - size, np.nanmax(track) + size]))
        on_track = np.abs(pieces.ys[near] - track[chunk[near]]) < 0.15 * size
        hit = np.bincount(pieces.piece[near][on_track], minlength=count) * pieces.is_body
        if not hit.any():
            continue
        reach = ~np.isnan(track)
        apart = [np.abs(_extended(line) - track)[reach] for line in lines]
        nearest = int(np.argmin([each.mean() for each in apart])) if lines else -1
        if lines and (apart[nearest].mean() < LEAST_PITCH * size or apart[nearest].min() < 0.6 * size):
            beyond = np.isnan(lines[nearest])
            lines[nearest] = np.where(beyond, track, lines[nearest])
            if (beyond & reach).sum() > reach.sum() / 2:
                hits[nearest] += hit * ~taken
                taken |= hit > 0
        elif not lines or hit[~taken].sum() > max(LEAST_OWN_SHARE * hit.sum(), _least_ink(pieces, apart[nearest])):
            lines.append(track)
            hits.append(hit)
            taken |= hit > 0
    if not lines:
        return np.full((1, chunk.max() + 1), pieces.ys.mean()), np.ones((1, count))
    return np.array([_extended(line) for line in lines]), np.array(hits, np.float64)


def _least_ink(pieces: _Pieces, apart: NDArray) -> float:
    """Close to another line, only a word or more is a line of its own: less is a loose stroke of that line."""
    letter = 0.3 * float(np.median(pieces.area[pieces.is_body]))
    return letter * (0.7 if apart.mean() > 2 * pieces.size else 2.5)


def _gaussians(pieces: _Pieces, chunk: NDArray, line: NDArray, tracks: NDArray) -> NDArray[np.float64]:
    """At each chunk of each line, the bivariate Gaussian of the seeds around it, as the density of y given x.

    Returned are its intercept, slope and variance, and the log of the amount of ink that it rests on.
    """
    seeded = np.flatnonzero(line >= 0)[::3]
    x, y = pieces.xs[seeded].astype(np.float64), pieces.ys[seeded].astype(np.float64)
    cell = line[seeded] * tracks.shape[1] + chunk[seeded]
    sums = np.array([np.bincount(cell, each, tracks.size) for each in (None, x, y, x * x, x * y, y * y)])
    # A little weight on the candidate itself keeps the Gaussian defined where a line has no ink.
    cx, cy = np.tile(np.arange(tracks.shape[1]) + 0.5, len(tracks)) * CHUNK * pieces.size, tracks.ravel()
    sums += 0.3 * np.array([np.ones_like(cx), cx, cy, cx * cx, cx * cy, cy * cy + (0.4 * pieces.size) ** 2])
    by_track: NDArray = sums.reshape(-1, tracks.shape[1])
    sums = cv2.GaussianBlur(by_track, (25, 1), GAUSSIAN_REACH / CHUNK).reshape(6, -1)
    mean_x, mean_y, xx, xy, yy = sums[1:] / sums[0]
    covariance = xy - mean_x * mean_y
    slope = covariance / (xx - mean_x**2 + (2 * pieces.size) ** 2)
    variance = np.maximum(yy - mean_y**2 - slope * covariance, 1)
    variance = (variance + np.average(variance, weights=sums[0])) / 2
    return np.array([mean_y - slope * mean_x, slope, variance, np.log(sums[0])]).reshape(4, *tracks.shape)


def _assign(pieces: _Pieces) -> NDArray[np.intp]:
    """The line of each pixel, from the top, or -1 for a stray mark."""
    chunk = (pieces.xs / (CHUNK * pieces.size)).astype(np.intp)
    tracks, hits = _lines(pieces, chunk)
    order = np.argsort(tracks.mean(1))
    tracks, hits = tracks[order], hits[order]
    lies_on = hits > 0.2 * hits.max(0)
    line = np.where(lies_on.sum(0) == 1, hits.argmax(0), -1)[pieces.piece]
    rest = np.flatnonzero(line < 0)
    xs, ys, piece = pieces.xs[rest], pieces.ys[rest], pieces.piece[rest]
    # Only the lines just above and below a pixel can claim it.
    span = 2 * (pieces.ys.max() + pieces.size)
    ranked = np.argsort(tracks, 0)
    stacked = (np.take_along_axis(tracks, ranked, 0) + span * np.arange(tracks.shape[1])).T.ravel()
    below = np.searchsorted(stacked, ys + span * chunk[rest]) - chunk[rest] * len(tracks)
    rivals = ranked[np.clip([below - 1, below], 0, len(tracks) - 1), chunk[rest]]
    intercept, slope, variance, amount = _gaussians(pieces, chunk, line, tracks)[:, rivals, chunk[rest]]
    off = ys - intercept - slope * xs
    density = amount - off**2 / (2 * variance) - np.log(variance) / 2
    likelier = (density.argmax(0), np.arange(len(rest)))
    votes = np.zeros(hits.shape)
    np.add.at(votes, (rivals[likelier], piece), np.abs(density[0] - density[1]) + 1e-3)
    chosen = np.where(lies_on.sum(0)[piece] > 1, rivals[likelier], votes.argmax(0)[piece])
    close = np.bincount(piece, np.abs(off[likelier]) < STRAY_DISTANCE * pieces.size, len(pieces.area)) > 0
    line[rest] = np.where((close | lies_on.any(0))[piece], chosen, -1)
    return line


def find_lines(mask: Raster) -> list[LineImage]:
    """The lines of a level page, from the top."""
    binary = (mask > 127).view(np.uint8)
    if not binary.any():
        return []
    pieces = _pieces(binary)
    line = _assign(pieces)
    found = []
    for number in np.flatnonzero(np.bincount(line + 1)[1:]):
        own = line == number
        xs, ys = pieces.xs[own], pieces.ys[own]
        x, y = int(xs.min()), int(ys[0])
        width, height = int(xs.max()) - x + 1, int(ys[-1]) - y + 1
        kept = np.zeros((height, width), np.uint8)
        kept[ys - y, xs - x] = 255
        # The soft edges of the strokes lie just outside the binary image.
        cv2.dilate(kept, np.ones((3, 3), np.uint8), kept)
        found.append(LineImage((x, y, width, height), mask[y : y + height, x : x + width] & kept))
    return found
