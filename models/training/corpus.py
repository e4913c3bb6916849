"""A corpus folder: one subfolder a set, each with an `index.csv` of `file, writer, split`."""

import csv
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from models.cleaning.clean import clean
from models.cleaning.ink import Ink
from models.scripts import SCRIPTS
from models.training.split import Part, calibration_writers
from scanner.files import read_pages
from scanner.page import Page

OTHER_SCRIPT_SETS = ("sig-bengali", "sig-hindi")
"""These public sets are in scripts that have no row in the table, and do not say so in a `script` column."""
SHARED_WRITERS = ("iam", "ahawp", "digilets")
"""Sets whose names start alike and that number their writers alike."""


@dataclass(frozen=True)
class Document:
    """One image of the corpus."""

    set: str
    path: Path
    writer: str
    """Unique across the corpus."""
    part: Part
    name: str
    """The sheet that the image is, or was cut from."""
    script: str
    label: str
    """`genuine`, `forged` or `disguised` for a signature; empty for text."""
    row: dict[str, str] = field(compare=False)

    @property
    def is_whole_sheet(self) -> bool:
        """Say whether this is a typed sheet whose list gives the box of its signature, or none if it is unsigned."""
        return "x" in self.row

    @property
    def is_text(self) -> bool:
        """Say whether this is ordinary writing, and not a signature, a single letter or block letters."""
        return not (self.label or "form" in self.row or self.row.get("content") in ("capitals", "digits"))

    def page(self) -> Page:
        return next(iter(read_pages(self.path)))


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def collection_of(set_name: str) -> str:
    return next((start for start in SHARED_WRITERS if set_name.startswith(start)), set_name)


def _writer_of(set_name: str, row: dict[str, str]) -> str:
    """Name a writer uniquely across the corpus. An image whose writer is not known counts as a writer of its own."""
    return f"{collection_of(set_name)}/{row['writer'] or row['file']}"


def _script_of(set_name: str) -> str:
    if set_name in OTHER_SCRIPT_SETS:
        return "other"
    return next((name for name, script in SCRIPTS.items() if set_name.startswith(script.training_sets)), "")


def _sheet_of(row: dict[str, str]) -> str:
    return row.get("document") or row["file"]


def _calibration_writers(rows_by_set: dict[str, list[dict[str, str]]]) -> set[str]:
    sheets: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    of_signatures = set()
    for set_name, rows in rows_by_set.items():
        for row in rows:
            if row["split"] == "train":
                sheets[collection_of(set_name)][_writer_of(set_name, row)].add(_sheet_of(row))
            if row.get("label"):
                of_signatures.add(collection_of(set_name))
    chosen: set[str] = set()
    for collection, by_writer in sheets.items():
        sheet_counts = {writer: len(names) for writer, names in by_writer.items()}
        chosen |= calibration_writers(collection, sheet_counts, collection in of_signatures)
    return chosen


@cache
def _all_documents(corpus: Path) -> list[Document]:
    rows_by_set = {index.parent.name: read_table(index) for index in sorted(corpus.glob("*/index.csv"))}
    calibrating = _calibration_writers(rows_by_set)

    def document(set_name: str, row: dict[str, str]) -> Document:
        writer = _writer_of(set_name, row)
        return Document(
            set=set_name,
            path=corpus / set_name / row["file"],
            writer=writer,
            part="dev" if row["split"] != "train" else "calibrate" if writer in calibrating else "fit",
            name=_sheet_of(row),
            script=row.get("script") or _script_of(set_name),
            label=row.get("label", ""),
            row=row,
        )

    return [document(set_name, row) for set_name, rows in rows_by_set.items() for row in rows]


def documents(corpus: Path, part: Part) -> list[Document]:
    """List one part of the corpus. This is the only way to it, so every recipe reads the same split."""
    return [document for document in _all_documents(corpus) if document.part == part]


def ink_of(document: Document) -> Ink:
    """The document as the appliance cleans it. It may be refused."""
    return clean(document.page())
