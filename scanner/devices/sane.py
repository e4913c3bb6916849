"""A real scanner, through SANE."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from threading import Event

from scanner.devices import Progress, Sheet, ignore, ipp_usb, process
from scanner.devices.faults import NoScanner
from scanner.devices.job import Device, Job, Task
from scanner.files import MAX_PAGES


@dataclass(frozen=True)
class Trial:
    """The outcome of testing a scanner."""

    device: Device
    sheet: Sheet


@dataclass(frozen=True)
class SaneScanner:
    device: str | None = None
    """A SANE name, or part of the make and model. None takes the first scanner that opens."""
    options: Mapping[str, str] = field(default_factory=dict)
    """As `scanimage` names them."""
    dpi: int = 300
    timeout: float = 60.0
    """Seconds without a sign of life after which the scanner counts as hung."""
    network: bool = False
    """Whether SANE may search the network for scanners."""

    def devices(self) -> list[Device]:
        """Return every device that `device` may mean and that opens. A job would use the first.

        The list is empty if SANE finds none. If it finds some and none opens, the fault of the first is raised.
        """
        with suppress(NoScanner):
            return [device for _, device in self._run("list")]
        return []

    def find(self) -> str:
        ((_, device),) = self._run("find")
        return str(device.label)

    def test(self) -> Trial:
        """Scan as a job would, and stop after the first sheet."""
        results = {message[0]: message[1] for message in self._run("test")}
        return Trial(results["found"], Sheet(results["sheet"]))

    def scan(self, progress: Progress = ignore, cancel: Event | None = None) -> Iterator[Sheet]:
        with closing(self._run("scan", cancel)) as messages:
            for message in messages:
                match message:
                    case "progress", page, done:
                        progress(page, done)
                    case "sheet", original:
                        yield Sheet(original)

    def _run(self, task: Task, cancel: Event | None = None) -> Generator[tuple, None, None]:
        job = Job(task, self.device, dict(self.options), self.dpi, MAX_PAGES, self.network, ipp_usb.ports())
        return process.run(job, self.timeout, cancel or Event())
