"""Single letters and words of the corpus, set into lines, so that their standing alone gives nothing away."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase, digits

import cv2
import numpy as np

from models.training.classifier.imitations import at_working_size
from models.training.corpus import Document
from models.training.strokes import Strokes, pick, plain_binary, stroke_height
from scanner.page import Raster

ALPHABET_SET = "digilets"
"""Each sheet of this set has rows of `ALPHABET`, a letter to a square cell."""
ALPHABET = digits + ascii_lowercase + ascii_uppercase
LINES, LINE_WIDTH = 3, 1400
WORD_HEIGHT = 50.0
"""Words are brought to this height of stroke, in pixels, before they are set."""


def _trimmed(binary: Raster) -> Raster:
    """Cut off the paper to the left and right, and keep the ink's place between top and bottom."""
    x, _, width, _ = cv2.boundingRect(binary)
    return binary[:, x : x + max(width, 1)]


def _page_of(lines: Sequence[Sequence[Raster]], leading: int) -> Strokes:
    rows = []
    for pieces in lines:
        height = max(map(len, pieces))
        spare = [height - len(piece) for piece in pieces]
        row = np.hstack([np.pad(p, ((s // 2, s - s // 2), (0, 0))) for p, s in zip(pieces, spare, strict=True)])
        rows.append(np.pad(row[:, :LINE_WIDTH], ((0, leading), (0, max(LINE_WIDTH - row.shape[1], 0)))))
    return at_working_size(np.vstack(rows))


@dataclass(frozen=True, eq=False)
class Alphabet:
    """One writer's letters and figures."""

    cells: dict[str, list[Raster]]

    @classmethod
    def of(cls, document: Document) -> "Alphabet":
        binary = (document.page().grey < 128).view(np.uint8)
        columns = np.hsplit(binary, len(ALPHABET))
        rows = len(binary) // columns[0].shape[1]
        return cls({sign: np.vsplit(column, rows) for sign, column in zip(ALPHABET, columns, strict=True)})

    def written(self, rng: np.random.Generator, signs: str, in_boxes: bool) -> Strokes:
        """Write random words of these signs, either evenly spaced as in comb boxes, or close together."""
        side = len(self.cells["0"][0])
        pitch, gap = int(side * rng.uniform(0.7, 1.15)), rng.uniform(1, 16)

        def letter() -> Raster:
            ink = _trimmed(pick(rng, self.cells[pick(rng, signs)]))
            spare = max(pitch - ink.shape[1], 4) if in_boxes else int(gap * rng.uniform(0.3, 1.7))
            return np.pad(ink, ((0, 0), (spare // 2, spare - spare // 2)))

        space = np.zeros((side, side // 2), np.uint8)
        lines = [[space if rng.random() < 0.13 else letter() for _ in range(30)] for _ in range(LINES)]
        return _page_of(lines, int(rng.integers(side)))


def word_of(document: Document) -> Raster:
    binary = plain_binary(document.page().grey)
    scale = WORD_HEIGHT / stroke_height(binary)
    return (cv2.resize(binary * 255, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) > 90).view(np.uint8)


def page_of_words(rng: np.random.Generator, words: Sequence[Raster]) -> Strokes:
    lines = [
        [np.pad(pick(rng, words), ((0, 0), (0, int(rng.integers(10, 50))))) for _ in range(8)] for _ in range(LINES)
    ]
    return _page_of(lines, 0)
