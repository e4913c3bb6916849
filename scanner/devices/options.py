"""Setting up an open SANE device. Backends differ in which options they have and what they call the values."""

import math
import re
from contextlib import suppress
from typing import Any

from scanner.errors import UsageError

FEEDER = re.compile("adf|feeder", re.IGNORECASE)
GLASS = re.compile("flatbed|platen|table|normal", re.IGNORECASE)
COLOUR_MODES = (r"^colou?r$", r"^(?!.*(lineart|halftone|48)).*colou?r")
GREY_MODES = (r"^(true )?gr[ae]y(scale)?$", r"gr[ae]y(?!.*diffusion)")
"""Each in order of preference."""
BOOL, INT, FIXED = 0, 1, 2
"""SANE's value types."""
TRUTH = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
LEGAL_LENGTH_MM, TABLOID_LENGTH_MM = 355.6, 431.8
"""The longest common sheet for a feeder that is as wide as A4, and for one that is as wide as A3."""
A3_WIDTH_MM = 297
PAGE_SIZE = ("page-width", "page-height")


def sources(device: Any) -> list[str | None]:
    """The one-sided feeder and the glass, as far as the device has them. None stands for its only source."""
    names = sorted(_allowed(device, "source") or [], key=lambda name: bool(re.search("(?i)duplex|back", name)))
    found = [next(filter(pattern.search, names), None) for pattern in (FEEDER, GLASS)]
    return [name for name in found if name] or [None]


def configure(device: Any, source: str | None, dpi: int, options: dict[str, str]) -> float | None:
    """Set the device up, and return the resolution that it settled on.

    Unless the user names a mode, it is colour. It is grey if the device has no colour mode, sends colour in frames
    that cannot be read, or offers one of the user's options only in grey.
    """
    if source:
        _set(device, "source", source)
    *preferred, last = [options["mode"]] if "mode" in options else _modes(device)
    for mode in preferred:
        with suppress(UsageError):
            resolution = _configure_mode(device, mode, dpi, options)
            if has_plain_frames(device):
                return resolution
    return _configure_mode(device, last, dpi, options)


def has_plain_frames(device: Any) -> bool:
    """Whether python-sane reads the frames rightly. It garbles 16-bit, padded and three-pass ones without an error."""
    layout, _, (width, _), depth, bytes_per_line = device.get_parameters()
    unpadded = {("color", 8): 3 * width, ("gray", 8): width, ("gray", 1): (width + 7) // 8}
    return bytes_per_line == unpadded.get((layout.replace("grey", "gray"), depth))


def _modes(device: Any) -> list[str | None]:
    """The colour mode and the grey one, as far as the device has them. None leaves its mode as it is."""
    names = _allowed(device, "mode") or []
    found = [
        next((name for pattern in patterns for name in names if re.search(pattern, name, re.IGNORECASE)), None)
        for patterns in (COLOUR_MODES, GREY_MODES)
    ]
    return [name for name in found if name] or [None]


def _configure_mode(device: Any, mode: str | None, dpi: int, options: dict[str, str]) -> float | None:
    """The order matters: the mode, the depth and the resolution each change what the next option allows."""
    if mode:
        _set(device, "mode", mode)
    if 8 in (_allowed(device, "depth") or ()):
        _set(device, "depth", "8")
    if "resolution" in options or _settable(device, "resolution"):
        _set(device, "resolution", options.get("resolution") or str(_nearest(_allowed(device, "resolution"), dpi)))
    _set_whole_area(device, options)
    for name, value in options.items():
        if name not in ("source", "mode", "resolution", *PAGE_SIZE):
            _set(device, name, value)
    return float(device.resolution) if _settable(device, "resolution") else None


def _set_whole_area(device: Any, options: dict[str, str]) -> None:
    """Scan all of the glass, or all of any common sheet in the feeder.

    In a document scanner's feeder the corners cannot go beyond the page size, which starts as US Letter, 17.6 mm short
    of A4. The greatest height is no choice either: it is a metre or more, which some scanners fill with blank lines.
    """
    width = _raise_to_limit(device, "page_width")
    _raise_to_limit(device, "page_height", TABLOID_LENGTH_MM if width >= A3_WIDTH_MM else LEGAL_LENGTH_MM)
    if _settable(device, "ald"):  # Fujitsu's automatic length detection ends the image where the sheet ends.
        device.ald = True
    for name in PAGE_SIZE:
        if name in options:
            _set(device, name, options[name])
    for corner in ("br_x", "br_y"):
        _raise_to_limit(device, corner)


def _raise_to_limit(device: Any, key: str, ceiling: float = math.inf) -> float:
    """Set an option to the top of its range, but not above `ceiling`. Return the value, or 0 without a range."""
    if not isinstance(limits := _allowed(device, key), tuple):
        return 0
    value = min(limits[1], ceiling)
    setattr(device, key, math.ceil(value) if device.opt[key].type == INT else value)
    return value


def _nearest(allowed: Any, dpi: int) -> float:
    """No coarser than asked, if the device can manage that."""
    if isinstance(allowed, list):
        return min((step for step in allowed if step >= dpi), default=max(allowed))
    return min(max(dpi, allowed[0]), allowed[1]) if allowed else dpi


def _settable(device: Any, key: str) -> bool:
    option = device.opt.get(key)
    return bool(option and option.is_active() and option.is_settable())


def _allowed(device: Any, key: str) -> Any:
    """A list of values, a (least, most, step) range, or None."""
    return device.opt[key].constraint if _settable(device, key) else None


def _set(device: Any, name: str, text: str) -> None:
    key = name.replace("-", "_")
    if not _settable(device, key):
        names = sorted(option.name for key, option in device.opt.items() if _settable(device, key))
        raise UsageError("The scanner has no option '{name}'. It has: {names}.", name=name, names=", ".join(names))
    option = device.opt[key]
    listed = option.constraint if isinstance(option.constraint, list) else None
    value: object
    try:
        if option.type == BOOL:
            value = TRUTH[text.lower()]
        elif option.type in (INT, FIXED):
            value = round(float(text)) if option.type == INT else float(text)
        else:
            value = {choice.lower(): choice for choice in listed}[text.lower()] if listed else text
    except (KeyError, ValueError, OverflowError):
        raise UsageError(
            "The scanner's option '{name}' cannot be '{value}'. See 'scanimage -A' for its values.",
            name=name,
            value=text,
        ) from None
    setattr(device, key, value)
