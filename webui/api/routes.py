"""The API's operations."""

from collections.abc import Callable
from typing import Any

from apiflask import APIBlueprint, HTTPTokenAuth, abort
from apiflask.schemas import FileSchema
from flask import Response

from appliance.boxes import parse_box
from appliance.samples import Provenance, Sample
from appliance.store import cases, erasure, people, users
from appliance.work import casework, confirmation, enrolment, export, reporting
from models.manifest import model_version
from scanner.errors import UnusableInput
from webui.api import schemas
from webui.api.unknown_fields import refusing_unknown_fields
from webui.pages.forms import download
from webui.protection import original_of, queued, service, station

Fields = dict[str, Any]
routes = APIBlueprint("api", __name__)
auth = HTTPTokenAuth(description="Made by `samehand user token`, or on the Administration page.")


@auth.verify_token
def _bearer(token: str) -> users.User | None:
    with service().store.reading() as db:
        return users.bearer(db, token or "")


@auth.get_user_roles
def _roles(user: users.User) -> list[str]:
    return [role for role in users.ROLES if user.may(role)]


def needs(role: str) -> Callable:
    """Admit only tokens of this role, and then only the fields that the operation takes."""
    return lambda view: routes.auth_required(auth, roles=[role])(refusing_unknown_fields(view))


def _user() -> Any:
    return auth.current_user


def _known(fields: Fields, name: str) -> list[Sample]:
    written_on = fields["written_on"].isoformat() if "written_on" in fields else ""
    provenance = Provenance(written_on, fields.get("obtained", ""), fields.get("medium", ""), fields["consent"])
    return [service().extract_sample([original_of(each)], fields["kind"], provenance) for each in fields.get(name, ())]


def _questioned(fields: Fields) -> Sample:
    if fields["scan"] == bool(fields.get("questioned")):
        raise UnusableInput("There must be one questioned sample. Send `questioned` or `scan`, not both.")
    box = parse_box(fields["box"]) if "box" in fields else None
    originals = station().scan(station().scanner) if fields["scan"] else map(original_of, fields["questioned"])
    return service().extract_sample(originals, fields["kind"], box=box)


def _check_own(case_id: int) -> None:
    """A clerk's token reaches only the cases that it opened."""
    with service().store.reading() as db:
        if cases.summary(db, case_id).actor != _user().name and not _user().may("examiner"):
            abort(403)


def _case(case_id: int, change: Callable[..., None] | None = None, *arguments: Any) -> Fields:
    _check_own(case_id)
    with service().store.writing() as db:
        if change:
            change(db, _user().name, case_id, *arguments)
        return export.case_to_json(cases.mark_seen(db, _user().name, case_id))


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
    """Compare a questioned sample with known ones, and keep the case. An amber case is referred."""
    if not (fields.get("known") or "person" in fields):
        raise UnusableInput("There is no known sample. Send `known` or `person`.")
    service().check_health()
    known = _known(fields, "known")
    case = casework.open_case(
        service(),
        _user().name,
        _questioned(fields),
        known,
        fields.get("person"),
        fields["reference"],
        fields["one_hand"],
    )
    return export.case_to_json(case)


@routes.post("/identify")
@needs("examiner")
@queued
@routes.input(schemas.Questioned, location="form_and_files", arg_name="fields")
@routes.output(schemas.Shortlist)
def identify(fields: Fields) -> Fields:
    """Rank the enrolled people against a sample, which is not kept."""
    shortlist = enrolment.identify(service(), _user().name, _questioned(fields), fields["one_hand"])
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
    return enrolment.enrol(service(), _user().name, who, _known(fields, "files"))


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
    enrolled = enrolment.view_samples(service().store, _user().name, person_id)
    return {"samples": list(map(export.sample_to_json, enrolled))}


@routes.delete("/people/<int:person_id>/samples/<int:sample_id>")
@needs("examiner")
@routes.output({}, 204)
def withdraw_sample(person_id: int, sample_id: int) -> None:
    """Stop using a sample. The cases that were answered with it keep it."""
    enrolment.withdraw(service(), _user().name, person_id, sample_id)


@routes.delete("/people/<int:person_id>")
@needs("administrator")
@routes.output({}, 204)
def erase_person(person_id: int) -> None:
    """Erase a person, their samples and their cases."""
    erasure.erase_person(service().store, _user().name, person_id)
    station().counter.forget_erased()


@routes.get("/cases")
@needs("examiner")
@routes.input(schemas.CasePaging, location="query", arg_name="fields")
@routes.output(schemas.Cases)
def list_cases(fields: Fields) -> Fields:
    """Search the cases, newest first."""
    with service().store.reading() as db:
        return {"cases": cases.search(db, **fields)}


@routes.get("/cases/<int:case_id>")
@needs("clerk")
@routes.output(schemas.Case)
def get_case(case_id: int) -> Fields:
    """A case. A clerk's token reaches only those that it opened."""
    return _case(case_id)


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
    confirmation.conclude(service(), _user().name, case_id, fields["step"], fields["text"])
    return _case(case_id)


@routes.post("/cases/<int:case_id>/reference")
@needs("examiner")
@queued
@routes.input(schemas.NewReference, location="form_and_files", arg_name="fields")
@routes.output(schemas.Sample, 201)
def add_reference(case_id: int, fields: Fields) -> Fields:
    """Add the questioned signature of a case that was concluded as genuine to its person's references."""
    return export.sample_to_json(confirmation.add_reference(service(), _user().name, case_id, fields["consent"]))


@routes.get("/cases/<int:case_id>/report")
@needs("clerk")
@queued
@routes.output(FileSchema(), content_type="application/pdf")
def report(case_id: int) -> Response:
    """The case's report."""
    _check_own(case_id)
    return download(reporting.report(service(), _user().name, case_id), f"samehand-case-{case_id}.pdf")


@routes.get("/cases/<int:case_id>/export")
@needs("examiner")
@queued
@routes.output(FileSchema(), content_type="application/zip")
def export_case(case_id: int) -> Response:
    """The case with its originals, signed by the device. `samehand verify` checks it."""
    return download(export.export(service().store, _user().name, case_id), f"samehand-case-{case_id}.zip")


@routes.delete("/cases/<int:case_id>")
@needs("administrator")
@routes.output({}, 204)
def erase_case(case_id: int) -> None:
    """Erase a case."""
    erasure.erase_case(service().store, _user().name, case_id)
    station().counter.forget_erased()
