"""Pages of text to a profile. Each page is cleaned, read and measured once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from models.cleaning.clean import clean
from models.cleaning.geometry import moved, stroke_length
from models.cleaning.ink import Ink
from models.cleaning.maps import padded
from models.edits import Edits, PageEdits
from models.evidence.system import written_pages
from models.features import letters, macro, style
from models.features.fingerprint import Fingerprint
from models.features.letters.sample import PageReading
from models.features.traits import Traits
from models.features.writing import WORD_LENGTH, Writing, letter_pairs
from models.reading.layout import Layout, read
from models.refusals import MixedScripts, NotTrained, PrintOnly
from models.runtime import is_trained
from models.text import hands
from models.text.fusion import AMOUNTS
from models.text.profile import TextProfile
from scanner.page import Box, Page

STRAY_WORDS = 2.0
"""So many words' worth of a printed page can pass for handwriting."""
LEGIBLE = 0.62
"""The recogniser's confidence under which up to a line of marks among print is taken for print too."""


@dataclass(frozen=True, eq=False)
class MeasuredPage:
    ink: Ink
    layout: Layout
    writing: Writing
    lines: list[hands.Part]

    def box_on_page(self, box: Box) -> Box:
        """The smallest box of `Page.grey` that holds the ink in a box of the mask."""
        x, y, width, height = box
        hull = cv2.convexHull(cv2.findNonZero(self.ink.binary[y : y + height, x : x + width]))[:, 0]
        on_page = moved(hull + np.array([x, y]) + 0.5, self.ink.to_page)
        left, top, across, down = cv2.boundingRect(np.maximum(on_page, 0).astype(np.int32))
        return left, top, across, down


def measure_page(ink: Ink, edits: PageEdits) -> MeasuredPage:
    """Read a page's ink, and measure every source of evidence on it."""
    layout = read(ink, edits)
    cells = tuple(side // style.STRIDE for side in padded(ink.mask).shape)
    sums, weights = style.part_sums(ink.mask, hands.cell_lines(layout, cells))
    measured_letters = letters.measure(ink, layout, edits)
    writing = Writing(
        script=ink.script,
        words=stroke_length(ink.binary) / WORD_LENGTH,
        macro=macro.measure(ink, layout),
        pooled=style.pooled_of(ink.mask, sums, weights),
        pairs=letter_pairs(layout.text),
        letters=measured_letters,
        traits=np.array(Traits.of(ink, layout, measured_letters), np.float32),
    )
    return MeasuredPage(ink, layout, writing, hands.line_parts(layout, writing, sums, weights))


def extract_page(page: Page, edits: PageEdits) -> MeasuredPage:
    """Clean and measure a page, or raise a `Refusal`."""
    ink = clean(page, edits)
    if not is_trained(ink.script):
        raise NotTrained
    measured = measure_page(ink, edits)
    fewest_words = AMOUNTS["line"] if measured.layout.confidence < LEGIBLE else STRAY_WORDS
    if ink.among_print and measured.writing.words < fewest_words:
        raise PrintOnly
    return measured


def page_profiles(
    pages: Iterable[Page], edits: Edits, on_reading: Callable[[PageReading], None]
) -> Iterator[TextProfile]:
    """Yield a profile for each page that has writing."""
    for place, is_synthetic, page in written_pages(pages, edits, extract_page):
        ink, layout, writing = page.ink, page.layout, page.writing
        fingerprint = Fingerprint.of(ink.binary, [word.box for word in layout.words])
        height, width = ink.mask.shape
        found = place.found(page.box_on_page((0, 0, width, height)))
        odd_lines = [layout.lines[number] for number in hands.odd_lines(page.lines, ink.script)]
        other_hand = tuple(place.found(page.box_on_page(line.box)) for line in odd_lines)
        on_reading(PageReading(place.number, ink, layout, writing.letters))
        yield TextProfile(writing, (fingerprint,), other_hand, synthetic=is_synthetic, found=(found,))


def joined(pages: Sequence[TextProfile]) -> TextProfile:
    """Pool the profiles of a sample's pages."""
    if len({page.script for page in pages}) > 1:
        raise MixedScripts
    writings, found = [page.writing for page in pages], tuple(page.found[0] for page in pages)
    # A page in two hands is unlike the others too, and its lines say better where the hands part.
    other_hand = tuple(line for page in pages for line in page.other_hand)
    other_hand = other_hand or tuple(found[number] for number in hands.odd_writings(writings))
    fingerprints, synthetic = tuple(page.fingerprints[0] for page in pages), any(page.synthetic for page in pages)
    return TextProfile(Writing.join(writings), fingerprints, other_hand, synthetic=synthetic, found=found)
