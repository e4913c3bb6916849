"""The jobs that read and judge a cheque. They decode a user's file, so the server runs them in worker processes."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from appliance.samples import Extraction, Original
from appliance.store.bank.presentments import RecordedMandate
from appliance.work import jobs
from models.bank.cheque import front_of, judge_cheque, signatures_on
from models.bank.mandate import Mandate, Signatory
from models.bank.result import ChequeResult, Rule
from models.edits import Edits
from models.evidence.policy import Policy
from models.signatures.profile import SignatureProfile
from models.systems import profile_from_bytes
from scanner.page import Page


class StoredMandate(NamedTuple):
    """A mandate with its references as they are stored, which is how they travel to a worker."""

    rule: Rule
    names: Sequence[str]
    profiles: Sequence[Sequence[bytes]]
    """There is a list of them for each name."""
    incomplete: bool

    @classmethod
    def of_case(cls, mandate: RecordedMandate, profiles: Mapping[int, bytes]) -> "StoredMandate":
        """Join a case's mandate to the profiles of its known samples, which are given by their positions."""
        places = range(len(mandate.signatories))
        theirs = [[profiles[position] for position in mandate.positions_of(place)] for place in places]
        return cls(mandate.rule, mandate.names(places), theirs, mandate.incomplete)

    def loaded(self) -> Mandate:
        by_name = zip(self.names, self.profiles, strict=True)
        signatories = [Signatory(name, list(map(profile_from_bytes, stored))) for name, stored in by_name]
        return Mandate(self.rule, signatories, self.incomplete)


class JudgedCheque(NamedTuple):
    extraction: Extraction
    """It holds every signature that the result rests on."""
    result: ChequeResult
    image_sha256: str


def _image_sha256(page: Page) -> str:
    return hashlib.sha256(repr(page.grey.shape).encode() + page.grey.tobytes()).hexdigest()


def extract(originals: Iterable[Original], edits: Edits) -> Extraction:
    """Describe every signature on a cheque's front."""
    pages = jobs.DecodedPages(originals)
    return pages.extraction(signatures_on(front_of(pages, edits)))


def judge(files: jobs.EditedFiles, mandate: StoredMandate, policy: Policy, found: bytes | None = None) -> JudgedCheque:
    """Judge a cheque against a mandate. `found` is the profile from `extract`, if that has been run."""
    pages = jobs.DecodedPages(files.originals)
    front = front_of(pages, files.edits)
    signatures = profile_from_bytes(found) if found else signatures_on(front)
    assert isinstance(signatures, SignatureProfile)
    used, result = judge_cheque(front, signatures, mandate.loaded(), policy)
    return JudgedCheque(pages.extraction(used), result, _image_sha256(front.page))
