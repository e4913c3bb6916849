"""Known samples from a file that may hold several signatures. These jobs decode it, so the server runs them in workers.

A file that holds one person's signatures, all of which a comparison would find, is kept whole. From any other, each
signature is cut out as a sample of its own, so that nobody's record holds another person's signature.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from appliance.answers import naming_file
from appliance.boxes import edits_for_box
from appliance.samples import Original, PageRecord, Provenance, Sample
from appliance.work import jobs
from appliance.work.cutting import cutting_of
from models.bank.card import Card, Specimen, read_card, specimens_in
from models.bank.parting import NumberedPage, overlap
from models.edits import Edits
from models.evidence.found import Found, PagePlace
from models.evidence.opinion import Kind
from models.refusals import Refusal, Unsigned
from scanner.errors import UnusableInput
from scanner.files import encode
from scanner.page import Box, Page


class SeveralSigners(UnusableInput):
    """A card that was given as one person's holds the signatures of more."""


class Choice(NamedTuple):
    """The part of a file that is one person's: a box on its first page, some of a card's signers, or else all of it."""

    box: Box | None = None
    signers: tuple[int, ...] = ()


WHOLE_FILE = Choice()


class Known(NamedTuple):
    """What was taken from one file."""

    samples: list[Sample]
    is_unsure: bool = False
    """Handwriting on it was left out, or one of the signatures may be two. Someone should look."""
    name: str = ""


def places_found(samples: Sequence[Sample]) -> int:
    return sum(len(page.found) for each in samples for page in each.extraction.pages)


def source_of(originals: Sequence[Original], kind: Kind, choice: Choice) -> str:
    """Return a digest by which the same part of the same file is known again, without analysing it."""
    return hashlib.sha256(repr(([each.sha256 for each in originals], kind, *choice)).encode()).hexdigest()


def _cut_out(page: Page, box: Box, neighbours: Sequence[Box], name: str) -> Sample:
    cutting = cutting_of(page, box, tuple(clear_of(neighbours, [box])))
    originals, edits = (Original(name, encode([cutting.page])),), {0: cutting.edits}
    return Sample(originals, jobs.extract(originals, "signature", edits), edits)


def _name_of_cutting(originals: Sequence[Original], place: Found) -> str:
    page = f"-page-{place.file_page + 1}" if place.file_page else ""
    return "{}{}-at-{}-{}.png".format(PurePath(originals[place.file].name).stem, page, *place.file_box[:2])


def _cuttings(
    originals: Sequence[Original], wanted: Sequence[Found], others: Sequence[Found]
) -> Iterator[tuple[Found, Sample | Refusal]]:
    """Cut out each of the wanted places, clear of the others, or give the reason why it is no signature."""
    for number, page in enumerate(jobs.DecodedPages(originals)):
        neighbours = [each.box for each in others if each.page == number]
        for place in (each for each in wanted if each.page == number):
            try:
                yield place, _cut_out(page, place.box, neighbours, _name_of_cutting(originals, place))
            except Refusal as refusal:
                yield place, refusal


def _all_cut_out(originals: Sequence[Original], wanted: Sequence[Found], others: Sequence[Found]) -> list[Sample]:
    samples = []
    for _, outcome in _cuttings(originals, wanted, others):
        if isinstance(outcome, Refusal):
            raise outcome
        samples.append(outcome)
    return samples


def _whole(originals: Sequence[Original], kind: Kind, edits: Edits) -> Sample:
    return Sample(tuple(originals), jobs.extract(originals, kind, edits), edits)


def _from_box(originals: Sequence[Original], edits: Edits) -> Known:
    page, marked = jobs.page_of(originals, 0), edits[0]
    sheet = NumberedPage(page, 0, marked)
    places = list(map(PagePlace.of(page, 0).found, specimens_in(sheet))) or list(sheet.profile(marked).found)
    return Known(_all_cut_out(originals, places, places))


