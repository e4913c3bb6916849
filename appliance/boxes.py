"""A box that a user gives in the pixels of a file, to say which part of its first page is meant."""

import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from scanner.errors import UnusableInput, UsageError

if TYPE_CHECKING:
    from models.edits import Edits
    from scanner.page import Box

_PLACE, _SIDE = "([0-9]{1,6})", "([1-9][0-9]{0,5})"
BOX_PATTERN = r"^[\[ ]*" + "[, ]+".join([_PLACE, _PLACE, _SIDE, _SIDE]) + r"[\] ]*$"
"""Commas or spaces part the four numbers. The brackets that JSON puts around them may be left on."""


def parse_box(text: str) -> "Box":
    """Read a box that is written as x, y, width, height."""
    if not (numbers := re.fullmatch(BOX_PATTERN, text)):
        raise UsageError("A box is four whole numbers of pixels: x, y, width, height. Its sides must be at least 1.")
    x, y, width, height = map(int, numbers.groups())
    return x, y, width, height


def edits_for_box(file: Path | bytes, box: "Box | None") -> "Edits":
    """Return the edits under which only a box of a file's first page is used. What overhangs the page is cut off."""
    if box is None:
        return {}
    import numpy as np

    from models.cleaning.ink import move_box
    from models.edits import PageEdits
    from scanner.files import read_pages

    with closing(read_pages(file)) as pages:  # type: ignore[type-var]
        page = next(pages)
    page_height, page_width = page.grey.shape
    x, y, width, height = move_box(box, np.linalg.inv(page.to_file))
    if x >= page_width or y >= page_height:
        _, _, across, down = move_box((0, 0, page_width, page_height), page.to_file)
        raise UnusableInput(
            "The box is not on the first page, which is {width} by {height} pixels. Check its x and y.",
            width=across,
            height=down,
        )
    return {0: PageEdits(crop=(x, y, min(width, page_width - x), min(height, page_height - y)), alone=True)}
