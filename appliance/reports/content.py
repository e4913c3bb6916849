"""Everything that a case report says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from models.evidence.explanation import Panel
from models.evidence.found import Marks
from models.evidence.result import Result
from scanner.page import Raster


@dataclass(frozen=True)
class SampleFile:
    name: str
    original: bytes
    provenance: str = ""
    marks: Marks = field(default_factory=Marks)
    """What is outlined, with the pages counted within this file."""


@dataclass(frozen=True)
class Event:
    when: datetime
    who: str
    what: str


@dataclass(frozen=True)
class Conclusion:
    """The examiner's own."""

    who: str
    text: str
    blind: bool
    """It was given before the examiner saw the ratio."""


@dataclass(frozen=True, eq=False)
class CaseReport:
    result: Result
    questioned: Sequence[SampleFile]
    known: Sequence[SampleFile]
    issued: datetime
    reference: str = ""
    person: str = ""
    cheque: Mapping[str, str] = field(default_factory=dict)
    """These are the facts of a cheque and its mandate, by their labels."""
    site: str = ""
    chart: Sequence[Panel] = ()
    overlay: Raster | None = None
    edits: Sequence[str] = ()
    history: Sequence[Event] = ()
    notes: Sequence[str] = ()
    conclusion: Conclusion | None = None
    site_calibrated: bool = False
    clock_trusted: bool = True
