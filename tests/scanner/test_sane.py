import io
import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from appliance.hardware import try_scanner
from appliance.settings import Settings
from scanner.devices import faults, ipp_usb, process
from scanner.devices.choice import candidates
from scanner.devices.job import Device
from scanner.devices.sane import SaneScanner
from scanner.errors import ScannerFault, UsageError
from scanner.files import encode, read_pages
from scanner.page import Page
from tests.scanner.escl import escl_scanner
from tests.scanner.pnm import no_scanner, pnm_scanner, private_sane

GREYS = [np.random.default_rng(seed).integers(150, 256, (300, 240), np.uint8) for seed in range(3)]
SHEETS = [encode([Page(grey)]) for grey in GREYS]
COLOURS = np.random.default_rng(3).integers(150, 256, (300, 241, 3), np.uint8)


@pytest.fixture
def rig(tmp_path, monkeypatch):
    with escl_scanner(tmp_path, monkeypatch) as rig:
        yield rig


def drivers():
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return [int(pid) for pid in children if b"scanner.devices.driver" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def scanned(scanner, **arguments):
    greys = []
    try:
        greys.extend(sheet.page.grey for sheet in scanner.scan(**arguments))
    except ScannerFault as fault:
        return greys, fault
    return greys, None


def test_a_page_comes_through_pixel_for_pixel_with_its_original(tmp_path, monkeypatch):
    steps = []
    (sheet,) = pnm_scanner(tmp_path, monkeypatch, GREYS[0]).scan(lambda *step: steps.append(step))
    assert np.array_equal(sheet.page.grey, GREYS[0])
    assert np.array_equal(next(read_pages(sheet.original)).grey, GREYS[0])
    assert (steps[0], steps[-1]) == ((0, 0.0), (0, 1.0))


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        ("jammed", faults.Jammed),
        ("nodocs", faults.FeederEmpty),
        ("coveropen", faults.CoverOpen),
        ("ioerror", faults.Unplugged),
        ("eof", ScannerFault),
    ],
)
def test_each_status_has_its_own_fault(tmp_path, monkeypatch, status, kind):
    greys, fault = scanned(pnm_scanner(tmp_path, monkeypatch, GREYS[0], **{f"status-{status}": "yes"}))
    assert (greys, type(fault), fault.exit_code) == ([], kind, 4)


@pytest.mark.parametrize(
    ("option", "message"), [({"colour": "red"}, "It has: .*filename"), ({"grayify": "3"}, "cannot")]
)
def test_a_wrong_option_is_named(tmp_path, monkeypatch, option, message):
    with pytest.raises(UsageError, match=message):
        list(pnm_scanner(tmp_path, monkeypatch, GREYS[0], **option).scan())


def test_no_scanner(tmp_path, monkeypatch):
    no_scanner(tmp_path, monkeypatch)
    with pytest.raises(faults.NoScanner, match="cable"):
        SaneScanner().find()
    assert SaneScanner().devices() == []


def test_a_scanner_is_found_again_at_its_new_address():
    canon = Device("genesys:libusb:001:009", "Canon", "LiDE 220", "flatbed scanner")
    brother = Device("airscan:e1:Brother", "eSCL", "Brother", "ip=192.0.2.7")
    for wanted in ("genesys:libusb:001:004", "canon lide"):
        assert candidates([brother, canon], wanted) == [canon]
    assert candidates([canon, brother], "airscan:e0:Brother") == [brother]
    with pytest.raises(faults.NoScanner, match="Epson"):
        candidates([brother, canon], "Epson")


def test_a_scanner_that_is_named_in_full_has_no_stand_in():
    twins = [Device(f"genesys:libusb:001:00{number}", "Canon", "LiDE 220", "flatbed scanner") for number in (4, 5)]
    assert candidates(twins, twins[1].name) == [twins[1]]


def test_a_scanner_behind_ipp_usb_is_tried_before_its_own_backend():
    direct = Device("pixma:04A91913_47A8A4", "CANON", "CanoScan LiDE 300", "multi-function peripheral")
    served = Device("airscan:e0:Canon LiDE 300 (USB)", "eSCL", "Canon LiDE 300 (USB)", "ip=127.0.0.1")
    for wanted in (None, "lide 300"):
        assert candidates([direct, served], wanted) == [served, direct]


def test_a_scanner_behind_ipp_usb_is_found_without_discovery(rig, tmp_path, monkeypatch):
    (tmp_path / "sane.d/airscan.conf").write_text("[options]\ndiscovery = disable\n")
    monkeypatch.setattr(ipp_usb, "USB_DEVICES", tmp_path / "usb")
    files = {"usb/1-1/idVendor": "04a9\n", "usb/1-1/idProduct": "1913\n", "ipp-usb/04a9-1913-0-Torn.state": "[dev"}
    for ident, name in (("04a9-1913-47A8A4-Canon-LiDE-300", "Canon LiDE 300"), ("03f0-0853-1-HP", "Unplugged")):
        files[f"ipp-usb/{ident}.state"] = (
            f'; {name}\n[device]\nhttp-port       = {rig.server_port}\ndns-sd-name     = "{name}"\n'
        )
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    rig.glass = SHEETS[0]
    (device,) = SaneScanner().devices()
    assert device.model == "Canon LiDE 300 (USB)"
    assert np.array_equal(scanned(SaneScanner(device.name))[0], GREYS[:1])


def test_trying_a_scanner_gives_one_sheet_of_the_stack(rig):
    rig.feeder = SHEETS[:]
    trial = try_scanner(Settings(), "loopback")
    assert trial.device.model == "Loopback"
    assert np.array_equal(trial.sheet.page.grey, GREYS[0])


