"""The bank's review queue, and its statistics."""

from datetime import date, timedelta

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from appliance.bank import review
from appliance.days import span_of
from appliance.store import cases
from appliance.store.bank import refusals, reviews, statistics
from scanner.errors import UsageError
from webui.language import _
from webui.pages import forms
from webui.protection import service
from webui.sessions import needs

pages = Blueprint("review", __name__)
DAYS_PLOTTED = 30


def _day() -> date:
    return forms.day("day") or date.today()


@pages.get("/review/")
@needs("examiner")
def queue() -> str:
    day, start = _day(), max(request.args.get("start", 0, int), 0)
    with service().store.reading() as db:
        waiting, decided = review.waiting_until(db, day), reviews.decided(db, span_of(day, day))
        items = [review.item_of(db, case_id) for case_id in waiting[start : start + forms.PAGE_ROWS]]
    lights = cases.lights_for(service().store, g.user.name, [item.case for item in items])
    return render_template(
        "bank/queue.html", day=day, items=items, lights=lights, start=start, waiting=len(waiting), decided=len(decided)
    )


@pages.get("/review/decisions.csv")
@needs("examiner")
def decisions() -> ResponseReturnValue:
    return forms.spreadsheet(review.decision_rows(service().store, g.user.name, _day()), f"decisions-{_day()}.csv")


def _following(waiting: list[int], case_id: int) -> int | None:
    """Return the next smaller item or, after the last, the largest that was skipped."""
    place = waiting.index(case_id) + 1 if case_id in waiting else 0
    return next((each for each in (*waiting[place:], *waiting) if each != case_id), None)


@pages.get("/review/<int:case_id>")
@needs("examiner")
def item(case_id: int) -> str:
    with service().store.writing() as db:
        case, waiting = cases.mark_seen(db, g.user.name, case_id), review.waiting_until(db, None)
    return render_template("bank/item.html", case=case, waiting=len(waiting), following=_following(waiting, case_id))


@pages.post("/review/<int:case_id>")
@needs("examiner")
def decide(case_id: int) -> ResponseReturnValue:
    decision = request.form.get("decision")
    if decision not in ("pay", "return"):
        raise UsageError("Choose Pay or Return.")
    outcome: reviews.Outcome = "pay" if decision == "pay" else "return"
    with service().store.writing() as db:
        following = _following(review.waiting_until(db, None), case_id)
        cases.decide(db, g.user.name, case_id, outcome, request.form.get("reason", ""), "replace" in request.form)
    message = f"{_('Case {number}', number=case_id)}: {_(reviews.OUTCOMES[outcome])}"
    return forms.done(message, "review.item", case_id=following) if following else forms.done(message, "review.queue")


@pages.get("/stats")
@needs("examiner")
def stats() -> str:
    last = forms.day("to") or date.today()
    first = min(forms.day("from") or max(last, date(1970, 2, 1)) - timedelta(DAYS_PLOTTED - 1), last)
    with service().store.reading() as db:
        counted = statistics.of_span(db, span_of(first, last))
    places = {each.day: (date.fromisoformat(each.day) - first).days for each in counted.days}
    labels = {"CAUSES": refusals.CAUSES, "AGES": statistics.AGES}
    return render_template("bank/stats.html", counted=counted, first=first, last=last, places=places, **labels)
