"""What a comparison gives back."""

from dataclasses import dataclass, field
from typing import Literal

from models.evidence.opinion import PROPOSITIONS, Kind, Opinion, opinion_of
from scanner.page import Raster

SOURCES = ("macro", "lexemes", "characters", "style")


@dataclass(frozen=True)
class Note:
    """Something that the reader of an answer must be told. The template is translated before it is filled."""

    topic: Literal[
        "more_writing",
        "mixed_known",
        "several_hands",
        "imitation",
        "copy",
        "plain",
        "another_signature",
        "odd_reference",
    ]
    template: str
    values: dict[str, int | str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.template.format(**self.values)


@dataclass(frozen=True)
class Result:
    log10_lr: float
    interval: tuple[float, float]
    sources: dict[str, float]
    """Each source's share of `log10_lr`. The shares add up to it."""
    model: str
    kind: Kind
    condition: str
    """The kind of sample, such as `latin-line`: the key to the error rates measured for it."""
    synthetic: bool = False
    notes: tuple[Note, ...] = ()

    @property
    def opinion(self) -> Opinion:
        return opinion_of(self.log10_lr)

    @property
    def propositions(self) -> tuple[str, str]:
        return PROPOSITIONS[self.kind]


@dataclass(frozen=True)
class Row:
    """One feature in a table of the papers' form."""

    feature: str
    questioned: float
    known: float
    distance: float
    log10_lr: float | None
    """The feature's own naive Bayes ratio, or None where it has none."""
    evidence: bool = True
    """False for what is shown but kept out of the answer."""


@dataclass(frozen=True, eq=False)
class Exhibit:
    """One occurrence of a letter or lexeme."""

    picture: Raster
    """RGB, with the skeleton drawn in."""
    sample: int
    """Which of the side's samples it is from."""
    page: int
    box: tuple[int, int, int, int]
    """In the pixels of `Page.grey`, as `PageEdits.rejected` takes it."""


@dataclass(frozen=True)
class Panel:
    """One part of the comparison chart: the macro features, a lexeme or a character."""

    source: str
    text: str
    rows: tuple[Row, ...]
    questioned: tuple[Exhibit, ...] = ()
    known: tuple[Exhibit, ...] = ()
