"""Where the writing that an answer rests on lies, so that it can be listed and outlined."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import Homography
from models.cleaning.ink import move_box
from scanner.page import Box, Page

ROW_LENGTH = 11
"""The numbers in a `Found`."""


class Found(NamedTuple):
    """A box on one page of a sample. Files and pages are counted from 0."""

    page: int
    """Counted through all of the sample's files."""
    box: Box
    """In the pixels of `Page.grey`."""
    file: int
    file_page: int
    file_box: Box
    """In the pixels of the input file."""


class PagePlace(NamedTuple):
    """What is needed of a page to say where a box lies, once its pixels are gone."""

    number: int
    size: tuple[int, int]
    """The width and height of `Page.grey`."""
    file: int
    file_page: int
    to_file: Homography

    @classmethod
    def of(cls, page: Page, number: int) -> "PagePlace":
        return cls(number, (page.grey.shape[1], page.grey.shape[0]), page.file, page.file_page, page.to_file)

    def found(self, box: Box) -> Found:
        """Place a box that is in the pixels of `Page.grey`. What overhangs the page is cut off."""
        x, y, width, height = map(int, box)
        box = x, y, min(width, self.size[0] - x), min(height, self.size[1] - y)
        return Found(self.number, box, self.file, self.file_page, move_box(box, self.to_file))


def to_rows(found: Iterable[Found]) -> NDArray[np.int32]:
    """The form in which places are stored: a row of whole numbers for each."""
    rows = [(each.page, *each.box, each.file, each.file_page, *each.file_box) for each in found]
    return np.array(rows, np.int32).reshape(-1, ROW_LENGTH)


def from_rows(rows: NDArray | Sequence[Sequence[int]]) -> tuple[Found, ...]:
    return tuple(
        Found(row[0], tuple(row[1:5]), row[5], row[6], tuple(row[7:])) for row in np.asarray(rows, int).tolist()
    )


@dataclass(frozen=True)
class Marks:
    """What a comparison marks on one sample."""

    found: tuple[Found, ...] = ()
    """The writing or the signatures that were used. It is empty for a sample that was dropped."""
    other_hand: tuple[Found, ...] = ()
    """The lines or pages that seem to be in another hand than the rest."""
