"""The held-out writers' documents as a counter might get them: whole or in part, as scanned or roughened."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.cleaning.clean import clean
from models.cleaning.geometry import scale_of
from models.cleaning.ink import move_box
from models.edits import PageEdits
from models.evidence.pairing import Labelled, grouped
from models.features.writing import Writing
from models.reading.layout import hull_box
from models.refusals import Refusal
from models.text.extraction import MeasuredPage, measure_page
from models.text.fusion import AMOUNTS
from models.text.profile import TextProfile
from models.training.corpus import Document, collection_of
from models.training.roughening import roughened
from scanner.page import Box, Page

MOST_SHEETS = 4
"""Of one writer in one set."""
MOST_PIECES = 6
"""Images cut from one sheet, or single words of one writer."""
FEWEST_LINES = 4
"""For a writer's only page to be cut in two."""
EDGE = 6
"""Working pixels left around a cut."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class View:
    sample: Labelled[TextProfile]
    collection: str
    sheet: str
    """Views of one sheet share their writing, and are not compared. The halves of a page count as two sheets."""
    rough: bool

    @property
    def writing(self) -> Writing:
        return self.sample.profile.writing


def _analysed(page: Page, script: str) -> MeasuredPage | None:
    try:
        ink = clean(page)
    except Refusal:
        return None
    analysis = measure_page(ink, PageEdits())
    return analysis if ink.script == script and analysis.layout.lines else None


def _cut(page: Page, whole: MeasuredPage, boxes: list[Box]) -> Page:
    x, y, width, height = hull_box(np.array(boxes))
    around = (x - EDGE, y - EDGE // 3, width + 2 * EDGE, height + 2 * (EDGE // 3))
    x, y, width, height = move_box(around, whole.ink.to_page)
    return Page(np.ascontiguousarray(page.grey[y : y + height, x : x + width]))


def parts_of(page: Page, whole: MeasuredPage, rng: np.random.Generator) -> Iterator[Page]:
    """Two single lines, a few lines and a word or two, as far as the page has more than that."""
    lines = whole.layout.lines
    full = [line for line in lines if len(line.words) >= 3]
    if len(full) > 1:
        yield from (_cut(page, whole, [full[index].box]) for index in rng.permutation(len(full))[:2])
    if len(lines) > FEWEST_LINES:
        first = rng.integers(len(lines) - 2)
        yield _cut(page, whole, [line.box for line in lines[first : first + rng.integers(2, 4)]])
    if full:
        words = full[rng.integers(len(full))].words
        first = rng.integers(len(words) - 1)
        yield _cut(page, whole, [word.box for word in words[first : first + rng.integers(1, 4)]])


def _writings(page: Page, whole: MeasuredPage, rng: np.random.Generator) -> Iterator[tuple[Writing, bool]]:
    """Each with whether it was roughened."""
    yield whole.writing, False
    to_working = 1 / scale_of(whole.ink.to_page, np.zeros(2))
    wanted = [(page, True)] if whole.writing.words > AMOUNTS["line"] or rng.random() < 0.4 else []
    wanted += [(part, rng.random() < 0.35) for part in parts_of(page, whole, rng) if part.grey.size]
    for part, rough in wanted:
        if found := _analysed(roughened(part, to_working, rng) if rough else part, whole.writing.script):
            yield found.writing, rough


def _halves(page: Page, whole: MeasuredPage) -> list[Page]:
    boxes = [line.box for line in whole.layout.lines]
    middle = len(boxes) // 2
    return [_cut(page, whole, half) for half in (boxes[:middle], boxes[middle:])] if len(boxes) >= FEWEST_LINES else []


def _of_sheet(pieces: list[Document], only_sheet: bool, rng: np.random.Generator) -> Iterator[View]:
    first = pieces[0]

    def view(writing: Writing, rough: bool, half: str = "") -> View:
        sample = Labelled(TextProfile(writing), first.writer)
        return View(sample, collection_of(first.set), f"{first.writer}/{first.name}{half}", rough)

    wholes = []
    for piece in pieces[:MOST_PIECES]:
        page = piece.page()
        if not (whole := _analysed(page, first.script)):
            continue
        wholes.append(whole.writing)
        if not only_sheet:
            yield from (view(*each) for each in _writings(page, whole, rng))
        for number, half in enumerate(_halves(page, whole) if only_sheet else []):
            if found := _analysed(half, first.script):
                yield from (view(*each, f"#{number}") for each in _writings(half, found, rng))
    if len(wholes) > 1 and not only_sheet:
        yield view(Writing.join(wholes), False)


def views_of(documents: list[Document], script: str) -> list[View]:
    chosen = [each for each in documents if each.script == script and each.is_text]
    views: list[View] = []
    for own in grouped([(each.set, each.writer) for each in chosen]):
        rng = np.random.default_rng(list(chosen[own[0]].writer.encode()))
        sheets = [[chosen[own[place]] for place in sheet] for sheet in grouped([chosen[at].name for at in own])]
        for index in rng.permutation(len(sheets))[:MOST_SHEETS]:
            views += _of_sheet(sheets[index], len(sheets) == 1, rng)
    log.info("%s: %d views of %d writers", script, len(views), len({view.sample.writer for view in views}))
    return views
