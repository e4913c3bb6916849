"""What the desk needs of the store: blindness, searching, provenance and names."""

import pytest

from appliance.samples import Provenance
from appliance.store import cases, people, samples
from appliance.store.database import Conflict
from appliance.work import enrolment, reporting
from tests.appliance.store.records import add_case, add_person, time_zone


def concluded_blind(store, case_id, examiner):
    with store.writing() as db:
        cases.conclude(db, examiner, case_id, 2, "")
        return cases.get(db, case_id).conclusions[-1].blind


def lights_listed(store, examiner):
    with store.reading() as db:
        found = cases.search(db)
    return cases.lights_for(store, examiner, found)


def test_blindness_is_kept_for_each_examiner(store):
    case_id = add_case(store, 1, 0.1)
    with store.writing() as db:
        cases.mark_seen(db, "Eve", case_id)
    assert not concluded_blind(store, case_id, "Eve")
    assert lights_listed(store, "Eve") and not lights_listed(store, "Omar")
    assert concluded_blind(store, case_id, "Omar") and not concluded_blind(store, case_id, "Omar")


@pytest.mark.parametrize("look", [lambda *given: list(reporting.case_rows(*given)), lights_listed])
def test_an_answer_that_was_read_in_a_list_has_been_seen(store, look):
    finished, referred = add_case(store, 1), add_case(store, 2, 0.1)
    look(store, "Eve")
    with store.writing() as db:
        cases.set_status(db, "clerk", finished, "referred")
    assert not concluded_blind(store, finished, "Eve")
    assert concluded_blind(store, referred, "Eve") and concluded_blind(store, finished, "Omar")


def test_a_past_case_keeps_the_provenance_that_it_had(store):
    person = add_person(store, "Ann")
    past, edited = add_case(store, 1, person_id=person), add_case(store, 2, person_id=person)
    with store.writing() as db:
        samples.set_provenance(db, "Eve", samples.enrolled(db, person)[0].id, Provenance(medium="copy"), edited)
    later = add_case(store, 3, person_id=person)
    with store.reading() as db:
        assert [cases.get(db, each).samples[1].provenance.medium for each in (past, edited, later)] == [
            "",
            "copy",
            "copy",
        ]


def found(store, query):
    with store.reading() as db:
        return [each.id for each in cases.search(db, query)]


@time_zone("EAST-4")
def test_a_date_is_searched_by_the_sites_days(store, monkeypatch):
    monkeypatch.setattr(cases, "now", lambda: "2030-01-31T22:00:00+00:00")
    late, referenced = add_case(store, 1), add_case(store, 2, reference="2029-05-06")
    assert (
        found(store, "2030-02-01") == found(store, "2030-02 clerk") == found(store, "٢٠٣٠-٠٢-٠١") == [referenced, late]
    )
    assert found(store, "2030-01-31") == found(store, "2030-01-02") == found(store, "2030-02-01 nobody") == []
    assert found(store, "2029-05-06") == [referenced]


@pytest.mark.parametrize("spellings", [("عبدالله", "عبد الله"), ("نورالدين", "نور الدين"), ("أبوبكر", "أبو بكر")])
def test_a_compound_name_is_found_with_or_without_its_space(store, spellings):
    add_person(store, "عبد الرحمن حداد")
    both = {add_person(store, f"{name} حداد") for name in spellings}
    with store.reading() as db:
        for query in (*spellings, f"حداد {spellings[0]}"):
            assert {each.id for each in people.search(db, query)} == both


def test_a_renamed_person_is_found_with_their_cases_under_the_new_name_alone(store):
    person, _ = add_person(store, "Anne"), add_person(store, "Bob", reference="C-2")
    case_id = add_case(store, 1, person_id=person)
    for name, reference in (("bob", ""), ("Amina", "C-2")):
        with pytest.raises(Conflict):
            enrolment.rename(store, "Eve", person, name, reference)
    enrolment.rename(store, "Eve", person, "Amina", "C-1")
    assert (found(store, "amina"), found(store, "anne")) == ([case_id], [])
    with store.reading() as db:
        assert [len(people.search(db, query)) for query in ("amina c-1", "anne")] == [1, 0]
