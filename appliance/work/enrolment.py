"""Adding to what is known of a person, and searching for the writer among everyone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from appliance.answers import result_to_json
from appliance.samples import Original, Provenance, Sample
from appliance.store import audit, cases, people, samples
from appliance.store.bank import accounts
from appliance.store.database import Conflict, NotFound, Store, Transaction
from appliance.store.words import checked, same_name
from appliance.work import cards, doubts
from appliance.work.service import Service, comparable_references, group_of, update_gallery
from models.bank.result import Rule
from models.evidence.light import Light
from models.evidence.notes import Effect, Note
from models.evidence.opinion import Kind
from models.evidence.profile import Profile
from models.evidence.result import Result
from models.gallery import Gallery
from models.refusals import SameScan
from models.systems import profile_from_bytes
from scanner.errors import UnusableInput


@dataclass(frozen=True)
class PersonName:
    """Names a person to enrol, where there is no id."""

    name: str
    reference: str = ""
    may_exist: bool = False
    """Add to the person of this name if there is one, instead of refusing."""
    may_be_namesake: bool = False
    """Make a new person even if someone has this name, instead of refusing."""


@dataclass(frozen=True)
class Enrolment:
    person: people.Person
    added: int
    """Files that the person already had are not added again."""
    specimens: int
    """This is how many signatures the added samples hold."""
    unlike: list[str]
    """The names of the files that do not look like the rest of the person's writing."""
    unsure: list[str]
    """These files hold handwriting that was left out, or a signature that may be two."""


@dataclass(frozen=True)
class Candidate:
    id: int
    name: str
    reference: str
    result: Result

    @property
    def obstacles(self) -> list[Note]:
        """The findings that keep this candidate from being named, however strong the likeness."""
        return [note for note in self.result.notes if note.effect in (Effect.WITHHOLDS, Effect.BARS_GREEN)]

    def to_json(self) -> dict[str, Any]:
        answer = result_to_json(self.result)
        person = {"id": self.id, "name": self.name, "reference": self.reference}
        shown = ("log10_lr", "bounded", "log10_lr_stranger", "stranger", "light", "notes")
        return person | {name: answer[name] for name in shown}


@dataclass(frozen=True)
class Shortlist:
    candidates: list[Candidate]
    match: Candidate | None
    synthetic: bool


def _person(db: Transaction, actor: str, who: int | PersonName) -> int:
    if isinstance(who, int):
        return people.get(db, who).id
    existing = people.find(db, who.name, who.reference) if who.may_exist else None
    add = people.add_even_if_namesake if who.may_be_namesake and not who.reference else people.add
    return existing or add(db, actor, who.name, who.reference)


def _unlike(service: Service, sample: Sample, others: list[bytes]) -> bool:
    """Whether a new sample lights red against the person's others, which are taken to be in their one hand."""
    if not others:
        return False
    try:
        answer = service.compare_profiles([sample.extraction.profile, *others], [], one_hand=True)
    except UnusableInput:
        return False
    return answer.result.light is Light.RED


@dataclass(frozen=True)
class Additions:
    """The samples that a person has just been given, each with the profiles of those that they had before it."""

    person: people.Person
    added: list[tuple[Sample, list[bytes]]]


def add_samples(db: Transaction, actor: str, person_id: int, fresh: Sequence[Sample]) -> Additions:
    """Enrol samples within a transaction, passing over those that the person already has."""
    added = []
    enrolled = samples.enrolled(db, person_id)
    held, sources = {each.digests for each in enrolled}, {each.source for each in enrolled} - {None}
    for sample in fresh:
        if sample.digests in held or sample.source in sources:
            continue
        held.add(sample.digests)
        others = comparable_references(db, person_id, sample.extraction)
        added.append((sample, [each.profile for each in others]))
        sample_id = samples.add(db, actor, sample, person_id)
        audit.record(db, actor, "sample.enrolled", person_id=person_id, sample=sample_id)
    people.touch(db, person_id)
    update_gallery(db, person_id)
    return Additions(people.get(db, person_id), added)


def _add_unless_doubted(
    db: Transaction, actor: str, who: int | PersonName, fresh: Sequence[Sample], is_confirmed: bool
) -> Additions:
    additions = add_samples(db, actor, _person(db, actor, who), fresh)
    doubts.check(doubts.of_samples(db, additions.person.id, [sample for sample, _ in additions.added]), is_confirmed)
    return additions


