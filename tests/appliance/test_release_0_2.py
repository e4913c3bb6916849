"""What release 0.2.0 stored opens whole. Nothing here depends on the installed weights being that release's."""

import io
import json
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from appliance.cli import main
from appliance.hardware import pins_of
from appliance.settings import load_settings
from appliance.store import audit, cases, people, samples, users, vault
from appliance.system.checks import run_checks
from appliance.system.selftest import TOLERANCE
from appliance.work import casework, confirmation, enrolment, export
from appliance.work.service import Service
from models.manifest import model_version
from tests.appliance.reports.test_case import text_of
from tests.appliance.rig import isolate, isolated, running, sheet, signature
from tests.webui.test_access import Client
from webui.app import create_app

RELEASE = Path(__file__).parent / "release-0.2.0"
FACTS = json.loads((RELEASE / "facts.json").read_bytes())
PASSWORD = "correct horse battery"
ANN, LAYLA = 1, 2


def copy_of_store(data):
    shutil.copytree(RELEASE / "data", data)
    shutil.copy(RELEASE / "key", data.parent / "key")


def restore_of_backup(data):
    """Restore it as on a new device, which has the recovery code and not the key."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(sys, "stdin", io.StringIO(FACTS["recovery_code"]))
        assert main(["restore", str(RELEASE / "store.backup"), "--recovery-code"]) == 0


@pytest.fixture(params=[copy_of_store, restore_of_backup])
def data(request, tmp_path, monkeypatch):
    data = isolate(tmp_path, monkeypatch)
    request.param(data)
    return data


def as_far_as(given, earlier):
    """Return `given` without the fields that `earlier` lacks, since a later release may add some."""
    if isinstance(earlier, dict) and isinstance(given, dict):
        return {name: as_far_as(given[name], value) for name, value in earlier.items()}
    if isinstance(earlier, list) and isinstance(given, list):
        return [as_far_as(*each) for each in zip(given, earlier, strict=True)]
    return given


def test_its_records_are_whole(data):
    with vault.open_unattended(data) as store:
        with store.reading() as db:
            assert audit.verify(db, FACTS["head"])[0] >= FACTS["entries"]
            assert audit.verify_content(db) == 5
            assert [(each.name, each.reference, each.texts, each.signatures) for each in people.search(db)] == [
                ("ليلى حداد", "C-2", 0, 2),
                ("Ann O'Neil", "C-1", 1, 0),
            ]
            for stored in FACTS["cases"]:
                found = json.loads(json.dumps(export.case_to_json(cases.get(db, stored["id"]))))
                assert as_far_as(found, stored) == stored
            assert [each.id for each in cases.search(db, "loops")] == [1]
            assert users.bearer(db, FACTS["token"]).role == "examiner"
        roles = [users.authenticate(store, name, PASSWORD).role for name in ("Root", "Eve", "Carl")]
        assert roles == ["administrator", "examiner", "clerk"]
        assert export.device_fingerprint(store) == FACTS["device"]


def test_its_settings_and_calibration_are_read(data):
    settings = load_settings(data)
    counter, scanner, server = settings.counter, settings.scanner, settings.server
    assert (counter.site, counter.light_threshold, counter.clear_seconds) == ("فرع الميناء", 1.5, 90)
    assert (scanner.dpi, scanner.timeout_seconds, scanner.options) == (400, 45, {"source": "ADF", "swcrop": False})
    assert (server.hosts, server.idle_minutes, server.workers, server.queue) == (["counter1.branch.example"], 20, 2, 3)
    assert (settings.retention.case_days, settings.retention.person_days, pins_of(settings).green) == (36500, 36000, 4)
    (calibration,) = (check for check in run_checks(data, settings, None, False) if check.name == "calibration")
    assert calibration.text in (
        "This site's own calibration is in use.",
        "This site's calibration is for an earlier model. Calibrate again.",
    )


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    with isolated(tmp_path_factory.mktemp("release")) as (data, _):
        copy_of_store(data)
        with running(data, (data / "settings.toml").read_text()) as station:
            yield station


@pytest.mark.parametrize("stored", FACTS["cases"], ids=lambda stored: stored["kind"])
def test_an_old_case_has_its_pages_report_and_export(station, stored, tmp_path):
    examiner, address = Client(create_app(station)), f"/desk/{stored['id']}"
    examiner.sign_in("Eve", PASSWORD)
    examiner.post(f"{address}/act", {"action": "reveal"})
    said = [stored["reference"], stored["answer"]["opinion"]["text"], *(note["text"] for note in stored["notes"])]
    said += [f"{stored['answer']['log10_lr']:+.2f}", *(each["text"] for each in stored["conclusions"])]
    for text in (examiner.http.get(address).text, text_of(examiner.http.get(f"{address}.pdf").data)):
        assert [words for words in said if words not in text] == []
        assert "Against a stranger" not in text
    for page in ("chart", "edit/0/0", "picture/0/0", "picture/1/0"):
        assert examiner.http.get(f"{address}/{page}").status_code == 200
    assert stored["reference"] in examiner.http.get(f"/people/{stored['person_id']}").text
    (tmp_path / "case.zip").write_bytes(examiner.http.get(f"{address}.zip").data)
    assert as_far_as(export.verify(tmp_path / "case.zip", FACTS["device"]).case, stored) == stored


@pytest.mark.parametrize(
    ("person_id", "kind", "written", "references"), [(ANN, "text", sheet, 1), (LAYLA, "signature", signature, 2)]
)
def test_new_writing_is_compared_with_an_old_enrolment(station, person_id, kind, written, references):
    """One of the two signatures was put out of use by a crash, which 0.2.0 took for a refusal."""
    service = Service(station.service.store, station.settings)
    theirs = service.extract_sample([written(1, 5)], kind)
    case = casework.open_case(service, "Carl", theirs, [], person_id)
    assert len(case.samples) == 1 + references and case.answer.result.model == model_version()
    afresh = [service.extract_sample(service.originals(each.id), kind) for each in case.samples[1:]]
    expected = casework.open_case(service, "Carl", theirs, afresh).answer.result.log10_lr
    assert case.answer.result.log10_lr == pytest.approx(expected, abs=TOLERANCE)
    assert [each.id for each in enrolment.identify(service, "Eve", theirs).candidates] == [person_id]
    with service.store.reading() as db:
        assert all(samples.profile(db, each.id) for each in samples.enrolled(db, person_id))
        audit.verify(db, FACTS["head"])


def test_the_signature_of_an_old_case_can_become_a_reference(data):
    (case_id,) = (stored["id"] for stored in FACTS["cases"] if stored["kind"] == "signature")
    with vault.open_unattended(data) as store:
        service = Service(store, load_settings(data))
        confirmation.conclude(service, "Eve", case_id, 3, "")
        confirmation.add_reference(service, "Eve", case_id)
        with store.reading() as db:
            assert [bool(each.confirmation) for each in samples.enrolled(db, LAYLA)] == [False, False, True]
            audit.verify(db, FACTS["head"])


def test_its_export_verifies_and_is_recomputed_only_by_its_own_model(capsys):
    stored, command = FACTS["cases"][1], ["verify", str(RELEASE / "case.zip"), "--device", FACTS["device"], "--json"]
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["log10_lr"] == stored["answer"]["log10_lr"]
    verified = export.verify(RELEASE / "case.zip")
    assert as_far_as(verified.case, stored) == stored and stored["answer"]["calibration"] in verified.files
    code, printed = main([*command, "--recompute"]), capsys.readouterr()
    if stored["answer"]["model"] == model_version():
        assert json.loads(printed.out)["recomputed"] == pytest.approx(
            stored["answer"]["log10_lr"], abs=export.TOLERANCE
        )
    else:
        assert code == 1 and "Install that release" in printed.err


@pytest.mark.parametrize(
    "module", ["cli", "system.lamps_off", "system.precompile", "system.root_helper", "system.selftest"]
)
def test_the_modules_that_its_units_and_updater_run_are_still_there(module):
    assert find_spec(f"appliance.{module}")
