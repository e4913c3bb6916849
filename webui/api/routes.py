"""The API's operations."""

from collections.abc import Callable
from typing import Any

from apiflask import APIBlueprint, abort
from apiflask.schemas import FileSchema
from flask import Response, request

from appliance.amounts import Notation, parse_amount
from appliance.answers import naming_file
from appliance.boxes import parse_box
from appliance.cheques import Cheque
from appliance.samples import Original, Provenance, Sample, repeat_of
from appliance.store import cases, erasure, people
from appliance.store.bank import refusals
from appliance.work import cards, casework, cheques, confirmation, enrolment, export, jobs, reporting
from models.manifest import model_version
from scanner.errors import UnusableInput
from scanner.page import Box
from webui.api import schemas
from webui.api.bank_routes import person_meant
from webui.api.tokens import Fields, needs, user
from webui.pages.forms import download
from webui.protection import original_of, queued, service, station

routes = APIBlueprint("api", __name__)


def _provenance(fields: Fields) -> Provenance:
    written_on = fields["written_on"].isoformat() if "written_on" in fields else ""
    return Provenance(written_on, fields.get("obtained", ""), fields.get("medium", ""), fields["consent"])


def _box(fields: Fields) -> Box | None:
    return parse_box(fields["box"]) if "box" in fields else None


def _questioned_files(fields: Fields) -> list[Original]:
    if fields["scan"] == bool(fields.get("questioned")):
        raise UnusableInput("There must be one questioned sample. Send `questioned` or `scan`, not both.")
    if fields["scan"]:
        return list(station().scan(station().scanner))
    by_digest: dict[str, Original] = {}
    for original in map(original_of, fields["questioned"]):
        if (first := by_digest.setdefault(original.sha256, original)) is not original:
            with naming_file(original.name):
                raise repeat_of(first)
    return list(by_digest.values())


def _questioned(fields: Fields) -> Sample:
    files, box = _questioned_files(fields), _box(fields)
    if fields["scan"] or box or fields["kind"] == "signature" or len(files) == 1:
        return service().extract_sample(files, fields["kind"], box=box)
    with naming_file(", ".join(each.name for each in files)):
        return service().workers.call(jobs.sample_in_question, files)


def _cheque_case(fields: Fields) -> cases.Case:
    if fields.keys() & {"person", "customer"} or fields.get("known") or request.form.get("kind") == "text":
        raise UnusableInput("A cheque is compared with its account's signatures. Send no other known sample or kind.")
    amount = parse_amount(fields["amount"], Notation(".", True)) if "amount" in fields else None
    cheque = Cheque(fields["account"], amount, str(fields.get("date", "")), fields.get("item", ""))
    files = _questioned_files(fields)
    return cheques.open_cheque(service(), user().name, cheque, files, _box(fields), fields["reference"])


def _person_case(fields: Fields) -> cases.Case:
    if fields.keys() & {"amount", "date", "item"}:
        raise UnusableInput("An amount, a date or an item belongs to a cheque. Send `account` too.")
    with service().store.reading() as db:
        person_id = person_meant(db, fields) if fields.keys() & {"person", "customer"} else None
    if not (fields.get("known") or person_id):
        raise UnusableInput("There is no known sample. Send `known`, `person`, `customer` or `account`.")
    service().check_health()
    files = map(original_of, fields.get("known", ()))
    known = [service().extract_sample([each], fields["kind"], _provenance(fields)) for each in files]
    questioned, reference = _questioned(fields), fields["reference"]
    return casework.open_case(service(), user().name, questioned, known, person_id, reference, fields["one_hand"])


def _check_own(case_id: int) -> None:
    """A clerk's token reaches only the cases that it opened."""
    with service().store.reading() as db:
        if cases.summary(db, case_id).actor != user().name and not user().may("examiner"):
            abort(403)


def _case(case_id: int, change: Callable[..., None] | None = None, *arguments: Any) -> Fields:
    _check_own(case_id)
    with service().store.writing() as db:
        if change:
            change(db, user().name, case_id, *arguments)
        return export.case_to_json(cases.mark_seen(db, user().name, case_id))


