"""Specimens, private data folders and a running station, for the tests of the appliance and its pages."""

import time
from contextlib import closing, contextmanager
from functools import cache
from unittest.mock import patch

import numpy as np
import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from appliance.pictures import OTHER_HAND_COLOUR, USED_COLOUR
from appliance.samples import Original
from appliance.station.station import Station
from appliance.system import selftest
from scanner.files import encode, read_pages
from scanner.page import Page
from scanner.specimens import Specimen, draw
from tests.scanner.pnm import no_scanner

PATIENCE = 180
"""Seconds. It is spent only when a test fails."""
AWKWARD_NAMES = (
    "<script>alert(1)</script>",
    "=1+1",
    "../x",
    "O'Neil",
    '"><img src=x>',
    "{0} {{ 7*7 }} %s",
    "ليلى حداد",
)
BLANK = Original("blank.png", encode([Page(np.full((600, 800), 250, np.uint8), 300)]))


@cache
def sheet(writer=1, number=0, script="latin", lines=4):
    page = draw(Specimen(writer, script, sheet=number, lines=lines))
    return Original(f"{script}-{writer}-{number}.png", encode([page]))


@cache
def signature(writer=1, number=0):
    return Original(
        f"signature-{writer}-{number}.png", encode([draw(Specimen(writer, kind="signature", sheet=number))])
    )


def saved(folder, original):
    (folder / original.name).write_bytes(original.content)
    return folder / original.name


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return outcome


def isolate(folder, monkeypatch):
    """Data, key, USB sticks and SANE of the test's own. Returns the data folder."""
    no_scanner(folder, monkeypatch)
    for name in ("data", "key", "media"):
        monkeypatch.setenv(f"SAMEHAND_{name.upper()}", str(folder / name))
    monkeypatch.delenv("SAMEHAND_APPLIANCE", raising=False)
    (folder / "media/stick").mkdir(parents=True, exist_ok=True)
    return folder / "data"


@contextmanager
def isolated(folder):
    """As `isolate`, for fixtures that outlast a test."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        yield isolate(folder, monkeypatch), monkeypatch


@contextmanager
def mock_pins(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    yield Device.pin_factory
    Device.pin_factory.reset()


@contextmanager
def switched_on(data):
    """Without its self-test, so no model is loaded."""
    with closing(Station(data)) as station:
        station.look_for_key()
        yield station


@contextmanager
def running(data, settings=""):
    """Start a station whose self-test checks the weights alone. The whole self-test has tests of its own."""
    data.mkdir(exist_ok=True)
    (data / "settings.toml").write_text(settings)
    with closing(Station(data)) as station:
        with patch.object(selftest, "self_test", selftest.check_weights):
            station.start()
            wait_for(lambda: station.scanner_sought and not station.starting)
        assert not station.failure
        yield station


def lit(station):
    return {name for name, rhythm in station.panel.lamps().items() if rhythm}


def stacked(*originals):
    greys = [next(read_pages(each.content)).grey for each in originals]
    return Original("stacked.png", encode([Page(np.vstack(greys), 300, synthetic=True)]))


def paged(*originals):
    return Original("pages.tif", encode([next(read_pages(each.content)) for each in originals], ".tif"))


def whole_box(original):
    """The box of all of a sample's first page, which is also the box of the upper part of a stack."""
    height, width = next(read_pages(original.content)).grey.shape
    return f"0,0,{width},{height}"


def two_hands():
    """A sheet whose upper lines are by writer 1 and whose lower ones are by writer 2."""
    return stacked(sheet(1, 1), sheet(2, 1))


def outline_colours(picture):
    """Which kinds of outline an RGB picture shows, allowing for JPEG."""
    colours = {"used": USED_COLOUR, "other hand": OTHER_HAND_COLOUR}
    return {name for name, rgb in colours.items() if (abs(np.asarray(picture, int) - rgb).max(2) < 40).sum() > 100}
