"""Find the signatures on a page: on bare paper, or among the print and the other writing of a form."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.cleaning.classifier import classify
from models.cleaning.geometry import stroke_length, turning
from models.cleaning.phrases import LEAST_INK
from models.cleaning.view import Sheet, View
from models.edits import PageEdits
from models.features.writing import WORD_LENGTH
from models.refusals import NotASignature, PrintOnly, Refusal, SeveralSignatures, Unsigned
from models.signatures.close_up import CloseUp
from models.signatures.groups import Group, groups_of
from models.signatures.promise import BEYOND_DOUBT, DOUBT, LEAST_PROMISE, cost_of_place, merit_of
from models.signatures.signature import UNLIKE, Extracted, Signature
from scanner.page import Box, Page

BARE_PAPER = 0.65
"""With more than this share of handwriting in its ink, a sheet is bare paper and not a form."""
OTHER_WORDS_ON_PAPER = 12.0
"""With more writing than this beside a signature, bare paper is searched as a form is."""
SMALLEST = 0.04
"""On a form, marks that span less than this share of its longer side are ticks."""
SURELY_TURNED, FEWEST_WORDS_TO_TURN = 0.7, 8.0
"""A form is turned if this share of its handwriting lies another way up. A signature alone does not show that."""
ENMESHED, PALE = 0.7, 0.25
"""Doubtful strokes are a security pattern if other ink touches the first share of them, or if they are this pale."""
CLEAR_LEAD = 2.0
"""A signature whose promise exceeds another's by this much is the one that is meant."""
LEAST_SIGNED = 0.3
"""On a form, a further specimen must have this share of signature ink."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A group of strokes that may be a signature."""

    group: Group
    sheet: Sheet
    view: View
    on_form: bool

    @cached_property
    def merit(self) -> float:
        return merit_of(self.group, self.view.regions.pen)

    @cached_property
    def promise(self) -> float:
        """This is what is left of its merit after its place and, if that leaves enough, a close-up."""
        in_place = self.merit - cost_of_place(self.group, self.view.regions.pen)
        if in_place < LEAST_PROMISE:
            return in_place
        if not self.is_handwriting:
            return -np.inf
        promise = in_place - DOUBT * self.close_up.doubt
        return -np.inf if promise < BEYOND_DOUBT and self._is_like_a_pattern else promise

    @property
    def _is_like_a_pattern(self) -> bool:
        return self.close_up.crossing > ENMESHED or self.close_up.darkness < PALE

    @cached_property
    def _close_up(self) -> CloseUp | None:
        return CloseUp.of(self.group, self.sheet, self.view)

    @property
    def is_handwriting(self) -> bool:
        return self._close_up is not None

    @property
    def close_up(self) -> CloseUp:
        if self._close_up is None:
            raise Unsigned
        return self._close_up

    def is_specimen_of(self, other: "Candidate") -> bool:
        """Say whether this is the same signature again."""
        if abs(np.log(self.group.length / other.group.length)) > 0.5:
            return False
        if self.on_form and self.group.signed < LEAST_SIGNED:
            return False
        with suppress(Refusal):
            return bool(self.close_up.signature.distances(other.close_up.signature).mean() < UNLIKE)
        return False

    def rivals(self, best: "Candidate") -> bool:
        """Say whether this might as well be the signature that is meant."""
        if not self.on_form:
            return self.group.length > 0.5 * best.group.length
        # Joint signers sign side by side, so a place in the same row counts against neither.
        ours, theirs = (self.merit, best.merit) if self.group.is_beside(best.group) else (self.promise, best.promise)
        return ours >= max(BEYOND_DOUBT, theirs - CLEAR_LEAD) and self.is_handwriting


def _with_specimens(found: list[Candidate]) -> list[Candidate]:
    return [found[0], *(other for other in found[1:] if other.is_specimen_of(found[0]))]


def _parted_into_rows(found: list[Candidate]) -> list[Candidate]:
    """Part the groups into specimens that stand side by side, if the first is such a row."""
    lengths = [part.length for part in found[0].group.side_by_side()]
    if len(lengths) == 1 or min(lengths) < 0.6 * max(lengths):
        return found
    parts = [replace(each, group=part) for each in found for part in each.group.side_by_side()]
    return parts if all(part.is_specimen_of(parts[0]) for part in parts[1 : len(lengths)]) else found


