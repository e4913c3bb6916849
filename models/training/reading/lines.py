"""Straightened lines with their text, from whichever sets have line, word or whole-image labels."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from models.reading.alphabet import spell
from models.reading.segmenting.lines import find_lines
from models.reading.strip import course_of, straighten
from models.scripts import ScriptName
from models.training.corpus import Document, documents, read_table
from scanner.page import Box, Raster

STRUCK_OUT = frozenset("#@")
PAGES_PER_WRITER = 12
LONE_WORD_SHARE = 0.15
"""Of boxed words, the share also straightened alone, as a word with no page will be."""


@dataclass(frozen=True, eq=False)
class Example:
    strip: Raster
    text: str


def example_of(mask: Raster, text: str, script: ScriptName) -> Example:
    return Example(straighten(mask, course_of(mask, script)), spell(text, script))


def seen_documents(corpus: Path, script: ScriptName) -> list[Document]:
    """What the networks may learn from."""
    by_writer = defaultdict(list)
    for document in documents(corpus, "fit"):
        if document.script == script and not document.label:
            by_writer[document.set, document.writer].append(document)
    return [
        document
        for written in by_writer.values()
        for document in (written[:PAGES_PER_WRITER] if boxes(written[0], "lines") else written)
    ]


@cache
def _table(path: Path, key: str) -> dict[str, list[dict[str, str]]]:
    rows = defaultdict(list)
    for row in read_table(path) if path.exists() else ():
        rows[row[key]].append(row)
    return dict(rows)


def _set_folder(document: Document) -> Path:
    return document.path.parents[len(Path(document.row["file"]).parts) - 1]


def boxes(document: Document, of: str) -> list[tuple[Box, dict[str, str]]]:
    """The labelled `lines` or `words` of a page, where its set has them."""
    rows = _table(_set_folder(document) / f"{of}.csv", "document").get(document.name, [])
    return [((int(row["x"]), int(row["y"]), int(row["w"]), int(row["h"])), row) for row in rows]


def prompt(document: Document) -> str:
    """The text that the writer copied, where the set gives it."""
    key = "text_id" if "text_id" in document.row else "prompt"
    if key not in document.row:
        return ""
    rows = _table(_set_folder(document) / "prompts.csv", key).get(document.row[key])
    return rows[0]["text"] if rows else ""


def thresholded_mask(document: Document) -> Raster:
    return np.asarray(cv2.threshold(document.page().grey, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1], np.uint8)


def _cut(parts: np.ndarray, areas: np.ndarray, box: Box) -> Raster:
    """The ink in a box, without the ends of strokes that reach in from other lines."""
    x, y, width, height = box
    inside = parts[max(y, 0) : y + height, max(x, 0) : x + width]
    own = np.bincount(inside[inside > 0], minlength=len(areas)) > 0.35 * areas
    return (own * np.uint8(255)).take(inside)


def _without_scraps(mask: Raster) -> Raster:
    """A line crop without the bits of its neighbours that lie on its upper and lower edges."""
    _, parts, stats, centres = cv2.connectedComponentsWithStats(mask)
    top, height, area = stats[1:, 1], stats[1:, 3], stats[1:, 4]
    middle = np.average(centres[1:, 1], weights=area)
    on_edge = (top == 0) | (top + height == len(mask))
    scrap = on_edge & (np.abs(centres[1:, 1] - middle) > 0.3 * len(mask)) & (height < 0.25 * len(mask))
    return (np.r_[False, ~scrap] * np.uint8(255))[np.asarray(parts, np.intp)]


def _transcript(document: Document) -> list[str]:
    """A line for each line of the image. Letters written alone in boxes are unlike those of running text."""
    text = "" if "form" in document.row else document.row.get("text") or ""
    return [line.strip() for line in text.splitlines() if line.strip()]


def labelled_images(document: Document, random: np.random.Generator) -> Iterator[tuple[Raster, str]]:
    if lines := boxes(document, "lines"):
        _, parts, stats, _ = cv2.connectedComponentsWithStats(thresholded_mask(document))
        words = [word for word in boxes(document, "words") if len(word[1]["text"]) > 1]
        for box, row in lines + [word for word in words if random.random() < LONE_WORD_SHARE]:
            yield _cut(parts, stats[:, cv2.CC_STAT_AREA], box), row["text"]
    elif len(texts := _transcript(document)) == 1:
        yield _without_scraps(thresholded_mask(document)) if " " in texts[0] else thresholded_mask(document), texts[0]
    elif texts and len(found := find_lines(thresholded_mask(document))) == len(texts):
        yield from zip((line.mask for line in found), texts, strict=True)


def transcribed_lines(corpus: Path, script: ScriptName) -> int:
    return sum(
        len(boxes(document, "lines")) or sum(" " in text for text in _transcript(document))
        for document in seen_documents(corpus, script)
    )


def written_examples(corpus: Path, script: ScriptName, random: np.random.Generator) -> list[Example]:
    return [
        example_of(mask, text, script)
        for document in seen_documents(corpus, script)
        for mask, text in labelled_images(document, random)
        if mask.any() and spell(text, script) and not STRUCK_OUT & set(text)
    ]


def _runs(words: list[str], length: int = 5) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + length]) for start in range(max(len(words) - length + 1, 1))}


def sentences(corpus: Path, script: ScriptName) -> list[str]:
    """Distinct lines of text: the transcripts, and each set's `text.txt` but for what dev writers wrote."""
    seen = seen_documents(corpus, script)
    lines = [row["text"] for document in seen for _, row in boxes(document, "lines")]
    lines += [line for document in seen for line in _transcript(document)]
    kept_apart: set[tuple[str, ...]] = set()
    for document in documents(corpus, "dev"):
        kept_apart |= _runs(spell(document.row.get("text", ""), script).split())
    for path in sorted({_set_folder(document) / "text.txt" for document in seen}):
        if path.exists():
            more = path.read_text(encoding="utf-8").splitlines()
            lines += [line for line in more if not _runs(spell(line, script).split()) & kept_apart]
    return sorted({spell(line, script) for line in lines} - {""})
