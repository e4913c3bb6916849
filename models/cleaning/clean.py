"""Page to Ink, for text.

The resolution tag is never read: it is often false, and a rescaled copy must give the same answer. A first look
at the whole sheet finds the writing, its size and its angle. A second takes it afresh from the page, upright and at
the working size.
"""

import cv2
import numpy as np

from models.cleaning.classifier import NOT_WRITING, THIRD_SCRIPT, Classification, classify
from models.cleaning.geometry import SKEW_POINTS, ink_points, moved, scale_of, scaling, skew_of, turning
from models.cleaning.ink import Ink
from models.cleaning.mending import mended
from models.cleaning.shading import level_counts
from models.cleaning.view import Sheet, View
from models.edits import PageEdits
from models.refusals import Drawing, PrintOnly, ThirdScript, TooCoarse, TooLittle
from scanner.page import Page

LEAST_INK = 60
"""Inked pixels of a view."""
SETTLED = 0.1
"""How far the log of the size may be from the working size."""
MOST_LOOKS = 3
LARGEST_ENLARGEMENT = 2.6
"""Working pixels to one of the page. Ordinary writing needs this at about 60 dpi."""
SURE, SURE_OF_A_PAGE = 2.5, 1.5
"""Leads in the classifier's logits. Latin block letters can give a third script a lead of 1."""
PAGE_CELLS = 300
AMONG_PRINT, BARE = 0.1, 0.85
"""Shares of a view's marks that are handwriting."""
SHORTEST_WORD = 36
"""Working pixels."""


def _next_look(sheet: Sheet, view: View, seen: Classification) -> View:
    points = ink_points(view.mask, SKEW_POINTS)
    upright = scaling(1 / seen.size) @ turning(-90 * seen.turns)
    level = turning(skew_of(moved(points, upright))) @ upright
    hull = cv2.convexHull(cv2.findNonZero(view.mask))[:, 0] + 0.5
    return sheet.look(level @ view.from_page, view.on_page(hull))


def _grey_statistics(page: Page) -> tuple[float, float]:
    some = np.ascontiguousarray(page.grey[::4, ::4])
    shares = level_counts(some) / some.size
    shares = shares[shares > 0]
    return float(-shares @ np.log2(shares)), cv2.threshold(some, 0, 1, cv2.THRESH_OTSU)[0]


def clean(page: Page, edits: PageEdits | None = None) -> Ink:
    sheet = Sheet(page, edits or PageEdits())
    view = sheet.first_look()
    among_print = view.handwritten < AMONG_PRINT
    for looks in range(MOST_LOOKS + 1):
        if np.count_nonzero(view.mask > 127) < LEAST_INK:
            raise (sheet.not_paper() or TooLittle()) if looks and not among_print else sheet.why_empty(view)
        seen = classify(view.mask)
        if looks == MOST_LOOKS or (looks and abs(np.log(seen.size)) < SETTLED and not seen.turns):
            break
        view = _next_look(sheet, view, seen)

    if scale_of(view.from_page, sheet.outline.mean(0)) / seen.size > LARGEST_ENLARGEMENT:
        raise TooCoarse
    if max(cv2.boundingRect((view.mask > 127).view(np.uint8))[2:]) < SHORTEST_WORD:
        raise TooLittle
    if seen.lead_of(NOT_WRITING) > max(seen.lead_of(THIRD_SCRIPT), SURE):
        raise sheet.not_paper() or (PrintOnly() if among_print else Drawing())
    if seen.lead_of(THIRD_SCRIPT) > (SURE_OF_A_PAGE if seen.cells > PAGE_CELLS else SURE):
        raise ThirdScript
    to_page = np.linalg.inv(view.from_page)
    mask = mended(view) if view.handwritten > BARE else view.mask
    return Ink(mask, to_page, page.to_file @ to_page, seen.script, *_grey_statistics(page), among_print)
