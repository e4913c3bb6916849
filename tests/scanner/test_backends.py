"""What real backends do and SANE's own test backends do not, through the real libsane. See imitation.c."""

import io
import subprocess
import sys
import time
from pathlib import Path
from threading import Event, Thread

import numpy as np
import pytest
from PIL import Image

from appliance.hardware import working_scanners
from appliance.settings import parse_settings
from scanner.devices import faults, process
from scanner.devices.backends import enabled_backends
from scanner.devices.sane import SaneScanner
from tests.scanner.pnm import private_sane


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backend")
    source = Path(__file__).with_name("imitation.c")
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", folder / "libsane-imitation.so.1", source], check=True)
    return folder


@pytest.fixture
def events(library, tmp_path, monkeypatch):
    """Makes the imitation SANE's only backend, and returns a function that lists what it has done."""
    private_sane(tmp_path, monkeypatch, "imitation")
    log = tmp_path / "events"
    log.touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library), prepend=":")
    monkeypatch.setenv("IMITATION_LOG", str(log))
    monkeypatch.setenv("IMITATION_PARKING_MS", "200")
    yield lambda: log.read_text().split()
    process.wait_until_idle()


def wait_for(event, events):
    deadline = time.monotonic() + 30
    while event not in events():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("options", "lines"), [({}, 297), ({"ald": "no"}, 355), ({"ald": "no", "page-height": "500"}, 500)]
)
def test_a_feeder_scans_an_a4_sheet_to_its_foot(events, options, lines):
    (sheet,) = SaneScanner("feeder", options).scan()
    image = np.asarray(Image.open(io.BytesIO(sheet.original)))
    assert image.shape == (lines, 221)
    assert np.flatnonzero(image[:, 0] == 0).tolist() == [296]


def test_a_scanner_that_cannot_be_opened_is_passed_over(events):
    assert SaneScanner().find() == "Imitation Feeder"
    listed = working_scanners(parse_settings('scanner.device = "none"'))
    assert [device.name for device in listed] == ["imitation:feeder", "imitation:flatbed"]


def test_the_chosen_scanner_says_why_it_cannot_be_opened(events):
    with pytest.raises(faults.Busy):
        SaneScanner("held").find()


def test_the_head_parks_behind_the_callers_back_and_the_next_job_waits_for_it(events, monkeypatch):
    monkeypatch.setenv("IMITATION_PARKING_MS", "2300")
    assert len(list(SaneScanner("flatbed").scan())) == 1
    assert events() == ["started", "scanned"]
    assert SaneScanner("flatbed").find() == "Imitation Flatbed"
    assert events() == ["started", "scanned", "parked"]


def test_a_scan_that_is_cancelled_as_it_starts_stops_and_parks(events):
    cancel = Event()
    Thread(target=lambda: (wait_for("started", events), cancel.set())).start()
    with pytest.raises(faults.Cancelled):
        list(SaneScanner("flatbed").scan(cancel=cancel))
    process.wait_until_idle()
    assert events() == ["started", "parked"]


def test_the_head_parks_when_the_appliance_is_killed(events):
    program = "from scanner.devices.sane import SaneScanner; SaneScanner('flatbed').test()"
    with subprocess.Popen([sys.executable, "-c", program]) as appliance:
        wait_for("started", events)
        appliance.kill()
    wait_for("parked", events)


def test_a_driver_that_never_closes_is_killed(events, monkeypatch):
    monkeypatch.setenv("IMITATION_PARKING_MS", "600000")
    monkeypatch.setattr(process, "PARKING_SECONDS", 0.2)
    list(SaneScanner("flatbed").scan())
    assert SaneScanner("flatbed").find() == "Imitation Flatbed"
    assert "parked" not in events()


def test_backends_may_search_the_network_only_when_told(events):
    assert SaneScanner("remote").devices() == []
    assert SaneScanner("remote", network=True).find() == "Imitation Remote"


def test_backends_that_search_or_spool_regardless_are_reined_in(tmp_path, monkeypatch):
    """The real backends say in their logs what they do. They run where there is no network to reach."""
    private_sane(tmp_path, monkeypatch, "airscan\nescl\nnet")
    monkeypatch.setenv("SANE_DEBUG_DLL", "3")
    monkeypatch.setenv("SANE_DEBUG_AIRSCAN", "true")
    program = "from scanner.devices.sane import SaneScanner; SaneScanner().devices()"
    isolated = ["unshare", "--user", "--map-root-user", "--net", sys.executable, "-c", program]
    log = subprocess.run(isolated, capture_output=True, text=True, check=True).stderr
    assert "MDNS: devices discovery disabled" in log
    assert "WSDD: devices discovery disabled" in log
    assert [name for name in ("airscan", "escl", "net") if f"backend `{name}'" in log] == ["airscan"]


def test_backends_are_read_from_the_first_folder_that_has_each_file(tmp_path):
    files = {
        "first/dll.conf": "# all\n\n  genesys # LiDE\n#pnm\nfujitsu#fi\n",
        "second/dll.conf": "test\n",
        "second/dll.d/airscan": "airscan\n",
        "second/dll.d/airscan~": "stale\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert enabled_backends(f"{tmp_path}/first:{tmp_path}/second") == ["airscan", "genesys", "fujitsu"]
