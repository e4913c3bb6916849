"""Processes that keep the models loaded, so that a file which crashes or hangs one costs only its own job."""

import multiprocessing
import os
import queue
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import tee
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, Self, TypeVar

from scanner.devices.faults import cancelled
from scanner.errors import SamehandError, UnusableInput

T = TypeVar("T")
JOB_SECONDS = 900
"""Several times what the longest allowed file takes on a Pi 4."""
QUEUE_BYTES = 200_000_000
"""Uploads wait in memory, never on the disk."""

_to_parent: Connection | None = None
"""Set in a worker process."""


class QueueFull(SamehandError):
    """There is no room for another job."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checkpoint() -> None:
    """A job calls this between its pages, and stops here if it has been cancelled."""
    if _to_parent:
        _to_parent.send(("cancelled?", None))
        if _to_parent.recv():
            raise cancelled()


def _pull(pipe: Connection) -> Iterator[Any]:
    while True:
        pipe.send(("next", None))
        if (item := pipe.recv()) is None:
            return
        yield item


def _work(pipe: Connection, threads: int) -> None:
    global _to_parent
    _to_parent = pipe
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from models.runtime import use_threads

    use_threads(threads)
    try:
        while True:
            function, arguments, fed = pipe.recv()
            try:
                reply = ("value", function(_pull(pipe), *arguments) if fed else function(*arguments))
            except Exception as error:
                reply = ("error", error)
            pipe.send(reply)
            del arguments, reply
    except (EOFError, ConnectionError):
        pass  # The parent has gone.


class Job(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple
    feed: Iterable | None = None
    cancel: threading.Event | None = None


class Worker:
    """One process, started when first needed and again after it dies."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._closed = False
        self.process: BaseProcess | None = None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        process = context.Process(target=_work, args=(theirs, self._threads), daemon=True)
        process.start()
        theirs.close()
        self.process = process

    def _attempt(self, job: Job, feed: Iterator | None) -> tuple[str, Any]:
        if self.process is None:
            self._start()
        self._pipe.send((job.function, job.arguments, feed is not None))
        while self._pipe.poll(JOB_SECONDS):
            kind, value = self._pipe.recv()
            if kind == "cancelled?":
                self._pipe.send(job.cancel is not None and job.cancel.is_set())
            elif kind == "next" and feed is not None:
                self._pipe.send(next(feed, None))
            else:
                return kind, value
        raise EOFError

    def call(self, job: Job) -> Any:
        for items in (None, None) if job.feed is None else tee(job.feed):
            if self._closed:
                raise QueueFull("The appliance is busy. Try again in a few seconds.")
            kind = "died"
            try:
                kind, value = self._attempt(job, items)
            except (EOFError, ConnectionError):
                continue
            finally:
                if kind == "died":
                    self._stop()
            if kind == "error":
                raise value
            return value
        raise UnusableInput("The analysis stopped twice on this sample. Scan it again at 300 dpi, with fewer pages.")

    def _stop(self) -> None:
        if process := self.process:
            self.process = None
            process.kill()
            process.join()

    def close(self) -> None:
        self._closed = True
        self._stop()


class Workers:
    """`count` processes, of which each may use `threads` cores."""

    def __init__(self, count: int = 1, threads: int = 1) -> None:
        self.all = [Worker(threads) for _ in range(count)]
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in self.all:
            self._idle.put(worker)
        # Jobs take their turn through these threads, first come first served.
        self._turns = ThreadPoolExecutor(count)

    def _run(self, job: Job) -> Any:
        worker = self._idle.get()
        try:
            return worker.call(job)
        finally:
            self._idle.put(worker)

    def call(
        self,
        function: Callable[..., T],
        *arguments: Any,
        feed: Iterable | None = None,
        cancel: threading.Event | None = None,
    ) -> T:
        """With `feed`, the function's first argument is an iterator that gives its items as they arrive."""
        return self._turns.submit(self._run, Job(function, arguments, feed, cancel)).result()

    def map(self, function: Callable[..., T], jobs: Iterable[tuple]) -> Iterator[T | SamehandError]:
        """Each job's result or refusal, in order, taking only a few jobs ahead."""

        def outcome(arguments: tuple) -> T | SamehandError:
            try:
                return self._run(Job(function, arguments))
            except SamehandError as error:
                return error

        pending: deque[Future[T | SamehandError]] = deque()
        for arguments in jobs:
            pending.append(self._turns.submit(outcome, arguments))
            while pending and (pending[0].done() or len(pending) > 4 * len(self.all)):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def close(self) -> None:
        self._turns.shutdown(wait=False, cancel_futures=True)
        for worker in self.all:
            worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AdmissionLimit:
    """Lets in a bounded number of jobs, and of bytes, and turns the rest away at once."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._inside: list[int] = []
        self._lock = threading.Lock()

    @contextmanager
    def admit(self, size: int = 0) -> Iterator[None]:
        with self._lock:
            if self._inside and (len(self._inside) >= self._places or sum(self._inside) + size > QUEUE_BYTES):
                raise QueueFull("The appliance is busy. Try again in a few seconds.")
            self._inside.append(size)
        try:
            yield
        finally:
            with self._lock:
                self._inside.remove(size)
