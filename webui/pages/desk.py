"""The examiner's desk."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from appliance.pictures import NO_OUTLINES, Outlines
from appliance.samples import PageRecord
from appliance.store import audit, cases, erasure, samples
from appliance.store.words import MAX_TEXT, checked
from appliance.system import media
from appliance.work import casework, confirmation, doubts, editing, enrolment, export, jobs, reporting, spotting
from models.edits import PageEdits
from models.text.spotting import query_of_text
from scanner.errors import UsageError
from scanner.page import Box
from webui.language import _
from webui.pages import forms
from webui.protection import service, station
from webui.sessions import needs

pages = Blueprint("desk", __name__, url_prefix="/desk")


def _case(case_id: int) -> cases.Case:
    with service().store.reading() as db:
        return cases.get(db, case_id)


def _sample(case_id: int, position: int, page: int) -> tuple[cases.Case, samples.StoredSample]:
    case = _case(case_id)
    casework.check_page_exists(case, position, page)
    return case, case.samples[position]


def _status_sought(query: str, chosen: str) -> str:
    """Unless a status is chosen, the list is the queue, and a search is of all cases."""
    if chosen in ("", *cases.STATUSES):
        return chosen
    return "" if query.strip() else "referred"


@pages.get("/")
@needs("examiner")
def queue() -> str:
    search = forms.searched()
    query, status = search.get("query", ""), search.get("status", "auto")
    found = forms.case_page(forms.before(search), query=query, status=_status_sought(query, status))
    with service().store.reading() as db:
        return render_template("desk/queue.html", cases=found, query=query, status=status, waiting=cases.waiting(db))


@pages.get("/cases.csv")
@needs("examiner")
def case_list() -> ResponseReturnValue:
    query = request.args.get("query", "")
    status = _status_sought(query, request.args.get("status", "auto"))
    return forms.spreadsheet(reporting.case_rows(service().store, g.user.name, query, status), "cases.csv")


@pages.get("/<int:case_id>")
@needs("examiner")
def case(case_id: int) -> str:
    with service().store.writing() as db:
        found = cases.get(db, case_id)
        if not any(each.actor == g.user.name and each.action == "case.viewed" for each in found.history):
            audit.record(db, g.user.name, "case.viewed", case_id)
        answer_hidden = found.hides_answer_from(g.user.name)
        found = cases.get(db, case_id) if answer_hidden else cases.mark_seen(db, g.user.name, case_id)
        reference, obstacle = confirmation.reference_from(db, found), confirmation.obstacle(db, found)
    shown = {"answer_hidden": answer_hidden, "reference": reference, "obstacle": obstacle}
    return render_template("desk/case.html", case=found, single_edits=editing.single_edits, **shown)


@pages.get("/<int:case_id>/chart")
@needs("examiner", queued=True)
def chart(case_id: int) -> str:
    found = _case(case_id)
    explanation = casework.explanation(service(), found)
    answer_hidden = g.user.name not in found.witnesses
    return render_template("desk/chart.html", case=found, explanation=explanation, answer_hidden=answer_hidden)


def _around(case: cases.Case, position: int, page: int) -> Sequence[Box]:
    """The part of a page to show: what was asked for, or else what the answer rests on."""
    if "whole" in request.args:
        return ()
    outlines = _outlines(case, position, page)
    return forms.boxes(case.samples[position].pages[page]) or (outlines.used and (*outlines.used, *outlines.masked))


def _outlines(case: cases.Case, position: int, page: int) -> Outlines:
    """A second hand is part of the machine's answer, so it is shown only to an examiner who may see that."""
    outlines = case.outlines(position, page).with_edits(case.answer.edits[position].get(page, PageEdits()))
    return outlines if g.user.name in case.witnesses else outlines._replace(other_hand=())


