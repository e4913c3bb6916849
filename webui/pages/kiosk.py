"""The clerk's screen. It shows the counter's visit, and asks again whenever that changes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from flask import Blueprint, abort, g, get_template_attribute, render_template, request, url_for
from flask.typing import ResponseReturnValue

from appliance.amounts import parse_amount
from appliance.cheques import Cheque
from appliance.station.intake import MAX_FILES
from appliance.station.states import Side
from appliance.station.visit import Part, Visit
from appliance.store import cases, people
from appliance.store.database import Conflict, StoreFault
from appliance.work import casework, editing, enrolment, jobs
from models.edits import PageEdits
from scanner.devices import Scanner
from scanner.devices.simulated import SimulatedScanner
from scanner.specimens import Specimen
from scanner.specimens.hand import Script
from webui.language import _, language
from webui.pages import forms
from webui.protection import service, station
from webui.sessions import needs

pages = Blueprint("kiosk", __name__, url_prefix="/kiosk")
NEWS_SECONDS = 20
UPLOAD_WAIT_SECONDS = 60
PEOPLE_SHOWN = 12
NOTHING = "", 204


def _mine(visit: Visit) -> bool:
    return visit.empty or visit.clerk in (None, g.user.name)


@contextmanager
def _visit() -> Iterator[Visit]:
    """The visit that the page was drawn for: a stale screen must not act on the next customer."""
    named = request.values.get("visit")
    with station().counter.locked_visit() as visit:
        if named != visit.id or not _mine(visit):
            raise Conflict("The counter has moved on to another customer. Look at the screen again.")
        yield visit


def _side() -> Side:
    return "known" if forms.choice("side", "known", "questioned") == "known" else "questioned"


def _screen(template: str) -> str:
    counter = station().counter
    with counter.locked_visit() as visit:
        visit, version, lamps = visit.snapshot(), counter.version, station().panel.lamps()
    if visit.case and _mine(visit) and visit.case.actor != g.user.name:
        # The screen must still be drawn on a full disk, where no conclusion can be stored either.
        with suppress(StoreFault), service().store.writing() as db:
            cases.add_sightings(db, g.user.name, [visit.case.id])
    return render_template(template, visit=visit, version=version, lamps=lamps, mine=_mine(visit))


@pages.get("/")
@needs("clerk")
def counter() -> str:
    return _screen("kiosk/counter.html")


@pages.get("/news")
@needs("clerk", passive=True)
def news() -> str:
    station().counter.wait(request.args.get("version", -1, int), NEWS_SECONDS)
    return _screen("kiosk/visit.html")


@pages.post("/upload")
@needs("clerk", uploads=True)
def upload() -> ResponseReturnValue:
    originals = forms.uploads()
    station().counter.wait_until_idle(UPLOAD_WAIT_SECONDS)
    with _visit():
        station().counter.upload(g.user.name, _side(), originals)
    return NOTHING


def _script(*usual: str) -> Script:
    chosen = forms.choice("script", *usual, "arabic" if language() == "ar" else "latin", "latin", "arabic")
    return "arabic" if chosen == "arabic" else "latin"


def _specimen(visit: Visit) -> Scanner:
    script = _script(
        *(part.extraction.script for part in visit.parts["known"] if part.extraction and visit.kind == "text")
    )
    hand = forms.choice("specimen", "1", "2", "forged")
    # No sheet is given twice in a visit, which would be refused as a copy.
    given = sum(len(part.originals) for part in visit.parts[_side()]) + len(visit.tries)
    sheet = given + (0 if _side() == "known" else MAX_FILES)
    simulated = SimulatedScanner()
    simulated.load(Specimen(2 if hand == "2" else 1, script, visit.kind, sheet, hand == "forged"))
    return simulated


@pages.post("/scan")
@needs("clerk")
def scan() -> ResponseReturnValue:
    with _visit() as visit:
        scanner = _specimen(visit) if "specimen" in request.form else station().scanner
        station().counter.scan(g.user.name, _side(), scanner)
    return NOTHING


@pages.post("/act")
@needs("clerk")
def act() -> ResponseReturnValue:
    counter, clerk = station().counter, g.user.name
    with _visit():
        actions = {
            "text": lambda: counter.set_kind(clerk, "text"),
            "signature": lambda: counter.set_kind(clerk, "signature"),
            "discard": lambda: counter.discard(clerk, _side()),
            "cancel": counter.cancel,
            "go_on": lambda: counter.go_on(clerk),
            "refer": lambda: counter.refer(clerk),
            "finish": lambda: counter.finish(clerk),
            "press_scan": lambda: counter.press_scan(station().scanner, clerk),
        }
        actions[forms.choice("action", *actions)]()
    return NOTHING


@pages.post("/clear")
@needs("clerk")
def clear() -> ResponseReturnValue:
    """Like the button, anyone at the counter may do this."""
    station().counter.clear()
    return NOTHING


@pages.get("/people")
@needs("clerk")
def choose() -> str:
    with service().store.reading() as db:
        found = people.search(db, request.args.get("query", ""), PEOPLE_SHOWN)
    return render_template("kiosk/choose.html", people=found, visit=station().counter.visit)


@pages.post("/people")
@needs("clerk")
def pick() -> ResponseReturnValue:
    with _visit():
        station().counter.pick(g.user.name, forms.number("person"))
    return forms.done("", "kiosk.counter")


@pages.route("/account", methods=["GET", "POST"])
@needs("clerk")
def present() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("kiosk/account.html", visit=station().counter.visit)
    amount = request.form.get("amount", "").strip()
    cheque = Cheque(request.form.get("number", ""), parse_amount(amount) if amount else None)
    scanner = station().scanner if station().scanner_name and "later" not in request.form else None
    with _visit():
        station().counter.present(g.user.name, cheque, scanner)
    return forms.done("", "kiosk.counter")


def _part(visit: Visit, index: int, page: int) -> Part:
    parts = visit.parts[_side()]
    if index >= len(parts) or page >= len(parts[index].pages):
        abort(404)
    return parts[index]


@pages.get("/picture/<int:index>/<int:page>")
@needs("clerk", passive=True)
def picture(index: int, page: int) -> ResponseReturnValue:
    with _visit() as visit:
        originals, outlines = list(_part(visit, index, page).originals), visit.outlines(_side(), index, page)
    if "bare" in request.args:
        return forms.jpeg(station().counter_worker.call(jobs.picture, originals, page))
    return forms.jpeg(station().counter_worker.call(jobs.thumbnail, originals, page, outlines))


def _answered() -> tuple[Visit, cases.Case]:
    with _visit() as visit:
        return visit.snapshot(), visit.case or abort(404)


@pages.get("/case/<int:position>/<int:page>")
@needs("clerk", passive=True)
def case_picture(position: int, page: int) -> ResponseReturnValue:
    case = _answered()[1]
    casework.check_page_exists(case, position, page)
    arguments = service().originals(case.samples[position].id), page, case.outlines(position, page)
    return forms.jpeg(station().counter_worker.call(jobs.thumbnail, *arguments))


@pages.get("/why")
@needs("clerk")
def why() -> str:
    return render_template("kiosk/why.html", visit=_answered()[0])


@pages.get("/chart")
@needs("clerk")
def chart() -> str:
    explanation = casework.explanation(station().counter.service, _answered()[1])
    return get_template_attribute("opinion.html", "chart")(explanation)


@pages.route("/mark/<int:index>/<int:page>", methods=["GET", "POST"])
@needs("clerk")
def mark(index: int, page: int) -> ResponseReturnValue:
    with _visit() as visit:
        part = _part(visit, index, page)
        if request.method == "GET":
            shown = {"part": part, "boxes": editing.drawn_boxes(part.edits.get(page, PageEdits()))}
            return render_template("kiosk/mark.html", visit=visit, side=_side(), index=index, page=page, **shown)
        if "leave_out" in request.form:
            station().counter.leave_out(g.user.name, part, page)
        else:
            station().counter.mark(g.user.name, part, page, forms.boxes(part.pages[page]))
    return forms.go(url_for("kiosk.counter"))


@pages.route("/enrol", methods=["GET", "POST"])
@needs("clerk")
def enrol() -> ResponseReturnValue:
    visit, case = _answered()
    if request.method == "GET":
        return render_template("kiosk/enrol.html", visit=visit)
    who = enrolment.PersonName(request.form["name"], request.form.get("reference", ""))
    provenance = forms.consented_provenance()
    person = enrolment.enrol_from_case(service(), g.user.name, case.id, who, provenance, forms.is_confirmed())
    with _visit():
        station().counter.adopt_enrolled(person)
    return forms.done(_("Enrolled."), "kiosk.counter")


@pages.get("/sheet")
@needs("clerk")
def sheet() -> str:
    return render_template("kiosk/sheet.html", sort="signature" if forms.kind() == "signature" else _script())
