"""Reading a signature card: every specimen on it, and which of them are one person's."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, combinations, islice
from typing import NamedTuple

import numpy as np

from models.bank import blank_card
from models.bank.neighbours import POSSIBLY_TWO, PROBABLY_TWO, log_odds_of_two
from models.bank.parting import Cut, NumberedPage, Strokes, height_of, in_reading_order
from models.comparison import compare
from models.edits import PageEdits
from models.evidence.found import Found, PagePlace
from models.refusals import Refusal, SameScan, SeveralSignatures
from models.signatures.finding import CLEAR_LEAD, Candidate, candidates
from models.signatures.profile import SignatureProfile
from models.signatures.promise import BEYOND_DOUBT
from scanner.page import Box, Page

MOST_SPECIMENS = 60
"""Each is compared with every other, so the cost grows with their square."""
LEAST_LENGTH = 0.25
"""Handwriting with less than this share of the likeliest signature's length of stroke is a date or a tick."""
FAR_ALONG, FAR_ACROSS = 2.0, 0.25
"""Writing is two signatures if so many of its heights part it, end to end or one line above another."""
DOUBTFUL_ALONG = 1.0
"""From this many heights it may be two. The names in a Bengali or Hindi signature can lie further apart than that."""
LEAST_INK_OF_ANOTHER = 0.3
"""Of two such signatures, the smaller has at least this share of the larger's ink."""
MOST_IN_A_ROW = 5
LEAST_CLEARANCE, SIMILAR_SIZE = 0.15, 0.6
"""Specimens that are closer must be so many heights apart, and within this factor in width, height and ink."""
REPEATED, SAME_SIGNER, SAME_IN_PANEL, SAME_SCAN = 1.5, 0.3, -1.0, 5.0
"""These are mean log10 ratios against a stranger. From the first, close parts are specimens of one signature. From the
second, specimens are one person's, and from the third if they share a printed panel. A scan has the last with itself.
"""
REPEATED_PAIR = 3.0
"""Two parts side by side need more, since a first name and a surname reached 2.7 among the `train` Hindi signatures."""


@dataclass(frozen=True)
class Specimen:
    place: Found
    signer: int | None
    """The card's signers are counted from 1. It is None for handwriting that does not seem to be a signature."""
    may_be_two: bool = False
    """Its halves are so far apart, so alike or so unlike that it may be two signatures."""
    seems_two_people: bool = False
    """It is probably two people's, so it is enrolled only if an operator chooses it."""


@dataclass(frozen=True)
class Card:
    specimens: tuple[Specimen, ...]
    is_printed: bool
    """It is a card that samehand printed."""

    @property
    def signers(self) -> list[int]:
        return sorted({each.signer for each in self.specimens if each.signer})

    def of_signer(self, signer: int | None) -> list[Specimen]:
        return [each for each in self.specimens if each.signer == signer]


def _likeness(one: SignatureProfile | None, other: SignatureProfile | None) -> float:
    assert one and other
    try:
        return compare(one, [other]).rank
    except SameScan:
        return SAME_SCAN


def _is_far(cut: Cut, parts: Sequence[Strokes], along: float) -> bool:
    inks = [part.ink for part in parts]
    if min(inks) < LEAST_INK_OF_ANOTHER * max(inks):
        return False
    # Two lines lie along the cut, and each is as tall as writing, which an underline is not.
    are_lines = all(part.size[1 - cut.axis] > 2 * part.size[cut.axis] > 0.8 * height_of(parts) for part in parts)
    return cut.clearance >= (FAR_ACROSS if are_lines else along) * height_of(parts)


def _far_apart(strokes: Strokes, along: float = FAR_ALONG) -> list[Strokes]:
    """Part strokes wherever more paper lies between them than does within a signature."""
    for cut in (cut for cut in strokes.cuts if cut.clearance):
        if _is_far(cut, parts := strokes.parted([cut]), along):
            return [piece for part in parts for piece in _far_apart(part, along)]
    return [strokes]


