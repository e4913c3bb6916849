"""Enrolled people."""

from flask import Blueprint, abort, flash, g, render_template, request
from flask.typing import ResponseReturnValue

from appliance.samples import first_page_with_writing
from appliance.store import erasure, people, samples
from appliance.store.bank import accounts
from appliance.work import enrolment, jobs
from appliance.work.doubts import Doubt
from webui.language import _, translated_error
from webui.pages import forms
from webui.protection import service, station
from webui.sessions import needs

pages = Blueprint("people", __name__, url_prefix="/people")


@pages.app_errorhandler(Doubt)
def ask_about(doubt: Doubt) -> ResponseReturnValue:
    """The page puts the doubt to the user, and sends the form again if they confirm it."""
    return translated_error(doubt), 409, {"Content-Type": "text/plain; charset=utf-8", "X-Question": "1"}


@pages.get("/")
@needs("clerk")
def everyone() -> str:
    search = forms.searched()
    query = search.get("query", "")
    with service().store.reading() as db:
        found = people.search(db, query, forms.PAGE_ROWS + 1, forms.before(search))
    return render_template("people/list.html", people=found, query=query)


def _enrol(who: int | enrolment.PersonName) -> ResponseReturnValue:
    provenance, kind = forms.consented_provenance(), forms.kind()
    is_confirmed = forms.is_confirmed()
    enrolled = enrolment.enrol_files(
        service(), g.user.name, who, forms.scanned_or_uploaded(), kind, provenance, is_confirmed=is_confirmed
    )
    if enrolled.unsure:
        message = _("Some handwriting was left out, or two signatures were taken for one. Check what was enrolled.")
        flash(message, "warn")
    if enrolled.unlike:
        flash(
            _("A new sample does not look like this person's others. Check it, and withdraw it if it is wrong."), "warn"
        )
    message = _("Enrolled.") if enrolled.added else _("This person already has that sample.")
    return forms.done(message, "people.person", person_id=enrolled.person.id)


@pages.get("/new")
@needs("clerk")
def new() -> str:
    return render_template("people/new.html")


@pages.post("/new")
@needs("clerk", uploads=True, queued=True)
def add() -> ResponseReturnValue:
    who = enrolment.PersonName(request.form["name"], request.form.get("reference", ""))
    with service().store.reading() as db:
        people.check_new(db, who.name, who.reference)
    return _enrol(who)


@pages.get("/<int:person_id>")
@needs("clerk")
def person(person_id: int) -> str:
    enrolled = enrolment.view_samples(service().store, g.user.name, person_id)
    with service().store.reading() as db:
        found = people.get(db, person_id)
        signs_for = accounts.of_person(db, person_id)
    theirs = forms.case_page(forms.before(), person_id=person_id)
    return render_template("people/person.html", person=found, samples=enrolled, cases=theirs, accounts=signs_for)


@pages.post("/<int:person_id>")
@needs("clerk", uploads=True, queued=True)
def add_samples(person_id: int) -> ResponseReturnValue:
    return _enrol(person_id)


@pages.post("/<int:person_id>/rename")
@needs("examiner")
def rename(person_id: int) -> ResponseReturnValue:
    enrolment.rename(service().store, g.user.name, person_id, request.form["name"], request.form.get("reference", ""))
    return forms.done(_("Saved."), "people.person", person_id=person_id)


@pages.get("/<int:person_id>/picture/<int:sample_id>")
@needs("clerk")
def picture(person_id: int, sample_id: int) -> ResponseReturnValue:
    with service().store.reading() as db:
        sample = samples.get(db, sample_id)
    if sample.person_id != person_id or not sample.enrolled:
        abort(404)
    page = first_page_with_writing(sample.pages)
    return forms.jpeg(
        service().workers.call(jobs.picture, service().originals(sample_id), page, sample.pages[page].found)
    )


@pages.post("/<int:person_id>/withdraw/<int:sample_id>")
@needs("examiner")
def withdraw(person_id: int, sample_id: int) -> ResponseReturnValue:
    enrolment.withdraw(service(), g.user.name, person_id, sample_id)
    return forms.done(_("The sample is withdrawn."), "people.person", person_id=person_id)


@pages.post("/<int:person_id>/erase")
@needs("administrator")
def erase(person_id: int) -> ResponseReturnValue:
    erasure.erase_person(service().store, g.user.name, person_id)
    station().counter.forget_erased()
    return forms.done(_("Erased."), "people.everyone")
