"""A page seen at some size and angle, with its handwriting extracted."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import Homography, corners_of, moved, resample, scaling, shifting
from models.cleaning.segmenter import extract
from models.cleaning.shading import FAINTEST_MARK, darkness, full_contrast
from models.cleaning.sheet import find_sheet, thumbnail
from models.edits import PageEdits
from models.refusals import Blank, Noise, Photograph, PrintOnly, Refusal, TooLong
from scanner.page import Page, Raster

FIRST_LOOK = 1_300_000
"""Pixels. An A4 sheet reduced to this many has its writing within the sizes that the networks know."""
LARGEST_VIEW = 12_000_000
"""Pixels: about an A2 sheet of ordinary writing at the working size."""
LONGEST_SIDE = 32_000
"""Pixels: as long as OpenCV can resample."""
MARGIN = 16
LEAST_MARKED = 0.0004
"""The share of a view's pixels that dust can darken."""


@dataclass(frozen=True, eq=False)
class View:
    from_page: Homography
    dark: Raster
    strict: bool
    """Doubtful handwriting among print is left out."""

    @cached_property
    def mask(self) -> Raster:
        return extract(self.dark, self.strict)

    @cached_property
    def handwritten(self) -> float:
        """The share of the marks that is handwriting."""
        return cv2.sumElems(self.mask)[0] / max(cv2.sumElems(full_contrast(self.dark))[0], 1)

    def on_page(self, points: NDArray) -> NDArray:
        return moved(points, np.linalg.inv(self.from_page))


class Sheet:
    """The part of a page that is to be read."""

    def __init__(self, page: Page, edits: PageEdits, strict: bool = True) -> None:
        if max(page.grey.shape) > LONGEST_SIDE:
            raise TooLong
        self.page = page
        self.strict = strict
        self.masks = edits.masks
        self.flatten, size = find_sheet(page.grey)
        self.outline = moved(corners_of((0, 0, *size)), np.linalg.inv(self.flatten))
        if edits.crop:
            self.outline = np.clip(corners_of(edits.crop), 0, page.grey.shape[::-1])
        self.paper = int(np.quantile(page.grey[::8, ::8], 0.7))

    def first_look(self, zoom: float = 1) -> View:
        area = np.prod(np.ptp(moved(self.outline, self.flatten), axis=0))
        scale = min(np.sqrt(FIRST_LOOK / max(area, 1)), 1) * zoom
        return self.look(scaling(scale) @ self.flatten, self.outline, 0)

    def look(self, from_page: Homography, points: NDArray, margin: int = MARGIN) -> View:
        """The view that holds some points of the page."""
        places = moved(points, from_page)
        shrink = min(
            np.sqrt(LARGEST_VIEW / np.prod(np.ptp(places, axis=0) + 1)),
            LONGEST_SIDE / (np.ptp(places, axis=0).max() + 1),
            1,
        )
        low, high = np.floor(places.min(0) * shrink) - margin, np.ceil(places.max(0) * shrink) + margin
        from_page = shifting(*-low) @ scaling(shrink) @ from_page
        width, height = np.maximum(high - low, 1).astype(int)
        dark = darkness(resample(self.page.grey, from_page, (width, height), self.paper))
        wanted = np.zeros_like(dark)
        for shape, value in ((self.outline, 1), *((corners_of(box), 0) for box in self.masks)):
            cv2.fillConvexPoly(wanted, np.rint(moved(shape, from_page) - 0.5).astype(np.int32), [value])
        dark *= wanted
        return View(from_page, dark, self.strict)

    def not_paper(self) -> Refusal | None:
        """Whether the picture is of something other than marks on paper, most of which is always bare."""
        small = thumbnail(self.page.grey)[0]
        middle = self.page.grey[tuple(slice(max(side // 2 - 200, 0), side // 2 + 200) for side in self.page.grey.shape)]
        if np.median(abs(np.diff(middle.astype(np.int16), prepend=middle[:, :1]))) > 25:
            return Noise()
        return Photograph() if (darkness(small, cell=8) > FAINTEST_MARK).mean() > 0.3 else None

    def why_empty(self, view: View) -> Refusal:
        marked = (view.dark > 2 * FAINTEST_MARK).mean() > LEAST_MARKED
        return self.not_paper() or (PrintOnly() if marked else Blank())
