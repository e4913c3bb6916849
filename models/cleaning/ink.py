"""The handwriting of one page, extracted from its paper."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.scripts import ScriptName
from scanner.page import Box, Raster


def move_box(box: Box, homography: NDArray[np.floating]) -> Box:
    """The smallest upright box that holds `box` after the transform."""
    x, y, width, height = box
    corners = np.array([[[x, y], [x + width, y], [x, y + height], [x + width, y + height]]], np.float64)
    moved = cv2.perspectiveTransform(corners, homography)[0]
    low = np.maximum(np.rint(moved.min(0)), 0)
    size = np.maximum(np.rint(moved.max(0)) - low, 1)
    return int(low[0]), int(low[1]), int(size[0]), int(size[1])


@dataclass(frozen=True, eq=False)
class Ink:
    mask: Raster
    """How much of each pixel is handwriting, 0 to 255: upright, level, cropped and at the working size."""
    to_page: NDArray[np.floating]
    """Homography from `mask` to `Page.grey`."""
    to_file: NDArray[np.floating]
    """Homography from `mask` to the pixels of the input file."""
    script: ScriptName
    script_log_odds: float
    """The classifier's natural-log odds that the ink is in that script."""
    block_letter_share: float
    """The share of the ink that it takes for capitals, figures or letters in boxes."""
    among_print: bool
    """The page is mostly print, so a little ink may be no more than what was left of that."""
    grey_entropy: float
    """Of the page's grey levels, in bits. Shown, never used as evidence."""
    grey_threshold: float
    """Otsu's threshold of the page. Shown, never used as evidence."""

    @cached_property
    def binary(self) -> Raster:
        """1 on handwriting and 0 elsewhere."""
        return (self.mask > 127).view(np.uint8)

    def file_box(self, box: Box) -> Box:
        return move_box(box, self.to_file)
