"""Opening a case, and answering it again after an examiner's edit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from appliance.cheques import presented_before, under_amount_policy
from appliance.samples import Sample
from appliance.store import audit, cases, people, samples
from appliance.store.bank.presentments import Presentment
from appliance.store.cases import Answer, Case
from appliance.store.database import Conflict, NotFound, Transaction
from appliance.store.samples import NothingEnrolled
from appliance.work import chart, cheque_jobs, jobs
from appliance.work.service import Reference, Service, answer_under, comparable_references
from models.bank.parting import alone_in
from models.bank.result import ChequeResult
from models.edits import Edits, PageEdits
from models.evidence.explanation import Explanation
from models.evidence.opinion import Kind
from models.manifest import model_version
from models.signatures.references import MOST as MOST_REFERENCES
from models.systems import profile_from_bytes


@dataclass(frozen=True)
class UnfiledAnswer:
    """An answer that is not yet stored, with the ids of the enrolled samples that it rests on."""

    answer: Answer
    enrolled_ids: list[int]


def _none_enrolled(kind: Kind) -> NothingEnrolled:
    return {
        "text": NothingEnrolled("No handwriting in this script is enrolled for this person. Scan a known sample."),
        "signature": NothingEnrolled("No signature is enrolled for this person. Scan a known signature."),
    }[kind]


def _signature_count(profile: bytes) -> int:
    return len(profile_from_bytes(profile).found)


def latest_references(enrolled: Sequence[Reference], known: Sequence[Sample] = ()) -> list[Reference]:
    """Return the latest enrolled samples that the models have room for beside `known`, oldest first.

    The models use the last `MOST_REFERENCES` signatures that they are given. A case's own known samples come first,
    so a card that would push them out is left out itself.
    """
    room = MOST_REFERENCES - sum(_signature_count(each.extraction.profile) for each in known)
    latest: list[Reference] = []
    for reference in reversed(enrolled):
        count = _signature_count(reference.profile)
        if room <= 0 or (known and count > room):
            break
        latest.insert(0, reference)
        room -= count
    return latest


def compare_samples(
    service: Service, questioned: Sample, known: Sequence[Sample], person_id: int | None, one_hand: bool = False
) -> UnfiledAnswer:
    """Compare the questioned sample with `known` and with the person's enrolled samples."""
    enrolled = []
    if person_id is not None:
        service.reextract_person(person_id)
        with service.store.reading() as db:
            people.get(db, person_id)
            enrolled = comparable_references(db, person_id, questioned.extraction)
    if questioned.extraction.kind == "signature":
        enrolled = latest_references(enrolled, known)
    if not (known or enrolled):
        raise _none_enrolled(questioned.extraction.kind)
    fresh = [questioned, *known]
    profiles = [each.extraction.profile for each in fresh] + [each.profile for each in enrolled]
    edits = [each.edits for each in fresh] + [each.sample.edits for each in enrolled]
    return UnfiledAnswer(service.compare_profiles(profiles, edits, one_hand), [each.sample.id for each in enrolled])


def file_case(
    service: Service,
    actor: str,
    fresh: Sequence[Sample],
    unfiled: UnfiledAnswer,
    person_id: int | None = None,
    reference: str = "",
    supersedes: int | None = None,
    refers_red: bool = False,
) -> Case:
    """Store the new samples, of which the questioned one comes first, and their answer in one transaction."""
    with service.store.writing(sum(sample.size for sample in fresh)) as db:
        # Either may have been erased during the analysis.
        if person_id is not None:
            people.get(db, person_id)
        ids = [samples.add(db, actor, sample) for sample in fresh]
        ids += [samples.get(db, each).id for each in unfiled.enrolled_ids]
        case_id = cases.add(db, actor, ids, unfiled.answer, person_id, reference, refers_red=refers_red)
        if supersedes:
            cases.supersede(db, actor, supersedes, case_id)
        return cases.get(db, case_id)


def open_case(
    service: Service,
    actor: str,
    questioned: Sample,
    known: Sequence[Sample],
    person_id: int | None = None,
    reference: str = "",
    one_hand: bool = False,
) -> Case:
    """Compare the samples and store them as a case."""
    unfiled = compare_samples(service, questioned, known, person_id, one_hand)
    return file_case(service, actor, [questioned, *known], unfiled, person_id, reference)


def check_page_exists(case: Case, position: int, page: int) -> None:
    if not (0 <= position < len(case.samples) and 0 <= page < len(case.samples[position].pages)):
        raise NotFound("The sample has no such page. Choose another.")


def edit(
    service: Service, actor: str, case_id: int, position: int, page: int, change: Callable[[PageEdits], PageEdits]
) -> Case:
    """Change the edits of one page and answer the case again.

    The edit belongs to this case alone, and the earlier answers stay. An edit that the models refuse is not kept.
    """
    with service.store.reading() as db:
        case = cases.get(db, case_id)
    check_page_exists(case, position, page)
    edits = [dict(each) for each in case.answer.edits]
    before = edits[position].pop(page, PageEdits())
    if (after := change(before)) == before:
        return case
    if after != PageEdits():
        edits[position][page] = after
    changed = [name for name, value in vars(after).items() if value != getattr(before, name)]
    answer = _answer_again(service, case, edits, case.answer.result.one_hand)
    return _revise(service, actor, case, answer, "case.edited", sample=position, page=page, changed=changed)


