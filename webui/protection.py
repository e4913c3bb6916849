"""What the pages and the API both do to every request: the Host check, limits, headers and status codes."""

import io
import ipaddress
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import IO, Any
from urllib.parse import urlsplit

from flask import Flask, Request, Response, current_app, request
from werkzeug.datastructures import FileStorage
from werkzeug.routing import IntegerConverter

from appliance.samples import Original
from appliance.station.admission import AdmissionLimit
from appliance.station.station import Station, Unhealthy
from appliance.store.database import Conflict, NotFound, StoreFault
from appliance.store.keys import Locked
from appliance.store.words import MAX_NAME
from appliance.work.service import Service
from appliance.workers import QueueFull, WorkerCrashed
from scanner.errors import SamehandError, ScannerFault, UnusableInput, UsageError

MAX_UPLOAD_BYTES = 220_000_000
"""Uncompressed colour A3 at 600 dpi takes 209 MB."""
MAX_FORM_BYTES = 200_000
MAX_ID = 2**53
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self';"
        " form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
FAILURES: dict[type[SamehandError], tuple[int, str]] = {
    UsageError: (400, "bad_request"),
    NotFound: (404, "not_found"),
    Conflict: (409, "conflict"),
    ScannerFault: (409, "scanner_fault"),
    UnusableInput: (422, "unusable_input"),
    WorkerCrashed: (500, "analysis_failed"),
    QueueFull: (503, "busy"),
    Locked: (503, "locked"),
    Unhealthy: (503, "self_test_failed"),
    StoreFault: (507, "store_fault"),
    SamehandError: (409, "failed"),
}


def failure_of(error: SamehandError) -> tuple[int, str]:
    """The status, and the API's code."""
    return next(failure for cls, failure in FAILURES.items() if isinstance(error, cls))


def station() -> Station:
    return current_app.extensions["station"]


def service() -> Service:
    return station().service


def is_loopback(address: str) -> bool:
    try:
        # A listener on "::" sees an IPv4 client under this prefix.
        return address == "localhost" or ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False


def at_the_device() -> bool:
    """A proxy on this machine would make a stranger look local, so a forwarded request does not count."""
    forwarded = any(name in request.headers for name in ("Forwarded", "X-Forwarded-For", "X-Real-IP"))
    return is_loopback(request.remote_addr or "") and is_loopback(_host()) and not forwarded


def _host() -> str:
    try:
        return urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
    except ValueError:
        return ""


def upload_size() -> int:
    """Return the size that the request declares. A chunked one declares none."""
    return request.content_length or 0


class _CountedBody(io.RawIOBase):
    """A request's body that reports each piece as it is read."""

    def __init__(self, body: IO[bytes], count: Callable[[int], None]) -> None:
        self._body, self._count = body, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._body.read(len(buffer))
        self._count(len(piece))
        buffer[: len(piece)] = piece
        return len(piece)


@contextmanager
def admitted_to(queue: AdmissionLimit) -> Iterator[None]:
    """Take a place in a queue for this request. A body of unknown size counts for what has arrived of it."""
    with queue.admit(upload_size()) as count:
        body = request.environ["wsgi.input"]
        if request.content_length is None:
            request.environ["wsgi.input"] = _CountedBody(body, count)
        try:
            yield
        finally:
            request.environ["wsgi.input"] = body


def queued(view: Callable[..., Any]) -> Callable[..., Any]:
    """For a view that needs a worker: it takes a place in the queue before its body is read."""

    @wraps(view)
    def admitted(*arguments: Any, **values: Any) -> Any:
        request.max_content_length = MAX_UPLOAD_BYTES
        with admitted_to(station().admission):
            return view(*arguments, **values)

    return admitted


def original_of(upload: FileStorage) -> Original:
    name = "".join(filter(str.isprintable, upload.filename or ""))[-MAX_NAME:]
    with upload.stream as stream:
        return Original(name or "upload", stream.read())


class _RequestInMemory(Request):
    def _get_file_stream(self, *unused: Any, **also_unused: Any) -> IO[bytes]:
        # Werkzeug would spool a large upload to the disk in the clear.
        return io.BytesIO()


class _Id(IntegerConverter):
    regex = r"[0-9]{1,15}"


def protect(app: Flask, the_station: Station, hosts: Collection[str]) -> None:
    app.extensions["station"] = the_station
    app.request_class = _RequestInMemory
    app.url_map.converters["int"] = _Id
    app.config["MAX_CONTENT_LENGTH"] = MAX_FORM_BYTES
    allowed = {host.lower() for host in (*LOOPBACK_HOSTS, *hosts)}

    @app.before_request
    def check_host() -> Response | None:
        if _host() not in allowed:
            return Response("This host name is not served here. Add it to server.hosts.\n", 400, mimetype="text/plain")
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        if request.endpoint != "static":
            response.headers["Cache-Control"] = "no-store"
        if request.is_secure:
            response.headers["Strict-Transport-Security"] = "max-age=31536000"
        if response.status_code == 503:
            response.headers["Retry-After"] = "2"
        return response
