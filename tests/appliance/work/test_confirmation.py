import io
from dataclasses import replace

import pytest
from PIL import Image

from appliance.samples import Original
from appliance.settings import RetentionSettings, Settings
from appliance.store import audit, backup, cases, erasure, people, samples, vault
from appliance.store.database import Conflict
from appliance.work import casework, confirmation, cutting, enrolment, export, reporting
from appliance.work.editing import crop_to_boxes
from appliance.work.enrolment import PersonName
from appliance.work.service import Service
from models.edits import PageEdits
from models.systems import profile_from_bytes
from scanner.errors import UnusableInput
from scanner.files import read_pages
from tests.appliance.reports.test_case import text_of
from tests.appliance.rig import BLANK, isolate, paged, signature, stacked
from tests.appliance.store.records import add_case, add_person

ANN = 1


@pytest.fixture
def service(tmp_path, monkeypatch):
    """Ann is enrolled with one signature."""
    with vault.open_unattended(isolate(tmp_path, monkeypatch)) as store:
        service = Service(store, Settings())
        enrolment.enrol(service, "Carl", PersonName("Ann"), [signed(service, signature(1, 0))])
        yield service


def signed(service, original, box=None):
    return service.extract_sample([original], "signature", box=box)


def opened(service, original, box=None):
    return casework.open_case(service, "Carl", signed(service, original, box), [], ANN)


def concluded(service, original, box=None, step=3):
    case = opened(service, original, box)
    confirmation.conclude(service, "Eve", case.id, step, "")
    return case


def added(service, original):
    """A confirmed case, and the reference that came from it."""
    case = concluded(service, original)
    return case, confirmation.add_reference(service, "Omar", case.id)


def enrolled_ids(store):
    with store.reading() as db:
        return [each.id for each in samples.enrolled(db, ANN)]


def stored_files(service):
    with service.store.reading() as db:
        return db.column("SELECT name FROM originals ORDER BY id")


def as_jpeg(original):
    Image.open(io.BytesIO(original.content)).convert("L").save(file := io.BytesIO(), "JPEG", quality=60)
    return Original("again.jpg", file.getvalue())


def test_only_an_examiners_act_adds_a_reference_and_later_cases_use_it(service):
    case = concluded(service, signature(1, 1))
    assert len(enrolled_ids(service.store)) == 1
    with service.store.reading() as db:
        entries = people.entries(db, "signature", "")
    reference = confirmation.add_reference(service, "Omar", case.id, consent=True)
    assert (reference.confirmation.case_id, reference.confirmation.examiner) == (case.id, "Eve")
    assert (reference.actor, reference.provenance.consent, reference.synthetic) == ("Omar", True, True)
    later = opened(service, signature(1, 2))
    assert [each.id for each in later.samples[1:]] == [case.samples[1].id, reference.id]
    assert all(each.found for each in later.answer.result.marks)
    with service.store.reading() as db:
        again = cases.get(db, case.id)
        assert (again.samples, again.answers) == (case.samples, case.answers)
        assert (again.history[-1].action, again.history[-1].actor) == ("sample.confirmed", "Omar")
        assert people.entries(db, "signature", "") != entries
        audit.verify(db)


@pytest.mark.parametrize("way", ["box", "mask", "second page"])
def test_only_the_signature_that_was_used_is_kept(service, way):
    height, width = next(read_pages(signature(1, 5).content)).grey.shape
    both, lower = stacked(signature(2, 6), signature(1, 5)), (0, height, width, height)
    case = opened(service, paged(BLANK, signature(1, 5))) if way == "second page" else opened(service, both, lower)
    if way == "mask":
        casework.edit(service, "Eve", case.id, 0, 0, lambda old: PageEdits(masks=((0, 0, width, height),)))
    confirmation.conclude(service, "Eve", case.id, 2, "")
    reference = confirmation.add_reference(service, "Eve", case.id)
    (page,) = read_pages(service.originals(reference.id)[0].content)
    assert page.grey.size < 0.5 * width * height
    with service.store.writing() as db:
        samples.mark_stale(db, ANN)
    service.reextract_everyone()
    with service.store.reading() as db:
        kept = profile_from_bytes(samples.profile(db, reference.id))
    assert len(kept.found) == 1
    assert kept.is_duplicate_of(profile_from_bytes(signed(service, signature(1, 5)).extraction.profile))


