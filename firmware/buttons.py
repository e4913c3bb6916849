"""A button that does one thing when tapped and another when held."""

import logging
from collections.abc import Callable

from gpiozero import Button

Action = Callable[[], object]

BOUNCE_SECONDS = 0.02


class TapOrHold:
    def __init__(self, pin: int, tap: Action, hold: Action, hold_seconds: float) -> None:
        self._tap, self._hold = tap, hold
        self._tapping = False
        self.button = Button(pin, bounce_time=BOUNCE_SECONDS, hold_time=hold_seconds)
        self.button.when_pressed = self._pressed
        self.button.when_held = self._held
        self.button.when_released = self._released

    def _pressed(self) -> None:
        self._tapping = True

    def _held(self) -> None:
        # A button that was already down at start-up is stuck, and must not shut the appliance down at every boot.
        if self._tapping:
            self._tapping = False
            _run(self._hold)

    def _released(self) -> None:
        if self._tapping:
            self._tapping = False
            _run(self._tap)


def _run(action: Action) -> None:
    """An exception would end gpiozero's thread, and the button with it."""
    try:
        action()
    except Exception:
        logging.getLogger(__name__).exception("A button's action failed")
