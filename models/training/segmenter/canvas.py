"""The square on which one layer of clutter is drawn, at twice the size at which it is used."""

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.page import Raster

SIDE = 768
"""The side of a canvas in pixels. One pixel is about that of a 300 dpi scan."""


def blank() -> Raster:
    return np.zeros((SIDE, SIDE), np.uint8)


def draw_line(canvas: Raster, points: NDArray, thickness: int, closed: bool = False) -> None:
    """Draw a smooth line through points that are given as x, y."""
    cv2.polylines(canvas, [np.rint(points * 16).astype(np.int32)], closed, [255], thickness, cv2.LINE_AA, shift=4)


def line_thickness(rng: np.random.Generator) -> int:
    return int(rng.choice([1, 1, 2, 2, 3, 3, 4, 6, 9]))


def paste(canvas: Raster, figure: NDArray, x: int | np.integer, y: int | np.integer) -> None:
    """Add a figure with its top left corner at a point of the canvas. What overhangs is cut off."""
    part = canvas[y : y + figure.shape[0], x : x + figure.shape[1]]
    np.maximum(part, figure[: part.shape[0], : part.shape[1]], out=part)


def turned(canvas: Raster, degrees: float) -> Raster:
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), degrees, 1)
    return np.asarray(cv2.warpAffine(canvas, turn, (SIDE, SIDE)), np.uint8)


def any_way_up(rng: np.random.Generator, canvas: Raster) -> Raster:
    return np.ascontiguousarray(np.rot90(canvas, int(rng.integers(4))))
