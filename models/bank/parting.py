"""Parting handwriting that may be more than one signature, and describing each part on its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import stroke_length
from models.cleaning.view import Sheet, View
from models.edits import PageEdits
from models.evidence.found import PagePlace
from models.refusals import Refusal
from models.signatures.finding import every_signature
from models.signatures.profile import SignatureProfile
from scanner.page import Box, Page

LEAST_SHARE = 0.12
"""A cut leaves at least this share of the ink on each side. Less is a dot, an initial or a flourish."""
THIN = 0.3
"""A cut may cross ink that is no thicker than this share of the usual, where two signatures touch."""
MARGIN = 0.2
"""A part is described with this share of its shorter side around it, so that no faint end of a stroke is lost."""


class Cut(NamedTuple):
    """A straight line through some strokes, in the pixels of their view."""

    axis: int
    """This is 0 for a cut that parts left from right, and 1 for one that parts top from bottom."""
    at: float
    clearance: int
    """This is the width of the bare paper that it runs through."""
    share_before: float


def _runs(is_in: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """List where each run of true values starts, and where it has ended."""
    edges = np.flatnonzero(np.diff(is_in, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


@dataclass(frozen=True, eq=False)
class Strokes:
    points: NDArray
    """These are the x and y of every inked pixel of the view that belongs to them."""
    view: View

    @classmethod
    def within(cls, page: Page, edits: PageEdits) -> "Strokes":
        """Take all the handwriting that the edits leave on a page."""
        view = Sheet(page, edits).first_look()
        return cls(np.argwhere(view.handwriting > 127)[:, ::-1], view)

    @property
    def ink(self) -> int:
        return len(self.points)

    @cached_property
    def size(self) -> NDArray:
        """This is their width and height in the view."""
        return np.ptp(self.points, axis=0) + 1

    @cached_property
    def length(self) -> float:
        """This is the length of the pen's path in the view."""
        x, y = (self.points - self.points.min(0)).T
        mask = np.zeros(self.size[::-1], np.uint8)
        mask[y, x] = 1
        return stroke_length(mask)

    @cached_property
    def box(self) -> Box:
        """This is in the pixels of the page."""
        on_page = self.view.on_page(self.points + 0.5)
        low, high = np.maximum(np.floor(on_page.min(0)), 0), np.ceil(on_page.max(0))
        x, y, width, height = (int(each) for each in (*low, *np.maximum(high - low, 1)))
        return x, y, width, height

    def _cuts_along(self, axis: int) -> Iterator[Cut]:
        first = self.points[:, axis].min()
        ink = np.bincount(self.points[:, axis] - first)
        shares = ink.cumsum() / self.ink
        thin = _runs(ink <= THIN * np.median(ink[ink > 0]))
        clearances = {run: run[1] - run[0] for run in _runs(ink == 0)}
        clearances |= {(start, end): 0 for start, end in thin if ink[start:end].all()}
        for start, end in sorted(clearances, key=lambda run: run[0] - run[1]):
            middle = (start + end) // 2
            if LEAST_SHARE <= shares[middle] <= 1 - LEAST_SHARE:
                yield Cut(axis, first + middle, clearances[start, end], float(shares[middle]))

    @cached_property
    def cuts(self) -> list[Cut]:
        """These are the places where one signature might end and another begin, the clearest first."""
        found = [*self._cuts_along(0), *self._cuts_along(1)] if self.ink else []
        return sorted(found, key=lambda cut: -cut.clearance)

    def parted(self, cuts: Sequence[Cut]) -> list["Strokes"]:
        """Part them, in reading order, at cuts that share one axis."""
        places = self.points[:, cuts[0].axis]
        limits = pairwise([-np.inf, *sorted(cut.at for cut in cuts), np.inf])
        parts = (self.points[(low <= places) & (places < high)] for low, high in limits)
        return [Strokes(points, self.view) for points in parts if len(points)]


def height_of(parts: Sequence[Strokes]) -> float:
    """Give the height of the writing, whichever way the sheet lies."""
    return max(part.size.min() for part in parts)


def overlap(box: Box, other: Box) -> bool:
    return all(box[axis] < other[axis] + other[axis + 2] and other[axis] < box[axis] + box[axis + 2] for axis in (0, 1))


def in_reading_order(boxes: Sequence[Box]) -> list[int]:
    """Order boxes row by row, and from the left within a row. Returns their indexes."""

    def row_top(box: Box) -> int:
        return min(other[1] for other in boxes if other[1] <= box[1] + box[3] / 2 <= other[1] + other[3])

    return sorted(range(len(boxes)), key=lambda index: (row_top(boxes[index]), boxes[index][0]))


def alone_in(box: Box, neighbours: Sequence[Box], edits: PageEdits) -> PageEdits:
    """Narrow a page's edits to one box and its margin, with the neighbours that reach into that margin masked."""
    x, y, width, height = box
    margin = round(MARGIN * min(width, height))
    left, top = max(x - margin, 0), max(y - margin, 0)
    crop = left, top, x + width + margin - left, y + height + margin - top
    masks = [each for each in neighbours if overlap(each, crop) and not overlap(each, box)]
    return replace(edits, crop=crop, masks=(*edits.masks, *masks))


class NumberedPage(NamedTuple):
    """A page of a sample, with its number in that sample and the operator's edits."""

    page: Page
    number: int
    edits: PageEdits

    def profile(self, edits: PageEdits) -> SignatureProfile:
        """Describe every plausible signature that is found under these edits."""
        signatures, boxes = zip(*every_signature(self.page, edits), strict=True)
        found = tuple(map(PagePlace.of(self.page, self.number).found, boxes))
        return SignatureProfile(signatures, synthetic=self.page.synthetic, found=found)

    def described(self, box: Box, neighbours: Sequence[Box]) -> SignatureProfile | None:
        """Describe what is in a box as one signature, or give None if it cannot be one."""
        try:
            return self.profile(alone_in(box, neighbours, self.edits))
        except Refusal:
            return None

    def strokes(self, box: Box, neighbours: Sequence[Box] = ()) -> Strokes:
        return Strokes.within(self.page, alone_in(box, neighbours, self.edits))
