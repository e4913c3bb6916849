"""Turning a visit's parts into a stored case."""

from collections.abc import Sequence
from dataclasses import replace

from appliance.samples import Sample
from appliance.station.states import Side
from appliance.station.visit import Part, Presented, Visit
from appliance.store import cases
from appliance.store.cases import Case
from appliance.work import casework, cheque_jobs, cheques, jobs, referral
from appliance.work.service import Service
from models.edits import Edits, PageEdits
from scanner.devices.faults import cancelled
from scanner.errors import SamehandError

BUTTONS = "panel:buttons"


def _joined_edits(parts: Sequence[Part]) -> Edits:
    """Number the parts' edits through all their pages, and mark as added those after the first part."""
    pages = [(part, number) for part in parts for number in range(len(part.pages))]
    edits = [replace(part.edits.get(number, PageEdits()), added=part is not parts[0]) for part, number in pages]
    return {number: each for number, each in enumerate(edits) if each != PageEdits()}


def _questioned(service: Service, visit: Visit) -> Sample:
    """Join the questioned parts. Their pages are not analysed again."""
    parts = visit.accepted("questioned")
    if len(parts) == 1:
        return parts[0].sample
    originals, edits = tuple(each for part in parts for each in part.originals), _joined_edits(parts)
    if visit.presented:
        return Sample(originals, service.workers.call(cheque_jobs.extract, originals, edits), edits)
    by_page = {digest: analysis for part in parts for digest, analysis in part.by_page.items()}
    return Sample(originals, service.workers.call(jobs.extract, originals, visit.kind, edits, by_page), edits)


def _check_still_wanted(visit: Visit) -> None:
    if visit.cancel.is_set():
        raise cancelled()


def _judge_cheque(service: Service, visit: Visit, presented: Presented, sample: Sample) -> Case:
    terms = cheques.terms_of(service, presented.cheque.account)
    files, found = jobs.EditedFiles(sample.originals, sample.edits), sample.extraction.profile
    judged = service.workers.call(cheque_jobs.judge, files, terms.stored_mandate, terms.policy, found)
    _check_still_wanted(visit)
    actor, earlier = visit.clerk or BUTTONS, visit.last_case_id
    filed = cheques.file_cheque(
        service, actor, presented.cheque, terms, sample, judged, supersedes=earlier, refers_red=True
    )
    with service.store.reading() as db:
        return cases.get(db, filed.case_id)


def answer(service: Service, visit: Visit) -> Case:
    """Compare a complete visit's samples and store the case. Red is referred with it, however the visit then ends."""
    questioned = _questioned(service, visit)
    if visit.presented:
        return _judge_cheque(service, visit, visit.presented, questioned)
    known, person_id = [part.sample for part in visit.accepted("known")], visit.person.id if visit.person else None
    unfiled = casework.compare_samples(service, questioned, known, person_id, visit.one_hand)
    _check_still_wanted(visit)
    actor, fresh = visit.clerk or BUTTONS, [questioned, *known]
    return casework.file_case(service, actor, fresh, unfiled, person_id, supersedes=visit.last_case_id, refers_red=True)


def _parts_to_refer(visit: Visit, side: Side) -> list[Part]:
    return visit.accepted(side) or [part for part in visit.parts[side] if part.pages]


def _as_it_is(visit: Visit, parts: Sequence[Part]) -> Sample:
    if len(parts) == 1 and parts[0].extraction:
        return parts[0].sample
    originals, pages = (
        [each for part in parts for each in part.originals],
        [each for part in parts for each in part.pages],
    )
    return referral.unanalysed(originals, pages, visit.kind, _joined_edits(parts))


def refer_unanswered(service: Service, clerk: str, visit: Visit, refusal: SamehandError) -> None:
    """Store the pages of a visit that was refused, for an examiner to look at."""
    questioned = _as_it_is(visit, _parts_to_refer(visit, "questioned"))
    if visit.presented:
        referral.refer_cheque(service, clerk, refusal, questioned, visit.presented.cheque, visit.last_case_id)
    else:
        known = [_as_it_is(visit, [part]) for part in _parts_to_refer(visit, "known")]
        person_id = visit.person.id if visit.person else None
        referral.refer_samples(service, clerk, refusal, [questioned, *known], person_id, visit.last_case_id)