def checked_over(service: Service, additions: Additions, files: Sequence[cards.Known] = ()) -> Enrolment:
    """Say what an operator should know of the additions, which were taken from these files."""
    unlike = [sample.originals[0].name for sample, others in additions.added if _unlike(service, sample, others)]
    unsure = [known.name for known in files if known.is_unsure]
    signatures = [sample for sample, _ in additions.added if sample.extraction.kind == "signature"]
    return Enrolment(additions.person, len(additions.added), cards.places_found(signatures), unlike, unsure)


def enrol(
    service: Service,
    actor: str,
    who: int | PersonName,
    fresh: Sequence[Sample],
    files: Sequence[cards.Known] = (),
    is_confirmed: bool = False,
) -> Enrolment:
    """Enrol all the samples or, if anything fails, none of them. `is_confirmed` lifts any `Doubt`."""
    service.check_health()
    with service.store.writing(sum(sample.size for sample in fresh)) as db:
        additions = _add_unless_doubted(db, actor, who, fresh, is_confirmed)
    return checked_over(service, additions, files)


def enrol_known(
    service: Service, actor: str, who: int | PersonName, files: Sequence[cards.Known], is_confirmed: bool = False
) -> Enrolment:
    return enrol(service, actor, who, [sample for known in files for sample in known.samples], files, is_confirmed)


def enrol_files(
    service: Service,
    actor: str,
    who: int | PersonName,
    files: Iterable[Sequence[Original]],
    kind: Kind,
    provenance: Provenance,
    choice: cards.Choice = cards.WHOLE_FILE,
    is_confirmed: bool = False,
) -> Enrolment:
    """Enrol all the writing, or every specimen, in each of some files or scans, which must be one person's."""
    known = [service.workers.call(cards.read_known, originals, kind, provenance, choice) for originals in files]
    return enrol_known(service, actor, who, known, is_confirmed)


@dataclass(frozen=True)
class Signer:
    """Someone on a signature card, with the specimens that an operator has assigned to them."""

    who: int | PersonName
    samples: Sequence[Sample]


def enrol_card(
    service: Service, actor: str, signers: Sequence[Signer], number: str, rule: Rule, is_confirmed: bool = False
) -> list[Enrolment]:
    """Enrol a card's signers, all or none. With a number they become signatories of that account, new or not."""
    service.check_health()
    with service.store.writing(sum(sample.size for signer in signers for sample in signer.samples)) as db:
        additions = [_add_unless_doubted(db, actor, each.who, each.samples, is_confirmed) for each in signers]
        if number:
            account_id = accounts.find(db, number) or accounts.add(db, actor, number, rule)
            if accounts.get(db, account_id).rule != rule:
                raise Conflict("This account has the other rule. Choose that one, or change it on the account's page.")
            for each in additions:
                accounts.add_signatory(db, actor, account_id, each.person.id)
    return [checked_over(service, each) for each in additions]


def _check_nothing_left_out(service: Service, sample: samples.StoredSample) -> None:
    """A comparison uses one person's signatures on a known sheet, and may have passed over others."""
    if sample.kind == "signature" and not sample.edits:
        card = service.workers.call(cards.survey, service.originals(sample.id))
        cards.check_one_signer(card)
        if sum(len(card.of_signer(each)) for each in card.signers) > sample.places_found:
            raise UnusableInput("The sheet holds more signatures than were compared. Enrol it as a signature card.")


def enrol_from_case(
    service: Service, actor: str, case_id: int, who: PersonName, provenance: Provenance, is_confirmed: bool = False
) -> people.Person:
    """Keep a case's known samples as a new person's."""
    with service.store.reading() as db:
        before = cases.get(db, case_id)
    if before.doubted_known:
        raise Conflict("The known writing seems to be in two hands. Mark one, or confirm that it is one, then enrol.")
    for sample in before.samples[1:]:
        if not sample.enrolled:
            _check_nothing_left_out(service, sample)
    with service.store.writing() as db:
        case = cases.get(db, case_id)
        if case.person_id or case.presentment:
            raise Conflict("This case already belongs to an enrolled person. Add samples on their page.")
        person_id = _person(db, actor, who)
        doubts.check(doubts.of_case(db, person_id, case, provenance), is_confirmed)
        for sample in case.samples[1:]:
            samples.set_enrolled(db, sample.id, person_id)
            samples.set_provenance(db, actor, sample.id, provenance, case_id)
            audit.record(db, actor, "sample.enrolled", case_id, person_id, sample=sample.id)
        cases.link_person(db, case_id, person_id)
        update_gallery(db, person_id)
        return people.get(db, person_id)


