"""Page to Ink, for text.

The resolution tag is never read: it is often false, and a rescaled copy must give the same answer. A first look
at the whole sheet finds the writing, its size and its angle. A second takes it afresh from the page, upright and at
the working size.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from models.cleaning.classifier import (
    CAPITALS,
    FIGURES,
    MIRRORED,
    NOT_WRITING,
    TYPE,
    Classification,
    classify,
)
from models.cleaning.geometry import (
    SKEW_POINTS,
    ink_points,
    moved,
    resample,
    scale_of,
    scaling,
    skew_of,
    stroke_length,
    turning,
)
from models.cleaning.ink import Ink
from models.cleaning.phrases import LEAST_INK, certainty, without_inverted
from models.cleaning.shading import level_counts
from models.cleaning.view import Sheet, View
from models.edits import PageEdits
from models.refusals import Drawing, Mirrored, PrintOnly, Refusal, ThirdScript, TooCoarse, TooLittle
from models.scripts import ScriptName
from scanner.page import Page, Raster

SETTLED, NEARLY_SETTLED = 0.06, 0.18
"""The log of the size may be this far from that of the working size. Up to the second, the mask is only resized."""
MOST_LOOKS = 3
LARGEST_ENLARGEMENT = 2.6
"""One pixel of the page may become so many working pixels. Ordinary writing needs this at about 60 dpi."""
SHORTEST_WORD = 36
"""Writing must be this many working pixels long."""
CELLS, LEAST_WRITING, LEAST_IN_SCRIPT = (15, 150), (0.02, 0.08), (0.05, 0.27)
"""From a word's cells to a line's, these shares of the ink must pass for writing in a script of the table.

The second pair holds where the rest looks like another script. What is merely doubtful goes on to be read.
"""
SCRAP_CELLS, SCRAP_SHARE = 60, 0.3
"""A word or two are only scraps if they are less than this share of what the first look took for handwriting."""
MOSTLY_PRINT = 0.2
"""A page with a smaller share of handwriting in its ink is mostly print."""
FEWEST_CELLS_AMONG_PRINT, LEAST_CERTAINTY_AMONG_PRINT = 35, 0.65
"""There, less than two words, or strokes that the segmenter gives so little to the pen, are print that deceived it."""


def _next_look(sheet: Sheet, view: View, mask: Raster, seen: Classification) -> View:
    upright = scaling(1 / seen.size) @ turning(-90 * seen.turns)
    level = turning(skew_of(moved(ink_points(mask, SKEW_POINTS), upright))) @ upright
    hull = cv2.convexHull(cv2.findNonZero(mask))[:, 0] + 0.5
    return sheet.look(level @ view.from_page, view.on_page(hull), view.most_odds)


def _length_on_page(view: View, mask: Raster) -> float:
    return stroke_length((mask > 127).view(np.uint8)) / scale_of(view.from_page, np.zeros(2))


def _is_scrap_of(first_look: View, length: float) -> bool:
    return length < SCRAP_SHARE * _length_on_page(first_look, first_look.handwriting)


def _grey_statistics(page: Page) -> tuple[float, float]:
    """Give the entropy of the page's grey levels, and Otsu's threshold."""
    some = np.ascontiguousarray(page.grey[::4, ::4])
    shares = level_counts(some) / some.size
    shares = shares[shares > 0]
    return float(-shares @ np.log2(shares)), cv2.threshold(some, 0, 1, cv2.THRESH_OTSU)[0]


@dataclass(frozen=True, eq=False)
class PenMarks:
    """What the pen left on a sheet, upright and at the working size, whether or not it is writing."""

    sheet: Sheet
    view: View
    mask: Raster
    seen: Classification
    among_print: bool

    def _is_deceiving_print(self) -> bool:
        pen, inked = (each[self.mask > 0].sum() for each in certainty(self.view.regions))
        return bool(self.seen.cells < FEWEST_CELLS_AMONG_PRINT or pen < LEAST_CERTAINTY_AMONG_PRINT * inked)

    def why_not_writing(self) -> Refusal | None:
        """Name what the marks mostly are, unless enough of them is writing that can be compared."""
        seen = self.seen
        if self.among_print and self._is_deceiving_print():
            return self.sheet.not_paper() or PrintOnly()
        shares: dict[type[Refusal], float] = {
            ThirdScript: seen.foreign_share,
            Mirrored: seen.share(MIRRORED),
            PrintOnly: seen.share(TYPE),
            Drawing: seen.share(NOT_WRITING),
        }
        likeliest = max(shares, key=shares.__getitem__)
        least_writing = LEAST_IN_SCRIPT if likeliest is ThirdScript else LEAST_WRITING
        if 1 - sum(shares.values()) >= np.interp(seen.cells, CELLS, least_writing):
            return None
        if self.among_print:
            return self.sheet.not_paper() or PrintOnly()
        return ThirdScript() if likeliest is ThirdScript else self.sheet.not_paper() or likeliest()

    def as_ink(self, script: ScriptName) -> Ink:
        """Take the marks for writing in this script."""
        zoom = 1 / self.seen.size if abs(np.log(self.seen.size)) > SETTLED else 1.0
        width, height = (round(side * zoom) for side in self.mask.shape[::-1])
        to_page = np.linalg.inv(scaling(zoom) @ self.view.from_page)
        grey_entropy, grey_threshold = _grey_statistics(self.sheet.page)
        return Ink(
            mask=self.mask if zoom == 1 else resample(self.mask, scaling(zoom), (width, height), 0),
            to_page=to_page,
            to_file=self.sheet.page.to_file @ to_page,
            script=script,
            script_log_odds=self.seen.log_odds_of_script(script),
            block_letter_share=self.seen.share(CAPITALS, FIGURES),
            among_print=self.among_print,
            grey_entropy=grey_entropy,
            grey_threshold=grey_threshold,
        )


def pen_marks(sheet: Sheet) -> PenMarks:
    """Find the pen's marks on a sheet, or raise a `Refusal` if they are too few or too coarse."""
    first_look = view = sheet.first_look()
    among_print = view.handwritten < MOSTLY_PRINT
    for looks in range(MOST_LOOKS + 1):
        mask = view.handwriting
        if np.count_nonzero(mask > 127) < LEAST_INK:
            raise (sheet.not_paper() or TooLittle()) if looks and not among_print else sheet.why_empty(view)
        seen = classify(mask)
        if looks and (upright := without_inverted(mask, seen)) is not None:
            mask, seen = upright, classify(upright)
        if looks == MOST_LOOKS or (looks and abs(np.log(seen.size)) < NEARLY_SETTLED and not seen.turns):
            break
        view = _next_look(sheet, view, mask, seen)

    if scale_of(view.from_page, sheet.outline.mean(0)) / seen.size > LARGEST_ENLARGEMENT:
        raise sheet.not_paper() or (PrintOnly() if among_print else TooCoarse())
    if max(cv2.boundingRect((mask > 127).view(np.uint8))[2:]) < SHORTEST_WORD:
        raise sheet.not_paper() or TooLittle()
    if seen.cells < SCRAP_CELLS and _is_scrap_of(first_look, _length_on_page(view, mask)):
        raise sheet.not_paper() or TooLittle()
    return PenMarks(sheet, view, mask, seen, among_print)


def clean(page: Page, edits: PageEdits | None = None) -> Ink:
    """Extract a page's handwriting, or raise the `Refusal` that says why there is none to compare."""
    marks = pen_marks(Sheet(page, edits or PageEdits()))
    if refusal := marks.why_not_writing():
        raise refusal
    return marks.as_ink(marks.seen.script)
