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
from typing import Any, Self, TypeVar

from scanner.errors import SamehandError, UnusableInput

T = TypeVar("T")
JOB_SECONDS = 900
"""Several times what the longest allowed file takes on a Pi 4."""
QUEUE_BYTES = 200_000_000
"""Uploads wait in memory, never on the disk."""


class QueueFull(SamehandError):
    """There is no room for another job."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _pull(pipe: Connection) -> Iterator[Any]:
    while True:
        pipe.send(("next", None))
        if (item := pipe.recv()) is None:
            return
        yield item


def _work(pipe: Connection, threads: int) -> None:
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

    def _attempt(self, function: Callable[..., Any], arguments: tuple, feed: Iterator | None) -> tuple[str, Any]:
        if self.process is None:
            self._start()
        self._pipe.send((function, arguments, feed is not None))
        while self._pipe.poll(JOB_SECONDS):
            kind, value = self._pipe.recv()
            if feed is None or kind != "next":
                return kind, value
            self._pipe.send(next(feed, None))
        raise EOFError

    def call(self, function: Callable[..., T], arguments: tuple, feed: Iterable | None) -> T:
        for items in (None, None) if feed is None else tee(feed):
            if self._closed:
                break
            kind = "died"
            try:
                kind, value = self._attempt(function, arguments, items)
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

    def _run(self, function: Callable[..., T], arguments: tuple, feed: Iterable | None) -> T:
        worker = self._idle.get()
        try:
            return worker.call(function, arguments, feed)
        finally:
            self._idle.put(worker)

    def call(self, function: Callable[..., T], *arguments: Any, feed: Iterable | None = None) -> T:
        """With `feed`, the function's first argument is an iterator that gives its items as they arrive."""
        return self._turns.submit(self._run, function, arguments, feed).result()

    def map(self, function: Callable[..., T], jobs: Iterable[tuple]) -> Iterator[T | SamehandError]:
        """Each job's result or refusal, in order, taking only a few jobs ahead."""

        def outcome(arguments: tuple) -> T | SamehandError:
            try:
                return self._run(function, arguments, None)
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


class Gate:
    """Lets in a bounded number of jobs, and of bytes, and turns the rest away at once."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._inside: list[int] = []
        self._lock = threading.Lock()

    @contextmanager
    def place(self, size: int = 0) -> Iterator[None]:
        with self._lock:
            if self._inside and (len(self._inside) >= self._places or sum(self._inside) + size > QUEUE_BYTES):
                raise QueueFull("The appliance is busy. Try again in a few seconds.")
            self._inside.append(size)
        try:
            yield
        finally:
            with self._lock:
                self._inside.remove(size)
