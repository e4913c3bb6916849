"""Bounding how much work may wait for the workers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from appliance.workers import busy

QUEUE_BYTES = 200_000_000
"""Uploads wait in memory, never on the disk."""


class AdmissionLimit:
    """Admits a bounded number of jobs, and of bytes, and turns the rest away at once."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._sizes: list[int] = []
        self._lock = threading.Lock()

    @contextmanager
    def admit(self, size: int = 0) -> Iterator[None]:
        with self._lock:
            if self._sizes and (len(self._sizes) >= self._places or sum(self._sizes) + size > QUEUE_BYTES):
                raise busy()
            self._sizes.append(size)
        try:
            yield
        finally:
            with self._lock:
                self._sizes.remove(size)