def test_a_loaded_feeder_goes_before_the_glass(rig):
    rig.glass, rig.feeder = SHEETS[2], SHEETS[:2]
    assert "Loopback" in SaneScanner().find()
    assert np.array_equal(scanned(SaneScanner())[0], GREYS[:2])
    assert np.array_equal(scanned(SaneScanner())[0], GREYS[2:])


def test_a_sheet_is_scanned_and_kept_in_colour(rig):
    rig.glass = encode([Page(COLOURS[..., 1], colour=COLOURS)])
    (sheet,) = SaneScanner().scan()
    assert np.array_equal(sheet.page.colour, COLOURS)
    assert np.array_equal(Image.open(io.BytesIO(sheet.original)), COLOURS)


@pytest.mark.parametrize(("modes", "options"), [(["Grayscale8"], {}), (["RGB24", "Grayscale8"], {"mode": "gray"})])
def test_a_sheet_is_grey_if_the_scanner_has_no_colour_or_the_user_asks(rig, modes, options):
    rig.glass, rig.modes = encode([Page(COLOURS[..., 1], colour=COLOURS)]), modes
    (sheet,) = SaneScanner(options=options).scan()
    assert sheet.page.colour is None
    assert np.array_equal(sheet.page.grey, Image.fromarray(COLOURS).convert("L"))


def test_three_passes_of_colour_are_refused(tmp_path, monkeypatch):
    (sheet,) = pnm_scanner(tmp_path, monkeypatch, COLOURS).scan()
    assert np.array_equal(sheet.page.colour, COLOURS)
    greys, fault = scanned(pnm_scanner(tmp_path, monkeypatch, COLOURS, **{"three-pass": "yes"}))
    assert greys == []
    assert "three-pass" in str(fault)


@pytest.fixture
def scan_pattern(tmp_path, monkeypatch):
    """Scans the picture that SANE's `test` backend draws, on a device whose defaults are the given lines."""

    def scan(*defaults, **options):
        folder = private_sane(tmp_path, monkeypatch, "test")
        (folder / "test.conf").write_text(
            "\n".join(['test-picture "Color pattern"', "resolution_max 100.0", *defaults])
        )
        (sheet,) = SaneScanner("test:0", {"source": "Flatbed", **options}, dpi=50).scan()
        return Image.open(io.BytesIO(sheet.original))

    return scan


def test_a_scanner_that_starts_at_16_bits_is_set_to_8(scan_pattern):
    plain = scan_pattern()
    assert plain.mode == "RGB"
    assert np.array_equal(scan_pattern("depth 16"), plain)


def test_a_three_pass_scanner_scans_in_grey(scan_pattern):
    assert np.array_equal(scan_pattern("three-pass true"), scan_pattern(mode="Gray"))


@pytest.mark.parametrize("options", [{"depth": "16"}, {"ppl-loss": "7"}, {"mode": "Color", "depth": "1"}])
def test_frames_that_would_be_garbled_are_refused(scan_pattern, options):
    with pytest.raises(ScannerFault, match="16-bit, padded"):
        scan_pattern(**options)


def test_the_resolution_delivered_is_believed(rig):
    rig.glass, rig.dpi = SHEETS[0], 200
    assert [sheet.page.dpi for sheet in SaneScanner(dpi=300).scan()] == [200]


def test_a_feeder_with_no_glass_says_that_it_is_empty(rig):
    rig.has_glass = False
    assert isinstance(scanned(SaneScanner())[1], faults.FeederEmpty)


@pytest.mark.parametrize(
    ("trouble", "kind"),
    [("jam", faults.Jammed), ("cover", faults.CoverOpen), ("unplug", faults.Unplugged), ("truncate", faults.Unplugged)],
)
def test_pages_before_a_fault_are_kept(rig, trouble, kind):
    rig.feeder, rig.fault, rig.fault_after = SHEETS[:], trouble, 2
    greys, fault = scanned(SaneScanner())
    assert type(fault) is kind
    assert np.array_equal(greys, GREYS[:2])


def test_a_busy_scanner_says_so(rig):
    rig.feeder, rig.fault = SHEETS[:], "busy"
    assert isinstance(scanned(SaneScanner())[1], faults.Busy)


def test_a_hung_scanner_is_given_up_and_works_afterwards(rig):
    rig.feeder, rig.fault = SHEETS[:1], "hang"
    assert isinstance(scanned(SaneScanner(timeout=3))[1], faults.Hung)
    assert not drivers()
    rig.fault = None
    assert np.array_equal(scanned(SaneScanner())[0], GREYS[:1])


def test_a_job_can_be_cancelled(rig):
    rig.feeder, rig.fault = SHEETS[:], "hang"
    assert isinstance(scanned(SaneScanner(), cancel=rig.stalled)[1], faults.Cancelled)
    process.wait_until_idle()
    assert not drivers()


def test_a_crashed_driver_is_a_fault(rig):
    rig.feeder, rig.fault = SHEETS[:], "hang"
    crash = threading.Thread(target=lambda: rig.stalled.wait(30) and os.kill(drivers()[0], signal.SIGKILL))
    crash.start()
    assert "crashed" in str(scanned(SaneScanner())[1])
    crash.join()


def test_the_next_sheet_is_scanned_while_the_caller_works(rig):
    rig.feeder, rig.fault, rig.fault_after = SHEETS[:], "hang", 2
    sheets = SaneScanner().scan()
    next(sheets)
    assert rig.stalled.wait(30)
    sheets.close()
    process.wait_until_idle()
    assert not drivers()
