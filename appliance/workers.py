"""Processes that keep the models loaded, so that a file which crashes or hangs one costs only its own job.

Each worker is a `ProcessPoolExecutor` of one process, because a larger one fails all its jobs when one process dies.
A running job also has a pipe to its parent, over which it logs and asks for its input, page by page.
"""

import faulthandler
import logging
import multiprocessing
import os
import queue
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from enum import Enum, auto
from functools import partial
from itertools import tee
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, Self, TypeVar

from scanner.devices.faults import cancelled
from scanner.errors import SamehandError

log = logging.getLogger(__name__)

T = TypeVar("T")
Task = TypeVar("Task")
JOB_SECONDS = 900
"""How long a job may stay silent. It is several times what the longest allowed file takes on a Pi 4."""
ATTEMPTS = 2
JOBS_AHEAD = 4
"""How many jobs `Workers.map` queues for each process."""
BACKGROUND_NICENESS = 19

_parent: Connection | None = None
"""The pipe to the parent. It is set only in a worker process."""


class QueueFull(SamehandError):
    """There is no room for another job."""


class WorkerCrashed(SamehandError):
    """A job's process died or hung at every attempt. Unlike a refusal, this is no judgement of the sample."""


def busy() -> QueueFull:
    return QueueFull("The appliance is busy. Try again in a few seconds.")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class CoreShare(NamedTuple):
    """How much of the processor a worker may take."""

    threads: int
    niceness: int


class _Message(Enum):
    """What a running job sends to its parent, apart from log records."""

    SEND_CALL = auto()
    SEND_ITEM = auto()
    IS_CANCELLED = auto()
    FINISHED = auto()


def _ask_parent(message: _Message) -> Any:
    assert _parent
    _parent.send(message)
    return _parent.recv()


def checkpoint() -> None:
    """A job calls this between its pages, and stops here if it has been cancelled."""
    if _parent and _ask_parent(_Message.IS_CANCELLED):
        raise cancelled()


class _ParentLog(QueueHandler):
    def __init__(self, parent: Connection) -> None:
        logging.Handler.__init__(self)
        self._parent = parent

    def enqueue(self, record: logging.LogRecord) -> None:
        self._parent.send(record)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _set_up_process(parent: Connection, share: CoreShare, log_level: int) -> None:
    global _parent
    _parent = parent
    os.nice(share.niceness)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    faulthandler.enable()  # A crash in native code prints its traceback to the standard error that both share.
    logging.basicConfig(level=log_level, format="%(message)s", handlers=[_ParentLog(parent)])
    from models.runtime import use_threads

    use_threads(share.threads)


def _run_job() -> Any:
    """Run one job in the worker. Its call comes over the pipe, since the executor would keep the last one in memory."""
    assert _parent
    try:
        function, arguments, is_fed = _ask_parent(_Message.SEND_CALL)
        items = iter(partial(_ask_parent, _Message.SEND_ITEM), None)
        return function(items, *arguments) if is_fed else function(*arguments)
    finally:
        _parent.send(_Message.FINISHED)


