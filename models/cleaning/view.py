"""A page seen at some size and angle, with the regions that the segmenter finds on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.colour import in_pens_colour
from models.cleaning.geometry import Homography, corners_of, moved, pen_width, resample, scaling, shifting
from models.cleaning.phrases import handwriting_of
from models.cleaning.segmenter import Regions, Segmentation
from models.cleaning.shading import FAINTEST_MARK, darkness, luminance
from models.cleaning.sheet import find_sheet, thumbnail
from models.edits import PageEdits
from models.refusals import Blank, Noise, Photograph, PrintOnly, Refusal, TooLong
from scanner.page import Page, Raster

FIRST_LOOK, CLOSEST_FIRST_LOOK = 500_000, 2_500_000
"""A sheet is first seen in this many pixels, or in more, up to the second figure, if its marks are small."""
SMALLEST_MARKS, BROADEST_PEN = 11.0, 3.5
"""Marks of this height and strokes of this width, in pixels, lie well within the sizes that the networks know."""
LARGEST_FIRST_SCALE = 1.5
LARGEST_VIEW = 12_000_000
"""This many pixels hold about an A2 sheet of ordinary writing at the working size."""
LONGEST_SIDE = 32_000
"""OpenCV can resample no more pixels along a side."""
ODDS_ALONE, ODDS_AMONG_PRINT, NOTHING_ELSE = 100.0, 10.0, 0.85
"""The pen has the first prior odds on a sheet whose ink is then this share handwriting, and else the second.

The first keep a hand that is as neat as type. On a form they would take in the boxes and captions too.
"""
MARGIN = 16
LEAST_MARKED = 0.0004
"""Dust can darken this share of a view's pixels."""


@dataclass(frozen=True, eq=False)
class View:
    from_page: Homography
    segmentation: Segmentation
    most_odds: float
    """These are the prior odds of the pen where nothing else is near."""

    @property
    def dark(self) -> Raster:
        """This is each pixel's darkness beside its paper, in RGB if the page has colour."""
        return self.segmentation.dark

    @cached_property
    def regions(self) -> Regions:
        return self.segmentation.regions(self.most_odds)

    @cached_property
    def handwriting(self) -> Raster:
        return handwriting_of(self.regions)

    @cached_property
    def handwritten(self) -> float:
        """This is the share of all the firm ink that was written by hand."""
        pen = self.regions.pen > 127
        inked = pen | (self.regions.other > 127)
        return float(np.count_nonzero(pen) / (np.count_nonzero(inked) or 1))

    def on_page(self, points: NDArray) -> NDArray:
        return moved(points, np.linalg.inv(self.from_page))


def _zoom_for(view: View) -> float:
    """Give the factor that brings the view's typical mark, whatever it is, within the sizes that the networks know."""
    dark = luminance(view.dark)
    marks = (dark > max(cv2.threshold(dark, 0, 1, cv2.THRESH_OTSU)[0], FAINTEST_MARK)).view(np.uint8)
    stats = cv2.connectedComponentsWithStats(marks)[2][1:]
    if not len(stats):
        return 1.0
    # By the root of its area a letter outweighs a dot, and yet a grid does not outweigh the letters on it.
    weights = np.sqrt(stats[:, cv2.CC_STAT_AREA])
    height = float(np.quantile(stats[:, cv2.CC_STAT_HEIGHT], 0.5, weights=weights, method="inverted_cdf"))
    return max(SMALLEST_MARKS / height, min(BROADEST_PEN / pen_width(marks), 1))


def _with_fitting_odds(view: View) -> View:
    """Lower the odds of the pen unless the view holds one ink, and that is nearly all handwriting."""
    among_print = replace(view, most_odds=ODDS_AMONG_PRINT)
    if view.handwritten < NOTHING_ELSE:
        return among_print
    may_be_stamped = view.dark.ndim == 3 and view.regions.other.max() > 127
    return among_print if may_be_stamped and in_pens_colour(view.dark, among_print.regions) is not None else view


class Sheet:
    """The part of a page that is to be read."""

    def __init__(self, page: Page, edits: PageEdits) -> None:
        if max(page.grey.shape) > LONGEST_SIDE:
            raise TooLong
        self.page = page
        self.masks = edits.masks
        self.flatten, size = find_sheet(page.grey)
        self.outline = moved(corners_of((0, 0, *size)), np.linalg.inv(self.flatten))
        if edits.crop:
            self.outline = np.clip(corners_of(edits.crop), 0, page.grey.shape[::-1])
        self._pixels = page.grey if page.colour is None else page.colour
        self._paper = np.quantile(self._pixels[::8, ::8], 0.7, axis=(0, 1)).astype(int)

    def first_look(self) -> View:
        """See the whole sheet, at a size that suits the marks on it."""
        area = max(np.prod(np.ptp(moved(self.outline, self.flatten), axis=0)), 1)
        usual = min(np.sqrt(FIRST_LOOK / area), 1)
        view = self.look(scaling(usual) @ self.flatten, self.outline, ODDS_ALONE, 0)
        suited = min(usual * _zoom_for(view), np.sqrt(CLOSEST_FIRST_LOOK / area), LARGEST_FIRST_SCALE)
        if abs(np.log(suited / usual)) >= 0.1:
            view = self.look(scaling(suited) @ self.flatten, self.outline, ODDS_ALONE, 0)
        return _with_fitting_odds(view)

    def look(self, from_page: Homography, points: NDArray, most_odds: float, margin: int = MARGIN) -> View:
        """Take the view that holds some points of the page."""
        places = moved(points, from_page)
        shrink = min(
            np.sqrt(LARGEST_VIEW / np.prod(np.ptp(places, axis=0) + 1)),
            LONGEST_SIDE / (np.ptp(places, axis=0).max() + 1),
            1,
        )
        low, high = np.floor(places.min(0) * shrink) - margin, np.ceil(places.max(0) * shrink) + margin
        from_page = shifting(*-low) @ scaling(shrink) @ from_page
        width, height = np.maximum(high - low, 1).astype(int)
        dark = darkness(resample(self._pixels, from_page, (width, height), self._paper))
        wanted = np.zeros((height, width), np.uint8)
        for shape, value in ((self.outline, 1), *((corners_of(box), 0) for box in self.masks)):
            cv2.fillConvexPoly(wanted, np.rint(moved(shape, from_page) - 0.5).astype(np.int32), [value])
        return View(from_page, Segmentation(np.asarray(cv2.copyTo(dark, wanted), np.uint8)), most_odds)

    def not_paper(self) -> Refusal | None:
        """Say whether the picture is of something other than marks on paper, most of which is always bare."""
        small = thumbnail(self.page.grey)[0]
        middle = self.page.grey[tuple(slice(max(side // 2 - 200, 0), side // 2 + 200) for side in self.page.grey.shape)]
        if np.median(abs(np.diff(middle.astype(np.int16), prepend=middle[:, :1]))) > 25:
            return Noise()
        return Photograph() if (darkness(small, cell=8) > FAINTEST_MARK).mean() > 0.3 else None

    def why_empty(self, view: View) -> Refusal:
        marked = (luminance(view.dark) > 2 * FAINTEST_MARK).mean() > LEAST_MARKED
        return self.not_paper() or (PrintOnly() if marked else Blank())
