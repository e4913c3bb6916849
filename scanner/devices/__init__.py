"""Scanners, real and simulated, behind one interface."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from scanner.page import Page

Progress = Callable[[int, float], None]
"""Told the page's number, from 0, and how much of it is done, from 0 to 1."""


def ignore(page: int, done: float) -> None:
    """For callers that show no progress."""


@dataclass(frozen=True, eq=False)
class Sheet:
    original: bytes
    """A PNG file."""

    @property
    def page(self) -> "Page":
        """Decoded at each use, so that a stack of colour sheets stays small in memory."""
        from scanner.files import read_pages  # Not at the top, because the driver's process must start quickly.

        return next(read_pages(self.original))


class Scanner(Protocol):
    def find(self) -> str:
        """The make and model of the scanner that a job would use now."""

    def scan(self, progress: Progress = ignore, cancel: Event | None = None) -> Iterator[Sheet]:
        """Each sheet as soon as it is done. A fault is raised after the sheets that came before it."""