class _Job(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple
    feed: Iterable | None = None
    cancel: threading.Event | None = None


class _Executor(ProcessPoolExecutor):
    """An executor of one process, which can be killed at any moment."""

    def __init__(self, share: CoreShare) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        setup = theirs, share, logging.getLogger().level
        super().__init__(1, multiprocessing.get_context("spawn"), _set_up_process, setup)
        with theirs:
            self.submit(os.getpid)  # The first job starts the process.
        (self.process,) = self._processes.values()
        # While this end is open here too, the executor waits for ever on a result that a death cut short.
        self._result_queue._writer.close()  # type: ignore[attr-defined]

    def run(self, job: _Job) -> Future:
        """Answer the job's messages until it has finished, and return its future, which is then done."""
        future = self.submit(_run_job)
        items = iter(job.feed or ())
        while self.pipe.poll(JOB_SECONDS):
            match self.pipe.recv():
                case logging.LogRecord() as record:
                    logging.getLogger(record.name).handle(record)
                case _Message.SEND_CALL:
                    self.pipe.send((job.function, job.arguments, job.feed is not None))
                case _Message.SEND_ITEM:
                    self.pipe.send(next(items, None))
                case _Message.IS_CANCELLED:
                    self.pipe.send(job.cancel is not None and job.cancel.is_set())
                case _Message.FINISHED:
                    if isinstance(error := future.exception(JOB_SECONDS), BrokenExecutor):
                        raise error
                    return future
        raise TimeoutError

    def kill(self) -> None:
        self.process.kill()
        self.shutdown()


class _Worker:
    """Runs one job at a time. Its process is started when first needed, and again after it dies."""

    def __init__(self, share: CoreShare) -> None:
        self._share = share
        self._lock = threading.Lock()
        self._closed = False
        self._executor: _Executor | None = None

    def _started(self) -> _Executor:
        with self._lock:
            if self._closed:
                raise busy()
            self._executor = self._executor or _Executor(self._share)
            return self._executor

    def call(self, job: _Job) -> Any:
        feeds = [None] * ATTEMPTS if job.feed is None else tee(job.feed, ATTEMPTS)
        for feed in feeds:
            executor = self._started()
            try:
                future = executor.run(job._replace(feed=feed))
            except BaseException as error:
                self._stop()
                if self._closed:
                    raise busy() from None
                if not isinstance(error, BrokenExecutor | EOFError | ConnectionError | TimeoutError):
                    raise
                fate = "hung" if isinstance(error, TimeoutError) else f"died with code {executor.process.exitcode}"
                log.warning("A worker %s in %s.", fate, job.function.__name__)
            else:
                return future.result()
        raise WorkerCrashed("The analysis stopped twice on this sample. Scan it again at 300 dpi, with fewer pages.")

    def _stop(self) -> None:
        with self._lock:
            if self._executor:
                self._executor.kill()
                self._executor = None

    def close(self) -> None:
        self._closed = True
        self._stop()


class Workers:
    """A pool of `count` processes, of which each may use `threads` cores.

    A job's exception is raised again in the caller, with the worker's traceback as its cause. A pool that is
    `in_background` gives way to every other process, such as the counter's.
    """

    def __init__(self, count: int = 1, threads: int = 1, in_background: bool = False) -> None:
        share = CoreShare(threads, BACKGROUND_NICENESS if in_background else 0)
        self._all = [_Worker(share) for _ in range(count)]
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        for worker in self._all:
            self._idle.put(worker)
        # Jobs take their turn through these threads, first come first served.
        self._turns = ThreadPoolExecutor(count)

    def _run(self, job: _Job) -> Any:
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
        """Run a job and wait for it. With `feed`, its first argument is an iterator over those items as they arrive."""
        return self._turns.submit(self._run, _Job(function, arguments, feed, cancel)).result()

    def map(self, function: Callable[..., T], jobs: Iterable[tuple]) -> Iterator[T | SamehandError]:
        """Yield each job's result, refusal or crash in order, taking only a few jobs ahead."""

        def outcome(arguments: tuple) -> T | SamehandError:
            try:
                return self._run(_Job(function, arguments))
            except SamehandError as error:
                return error

        pending: deque[Future[T | SamehandError]] = deque()
        for arguments in jobs:
            pending.append(self._turns.submit(outcome, arguments))
            while pending and (pending[0].done() or len(pending) > JOBS_AHEAD * len(self._all)):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def map_tasks(
        self, function: Callable[..., T], tasks: Iterable[Task], arguments_of: Callable[[Task], tuple | None]
    ) -> Iterator[tuple[Task, T | SamehandError | None]]:
        """Yield each task with what `map` does. A task without arguments needs no job, and comes with None."""
        planned: deque[tuple[Task, bool]] = deque()

        def jobs() -> Iterator[tuple]:
            for task in tasks:
                arguments = arguments_of(task)
                planned.append((task, arguments is not None))
                if arguments is not None:
                    yield arguments

        for outcome in self.map(function, jobs()):
            has_job = False
            while not has_job:
                task, has_job = planned.popleft()
                yield task, outcome if has_job else None
        yield from ((task, None) for task, _ in planned)

    def close(self) -> None:
        """Kill the processes at once, whatever they are doing."""
        self._turns.shutdown(wait=False, cancel_futures=True)
        for worker in self._all:
            worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
