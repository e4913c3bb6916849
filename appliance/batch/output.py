"""Writing a list again with its answers in added columns."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from appliance.batch.lists import Listing, column_name
from appliance.disk import check_writable, replacing
from scanner.errors import UsageError


class Columns(NamedTuple):
    given: Sequence[str]
    """A list must have these, and its answers spell them just so."""
    added: Sequence[str]
    added_earlier: Sequence[Sequence[str]]
    """If the list is an earlier run's output, it has one of these runs of columns, which the new answers replace."""


def check_output(listing: Listing, output: Path) -> None:
    if output.exists() and output.samefile(listing.path):
        raise UsageError("The answers would overwrite the list. Give -o another name.")
    check_writable(output)


def _earlier_answers(names: Sequence[str], columns: Columns) -> range:
    for added in columns.added_earlier:
        for start in range(len(names)):
            if list(names[start : start + len(added)]) == list(added):
                return range(start, start + len(added))
    return range(0)


def _kept_columns(header: Sequence[str], columns: Columns) -> dict[int, str]:
    """The list's own columns by their index, with the heading that each gets among the answers."""
    names = [column_name(heading) for heading in header]
    replaced = _earlier_answers(names, columns)
    kept: dict[int, str] = {}
    for index, name in enumerate(names):
        if index in replaced:
            continue
        heading = name if name in columns.given else header[index]
        if name in columns.added:
            heading = f"given_{name}"
            while heading in (*names, *kept.values()):
                heading = f"given_{heading}"
        kept[index] = heading
    return kept


def write_answers(listing: Listing, outcomes: Sequence[object], columns: Columns, output: Path) -> None:
    """Write the file whole. Each row's outcome has an attribute for each added column."""
    kept = _kept_columns(listing.header, columns)
    with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*kept.values(), *columns.added])
        for row, outcome in zip(listing, outcomes, strict=True):
            added = (getattr(outcome, name) for name in columns.added)
            writer.writerow([*(row.cells[index] for index in kept), *added])
