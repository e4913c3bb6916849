"""The scanner and the panel's wiring, as the settings describe them."""

from dataclasses import replace

from appliance.settings import Settings
from firmware.pins import Pins
from scanner.devices.job import Device
from scanner.devices.sane import SaneScanner, Trial
from scanner.errors import UsageError


def scanner_of(settings: Settings) -> SaneScanner:
    chosen = settings.scanner
    options = {
        name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in chosen.options.items()
    }
    return SaneScanner(chosen.device or None, options, chosen.dpi, chosen.timeout_seconds, chosen.network)


def working_scanners(settings: Settings) -> list[Device]:
    """Return the scanners to choose from, whichever is chosen now. Without a choice, the first is used."""
    return replace(scanner_of(settings), device=None).devices()


def try_scanner(settings: Settings, name: str) -> Trial:
    """Scan one sheet as the appliance would with `name` as its `scanner.device`. Nothing is stored."""
    return replace(scanner_of(settings), device=name or None).test()


def pins_of(settings: Settings) -> Pins:
    try:
        return Pins(**settings.pins)
    except (TypeError, ValueError) as error:
        raise UsageError("The settings cannot be used: {why}. Correct settings.toml.", why=str(error)) from None
