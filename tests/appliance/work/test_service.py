import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from appliance.samples import Provenance
from appliance.settings import Settings, parse_settings
from appliance.store import audit, cases, erasure, samples, vault
from appliance.work import casework, enrolment, export, jobs, reporting, spotting
from appliance.work.editing import crop_to_boxes
from appliance.work.enrolment import PersonName
from appliance.work.service import Service
from appliance.workers import WorkerCrashed, Workers
from models.edits import PageEdits
from models.evidence.families import calibrations_to_array
from models.gallery import Gallery
from models.manifest import extraction_version, forget_weights
from models.text.fusion import family_of
from models.text.spotting import query_of_text
from scanner.errors import UnusableInput
from tests.appliance.reports.test_case import text_of
from tests.appliance.rig import BLANK, PATIENCE, isolate, isolated, sheet, two_hands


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
    assert candidate.result.log10_lr == past.answer.result.log10_lr
    with service.store.reading() as db:
        assert samples.enrolled(db, person.id)[0].model == extraction_version()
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


def test_a_new_calibration_extracts_nothing_again(service, written, own_weights, monkeypatch):
    person = enrolment.enrol(service, "clerk", PersonName("Ann"), written[:1]).person
    before = casework.open_case(service, "clerk", written[1], [], person.id).answer.result
    family = family_of("latin")
    cautious = [replace(each, upper_bound=np.minimum(each.upper_bound, 1.5)) for each in family.calibrations()]
    np.savez(own_weights / "calibration-latin.npz", tables=calibrations_to_array(cautious))
    forget_weights()
    monkeypatch.delattr(jobs, "extract")
    after = casework.open_case(service, "clerk", written[1], [], person.id).answer.result
    assert after.log10_lr == 1.5 < before.log10_lr and after.model != before.model
    assert enrolment.identify(service, "examiner", written[1]).match.id == person.id


def test_identification_holds_to_the_sites_threshold(service, written):
    enrolment.enrol(service, "clerk", PersonName("Ann"), written[:1])
    strict = replace(service, settings=parse_settings("[counter]\nlight_threshold = 4"))
    assert enrolment.identify(service, "examiner", written[1]).match
    assert not enrolment.identify(strict, "examiner", written[1]).match


def test_a_withheld_case_is_referred_and_a_confirmation_holds_through_edits_and_exports(service, written, tmp_path):
    def recomputed():
        (tmp_path / "case.zip").write_bytes(export.export(service.store, "examiner", case.id))
        return export.recompute(export.verify(tmp_path / "case.zip"))

    case = casework.open_case(service, "clerk", service.extract_sample([two_hands()], "text"), written[:1])
    assert (case.status, case.light, case.answer.result.ratio) == ("referred", "amber", None)
    assert recomputed() == case.answer.result
    assert {row.log10_lr for panel in casework.explanation(service, case).chart for row in panel.rows} == {None}
    report = text_of(reporting.report(service, "examiner", case.id))
    assert "ratio is withheld" in report and "log10 LR withheld" in report and "as probable" not in report

    assert casework.confirm_one_hand(service, "examiner", case.id).answer.result.ratio
    edited = casework.edit(service, "examiner", case.id, 1, 0, lambda old: replace(old, lexicon=("the",)))
    assert len(edited.answers) == 3 and edited.answer.result.one_hand and edited.answer.result.ratio
    assert recomputed() == edited.answer.result
