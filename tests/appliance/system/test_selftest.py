import json
import os
import shutil
import subprocess
import sys

import pytest

from appliance.system import selftest
from models.runtime import weights_folder
from models.systems import trained_families
from tests.scanner.pnm import no_scanner


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """A copy that is as training leaves it."""
    folder = shutil.copytree(weights_folder(), tmp_path / "weights", ignore=lambda *_: [selftest.RECORD_FILE])
    monkeypatch.setenv("SAMEHAND_WEIGHTS", str(folder))
    return folder


@pytest.fixture
def doctor(tmp_path, monkeypatch):
    no_scanner(tmp_path, monkeypatch)

    def run():
        command = [sys.executable, "-m", "appliance.cli", "doctor", "--json"]
        done = subprocess.run(command, env=os.environ | {"SAMEHAND_DATA": str(tmp_path / "data")}, capture_output=True)
        return done.returncode, {check["name"]: check for check in json.loads(done.stdout)["checks"]}

    return run


def test_the_shipped_weights_pass_and_a_page_is_timed(doctor):
    """If this fails after a change to the models, record the answers again."""
    code, checks = doctor()
    assert (code, checks["self-test"]["state"]) == (0, "ok"), checks
    assert set(checks) >= {"scanner", "panel", "disk", "temperature", "clock", "weights"}
    assert "seconds" in checks["speed"]["text"]
    assert not {"green light", "red light"} & set(checks)


def test_doctor_names_each_light_that_the_threshold_puts_out_of_reach(doctor, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/settings.toml").write_text("[counter]\nlight_threshold = 2")
    code, checks = doctor()
    assert (code, checks["red light"]["state"]) == (0, "warning")
    for family in trained_families():
        deciding = family.calibrations()[-family.ratios :]
        for anchor, condition in enumerate(family.conditions):
            lower = min(each.lower_bound[anchor] for each in deciding)
            upper = min(each.upper_bound[anchor] for each in deciding)
            assert (condition in checks["red light"]["text"]) == (lower > -2)
            assert (condition in checks["green light"]["text"]) == (upper < 2)


def test_fresh_weights_work_before_they_are_recorded_and_are_held_to_the_record_after(weights):
    assert selftest.record() is None
    selftest.self_test()
    given = selftest.write_record()
    assert all(same[0] > other[0] for same, other in given.values())
    recorded = selftest.record()
    recorded["answers"]["arabic"][1][0] += 2 * selftest.TOLERANCE
    (weights / selftest.RECORD_FILE).write_text(json.dumps(recorded))
    with pytest.raises(selftest.SelfTestFailed, match=r"wrong answer \(arabic\)"):
        selftest.self_test()


def test_unrecorded_weights_that_rank_the_writers_backwards_fail(weights, tmp_path, monkeypatch):
    swapped = shutil.copytree(selftest.SPECIMENS, tmp_path / "specimens")
    for role, other in (("same", "other"), ("other", "same")):
        shutil.copy(selftest.SPECIMENS / f"latin-{role}.png", swapped / f"latin-{other}.png")
    monkeypatch.setattr(selftest, "SPECIMENS", swapped)
    with pytest.raises(selftest.SelfTestFailed, match=r"wrong answer \(latin\)"):
        selftest.self_test()


def test_one_changed_bit_in_a_weight_is_a_fault(weights, doctor):
    selftest.write_record()
    content = bytearray((weights / "segmenter.tflite").read_bytes())
    content[len(content) // 2] ^= 1
    (weights / "segmenter.tflite").write_bytes(content)
    code, checks = doctor()
    assert (code, checks["weights"]["state"], checks["self-test"]["state"]) == (1, "fault", "fault")
    assert "segmenter.tflite" in checks["weights"]["text"]
