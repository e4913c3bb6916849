"""The letters of the writers that the lexeme and character models learn from."""

from collections import defaultdict
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from tqdm import tqdm

from models.edits import PageEdits
from models.features.letters.sample import Letters, measure
from models.reading.layout import read
from models.scripts import ScriptName
from models.training.corpus import Document, documents, ink_of
from scanner.errors import UnusableInput

WRITERS_PER_SET = 200
SHEETS_PER_WRITER = 5


@dataclass(frozen=True, eq=False)
class SheetLetters:
    set: str
    writer: str
    parts: list[Letters]
    """Of each image that was cut from the sheet."""

    @property
    def letters(self) -> Letters:
        return Letters.join(self.parts)


def letters_of(document: Document) -> Letters:
    try:
        ink = ink_of(document)
    except UnusableInput:
        return Letters.none()
    if ink.script != document.script:
        return Letters.none()
    return measure(ink, read(ink, PageEdits()), PageEdits())


def sheets_of(corpus: Path, script: ScriptName, effort: float) -> list[SheetLetters]:
    """Without the writers kept for calibration, and without single words that are from no known sheet."""
    found: dict[str, dict[str, dict[str, list[Document]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    set_of: dict[tuple[str, str], str] = {}
    for document in documents(corpus, "fit"):
        whole_sheet = "document" in document.row or " " in (document.row.get("text") or " ")
        if document.script == script and not document.label and whole_sheet:
            # A sheet that is in two sets would pair with itself.
            own = set_of.setdefault((document.writer, document.name), document.set)
            if own == document.set:
                found[own][document.writer][document.name].append(document)
    chosen = [
        images
        for writers in found.values()
        for sheets in list(writers.values())[: max(ceil(WRITERS_PER_SET * effort), 8)]
        for images in list(sheets.values())[:SHEETS_PER_WRITER]
    ]
    return [
        SheetLetters(images[0].set, images[0].writer, [letters_of(image) for image in images])
        for images in tqdm(chosen, f"{script} letters", disable=None)
    ]
