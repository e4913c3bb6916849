"""Bounding how much work may wait for the workers."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from appliance.workers import busy

QUEUE_BYTES = 200_000_000
"""Uploads wait in memory, never on the disk."""


class AdmissionLimit:
    """Admits a bounded number of jobs, and of bytes, and turns the rest away at once."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._sizes: dict[object, int] = {}
        self._lock = threading.Lock()

    @contextmanager
    def admit(self, size: int = 0) -> Iterator[Callable[[int], None]]:
        """Hold a place for a job. The block is given a function with which to count further bytes as they arrive."""
        job = object()

        def count(more: int) -> None:
            with self._lock:
                others = len(self._sizes) - (job in self._sizes)
                if others and (others >= self._places or sum(self._sizes.values()) + more > QUEUE_BYTES):
                    raise busy()
                self._sizes[job] = self._sizes.get(job, 0) + more

        count(size)
        try:
            yield count
        finally:
            with self._lock:
                del self._sizes[job]
