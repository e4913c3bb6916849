"""Pen ink in phrases: runs of strokes that lie close together, and that are kept or left out as a whole."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.classifier import STRIDE, Classification
from models.cleaning.maps import cell_means
from models.cleaning.segmenter import Regions
from scanner.page import Raster

LEAST_INK = 60
"""Fewer inked pixels than this are no writing."""
CELL = 8
REACH = (3, 5)
"""Strokes are one phrase if they are within this many rows and columns of cells."""
LEAST_OF_A_PHRASE = 25
"""A phrase with fewer inked pixels is a speck."""
LEAST_CERTAINTY = 0.68
"""Print that deceives is taken half-heartedly, so a phrase's certainty must reach this share of the sheet's usual."""
SURROUNDINGS = (21, 21)
LEAST_INVERTED_CELLS, SURELY_INVERTED = 25, 0.9
"""It takes a few words, and this probability, to call a line upside down."""


def certainty(regions: Regions) -> tuple[Raster, Raster]:
    """Give the pen's claim to each pixel, and that claim together with the rival one of other ink.

    A pattern that also fills the paper around the strokes lies under them, and is no rival.
    """
    pattern = cv2.blur(regions.other * (regions.pen == 0), SURROUNDINGS)
    both = cv2.add(regions.pen, cv2.subtract(regions.other, pattern))
    return regions.pen, np.asarray(cv2.copyTo(both, regions.pen), np.uint8)


def clusters(inked: Raster, reach: tuple[int, int]) -> NDArray[np.int32]:
    """Number the parts of a binary image that hang together within so many rows and columns."""
    return np.asarray(cv2.connectedComponents(cv2.dilate(inked, np.ones(reach, np.uint8)))[1], np.int32)


@dataclass(frozen=True, eq=False)
class _Phrases:
    labels: NDArray
    """These number the phrase of each cell."""
    cell: int

    @classmethod
    def of(cls, inked: NDArray[np.bool_], cell: int, reach: tuple[int, int]) -> "_Phrases":
        return cls(clusters(inked.view(np.uint8), reach), cell)

    def pixels(self, coverage: Raster) -> NDArray:
        """Sum a map over each phrase, in fully covered pixels."""
        return np.bincount(self.labels.ravel(), cell_means(coverage, self.cell).ravel()) * self.cell**2

    def only(self, kept: NDArray[np.bool_], mask: Raster) -> Raster:
        wanted = kept.view(np.uint8)[self.labels].repeat(self.cell, 0).repeat(self.cell, 1)
        return mask * wanted[: mask.shape[0], : mask.shape[1]]


def handwriting_of(regions: Regions) -> Raster:
    """Give the pen's ink mask without specks, and without the phrases that are far more doubtful than the rest.

    The segmenter doubts all of a very neat hand alike, and then none of it is left out.
    """
    firm = np.asarray(cv2.threshold(regions.pen, 127, 255, cv2.THRESH_BINARY)[1], np.uint8)
    phrases = _Phrases.of(cell_means(firm, CELL) > 0, CELL, REACH)
    pen, inked = map(phrases.pixels, certainty(regions))
    sizes, certainties = phrases.pixels(firm), pen / (inked + 1e-6)
    usual = np.quantile(certainties, 0.75, weights=sizes + 1e-6, method="inverted_cdf")
    kept = (sizes >= LEAST_OF_A_PHRASE) & (certainties >= LEAST_CERTAINTY * usual)
    return phrases.only(kept, regions.pen)


def without_inverted(mask: Raster, seen: Classification) -> Raster | None:
    """Leave out the lines that lie the other way up, as the back of a sheet may. Give None if there are none."""
    inked = seen.ink > 0.02
    lines = _Phrases.of(inked, STRIDE, (1, 5))
    sizes = np.bincount(lines.labels[inked], minlength=lines.labels.max() + 1)
    inverted = np.zeros(len(sizes), bool)
    for line in np.flatnonzero(sizes >= LEAST_INVERTED_CELLS):
        inverted[line] = seen.turn_chances(lines.labels == line)[(seen.turns + 2) % 4] > SURELY_INVERTED
    if not 0 < sizes[inverted].sum() < sizes.sum():
        return None
    around = cv2.dilate(inverted[lines.labels].view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    upright = (sizes >= LEAST_INVERTED_CELLS) & ~inverted
    return _Phrases((around & ~upright[lines.labels]).view(np.uint8), STRIDE).only(np.array([True, False]), mask)
