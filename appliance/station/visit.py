"""One customer at the counter. It lives in memory only, until there is an answer to keep."""

import secrets
import threading
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from appliance.cheques import Cheque
from appliance.pictures import Outlines
from appliance.samples import Extraction, Original, PageAnalyses, PageRecord, Sample, first_page_with_writing
from appliance.station.states import (
    SIDES,
    Activity,
    Answered,
    Collecting,
    Interrupted,
    Refused,
    Side,
    State,
    Working,
    may_follow,
)
from appliance.store.bank.accounts import Account
from appliance.store.cases import Case
from appliance.store.people import Person
from models.edits import Edits
from models.evidence.light import Light
from models.evidence.opinion import Kind
from scanner.errors import SamehandError


@dataclass(eq=False)
class Part:
    """A file or a scan job. One that is refused is set aside with its pages, so that a box or a mode can save it."""

    originals: list[Original] = field(default_factory=list)
    edits: Edits = field(default_factory=dict)
    outcome: Extraction | SamehandError | None = None
    """It is None until the part has been analysed under its present edits."""
    pages: tuple[PageRecord, ...] = ()
    """Empty if the files cannot be decoded."""
    by_page: PageAnalyses = field(default_factory=dict)
    """These are the analyses of its pages so far, which an edit to one page leaves valid for the others."""
    is_broken_off: bool = False
    """A fault ended its scan, so the rest of the stack may follow."""

    @property
    def extraction(self) -> Extraction | None:
        return self.outcome if isinstance(self.outcome, Extraction) else None

    @property
    def problem(self) -> SamehandError | None:
        return self.outcome if isinstance(self.outcome, SamehandError) else None

    @property
    def sample(self) -> Sample:
        assert self.extraction
        return Sample(tuple(self.originals), self.extraction, self.edits)


class Presented(NamedTuple):
    """A cheque, with the account that it is drawn on."""

    cheque: Cheque
    account: Account


class PartPage(NamedTuple):
    """A page of one of a side's parts."""

    part: int
    page: int


