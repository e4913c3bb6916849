"""The scanner and the panel's wiring, as the settings describe them."""

from appliance.settings import Settings
from firmware.pins import Pins
from scanner.devices.sane import SaneScanner
from scanner.errors import UsageError


def scanner_of(settings: Settings) -> SaneScanner:
    chosen = settings.scanner
    options = {
        name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in chosen.options.items()
    }
    return SaneScanner(chosen.device or None, options, chosen.dpi, chosen.timeout_seconds)


def pins_of(settings: Settings) -> Pins:
    try:
        return Pins(**settings.pins)
    except (TypeError, ValueError) as error:
        raise UsageError("The settings cannot be used: {why}. Correct settings.toml.", why=str(error)) from None
