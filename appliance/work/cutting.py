"""Cutting one signature out of its sheet, so that it can be kept without the rest of a cheque or a contract."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from appliance.samples import Original, Sample
from appliance.work import jobs
from models.edits import PageEdits
from models.systems import profile_from_bytes
from scanner.errors import UnusableInput
from scanner.files import encode
from scanner.page import Box, Page

MARGIN = 0.2
"""This share of the box's shorter side is kept around it, so that the paper's shade can be measured."""


class Cutting(NamedTuple):
    """A part of a page, with the edits under which it is to be read."""

    page: Page
    edits: PageEdits


def cutting_of(page: Page, box: Box, masks: tuple[Box, ...]) -> Cutting:
    """Cut a box and a margin out of a page. `masks` are in the page's pixels too."""
    x, y, width, height = box
    margin = round(MARGIN * min(width, height))
    left, top = max(x - margin, 0), max(y - margin, 0)
    rows, columns = slice(top, y + height + margin), slice(left, x + width + margin)
    colour = None if page.colour is None else page.colour[rows, columns]
    part = Page(page.grey[rows, columns], page.dpi, synthetic=page.synthetic, colour=colour)

    def shifted(on_page: Box) -> Box:
        return on_page[0] - left, on_page[1] - top, on_page[2], on_page[3]

    return Cutting(part, PageEdits(crop=shifted(box), masks=tuple(map(shifted, masks))))


def _cuttings(page: Page, found: Box, edits: PageEdits) -> Iterator[Cutting]:
    """Yield the ways to cut the signature out. Ink is found a little differently in each."""
    boxed = cutting_of(page, found, edits.masks)
    yield boxed
    yield boxed._replace(edits=replace(boxed.edits, crop=None))
    if edits.crop:
        yield cutting_of(page, edits.crop, edits.masks)


def _cannot_cut() -> UnusableInput:
    return UnusableInput(
        "The signature cannot be cut cleanly from its sheet. Mark its box in the case, and conclude again."
    )


def _lies_in(box: Box, outline: Box) -> bool:
    return all(0 <= box[axis] + box[axis + 2] / 2 - outline[axis] <= outline[axis + 2] for axis in (0, 1))


def cut_out_signature(files: jobs.EditedFiles, number: int, outlined: Sequence[Box], name: str) -> Sample:
    """Return the signature that is `outlined` on page `number` as a sample of its own, in a PNG file of this name.

    It decodes a user's file, so the server runs it in a worker. The cutting is analysed afresh, and is accepted only if
    it gives the very strokes that the whole sheet gives.
    """
    on_sheet = profile_from_bytes(jobs.extract(files.originals, "signature", files.edits).profile)
    found, *others = on_sheet.found
    # A later model may find another signature on the sheet than the one that the examiner saw outlined.
    if others or found.page != number or not any(_lies_in(found.box, each) for each in outlined):
        raise _cannot_cut()
    page = jobs.page_of(files.originals, found.page)
    for cutting in _cuttings(page, found.box, files.edits.get(found.page, PageEdits())):
        originals, edits = (Original(name, encode([cutting.page])),), {0: cutting.edits}
        try:
            extraction = jobs.extract(originals, "signature", edits)
        except UnusableInput:
            continue
        alone = profile_from_bytes(extraction.profile)
        if len(alone.found) == 1 and alone.is_duplicate_of(on_sheet):
            return Sample(originals, extraction, edits)
    raise _cannot_cut()
