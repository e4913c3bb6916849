"""Serving with Cheroot, which streams request bodies instead of spooling them to the disk."""

import logging
import signal
import ssl
import threading
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from appliance.settings import is_packaged
from appliance.station.station import Station
from appliance.store import staging
from appliance.store.database import StoreDamaged
from appliance.system import systemd
from appliance.system.certificate import UnusableCertificate, load_certificate
from scanner.errors import SamehandError, UsageError
from scanner.files import MAX_BYTES
from webui.app import create_app
from webui.protection import is_loopback
from webui.tls import DualServer

log = logging.getLogger(__name__)

SCREEN_ADDRESS = "127.0.0.1"
THREADS = 32
"""Each open kiosk holds one while it waits for news, as does each job in the queue."""


def _draining(app: WSGIApplication) -> WSGIApplication:
    """Throw away the body of a refused request in pieces. Cheroot would read it into memory whole."""

    def drained(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response = app(environ, start_response)
        with suppress(OSError, ValueError):
            while environ["wsgi.input"].read(1 << 16):
                pass
        return response

    return drained


def _listener(app: WSGIApplication, host: str, port: int, tls: ssl.SSLContext | None) -> DualServer:
    server = DualServer(
        (host, port), _draining(app), THREADS, server_name="samehand", request_queue_size=64, timeout=30
    )
    server.tls = tls
    server.max_request_body_size = MAX_BYTES
    server.max_request_header_size = 1 << 16
    server.shutdown_timeout = 1
    try:
        server.prepare()
    except OSError:
        raise SamehandError(
            "Port {port} of {host} is in use or not allowed. Give another --port or --host.", port=port, host=host
        ) from None
    return server


def _listening_as_asked(station: Station, host: str, port: int) -> list[DualServer]:
    """Listen on `host` and, if that is one address under TLS, on loopback too, for the device's own screen."""
    tls, names = load_certificate(station.data, station.settings.server) or (None, [])
    if not (tls or is_loopback(host)):
        raise UsageError("Serving beyond loopback needs TLS. Set server.certificate and server.private_key.")
    app = create_app(station, [host, *names, *station.settings.server.hosts])
    servers = [_listener(app, host, port, tls)]
    address, port = servers[0].bind_addr
    if tls and address not in (SCREEN_ADDRESS, "0.0.0.0", "::"):
        try:
            servers.append(_listener(app, SCREEN_ADDRESS, port, tls))
        except SamehandError:
            servers[0].stop()
            raise
    return servers


def listening(station: Station, host: str, port: int) -> list[DualServer]:
    """Listen as asked or, if a setting stands in the way, on loopback alone, where the screen can mend it.

    The packaged appliance has no terminal on which to show any other failure, so there each is treated in this way.
    """
    try:
        return _listening_as_asked(station, host, port)
    except SamehandError as error:
        if not (isinstance(error, UnusableCertificate) or is_packaged()):
            raise
        log.error("Only this device's own screen is served. %s", error)
    return [_listener(create_app(station), SCREEN_ADDRESS, port, None)]


def serve(data: Path, host: str, port: int) -> None:
    logging.basicConfig(format="samehand: %(message)s")
    staging.finish(data)  # A restore that was cut short may still have to put its settings in place.
    with closing(Station(data)) as station:
        servers = listening(station, host, port)
        station.start()
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *unused: stop.set())
        serving = [threading.Thread(target=server.serve, daemon=True) for server in servers]
        for thread in serving:
            thread.start()
        host = host if servers[0].tls or is_loopback(host) else SCREEN_ADDRESS
        shown = f"[{host}]" if ":" in host else host
        print(f"samehand is at http{'s' if servers[0].tls else ''}://{shown}:{servers[0].bind_addr[1]}/", flush=True)
        if isinstance(station.lock_reason, StoreDamaged):
            log.error("%s The screen offers that, and so does 'samehand restore'.", station.lock_reason)
        systemd.ready()
        systemd.watch(lambda: all(thread.is_alive() for thread in serving) and station.alive())
        stop.wait()
        station.counter.clear()
        # The server waits for its requests, and they for their jobs.
        station.workers.close()
        station.counter_worker.close()
        for server in servers:
            server.stop()
