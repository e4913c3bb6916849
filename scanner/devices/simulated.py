"""A scanner for trying the appliance without one. It feeds generated specimen sheets."""

from collections import deque
from collections.abc import Iterator
from threading import Event

from scanner.devices import Progress, Sheet, ignore
from scanner.devices.faults import FeederEmpty, cancelled
from scanner.files import encode
from scanner.specimens import Specimen, draw


class SimulatedScanner:
    def __init__(self) -> None:
        self._feeder: deque[Specimen] = deque()

    def load(self, *specimens: Specimen) -> None:
        self._feeder.extend(specimens)

    def find(self) -> str:
        return "Simulated scanner"

    def scan(self, progress: Progress = ignore, cancel: Event | None = None) -> Iterator[Sheet]:
        # The whole stack is taken, so that a cancelled job leaves no sheet behind for the next case.
        stack, self._feeder = self._feeder, deque()
        if not stack:
            raise FeederEmpty("The simulated scanner is empty. Choose a specimen sheet.")
        for number, specimen in enumerate(stack):
            progress(number, 0.0)
            page = draw(specimen)
            if cancel and cancel.is_set():
                raise cancelled()
            progress(number, 1.0)
            yield Sheet(encode([page]))
