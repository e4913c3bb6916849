"""Counts of what the device has done. A case counts under its latest light, on the site's day of its opening."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from appliance.days import Span
from appliance.store.database import Transaction
from models.evidence.light import Light
from models.refusals import N_

AGES = {
    1: N_("Under an hour"),
    4: N_("1 to 4 hours"),
    24: N_("4 to 24 hours"),
    72: N_("1 to 3 days"),
    None: N_("Over 3 days"),
}
"""These are the bands of a queue's age, by the hours at which each ends."""
_LIGHT = "(SELECT light FROM answers WHERE case_id = cases.id ORDER BY id DESC LIMIT 1)"
_QUEUES = {
    "review": "SELECT created FROM review_queue CROSS JOIN cases ON id = case_id",
    "examiners": "SELECT created FROM cases WHERE status = 'referred'",
}


@dataclass(frozen=True)
class Day:
    day: str
    cases: int
    lights: dict[str, int]


@dataclass(frozen=True)
class Band:
    under_hours: int | None
    waiting: int


@dataclass(frozen=True)
class Queue:
    """A queue as it is now, whichever days were asked for."""

    waiting: int
    oldest_hours: float | None
    ages: list[Band]


@dataclass(frozen=True)
class Reviewed:
    """What people made of the cases of one light, by the bank's last decision or else the last conclusion."""

    accepted: int
    """These were paid, or concluded to be by the same writer."""
    rejected: int


@dataclass(frozen=True)
class Overturns:
    reviewed: int
    """This many green and red cases were accepted or rejected by a person."""
    overturned: int
    """This many of them were green and rejected, or red and accepted."""
    by_light: dict[str, Reviewed]


@dataclass(frozen=True)
class Statistics:
    cases: int
    lights: dict[str, int]
    paid_by_policy: int
    """These are among the amber ones."""
    days: list[Day]
    """Only the days that had a case are listed."""
    refusals: dict[str, int]
    queues: dict[str, Queue]
    overturns: Overturns


def _by_light(counts: Counter[str]) -> dict[str, int]:
    return {light.value: counts[light] for light in Light}


def _days(db: Transaction, span: Span) -> list[Day]:
    counts: dict[str, Counter[str]] = {}
    query = (
        f"SELECT date(created, 'localtime'), {_LIGHT}, count(*) FROM cases WHERE created BETWEEN ? AND ? GROUP BY 1, 2"
    )
    for day, light, count in db.execute(query, span):
        counts.setdefault(day, Counter())[light] = count
    return [Day(day, lights.total(), _by_light(lights)) for day, lights in sorted(counts.items())]


def _queue(db: Transaction, query: str) -> Queue:
    present = datetime.now(UTC)
    ages = [(present - datetime.fromisoformat(each).astimezone()).total_seconds() / 3600 for each in db.column(query)]
    bands = Counter(next(end for end in AGES if end is None or age < end) for age in ages)
    return Queue(len(ages), round(max(ages), 1) if ages else None, [Band(end, bands[end]) for end in AGES])


def _overturns(db: Transaction, span: Span) -> Overturns:
    query = f"""
        SELECT {_LIGHT}, coalesce(
            (SELECT CASE decision WHEN 'pay' THEN 1 WHEN 'return' THEN -1 END FROM decisions
                WHERE case_id = cases.id ORDER BY id DESC LIMIT 1),
            (SELECT sign(step) FROM remarks WHERE case_id = cases.id AND step IS NOT NULL ORDER BY id DESC LIMIT 1)
        ), count(*)
        FROM cases WHERE id IN (SELECT case_id FROM decisions UNION SELECT case_id FROM remarks)
            AND +created BETWEEN ? AND ?
        GROUP BY 1, 2
    """
    counts = Counter({(light, leaning): count for light, leaning, count in db.execute(query, span)})
    by_light = {light.value: Reviewed(counts[light, 1], counts[light, -1]) for light in Light}
    green, red = by_light[Light.GREEN], by_light[Light.RED]
    overturned = green.rejected + red.accepted
    return Overturns(overturned + green.accepted + red.rejected, overturned, by_light)


def of_span(db: Transaction, span: Span) -> Statistics:
    days = _days(db, span)
    lights = sum((Counter(each.lights) for each in days), Counter[str]())
    by_policy = "SELECT count(*) FROM decisions WHERE created BETWEEN ? AND ? AND decision = 'pay by policy'"
    by_cause = "SELECT cause, count(*) FROM refusals WHERE created BETWEEN ? AND ? GROUP BY 1 ORDER BY 2 DESC, 1"
    return Statistics(
        cases=lights.total(),
        lights=_by_light(lights),
        paid_by_policy=db.value(by_policy, *span),
        days=days,
        refusals=dict(db.execute(by_cause, span)),
        queues={name: _queue(db, query) for name, query in _QUEUES.items()},
        overturns=_overturns(db, span),
    )
