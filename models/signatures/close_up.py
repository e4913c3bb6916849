"""One group of strokes, taken afresh from the page at about the size at which a signature is described."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.clean import LARGEST_ENLARGEMENT
from models.cleaning.colour import in_pens_colour
from models.cleaning.geometry import SIGNATURE_RADIUS, SKEW_POINTS, ink_points, moved, scale_of, scaling, spread_of
from models.cleaning.ink import move_box
from models.cleaning.phrases import LEAST_INK, certainty, clusters
from models.cleaning.segmenter import Regions, Segmentation
from models.cleaning.shading import luminance
from models.cleaning.view import MARGIN, Sheet, View
from models.refusals import TooCoarse
from models.runtime import network
from models.signatures.groups import Group
from models.signatures.normalisation import RADII, normalised
from models.signatures.rules import without_rules
from models.signatures.signature import Extracted, Signature
from scanner.page import Box, Raster

UNCLUTTERED = 0.8
"""With less handwriting than this in the ink of its sheet, a signature lies among print."""
WIDE_MARGIN = 64
"""Among print a first look can miss the ends of a signature, so the close-up takes in this many more pixels."""
ALL_WRITING = 0.9
"""With this share of handwriting in its ink, a view has no other colour to take out."""
STROKE_REACH = 5
"""Ink that lies within this many pixels is one stroke."""
LEAST_CERTAINTY = 0.6
"""Among print, the pen's share of the ink under a stroke must reach this."""
LEAST_DARKNESS = 0.55
"""Among print, a stroke that is fainter than this share of the darkest belongs to the paper's pattern."""
PART_REACH, LEAST_PART = (11, 25), 0.15
"""Strokes within so many rows and columns are one part. A part with less than this share of the largest is a stray."""
MOST_LOOSE_ENDS = 4
"""Strokes that run out of the close-up at more places than this are a pattern, such as a guilloche."""
POOR_ENLARGEMENT, POOR_CROSSING = 1.0, 0.1
"""An image is poor if each pixel becomes so many working pixels, or if other ink touches this share of the strokes."""


def _sums(labels: NDArray, values: NDArray) -> NDArray:
    return np.bincount(labels.ravel(), values.ravel())


def _own_strokes(regions: Regions, dark: Raster, seen_before: NDArray) -> Raster:
    """Keep the strokes that the first look saw too, at these points, and that are as sure and dark as a pen's."""
    firm = (regions.pen > 110).view(np.uint8)
    strokes = clusters(firm, (STROKE_REACH, STROKE_REACH))
    x, y = np.clip(seen_before, 0, np.array(firm.shape[::-1]) - 1).astype(int).T
    pen, inked = (_sums(strokes, each) for each in certainty(regions))
    kept = (np.bincount(strokes[y, x], minlength=len(pen)) > 0) & (pen >= LEAST_CERTAINTY * inked)
    kept[0] = False
    sizes = _sums(strokes, firm) * kept
    darkness = _sums(strokes, firm * luminance(dark)) / np.maximum(sizes, 1)
    darkest = darkness[sizes >= LEAST_PART * sizes.max()].max()
    return regions.pen * (kept & (darkness >= LEAST_DARKNESS * darkest))[strokes]


def _without_strays(mask: Raster) -> Raster:
    """Leave out the small marks that lie apart from the rest: ticks, specks and scraps of print."""
    parts = clusters((mask > 110).view(np.uint8), PART_REACH)
    sizes = _sums(parts, mask)
    return mask * (sizes >= LEAST_PART * sizes.max())[parts]


def _loose_ends(mask: Raster) -> int:
    """Count the strokes that run out of the view."""
    rim = (mask > 127).astype(np.uint8)
    rim[1:-1, 1:-1] = 0
    return cv2.connectedComponents(rim)[0] - 1


@dataclass(frozen=True, eq=False)
class CloseUp:
    view: View
    mask: Raster
    """This is the group's own ink in the view."""
    scale: float
    """This is the view's magnification of the page."""

    @classmethod
    def of(cls, group: Group, sheet: Sheet, first_look: View) -> "CloseUp | None":
        """Give None if the group turns out not to be handwriting."""
        among_print = first_look.handwritten < UNCLUTTERED
        hull = cv2.convexHull(cv2.findNonZero(group.mask))[:, 0] + 0.5 + group.box[:2]
        from_page = scaling(RADII[1] / max(spread_of(group.points), 1)) @ first_look.from_page
        margin = WIDE_MARGIN if among_print else MARGIN
        view = sheet.look(from_page, first_look.on_page(hull), first_look.most_odds, margin)
        regions = view.regions
        if view.handwritten < ALL_WRITING and (parted := in_pens_colour(view.dark, regions)) is not None:
            regions = Segmentation(parted).regions(view.most_odds)
        mask = regions.pen
        if among_print:
            seen_before = moved(first_look.on_page(group.points), view.from_page)
            mask = _without_strays(without_rules(_own_strokes(regions, view.dark, seen_before)))
        if np.count_nonzero(mask > 127) < LEAST_INK or (among_print and _loose_ends(mask) > MOST_LOOSE_ENDS):
            return None
        return cls(view, mask, scale_of(view.from_page, sheet.outline.mean(0)))

    @property
    def box(self) -> Box:
        """This is in the pixels of the page."""
        x, y, width, height = cv2.boundingRect((self.mask > 127).view(np.uint8))
        return move_box((x, y, width, height), np.linalg.inv(self.view.from_page))

    @cached_property
    def enlargement(self) -> float:
        """This is how many working pixels each pixel of the page becomes."""
        return SIGNATURE_RADIUS * self.scale / spread_of(ink_points(self.mask, SKEW_POINTS))

    @property
    def doubt(self) -> float:
        """This is the share of the ink under the strokes that the segmenter gives to other ink."""
        inked = cv2.copyTo(cv2.add(self.mask, self.view.regions.other), self.mask)
        return float(1 - self.mask.sum() / inked.sum())

    @property
    def crossing(self) -> float:
        """This is the share of the strokes that other ink touches."""
        touched = cv2.dilate(self.view.regions.other, np.ones((STROKE_REACH, STROKE_REACH), np.uint8)) > 127
        return float(touched[self.mask > 127].mean())

    @property
    def darkness(self) -> float:
        """This is how dark the strokes are beside the darkest ink in the view, from 0 to 1."""
        dark = luminance(self.view.dark)
        return float(np.median(dark[self.mask > 127]) / dark.max())

    def extracted(self) -> Extracted:
        if self.enlargement > LARGEST_ENLARGEMENT:
            raise TooCoarse
        return normalised(self.mask)

    @cached_property
    def signature(self) -> Signature:
        poor_image = self.enlargement > POOR_ENLARGEMENT or self.crossing > POOR_CROSSING
        return Signature.of(self.extracted(), network("signature"), poor_image)
