"""Pages of text to a profile. Each page is cleaned, read and measured once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from models.cleaning.clean import clean
from models.cleaning.geometry import stroke_length
from models.cleaning.ink import Ink, move_box
from models.edits import Edits, PageEdits
from models.evidence.system import Analysis, Found, written_pages
from models.features import letters, macro, style
from models.features.copies import Fingerprint
from models.features.letters.sample import PageReading
from models.features.writing import WORD_LENGTH, Writing, letter_pairs
from models.reading.layout import Layout, read
from models.refusals import MixedScripts, NotTrained, PrintOnly
from models.runtime import Floats, is_trained
from models.text.fusion import AMOUNTS
from models.text.hands import odd_one, odd_split
from models.text.profile import TextProfile
from scanner.page import Page

STRAY_WORDS = 2.0
"""So many words' worth of a printed page can pass for handwriting."""
LEGIBLE = 0.62
"""The recogniser's confidence under which up to a line of marks among print is taken for print too."""


@dataclass(frozen=True, eq=False)
class MeasuredPage:
    ink: Ink
    layout: Layout
    writing: Writing
    row_sums: Floats
    """The weighted sum of the style descriptors in each row of cells."""
    row_weights: Floats

    def in_two_hands(self) -> bool:
        """Whether the style above some gap between two lines differs from that below it, as two people's would."""
        line_middles = np.sort([line.box[1] + line.box[3] / 2 for line in self.layout.lines]) / style.STRIDE
        between_lines = (line_middles[1:] + line_middles[:-1]) / 2
        is_above = np.arange(len(self.row_sums)) < between_lines[:, None]
        row_means = self.row_sums / np.maximum(self.row_weights, 1e-6)[:, None]
        row_words = self.writing.words * self.row_weights / self.row_weights.sum()
        return odd_split(row_means, row_words, is_above, self.ink.script) is not None


def measure_page(ink: Ink, edits: PageEdits) -> MeasuredPage:
    """Read a page's ink, and measure every source of evidence on it."""
    layout = read(ink, edits)
    row_sums, row_weights = style.row_sums(ink.mask)
    writing = Writing(
        script=ink.script,
        words=stroke_length(ink.binary) / WORD_LENGTH,
        macro=macro.measure(ink, layout),
        pooled=style.pooled_of(ink.mask, row_sums, row_weights),
        pairs=letter_pairs(layout.text),
        letters=letters.measure(ink, layout, edits),
    )
    return MeasuredPage(ink, layout, writing, row_sums, row_weights)


def _extract_page(page: Page, edits: PageEdits) -> MeasuredPage:
    ink = clean(page, edits)
    if not is_trained(ink.script):
        raise NotTrained
    measured = measure_page(ink, edits)
    fewest_words = AMOUNTS["line"] if measured.layout.confidence < LEGIBLE else STRAY_WORDS
    if ink.among_print and measured.writing.words < fewest_words:
        raise PrintOnly
    return measured


def analyse_text(
    pages: Iterable[Page], edits: Edits, on_reading: Callable[[PageReading], None]
) -> Analysis[TextProfile]:
    writings: list[Writing] = []
    fingerprints, found = [], []
    synthetic = several_hands = False
    for page in written_pages(pages, edits, _extract_page):
        ink, writing = page.content.ink, page.content.writing
        if writings and ink.script != writings[0].script:
            raise MixedScripts
        writings.append(writing)
        fingerprints.append(Fingerprint.of(ink.binary))
        height, width = ink.mask.shape
        found.append(Found(page.number, move_box((0, 0, width, height), ink.to_page)))
        synthetic = synthetic or page.synthetic
        several_hands = several_hands or page.content.in_two_hands()
        on_reading(PageReading(page.number, ink, page.content.layout, writing.letters))
    several_hands = several_hands or odd_one(writings) is not None
    profile = TextProfile(Writing.join(writings), tuple(fingerprints), several_hands, synthetic=synthetic)
    return Analysis(profile, tuple(found))