@pages.get("/<int:case_id>/picture/<int:position>/<int:page>")
@needs("examiner")
def picture(case_id: int, position: int, page: int) -> ResponseReturnValue:
    found, sample = _sample(case_id, position, page)
    outlines = _outlines(found, position, page) if "outlined" in request.args else NO_OUTLINES
    arguments = service().originals(sample.id), page, _around(found, position, page), jobs.ZOOM_PIXELS, outlines
    return forms.jpeg(service().workers.call(jobs.picture, *arguments))


@pages.get("/<int:case_id>/reading/<int:position>/<int:page>")
@needs("examiner", queued=True)
def reading(case_id: int, position: int, page: int) -> ResponseReturnValue:
    found = _sample(case_id, position, page)[0]
    files = casework.edited_files(service(), found, position)
    return forms.jpeg(service().workers.call(jobs.reading_picture, files, page, _around(found, position, page)))


@pages.post("/<int:case_id>/act")
@needs("examiner")
def act(case_id: int) -> ResponseReturnValue:
    actor, text = g.user.name, request.form.get("text", "")
    with service().store.writing() as db:
        actions = {
            "reveal": lambda: cases.mark_seen(db, actor, case_id),
            "note": lambda: cases.add_note(db, actor, case_id, text),
            "reference": lambda: cases.set_reference(db, actor, case_id, text),
            "refer": lambda: cases.set_status(db, actor, case_id, "referred"),
        }
        actions[forms.choice("action", *actions)]()
    return forms.done("", "desk.case", case_id=case_id)


@pages.post("/<int:case_id>/conclude")
@needs("examiner")
def conclude(case_id: int) -> ResponseReturnValue:
    withdrew = confirmation.conclude(
        service(), g.user.name, case_id, forms.number("step"), request.form.get("text", "")
    )
    message = _("The reference that came from this case is withdrawn.") if withdrew else ""
    return forms.done(message, "desk.case", case_id=case_id)


@pages.post("/<int:case_id>/reference")
@needs("examiner", queued=True)
def add_reference(case_id: int) -> ResponseReturnValue:
    sample = confirmation.add_reference(service(), g.user.name, case_id, forms.consented_provenance().consent)
    message = _("The signature is now one of this person's references.")
    return forms.done(message, "people.person", person_id=sample.person_id)


def _change(page_record: PageRecord) -> Callable[[PageEdits], PageEdits]:
    action = forms.choice("action", "keep", "mask", "reject", "read", "undo", "reset")
    if action == "reset":
        return lambda old: PageEdits(added=old.added)
    if action == "undo":
        return lambda old: editing.undo(old, request.form["edit"])
    if action == "read":
        transcript, lexicon = (checked(request.form.get(name, ""), MAX_TEXT) for name in ("transcript", "lexicon"))
        return lambda old: replace(old, transcript=transcript or None, lexicon=tuple(lexicon.split()))
    if not (boxes := forms.boxes(page_record)):
        raise UsageError("No box is marked. Drag across the page to draw one.")
    if action == "keep":
        return lambda old: editing.crop_to_boxes(old, boxes)
    if action == "mask":
        return lambda old: replace(old, masks=(*old.masks, *boxes))
    return lambda old: replace(old, rejected=(*old.rejected, *boxes))


@pages.route("/<int:case_id>/edit/<int:position>/<int:page>", methods=["GET", "POST"])
@needs("examiner", queued=True)
def edit(case_id: int, position: int, page: int) -> ResponseReturnValue:
    found, sample = _sample(case_id, position, page)
    if request.method == "GET":
        edits = found.answer.edits[position].get(page, PageEdits())
        shown = {"sample": sample, "edits": edits, "outlines": _outlines(found, position, page)}
        shown |= {"singles": editing.single_edits(edits), "kept": editing.drawn_boxes(edits)}
        return render_template("desk/edit.html", case=found, position=position, page=page, **shown)
    casework.edit(service(), g.user.name, case_id, position, page, _change(sample.pages[page]))
    return forms.done(_("The edit is recorded, and the answer follows it."), "desk.case", case_id=case_id)


