"""The likelihood-ratio system for signatures: distances to the references, weighed by one ensemble."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from models.edits import Edits
from models.evidence import notes
from models.evidence.calibration import Trials
from models.evidence.ensemble import predict
from models.evidence.explanation import Explanation
from models.evidence.families import Calibrations, Family
from models.evidence.found import Marks
from models.evidence.notes import Note
from models.evidence.pairing import Pair
from models.evidence.ratio import Ratio
from models.evidence.score import Score
from models.evidence.system import Analysis, written_pages
from models.features.letters.sample import PageReading
from models.features.style import unit
from models.refusals import NotTrained, SameScan, SeveralSignatures
from models.runtime import is_trained
from models.signatures.finding import find_signatures
from models.signatures.matching import TURNS
from models.signatures.overlay import overlay
from models.signatures.pairing import Samples, by_alternative, signature_pairs, signature_trials
from models.signatures.profile import SignatureProfile, signatures_of
from models.signatures.references import ENSEMBLES, FAMILY, FORGER, STRANGER, References
from models.signatures.signature import Signature
from models.signatures.stretching import seems_stretched
from scanner.page import Page


@dataclass(frozen=True, eq=False)
class SignatureScore(Score):
    """This is the score against a practised forger."""

    stranger: Score


def _findings(
    questioned: Signature, given: Sequence[Signature], references: References, distances: NDArray
) -> Iterator[Note]:
    if any(questioned.is_duplicate_of(each) for each in given):
        yield notes.COPY
    elif questioned.plain or references.plain:
        yield notes.PLAIN
    if questioned.poor_image or references.poor_images:
        yield notes.POOR_IMAGE
    if questioned.doubtful:
        yield notes.DOUBTFUL_SIGNATURE
    for odd in references.odd:
        yield notes.odd_reference(given.index(odd))


def _marks_of_known(known: Sequence[SignatureProfile], references: References) -> Iterator[Marks]:
    """Mark the signatures that were kept as references. One that was given twice is marked where it first comes."""
    unmarked = set(references.signatures)
    for profile in known:
        yield Marks(tuple(compress(profile.found, [each in unmarked for each in profile.signatures])))
        unmarked -= set(profile.signatures)


class SignatureSystem:
    """The `System` for signatures. It gives one ratio against a practised forger, and one against a stranger."""

    profile_type = SignatureProfile
    against_forgers = True

    def families(self) -> list[Family]:
        return [FAMILY]

    def analyse(
        self, pages: Iterable[Page], edits: Edits, on_reading: Callable[[PageReading], None]
    ) -> Analysis[SignatureProfile]:
        if not is_trained(FAMILY.name):
            raise NotTrained
        signed = list(written_pages(pages, edits, find_signatures))
        signatures = tuple(signature for page in signed for signature, _ in page.content)
        found = tuple(page.place.found(box) for page in signed for _, box in page.content)
        return Analysis(SignatureProfile(signatures, synthetic=any(page.synthetic for page in signed), found=found))

    def join(self, pages: Sequence[SignatureProfile], edits: Edits) -> SignatureProfile:
        found = tuple(place for page in pages for place in page.found)
        return SignatureProfile(
            tuple(signatures_of(pages)), synthetic=any(page.synthetic for page in pages), found=found
        )

    def score(
        self, questioned: SignatureProfile, known: Sequence[SignatureProfile], sources: Sequence[str]
    ) -> SignatureScore:
        """Signatures have one source of evidence, so `sources` makes no difference."""
        if len(questioned.signatures) > 1:
            raise SeveralSignatures
        signature, given = questioned.signatures[0], signatures_of(known)
        if any(signature.key == each.key for each in given):
            raise SameScan
        references = References.of(given)
        distances = references.distances(signature)
        inputs = references.inputs(distances)[None]
        forger, stranger = (predict(ENSEMBLES[each], inputs) for each in (FORGER, STRANGER))
        findings = tuple(_findings(signature, given, references, distances))
        if min(forger.score[0], stranger.score[0]) < 0 and seems_stretched(signature, references, distances):
            findings += (notes.STRETCHED,)
        marks = (Marks(questioned.found), *_marks_of_known(known, references))
        second = Score(float(stranger.score[0]), stranger.interval(0), FAMILY, references.amount, (), ())
        return SignatureScore(
            float(forger.score[0]), forger.interval(0), FAMILY, references.amount, findings, marks, stranger=second
        )

    def ratio(self, score: SignatureScore, calibrations: Calibrations) -> Ratio:
        ratio = score.calibrated(calibrations[FORGER], {})
        stranger = score.stranger.calibrated(calibrations[STRANGER], {})
        return replace(ratio, shares={"signature": ratio.log10_lr}, stranger=stranger)

    def explain(
        self, questioned: Analysis[SignatureProfile], known: Sequence[Analysis[SignatureProfile]]
    ) -> Explanation:
        references = signatures_of(each.profile for each in known)
        return Explanation(overlay=overlay(questioned.profile.signatures[0], references))

    def gallery_entry(self, known: Sequence[SignatureProfile]) -> NDArray:
        return unit(References.of(signatures_of(known)).summary).ravel()

    def gallery_queries(self, questioned: SignatureProfile) -> NDArray:
        """A signature may lie any way up, so there is a query for each quarter turn."""
        by_turn = self.gallery_entry([questioned]).reshape(TURNS, -1)
        return np.array([np.roll(by_turn, turn, 0).ravel() for turn in range(TURNS)])

    def draw_pairs(self, samples: Samples, rng: np.random.Generator) -> list[Pair]:
        return signature_pairs(samples, rng)

    def trials(self, samples: Samples, pairs: Sequence[Pair]) -> dict[int, Trials]:
        trials, inputs = signature_trials(samples, pairs)
        return {
            index: replace(trials, score=predict(ENSEMBLES[index], inputs).score)[chosen]
            for index, chosen in by_alternative(samples, pairs).items()
        }