def _equal_parts(strokes: Strokes) -> Iterator[list[Strokes]]:
    """Yield the ways to part strokes, on bare paper, into a row or a column of parts of about one size."""
    for axis in (1, 0):
        clear = [cut for cut in strokes.cuts if cut.axis == axis and cut.clearance]
        for count in range(2, min(len(clear) + 1, MOST_IN_A_ROW) + 1):
            cuts = [min(clear, key=lambda cut: abs(cut.share_before - step / count)) for step in range(1, count)]
            parts = strokes.parted(cuts)
            sizes = np.array([(*part.size, part.ink) for part in parts])
            is_clear = axis == 1 or min(cut.clearance for cut in cuts) >= LEAST_CLEARANCE * height_of(parts)
            if len(parts) == count and is_clear and (sizes.min(0) >= SIMILAR_SIZE * sizes.max(0)).all():
                yield parts


def _neighbours_likeness(sheet: NumberedPage, parts: Sequence[Strokes]) -> list[float]:
    """Compare each part with the next. The list is empty if one of them cannot be a signature."""
    boxes = [part.box for part in parts]
    profiles = [profile for box in boxes if (profile := sheet.described(box, boxes))]
    return list(map(_likeness, profiles, profiles[1:])) if len(profiles) == len(parts) else []


def _repeats(sheet: NumberedPage, strokes: Strokes, for_a_pair: float = REPEATED_PAIR) -> list[Strokes]:
    """Part strokes that are one signature several times over."""
    for parts in _equal_parts(strokes):
        is_pair_in_a_row = len(parts) == 2 and strokes.size[0] > parts[0].size[0] + parts[1].size[0]
        needed = for_a_pair if is_pair_in_a_row else REPEATED
        if (likeness := _neighbours_likeness(sheet, parts)) and np.mean(likeness) >= needed:
            return [piece for part in parts for piece in _repeats(sheet, part)]
    return [strokes]


def _separated(sheet: NumberedPage, strokes: Strokes) -> list[Strokes]:
    return [piece for part in _far_apart(strokes) for piece in _repeats(sheet, part)]


def _specimen_of(sheet: NumberedPage, strokes: Strokes) -> Specimen:
    """Make a specimen, with its doubts, of strokes that could not be parted with confidence."""
    log_odds = log_odds_of_two(sheet, strokes)
    may_be_two = (
        log_odds >= POSSIBLY_TWO
        or len(_far_apart(strokes, DOUBTFUL_ALONG)) > 1
        or len(_repeats(sheet, strokes, REPEATED)) > 1
    )
    place = PagePlace.of(sheet.page, sheet.number).found(strokes.box)
    return Specimen(place, None, may_be_two, seems_two_people=log_odds >= PROBABLY_TWO)


def specimens_in(sheet: NumberedPage) -> list[Box]:
    """List the specimens in the box that an operator gave as one person's. It is empty if all of it is one."""
    strokes = Strokes.within(sheet.page, sheet.edits)
    pieces = _separated(sheet, strokes) if strokes.ink else []
    are_specimens = len(pieces) > 1 and max(_neighbours_likeness(sheet, pieces), default=-np.inf) >= SAME_SIGNER
    return [piece.box for piece in pieces] if are_specimens else []


class _Handwriting(NamedTuple):
    signatures: list[Strokes]
    other: list[Box]


def _is_signature(candidate: Candidate, best: Candidate) -> bool:
    """A card may be signed anywhere, so this asks what the finder does, and also what it would without the place."""
    looks_signed = candidate.merit >= max(BEYOND_DOUBT, best.merit - CLEAR_LEAD)
    return looks_signed or candidate.rivals(best) or candidate.is_specimen_of(best)


