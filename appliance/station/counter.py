"""What the kiosk and the buttons do. The lamps are always worked out from the present visit, so none outlives it."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from appliance.samples import Original, keeping
from appliance.station.visit import Activity, Part, Side, Visit
from appliance.store import cases, people
from appliance.store.database import Conflict, NotFound
from appliance.work import casework, jobs
from appliance.work.office import Office
from models.edits import PageEdits
from models.evidence.opinion import Kind
from scanner.devices import Scanner
from scanner.devices.faults import Cancelled
from scanner.errors import SamehandError, ScannerFault, UnusableInput
from scanner.page import Box

if TYPE_CHECKING:
    from appliance.station.station import Station

BUTTONS = "panel:buttons"
PATIENCE = 5
"""An unfinished visit is kept this many times longer than a result, since the customer may be writing."""
MAX_FILES = 100


class Counter:
    def __init__(self, station: "Station") -> None:
        self._station = station
        self._changed = threading.Condition()
        self._timer: threading.Timer | None = None
        self.visit = Visit()
        self.version = 0

    @property
    def office(self) -> Office:
        """With the counter's own worker, so that a customer never waits behind the desk or the API."""
        return replace(self._station.office, workers=self._station.counter_worker)

    def announce(self) -> None:
        """Bring the lamps, the screens and the time until clearing into line with the visit."""
        with self._changed:
            visit, panel = self.visit, self._station.panel
            panel.signature_mode(visit.kind == "signature")
            if visit.activity or self._station.starting:
                panel.busy()
            elif visit.case:
                panel.opinion(visit.case.light)
            elif visit.troubled or not self._station.working:
                panel.fault()
            else:
                panel.ready()
            self.version += 1
            self._changed.notify_all()
            self.stay()

    def stay(self) -> None:
        with self._changed:
            if self._timer:
                self._timer.cancel()
            if not (self.visit.empty or self.visit.activity):
                seconds = self._station.settings.counter.clear_seconds * (1 if self.visit.case else PATIENCE)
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
    def steady(self) -> Iterator[Visit]:
        """The visit, which is not cleared or begun on until the block ends."""
        with self._changed:
            yield self.visit

    def clear(self, only: Visit | None = None) -> None:
        with self._changed:
            if only is None or only is self.visit:
                self.visit.cancel.set()
                self.visit = Visit(self.visit.kind)
                self.announce()

    def cancel(self) -> None:
        self.visit.cancel.set()

    def forget_erased(self) -> None:
        """Take a person or case that has just been erased off the screen."""
        visit = self.visit
        try:
            with self._station.office.store.reading() as db:
                if visit.person:
                    people.get(db, visit.person.id)
                if visit.last_case_id:
                    cases.heading(db, visit.last_case_id)
        except NotFound:
            self.clear(visit)

    def _begin(self, clerk: str | None, step: Callable[[Visit], None], activity: Activity = "analysing") -> None:
        """Take the old answer down, then do `step` and all that follows from it in the background."""
        with self._changed:
            visit = self.visit
            if visit.activity:
                raise Conflict("The counter is still working. Wait, or cancel.")
            visit.clerk = clerk if visit.empty else visit.clerk or clerk
            visit.case = visit.problem = visit.doubt = None
            visit.activity, visit.progress = activity, (0, 0.0)
            visit.cancel.clear()
            self.announce()
        threading.Thread(target=self._work, args=(visit, step), daemon=True).start()

    def _work(self, visit: Visit, step: Callable[[Visit], None]) -> None:
        try:
            self.office.check_health()
            step(visit)
            visit.side = None
            for part in (*visit.parts["known"], *visit.parts["questioned"]):
                if not (part.analysed or part.problem or visit.cancel.is_set()):
                    self._analyse(visit, part)
            if visit.complete and not visit.cancel.is_set():
                self._compare(visit)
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
                self.announce()

    def _analyse(self, visit: Visit, part: Part, arriving: Iterable[Original] | None = None) -> None:
        worker = self._station.counter_worker
        part.analysed = part.problem = None
        try:
            feed = part.originals if arriving is None else arriving
            part.analysed = worker.call(jobs.analysed, visit.kind, part.edits, feed=feed, cancel=visit.cancel)
            part.leaves = part.analysed.leaves
        except UnusableInput as error:
            part.problem = error
            for _ in arriving or ():
                pass  # The rest of the stack is kept too.
            with suppress(UnusableInput):
                part.leaves = worker.call(jobs.leaves_of, part.originals)

    def _compare(self, visit: Visit) -> None:
        visit.activity = "comparing"
        self.announce()
        fresh = [part.sample for part in (*visit.parts["questioned"], *visit.parts["known"])]
        person_id = visit.person.id if visit.person else None
        weighed = casework.weigh(self.office, fresh[0], fresh[1:], person_id)
        doubts = [note for note in weighed[0].result.notes if note.topic == "several_hands"]
        if doubts and not visit.confirmed:
            visit.doubt = doubts[0]
        elif not visit.cancel.is_set():
            actor = visit.clerk or BUTTONS
            visit.case = casework.file_case(self.office, actor, fresh, weighed, person_id, "", visit.last_case_id)
            visit.last_case_id = visit.case.id

    def _part_to_fill(self, visit: Visit, side: Side, resuming: bool = False) -> Part:
        """New pages take the place of refused ones, and add to good ones."""
        visit.confirmed = False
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
                part.analysed = None

        self._begin(clerk, step)

    def scan(self, clerk: str | None, side: Side, scanner: Scanner) -> None:
        def step(visit: Visit) -> None:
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

        self._begin(clerk, step, "scanning")

    def _scan_into(self, visit: Visit, part: Part, scanner: Scanner) -> None:
        """Each page is analysed while the next is scanned. The pages before a fault are kept."""
        faults = []

        def progress(page: int, done: float) -> None:
            if (page, int(done * 10)) != (visit.progress[0], int(visit.progress[1] * 10)):
                visit.progress = page, done
                self.announce()

        def arriving() -> Iterator[Original]:
            yield from list(part.originals)
            try:
                for original in self._station.scan(scanner, progress, visit.cancel, len(part.originals)):
                    part.originals.append(original)
                    yield original
            except ScannerFault as fault:
                faults.append(fault)
            visit.activity = "analysing"
            self.announce()

        with closing(arriving()) as pages:  # type: ignore[type-var]
            self._analyse(visit, part, pages)
        if faults:
            raise faults[0]

    def pick(self, clerk: str, person_id: int) -> None:
        with self.office.store.reading() as db:
            person = people.get(db, person_id)

        def step(visit: Visit) -> None:
            visit.person, visit.parts["known"] = person, []

        self._begin(clerk, step)

    def discard(self, clerk: str, side: Side) -> None:
        def step(visit: Visit) -> None:
            visit.parts[side] = []
            if side == "known":
                visit.person = None

        self._begin(clerk, step)

    def set_kind(self, clerk: str | None, kind: Kind) -> None:
        """The same sheets are looked at again in the other mode."""

        def step(visit: Visit) -> None:
            visit.kind, visit.confirmed = kind, False
            for part in (*visit.parts["known"], *visit.parts["questioned"]):
                part.analysed, part.problem, part.edits = None, None, {}

        with self._changed:
            if self.visit.empty:
                self.visit.kind = kind
                self.announce()
            elif kind != self.visit.kind:
                self._begin(clerk, step)

    def mark(self, clerk: str, part: Part, page: int, boxes: Sequence[Box]) -> None:
        """Use only what is in `boxes` on this page, or all of it again if there are none."""

        def step(visit: Visit) -> None:
            others = {number: each for number, each in part.edits.items() if number != page}
            part.edits = others | ({page: keeping(PageEdits(), boxes)} if boxes else {})
            part.analysed = part.problem = None

        self._begin(clerk, step)

    def go_on(self, clerk: str) -> None:
        """Compare what is there, after a scanner fault or a doubt."""
        doubted = self.visit.doubt is not None

        def step(visit: Visit) -> None:
            visit.confirmed = visit.confirmed or doubted

        self._begin(clerk, step)

    def close(self, clerk: str, status: Literal["finished", "referred"]) -> None:
        visit = self.visit
        if visit.case:
            with self.office.store.writing() as db:
                if cases.heading(db, visit.case.id).status != "concluded":
                    cases.set_status(db, clerk, visit.case.id, status)
        self.clear(visit)

    def press_scan(self, scanner: Scanner, clerk: str | None = None) -> None:
        """The known sheet, then the questioned one. After an answer it begins the next customer."""
        with self._changed:
            if self.visit.case:
                self.clear()
            elif self.visit.pair_refused or self.visit.doubt:
                self.visit.parts["questioned"] = []  # This sheet is another try.
            if not self.visit.activity:
                self.scan(clerk, self.visit.next_side, scanner)

    def press_mode(self) -> None:
        with self._changed:
            if self.visit.case:
                self.clear()
            if not self.visit.activity:
                self.set_kind(None, "signature" if self.visit.kind == "text" else "text")
