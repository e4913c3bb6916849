"""Handing samples that could not be compared to an examiner, as an amber case without a ratio."""

from collections.abc import Sequence

from appliance.cheques import Cheque
from appliance.samples import Extraction, Original, PageRecord, Sample
from appliance.store import cases, samples
from appliance.store.bank.presentments import Presentment
from appliance.store.cases import Answer
from appliance.work import casework, cheques
from appliance.work.service import Service
from models.edits import Edits
from models.evidence.light import Light
from models.evidence.notes import Note
from models.evidence.opinion import Kind
from models.evidence.result import Result
from models.manifest import extraction_version, model_version
from scanner.errors import SamehandError


def unanalysed(originals: Sequence[Original], pages: Sequence[PageRecord], kind: Kind, edits: Edits) -> Sample:
    """Return a sample without a profile, as the store keeps one that the models refuse."""
    return Sample(tuple(originals), Extraction(kind, "", False, extraction_version(), tuple(pages), b""), edits)


def _answer(refusal: SamehandError, fresh: Sequence[Sample], enrolled: Sequence[samples.StoredSample]) -> Answer:
    values = {name: value if isinstance(value, int) else str(value) for name, value in refusal.values.items()}
    is_synthetic = any(each.extraction.synthetic for each in fresh)
    notes = (Note("refused", refusal.template, values),)
    result = Result(None, Light.AMBER, model_version(), fresh[0].extraction.kind, "", is_synthetic, notes)
    return Answer(result, (*(each.edits for each in fresh), *(each.edits for each in enrolled)))


def refer_samples(
    service: Service,
    actor: str,
    refusal: SamehandError,
    fresh: Sequence[Sample],
    person_id: int | None,
    supersedes: int | None,
) -> None:
    """Store the samples, of which the questioned one comes first, with the person's enrolled ones of their kind."""
    with service.store.reading() as db:
        enrolled = samples.enrolled(db, person_id) if person_id else []
    enrolled = [each for each in enrolled if each.kind == fresh[0].extraction.kind]
    unfiled = casework.UnfiledAnswer(_answer(refusal, fresh, enrolled), [each.id for each in enrolled])
    casework.file_case(service, actor, fresh, unfiled, person_id, "", supersedes)


def refer_cheque(
    service: Service, actor: str, refusal: SamehandError, sample: Sample, cheque: Cheque, supersedes: int | None
) -> None:
    """Store a cheque with its account's mandate and references, so that it can also be paid or returned."""
    terms, digest = cheques.terms_of(service, cheque.account), cheques.file_sha256(sample.originals)
    # No page was judged, so the file's digest stands for that of the image.
    presentment = Presentment(cheque, terms.account.id, terms.recorded_mandate, digest, digest)
    answer = _answer(refusal, [sample], terms.enrolled)
    with service.store.writing(sample.size) as db:
        ids = [samples.add(db, actor, sample), *(samples.get(db, each.id).id for each in terms.enrolled)]
        case_id = cases.add(db, actor, ids, answer, terms.sole_signatory, "", presentment)
        if supersedes:
            cases.supersede(db, actor, supersedes, case_id)
