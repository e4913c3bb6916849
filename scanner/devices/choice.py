"""Which of the listed devices a job means."""

import re

from scanner.devices.faults import NoScanner
from scanner.devices.job import Device

PASSING_PARTS = re.compile(r"libusb:\d+:\d+|(?<=^airscan:[ew])[0-9a-f]+(?=:)")
"""A USB address changes whenever the scanner is switched on, and airscan numbers devices as it finds them."""
LOOPBACK = re.compile(r"ip=(127\.|::1|localhost)")
"""How airscan gives the kind of a device that ipp-usb serves."""


def candidates(devices: list[Device], wanted: str | None) -> list[Device]:
    """Return the devices that `wanted` may mean, in the order in which they are to be tried.

    Those behind ipp-usb go first. The daemon holds their USB interface, so another backend lists them in vain.
    """
    devices = sorted(devices, key=lambda device: not LOOPBACK.match(device.kind))
    if not wanted:
        if not devices:
            raise NoScanner("No scanner was found. Check its cable and power, or upload a file instead.")
        return devices
    same_name = [device for device in devices if device.name == wanted]
    moved = [device for device in devices if PASSING_PARTS.sub("", device.name) == PASSING_PARTS.sub("", wanted)]
    described = [device for device in devices if wanted.casefold() in f"{device.name} {device.label}".casefold()]
    if matches := same_name or moved or described:
        return matches
    raise NoScanner("The scanner '{name}' was not found. Check its name, cable and power.", name=wanted)
