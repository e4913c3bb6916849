"""One customer at the counter. It lives in memory only, until there is an answer to keep."""

import secrets
import threading
from dataclasses import dataclass, field
from typing import Literal

from appliance.cheques import Cheque
from appliance.pictures import Outlines
from appliance.samples import Extraction, Original, PageRecord, Sample, first_page_with_writing
from appliance.store.bank.accounts import Account
from appliance.store.cases import Case
from appliance.store.people import Person
from models.edits import Edits
from models.evidence.opinion import Kind
from scanner.errors import SamehandError, UnusableInput

Side = Literal["known", "questioned"]
Activity = Literal["scanning", "analysing", "comparing"]


@dataclass
class Part:
    """A file or a scan job. It keeps its pages when it is refused, so that a box or another mode can save it."""

    originals: list[Original] = field(default_factory=list)
    edits: Edits = field(default_factory=dict)
    extraction: Extraction | None = None
    problem: SamehandError | None = None
    pages: tuple[PageRecord, ...] = ()
    """Empty if the files cannot be decoded."""

    @property
    def sample(self) -> Sample:
        assert self.extraction
        return Sample(tuple(self.originals), self.extraction, self.edits)


def _position(side: Side, index: int) -> int:
    """Return a part's position among the samples of the visit's case."""
    return index + 1 if side == "known" else 0


@dataclass
class Visit:
    kind: Kind = "text"
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    clerk: str | None = None
    """None while only the buttons have been used."""
    person: Person | None = None
    cheque: Cheque | None = None
    account: Account | None = None
    """With its `cheque`, this takes the place of a person and of known parts."""
    parts: dict[Side, list[Part]] = field(default_factory=lambda: {"known": [], "questioned": []})
    """Each known part is a sample of its own. There is at most one questioned part."""
    activity: Activity | None = None
    side: Side | None = None
    """Where the activity is, or where a scanner fault interrupted it."""
    progress: tuple[int, float] = (0, 0.0)
    problem: SamehandError | None = None
    one_hand: bool = False
    """The clerk has confirmed that the present samples are each in one hand."""
    case: Case | None = None
    """The answer for the samples as they are now."""
    last_case_id: int | None = None
    cancel: threading.Event = field(default_factory=threading.Event)

    @property
    def empty(self) -> bool:
        return not (self.person or self.account or self.activity or self.problem or any(self.parts.values()))

    def ready(self, side: Side) -> bool:
        parts = self.parts[side]
        return bool(parts or (side == "known" and (self.person or self.account))) and all(
            part.extraction for part in parts
        )

    def set_cheque(self, cheque: Cheque | None, account: Account | None) -> None:
        """Begin or stop judging against an account. A cheque is read in its own way, so it is analysed again."""
        if (account is None) != (self.account is None):
            for part in self.parts["questioned"]:
                part.extraction = part.problem = None
        self.cheque, self.account = cheque, account

    def outlines(self, side: Side, index: int, page: int) -> Outlines:
        """Return what the answer marks on a page of a part or, until there is an answer, what was found there."""
        if self.case:
            return self.case.outlines(_position(side, index), page)
        return Outlines(tuple(self.parts[side][index].pages[page].found))

    def page_to_show(self, side: Side, index: int) -> int:
        if self.case:
            return self.case.page_to_show(_position(side, index))
        return first_page_with_writing(self.parts[side][index].pages)

    def stamp(self, side: Side, index: int) -> int:
        """Return a number that changes whenever a part's picture would."""
        part, page = self.parts[side][index], self.page_to_show(side, index)
        return abs(hash((*part.originals[:1], repr(part.pages), self.outlines(side, index, page))))

    @property
    def complete(self) -> bool:
        return self.ready("known") and self.ready("questioned")

    @property
    def troubled(self) -> bool:
        return bool(self.problem or any(part.problem for parts in self.parts.values() for part in parts))

    @property
    def pair_refused(self) -> bool:
        """Each side could be judged, but not the two together."""
        return self.complete and isinstance(self.problem, UnusableInput)

    @property
    def interrupted(self) -> bool:
        """A fault or Cancel stopped the work, and there are pages to go on with."""
        parts = [*self.parts["known"], *self.parts["questioned"]]
        unread = any(not (part.extraction or part.problem) for part in parts)
        stopped = unread or self.complete or bool(self.side and self.ready(self.side))
        return stopped and not (self.activity or self.case or self.pair_refused)

    @property
    def next_side(self) -> Side:
        """Where the scan button's sheet goes."""
        return self.side or ("questioned" if self.ready("known") else "known")