def check_one_signer(card: Card) -> None:
    if len(card.signers) > 1:
        raise SeveralSigners(
            "The sheet seems to hold the signatures of {count} people. Enrol it as a card, and say whose each is.",
            count=len(card.signers),
        )
    if any(each.seems_two_people for each in card.specimens):
        raise SeveralSigners(
            "Two people seem to have signed close together. Enrol the sheet as a card, and mark each signature's box."
        )


def _from_card(originals: Sequence[Original], signers: tuple[int, ...]) -> Known:
    card = read_card(jobs.DecodedPages(originals))
    if not signers:
        check_one_signer(card)
    elif unknown := set(signers) - set(card.signers):
        raise UnusableInput(
            "The card has {count} signers, so there is no signer {number}. Check the number.",
            count=len(card.signers),
            number=min(unknown),
        )
    chosen = [each for each in card.specimens if each.signer in (signers or card.signers)]
    is_unsure = bool(card.of_signer(None)) or any(each.may_be_two for each in chosen)
    if not chosen:
        if card.is_printed:
            raise Unsigned
        return Known([_whole(originals, "signature", {})], is_unsure)
    if len(card.signers) == 1 and not card.is_printed:
        with suppress(Refusal):
            if places_found(whole := [_whole(originals, "signature", {})]) == len(chosen):
                return Known(whole, is_unsure)
    places = [each.place for each in card.specimens]
    return Known(_all_cut_out(originals, [each.place for each in chosen], places), is_unsure)


def read_known(originals: Sequence[Original], kind: Kind, provenance: Provenance, choice: Choice) -> Known:
    """Take one person's known samples from a file, or from the pages of one scan. No signature is dropped unsaid."""
    with naming_file(", ".join(each.name for each in originals)):
        if choice.signers and (choice.box or kind == "text"):
            raise UnusableInput("A signer can be chosen only among a whole card's signatures. Leave the signer out.")
        edits = edits_for_box(originals[0].content, choice.box)
        if kind == "text":
            known = Known([_whole(originals, kind, edits)])
        else:
            known = _from_box(originals, edits) if choice.box else _from_card(originals, choice.signers)
    source = source_of(originals, kind, choice)
    samples = [replace(each, provenance=provenance, source=source) for each in known.samples]
    return Known(samples, known.is_unsure, originals[0].name)


def survey(originals: Sequence[Original]) -> Card:
    with naming_file(", ".join(each.name for each in originals)):
        return read_card(jobs.DecodedPages(originals))


class CutSpecimen(NamedTuple):
    specimen: Specimen
    sample: Sample


class CutCard(NamedTuple):
    """A card with each piece of handwriting cut out, for an operator to assign."""

    originals: Sequence[Original]
    first_page: PageRecord
    specimens: list[CutSpecimen]
    unusable: list[Refusal]
    """These are the reasons why some signatures, or marked boxes, could not be cut out."""


def clear_of(boxes: Sequence[Box], others: Sequence[Box]) -> list[Box]:
    return [box for box in boxes if not any(overlap(box, other) for other in others)]


def cut_card(originals: Sequence[Original], marked: Sequence[Box]) -> CutCard:
    """Cut a card up. Each `marked` box of its first page is one signature, and replaces those that it overlaps."""
    card, page = survey(originals), jobs.page_of(originals, 0)
    by_hand = [Specimen(PagePlace.of(page, 0).found(box), None) for box in marked]
    kept = [each for each in card.specimens if each.place.page or clear_of([each.place.box], marked)]
    specimens = {each.place: each for each in (*kept, *by_hand)}
    height, width = page.grey.shape
    cut = CutCard(originals, PageRecord(width, height, [each.box for each in specimens if not each.page]), [], [])
    for place, outcome in _cuttings(originals, list(specimens), list(specimens)):
        if isinstance(outcome, Sample):
            cut.specimens.append(CutSpecimen(specimens[place], outcome))
        elif specimens[place].signer or specimens[place] in by_hand:
            cut.unusable.append(outcome)
    return cut