@dataclass
class Visit:
    kind: Kind = "text"
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    clerk: str | None = None
    """None while only the buttons have been used."""
    state: State = field(default_factory=Collecting)
    against: Person | Presented | None = None
    """This is whose enrolled samples are used. A person may have known parts too, and a cheque has none."""
    parts: dict[Side, list[Part]] = field(default_factory=lambda: {side: [] for side in SIDES})
    """Each known part is a sample of its own. The questioned ones make one sample together."""
    one_hand: bool = False
    """The clerk has confirmed that the present samples are each in one hand."""
    tries: tuple[Case, ...] = ()
    """These are the cases that the visit has given, oldest first."""
    last_question: object = None
    """This is the `question` that the last of them answered."""
    cancel: threading.Event = field(default_factory=threading.Event)

    def enter(self, state: State) -> None:
        assert may_follow(self.state, state), (self.state, state)
        self.state = state

    def snapshot(self) -> "Visit":
        """Return a copy that a page can be drawn from while the work goes on."""
        return replace(self, parts={side: list(map(replace, parts)) for side, parts in self.parts.items()})

    @property
    def activity(self) -> Activity | None:
        state = self.state
        return state.activity if isinstance(state, Working) else None

    @property
    def case(self) -> Case | None:
        state = self.state
        return state.case if isinstance(state, Answered) else None

    @property
    def problem(self) -> SamehandError | None:
        state = self.state
        return state.problem if isinstance(state, Interrupted | Refused) else None

    @property
    def side(self) -> Side | None:
        """Where pages are arriving, or were until a fault."""
        state = self.state
        return state.side if isinstance(state, Working | Interrupted) else None

    @property
    def person(self) -> Person | None:
        return self.against if isinstance(self.against, Person) else None

    @property
    def presented(self) -> Presented | None:
        return self.against if isinstance(self.against, Presented) else None

    @property
    def question(self) -> object:
        """This is all that a comparison depends on. While it stays equal, there is no need for a new case."""
        samples = [[(tuple(part.originals), part.edits) for part in self.accepted(side)] for side in SIDES]
        return self.kind, self.against, self.one_hand, samples

    @property
    def last_case_id(self) -> int | None:
        return self.tries[-1].id if self.tries else None

    @property
    def earlier_red(self) -> Case | None:
        """This is an earlier try that lit red, and that waits for an examiner whatever came after it."""
        return next((each for each in self.tries[:-1] if each.light is Light.RED), None)

    @property
    def all_parts(self) -> list[Part]:
        return [part for side in SIDES for part in self.parts[side]]

    @property
    def empty(self) -> bool:
        return isinstance(self.state, Collecting) and not (self.against or self.all_parts or self.tries)

    def accepted(self, side: Side) -> list[Part]:
        return [part for part in self.parts[side] if part.extraction]

    def set_aside(self, side: Side) -> list[Part]:
        return [part for part in self.parts[side] if part.problem]

    def ready(self, side: Side) -> bool:
        has_writing = self.accepted(side) or (side == "known" and self.against)
        return bool(has_writing) and all(part.outcome for part in self.parts[side])

    @property
    def complete(self) -> bool:
        return all(map(self.ready, SIDES))

    @property
    def troubled(self) -> bool:
        return bool(self.problem or any(map(self.set_aside, SIDES)))

    @property
    def can_go_on(self) -> bool:
        """The work was stopped, and there are pages to go on with."""
        unread = any(not part.outcome for part in self.all_parts)
        has_pages = unread or self.complete or bool(self.side and self.ready(self.side))
        return isinstance(self.state, Interrupted) and has_pages

    @property
    def refusal(self) -> SamehandError | None:
        """This is why there is no answer, if there are questioned pages that an examiner could look at instead."""
        if isinstance(self.state, Refused):
            return self.state.problem
        if not (isinstance(self.state, Collecting) and any(part.pages for part in self.parts["questioned"])):
            return None
        lacking = (side for side in reversed(SIDES) if not self.ready(side))
        return next((part.problem for side in lacking for part in self.set_aside(side) if part.pages), None)

    @property
    def next_side(self) -> Side:
        """Where the scan button's sheet goes."""
        return self.side or ("questioned" if self.ready("known") else "known")

    def put(self, side: Side, parts: list[Part]) -> None:
        """Change a side's parts. The clerk's word for one hand was about the old ones."""
        self.parts[side], self.one_hand = parts, False

    def remove(self, part: Part) -> None:
        for side in SIDES:
            self.put(side, [each for each in self.parts[side] if each is not part])

    def compare_with(self, against: Person | Presented | None) -> None:
        """Put a person, an account or nobody on the known side. A cheque is read in its own way, so afresh."""
        if isinstance(against, Presented) != bool(self.presented):
            for part in self.parts["questioned"]:
                part.outcome = None
        self.against = against
        self.put("known", [])

    def change_kind(self, kind: Kind) -> None:
        """Have the same sheets looked at again in the other mode, in which there are no cheques."""
        self.kind, self.one_hand, self.against = kind, False, self.person
        for part in self.all_parts:
            part.outcome, part.edits = None, {}

    def places(self, side: Side) -> list[PartPage]:
        """List all the pages of a side that can be marked."""
        return [PartPage(at, page) for at, part in enumerate(self.parts[side]) for page in range(len(part.pages))]

    def outlines(self, side: Side, index: int, page: int) -> Outlines:
        """Return what the answer marks on a page of a part or, where it has none, what was found there."""
        part, case, used = self.parts[side][index], self.case, self.accepted(side)
        if not (case and part in used):
            return Outlines(tuple(part.pages[page].found))
        before = used[: used.index(part)]
        if side == "known":
            return case.outlines(1 + len(before), page)
        return case.outlines(0, sum(len(each.pages) for each in before) + page)

    def page_to_show(self, side: Side, index: int) -> int:
        """Return the first page of a part that holds a second hand, or else the first with writing."""
        pages = self.parts[side][index].pages
        doubted = (page for page in range(len(pages)) if self.outlines(side, index, page).other_hand)
        return next(doubted, first_page_with_writing(pages))

    def part_to_show(self, side: Side) -> int | None:
        """Return the part with a second hand, or else the writing in question or the latest known part."""
        used = [index for index, part in enumerate(self.parts[side]) if part.extraction]
        doubted = [index for index in used if self.outlines(side, index, self.page_to_show(side, index)).other_hand]
        return next(iter(doubted or (used[::-1] if side == "known" else used)), None)

    def stamp(self, side: Side, index: int) -> int:
        """Return a number that changes whenever a part's picture would."""
        part, page = self.parts[side][index], self.page_to_show(side, index)
        return abs(hash((*part.originals[:1], repr(part.pages), self.outlines(side, index, page))))
