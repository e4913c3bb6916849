"""Single letters and words of the corpus, set into lines, so that their standing alone gives nothing away."""

from collections.abc import Sequence

import cv2
import numpy as np

from models.training.alphabets import Alphabet
from models.training.classifier.imitations import at_working_size
from models.training.corpus import Document
from models.training.strokes import Strokes, pick, plain_binary, stroke_height
from scanner.page import Raster

LINES, LINE_WIDTH = 3, 1400
WORD_HEIGHT = 50.0
"""Words are brought to this height of stroke, in pixels, before they are set."""


def _page_of(lines: Sequence[Sequence[Raster]], leading: int) -> Strokes:
    rows = []
    for pieces in lines:
        height = max(map(len, pieces))
        spare = [height - len(piece) for piece in pieces]
        row = np.hstack([np.pad(p, ((s // 2, s - s // 2), (0, 0))) for p, s in zip(pieces, spare, strict=True)])
        rows.append(np.pad(row[:, :LINE_WIDTH], ((0, leading), (0, max(LINE_WIDTH - row.shape[1], 0)))))
    return at_working_size(np.vstack(rows))


def page_of_letters(rng: np.random.Generator, alphabet: Alphabet, signs: str, in_boxes: bool) -> Strokes:
    """Write random words of these signs, either evenly spaced as in comb boxes, or close together."""
    side = alphabet.side
    pitch, gap = int(side * rng.uniform(0.7, 1.15)), rng.uniform(1, 16)

    def letter() -> Raster:
        ink = alphabet.letter(rng, signs)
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
