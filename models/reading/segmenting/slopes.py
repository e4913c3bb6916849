"""The outline of ink as short elements, each with one of the eight slopes of a chain code."""

import cv2
import numpy as np
from numpy.typing import NDArray

from models.reading.pixels import pixels
from scanner.page import Raster

SLOPES = 8
FAINTEST_EDGE = 150
"""Of the Sobel gradient, which is 1020 across a sharp edge."""


def outline(mask: Raster) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp], NDArray[np.float32]]:
    """The column and row of each element, the two slopes that it lies between, and its length along each.

    Slopes are read from the soft edge, which is finer than the steps of a traced chain code.
    """
    across, down = cv2.spatialGradient(mask, borderType=cv2.BORDER_REPLICATE)
    xs, ys = pixels(np.abs(across) + np.abs(down) > FAINTEST_EDGE)
    dx, dy = across[ys, xs].astype(np.float32), down[ys, xs].astype(np.float32)
    # The outline runs at right angles to the gradient; slope 0 is level and slope 2 upright.
    turn = np.arctan2(dx, dy) * np.float32(SLOPES / 2 / np.pi) + SLOPES
    slope = turn.astype(np.intp)
    share = turn - np.floor(turn)
    length = np.sqrt(dx * dx + dy * dy) / 1020
    return xs, ys, np.array([slope, slope + 1]) & (SLOPES - 1), np.array([1 - share, share]) * length