def test_a_cutting_that_gives_other_strokes_is_not_kept(service, monkeypatch):
    case = concluded(service, signature(1, 1))
    another = cutting.Cutting(next(read_pages(signature(2, 1).content)), PageEdits())
    monkeypatch.setattr(cutting, "cutting_of", lambda *arguments: another)
    with pytest.raises(UnusableInput, match="cut cleanly"):
        confirmation.add_reference(service, "Eve", case.id)


def test_a_signature_that_is_now_found_away_from_the_cases_outline_is_not_kept(service):
    files = casework.edited_files(service, concluded(service, signature(1, 1)), 0)
    with pytest.raises(UnusableInput, match="cut cleanly"):
        cutting.cut_out_signature(files, 0, [(0, 0, 200, 100)], "case-1.png")


def refused(service, case_id, words):
    before = stored_files(service)
    with pytest.raises(Conflict, match=words):
        confirmation.add_reference(service, "Eve", case_id)
    return stored_files(service) == before


def test_it_takes_a_signature_of_an_enrolled_person(service):
    unenrolled = casework.open_case(service, "Carl", signed(service, signature(1, 1)), [signed(service, signature())])
    for case_id in (unenrolled.id, add_case(service.store, 1, person_id=add_person(service.store, "Bob"))):
        confirmation.conclude(service, "Eve", case_id, 4, "")
        assert refused(service, case_id, "Only a signature case against an enrolled person")


def test_it_takes_a_standing_conclusion_of_at_least_moderate_support(service):
    case = opened(service, signature(1, 1))
    assert refused(service, case.id, "first conclude")
    for step in (3, 1):
        confirmation.conclude(service, "Eve", case.id, step, "")
    assert refused(service, case.id, "first conclude")
    confirmation.conclude(service, "Eve", case.id, 3, "")
    page = case.samples[0].pages[0]
    casework.edit(service, "Eve", case.id, 0, 0, lambda old: crop_to_boxes(old, [(0, 0, page.width, page.height)]))
    assert refused(service, case.id, "edited after its conclusion")
    confirmation.conclude(service, "Eve", case.id, 3, "")
    with service.store.writing() as db:
        cases.set_status(db, "Carl", case.id, "referred")
    assert refused(service, case.id, "first conclude")


