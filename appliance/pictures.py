"""Pictures of a sheet for the screens and the report, with what an answer rests on outlined."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from models.edits import PageEdits
from models.evidence.found import Marks
from scanner.page import Box, Page, Raster

USED_COLOUR, OTHER_HAND_COLOUR = (0, 124, 137), (217, 72, 15)
"""Teal and orange, as in the style sheet. Neither is the colour of a light."""
MASK_COLOUR, MASK_OPACITY = (179, 38, 30), 0.2
FINE, BOLD = 1 / 400, 1 / 110
"""The width of an outline, as a share of the picture's longer side. A thumbnail needs a bold one."""
DASH = 3
"""The length of a dash, and of the gap after it, in widths of the outline."""


class Outlines(NamedTuple):
    """What is outlined on one page, in the pixels of `Page.grey`."""

    used: tuple[Box, ...] = ()
    """These get a solid line."""
    other_hand: tuple[Box, ...] = ()
    """These get a dashed line, so that they are told apart without colour too."""
    masked: tuple[Box, ...] = ()
    """These were left out by an edit, and are tinted."""

    @classmethod
    def on_page(cls, marks: Marks, number: int) -> "Outlines":
        used, other_hand = (
            tuple(each.box for each in places if each.page == number) for places in (marks.found, marks.other_hand)
        )
        return cls(used, other_hand)

    def with_edits(self, edits: PageEdits) -> "Outlines":
        return self._replace(masked=(*edits.masks, *edits.rejected))


NO_OUTLINES = Outlines()


def pixels_of(page: Page) -> Raster:
    """Return the page in colour if it has any."""
    return page.grey if page.colour is None else page.colour


def _window(pixels: Raster, around: Sequence[Box]) -> Box:
    """The part of the picture that holds the boxes and a margin, or all of it if there are none."""
    height, width = pixels.shape[:2]
    if around:
        left, top = (min(box[axis] for box in around) for axis in (0, 1))
        right, bottom = (max(box[axis] + box[axis + 2] for box in around) for axis in (0, 1))
        margin = max(right - left, bottom - top) // 40 + 4
        left, top = max(left - margin, 0), max(top - margin, 0)
        if left < width and top < height:
            return left, top, min(right + margin, width) - left, min(bottom + margin, height) - top
    return 0, 0, width, height


def _draw_outline(picture: Raster, corners: NDArray, colour: tuple[int, ...], pen: int, dashed: bool) -> None:
    """Draw a rectangle through two corners, moving any side that would fall off the picture back onto it."""
    low, high = np.clip(np.rint(corners), pen // 2, np.array(picture.shape[1::-1]) - 1 - pen // 2).astype(int).tolist()
    line = np.zeros(picture.shape[:2], np.uint8)
    cv2.rectangle(line, low, high, [1], pen)
    rows, columns = np.nonzero(line)
    inked = (rows + columns) // (DASH * pen) % 2 == 0 if dashed else slice(None)
    picture[rows[inked], columns[inked]] = colour


def picture_of(
    pixels: Raster, longest: int, outlines: Outlines = NO_OUTLINES, around: Sequence[Box] = (), weight: float = FINE
) -> Raster:
    """Cut a grey or RGB page down to what is `around` some boxes, reduce it to `longest` pixels, and outline it."""
    left, top, width, height = _window(pixels, around)
    picture = pixels[top : top + height, left : left + width]
    if (scale := min(longest / max(width, height), 1)) < 1:
        size = [max(round(side * scale), 1) for side in (width, height)]
        picture = np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)
    if outlines == NO_OUTLINES:
        return picture
    picture = np.dstack([picture] * 3) if picture.ndim == 2 else picture.copy()
    pen = max(round(weight * max(picture.shape[:2])), 1)
    tinted = np.zeros(picture.shape[:2], bool)
    for x, y, across, down in outlines.masked:
        corners = np.maximum(np.array([[x, y], [x + across, y + down]]) - (left, top), 0) * scale
        (first_column, first_row), (last_column, last_row) = np.rint(corners).astype(int)
        tinted[first_row:last_row, first_column:last_column] = True
    picture[tinted] = picture[tinted] * (1 - MASK_OPACITY) + np.multiply(MASK_COLOUR, MASK_OPACITY)
    # An outline lies clear of the strokes, and that of the writing lies clear of a second hand's within it.
    for boxes, colour, clearance, dashed in (
        (outlines.used, USED_COLOUR, 3 * pen, False),
        (outlines.other_hand, OTHER_HAND_COLOUR, pen, True),
    ):
        for x, y, across, down in boxes:
            corners = (np.array([[x, y], [x + across, y + down]]) - (left, top)) * scale
            _draw_outline(picture, corners + np.array([[-clearance], [clearance]]), colour, pen, dashed)
    return picture
