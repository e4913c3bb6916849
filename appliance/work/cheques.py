"""Judging a cheque against its account, and filing it as a case. Lists, the API and the counter all come here."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from appliance.answers import naming_file
from appliance.boxes import edits_for_box
from appliance.cheques import Cheque, presented_before, under_amount_policy
from appliance.samples import Original, Sample
from appliance.store import cases, samples
from appliance.store.bank import accounts, presentments
from appliance.store.bank.presentments import MandatedPerson, Presentment, RecordedMandate
from appliance.store.cases import Case
from appliance.store.database import Conflict, Transaction
from appliance.store.samples import NothingEnrolled
from appliance.store.words import checked
from appliance.work import casework, cheque_jobs, jobs
from appliance.work.cheque_jobs import JudgedCheque, StoredMandate
from appliance.work.service import Reference, Service, answer_under, references
from models.evidence.policy import Policy
from scanner.page import Box


@dataclass(frozen=True)
class Terms:
    """All that a cheque is judged by, as it stood at one moment."""

    account: accounts.Account
    references: list[list[Reference]]
    """There is a list of them for each of the account's signatories."""
    policy: Policy

    @property
    def enrolled(self) -> list[samples.StoredSample]:
        """These are the references in the order in which a case holds them."""
        return [each.sample for theirs in self.references for each in theirs]

    @property
    def sole_signatory(self) -> int | None:
        return self.account.signatories[0].id if len(self.account.signatories) == 1 else None

    @property
    def stored_mandate(self) -> StoredMandate:
        names = [person.name for person in self.account.signatories]
        profiles = [[each.profile for each in theirs] for theirs in self.references]
        return StoredMandate(self.account.rule, names, profiles, self.account.incomplete)

    @property
    def recorded_mandate(self) -> RecordedMandate:
        pairs = zip(self.account.signatories, self.references, strict=True)
        people = tuple(MandatedPerson(each.id, each.name, each.reference, len(theirs)) for each, theirs in pairs)
        return RecordedMandate(self.account.rule, people, self.account.incomplete)


def _signature_references(db: Transaction, person_id: int) -> list[Reference]:
    return casework.latest_references([each for each in references(db, person_id) if each.sample.kind == "signature"])


def terms_of(service: Service, number: str) -> Terms:
    """Gather an open account's mandate and references, or raise the reason why it has none."""
    service.check_health()
    with service.store.reading() as db:
        account = accounts.numbered(db, number)
    account.check_open()
    for person in account.signatories:
        service.reextract_person(person.id)
    with service.store.reading() as db:
        enrolled = [_signature_references(db, person.id) for person in account.signatories]
    if not any(enrolled):
        raise NothingEnrolled(
            "No signature is enrolled for account {number}. Enrol its signature card.", number=account.number
        )
    return Terms(account, enrolled, service.policy)


def file_sha256(originals: Sequence[Original]) -> str:
    return hashlib.sha256("".join(each.sha256 for each in originals).encode()).hexdigest()


def judge_files(
    originals: Sequence[Original], box: Box | None, mandate: StoredMandate, policy: Policy
) -> tuple[Sample, JudgedCheque]:
    """Judge a cheque's files, or a box of them. It decodes them, so the server runs it in a worker."""
    with naming_file(", ".join(each.name for each in originals)):
        edits = edits_for_box(originals[0].content, box)
        judged = cheque_jobs.judge(jobs.EditedFiles(originals, edits), mandate, policy)
    return Sample(tuple(originals), judged.extraction, edits), judged


class Filed(NamedTuple):
    """The case that a cheque has got."""

    case_id: int
    is_new: bool = False
    is_other_cheque: bool = False
    """Its item had a case already, but for a cheque with other details. This one has not been judged."""


def _is_other_cheque(db: Transaction, earlier: Presentment, cheque: Cheque, digests: Sequence[str]) -> bool:
    """Banks use item numbers again. Another image is taken for a second scan only if an amount bears that out."""
    try:
        is_same_account = accounts.numbered(db, cheque.account).id == earlier.account_id
    except accounts.UnknownAccount:
        return True
    has_same_details = (cheque.amount, cheque.date) == (earlier.cheque.amount, earlier.cheque.date)
    is_same_image = earlier.file_sha256 in digests or earlier.image_sha256 in digests
    return not (is_same_account and has_same_details and (is_same_image or cheque.amount is not None))