def confirm_one_hand(service: Service, actor: str, case_id: int) -> Case:
    """Answer a case again on the examiner's word that it is in one hand, if its ratio was withheld for several."""
    with service.store.reading() as db:
        case = cases.get(db, case_id)
    if not case.answer.result.doubt:
        return case
    return _revise(service, actor, case, _answer_again(service, case, case.answer.edits, True), "case.one_hand")


def _judge_again(service: Service, case: Case, presentment: Presentment, edits: Sequence[Edits]) -> Answer:
    """Judge a cheque by the mandate and the references that it was first judged by."""
    service.check_health()
    policy, mandate = service.policy, presentment.mandate
    profiles = {at: _profile(service, case.samples[at], edits[at]) for at in range(1, len(case.samples))}
    files = jobs.EditedFiles(service.originals(case.samples[0].id), edits[0])
    stored = cheque_jobs.StoredMandate.of_case(mandate, profiles)
    result = service.workers.call(cheque_jobs.judge, files, stored, policy).result
    for note in case.answer.result.notes:
        if str(note.topic) == "presented_before":
            result = presented_before(result, int(note.values["number"]))
    # Someone is looking at this cheque, so it is theirs to pay and no longer the policy's.
    settings = replace(service.settings, cheques=replace(service.settings.cheques, pay_below=0))
    return answer_under(policy, under_amount_policy(result, presentment.cheque.amount, settings), edits)


def _answer_again(service: Service, case: Case, edits: Sequence[Edits], one_hand: bool) -> Answer:
    if case.presentment:
        return _judge_again(service, case, case.presentment, edits)
    if len(case.samples) == 1:
        raise NothingEnrolled("The case has no known sample to compare with. Open a new one at the counter.")
    profiles = [_profile(service, sample, its_edits) for sample, its_edits in zip(case.samples, edits, strict=True)]
    return service.compare_profiles(profiles, edits, one_hand)


def check_unrevised(db: Transaction, case: Case) -> None:
    """Raise if the case has got a new answer since it was read."""
    if len(cases.get(db, case.id).answers) != len(case.answers):
        raise Conflict("Someone else has just edited this case. Look at it again, then repeat your edit.")


def _revise(service: Service, actor: str, case: Case, answer: Answer, action: str, **detail: Any) -> Case:
    """Store a new answer to a case, with the audit entry for the action that led to it."""
    with service.store.writing() as db:
        check_unrevised(db, case)
        audit.record(db, actor, action, case.id, **detail)
        cases.add_answer(db, actor, case.id, answer, "answer.revised")
        return cases.get(db, case.id)


def _profile(service: Service, sample: samples.StoredSample, edits: Edits) -> bytes:
    """Return a sample's profile under some edits, analysing only the pages that have not been analysed so before."""
    if edits == sample.edits:
        service.reextract(sample)
        with service.store.reading() as db:
            if profile := samples.profile(db, sample.id):
                return profile
    with service.store.reading() as db:
        earlier = samples.page_analyses(db, sample.id)
    extraction = service.workers.call(jobs.extract, service.originals(sample.id), sample.kind, edits, earlier)
    if extraction.by_page.keys() - earlier.keys():
        with service.store.writing() as db:
            samples.add_page_analyses(db, sample.id, extraction.by_page)
    return extraction.profile


def edited_files(service: Service, case: Case, position: int) -> jobs.EditedFiles:
    return jobs.EditedFiles(service.originals(case.samples[position].id), case.answer.edits[position])


def _files_to_explain(service: Service, case: Case) -> list[jobs.EditedFiles]:
    """Of a cheque, the signature that is most in doubt is shown, against the signatory whose it is most like."""
    result, positions = case.answer.result, range(1, len(case.samples))
    questioned = edited_files(service, case, 0)
    if case.presentment and isinstance(result, ChequeResult):
        places = result.marks[0].found
        place, doubted = min(zip(places, result.attributions, strict=True), key=lambda each: each[1].log10_lr or 0)
        positions = case.presentment.mandate.positions_of(doubted.signatory)
        boxed = alone_in(place.box, [each.box for each in places], questioned.edits.get(place.page, PageEdits()))
        questioned = questioned._replace(edits={place.page: replace(boxed, alone=True)})
    return [questioned, *(edited_files(service, case, position) for position in positions)]


def explanation(service: Service, case: Case) -> Explanation:
    """Explain a case's answer. The explanation is empty once the model has changed, as it would no longer be true."""
    if case.answer.result.model != model_version() or case.was_refused:
        return Explanation()
    key = case.id, len(case.answers)
    if not (explained := service.explained.get(key)):
        explained = service.workers.call(jobs.explain_files, _files_to_explain(service, case), case.kind)
    service.explained.clear()
    service.explained[key] = explained
    return chart.arranged_for(case.answer.result, explained)
