"""Everything that a case report says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from appliance.samples import Original
from models.edits import Edits
from models.evidence.explanation import Panel
from models.evidence.families import SiteCalibration
from models.evidence.found import Marks
from models.evidence.result import Result
from scanner.page import Raster


@dataclass(frozen=True)
class Event:
    when: datetime
    who: str
    what: str


@dataclass(frozen=True)
class Item:
    """A sample, as the report lists and shows it."""

    files: Sequence[Original]
    provenance: str = ""
    marks: Marks = field(default_factory=Marks)
    edits: Edits = field(default_factory=dict)
    received: Event | None = None
    """This is when and by whom it was stored, if it was."""


@dataclass(frozen=True)
class Conclusion:
    """An examiner's own, as a step of the scale with their reasons."""

    when: datetime
    who: str
    step: int
    reasons: str
    blind: bool
    """It was given before the examiner saw the ratio."""
    outdated: bool = False
    """The answer was worked out again after it."""


@dataclass(frozen=True, eq=False)
class CaseReport:
    result: Result
    items: Sequence[Item]
    """The questioned one comes first, and then the known ones."""
    issued: datetime
    reference: str = ""
    opened: Event | None = None
    person: str = ""
    cheque: Mapping[str, str] = field(default_factory=dict)
    """These are the facts of a cheque and its mandate, by their labels."""
    recognised: Sequence[str] = ()
    """These are the names of the signatories whose signatures were found on the cheque."""
    site: str = ""
    chart: Sequence[Panel] = ()
    """The weightiest panels come first."""
    overlay: Raster | None = None
    history: Sequence[Event] = ()
    notes: Sequence[Event] = ()
    conclusions: Sequence[Conclusion] = ()
    """The oldest comes first. Its author is the examiner, and anyone else is a reviewer."""
    calibration: SiteCalibration | None = None
    """This is the site's own, if one was in force."""
    clock_trusted: bool = True

    @property
    def labelled_items(self) -> dict[str, Item]:
        """These are the items by the labels that the report gives them: Q, K1, K2 and so on."""
        return {f"K{position}" if position else "Q": item for position, item in enumerate(self.items)}