@routes.get("/status")
@needs("clerk")
@routes.output(schemas.Status)
def status() -> Fields:
    """The state of the appliance."""
    return {
        "self_test": "running" if station().starting else "failed" if station().failure else "passed",
        "model": model_version(),
        "device": export.device_fingerprint(service().store),
        "scanner": station().scanner_name,
        "lamps": [name for name, rhythm in station().panel.lamps().items() if rhythm],
    }


@routes.post("/compare")
@needs("clerk")
@queued
@routes.input(schemas.Comparison, location="form_and_files", arg_name="fields")
@routes.output(schemas.Case, 201)
def compare(fields: Fields) -> Fields:
    """Compare a questioned sample with known ones, or a cheque with its account. An amber case is referred."""
    with refusals.counted(service().store):
        case = _cheque_case(fields) if "account" in fields else _person_case(fields)
    return export.case_to_json(case)


@routes.post("/identify")
@needs("examiner")
@queued
@routes.input(schemas.Questioned, location="form_and_files", arg_name="fields")
@routes.output(schemas.Shortlist)
def identify(fields: Fields) -> Fields:
    """Rank the enrolled people against a sample, which is not kept."""
    shortlist = enrolment.identify(service(), user().name, _questioned(fields), fields["one_hand"])
    return {
        "candidates": [each.to_json() for each in shortlist.candidates],
        "match": shortlist.match.to_json() if shortlist.match else None,
        "synthetic": shortlist.synthetic,
    }


@routes.get("/people")
@needs("clerk")
@routes.input(schemas.Paging, location="query", arg_name="fields")
@routes.output(schemas.People)
def list_people(fields: Fields) -> Fields:
    """Search the enrolled people by name or reference, newest first."""
    with service().store.reading() as db:
        return {"people": people.search(db, **fields)}


def _enrol(who: int | enrolment.PersonName, fields: Fields) -> enrolment.Enrolment:
    files = [[original_of(each)] for each in fields["files"]]
    choice = cards.Choice(_box(fields), tuple(sorted(set(fields.get("signer", ())))))
    if choice != cards.WHOLE_FILE and len(files) > 1:
        raise UnusableInput("A box or a signer is part of one file. Send the files one at a time.")
    kind, provenance = fields["kind"], _provenance(fields)
    return enrolment.enrol_files(service(), user().name, who, files, kind, provenance, choice, fields["confirm"])


@routes.post("/people")
@needs("clerk")
@queued
@routes.input(schemas.NewPerson, location="form_and_files", arg_name="fields")
@routes.output(schemas.Enrolment, 201)
def enrol(fields: Fields) -> enrolment.Enrolment:
    """Enrol a new person."""
    return _enrol(enrolment.PersonName(fields["name"], fields["reference"]), fields)


@routes.get("/people/<int:person_id>")
@needs("clerk")
@routes.output(schemas.Person)
def get_person(person_id: int) -> people.Person:
    """An enrolled person."""
    with service().store.reading() as db:
        return people.get(db, person_id)


@routes.patch("/people/<int:person_id>")
@needs("examiner")
@routes.input(schemas.PersonChange, arg_name="fields")
@routes.output(schemas.Person)
def rename_person(person_id: int, fields: Fields) -> people.Person:
    """Correct a person's name, their reference or both."""
    enrolment.rename(service().store, user().name, person_id, fields.get("name"), fields.get("reference"))
    with service().store.reading() as db:
        return people.get(db, person_id)


@routes.post("/people/<int:person_id>/samples")
@needs("clerk")
@queued
@routes.input(schemas.Samples, location="form_and_files", arg_name="fields")
@routes.output(schemas.Enrolment, 201)
def add_samples(person_id: int, fields: Fields) -> enrolment.Enrolment:
    """Add known samples to a person."""
    with service().store.reading() as db:
        people.get(db, person_id)
    return _enrol(person_id, fields)


@routes.get("/people/<int:person_id>/samples")
@needs("clerk")
@routes.output(schemas.EnrolledSamples)
def list_samples(person_id: int) -> Fields:
    """A person's samples in use, with their provenance, oldest first."""
    enrolled = enrolment.view_samples(service().store, user().name, person_id)
    return {"samples": list(map(export.sample_to_json, enrolled))}


