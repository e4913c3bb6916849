"""Size, skew and resampling."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.page import Box, Raster

SIGNATURE_RADIUS = 56.0
"""Pixels. The working size of a signature, as its radius of gyration."""
LARGEST_SKEW = 25
"""Degrees."""
SKEW_POINTS = 6000
SHORTEST_LEVELLED = 250
"""Working pixels. Writing shorter than this, a word or two, does not show which way is level."""
ELONGATIONS = (3.0, 4.5)
"""Between these, the long axis of a signature goes from meaning nothing to showing how it was laid."""
STEEPNESSES = (10.0, 30.0)
"""Degrees. Between these, it goes from a slip to a habit."""
WARP_ROWS = 32
"""Few enough for their coordinates to stay in the cache."""

Homography: TypeAlias = NDArray[np.floating]


def scaling(factor: float) -> Homography:
    return np.diag([factor, factor, 1.0])


def shifting(x: float, y: float) -> Homography:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def turning(degrees: float) -> Homography:
    """Anticlockwise as seen on a screen."""
    return np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), [0, 0, 1]])


def moved(points: NDArray, homography: Homography) -> NDArray:
    return cv2.perspectiveTransform(np.asarray(points, np.float64).reshape(1, -1, 2), homography)[0]


def corners_of(box: Box) -> NDArray:
    x, y, width, height = box
    return np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]], np.float64)


def scale_of(homography: Homography, at: NDArray) -> float:
    """The homography's magnification near a point."""
    origin, right, below = moved(at + np.array([[0, 0], [1, 0], [0, 1]]), homography)
    return float(np.sqrt(abs(np.linalg.det(np.array([right - origin, below - origin])))))


def resample(image: Raster, to_view: Homography, size: tuple[int, int], fill: NDArray | int) -> Raster:
    """Warp without aliasing. Homographies here take a pixel's corner, not its middle, as its place."""
    outline = moved(corners_of((0, 0, *size)), np.linalg.inv(to_view))
    left, top = np.clip(np.floor(outline.min(0)), 0, np.array(image.shape[1::-1]) - 1).astype(int)
    right, bottom = np.maximum(np.ceil(outline.max(0)).astype(int), (left + 1, top + 1))
    part, to_view = image[top:bottom, left:right], to_view @ shifting(left, top)
    scale = scale_of(to_view, np.array(part.shape[1::-1]) / 2)
    # Halving is many times quicker than other area averages, and a bilinear warp covers what is left.
    while scale < 0.62 and min(part.shape[:2]) > 3:
        # On ARM, OpenCV would stretch an odd side to fit.
        even = part[: part.shape[0] // 2 * 2, : part.shape[1] // 2 * 2]
        part = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
        to_view, scale = to_view @ scaling(2), scale * 2
    between_middles = shifting(-0.5, -0.5) @ to_view @ shifting(0.5, 0.5)
    return _warped(part, between_middles, size, fill)


def _warped(image: Raster, to_view: Homography, size: tuple[int, int], fill: NDArray | int) -> Raster:
    """OpenCV's warps round a few pixels differently on ARM, which the later looks would magnify. Its remap does not."""
    back = np.linalg.inv(to_view)
    back = (back / back[2, 2]).round(9).astype(np.float32)
    across, down = np.arange(size[0], dtype=np.float32), np.arange(size[1], dtype=np.float32)[:, None]
    view = np.empty((*size[::-1], *image.shape[2:]), np.uint8)
    for top in range(0, size[1], WARP_ROWS):
        rows = slice(top, top + WARP_ROWS)
        xs, ys, depth = (a * across + (b * down[rows] + c) for a, b, c in back)
        view[rows] = cv2.remap(image, xs / depth, ys / depth, cv2.INTER_LINEAR, borderValue=np.ravel(fill).tolist())
    return view


def ink_points(mask: Raster, most: int) -> NDArray:
    """At most `most` inked pixels, evenly taken, as x, y."""
    found = cv2.findNonZero((mask > 127).view(np.uint8))
    points = np.empty((0, 2)) if found is None else found.reshape(-1, 2)
    return points[:: len(points) // most + 1] + 0.5


def radius_of(mask: Raster) -> float:
    """The ink's radius of gyration."""
    moments = cv2.moments(mask)
    return float(np.sqrt((moments["mu20"] + moments["mu02"]) / max(moments["m00"], 1)))


def spread_of(points: NDArray) -> float:
    """Their radius of gyration."""
    return float(np.sqrt(points.var(0).sum()))


def skew_of(points: NDArray) -> float:
    """The turn in degrees that gathers points of working-size ink most sharply into rows."""
    if np.ptp(points[:, 0]) < SHORTEST_LEVELLED:
        return 0.0
    best = 0.0
    for reach, step in ((LARGEST_SKEW, 1.0), (1.0, 0.125)):
        angles = best + np.arange(-reach, reach + step / 2, step)
        rows = np.column_stack([-np.sin(np.radians(angles)), np.cos(np.radians(angles))]) @ points.T
        bins = (rows - rows.min()).astype(np.intp)
        length = bins.max() + 1
        profiles = np.bincount(
            (bins + length * np.arange(len(angles))[:, None]).ravel(), minlength=length * len(angles)
        )
        smooth = cv2.GaussianBlur(
            profiles.reshape(-1, length).astype(np.float32), (17, 1), 3, borderType=cv2.BORDER_CONSTANT
        )
        best = float(angles[(smooth**2).sum(1).argmax()])
    return best


def stroke_length(binary: Raster) -> float:
    """Half the length of the ink's outline."""
    contours = cv2.findContours(binary, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return max(sum(cv2.arcLength(contour, True) for contour in contours) / 2, 1)


def pen_width(binary: Raster) -> float:
    return np.count_nonzero(binary) / stroke_length(binary)


def from_middle(binary: Raster, width: float) -> NDArray:
    """Each pixel's distance from the middle of a stroke, as the outline of a pen of this mean width has it."""
    outside, inside = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (1 - binary, binary))
    return outside - inside + binary + (width - 1) / 2


def long_axis(points: NDArray) -> tuple[float, float]:
    """The turn in degrees that lays the points' long axis level, and how many times longer it is than the short one."""
    spreads, axes = np.linalg.eigh(np.cov(points.T) + np.eye(2))
    return float(np.degrees(np.arctan2(axes[1, 1], axes[0, 1]))), float(np.sqrt(spreads[1] / spreads[0]))


def squaring_turn(points: NDArray) -> float:
    """The least turn that lays a signature along a side of its picture. A round one shows none, and is left."""
    degrees, elongation = long_axis(points)
    turn = (degrees + 45) % 90 - 45
    return turn * float(np.interp(elongation, ELONGATIONS, (0, 1)) * np.interp(abs(turn), STEEPNESSES, (1, 0)))
