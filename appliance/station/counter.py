"""What the kiosk and the buttons do. The lamps are always worked out from the present visit, so none outlives it."""

import logging
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Literal, Protocol

from appliance.cheques import Cheque
from appliance.samples import Original
from appliance.settings import Settings
from appliance.station import filing, intake
from appliance.station.states import SIDES, Answered, Collecting, Interrupted, Refused, Side, State, Working
from appliance.station.visit import Part, Presented, Visit
from appliance.store import cases, people
from appliance.store.bank import accounts, refusals
from appliance.store.database import Conflict, NotFound
from appliance.work.editing import crop_to_boxes
from appliance.work.service import Service
from appliance.workers import Workers
from firmware.panel import Panel
from models.edits import PageEdits
from models.evidence.light import Light
from models.evidence.opinion import Kind
from scanner.devices import Progress, Scanner
from scanner.devices.faults import Cancelled, cancelled
from scanner.errors import SamehandError, ScannerFault, UnusableInput
from scanner.page import Box

UNFINISHED_VISIT_FACTOR = 5
"""An unfinished visit is kept this many times longer than a result, since the customer may be writing."""
ANALYSING = Working("analysing")

Step = Callable[[Visit, State], None]
"""A change to a visit, which is also told the state that the visit was in before the work began."""


class CounterHost(Protocol):
    """What the counter needs of the device that it stands in."""

    settings: Settings
    panel: Panel
    counter_worker: Workers

    @property
    def service(self) -> Service: ...

    @property
    def starting(self) -> bool: ...

    @property
    def working(self) -> bool: ...

    def scan(
        self, scanner: Scanner, progress: Progress, cancel: threading.Event, before: int
    ) -> Iterator[Original]: ...


