"""What the driver's process is asked to do, and the devices that it reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

Task = Literal["list", "find", "test", "scan"]
"""To report every device that opens, to report the wanted one, to scan one sheet with it, or to scan all."""

PARKING_SECONDS = 30.0
"""How long a driver may take to stop and close its device.

A Canon LiDE's `sane_close` waits for the head to travel home, and only then saves the calibration and resets USB.
"""


class Device(NamedTuple):
    """A scanner as SANE lists it."""

    name: str
    """SANE's name, which begins with the backend's. The setting `scanner.device` takes it."""
    make: str
    model: str
    kind: str

    @property
    def label(self) -> str:
        return f"{self.make} {self.model}"


@dataclass(frozen=True)
class Job:
    task: Task
    wanted: str | None
    """A SANE name, or part of the make and model."""
    options: Mapping[str, str]
    dpi: int
    max_pages: int
    network: bool
    """Whether the backends may search the network."""
    ipp_usb_ports: Mapping[str, int]
    """The loopback port of each scanner that ipp-usb serves, by name."""
