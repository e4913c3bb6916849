"""Pages that are put together from the lines and words of others."""

import cv2
import numpy as np

from models.cleaning.geometry import scale_of
from models.reading.segmenting.lines import find_lines
from scanner.page import Page
from tests.models.scans import resized

MARGIN, GAP, WIDTH = 40, 18, 1100
"""In working pixels."""


def lines_of(page):
    """The ink of each of a measured page's lines."""
    return [line.mask for line in find_lines(page.ink.mask)]


def words_of(page):
    """The ink in the box of each of a measured page's words."""
    return [page.ink.mask[y : y + height, x : x + width] for x, y, width, height in (w.box for w in page.layout.words)]


def in_lines(words):
    """Set words one after another, starting a new line when one is full."""
    rows = [[]]
    for word in words:
        if sum(each.shape[1] + GAP for each in rows[-1]) > WIDTH:
            rows.append([])
        rows[-1].append(word)
    lines = []
    for row in rows:
        height = max(map(len, row))
        above = [(height - len(word)) // 2 for word in row]
        padded = [np.pad(w, ((up, height - len(w) - up), (0, GAP))) for w, up in zip(row, above, strict=True)]
        lines.append(np.hstack(padded))
    return lines


def sheet_of(lines, like):
    """A page of these lines at the resolution of a measured page, and the row at the middle of each line."""
    width, scale = max(line.shape[1] for line in lines), scale_of(like.ink.to_page, np.zeros(2))
    ink = np.vstack([np.pad(line, ((0, 4), (0, width - line.shape[1]))) for line in lines])
    heights = np.array([len(line) + 4 for line in lines])
    middles = (MARGIN + heights.cumsum() - heights / 2) * scale
    return Page(resized(cv2.bitwise_not(np.pad(ink, MARGIN)), scale)), middles


def outlined_lines(places, middles):
    """The lines of a composed page that lie in these places, given the row at the middle of each."""
    return {int(abs(middles - y - height / 2).argmin()) for _, y, _, height in (each.box for each in places)}
