import itertools
import queue
import time

import pytest
from gpiozero import LED, Device
from gpiozero.pins.mock import MockFactory

import firmware.panel
from firmware.panel import Panel
from firmware.pins import Pins
from firmware.signals import LAMPS

PINS = Pins(buzzer=12)


@pytest.fixture
def pin(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    yield lambda name: Device.pin_factory.pin(getattr(PINS, name))
    Device.pin_factory.reset()


@pytest.fixture
def actions():
    return queue.SimpleQueue()


@pytest.fixture
def panel(pin, actions, monkeypatch):
    monkeypatch.setattr(firmware.panel, "MODE_HOLD_SECONDS", 0.3)
    monkeypatch.setattr(firmware.panel, "SHUTDOWN_HOLD_SECONDS", 0.3)
    panel = Panel(PINS, *(lambda name=name: actions.put(name) for name in ("scan", "clear", "mode", "shutdown")))
    yield panel
    panel.close()


def wait_for(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def show(panel, state):
    panel.opinion(state) if state in ("green", "amber", "red") else getattr(panel, state)()


def test_each_state_lights_its_own_lamp_and_puts_out_the_last(panel, pin):
    assert panel.wired
    for before, after in itertools.permutations(set(LAMPS) - {"signature"}, 2):
        show(panel, before)
        show(panel, after)
        wait_for(lambda after=after: pin(after).state)
        assert not any(pin(name).state for name in LAMPS if name != after)
        assert [name for name, rhythm in panel.lamps().items() if rhythm] == [after]


def test_the_opinions_differ_in_rhythm_and_beeps(panel, pin):
    assert len({LAMPS[light] for light in ("green", "amber", "red")}) == 3
    panel.opinion("red")
    wait_for(lambda: len(pin("red").states) > 5 and len(pin("buzzer").states) == 7)
    assert [state.state for state in pin("red").states[1:5]] == [True, False, True, False]
    assert min(state.timestamp for state in pin("red").states[2:5]) > 0.19
    assert [state.state for state in pin("buzzer").states[1:]] == [True, False] * 3


def test_the_mode_lamp_stays_through_a_case_and_closing_darkens_all(panel, pin):
    panel.signature_mode(True)
    panel.opinion("green")
    assert pin("signature").state and pin("green").state
    panel.close()
    assert not any(pin(name).state for name in LAMPS)
    assert not any(panel.lamps().values())


@pytest.mark.parametrize(("button", "held"), [("scan", "mode"), ("clear", "shutdown")])
def test_a_hold_is_not_also_a_tap(panel, pin, actions, button, held):
    pin(button).drive_low()
    assert actions.get(timeout=10) == held
    pin(button).drive_high()
    assert actions.empty()
    pin(button).drive_low()
    pin(button).drive_high()
    assert actions.get(timeout=10) == button


def test_a_failing_action_leaves_the_button_working(pin, actions):
    panel = Panel(on_scan=lambda: actions.put("scan") or 1 / 0)
    for _ in range(2):
        pin("scan").drive_low()
        pin("scan").drive_high()
    panel.close()
    assert actions.qsize() == 2


def test_without_gpio_the_state_is_kept_for_the_page(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", None)
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "absent")
    panel = Panel()
    panel.opinion("amber")
    assert not panel.wired
    assert panel.lamps()["amber"] == LAMPS["amber"]


def test_a_pin_in_use_leaves_the_others_free(pin):
    with LED(PINS.red):
        assert not Panel().wired
        LED(PINS.ready).close()


@pytest.mark.parametrize("wrong", [{"red": 16}, {"red": 40}, {"red": "21"}, {"red": None}])
def test_wrong_pins_are_named(wrong):
    with pytest.raises(ValueError, match="red"):
        Pins(**wrong)
