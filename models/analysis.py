"""Pages to a profile. Each page is analysed once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from models.cleaning.clean import clean
from models.cleaning.geometry import stroke_length
from models.cleaning.ink import Ink
from models.edits import Edits, PageEdits
from models.evidence.opinion import Kind
from models.features import letters, macro, style
from models.features.copies import Fingerprint
from models.features.writing import WORD_LENGTH, Writing, letter_pairs
from models.profile import Profile
from models.reading.layout import Layout, read
from models.refusals import Blank, MixedScripts, NotTrained, PrintOnly, Refusal, TooLittle
from models.runtime import is_trained, model_version
from models.signatures.finding import find_signatures
from models.text.fusion import AMOUNTS
from models.text.hands import odd_one, odd_split
from scanner.page import Box, Page

T = TypeVar("T")
STRAY_WORDS = 2.0
"""So much of a printed page can pass for handwriting."""
LEGIBLE = 0.62
"""The recogniser's confidence, under which a few marks among print are taken for print too."""


@dataclass(frozen=True, eq=False)
class PageReading:
    number: int
    ink: Ink
    layout: Layout
    letters: letters.Letters


@dataclass(frozen=True, eq=False)
class Analysis:
    profile: Profile
    pages: tuple[PageReading, ...] = ()
    signatures: tuple[tuple[int, Box], ...] = ()
    """The page and box of each of the profile's signatures."""


def _written(
    pages: Iterable[Page], edits: Edits, find: Callable[[Page, PageEdits], T]
) -> Iterator[tuple[int, bool, T]]:
    """The number of each page that has handwriting, whether it is synthetic, and what was found on it.

    A feeder also scans the backs of sheets and their printed terms, so those are passed over.
    """
    refusal: Refusal | None = Blank()
    for number, page in enumerate(pages):
        try:
            found = find(page, edits.get(number, PageEdits()))
        except (Blank, PrintOnly, TooLittle) as empty:
            refusal = empty if isinstance(refusal, Blank) else refusal
        else:
            refusal = None
            yield number, page.synthetic, found
    if refusal:
        raise refusal


def measured(ink: Ink, edits: PageEdits) -> tuple[Writing, Layout, Callable[[], bool]]:
    """A page's writing and layout, and a way to ask whether its upper and lower lines are in two hands."""
    layout = read(ink, edits)
    sums, weights = style.row_sums(ink.mask)
    words = stroke_length(ink.binary) / WORD_LENGTH
    writing = Writing(
        ink.script,
        words,
        macro.measure(ink, layout),
        style.pooled_of(ink.mask, sums, weights),
        letter_pairs(layout.text),
        letters.measure(ink, layout, edits),
    )

    def in_two_hands() -> bool:
        middles = np.sort([line.box[1] + line.box[3] / 2 for line in layout.lines]) / style.STRIDE
        splits = np.arange(len(sums)) < (middles[1:, None] + middles[:-1, None]) / 2
        rows = sums / np.maximum(weights, 1e-6)[:, None]
        return odd_split(rows, words * weights / weights.sum(), splits, ink.script) is not None

    return writing, layout, in_two_hands


def _read(page: Page, edits: PageEdits) -> tuple[Ink, Writing, Layout, bool]:
    ink = clean(page, edits)
    if not is_trained(ink.script):
        raise NotTrained
    writing, layout, in_two_hands = measured(ink, edits)
    if ink.among_print and writing.words < (AMOUNTS["line"] if layout.confidence < LEGIBLE else STRAY_WORDS):
        raise PrintOnly
    return ink, writing, layout, in_two_hands()


def _of_text(pages: Iterable[Page], edits: Edits, seen: Callable[[PageReading], None] | None) -> Profile:
    parts: list[Writing] = []
    fingerprints = []
    synthetic = several_hands = False
    for number, is_synthetic, (ink, writing, layout, in_two_hands) in _written(pages, edits, _read):
        if parts and ink.script != parts[0].script:
            raise MixedScripts
        parts.append(writing)
        fingerprints.append(Fingerprint.of(ink.binary))
        synthetic, several_hands = synthetic or is_synthetic, several_hands or in_two_hands
        if seen:
            seen(PageReading(number, ink, layout, writing.letters))
    several_hands = several_hands or odd_one(parts) is not None
    return Profile(model_version(), synthetic, Writing.join(parts), tuple(fingerprints), several_hands)


def _of_signatures(pages: Iterable[Page], edits: Edits) -> Analysis:
    if not is_trained("signature"):
        raise NotTrained
    found = list(_written(pages, edits, find_signatures))
    signatures = tuple(signature for _, _, on_page in found for signature, _ in on_page)
    profile = Profile(model_version(), any(synthetic for _, synthetic, _ in found), signatures=signatures)
    return Analysis(profile, signatures=tuple((number, box) for number, _, on_page in found for _, box in on_page))


def analyse(pages: Iterable[Page], kind: Kind = "text", edits: Edits | None = None) -> Analysis:
    """A sample's profile, with what was read on each page. It raises a `Refusal` for what cannot be judged."""
    if kind == "signature":
        return _of_signatures(pages, edits or {})
    readings: list[PageReading] = []
    return Analysis(_of_text(pages, edits or {}, readings.append), tuple(readings))


def profile_of(
    pages: Iterable[Page],
    kind: Kind = "text",
    edits: Edits | None = None,
    seen: Callable[[PageReading], None] | None = None,
) -> Profile:
    """The profile alone, for which no page is kept in memory. `seen` is shown each page of text in passing."""
    if kind == "text":
        return _of_text(pages, edits or {}, seen)
    return _of_signatures(pages, edits or {}).profile
