"""A corpus folder: one subfolder a set, each with an `index.csv` of `file, writer, split`."""

import csv
import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from models.cleaning.clean import clean
from models.cleaning.ink import Ink
from scanner.files import read_pages
from scanner.page import Page

SCRIPTS = {
    "latin": ("iam", "csafe", "cedar"),
    "arabic": ("icfhr2012", "khatt", "ahawp", "ahdb", "hmbd"),
    "other": ("sig-bengali", "sig-hindi"),
}
"""The scripts of the public sets, by the start of their names. Any other set names its own in a `script` column."""
SHARED_WRITERS = ("iam", "ahawp")
"""Sets whose names start alike and that number their writers alike."""
UNSEEN_SETS = ("csafe", "ahawp")
"""No network trains on these, so that they show what a new site will see."""
HELD_OUT_SHARE = 0.4
"""Of a collection's writers with several documents, the share kept from the networks to calibrate on."""
HELD_OUT_MOST = 150


@dataclass(frozen=True)
class Document:
    """One image of the corpus."""

    set: str
    path: Path
    writer: str
    """Unique across the corpus."""
    split: str
    name: str
    """The sheet that the image is, or was cut from."""
    script: str
    label: str
    """`genuine`, `forged` or `disguised` for a signature; empty for text."""
    held_out: bool
    """The writer is a `train` writer kept for calibration."""
    row: dict[str, str] = field(compare=False)

    def page(self) -> Page:
        return next(iter(read_pages(self.path)))


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def collection_of(set_name: str) -> str:
    return next((start for start in SHARED_WRITERS if set_name.startswith(start)), set_name)


def _held_out(sheets: dict[str, set[str]]) -> set[str]:
    """Writers with one sheet give no same-writer pair, so they serve the networks better than the calibration."""
    several = [writer for writer, names in sheets.items() if len(names) > 1]
    several.sort(key=lambda writer: hashlib.sha256(writer.encode()).digest())
    return set(several[: min(round(HELD_OUT_SHARE * len(several)), HELD_OUT_MOST)])


@cache
def _all_documents(corpus: Path) -> list[Document]:
    listed = [
        (
            index.parent.name,
            row,
            f"{collection_of(index.parent.name)}/{row['writer']}",
            row.get("document") or row["file"],
        )
        for index in sorted(corpus.glob("*/index.csv"))
        for row in read_table(index)
        if row["writer"]
    ]
    sheets: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for set_name, row, writer, name in listed:
        if row["split"] == "train":
            sheets[collection_of(set_name)][writer].add(name)
    held_out = {
        writer
        for collection, writers in sheets.items()
        for writer in (writers if collection in UNSEEN_SETS else _held_out(writers))
    }
    return [
        Document(
            set=set_name,
            path=corpus / set_name / row["file"],
            writer=writer,
            split=row["split"],
            name=name,
            script=row.get("script") or next((s for s, starts in SCRIPTS.items() if set_name.startswith(starts)), ""),
            label=row.get("label", ""),
            held_out=writer in held_out,
            row=row,
        )
        for set_name, row, writer, name in listed
    ]


def documents(corpus: Path, split: str = "train") -> list[Document]:
    return [document for document in _all_documents(corpus) if document.split == split]


def ink_of(document: Document) -> Ink:
    """The document as the appliance cleans it. It may be refused."""
    return clean(document.page())
