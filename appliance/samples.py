"""A sample as the counter holds it: its files, what the operator said about it, and what the models made of it."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from models.edits import Edits, PageEdits
from models.evidence.opinion import Kind
from scanner.errors import UnusableInput
from scanner.files import MAX_BYTES, read_sample
from scanner.page import Box, Page

PROVENANCE = {
    "witnessed": "Witnessed",
    "collected": "Collected",
    "original": "Original",
    "copy": "Copy",
    "consent": "Consent given",
}


@dataclass(frozen=True)
class Original:
    """A file as it was uploaded or scanned, byte for byte."""

    name: str
    content: bytes = field(repr=False)

    @classmethod
    def read(cls, path: Path) -> "Original":
        try:
            with path.open("rb") as file:
                # One byte past the limit is enough for the decoder to refuse it.
                return cls(path.name.encode(errors="replace").decode(), file.read(MAX_BYTES + 1))
        except OSError as error:
            raise UnusableInput(
                "{path} cannot be read: {why}. Check the name.", path=path, why=error.strerror
            ) from None

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


class Repeat(UnusableInput):
    """A file holds writing that has been given already, which must not count twice."""


def repeat_of(earlier: Original) -> Repeat:
    return Repeat("It repeats {name}, and counts only once. Give other writing.", name=earlier.name)


def pages_of(originals: Iterable[Original]) -> Iterator[Page]:
    return read_sample(original.content for original in originals)


@dataclass(frozen=True)
class Provenance:
    """How a sample was obtained. A field is empty where that was not recorded."""

    written_on: str = ""
    obtained: Literal["witnessed", "collected", ""] = ""
    medium: Literal["original", "copy", ""] = ""
    consent: bool = False

    @property
    def labels(self) -> list[str]:
        said = (self.obtained, self.medium, "consent" if self.consent else "")
        return [PROVENANCE[each] for each in said if each]


@dataclass(frozen=True)
class Confirmation:
    """The conclusion on which a case's questioned signature became a reference. The case may since have been erased."""

    case_id: int
    examiner: str
    concluded: str
    """This is when the examiner gave the conclusion."""


@dataclass(frozen=True)
class PageRecord:
    """What the screens need to know of a page, in the pixels of `Page.grey`."""

    width: int
    height: int
    found: Sequence[Box] = ()
    """Where the signatures lie, or the writing."""


class PageAnalysis(NamedTuple):
    """What the models made of one page on its own."""

    profile: bytes
    """It is empty if the page has no writing."""
    words: bytes | None = None


PageAnalyses = Mapping[str, PageAnalysis]
"""Each key is a digest of all that the analysis depends on: the page, its edits, the kind and the model."""


@dataclass(frozen=True)
class Extraction:
    """What is kept of a sample's analysis. It can be made again from the originals."""

    kind: Kind
    script: str
    synthetic: bool
    model: str
    """The extraction version that made it."""
    pages: tuple[PageRecord, ...]
    profile: bytes = field(repr=False)
    words: bytes | None = field(default=None, repr=False)
    """The index for word spotting."""
    by_page: PageAnalyses = field(default_factory=dict, repr=False)
    """With these, a change to one page needs no new analysis of the others."""


@dataclass(frozen=True)
class Sample:
    originals: tuple[Original, ...]
    extraction: Extraction
    edits: Edits = field(default_factory=dict)
    provenance: Provenance = Provenance()
    source: str | None = None
    """This is a digest of the file, and the part of it, that a known sample was taken from."""

    @property
    def digests(self) -> tuple[str, ...]:
        return tuple(original.sha256 for original in self.originals)

    @property
    def size(self) -> int:
        return len(self.extraction.profile) + sum(len(original.content) for original in self.originals)


def edits_to_json(edits: Edits) -> dict[str, Any]:
    return {str(page): asdict(each) for page, each in sorted(edits.items()) if each != PageEdits()}


def edits_from_json(given: Mapping[str, Any]) -> Edits:
    return {
        int(page): PageEdits(
            crop=tuple(each["crop"]) if each["crop"] else None,
            masks=tuple(map(tuple, each["masks"])),
            transcript=each["transcript"],
            lexicon=tuple(each["lexicon"]),
            rejected=tuple(map(tuple, each["rejected"])),
            alone=each.get("alone", False),
            boxes=tuple(map(tuple, each.get("boxes", ()))),
            added=each.get("added", False),
        )
        for page, each in given.items()
    }


def first_page_with_writing(pages: Sequence[PageRecord]) -> int:
    """Return the index of the page to show for a sample."""
    return next((number for number, page_record in enumerate(pages) if page_record.found), 0)
