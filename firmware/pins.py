"""Which GPIO line each part of the panel is wired to."""

from dataclasses import asdict, dataclass

HEADER_PINS = range(2, 28)
"""The BCM numbers on a Pi's 40-pin header that are free to use."""


@dataclass(frozen=True)
class Pins:
    """BCM numbers. The defaults keep clear of I2C, SPI and the serial port, and every output is low at power-on."""

    ready: int = 17
    busy: int = 27
    fault: int = 22
    green: int = 16
    amber: int = 20
    red: int = 21
    signature: int = 23
    scan: int = 5
    clear: int = 6
    buzzer: int | None = None

    def __post_init__(self) -> None:
        used: dict[int, str] = {}
        for part, pin in asdict(self).items():
            if part == "buzzer" and pin is None:
                continue
            if type(pin) is not int or pin not in HEADER_PINS:
                raise ValueError(f"the pin for '{part}' must be a BCM number from 2 to 27")
            if used.setdefault(pin, part) != part:
                raise ValueError(f"'{used[pin]}' and '{part}' are both on pin {pin}")
