"""All that is kept of a sample's lexemes and characters, and how a page is measured for it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.ink import Ink, move_box
from models.edits import PageEdits
from models.features.letters.characters import FEATURES, PLACES, Outlines, describe
from models.features.letters.lexemes import LENGTHS, LEXEMES, MOST_FEATURES, cut_out, find_lexemes, lexeme_values
from models.features.letters.strokes import Strokes
from models.reading.alphabet import OTHER
from models.reading.layout import Layout, hull_box
from scanner.page import Box, Raster

LEAST_CONFIDENCE = 0.5
"""Of the recogniser in a letter, for it to be evidence."""
LEAST_TOLD_CONFIDENCE = 0.001
"""The same where the operator gave the text: only letters that are plainly not there are left out."""
LEAST_SIZE = 4
"""In pixels. A smaller character is a failed cut."""


@dataclass(frozen=True, eq=False)
class Letters:
    """A row for each character, and a row for each lexeme. Glyphs are indices into the page's `Layout.glyphs`."""

    kind: Raster
    """The index in the script's `letter_classes`."""
    shape: Raster
    """The 74 features and 4 places."""
    glyph: NDArray[np.uint16]
    lexeme: Raster
    """The index in `LEXEMES`."""
    lexeme_values: NDArray[np.float32]
    lexeme_shape: Raster
    lexeme_glyph: NDArray[np.uint16]

    @classmethod
    def none(cls) -> "Letters":
        kinds, glyphs, shapes = (
            np.empty(0, np.uint8),
            np.empty(0, np.uint16),
            np.empty((0, FEATURES + PLACES), np.uint8),
        )
        return cls(kinds, shapes, glyphs, kinds, np.empty((0, MOST_FEATURES), np.float32), shapes, glyphs)

    @classmethod
    def join(cls, parts: Sequence["Letters"]) -> "Letters":
        if len(parts) == 1:
            return parts[0]
        every = [cls.none(), *parts]
        return cls(*(np.concatenate([getattr(part, field.name) for part in every]) for field in fields(cls)))

    def characters(self, chosen: NDArray[np.bool_]) -> "Letters":
        """Some of the characters, without any lexemes."""
        return replace(self.none(), kind=self.kind[chosen], shape=self.shape[chosen], glyph=self.glyph[chosen])


@dataclass(frozen=True, eq=False)
class PageReading:
    """One page of text, as it was extracted, read and measured."""

    number: int
    ink: Ink
    layout: Layout
    letters: Letters


def _rejected_by(box: Box, ink: Ink, boxes: NDArray) -> NDArray[np.intp]:
    """The glyphs of the cut that has exactly this box, which its neighbours may reach into, or else all in the box."""
    x, y, width, height = box
    middles = cv2.perspectiveTransform((boxes[:, :2] + boxes[:, 2:] / 2)[None], ink.to_page)[0]
    inside = np.flatnonzero(((middles >= (x, y)) & (middles <= (x + width, y + height))).all(1))
    runs = (np.arange(len(boxes))[first : first + n] for n in range(1, LENGTHS.max() + 1) for first in inside)
    return next((run for run in runs if move_box(hull_box(boxes[run]), ink.to_page) == tuple(box)), inside)


def _usable(ink: Ink, glyphs: NDArray, edits: PageEdits) -> NDArray[np.bool_]:
    least = LEAST_TOLD_CONFIDENCE if (edits.transcript or "").strip() or edits.lexicon else LEAST_CONFIDENCE
    boxes = glyphs["box"]
    usable = (glyphs["kind"] != OTHER) & (glyphs["confidence"] >= least) & (boxes[:, 2:].max(1) >= LEAST_SIZE)
    for box in edits.rejected:
        usable[_rejected_by(box, ink, boxes)] = False
    return usable


def measure(ink: Ink, layout: Layout, edits: PageEdits) -> Letters:
    glyphs = layout.glyphs
    if not len(glyphs):
        return Letters.none()
    usable = _usable(ink, glyphs, edits)
    chosen = np.flatnonzero(usable)
    outlines = Outlines.of(ink.mask, layout)
    which, firsts = find_lexemes(glyphs, usable, ink.script)
    values = np.empty((0, MOST_FEATURES), np.float32)
    if len(which):
        cutouts = [cut_out(ink.mask, layout, *run)[1] for run in zip(firsts, LENGTHS[which], strict=True)]
        values = lexeme_values(Strokes(cutouts), which)
    whole = np.isfinite(values).all(1)
    which, firsts = which[whole], firsts[whole]
    return Letters(
        kind=glyphs["kind"][chosen].astype(np.uint8),
        shape=describe(outlines, glyphs, chosen),
        glyph=chosen.astype(np.uint16),
        lexeme=which.astype(np.uint8),
        lexeme_values=values[whole],
        lexeme_shape=np.vstack(
            [describe(outlines, glyphs, firsts[which == n], int(LENGTHS[n])) for n in range(len(LEXEMES))]
        ),
        lexeme_glyph=firsts.astype(np.uint16),
    )
