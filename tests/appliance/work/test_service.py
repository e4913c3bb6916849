import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from appliance.samples import Provenance, crop_to_boxes
from appliance.settings import Settings
from appliance.store import audit, cases, erasure, samples, vault
from appliance.work import casework, enrolment, jobs, spotting
from appliance.work.enrolment import PersonName
from appliance.work.service import Service
from appliance.workers import WorkerCrashed, Workers
from models.edits import PageEdits
from models.gallery import Gallery
from models.runtime import model_version
from models.text.spotting import query_of_text
from scanner.errors import UnusableInput
from tests.appliance.rig import BLANK, PATIENCE, isolate, isolated, sheet


@pytest.fixture
def service(tmp_path, monkeypatch):
    with vault.open_unattended(isolate(tmp_path, monkeypatch)) as store:
        yield Service(store, Settings())


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Two samples of one writer, and one of another."""
    with isolated(tmp_path_factory.mktemp("service")) as (data, _), vault.open_unattended(data) as store:
        return [Service(store, Settings()).extract_sample([sheet(*each)], "text") for each in ((1, 0), (1, 1), (2, 2))]


def test_a_new_model_rebuilds_profiles_and_leaves_past_answers(service, written):
    person = enrolment.enrol(service, "clerk", PersonName("Ann"), written[:1]).person
    past = casework.open_case(service, "clerk", written[1], [], person.id)
    with service.store.writing() as db:
        db.run("UPDATE samples SET model = 'earlier'")
        db.run("UPDATE analyses SET profile = x'00'")
        db.run("UPDATE gallery SET entry = x'00'")
    (candidate,) = enrolment.identify(service, "examiner", written[1]).candidates
    assert candidate.log10_lr == past.answer.result.log10_lr
    with service.store.reading() as db:
        assert samples.enrolled(db, person.id)[0].model == model_version()
        assert cases.get(db, past.id).answers == past.answers
        audit.verify(db)


EXTRACT = jobs.extract


def crash_on_the_first_sheet(originals, kind, edits):
    return os._exit(1) if originals[0].name == "latin-1-0.png" else EXTRACT(originals, kind, edits)


def test_a_crash_marks_no_sample_and_no_answer_is_given_without_it(service, written, monkeypatch, caplog):
    ann = enrolment.enrol(service, "clerk", PersonName("Ann"), written[:1]).person
    bob = enrolment.enrol(service, "clerk", PersonName("Bob"), written[2:]).person
    past = casework.open_case(service, "clerk", written[1], [], ann.id)
    with service.store.writing() as db:
        db.run("UPDATE samples SET model = 'earlier'")
    with monkeypatch.context() as patch, Workers() as workers:
        patch.setattr(jobs, "extract", crash_on_the_first_sheet)
        crashing = replace(service, workers=workers)
        with pytest.raises(WorkerCrashed, match=r"latin-1-0\.png, enrolled for Ann"):
            casework.open_case(crashing, "clerk", written[1], written[2:], ann.id)
        with pytest.raises(WorkerCrashed):
            enrolment.identify(crashing, "examiner", written[1])
    assert "could not be re-extracted" in caplog.text and "Ann" not in caplog.text
    with service.store.reading() as db:
        assert samples.people_with_stale(db, samples.enrolled(db, bob.id)[0].model) == [ann.id]
    assert casework.open_case(service, "clerk", written[1], [], ann.id).answer.result == past.answer.result


def test_a_refusal_marks_its_sample_and_is_not_tried_again(service, written, monkeypatch):
    person = enrolment.enrol(service, "clerk", PersonName("Ann"), written[:1]).person
    with service.store.writing() as db:
        db.run("UPDATE samples SET model = 'earlier'")
        db.run("UPDATE originals SET content = ?", BLANK.content)
    service.reextract_everyone()
    monkeypatch.delattr(jobs, "extract")
    with pytest.raises(UnusableInput, match="No handwriting in this script is enrolled"):
        casework.open_case(service, "clerk", written[1], [], person.id)


def test_a_case_is_saved_while_identification_runs(service, written, monkeypatch):
    enrolment.enrol(service, "clerk", PersonName("Ann"), written[:1])
    identify, saved = Gallery.identify, []

    def identify_while_a_clerk_saves(*arguments, **options):
        saving = clerk.submit(casework.open_case, service, "clerk", written[1], written[:1])
        saved.append(saving.result(PATIENCE))
        return identify(*arguments, **options)

    monkeypatch.setattr(Gallery, "identify", identify_while_a_clerk_saves)
    with ThreadPoolExecutor() as clerk:
        assert [each.name for each in enrolment.identify(service, "examiner", written[1]).candidates] == ["Ann"]
    assert [case.id for case in saved] == [1]


def test_a_sample_in_another_hand_is_pointed_out_and_can_be_withdrawn(service, written):
    person = enrolment.enrol(service, "clerk", PersonName("Ann"), written[:2]).person
    assert enrolment.enrol(service, "clerk", person.id, written[2:]).unlike == [written[2].originals[0].name]
    enrolment.withdraw(service, "examiner", person.id, 3)
    with service.store.reading() as db:
        assert db.column("SELECT id FROM samples") == [1, 2]


def test_erasing_a_person_takes_the_earlier_tries_of_the_visit_that_enrolled_them(service, written):
    last = None
    for questioned in written[1:]:
        unfiled = casework.compare_samples(service, questioned, written[:1], None)
        last = casework.file_case(service, "clerk", [questioned, written[0]], unfiled, supersedes=last).id
    person = enrolment.enrol_from_case(service, "clerk", last, PersonName("Ann"), Provenance(consent=True))
    erasure.erase_person(service.store, "administrator", person.id)
    with service.store.reading() as db:
        assert db.value("SELECT count(*) FROM originals") == 0


def test_an_edit_belongs_to_its_case_and_a_refused_one_is_not_kept(service, written):
    person = enrolment.enrol(service, "clerk", PersonName("Ann"), written[:1]).person
    case = casework.open_case(service, "clerk", written[1], [], person.id)
    page_record = case.samples[1].pages[0]
    with pytest.raises(UnusableInput):
        casework.edit(
            service,
            "examiner",
            case.id,
            1,
            0,
            lambda old: replace(old, masks=((0, 0, page_record.width, page_record.height),)),
        )
    edited = casework.edit(
        service,
        "examiner",
        case.id,
        1,
        0,
        lambda old: crop_to_boxes(old, [(0, 0, page_record.width // 2, page_record.height)]),
    )
    assert len(edited.answers) == 2 and edited.answer.result != case.answer.result
    assert casework.open_case(service, "clerk", written[1], [], person.id).answer.result == case.answer.result
    assert (
        casework.edit(service, "examiner", case.id, 1, 0, lambda old: PageEdits()).answer.result == case.answer.result
    )


def test_spotting_goes_back_through_the_cases_in_steps(service, written, monkeypatch):
    monkeypatch.setattr(spotting, "CASES_PER_SEARCH", 2)
    for _ in range(3):
        casework.open_case(service, "clerk", written[1], written[:1])
    newest, older = spotting.spot(service, "examiner", query_of_text("the"))
    rest, none = spotting.spot(service, "examiner", query_of_text("the"), older)
    assert ({each.case_id for each in newest}, {each.case_id for each in rest}, none) == ({2, 3}, {1}, None)


def test_keeping_two_boxes_masks_all_between_them():
    edits = crop_to_boxes(PageEdits(), [(0, 0, 10, 10), (20, 20, 10, 10)])
    assert edits.crop == (0, 0, 30, 30) and sum(width * height for _, _, width, height in edits.masks) == 700
