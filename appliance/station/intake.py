"""Taking files and scans into a visit. Each is analysed alone, so a bad one or a repeat costs only itself."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from appliance.samples import Extraction, Original, repeat_of
from appliance.station.states import Answered, Refused, Side, State
from appliance.station.visit import Part, Visit
from appliance.store.bank import refusals
from appliance.store.database import Conflict, Store
from appliance.work import cheque_jobs, jobs
from appliance.workers import WorkerCrashed, Workers
from models.refusals import MixedScripts
from models.systems import profile_from_bytes
from scanner.errors import UnusableInput

MAX_FILES = 100


def _is_duplicate(one: Extraction, other: Extraction) -> bool:
    return profile_from_bytes(one.profile).is_duplicate_of(profile_from_bytes(other.profile))


def _clashes(part: Part, others: Iterable[Part]) -> bool:
    ours, theirs = part.sample.extraction, (each.sample.extraction for each in others)
    return any(ours.script != each.script or _is_duplicate(ours, each) for each in theirs)


def replaced_by_new_pages(visit: Visit, side: Side, before: State) -> list[Part]:
    """List the parts that give way when pages arrive on a side, in a visit that was in the state `before`.

    Refused parts do, and so do those for which the pair was refused. Only one signature can be in question, so a second
    one is a new try.
    """
    given_up = visit.set_aside(side)
    if side == "questioned" and visit.kind == "signature":
        return list(visit.parts[side])
    if isinstance(before, Refused):
        others = visit.accepted("known" if side == "questioned" else "questioned")
        clashing = [part for part in visit.accepted(side) if _clashes(part, others)]
        return given_up + (clashing or (visit.accepted(side) if side == "questioned" else []))
    return given_up


def check_room(visit: Visit, side: Side, count: int) -> None:
    """Raise unless so many more files may be given on a side."""
    if side == "known" and visit.presented:
        raise Conflict("A cheque is compared with its account's signatures. Remove the account to scan others.")
    if side == "questioned" and visit.presented and isinstance(visit.state, Answered):
        raise Conflict("This cheque has its answer. Finish it before you give another.")
    if count + sum(len(part.originals) for part in visit.accepted(side)) > MAX_FILES:
        raise UnusableInput("There are too many files. Use at most {count}.", count=MAX_FILES)


def _check_fits(extraction: Extraction, others: Iterable[Part]) -> None:
    """Raise if writing cannot join the parts that its side has."""
    for other in others:
        if other.sample.extraction.script != extraction.script:
            raise MixedScripts
        if _is_duplicate(extraction, other.sample.extraction):
            raise repeat_of(other.originals[0])


def analyse(
    worker: Workers,
    store: Store,
    visit: Visit,
    beside: Sequence[Part],
    part: Part,
    arriving: Iterable[Original] | None = None,
) -> None:
    """Give a part its outcome as one `beside` others. `arriving` yields its files while they are being scanned."""
    part.outcome = None
    feed = part.originals if arriving is None else arriving
    job = (cheque_jobs.extract, part.edits) if visit.presented else (jobs.extract, visit.kind, part.edits, part.by_page)
    try:
        with refusals.counted(store):
            extraction = worker.call(*job, feed=feed, cancel=visit.cancel)
            part.pages, part.by_page = extraction.pages, extraction.by_page
            _check_fits(extraction, [each for each in beside if each.extraction])
        part.outcome = extraction
    except (UnusableInput, WorkerCrashed) as error:
        for _ in arriving or ():
            pass  # The rest of the stack is kept too.
        if part.originals:
            error.add_note(part.originals[0].name)
        with suppress(UnusableInput, WorkerCrashed):
            part.pages = worker.call(jobs.page_records_of, part.originals)
        part.outcome = error
