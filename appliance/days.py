"""The site's days, which run from midnight to midnight in the device's time zone, as spans of stored times."""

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
