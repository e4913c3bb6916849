"""The ink segmenter, which says of each mark on a sheet whether it is handwriting, a signature, or neither."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.maps import Tiling, output_map
from models.cleaning.shading import FAINTEST_MARK, full_contrast, luminance
from models.odds import expit
from models.runtime import Floats, network
from scanner.page import Raster

STRIDE = 2
TILING = Tiling(alignment=32, band_pixels=2_000_000, overlap=96)
CONTEXT = 16
"""The network is shown this many pixels of paper around the marks."""
FAINTEST_INK = 24
"""Less coverage than this, of 255, is the network's doubt about bare paper."""
NEIGHBOURHOOD = 161
"""The prior odds of the pen are estimated over a square of so many cells, which holds a word or two."""


@dataclass(frozen=True, eq=False)
class Regions:
    """Each map says how much of a pixel its kind of ink covers, from 0 to 255. Where inks cross, both cover it."""

    pen: Raster
    """This is all that was written by hand, signatures included."""
    signature: Raster
    other: Raster
    """This is all that is neither: print, rules, stamps, bindings, patterns and the marks of a scanner."""


@cache
def _coverage() -> Raster:
    """Tabulate the coverage for each int8 logit, read as a byte."""
    coverage = expit(network("segmenter").real(np.arange(256, dtype=np.uint8).view(np.int8)))
    return np.rint(255 * coverage).astype(np.uint8)


def _gain_of_pen(pen: Floats, other: Floats, most_odds: float) -> Floats:
    """Give the factor by which the pen's coverage of each cell grows once the prior fits the cell's neighbourhood.

    The network learned on sheets that were half clutter. Where little is surely clutter, a doubtful stroke is far
    likelier to be the pen's: a neat hand, or a straight flourish. This is one step of Saerens's prior adjustment.
    """

    def gain(prior_odds: NDArray | float) -> NDArray:
        return prior_odds * (pen + other + 1) / (prior_odds * (pen + 1) + other)

    def nearby(coverage: Floats) -> Floats:
        return np.asarray(cv2.blur(coverage, (NEIGHBOURHOOD, NEIGHBOURHOOD)), np.float32)

    at_best = gain(most_odds)
    pen_nearby, sure_other_nearby = nearby(pen * at_best), nearby(other * at_best / most_odds)
    return gain(np.clip(0.4 * (pen_nearby / (sure_other_nearby + 0.01)) ** 2, 1, most_odds))


def _without_haze(coverage: NDArray) -> Raster:
    return np.asarray(cv2.threshold(coverage, FAINTEST_INK - 1, 0, cv2.THRESH_TOZERO)[1], np.uint8)


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The network's labels for a view. It runs once, however many prior odds they are then weighed with."""

    dark: Raster
    """This is each pixel's darkness beside its paper, in grey or in RGB."""

    @cached_property
    def _marked(self) -> tuple[slice, slice]:
        x, y, width, height = cv2.boundingRect((luminance(self.dark) > FAINTEST_MARK).view(np.uint8))
        return np.s_[y : y + height, x : x + width]

    @cached_property
    def _coverages(self) -> Sequence[NDArray]:
        """These are maps of cells: the pen's coverage of each corner, then the signature's and that of other ink."""
        marks = cv2.copyMakeBorder(full_contrast(self.dark[self._marked]), *[CONTEXT] * 4, cv2.BORDER_CONSTANT)  # type: ignore[call-overload]
        in_colour = marks if marks.ndim == 3 else cv2.merge([marks] * 3)
        logits = output_map(network("segmenter"), in_colour, STRIDE, TILING)
        return cv2.split(cv2.LUT(logits.view(np.uint8), _coverage()))

    def regions(self, most_odds: float) -> Regions:
        """Give the regions, with these prior odds of the pen where nothing else is near."""
        regions = Regions(*np.zeros((3, *self.dark.shape[:2]), np.uint8))
        if not self.dark[self._marked].size:
            return regions
        *pen_by_corner, signature, other = self._coverages
        gain = _gain_of_pen(np.mean(pen_by_corner, 0, np.float32), other.astype(np.float32), most_odds)
        pen = [_without_haze(cv2.multiply(each, gain, dtype=cv2.CV_8U)) for each in pen_by_corner]
        by_corner = (pen, [_without_haze(signature)] * STRIDE**2, [_without_haze(other)] * STRIDE**2)
        for region, corners in zip((regions.pen, regions.signature, regions.other), by_corner, strict=True):
            for (row, column), cells in zip(np.ndindex(STRIDE, STRIDE), corners, strict=True):
                pixels = region[self._marked][row::STRIDE, column::STRIDE]
                pixels[:] = cells[CONTEXT // STRIDE :, CONTEXT // STRIDE :][: pixels.shape[0], : pixels.shape[1]]
        return regions