def filed_before(db: Transaction, cheque: Cheque, file_digest: str, image_digest: str = "") -> Filed | None:
    """Find the case of a cheque's item or, if it has no item, of its image, account, amount and date."""
    if not cheque.item:
        account_id = accounts.numbered(db, cheque.account).id
        case_id = presentments.case_of_details(db, cheque, account_id, file_digest, image_digest)
        return Filed(case_id) if case_id else None
    if (case_id := presentments.case_of_item(db, cheque.item)) and (earlier := presentments.of_case(db, case_id)):
        return Filed(case_id, is_other_cheque=_is_other_cheque(db, earlier, cheque, (file_digest, image_digest)))
    return None


def _check_unchanged(db: Transaction, terms: Terms) -> None:
    """The account may have been closed, or its mandate or references changed, during the analysis."""
    before, present = terms.account, accounts.get(db, terms.account.id)
    present.check_open()
    mandates = {(each.rule, each.incomplete, *(person.id for person in each.signatories)) for each in (before, present)}
    in_use = all(samples.get(db, each.id).enrolled for each in terms.enrolled)
    if len(mandates) > 1 or not in_use:
        raise Conflict(
            "The mandate of account {number} has just changed. Judge the cheque again.", number=before.number
        )


def file_cheque(
    service: Service,
    actor: str,
    cheque: Cheque,
    terms: Terms,
    sample: Sample,
    judged: JudgedCheque,
    *,
    is_listed: bool = False,
    reference: str = "",
    supersedes: int | None = None,
    refers_red: bool = False,
) -> Filed:
    """Store a judged cheque as a case, in one transaction.

    One that has an item, or `is_listed`, may have been filed meanwhile, and then gets that case. Any other that shows
    an earlier image is a second presentment.
    """
    account, digest = terms.account, file_sha256(sample.originals)
    cheque = replace(cheque, account=account.number, item=checked(cheque.item))
    enrolled, reference = terms.enrolled, reference or cheque.item
    with service.store.writing(sample.size) as db:
        if (cheque.item or is_listed) and (filed := filed_before(db, cheque, digest, judged.image_sha256)):
            return filed
        _check_unchanged(db, terms)
        result = judged.result
        if earlier_case := presentments.case_of_image(db, judged.image_sha256, supersedes):
            result = presented_before(result, earlier_case)
        result = under_amount_policy(result, cheque.amount, service.settings)
        answer = answer_under(terms.policy, result, [sample.edits, *(each.edits for each in enrolled)])
        ids = [samples.add(db, actor, replace(sample, extraction=judged.extraction)), *(each.id for each in enrolled)]
        presentment = Presentment(cheque, account.id, terms.recorded_mandate, digest, judged.image_sha256)
        case_id = cases.add(db, actor, ids, answer, terms.sole_signatory, reference, presentment, refers_red)
        if supersedes:
            cases.supersede(db, actor, supersedes, case_id)
        return Filed(case_id, is_new=True)


def open_cheque(
    service: Service, actor: str, cheque: Cheque, originals: Sequence[Original], box: Box | None, reference: str
) -> Case:
    """Judge one cheque and store it as a case. An item that is sent again gets its first case."""
    cheque = replace(cheque, item=checked(cheque.item))
    with service.store.reading() as db:
        filed = filed_before(db, cheque, file_sha256(originals)) if cheque.item else None
    if not filed:
        terms = terms_of(service, cheque.account)
        sample, judged = service.workers.call(judge_files, originals, box, terms.stored_mandate, terms.policy)
        filed = file_cheque(service, actor, cheque, terms, sample, judged, reference=reference)
    if filed.is_other_cheque:
        raise Conflict(
            "Item {item} is case {number}, a cheque with other details. Give this one an item of its own.",
            item=cheque.item,
            number=filed.case_id,
        )
    with service.store.reading() as db:
        return cases.get(db, filed.case_id)
