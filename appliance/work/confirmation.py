"""References that grow: a questioned signature that an examiner concluded to be genuine joins the person's own."""

from dataclasses import replace

from appliance.samples import Confirmation, Sample
from appliance.store import audit, cases, people, samples
from appliance.store.cases import Case
from appliance.store.database import Conflict, Transaction
from appliance.work import casework, enrolment
from appliance.work.cutting import cut_out_signature
from appliance.work.service import Service, comparable_references, update_gallery
from models.systems import profile_from_bytes

LEAST_STEP = 2
"""A conclusion confirms a signature from this step of the scale, which is moderate support for the same writer."""


def _already_there() -> Conflict:
    return Conflict("This signature is already among the person's references. Nothing was added.")


def reference_from(db: Transaction, case: Case) -> samples.StoredSample | None:
    """Return the reference in use that came from this case, if there is one."""
    enrolled = samples.enrolled(db, case.person_id) if case.person_id else []
    return next((each for each in enrolled if each.confirmation and each.confirmation.case_id == case.id), None)


def _was_edited_since_concluded(case: Case) -> bool:
    actions = [entry.action for entry in case.history if entry.action in ("case.concluded", "case.edited")]
    return actions[-1] == "case.edited"


def obstacle(db: Transaction, case: Case) -> Conflict | None:
    """Return the reason why the case's questioned signature may not become a reference, or None if it may."""
    if case.kind != "signature" or case.person_id is None:
        return Conflict(
            "Only a signature case against an enrolled person can give a reference. Enrol the sample instead."
        )
    if reference_from(db, case):
        return _already_there()
    if case.status != "concluded" or (case.conclusions[-1].step or 0) < LEAST_STEP:
        return Conflict("To add this signature, first conclude with at least moderate support for the same writer.")
    # Every answer counts, since masking a part of a copy can hide that it is one.
    was_copy = any(note.topic == "copy" for answer in case.answers for note in answer.result.notes)
    if was_copy or case.answer.result.ratio is None:
        return Conflict(
            "A signature that was found to be a copy, or whose ratio is withheld, cannot be a reference. Use another."
        )
    if _was_edited_since_concluded(case):
        return Conflict("The case was edited after its conclusion. Conclude it again first.")
    return None


def _confirmed_case(db: Transaction, case_id: int) -> Case:
    case = cases.get(db, case_id)
    if error := obstacle(db, case):
        raise error
    return case


def _cut_out(service: Service, case: Case, consent: bool) -> Sample:
    """Return the signature that the case's answer outlines, with the provenance of its sheet."""
    files, page = casework.edited_files(service, case, 0), case.page_to_show(0)
    sample = service.workers.call(cut_out_signature, files, page, case.outlines(0, page).used, f"case-{case.id}.png")
    provenance = case.samples[0].provenance
    return replace(sample, provenance=replace(provenance, consent=consent or provenance.consent))


def _check_new(db: Transaction, person_id: int, cut_out: Sample) -> None:
    """The same cheque may have been scanned for two cases, and one signature must not count as two."""
    profile = profile_from_bytes(cut_out.extraction.profile)
    references = comparable_references(db, person_id, cut_out.extraction)
    if any(profile.is_duplicate_of(profile_from_bytes(each.profile)) for each in references):
        raise _already_there()


def add_reference(service: Service, actor: str, case_id: int, consent: bool = False) -> samples.StoredSample:
    """Cut a confirmed case's questioned signature out of its sheet, and enrol it for the case's person.

    The reference is a sample of its own. It outlasts the case, and shows nothing else of the sheet in later cases.
    """
    with service.store.reading() as db:
        before = _confirmed_case(db, case_id)
    person_id = before.person_id
    assert person_id is not None
    service.check_health()
    service.reextract_person(person_id)
    cut_out = _cut_out(service, before, consent)
    with service.store.writing(cut_out.size) as db:
        case = _confirmed_case(db, case_id)
        casework.check_unrevised(db, before)
        _check_new(db, person_id, cut_out)
        conclusion = case.conclusions[-1]
        sample_id = samples.add(
            db, actor, cut_out, person_id, Confirmation(case_id, conclusion.actor, conclusion.created)
        )
        audit.record(db, actor, "sample.confirmed", case_id, person_id, sample=sample_id)
        people.touch(db, person_id)
        update_gallery(db, person_id)
        return samples.get(db, sample_id)


def conclude(service: Service, actor: str, case_id: int, step: int, text: str) -> bool:
    """Record an examiner's conclusion, and return whether it withdrew a reference.

    A reference that came from the case is withdrawn if the new conclusion no longer confirms it.
    """
    with service.store.writing() as db:
        cases.conclude(db, actor, case_id, step, text)
        unconfirmed = reference_from(db, cases.get(db, case_id)) if step < LEAST_STEP else None
        if unconfirmed:
            enrolment.put_out_of_use(db, actor, unconfirmed)
    if unconfirmed:
        service.store.scrub()
    return unconfirmed is not None
