"""Whether writing that is given as one person's is in one hand, and if not, where the hands part.

The parts, which are a page's lines or a sample's pages, are split in two in several ways. Style picks the split whose
sides differ most, and the shapes of the characters must bear it out. `models/training/hands.py` fits the limits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.features import letters, style
from models.features.letters import Letters
from models.features.writing import Writing
from models.reading.layout import Layout
from models.runtime import Floats, table
from models.scripts import ScriptName
from models.text.fusion import context, term

LEAST_WORDS = 3.0
"""On each side of a split."""
CHARACTERS_WEIGHT = 0.5
"""The characters repeat some of what the style says. Of the weights from 0 to 3, this finds the most second hands."""
HEADING_WORDS = 16.0
"""Up to this amount, a full line, capitals and figures are not held against the running hand beside them."""
USUAL_OVERLAP = 0.4
"""The text overlap that is assumed between two sides, whose own texts are not compared."""


class Part(NamedTuple):
    """A line or a page."""

    words: float
    pooled: Floats
    """The mean of its style descriptors."""
    letters: Letters
    is_heading: bool = False
    """It is mostly capitals or figures, which are unlike the same person's running hand."""

    @classmethod
    def of(cls, writing: Writing) -> "Part":
        return cls(writing.words, writing.pooled, writing.letters)


class Split(NamedTuple):
    """The way of dividing some parts under which the two sides differ most."""

    odd: list[int]
    """The parts on the side that has less writing."""
    score: float
    """The weighted sum of the log10 ratios of style and characters for one hand on both sides."""


def cell_lines(layout: Layout, shape: tuple[int, ...]) -> NDArray[np.intp]:
    """For each style cell, the index of the line whose word is nearest, or the number of lines if it is in no word."""
    lines, distances = np.full(shape, len(layout.lines)), np.full(shape, np.inf)
    row_middles = (np.arange(shape[0])[:, None] + 0.5) * style.STRIDE
    for number, line in enumerate(layout.lines):
        for x, y, width, height in (word.box for word in line.words):
            rows = slice(y // style.STRIDE, (y + height - 1) // style.STRIDE + 1)
            cells = rows, slice(x // style.STRIDE, (x + width - 1) // style.STRIDE + 1)
            distance = abs(row_middles[rows] - y - height / 2)
            lines[cells][distance < distances[cells]] = number
            distances[cells] = np.minimum(distance, distances[cells])
    return lines


def is_heading(text: str) -> bool:
    return 2 * sum(each.isupper() or each.isdigit() for each in text) > sum(each.isalnum() for each in text)


def line_parts(layout: Layout, writing: Writing, sums: Floats, weights: Floats) -> list[Part]:
    """A page's lines, given the style's `part_sums` over its `cell_lines`."""
    line_of_word = np.repeat(np.arange(len(layout.lines)), [len(line.words) for line in layout.lines])
    line_of_character = line_of_word[layout.glyphs["word"][writing.letters.glyph]]
    return [
        Part(
            words=writing.words * float(weight / weights.sum()),
            pooled=its_sum / max(weight, 1e-6),
            letters=writing.letters.characters(line_of_character == number),
            is_heading=is_heading(line.text),
        )
        for number, (line, its_sum, weight) in enumerate(zip(layout.lines, sums, weights, strict=False))
    ]


def _splits(parts: Sequence[Part], words: NDArray, directions: NDArray) -> NDArray[np.bool_]:
    """The splits to try, each a row that flags its smaller side.

    They are each part against the rest, each cut from the top down, and each cut along the axis on which the parts'
    styles differ most, which finds two hands however they alternate.
    """
    count = len(parts)
    centred = (directions - np.average(directions, 0, words)) * np.sqrt(words)[:, None]
    along_axis = directions @ np.linalg.svd(centred, full_matrices=False).Vh[0]
    cuts = np.tri(count, dtype=bool)[:-1]
    splits = np.vstack([np.eye(count, dtype=bool), cuts, cuts[:, along_axis.argsort().argsort()]])
    splits ^= (2 * splits @ words > words.sum())[:, None]
    in_running_hand = np.array([not part.is_heading for part in parts])
    lone_heading = (splits @ words < HEADING_WORDS) & (splits @ (words * in_running_hand) < LEAST_WORDS)
    return splits[(splits @ words >= LEAST_WORDS) & ~lone_heading]


def widest_split(parts: Sequence[Part], script: ScriptName) -> Split | None:
    """Find the split whose sides differ most. There is none if there is too little writing to judge."""
    if len(parts) < 2:
        return None
    words, pooled = np.array([part.words for part in parts]), np.array([part.pooled for part in parts])
    directions = style.Style.of(pooled, script).direction
    splits = _splits(parts, words, directions)
    if not len(splits):
        return None
    sides = np.array([splits, ~splits]) * words
    amounts = sides.sum(2)
    fewer, more = (style.Style.of(side, script) for side in sides @ pooled / amounts[..., None])
    contexts = context(amounts, USUAL_OVERLAP)
    by_style = term("style", style.scores(fewer, more), contexts, script)
    best = by_style.argmin()

    one, other = (Letters.join([parts[at].letters for at in np.flatnonzero(side[best]).tolist()]) for side in sides)
    scores = letters.evidence(one, other, script)["characters"]
    by_characters = term("characters", scores[None], contexts[[best]], script)[0]

    # The best split may hold only some of the second hand's parts, so each part goes to the side that it is more like.
    nearer_fewer = directions @ fewer.direction[best] > directions @ more.direction[best]
    odd = nearer_fewer if 0 < nearer_fewer.sum() < len(parts) else splits[best]
    score = (by_style[best] + CHARACTERS_WEIGHT * by_characters) / np.log(10)
    return Split(np.flatnonzero(odd).tolist(), float(score))


def odd_lines(lines: Sequence[Part], script: ScriptName) -> list[int]:
    """The lines of a page that seem to be in another hand than the rest."""
    split = widest_split(lines, script)
    return split.odd if split and split.score < table(f"hands-{script}")["lines"] else []


def odd_writings(writings: Sequence[Writing]) -> list[int]:
    """The pages, or the samples, that seem to be in another hand than the rest. One hand varies more between them."""
    script = writings[0].script
    split = widest_split([Part.of(each) for each in writings], script)
    return split.odd if split and split.score < table(f"hands-{script}")["pages"] else []
