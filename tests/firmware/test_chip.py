"""gpiozero's real lgpio factory on a Pi 5 whose kernel and lgpio library are stand-ins."""

import errno
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from gpiozero import Device
from gpiozero.pins.local import LocalPiFactory

from firmware import chip
from firmware.panel import has_gpio

PI_5_REVISION = 0xD04170


@pytest.fixture
def lgpio(tmp_path, monkeypatch):
    """Each file gpiochipN in `tmp_path` is a chip, and holds its label."""

    def ioctl(file, request, buffer):
        if not (label := file.read()):
            raise OSError(errno.ENOTTY, "Not a GPIO chip")
        return chip.CHIP_INFO.pack(Path(file.name).resolve().name.encode(), label, 54)

    monkeypatch.setattr(chip, "DEVICES", tmp_path)
    monkeypatch.setattr(chip.fcntl, "ioctl", ioctl)
    monkeypatch.setattr(LocalPiFactory, "_get_revision", lambda factory: PI_5_REVISION)
    monkeypatch.setattr(Device, "pin_factory", None)
    monkeypatch.delenv("GPIOZERO_PIN_FACTORY", raising=False)
    monkeypatch.setitem(sys.modules, "lgpio", MagicMock())
    yield sys.modules["lgpio"]
    sys.modules.pop("gpiozero.pins.lgpio", None)


@pytest.mark.parametrize("number", [0, 4, 15])
def test_the_header_is_found_by_its_label(lgpio, tmp_path, number):
    labels = {0: "gpio-brcmstb@107d508500", 4: "gpio-brcmstb@107d517c00", 10: "", number: "pinctrl-rp1"}
    for each, label in labels.items():
        (tmp_path / f"gpiochip{each}").write_text(label)
    (tmp_path / "gpiochip1").symlink_to(f"gpiochip{number}")
    assert has_gpio()
    lgpio.gpiochip_open.assert_called_once_with(number)


def test_no_other_chip_is_used_in_place_of_the_header(lgpio, tmp_path):
    (tmp_path / "gpiochip15").write_text("pinctrl-rp1")
    lgpio.gpiochip_open.side_effect = [RuntimeError("can not open gpiochip"), 1]
    assert not has_gpio()
    lgpio.gpiochip_open.assert_called_once_with(15)


def test_a_pin_factory_that_the_user_names_is_respected(lgpio, tmp_path, monkeypatch):
    (tmp_path / "gpiochip0").write_text("pinctrl-rp1")
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    assert has_gpio()
    assert type(Device.pin_factory).__name__ == "MockFactory"
