"""What the kiosk and the buttons do. The lamps are always worked out from the present visit, so none outlives it."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Literal, Protocol

from appliance.cheques import Cheque
from appliance.samples import Original, crop_to_boxes
from appliance.settings import Settings
from appliance.station.visit import Activity, Part, Side, Visit
from appliance.store import cases, people
from appliance.store.bank import accounts, refusals
from appliance.store.database import Conflict, NotFound
from appliance.work import casework, cheque_jobs, cheques, jobs
from appliance.work.service import Service
from appliance.workers import WorkerCrashed, Workers
from firmware.panel import Panel
from models.edits import PageEdits
from models.evidence.opinion import Kind
from scanner.devices import Progress, Scanner
from scanner.devices.faults import Cancelled
from scanner.errors import SamehandError, ScannerFault, UnusableInput
from scanner.page import Box

BUTTONS = "panel:buttons"
UNFINISHED_VISIT_FACTOR = 5
"""An unfinished visit is kept this many times longer than a result, since the customer may be writing."""
MAX_FILES = 100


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
                if visit.account and accounts.get(db, visit.account.id).signatories != visit.account.signatories:
                    self.clear(visit)
                if visit.last_case_id:
                    cases.summary(db, visit.last_case_id)
        except NotFound:
            self.clear(visit)

    def _begin(self, clerk: str | None, step: Callable[[Visit], None], activity: Activity = "analysing") -> None:
        """Take the old answer down, then do `step` and all that follows from it in the background."""
        with self._changed:
            visit = self.visit
            if visit.activity:
                raise Conflict("The counter is still working. Wait, or cancel.")
            visit.clerk = clerk if visit.empty else visit.clerk or clerk
            visit.case = visit.problem = None
            visit.activity, visit.progress = activity, (0, 0.0)
            visit.cancel.clear()
            self.publish_state()
        threading.Thread(target=self._work, args=(visit, step), daemon=True).start()

    def _work(self, visit: Visit, step: Callable[[Visit], None]) -> None:
        try:
            self.service.check_health()
            step(visit)
            visit.side = None
            for part in (*visit.parts["known"], *visit.parts["questioned"]):
                if not (part.extraction or part.problem or visit.cancel.is_set()):
                    self._analyse(visit, part)
            if visit.complete and not visit.cancel.is_set():
                visit.activity = "comparing"
                self.publish_state()
                with refusals.counted(self.service.store):
                    (self._judge_cheque if visit.cheque else self._compare)(visit)
        except Cancelled:
            visit.side = None
        except SamehandError as error:
            visit.problem = error
        except Exception:
            logging.getLogger(__name__).exception("The counter's work failed")
            visit.problem = SamehandError("Something went wrong inside samehand. Try again, and report it if it stays.")
        finally:
            with self._changed:
                visit.activity = None
                self.publish_state()

    def _analyse(self, visit: Visit, part: Part, arriving: Iterable[Original] | None = None) -> None:
        worker = self._host.counter_worker
        part.extraction = part.problem = None
        try:
            feed = part.originals if arriving is None else arriving
            job = (cheque_jobs.extract,) if visit.account else (jobs.extract, visit.kind)
            with refusals.counted(self.service.store):
                part.extraction = worker.call(*job, part.edits, feed=feed, cancel=visit.cancel)
            part.pages = part.extraction.pages
        except (UnusableInput, WorkerCrashed) as error:
            part.problem = error
            for _ in arriving or ():
                pass  # The rest of the stack is kept too.
            with suppress(UnusableInput, WorkerCrashed):
                part.pages = worker.call(jobs.page_records_of, part.originals)

    def _compare(self, visit: Visit) -> None:
        fresh = [part.sample for part in (*visit.parts["questioned"], *visit.parts["known"])]
        person_id = visit.person.id if visit.person else None
        unfiled = casework.compare_samples(self.service, fresh[0], fresh[1:], person_id, visit.one_hand)
        if not visit.cancel.is_set():
            actor = visit.clerk or BUTTONS
            visit.case = casework.file_case(self.service, actor, fresh, unfiled, person_id, "", visit.last_case_id)
            visit.last_case_id = visit.case.id

    def _judge_cheque(self, visit: Visit) -> None:
        assert visit.cheque
        service, sample = self.service, visit.parts["questioned"][0].sample
        terms = cheques.terms_of(service, visit.cheque.account)
        files, found = jobs.EditedFiles(sample.originals, sample.edits), sample.extraction.profile
        judged = service.workers.call(cheque_jobs.judge, files, terms.stored_mandate, terms.policy, found)
        if not visit.cancel.is_set():
            actor, earlier = visit.clerk or BUTTONS, visit.last_case_id
            filed = cheques.file_cheque(service, actor, visit.cheque, terms, sample, judged, supersedes=earlier)
            with service.store.reading() as db:
                visit.case = cases.get(db, filed.case_id)
            visit.last_case_id = filed.case_id

    def _part_to_fill(self, visit: Visit, side: Side, resuming: bool = False) -> Part:
        """New pages take the place of refused ones, and add to good ones."""
        if side == "known" and visit.account:
            raise Conflict("A cheque is compared with its account's signatures. Remove the account to scan others.")
        visit.one_hand = False
        parts = visit.parts[side] = [part for part in visit.parts[side] if not part.problem]
        if sum(len(part.originals) for part in parts) >= MAX_FILES:
            raise UnusableInput("There are too many files. Use at most {count}.", count=MAX_FILES)
        if not parts or (side == "known" and not resuming):
            parts.append(Part())
        return parts[-1]

    def upload(self, clerk: str, side: Side, originals: Sequence[Original]) -> None:
        def step(visit: Visit) -> None:
            visit.side = side
            if side == "known":
                # All parts are made before any is analysed, so that a refused file is shown and not replaced.
                for original in originals:
                    self._part_to_fill(visit, side).originals.append(original)
            else:
                part = self._part_to_fill(visit, side)
                part.originals += originals
                part.extraction = None

        self._begin(clerk, step)

    def scan(self, clerk: str | None, side: Side, scanner: Scanner) -> None:
        self._begin(clerk, lambda visit: self._scan_side(visit, side, scanner), "scanning")

    def _scan_side(self, visit: Visit, side: Side, scanner: Scanner) -> None:
        part = self._part_to_fill(visit, side, resuming=visit.side == side)
        visit.side = side
        before = replace(part, originals=list(part.originals))
        try:
            self._scan_into(visit, part, scanner)
        except Cancelled:
            vars(part).update(vars(before))
            raise
        finally:
            visit.parts[side] = [each for each in visit.parts[side] if each.originals]

    def _scan_into(self, visit: Visit, part: Part, scanner: Scanner) -> None:
        """Each page is analysed while the next is scanned. The pages before a fault are kept."""
        faults = []

        def progress(page: int, done: float) -> None:
            if (page, int(done * 10)) != (visit.progress[0], int(visit.progress[1] * 10)):
                visit.progress = page, done
                self.publish_state()

        def arriving() -> Iterator[Original]:
            yield from list(part.originals)
            try:
                for original in self._host.scan(scanner, progress, visit.cancel, len(part.originals)):
                    part.originals.append(original)
                    yield original
            except ScannerFault as fault:
                faults.append(fault)
            visit.activity = "analysing"
            self.publish_state()

        with closing(arriving()) as pages:  # type: ignore[type-var]
            self._analyse(visit, part, pages)
        if faults:
            raise faults[0]

    def pick(self, clerk: str, person_id: int) -> None:
        with self.service.store.reading() as db:
            person = people.get(db, person_id)

        def step(visit: Visit) -> None:
            visit.person, visit.parts["known"], visit.one_hand = person, [], False
            visit.set_cheque(None, None)

        self._begin(clerk, step)

    def present(self, clerk: str, cheque: Cheque, scanner: Scanner | None) -> None:
        """Judge the questioned sample as a cheque on an account. With a scanner, scan it now unless it is there."""
        with refusals.counted(self.service.store):
            with self.service.store.reading() as db:
                account = accounts.numbered(db, cheque.account)
            account.check_open()
        scanner = None if self.visit.parts["questioned"] else scanner

        def step(visit: Visit) -> None:
            if visit.kind != "signature":
                self._change_kind(visit, "signature")
            visit.person, visit.parts["known"] = None, []
            visit.set_cheque(cheque, account)
            if scanner:
                self._scan_side(visit, "questioned", scanner)

        self._begin(clerk, step, "scanning" if scanner else "analysing")

    def discard(self, clerk: str, side: Side) -> None:
        def step(visit: Visit) -> None:
            visit.parts[side] = []
            if side == "known":
                visit.person = None
                visit.set_cheque(None, None)

        self._begin(clerk, step)

    def _change_kind(self, visit: Visit, kind: Kind) -> None:
        visit.kind, visit.one_hand = kind, False
        visit.set_cheque(None, None)
        for part in (*visit.parts["known"], *visit.parts["questioned"]):
            part.extraction, part.problem, part.edits = None, None, {}

    def set_kind(self, clerk: str | None, kind: Kind) -> None:
        """The same sheets are looked at again in the other mode."""
        with self._changed:
            if self.visit.empty:
                self.visit.kind = kind
                self.publish_state()
            elif kind != self.visit.kind:
                self._begin(clerk, lambda visit: self._change_kind(visit, kind))

    def mark(self, clerk: str, part: Part, page: int, boxes: Sequence[Box]) -> None:
        """Use only what is in `boxes` on this page, or all of it again if there are none."""
        self._edit(clerk, part, page, crop_to_boxes(PageEdits(), boxes) if boxes else None)

    def leave_out(self, clerk: str, part: Part, page: int) -> None:
        """Use nothing on this page, such as one that is in another hand."""
        self._edit(clerk, part, page, PageEdits(masks=((0, 0, part.pages[page].width, part.pages[page].height),)))

    def _edit(self, clerk: str, part: Part, page: int, edits: PageEdits | None) -> None:
        def step(visit: Visit) -> None:
            others = {number: each for number, each in part.edits.items() if number != page}
            part.edits = others | ({page: edits} if edits else {})
            part.extraction = part.problem = None

        self._begin(clerk, step)

    def go_on(self, clerk: str) -> None:
        """Compare what is there. After a finding of several hands, this is the clerk's word that it is one."""
        doubted = bool((case := self.visit.case) and case.answer.result.doubt)

        def step(visit: Visit) -> None:
            visit.one_hand = visit.one_hand or doubted

        self._begin(clerk, step)

    def close(self, clerk: str, status: Literal["finished", "referred"]) -> None:
        visit = self.visit
        if visit.case:
            with self.service.store.writing() as db:
                if cases.summary(db, visit.case.id).status != "concluded":
                    cases.set_status(db, clerk, visit.case.id, status)
        self.clear(visit)

    def press_scan(self, scanner: Scanner, clerk: str | None = None) -> None:
        """Scan the known sheet, then the questioned one. After an answer, begin the next customer's visit."""
        with self._changed:
            if self.visit.case:
                self.clear()
            elif self.visit.pair_refused:
                self.visit.parts["questioned"] = []  # This sheet is another try.
            if not self.visit.activity:
                self.scan(clerk, self.visit.next_side, scanner)

    def press_mode(self) -> None:
        with self._changed:
            if self.visit.case:
                self.clear()
            if not self.visit.activity:
                self.set_kind(None, "signature" if self.visit.kind == "text" else "text")
