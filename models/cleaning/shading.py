"""Take the paper's tone and shading out of a grey or RGB image."""

import cv2
import numpy as np

from scanner.page import Raster

PAPER_WINDOW = 7
"""Cells across the window in which some bare paper is expected."""
DARKEST_PAPER = 48
"""Grey level. Dividing by anything darker would turn sensor noise into marks."""
FAINTEST_MARK = 20
"""Darkness, of 255, below which a pixel is paper grain."""
LARGEST_GAIN = 4.0


def darkness(grey: Raster, cell: int = 4) -> Raster:
    """How much darker each pixel is than the paper around it, from 0 to 255. `cell` is in pixels."""
    height, width = grey.shape[:2]
    padded = cv2.copyMakeBorder(grey, 0, -height % cell, 0, -width % cell, cv2.BORDER_REPLICATE)
    cells = cv2.resize(padded, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)
    paper = cv2.morphologyEx(cells, cv2.MORPH_CLOSE, np.ones((PAPER_WINDOW, PAPER_WINDOW), np.uint8))
    paper = cv2.resize(paper, padded.shape[1::-1], interpolation=cv2.INTER_LINEAR_EXACT)[:height, :width]
    lit = cv2.divide(np.maximum(grey, DARKEST_PAPER), np.maximum(paper, DARKEST_PAPER), scale=255)
    return 255 - np.asarray(lit, np.uint8)


def luminance(image: Raster) -> Raster:
    """Give the grey of an RGB image, or a grey one as it is."""
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def level_counts(image: Raster) -> np.ndarray:
    return cv2.calcHist([image], [0], None, [256], [0, 256]).ravel()


def full_contrast(dark: Raster) -> Raster:
    """Stretch the darkness so that pencil comes out as dark as a pen."""
    marks = np.cumsum(level_counts(luminance(dark))[FAINTEST_MARK:])
    typical = FAINTEST_MARK + np.searchsorted(marks, 0.9 * marks[-1])
    return np.asarray(cv2.convertScaleAbs(dark, alpha=min(230 / float(typical), LARGEST_GAIN)), np.uint8)
