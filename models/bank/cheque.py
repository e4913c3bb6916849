"""Finding every signature on a cheque, and judging them against a mandate.

Joint signatories sign close together, and the finder may then take two signatures for one. Whether they are one or two
cannot be seen from the ink alone, so the references decide: a signature is parted if a part of it is someone's.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import log10

from models.bank.mandate import Compared, Mandate, judge
from models.bank.parting import NumberedPage, in_reading_order, overlap
from models.bank.result import ChequeResult
from models.edits import Edits, PageEdits
from models.evidence.policy import Policy
from models.refusals import Blank, Refusal
from models.signatures.profile import SignatureProfile, signatures_of
from scanner.page import Box, Page

CUTS_TRIED = 3
MOST_PARTINGS = 3
"""One group of strokes is parted at most this many times, which gives four signatures."""
LIKENESS_OF_A_PART = 1.0 + log10(CUTS_TRIED)
"""A part must reach this log10 ratio against a stranger, which allows for the cuts that were tried."""


def front_of(pages: Iterable[Page], edits: Edits) -> NumberedPage:
    """Choose the first page, unless an operator has marked a box on another. The back bears the payee's signature."""
    chosen = min((number for number, each in edits.items() if each.crop), default=0)
    fronts = [page for number, page in enumerate(pages) if number == chosen]
    if not fronts:
        raise Blank
    return NumberedPage(fronts[0], chosen, edits.get(chosen, PageEdits()))


def _box(profile: SignatureProfile) -> Box:
    return profile.found[0].box


def _joined(profiles: Sequence[SignatureProfile]) -> SignatureProfile:
    found = tuple(place for each in profiles for place in each.found)
    return replace(profiles[0], signatures=tuple(signatures_of(profiles)), found=found)


def _singly(profile: SignatureProfile) -> list[SignatureProfile]:
    pairs = zip(profile.signatures, profile.found, strict=True)
    return [replace(profile, signatures=(signature,), found=(place,)) for signature, place in pairs]


def signatures_on(front: NumberedPage) -> SignatureProfile:
    """Describe every plausible signature. A lone one is described just as a comparison with one person does it."""
    return front.profile(front.edits)


class _Search:
    """The signatures that have been found on a cheque so far, each compared with every signatory."""

    def __init__(self, front: NumberedPage, found: SignatureProfile, mandate: Mandate, policy: Policy) -> None:
        self._front, self._mandate, self._policy = front, mandate, policy
        self.signatures = self._compared(_singly(found))

    def _compared(self, profiles: Iterable[SignatureProfile | None]) -> dict[SignatureProfile, Compared]:
        return {each: Compared.of(each, self._mandate, self._policy) for each in profiles if each}

    @property
    def _boxes(self) -> list[Box]:
        return list(map(_box, self.signatures))

    @property
    def is_short(self) -> bool:
        """The mandate asks for more signatures than have been found."""
        return self._mandate.rule == "all" and len(self.signatures) < len(self._mandate.signatories)

    def _parts_of(self, whole: SignatureProfile) -> dict[SignatureProfile, Compared]:
        """Give the two parts that are most like signatories, or none if neither is more so than the whole."""
        needed = max(LIKENESS_OF_A_PART, self.signatures[whole].best.rank)
        neighbours = [box for box in self._boxes if box != _box(whole)]
        strokes = self._front.strokes(_box(whole), neighbours)
        best: dict[SignatureProfile, Compared] = {}
        most_likeness = 0.0
        for cut in strokes.cuts[:CUTS_TRIED]:
            boxes = [part.box for part in strokes.parted([cut])]
            parts = self._compared(self._front.described(box, [*boxes, *neighbours]) for box in boxes)
            ranks = [each.best.rank for each in parts.values()]
            likeness = sum(max(rank, 0) for rank in ranks)
            if len(parts) == 2 and max(ranks) > needed and likeness > most_likeness:
                best, most_likeness = parts, likeness
                if min(ranks) > needed:
                    break
        return best

    def part(self, whole: SignatureProfile, partings_left: int = MOST_PARTINGS) -> None:
        """Part a signature that is nobody's, or any if too few were found, and then its parts in turn."""
        best = self.signatures[whole].best
        may_be_someones = best.ratio is None or best.rank > 0
        if partings_left and (self.is_short or not may_be_someones) and (parts := self._parts_of(whole)):
            del self.signatures[whole]
            self.signatures |= parts
            for each in sorted(parts, key=lambda each: parts[each].best.rank):
                self.part(each, partings_left - 1)

    def look_further(self) -> bool:
        """Search the rest of the cheque, where a second signatory may have found room. Tell whether one had."""
        edits = replace(self._front.edits, masks=(*self._front.edits.masks, *self._boxes))
        try:
            further = _singly(signatures_on(self._front._replace(edits=edits)))
        except Refusal:
            return False
        apart = [each for each in further if not any(overlap(_box(each), box) for box in self._boxes)]
        theirs = {key: each for key, each in self._compared(apart).items() if each.has_form_of(each.nearest)}
        self.signatures |= theirs
        return bool(theirs)


def judge_cheque(
    front: NumberedPage, found: SignatureProfile, mandate: Mandate, policy: Policy
) -> tuple[SignatureProfile, ChequeResult]:
    """Judge a cheque, starting from what `signatures_on` found. Returns the signatures that were used, too."""
    search = _Search(front, found, mandate, policy)
    for signature in list(search.signatures):
        search.part(signature)
    while search.is_short and search.look_further():
        pass
    profiles = list(search.signatures)
    profiles = [profiles[index] for index in in_reading_order(list(map(_box, profiles)))]
    return _joined(profiles), judge([search.signatures[each] for each in profiles], mandate, policy)
