"""Lists of files in CSV, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from appliance.amounts import UnreadableCell
from appliance.boxes import parse_box
from appliance.text_files import decode
from scanner.errors import UnusableInput, UsageError
from scanner.page import Box

T = TypeVar("T")

YES_OR_NO = dict.fromkeys(("1", "1.0", "true", "yes"), True) | dict.fromkeys(("0", "0.0", "false", "no"), False)
MAX_BYTES = 256 << 20
DELIMITERS = ",;\t|"
IN_THOUSANDS = r"[1-9]\d{0,2}([,\u00a0\u202f]\d{3})+"
"""A spreadsheet groups a number so. Full stops and plain spaces are kept, since banks write numbers with them."""
TITLE_ROWS = 50
"""How far down the header may lie."""


def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


@dataclass(frozen=True)
class Row:
    listing: "Listing"
    line: int
    cells: list[str]

    def text(self, column: str) -> str:
        """Empty where the list has no such column."""
        if any(cell.strip() for cell in self.cells[len(self.listing.header) :]):
            raise UnusableInput(
                "Line {line} has more cells than the header. Put quotes around a cell that holds '{delimiter}'.",
                line=self.line,
                delimiter=self.listing.delimiter,
            )
        return self.cells[self.listing.columns[column]].strip() if column in self.listing.columns else ""

    def identifier(self, column: str) -> str:
        """Return a number that is a name, such as an account's, without what a spreadsheet has wrapped it in."""
        cell = re.sub(r"""^="(.*)"$|^'(.*)$|^(\d+)[.,]0$""", lambda match: "".join(match.groups("")), self.text(column))
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", cell, re.IGNORECASE):
            raise UnreadableCell(
                "Line {line} has '{cell}' under {column}, which a spreadsheet has rounded. Format that column as text.",
                line=self.line,
                cell=cell,
                column=column,
            )
        return re.sub(r"\D", "", cell) if re.fullmatch(IN_THOUSANDS, cell) else cell

    def choice(self, column: str, choices: Mapping[str, T], wanted: str) -> T:
        """Return what the cell stands for. `wanted` tells the user what to write if it is none of the choices."""
        if (cell := self.text(column).lower()) not in choices:
            raise UnusableInput(
                "Line {line} has '{cell}' under {column}. Write {wanted}.",
                line=self.line,
                cell=cell,
                column=column,
                wanted=wanted,
            )
        return choices[cell]

    def box(self, column: str) -> Box | None:
        """Return the box in the cell, or None if the cell is empty."""
        cell = self.text(column)
        try:
            return parse_box(cell) if cell else None
        except UsageError as error:
            raise UnusableInput(
                "Line {line} has '{cell}' under {column}. {why}",
                line=self.line,
                cell=cell,
                column=column,
                why=str(error),
            ) from None

    def files(self, column: str) -> tuple[Path, ...]:
        names = [name.strip() for name in self.text(column).split(";") if name.strip()]
        if not names:
            raise UnusableInput("Line {line} has nothing under {column}. Name a file.", line=self.line, column=column)
        return tuple(self.listing.locate(name) for name in names)


class Listing:
    """Iterates, any number of times, over the rows below the header that has the `required` columns."""

    def __init__(self, path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> None:
        self.path = path
        self._located: dict[str, Path] = {}
        self._content = self._read()
        self.delimiter, self._header_line, self.header = self._find_header(required)
        names = [column_name(heading) for heading in self.header]
        if twice := [name for name in (*required, *optional) if names.count(name) > 1]:
            raise UnusableInput("{path} has two columns named {column}. Rename one.", path=path, column=twice[0])
        self.columns = {name: names.index(name) for name in names}
        self._count = sum(1 for _ in self)

    def _read(self) -> bytes:
        """The list in UTF-8, which takes less memory than a string's buffer."""
        try:
            with self.path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise UnusableInput(
                "{path} cannot be read: {why}. Check the name.", path=self.path, why=error.strerror
            ) from None
        if len(content) > MAX_BYTES:
            raise UnusableInput("{path} is over {limit} MB. Split the list.", path=self.path, limit=MAX_BYTES >> 20)
        return decode(content, self.path).encode()

    def _records(self, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
        text = io.TextIOWrapper(io.BytesIO(self._content), "utf-8", newline="")
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise UnusableInput(
                "{path} is broken at line {line}: {why}. Check the quotes.",
                path=self.path,
                line=reader.line_num,
                why=error,
            ) from None

    def _find_header(self, required: Sequence[str]) -> tuple[str, int, list[str]]:
        for delimiter in DELIMITERS:
            for line, cells in islice(self._records(delimiter, strict=False), TITLE_ROWS):
                if set(required) <= {column_name(cell) for cell in cells}:
                    return delimiter, line, cells
        raise UnusableInput(
            "{path} has no header with the columns {columns}. Add one, and save the list as CSV UTF-8.",
            path=self.path,
            columns=", ".join(required),
        )

    def locate(self, name: str) -> Path:
        if name not in self._located:
            path = self.path.parent / name
            self._located[name] = path if "\\" not in name or path.exists() else path.parent / name.replace("\\", "/")
        return self._located[name]

    def __iter__(self) -> Iterator[Row]:
        # Strict, because an unclosed quote would otherwise swallow the rows below it without a word.
        for line, cells in self._records(self.delimiter, strict=True):
            if line > self._header_line and cells != self.header:
                yield Row(self, line, cells + [""] * (len(self.header) - len(cells)))

    def __len__(self) -> int:
        return self._count