def _handwriting_on(sheet: NumberedPage) -> _Handwriting:
    found = _Handwriting([], [])
    with suppress(Refusal):
        best, *others = candidates(sheet.page, sheet.edits)
        long_enough = (each for each in others if each.group.length >= LEAST_LENGTH * best.group.length)
        for each in (best, *(each for each in long_enough if each.is_handwriting)):
            strokes = Strokes(np.argwhere(each.group.mask > 127)[:, ::-1] + each.group.box[:2], each.view)
            if each is best or _is_signature(each, best):
                found.signatures.extend(_separated(sheet, strokes))
            else:
                found.other.append(strokes.box)
    return found


def _by_signer(profiles: Sequence[SignatureProfile | None], least_likeness: float) -> list[list[int]]:
    """Cluster signatures by average linkage. Returns each signer's indexes, in the order of their first."""
    likeness = np.zeros((len(profiles), len(profiles)))
    for one, other in combinations(range(len(profiles)), 2):
        likeness[one, other] = likeness[other, one] = _likeness(profiles[one], profiles[other])
    clusters = [[index] for index in range(len(profiles))]
    while len(clusters) > 1:
        linkage, first, second = max(
            (likeness[np.ix_(one, other)].mean(), one, other) for one, other in combinations(clusters, 2)
        )
        if linkage < least_likeness:
            break
        first += second
        clusters.remove(second)
    return clusters


class _Piece(NamedTuple):
    """A piece of handwriting that has no signer yet."""

    specimen: Specimen
    is_signature: bool
    profile: SignatureProfile | None = None
    panel: tuple[int, int] | None = None
    """On a printed card, this is the number of its page and of its panel."""


def _pieces_on(sheet: NumberedPage, is_only_page: bool) -> list[_Piece]:
    place = PagePlace.of(sheet.page, sheet.number)
    pieces = []
    if (panels := blank_card.signed_panels(sheet)) is not None:
        for panel, boxes in enumerate(panels):
            for box in boxes:
                profile = sheet.described(box, boxes)
                pieces.append(_Piece(Specimen(place.found(box), None), bool(profile), profile, (sheet.number, panel)))
        return pieces

    signatures, other = _handwriting_on(sheet)
    boxes = [*(each.box for each in signatures), *other]
    # A lone signature is compared with nothing, so it need not be described.
    is_lone = is_only_page and len(signatures) == 1
    for strokes in signatures:
        profile = None if is_lone else sheet.described(strokes.box, boxes)
        pieces.append(_Piece(_specimen_of(sheet, strokes), is_lone or bool(profile), profile))
    pieces += [_Piece(Specimen(place.found(box), None), False) for box in other]
    return [pieces[index] for index in in_reading_order(boxes)]


def read_card(pages: Iterable[Page]) -> Card:
    """Find the specimens on all of a card's pages, and group them by signer. A page without any is passed over."""
    sheets = (NumberedPage(page, number, PageEdits()) for number, page in enumerate(pages))
    leading = list(islice(sheets, 2))
    pieces = []
    for sheet in chain(leading, sheets):
        pieces += _pieces_on(sheet, is_only_page=len(leading) == 1)
        if len(pieces) > MOST_SPECIMENS:
            raise SeveralSignatures(
                "The card holds more than {count} signatures. Give it a page at a time.", count=MOST_SPECIMENS
            )
    specimens = [piece.specimen for piece in pieces]
    signer = 0
    for panel in dict.fromkeys(piece.panel for piece in pieces):
        indexes = [index for index, each in enumerate(pieces) if each.is_signature and each.panel == panel]
        profiles = [pieces[index].profile for index in indexes]
        for cluster in _by_signer(profiles, SAME_IN_PANEL if panel else SAME_SIGNER):
            signer += 1
            for index in (indexes[member] for member in cluster):
                specimens[index] = replace(specimens[index], signer=signer)
    return Card(tuple(specimens), any(piece.panel for piece in pieces))