def _upright(sheet: Sheet, view: View) -> View:
    """Turn a form the way that its handwriting lies, since a signature is known partly by its place."""
    seen = classify(mask := view.handwriting)
    words = stroke_length((mask > 127).view(np.uint8)) / seen.size / WORD_LENGTH
    if seen.turns and seen.turn_share >= SURELY_TURNED and words >= FEWEST_WORDS_TO_TURN:
        return sheet.look(turning(-90 * seen.turns) @ view.from_page, sheet.outline, view.most_odds, 0)
    return view


def _on_form(sheet: Sheet, view: View, least_promise: float) -> list[Candidate]:
    """Search the sure handwriting and, failing that, all the pen's ink: a small faint signature is easily doubted."""
    view = _upright(sheet, view)
    for mask in (view.handwriting, view.regions.pen):
        groups = groups_of(mask, view.regions.signature, on_form=True)
        large = [group for group in groups if max(group.box[2:]) > SMALLEST * max(mask.shape)]
        found = sorted((Candidate(group, sheet, view, on_form=True) for group in large), key=lambda each: -each.promise)
        if found and found[0].promise >= least_promise:
            return _parted_into_rows(found)
    return []


def _on_bare_paper(sheet: Sheet, view: View) -> list[Candidate]:
    """Give nothing if the paper holds text."""
    groups = groups_of(view.handwriting, view.regions.signature, on_form=False)
    if not groups:
        return []
    found = _parted_into_rows([Candidate(group, sheet, view, on_form=False) for group in groups])
    specimens = _with_specimens(found)
    other_words = sum(each.group.words for each in found if each not in specimens)
    return [] if found[0].group.is_text or other_words > OTHER_WORDS_ON_PAPER else found


def candidates(page: Page, edits: PageEdits) -> list[Candidate]:
    """List a page's likeliest signature and then its other handwriting. All in an operator's box is one signature."""
    sheet = Sheet(page, edits)
    view = sheet.first_look()
    mask, on_form = view.handwriting, view.handwritten < BARE_PAPER
    if np.count_nonzero(mask > 127) < LEAST_INK:
        refusal = sheet.why_empty(view)
        raise Unsigned() if isinstance(refusal, PrintOnly) else refusal
    if edits.crop:
        group = Group.within(mask, view.regions.signature)
        found = [] if group.is_text else [Candidate(group, sheet, view, on_form)]
    elif on_form:
        found = _on_form(sheet, view, LEAST_PROMISE)
    else:
        found = _on_bare_paper(sheet, view) or _on_form(sheet, view, BEYOND_DOUBT)
    if not found:
        raise sheet.not_paper() or (Unsigned() if on_form and not edits.crop else NotASignature())
    return found


def extract_signature(page: Page) -> Extracted:
    """Extract the likeliest signature alone, without describing it."""
    return candidates(page, PageEdits())[0].close_up.extracted()


def _plausible(found: list[Candidate]) -> list[Candidate]:
    best, *others = found
    likely = [best, *(each for each in others if each.rivals(best) or each.is_specimen_of(best))]
    return [each for each in likely if each.is_handwriting]


def _described(chosen: list[Candidate], edits: PageEdits) -> list[tuple[Signature, Box]]:
    """Describe some candidates, of which the first is the likeliest, and list them from the top down."""
    if not chosen:
        raise Unsigned
    doubtful = chosen[0].on_form and not edits.crop and chosen[0].promise < BEYOND_DOUBT
    boxed = [(replace(each.close_up.signature, doubtful=doubtful), each.close_up.box) for each in chosen]
    return sorted(boxed, key=lambda each: each[1][1::-1])


def signature_boxes(page: Page, edits: PageEdits) -> list[Box]:
    """List the boxes on the page of all its plausible signatures, the likeliest first. An unsigned page has none."""
    with suppress(Refusal):
        return [each.close_up.box for each in _plausible(candidates(page, edits))]
    return []


def every_signature(page: Page, edits: PageEdits) -> list[tuple[Signature, Box]]:
    """Give all the plausible signatures, whoever's they are, from the top down, each with its box on the page."""
    return _described(_plausible(candidates(page, edits)), edits)


def find_signatures(page: Page, edits: PageEdits) -> list[tuple[Signature, Box]]:
    """Give the likeliest signature and any more specimens of it, from the top down, each with its box on the page."""
    best, *others = found = candidates(page, edits)
    specimens = _with_specimens(found)
    if len(specimens) == 1 and any(each.rivals(best) for each in others):
        raise SeveralSignatures
    return _described(specimens, edits)