@routes.delete("/people/<int:person_id>/samples/<int:sample_id>")
@needs("examiner")
@routes.output({}, 204)
def withdraw_sample(person_id: int, sample_id: int) -> None:
    """Stop using a sample. The cases that were answered with it keep it."""
    enrolment.withdraw(service(), user().name, person_id, sample_id)


@routes.delete("/people/<int:person_id>")
@needs("administrator")
@routes.output({}, 204)
def erase_person(person_id: int) -> None:
    """Erase a person, their samples and their cases."""
    erasure.erase_person(service().store, user().name, person_id)
    station().counter.forget_erased()


@routes.get("/cases")
@needs("examiner")
@routes.input(schemas.CasePaging, location="query", arg_name="fields")
@routes.output(schemas.Cases)
def list_cases(fields: Fields) -> Fields:
    """Search the cases, newest first. Each has its light, so the token has then seen their answers."""
    with service().store.writing() as db:
        found = cases.search(db, **fields)
        cases.add_sightings(db, user().name, (each.id for each in found))
    return {"cases": found}


@routes.get("/cases/<int:case_id>")
@needs("clerk")
@routes.output(schemas.Case)
def get_case(case_id: int) -> Fields:
    """A case. A clerk's token reaches only those that it opened."""
    return _case(case_id)


@routes.patch("/cases/<int:case_id>")
@needs("examiner")
@routes.input(schemas.CaseChange, arg_name="fields")
@routes.output(schemas.Case)
def set_case_reference(case_id: int, fields: Fields) -> Fields:
    """Set your own number for a case."""
    return _case(case_id, cases.set_reference, fields["reference"])


@routes.post("/cases/<int:case_id>/refer")
@needs("clerk")
@routes.output(schemas.Case)
def refer(case_id: int) -> Fields:
    """Put a case in the examiners' queue."""
    return _case(case_id, cases.set_status, "referred")


@routes.post("/cases/<int:case_id>/notes")
@needs("examiner")
@routes.input(schemas.NewNote, arg_name="fields")
@routes.output(schemas.Case)
def add_note(case_id: int, fields: Fields) -> Fields:
    """Add a note."""
    return _case(case_id, cases.add_note, fields["text"])


@routes.post("/cases/<int:case_id>/conclusions")
@needs("examiner")
@routes.input(schemas.NewConclusion, arg_name="fields")
@routes.output(schemas.Case)
def conclude(case_id: int, fields: Fields) -> Fields:
    """Give the examiner's own conclusion, on the nine-step scale. One under 2 withdraws the case's reference."""
    confirmation.conclude(service(), user().name, case_id, fields["step"], fields["text"])
    return _case(case_id)


@routes.post("/cases/<int:case_id>/reference")
@needs("examiner")
@queued
@routes.input(schemas.NewReference, location="form_and_files", arg_name="fields")
@routes.output(schemas.Sample, 201)
def add_reference(case_id: int, fields: Fields) -> Fields:
    """Add the questioned signature of a case that was concluded as genuine to its person's references."""
    return export.sample_to_json(confirmation.add_reference(service(), user().name, case_id, fields["consent"]))


@routes.get("/cases/<int:case_id>/report")
@needs("clerk")
@queued
@routes.output(FileSchema(), content_type="application/pdf")
def report(case_id: int) -> Response:
    """The case's report."""
    _check_own(case_id)
    return download(reporting.report(service(), user().name, case_id), f"samehand-case-{case_id}.pdf")


@routes.get("/cases/<int:case_id>/export")
@needs("examiner")
@queued
@routes.output(FileSchema(), content_type="application/zip")
def export_case(case_id: int) -> Response:
    """The case with its originals, signed by the device. `samehand verify` checks it."""
    return download(export.export(service().store, user().name, case_id), f"samehand-case-{case_id}.zip")


@routes.delete("/cases/<int:case_id>")
@needs("administrator")
@routes.output({}, 204)
def erase_case(case_id: int) -> None:
    """Erase a case."""
    erasure.erase_case(service().store, user().name, case_id)
    station().counter.forget_erased()