@pages.post("/<int:case_id>/one-hand")
@needs("examiner", queued=True)
def confirm_one_hand(case_id: int) -> ResponseReturnValue:
    casework.confirm_one_hand(service(), g.user.name, case_id)
    return forms.done("", "desk.case", case_id=case_id)


@pages.get("/<int:case_id>/transcript/<int:position>/<int:page>")
@needs("examiner", queued=True)
def transcript(case_id: int, position: int, page: int) -> ResponseReturnValue:
    found = _sample(case_id, position, page)[0]
    text = service().workers.call(jobs.transcript, casework.edited_files(service(), found, position), page)
    return text, {"Content-Type": "text/plain; charset=utf-8"}


@pages.post("/<int:case_id>/provenance/<int:position>")
@needs("examiner")
def record_provenance(case_id: int, position: int) -> ResponseReturnValue:
    sample = _sample(case_id, position, 0)[1]
    provenance = forms.provenance()
    doubts.check(doubts.of_provenance(provenance), forms.is_confirmed())
    with service().store.writing() as db:
        samples.set_provenance(db, g.user.name, sample.id, provenance, case_id)
    return forms.done(_("Saved."), "desk.case", case_id=case_id)


def _document(case_id: int, suffix: str) -> tuple[bytes, str]:
    name = f"samehand-case-{case_id}.{suffix}"
    if suffix == "pdf":
        return reporting.report(service(), g.user.name, case_id), name
    return export.export(service().store, g.user.name, case_id), name


@pages.get("/<int:case_id>.<any(pdf, zip):suffix>")
@needs("examiner", queued=True)
def document(case_id: int, suffix: str) -> ResponseReturnValue:
    return forms.download(*_document(case_id, suffix))


@pages.get("/<int:case_id>/print")
@needs("examiner", queued=True)
def print_report(case_id: int) -> str:
    pictures = service().workers.call(jobs.printed, reporting.report(service(), g.user.name, case_id))
    return render_template("desk/print.html", case_id=case_id, pages=pictures)


@pages.post("/<int:case_id>/stick")
@needs("examiner", queued=True)
def to_stick(case_id: int) -> ResponseReturnValue:
    content, name = _document(case_id, forms.choice("suffix", "pdf", "zip"))
    saved = media.save_to_stick(name, content)
    return forms.done(_("Saved on the USB stick as {name}.", name=saved.name), "desk.case", case_id=case_id)


@pages.post("/<int:case_id>/erase")
@needs("administrator")
def erase(case_id: int) -> ResponseReturnValue:
    erasure.erase_case(service().store, g.user.name, case_id)
    station().counter.forget_erased()
    return forms.done(_("Erased."), "desk.queue")


@pages.route("/spot", methods=["GET", "POST"])
@needs("examiner", uploads=True, queued=True)
def spot() -> str:
    if request.method == "GET":
        return render_template("desk/spot.html", word_hits=None, older=None)
    word, has_picture = checked(request.form.get("word", "")), any(request.files.getlist("files"))
    if bool(word) == has_picture:
        raise UsageError("Give either a typed word or a picture of one.")
    example = forms.uploads()[0] if has_picture else None
    query = service().workers.call(jobs.example_query, example) if example else query_of_text(word)
    word_hits, older = spotting.spot(service(), g.user.name, query, forms.before())
    return render_template("desk/spot.html", word_hits=word_hits, older=older, word=word, example=example)


@pages.route("/identify", methods=["GET", "POST"])
@needs("examiner", uploads=True, queued=True)
def identify() -> str:
    shortlist = None
    if request.method == "POST":
        questioned = service().extract_sample(
            [each for files in forms.scanned_or_uploaded() for each in files], forms.kind()
        )
        shortlist = enrolment.identify(service(), g.user.name, questioned, "one_hand" in request.form)
    return render_template("desk/identify.html", shortlist=shortlist)