class Counter:
    """Holds the present visit, and works on it in a background thread."""

    def __init__(self, host: CounterHost) -> None:
        self._host = host
        self._changed = threading.Condition()
        self._timer: threading.Timer | None = None
        self.visit = Visit()
        self.version = 0

    @property
    def service(self) -> Service:
        """Return the service with the counter's own worker, so that no customer waits behind the desk or the API."""
        return replace(self._host.service, workers=self._host.counter_worker)

    def publish_state(self) -> None:
        """Bring the lamps, the screens and the time until clearing into line with the visit."""
        with self._changed:
            visit, panel = self.visit, self._host.panel
            panel.signature_mode(visit.kind == "signature")
            if visit.activity or self._host.starting:
                panel.busy()
            elif visit.case:
                panel.opinion(visit.case.light.value)
            elif visit.troubled or not self._host.working:
                panel.fault()
            else:
                panel.ready()
            self.version += 1
            self._changed.notify_all()
            self.restart_clear_timer()

    def restart_clear_timer(self) -> None:
        with self._changed:
            if self._timer:
                self._timer.cancel()
            if not (self.visit.empty or self.visit.activity):
                seconds = self._host.settings.counter.clear_seconds * (
                    1 if self.visit.case else UNFINISHED_VISIT_FACTOR
                )
                self._timer = threading.Timer(seconds, self.clear, [self.visit])
                self._timer.daemon = True
                self._timer.start()

    def wait(self, version: int, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.version != version, seconds)

    def wait_until_idle(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.visit.activity, seconds)

    @contextmanager
    def locked_visit(self) -> Iterator[Visit]:
        """Yield the visit, which nobody clears or starts work on until the block ends."""
        with self._changed:
            yield self.visit

    def clear(self, only: Visit | None = None) -> None:
        with self._changed:
            if only is None or only is self.visit:
                self.visit.cancel.set()
                self.visit = Visit(self.visit.kind)
                self.publish_state()

    def cancel(self) -> None:
        self.visit.cancel.set()

    def forget_erased(self) -> None:
        """Take a person, account or case that has just been erased off the screen."""
        visit = self.visit
        try:
            with self._host.service.store.reading() as db:
                if visit.person:
                    people.get(db, visit.person.id)
                account = visit.presented.account if visit.presented else None
                if account and accounts.get(db, account.id).signatories != account.signatories:
                    self.clear(visit)
                for case in visit.tries:
                    cases.summary(db, case.id)
        except NotFound:
            self.clear(visit)

    def _move(self, visit: Visit, state: State) -> None:
        with self._changed:
            visit.enter(state)
            self.publish_state()

    def _begin(self, clerk: str | None, step: Step, working: Working = ANALYSING) -> None:
        """Take the old answer down, then do `step` and all that follows from it in the background."""
        with self._changed:
            visit, before = self.visit, self.visit.state
            if visit.activity:
                raise Conflict("The counter is still working. Wait, or cancel.")
            visit.clerk = clerk if visit.empty else visit.clerk or clerk
            visit.cancel.clear()
            self._move(visit, working)
        threading.Thread(target=self._work, args=(visit, step, before), daemon=True).start()

    def _work(self, visit: Visit, step: Step, before: State) -> None:
        """Do a step, and leave the visit in the state that it leads to, whatever goes wrong."""
        after: State
        try:
            self.service.check_health()
            step(visit, before)
            after = self._settle(visit)
        except Cancelled:
            after = Interrupted() if visit.all_parts or visit.against else Collecting()
        except ScannerFault as fault:
            after = Interrupted(fault, visit.side)
        except SamehandError as error:
            after = Interrupted(error)
        except Exception:
            logging.getLogger(__name__).exception("The counter's work failed")
            after = Interrupted(
                SamehandError("Something went wrong inside samehand. Try again, and report it if it stays.")
            )
        self._move(visit, after)

    def _settle(self, visit: Visit) -> State:
        """Analyse whatever is unread, and compare if both sides are then there."""
        for side in SIDES:
            for part in visit.parts[side]:
                part.is_broken_off = False
                if not (part.outcome or visit.cancel.is_set()):
                    intake.analyse(self._host.counter_worker, self.service.store, visit, visit.parts[side], part)
        if visit.cancel.is_set():
            raise cancelled()
        if not visit.complete:
            return Collecting()
        if visit.question == visit.last_question:
            return Answered(visit.tries[-1])
        self._move(visit, Working("comparing"))
        try:
            with refusals.counted(self.service.store):
                case = filing.answer(self.service, visit)
        except UnusableInput as refusal:
            return Refused(refusal)
        visit.tries, visit.last_question = (*visit.tries, case), visit.question
        return Answered(case)

    def upload(self, clerk: str, side: Side, originals: Sequence[Original]) -> None:
        def step(visit: Visit, before: State) -> None:
            replaced = intake.replaced_by_new_pages(visit, side, before)
            kept = [part for part in visit.parts[side] if part not in replaced]
            visit.put(side, [*kept, *(Part([original]) for original in originals)])

        with self._changed:
            intake.check_room(self.visit, side, len(originals))
            self._begin(clerk, step, Working("analysing", side))

    def scan(self, clerk: str | None, side: Side, scanner: Scanner) -> None:
        with self._changed:
            intake.check_room(self.visit, side, 1)
            self._begin(
                clerk, lambda visit, before: self._scan(visit, before, side, scanner), Working("scanning", side)
            )

    def _scan(self, visit: Visit, before: State, side: Side, scanner: Scanner) -> None:
        """Scan a job as a new part, or as the rest of one that a fault broke off. If no page comes, nothing changes."""
        replaced, part = intake.replaced_by_new_pages(visit, side, before), Part()
        if isinstance(before, Interrupted) and (begun := [each for each in visit.accepted(side) if each.is_broken_off]):
            replaced, part = [*replaced, begun[0]], replace(begun[0], originals=list(begun[0].originals))
        kept = [each for each in visit.parts[side] if each not in replaced]
        faults: list[ScannerFault] = []
        with closing(self._arriving(visit, side, part, scanner, faults)) as pages:
            intake.analyse(self._host.counter_worker, self.service.store, visit, kept, part, pages)
        if part.originals:
            part.is_broken_off = bool(faults)
            visit.put(side, [*kept, part])
        if faults:
            raise faults[0]

    def _arriving(
        self, visit: Visit, side: Side, part: Part, scanner: Scanner, faults: list[ScannerFault]
    ) -> Generator[Original, None, None]:
        """Yield a part's pages as they are scanned, so that each is analysed while the next is. A fault ends them."""

        def progress(page: int, done: float) -> None:
            if (state := Working("scanning", side, page, int(done * 10) / 10)) != visit.state:
                self._move(visit, state)

        yield from list(part.originals)
        try:
            for original in self._host.scan(scanner, progress, visit.cancel, len(part.originals)):
                part.originals.append(original)
                yield original
        except Cancelled:
            raise
        except ScannerFault as fault:
            faults.append(fault)
        self._move(visit, Working("analysing", side))

    def pick(self, clerk: str, person_id: int) -> None:
        with self.service.store.reading() as db:
            person = people.get(db, person_id)
        self._begin(clerk, lambda visit, _: visit.compare_with(person))

    def adopt_enrolled(self, person: people.Person) -> None:
        """Put the person whom the known parts have just been enrolled as in their place. The answer stands."""
        with self._changed:
            self.visit.against, self.visit.parts["known"] = person, []
            self.publish_state()

    def present(self, clerk: str, cheque: Cheque, scanner: Scanner | None) -> None:
        """Judge the questioned sample as a cheque on an account. With a scanner, scan it now unless it is there."""
        with refusals.counted(self.service.store):
            with self.service.store.reading() as db:
                account = accounts.numbered(db, cheque.account)
            account.check_open()
        scanner = None if self.visit.parts["questioned"] else scanner

        def step(visit: Visit, before: State) -> None:
            if visit.kind != "signature":
                visit.change_kind("signature")
            visit.compare_with(Presented(replace(cheque, account=account.number), account))
            if scanner:
                self._scan(visit, before, "questioned", scanner)

        self._begin(clerk, step, Working("scanning", "questioned") if scanner else ANALYSING)

    def discard(self, clerk: str, side: Side) -> None:
        self._begin(clerk, lambda visit, _: visit.compare_with(None) if side == "known" else visit.put(side, []))

    def set_kind(self, clerk: str | None, kind: Kind) -> None:
        with self._changed:
            if self.visit.empty:
                self.visit.kind = kind
                self.publish_state()
            elif kind != self.visit.kind:
                self._begin(clerk, lambda visit, _: visit.change_kind(kind))

    def mark(self, clerk: str, part: Part, page: int, boxes: Sequence[Box]) -> None:
        """Use only what is in `boxes` on this page, or all of it again if there are none."""
        self._edit(clerk, part, page, crop_to_boxes(PageEdits(), boxes))

    def leave_out(self, clerk: str, part: Part, page: int) -> None:
        """Use nothing on this page, such as one that is in another hand. A part with no other page is removed."""
        if len(part.pages) > 1:
            self._edit(clerk, part, page, PageEdits(masks=((0, 0, part.pages[page].width, part.pages[page].height),)))
        else:
            self._begin(clerk, lambda visit, _: visit.remove(part))

    def _edit(self, clerk: str, part: Part, page: int, edits: PageEdits) -> None:
        def step(visit: Visit, before: State) -> None:
            part.edits = {number: each for number, each in {**part.edits, page: edits}.items() if each != PageEdits()}
            part.outcome = None

        self._begin(clerk, step)

    def go_on(self, clerk: str) -> None:
        """Compare what is there. After a finding of several hands, this is the clerk's word that it is one."""

        def step(visit: Visit, before: State) -> None:
            if isinstance(before, Answered) and before.case.answer.result.doubt:
                visit.one_hand = True

        self._begin(clerk, step)

    def finish(self, clerk: str) -> None:
        """End the visit. An amber case leaves the examiners' queue, and a red one never does."""
        with self.locked_visit() as visit:
            if visit.case and visit.case.light is not Light.RED:
                self._set_status(clerk, visit.case.id, "finished")
            self.clear()

    def refer(self, clerk: str) -> None:
        """End the visit, and hand its case, or the pages that were refused, to an examiner."""
        with self.locked_visit() as visit:
            if visit.case:
                self._set_status(clerk, visit.case.id, "referred")
            elif visit.refusal:
                filing.refer_unanswered(self.service, clerk, visit, visit.refusal)
            else:
                raise Conflict("There is nothing to refer yet. Give the samples first.")
            self.clear()

    def _set_status(self, clerk: str, case_id: int, status: Literal["finished", "referred"]) -> None:
        with self.service.store.writing() as db:
            if cases.summary(db, case_id).status != "concluded":
                cases.set_status(db, clerk, case_id, status)

    def press_scan(self, scanner: Scanner, clerk: str | None = None) -> None:
        """Scan the known sheet, then the questioned one. After an answer, begin the next customer's visit."""
        with self._changed:
            if self.visit.case:
                self.clear()
            if not self.visit.activity:
                self.scan(clerk, self.visit.next_side, scanner)

    def press_mode(self) -> None:
        with self._changed:
            if self.visit.case:
                self.clear()
            if not self.visit.activity:
                self.set_kind(None, "signature" if self.visit.kind == "text" else "text")
