"""Marks of the kinds that were not validated, measured as if they were writing in one of the table's scripts."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from models.cleaning.clean import pen_marks
from models.cleaning.view import Sheet
from models.edits import PageEdits
from models.evidence.pairing import grouped
from models.features.writing import Writing
from models.refusals import Refusal
from models.scripts import SCRIPTS, ScriptName
from models.text.extraction import MeasuredPage, measure_page
from models.training.classifier import imitations
from models.training.corpus import Document
from models.training.strokes import Strokes, linear_map, pick
from models.training.typeset import THIRD_SCRIPTS
from models.training.views import parts_of
from scanner.page import Page

OF_A_KIND = 60
"""So many pages are taken of each kind, and each is also cut into lines and words."""
ZOOM = 2.0
"""Generated marks are drawn at this multiple of the working size, which is about 300 dpi."""

log = logging.getLogger(__name__)


class Unfamiliar(NamedTuple):
    kind: str
    writing: Writing


def drawn(make: Callable[[np.random.Generator], Strokes], rng: np.random.Generator) -> Page:
    """Generate some marks, and draw them on a page in a random pen."""
    strokes = make(rng)
    width, height = (strokes.extent * ZOOM).astype(int) + 40
    middle = np.divide(strokes.distances.shape[1::-1], 2)
    coverage = strokes.draw(rng, (height, width), linear_map(ZOOM), rng.uniform(3, 6), middle)
    return Page((250 - 210 * coverage).astype(np.uint8))


def _kind_of(document: Document, script: ScriptName) -> str:
    """Name the unvalidated kind that a document is an example of, or can be made into. It may be none."""
    if document.script == script:
        return "mirrored" if document.is_text else ""
    return "" if document.script in ("", *SCRIPTS) else document.script


def _pages(documents: Sequence[Document], script: ScriptName, count: int) -> Iterator[tuple[str, Page]]:
    rng, kinds = np.random.default_rng(0), [_kind_of(each, script) for each in documents]
    for places in grouped(kinds):
        for place in rng.permutation(places)[: count if kinds[places[0]] else 0].tolist():
            page = documents[place].page()
            yield kinds[place], Page(np.asarray(cv2.flip(page.grey, 1))) if kinds[place] == "mirrored" else page
    generated = {
        "scribble": imitations.scribble,
        "bent type": lambda rng: imitations.bent_type(rng, pick(rng, THIRD_SCRIPTS)),
    }
    for kind, make in generated.items():
        yield from ((kind, drawn(make, rng)) for _ in range(count))


def _measured(page: Page, script: ScriptName) -> MeasuredPage | None:
    """Measure a page whatever the classifier takes it for, so that the check does not lean on that refusal."""
    with suppress(Refusal):
        return measure_page(pen_marks(Sheet(page, PageEdits())).as_ink(script), PageEdits())
    return None


def unfamiliar_to(
    script: ScriptName, calibrating: Sequence[Document], fitting: Sequence[Document], effort: float
) -> list[Unfamiliar]:
    """Take what the corpus has of other scripts, and add mirrored writing, scribble and type.

    The networks have seen the `fitting` documents, so those are used only for a script that has no others.
    """
    calibrated_scripts = {each.script for each in calibrating}
    documents = [*calibrating, *(each for each in fitting if each.script not in calibrated_scripts)]
    rng, measured, found = np.random.default_rng(0), partial(_measured, script=script), []
    for kind, page in _pages(documents, script, ceil(OF_A_KIND * min(effort, 1))):
        if whole := measured(page):
            parts = (measured(part) for part in parts_of(page, whole, rng) if part.grey.size)
            found += [Unfamiliar(kind, each.writing) for each in (whole, *parts) if each]
    log.info("%s: %d samples of unfamiliar kinds", script, len(found))
    return found