def set_name(db: Transaction, actor: str, person_id: int, name: str, reference: str, count: int) -> None:
    """Give a person a name and a reference, under which their cases are then found. See `people.rename`."""
    people.rename(db, actor, person_id, name, reference, count)
    cases.index_for_person(db, person_id)


def rename(store: Store, actor: str, person_id: int, name: str | None, reference: str | None) -> None:
    """Correct a person's name or reference, keeping one that is None. As at enrolment, a namesake needs a reference."""
    with store.writing() as db:
        person = people.get(db, person_id)
        name = person.name if name is None else name
        reference = person.reference if reference is None else reference
        if (checked(name), checked(reference)) == (person.name, person.reference):
            return
        if not checked(reference) and (person.reference or same_name(name) != same_name(person.name)):
            people.check_no_namesake(db, name, person_id)
        set_name(db, actor, person_id, name, reference, people.renames(db, person_id) + 1)


def put_out_of_use(db: Transaction, actor: str, sample: samples.StoredSample) -> None:
    """Withdraw an enrolled sample within a transaction, after which the caller scrubs the store."""
    assert sample.person_id is not None
    samples.withdraw(db, actor, sample)
    update_gallery(db, sample.person_id)


def withdraw(service: Service, actor: str, person_id: int, sample_id: int) -> None:
    """Stop using one of a person's samples. The cases that were answered with it keep it."""
    with service.store.writing() as db:
        sample = samples.get(db, sample_id)
        if sample.person_id != person_id or not sample.enrolled:
            raise NotFound("There is no such sample. It may have been erased.")
        put_out_of_use(db, actor, sample)
    service.store.scrub()


def view_samples(store: Store, actor: str, person_id: int) -> list[samples.StoredSample]:
    """Return a person's samples in use, oldest first, and record who saw them."""
    with store.writing() as db:
        people.get(db, person_id)
        audit.record(db, actor, "person.viewed", person_id=person_id)
        return samples.enrolled(db, person_id)


def _gallery(service: Service, db: Transaction, group: tuple[str, str]) -> Gallery:
    version = people.gallery_version(db)
    cached_version, gallery = service.galleries.get(group, (None, None))
    if gallery is None or cached_version != version:
        if not (entries := people.entries(db, *group)):
            raise UnusableInput("Nobody is enrolled with writing of this kind and script. Enrol people first.")
        gallery = Gallery(entries)
        service.galleries[group] = version, gallery
    return gallery


def identify(service: Service, actor: str, questioned: Sample, one_hand: bool = False) -> Shortlist:
    """Rank the enrolled people as writers of the questioned sample, which is not kept."""
    service.check_health()
    service.reextract_everyone()
    extraction = questioned.extraction
    loaded: list[int] = []
    with service.store.reading() as db:

        def load(person_id: int) -> list[Profile]:
            loaded.append(person_id)
            return [profile_from_bytes(each.profile) for each in comparable_references(db, person_id, extraction)]

        gallery = _gallery(service, db, group_of(extraction))
        try:
            found = gallery.identify(profile_from_bytes(extraction.profile), load, service.policy, one_hand)
        except SameScan:
            raise SameScan(
                "This is a copy of a sample that is enrolled for {name}. Search with other writing.",
                name=people.get(db, loaded[-1]).name,
            ) from None
        listed = [(people.get(db, person_id), result) for person_id, result in found.candidates]
    with service.store.writing() as db:
        audit.record(db, actor, "search.identified", person_id=found.match)
    candidates = [Candidate(person.id, person.name, person.reference, result) for person, result in listed]
    return Shortlist(
        candidates, next((each for each in candidates if each.id == found.match), None), extraction.synthetic
    )
