"""What is probably a mistake in an enrolment, and so is done only on the operator's word."""

from collections.abc import Iterator, Sequence
from datetime import date

from appliance.samples import Provenance, Sample
from appliance.store import people, samples
from appliance.store.cases import Case
from appliance.store.database import Conflict, Transaction
from models.systems import profile_from_bytes
from models.text.profile import TextProfile


class Doubt(Conflict):
    """The request is carried out only if it is sent again with a confirmation."""

    others: Sequence["Doubt"] = ()
    """These are the request's further doubts, which the same confirmation lifts."""


def of_provenance(provenance: Provenance) -> Iterator[Doubt]:
    if provenance.written_on > date.today().isoformat():
        yield Doubt(
            "The date of writing, {date}, is in the future. Correct it, or confirm it.", date=provenance.written_on
        )


def _of_file(db: Transaction, person_id: int, file: str, sample: Sample | samples.StoredSample) -> Iterator[Doubt]:
    if holder := samples.other_holder(db, sample, person_id):
        yield Doubt(
            "{file} is already enrolled for {name}. Check whose writing it is, or confirm it.",
            file=file,
            name=people.get(db, holder).name,
        )


def of_samples(db: Transaction, person_id: int, fresh: Sequence[Sample]) -> Iterator[Doubt]:
    for sample in fresh:
        file, profile = sample.originals[0].name, profile_from_bytes(sample.extraction.profile)
        yield from of_provenance(sample.provenance)
        yield from _of_file(db, person_id, file, sample)
        if isinstance(profile, TextProfile) and profile.other_hand:
            yield Doubt("{file} seems to be in two hands. Give one hand's part, or confirm that it is one.", file=file)


def of_case(db: Transaction, person_id: int, case: Case, provenance: Provenance) -> Iterator[Doubt]:
    """Yield the doubts about enrolling a case's known samples, whose hands its answer has judged already."""
    yield from of_provenance(provenance)
    for sample in case.samples[1:]:
        yield from _of_file(db, person_id, sample.files[0]["name"], sample)


def check(doubts: Iterator[Doubt], is_confirmed: bool) -> None:
    """Raise all the doubts as one, so that a confirmation covers nothing that the operator was not asked."""
    if not is_confirmed and (found := list({str(each): each for each in doubts}.values())):
        found[0].others = found[1:]
        raise found[0]
