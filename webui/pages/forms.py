"""Reading forms, and the responses that several pages share."""

import io
import re
from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple, TypeVar

from flask import Response, flash, g, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from appliance.boxes import parse_box
from appliance.samples import Original, PageRecord, Provenance
from appliance.spreadsheet import csv_lines
from appliance.station.intake import MAX_FILES
from appliance.store import cases
from models.bank.result import Rule
from models.evidence.light import Light
from models.evidence.opinion import Kind
from scanner.errors import UsageError
from scanner.page import Box
from webui.protection import MAX_ID, original_of, service, station
from webui.sessions import held

T = TypeVar("T", bound=str)
PAGE_ROWS = 25
MAX_BOXES = 20


def choice(name: str, *allowed: T) -> T:
    """Return the field's value, which must be one of `allowed`. The first of them is the default."""
    given = request.values.get(name, allowed[0])
    for each in allowed:
        if each == given:
            return each
    raise UsageError("The request was not understood. Try again.")


def kind() -> Kind:
    return "signature" if choice("kind", "text", "signature") == "signature" else "text"


def searched() -> MultiDict[str, str]:
    """Return the fields of this page's search. With `resume`, they are those of the user's last search on it."""
    searches = held().setdefault("searches", {})
    if "resume" not in request.args:
        searches[request.endpoint] = request.args
    return searches.get(request.endpoint, MultiDict())


def before(fields: MultiDict[str, str] | None = None) -> int | None:
    given = (request.values if fields is None else fields).get("before", type=int)
    return given if given and 0 < given < MAX_ID else None


class CasePage(NamedTuple):
    """A page of a list of cases. It holds one case more than are shown if there are older ones."""

    rows: list[cases.CaseSummary]
    lights: dict[int, Light]
    """These are the lights that the user may see, by case."""


def case_page(before: int | None, **filters: Any) -> CasePage:
    """Find a page of cases for an examiner. Anyone else gets none."""
    if not g.user.may("examiner"):
        return CasePage([], {})
    with service().store.reading() as db:
        found = cases.search(db, limit=PAGE_ROWS + 1, before=before, **filters)
    return CasePage(found, cases.lights_for(service().store, g.user.name, found[:PAGE_ROWS]))


def is_confirmed() -> bool:
    """Tell whether the user has been asked about this form, and has said to go on."""
    return "confirmed" in request.form


def uploads(name: str = "files") -> list[Original]:
    if not (files := [original_of(each) for each in request.files.getlist(name) if each.filename]):
        raise UsageError("No file was chosen. Choose one.")
    if len(files) > MAX_FILES:
        raise UsageError("There are too many files. Use at most {count}.", count=MAX_FILES)
    return files


def scanned_or_uploaded() -> list[list[Original]]:
    """A scan job is one sample, and so is each uploaded file."""
    if "scan" in request.form:
        return [list(station().scan(station().scanner))]
    return [[each] for each in uploads()]


def rule() -> Rule:
    return "all" if choice("rule", "any", "all") == "all" else "any"


def day(name: str) -> date | None:
    """Read a date, which may be typed in Arabic digits and with any marks between its year, month and day."""
    if not (given := request.values.get(name, "").strip()):
        return None
    try:
        year, month, its_day = re.findall(r"\d{1,4}", given)
        return date.fromisoformat(f"{int(year)}-{int(month):02}-{int(its_day):02}")
    except ValueError:
        raise UsageError("The date is not valid. Give it as year-month-day.") from None


def provenance() -> Provenance:
    written_on = str(day("written_on") or "")
    obtained: Any = choice("obtained", "", "witnessed", "collected")
    medium: Any = choice("medium", "", "original", "copy")
    return Provenance(written_on, obtained, medium, "consent" in request.form)


def consented_provenance() -> Provenance:
    if not (given := provenance()).consent:
        raise UsageError("Enrolment needs the writer's consent. Ask for it, then tick the box.")
    return given


def boxes(page_record: PageRecord) -> list[Box]:
    """Read the marked boxes, each given as x, y, width, height, with semicolons between them."""
    found: list[Box] = []
    for text in filter(str.strip, request.values.get("boxes", "").split(";")):
        x, y, width, height = parse_box(text)
        box = x, y, min(width, page_record.width - x), min(height, page_record.height - y)
        if min(box[2:]) < 1 or len(found) == MAX_BOXES:
            raise UsageError("A box is not on the page, or there are too many. Draw them again.")
        found.append(box)
    return found


def done(message: str, endpoint: str, **values: Any) -> ResponseReturnValue:
    """`message` travels in a cookie, so it must not name a customer."""
    if message:
        flash(message)
    return go(url_for(endpoint, **values))


def go(address: str) -> ResponseReturnValue:
    return ("", 204, {"X-Location": address}) if "X-Fragment" in request.headers else redirect(address, 303)


def download(content: bytes, name: str) -> Response:
    return send_file(io.BytesIO(content), download_name=name, as_attachment=True)


def spreadsheet(rows: Iterable[Iterable[object]], name: str) -> Response:
    disposition = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(csv_lines(rows), mimetype="text/csv", headers=disposition)


def jpeg(content: bytes) -> Response:
    return Response(content, mimetype="image/jpeg")


def number(name: str) -> int:
    given = request.values.get(name, type=int)
    if given is None or abs(given) > MAX_ID:
        raise UsageError("The request was not understood. Try again.")
    return given
