"""The edits of a page as an operator makes them, and takes them back, one at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from models.edits import PageEdits
from models.refusals import N_
from scanner.page import Box


def _gaps_between(boxes: Sequence[Box]) -> Iterator[Box]:
    """Yield boxes that cover all that lies between these, within their hull."""
    levels = sorted({level for _, y, _, height in boxes for level in (y, y + height)})
    for top, bottom in pairwise(levels):
        reached, right = min(box[0] for box in boxes), max(box[0] + box[2] for box in boxes)
        spans = sorted((x, x + width) for x, y, width, height in boxes if y <= top and bottom <= y + height)
        for start, end in [*spans, (right, right)]:
            if start > reached:
                yield reached, top, start - reached, bottom - top
            reached = max(reached, end)


def drawn_masks(edits: PageEdits) -> tuple[Box, ...]:
    """Return the masks that an operator drew, without those that only fill the gaps between the boxes in use."""
    gaps = set(_gaps_between(edits.boxes))
    return tuple(mask for mask in edits.masks if mask not in gaps)


def drawn_boxes(edits: PageEdits) -> tuple[Box, ...]:
    """Return the boxes that are in use. A crop from a command, the API or release 0.2.0 is one box."""
    return edits.boxes or ((edits.crop,) if edits.crop else ())


def crop_to_boxes(edits: PageEdits, boxes: Sequence[Box]) -> PageEdits:
    """Use only what lies in `boxes`, such as a cheque's payee and amount, or the whole page if there are none.

    The page is cropped around them all and masked between them. They take the place of any earlier boxes.
    """
    crop = None
    if boxes:
        left, top = (min(box[axis] for box in boxes) for axis in (0, 1))
        right, bottom = (max(box[axis] + box[axis + 2] for box in boxes) for axis in (0, 1))
        crop = left, top, right - left, bottom - top
    return replace(edits, crop=crop, boxes=tuple(boxes), masks=(*drawn_masks(edits), *_gaps_between(boxes)))


class SingleEdit(NamedTuple):
    """One thing that was done to a page."""

    label: str
    box: Box | None
    undone: PageEdits
    """These are the page's edits without it."""

    @property
    def name(self) -> str:
        """A form names the edit by this, which stays the same while others are made and undone."""
        return f"{self.label} {self.box}"


def _without(boxes: Sequence[Box], box: Box) -> tuple[Box, ...]:
    return tuple(each for each in boxes if each != box)


def single_edits(edits: PageEdits) -> list[SingleEdit]:
    in_use = drawn_boxes(edits)
    singles = [SingleEdit(N_("Box in use"), box, crop_to_boxes(edits, _without(in_use, box))) for box in in_use]
    for box in drawn_masks(edits):
        singles.append(SingleEdit(N_("Mask"), box, replace(edits, masks=_without(edits.masks, box))))
    for box in edits.rejected:
        singles.append(SingleEdit(N_("Rejected cut"), box, replace(edits, rejected=_without(edits.rejected, box))))
    if edits.transcript:
        singles.append(SingleEdit(N_("Transcript"), None, replace(edits, transcript=None)))
    if edits.lexicon:
        singles.append(SingleEdit(N_("Lexicon"), None, replace(edits, lexicon=())))
    if edits.alone:
        singles.append(SingleEdit(N_("Other pages left out"), None, replace(edits, alone=False)))
    return singles


def undo(edits: PageEdits, name: str) -> PageEdits:
    """Take back the edit of this name, if it is still there."""
    return next((each.undone for each in single_edits(edits) if each.name == name), edits)