def test_a_copy_is_never_added_even_once_an_edit_hides_it(service):
    case = concluded(service, as_jpeg(signature(1, 0)))
    assert case.answer.result.ratio is None and refused(service, case.id, "found to be a copy")
    x, y, width, height = case.answer.result.marks[0].found[0].box
    edited = casework.edit(service, "Eve", case.id, 0, 0, lambda old: replace(old, masks=((x, y, width // 3, height),)))
    confirmation.conclude(service, "Eve", case.id, 4, "")
    assert edited.answer.result.ratio and refused(service, case.id, "found to be a copy")


def test_a_signature_is_not_added_twice_even_from_another_scan(service):
    rescanned = concluded(service, as_jpeg(signature(1, 1)))
    case, _ = added(service, signature(1, 1))
    assert refused(service, case.id, "already among") and refused(service, rescanned.id, "already among")
    assert [note.topic for note in opened(service, signature(1, 1)).answer.result.notes] == ["copy"]


def test_a_conclusion_that_changes_during_the_analysis_stops_it(service, monkeypatch):
    def cut_while_another_concludes(*arguments):
        confirmation.conclude(service, "Omar", case.id, -3, "")
        return cutting.cut_out_signature(*arguments)

    case = concluded(service, signature(1, 1))
    monkeypatch.setattr(confirmation, "cut_out_signature", cut_while_another_concludes)
    assert refused(service, case.id, "first conclude")


def test_a_conclusion_that_no_longer_confirms_it_withdraws_and_erases_it(service):
    case, reference = added(service, signature(1, 1))
    assert not confirmation.conclude(service, "Eve", case.id, 2, "") and reference.id in enrolled_ids(service.store)
    assert confirmation.conclude(service, "Eve", case.id, 1, "")
    assert stored_files(service) == [signature(1, 0).name, signature(1, 1).name]
    with service.store.reading() as db:
        assert cases.get(db, case.id).history[-1].action == "sample.withdrawn"


def test_a_case_keeps_a_withdrawn_reference_and_discloses_nothing_else_of_its_sheet(service, tmp_path):
    source, reference = added(service, signature(1, 1))
    later = opened(service, signature(1, 2))
    enrolment.withdraw(service, "Eve", ANN, reference.id)
    assert reference.id not in enrolled_ids(service.store)
    (tmp_path / "case.zip").write_bytes(export.export(service.store, "Eve", later.id))
    verified = export.verify(tmp_path / "case.zip")
    assert export.recompute(verified) == later.answer.result
    assert verified.case["samples"][2]["confirmation"]["case_id"] == source.id
    assert signature(1, 1).sha256 not in verified.files
    assert f"case {source.id}, concluded genuine by Eve" in text_of(reporting.report(service, "Eve", later.id))
    erasure.erase_case(service.store, "Root", later.id)
    assert f"case-{source.id}.png" not in stored_files(service)


def test_a_reference_outlasts_its_case_and_goes_with_its_person(service):
    case = concluded(service, signature(1, 1))
    with service.store.writing() as db:
        db.run("UPDATE cases SET created = '2000-01-01'")
        db.run("UPDATE people SET last_used = '2000-01-01'")
    reference = confirmation.add_reference(service, "Eve", case.id)
    assert erasure.expire(service.store, RetentionSettings(case_days=30, person_days=30)) == 1
    assert stored_files(service) == [signature(1, 0).name, f"case-{case.id}.png"]
    assert opened(service, signature(1, 2)).samples[2] == reference
    erasure.erase_person(service.store, "Root", ANN)
    assert stored_files(service) == []


def test_a_backup_keeps_the_provenance_and_restoring_it_repeats_a_withdrawal(service, tmp_path):
    kept, withdrawn = (added(service, signature(1, number))[1] for number in (1, 2))
    backup.back_up(service.store, "Root", tmp_path / "copy")
    enrolment.withdraw(service, "Eve", ANN, withdrawn.id)
    with service.store.reading() as db:
        entries = people.entries(db, "signature", "")
    service.store.close()
    backup.restore(tmp_path / "copy", service.store.data, "Root", vault.keys_at_hand(), None, replace=True)
    with vault.open_unattended(service.store.data) as store:
        Service(store, Settings()).reextract_everyone()
        with store.reading() as db:
            assert samples.enrolled(db, ANN)[1:] == [kept] and people.entries(db, "signature", "") == entries
            audit.verify(db)


def test_a_case_rests_on_the_latest_references_oldest_first_and_on_all_of_its_own(service, monkeypatch):
    def known_files(*known):
        case = casework.open_case(service, "Carl", signed(service, signature(1, 9)), known, ANN)
        return [each.files[0]["name"] for each in case.samples[1:]]

    monkeypatch.setattr(casework, "MOST_REFERENCES", 3)
    card, single, own = paged(signature(1, 1), signature(1, 2)), signature(1, 3), signature(1, 4)
    enrolment.enrol(service, "Carl", ANN, [signed(service, card), signed(service, single)])
    assert known_files() == [card.name, single.name]
    assert known_files(signed(service, own)) == [own.name, single.name]
