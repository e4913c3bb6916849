"""Reads a page: its lines, words and characters, and their text. Boxes are in the pixels of `Ink.mask`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.cleaning.ink import Ink
from models.edits import PageEdits
from models.reading.alphabet import SPACE, text_of
from models.reading.ctc import best_path
from models.reading.recogniser import Recognised, recognise
from models.reading.routes import Lexicon, map_transcript
from models.reading.segmenting.cuts import characters_of, cut
from models.reading.segmenting.gaps import Clusters, clusters_of, wide_gaps, word_gap_odds
from models.reading.segmenting.lines import LineImage, find_lines
from models.reading.segmenting.words import Span, spans_of
from models.reading.strip import course_of
from models.runtime import Floats, table
from models.scripts import ScriptName, readable_scripts
from scanner.errors import UnusableInput
from scanner.page import Box

GLYPH = np.dtype(
    [
        ("kind", np.intp),  # the index in the script's letter_classes
        ("word", np.intp),  # the index in Layout.words
        ("confidence", np.float32),
        ("box", np.intp, 4),
        ("middle", np.float32),  # the row of the line's middle there
        ("spread", np.float32),  # of its line, as in strip.Course
        ("slant", np.float32),
    ]
)


@dataclass(frozen=True, eq=False)
class Word:
    box: Box
    text: str
    frames: Floats
    """What the recogniser made of it, kept for word spotting."""


@dataclass(frozen=True, eq=False)
class Line:
    box: Box
    words: tuple[Word, ...]
    """In reading order."""

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words if word.text)


@dataclass(frozen=True, eq=False)
class Layout:
    lines: tuple[Line, ...]
    confidence: float
    """The mean probability of the letters in the free reading, whatever the operator typed; 0 if there are none."""
    glyphs: NDArray
    """A `GLYPH` record for each character, in reading order."""
    owner: NDArray[np.uint16]
    """For each pixel, one more than the index of its glyph; 0 for none."""

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


def _boxes(xs: NDArray, ys: NDArray, starts: NDArray, ends: NDArray) -> NDArray[np.intp]:
    """Of each run of pixels."""
    bounds = np.column_stack([starts, ends]).ravel()
    points = np.array([np.append(xs, 0), np.append(ys, 0)])
    low, high = (extreme.reduceat(points, bounds, axis=1)[:, ::2] for extreme in (np.minimum, np.maximum))
    return np.vstack([low, high - low + 1]).T


def hull_box(boxes: NDArray) -> Box:
    """The smallest box around several."""
    (x, y), (right, bottom) = boxes[:, :2].min(0).tolist(), (boxes[:, :2] + boxes[:, 2:]).max(0).tolist()
    return x, y, right - x, bottom - y


def inked(spans: list[Span], along: NDArray) -> tuple[list[Span], NDArray[np.intp], NDArray[np.float64]]:
    """The words that hold ink, with the run of the sorted columns `along` that each holds, and its extent."""
    runs = np.searchsorted(along, [(span.left, span.right) for span in spans]).reshape(-1, 2)
    has_ink = runs[:, 1] > runs[:, 0]
    runs = runs[has_ink]
    extents = along[runs - np.arange(2)] + [-1e-4, 1e-4]
    return [span for span, kept in zip(spans, has_ink, strict=True) if kept], runs, extents


def _lay_out(
    line: Recognised, clusters: Clusters, spans: list[Span], script: ScriptName
) -> tuple[Line, NDArray, NDArray[np.intp]] | None:
    """The line, its glyphs, and the column, row and glyph of each of their pixels."""
    order = np.argsort(clusters.along, kind="stable")
    x, y = line.image.box[:2]
    along, xs, ys = clusters.along[order], clusters.xs[order] + x, clusters.ys[order] + y
    spans, runs, extents = inked(spans, along)
    if not spans:
        return None
    boxes = _boxes(xs, ys, *runs.T)
    words = tuple(
        Word(tuple(box), text_of(span.spelling.labels, script), line.frames[slice(*span.frames)])
        for box, span in zip(boxes.tolist(), spans, strict=True)
    )
    characters = characters_of(spans, script)
    starts, ends = np.searchsorted(along, cut(characters, extents, clusters, line.strip, table(f"prototypes-{script}")))
    sizes = np.maximum(ends - starts, 0)
    glyphs = np.empty(len(starts), GLYPH)
    glyphs["kind"], glyphs["word"] = characters.kind, characters.word
    glyphs["confidence"] = np.exp(characters.ln_p) * (sizes > 0)
    glyphs["box"] = _boxes(xs, ys, np.minimum(starts, len(xs) - 1), ends)
    glyphs["middle"] = line.course.centre[glyphs["box"][:, 0] + glyphs["box"][:, 2] // 2 - x] + y
    glyphs["spread"], glyphs["slant"] = line.course.spread, line.course.slant
    glyph = np.repeat(np.arange(len(sizes)), sizes)
    held = np.arange(len(glyph)) + (starts - sizes.cumsum() + sizes)[glyph]
    return Line(hull_box(boxes), words), glyphs, np.array([xs[held], ys[held], glyph])


def _unread_line(image: LineImage, script: ScriptName) -> Line:
    """A line that is cut into words at its wide gaps. The words have no text."""
    clusters = clusters_of(image.mask, course_of(image.mask, script))
    order = np.argsort(clusters.along, kind="stable")
    cuts = np.unique([0, *np.searchsorted(clusters.along[order], wide_gaps(clusters)), len(order)])
    boxes = _boxes(clusters.xs[order] + image.box[0], clusters.ys[order] + image.box[1], cuts[:-1], cuts[1:])
    return Line(hull_box(boxes), tuple(Word(tuple(box), "", np.empty((0, 0), np.float32)) for box in boxes.tolist()))


def read(ink: Ink, edits: PageEdits) -> Layout:
    """Read by the operator's transcript if there is one, else by the lexicon if there is one, else freely.

    In a script that has no recogniser, the lines and words are found but there is no text and there are no characters.
    """
    script, owner = ink.script, np.zeros(ink.mask.shape, np.uint16)
    if script not in readable_scripts():
        if (edits.transcript or "").strip() or edits.lexicon:
            raise UnusableInput(
                "Letters in this script are not read, so a transcript or lexicon is of no use. Clear it."
            )
        return Layout(
            tuple(_unread_line(image, script) for image in find_lines(ink.mask)), 0.0, np.empty(0, GLYPH), owner
        )
    recognised = recognise(find_lines(ink.mask), script)
    if not recognised:
        return Layout((), 0.0, np.empty(0, GLYPH), owner)
    spellings = [best_path(line.frames) for line in recognised]
    chances = np.exp(np.concatenate([spelling.ln_p[spelling.labels != SPACE] for spelling in spellings]))
    transcript = (edits.transcript or "").strip()
    if transcript:
        spellings = map_transcript(transcript, [line.frames for line in recognised], script)
    lexicon = Lexicon(() if transcript else edits.lexicon, script)
    clustered = [clusters_of(line.image.mask, line.course) for line in recognised]
    lines: list[Line] = []
    glyphs = [np.empty(0, GLYPH)]
    for line, spelling, clusters, odds in zip(
        recognised, spellings, clustered, word_gap_odds(clustered, script), strict=True
    ):
        spans = spans_of(spelling, line.frames, clusters.gaps, odds, told=bool(transcript))
        if laid := _lay_out(line, clusters, [lexicon.correct(span, line.frames) for span in spans], script):
            found, its_glyphs, (xs, ys, glyph) = laid
            owner[ys, xs] = glyph + 1 + sum(map(len, glyphs))
            its_glyphs["word"] += sum(len(earlier.words) for earlier in lines)
            lines.append(found)
            glyphs.append(its_glyphs)
    return Layout(tuple(lines), float(chances.mean()) if len(chances) else 0.0, np.concatenate(glyphs), owner)
