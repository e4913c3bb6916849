"""Dates as spreadsheets save them. One whose day and month could be swapped is refused, unless its list shows which."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta

from appliance.amounts import UnreadableCell, in_ascii_digits

DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
SERIAL_EPOCH = date(1899, 12, 30)
"""A spreadsheet counts days from here, and saves that count where a cell has lost its format."""
YEARS = range(1970, 2100)
TIME_OF_DAY = r"[T ,]+\d\d?:\d\d.*"
MONTH_NAMED = [f"{start} {year}" for start in ("%d %b", "%d %B", "%b %d", "%B %d") for year in ("%Y", "%y")]
"""These formats are matched once the weekday and all punctuation are gone."""


def _parsed(text: str, formats: Iterable[str]) -> date | None:
    for each in formats:
        with suppress(ValueError):
            if (found := datetime.strptime(text, each).date()).year in YEARS:
                return found
    return None


def _readings(cell: str) -> dict[str, date]:
    """Give the date under each order of day and month in which the cell is one."""
    text = re.sub(TIME_OF_DAY, "", in_ascii_digits(cell))
    bare = re.sub(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b", "", text)
    words = " ".join(re.findall(r"[^\W_]+", bare))
    if serial := re.fullmatch(r"([3-6]\d{4})([.,]\d+)?", text):
        certain: date | None = SERIAL_EPOCH + timedelta(int(serial[1]))
    elif re.fullmatch(r"\d{8}", text):
        certain = _parsed(text, ["%Y%m%d"])
    elif re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d+", text):
        certain = _parsed(words, ["%d %m %Y", "%d %m %y"])  # No country puts the month first between full stops.
    else:
        certain = _parsed(words, ["%Y %m %d", *MONTH_NAMED])
    found = {
        DAY_FIRST: certain or _parsed(words, ["%d %m %Y", "%d %m %y"]),
        MONTH_FIRST: certain or _parsed(words, ["%m %d %Y", "%m %d %y"]),
    }
    return {order: day for order, day in found.items() if day}


def order_shown_by(cells: Iterable[str]) -> str:
    """Give the order of the dates that fit only one, if they all agree, or else an empty string."""
    orders = {order for readings in map(_readings, cells) if len(readings) == 1 for order in readings}
    return orders.pop() if len(orders) == 1 else ""


def parse_date(cell: str, order: str = "") -> date:
    readings = _readings(cell)
    days = {day for each, day in readings.items() if order in (each, "")}
    if not days:
        raise UnreadableCell("'{date}' is not a date. Write it as year-month-day.", date=cell)
    if len(days) > 1:
        raise UnreadableCell(
            "The date '{date}' is ambiguous: it may be {one} or {other}. Give --dates dmy or --dates mdy.",
            date=cell,
            one=readings[DAY_FIRST].isoformat(),
            other=readings[MONTH_FIRST].isoformat(),
        )
    return days.pop()
