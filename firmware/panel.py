"""The front panel. It is in one state at a time, so an opinion's lamp goes out with whatever happens next."""

import logging
import os
import threading
import warnings
from contextlib import ExitStack

from gpiozero import LED, BadPinFactory, Buzzer, Device, PinFactoryFallback

from firmware.buttons import Action, TapOrHold
from firmware.chip import header_chip
from firmware.pins import Pins
from firmware.signals import BEEPS, LAMPS, Light, Rhythm, State

MODE_HOLD_SECONDS = 1.5
SHUTDOWN_HOLD_SECONDS = 5.0
DEFAULT_PINS = Pins()


def nothing() -> None:
    """For a button that has no use."""


def has_gpio() -> bool:
    """Claims no pin, so it can be asked while the appliance is running."""
    left_to_choose = Device.pin_factory is None and os.environ.get("GPIOZERO_PIN_FACTORY", "lgpio") == "lgpio"
    if left_to_choose and (chip := header_chip()) is not None:
        try:
            from gpiozero.pins.lgpio import LGPIOFactory

            Device.pin_factory = LGPIOFactory(chip)
        except ImportError:
            pass  # Before the Pi 5, gpiozero has other ways to the pins.
        except Exception as error:  # lgpio's own class of errors
            # Left to itself, gpiozero would go on to chip 0, which may be wired to other things.
            logging.getLogger(__name__).warning("GPIO chip %d cannot be used: %s", chip, error)
            return False
    try:
        with warnings.catch_warnings(action="ignore", category=PinFactoryFallback):
            Device.ensure_pin_factory()
    except BadPinFactory:
        return False
    return True


class Panel:
    """Without GPIO it keeps the same state, for the web page to draw."""

    def __init__(
        self,
        pins: Pins = DEFAULT_PINS,
        on_scan: Action = nothing,
        on_clear: Action = nothing,
        on_mode: Action = nothing,
        on_shutdown: Action = nothing,
    ) -> None:
        self._lock = threading.Lock()
        self._state: State | None = None
        self._signature = False
        self._leds: dict[str, LED] = {}
        self._buzzer: Buzzer | None = None
        self._buttons: list[TapOrHold] = []
        self._devices = ExitStack()
        if not has_gpio():
            return
        try:
            self._leds = {name: self._devices.enter_context(LED(getattr(pins, name))) for name in LAMPS}
            if pins.buzzer is not None:
                self._buzzer = self._devices.enter_context(Buzzer(pins.buzzer))
            for wiring in (
                (pins.scan, on_scan, on_mode, MODE_HOLD_SECONDS),
                (pins.clear, on_clear, on_shutdown, SHUTDOWN_HOLD_SECONDS),
            ):
                self._buttons.append(TapOrHold(*wiring))
                self._devices.enter_context(self._buttons[-1].button)
        except Exception as error:  # each pin library has exceptions of its own
            logging.getLogger(__name__).warning("The panel's pins cannot be used: %s", error)
            self.close()

    @property
    def wired(self) -> bool:
        return bool(self._leds)

    def ready(self) -> None:
        self._show("ready")

    def busy(self) -> None:
        self._show("busy")

    def fault(self) -> None:
        self._show("fault")

    def opinion(self, light: Light) -> None:
        self._show(light)

    def signature_mode(self, on: bool) -> None:
        with self._lock:
            self._signature = on
            self._drive("signature", on)

    def lamps(self) -> dict[str, Rhythm | None]:
        """Each lamp's rhythm, or None where it is dark."""
        lit = {self._state, "signature" if self._signature else None}
        return {name: rhythm if name in lit else None for name, rhythm in LAMPS.items()}

    def close(self) -> None:
        with self._lock:
            for output in filter(None, [*self._leds.values(), self._buzzer]):
                output.off()
            self._state, self._signature, self._leds, self._buzzer = None, False, {}, None
        self._devices.close()

    def _show(self, state: State) -> None:
        with self._lock:
            if state == self._state:
                return
            if self._state:
                self._drive(self._state, False)
            self._state = state
            self._drive(state, True)
            if self._buzzer:
                self._buzzer.off()
                if state in BEEPS:
                    count, rhythm = BEEPS[state]
                    self._buzzer.beep(*rhythm, n=count)

    def _drive(self, name: str, lit: bool) -> None:
        if name not in self._leds:
            return
        if lit and LAMPS[name].off:
            self._leds[name].blink(*LAMPS[name])
        else:
            self._leds[name].value = lit
