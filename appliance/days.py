"""The site's days, which run from midnight to midnight in the device's time zone, as spans of stored times."""

import re
from calendar import monthrange
from datetime import UTC, date, datetime, time
from typing import NamedTuple

EARLIEST, LATEST = date(1970, 1, 2), date(9000, 1, 1)


class Span(NamedTuple):
    """Both ends are included, and are written as the store writes times, so they compare as text."""

    first: str
    last: str


def _stored(day: date, at: time) -> str:
    local = datetime.combine(min(max(day, EARLIEST), LATEST), at)
    return local.astimezone(UTC).isoformat(timespec="seconds")


def span_of(first: date | None, last: date | None) -> Span:
    """Return the span of some days. An end that is None is open."""
    return Span(_stored(first or EARLIEST, time.min), _stored(last or LATEST, time.max))


def day_of(stored: str) -> date:
    """Return the site's day on which a stored time falls."""
    return datetime.fromisoformat(stored).astimezone().date()


def span_named(word: str) -> Span | None:
    """Return the span of a day such as 2030-01-14 or a month such as 2030-01, or None for any other word."""
    if not (named := re.fullmatch(r"(\d{4})-(\d\d)(?:-(\d\d))?", word)):
        return None
    year, month = int(named[1]), int(named[2])
    try:
        first, last = (int(named[3]),) * 2 if named[3] else (1, monthrange(year, month)[1])
        return span_of(date(year, month, first), date(year, month, last))
    except ValueError:
        return None
