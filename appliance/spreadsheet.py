"""Writing CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Iterator


def escape_formula(cell: str) -> str:
    """Return the cell in a form that no spreadsheet takes for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yield a byte order mark, without which a spreadsheet garbles Arabic names, and then each row as a line."""
    yield "\ufeff"
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(escape_formula(cell) if isinstance(cell, str) else cell for cell in row)
        yield line.getvalue()
