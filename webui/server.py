"""Serving with Cheroot, which streams request bodies instead of spooling them to the disk, and speaks TLS."""

import logging
import signal
import ssl
import threading
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from cheroot.ssl.builtin import BuiltinSSLAdapter
from cheroot.wsgi import Server
from cryptography import x509

from appliance.settings import load_settings
from appliance.station.station import Station
from appliance.system import systemd
from scanner.errors import SamehandError, UsageError
from scanner.files import MAX_BYTES
from webui.app import create_app
from webui.protection import is_loopback

THREADS = 32
"""Each open kiosk holds one while it waits for news, as does each job in the queue."""


def _tls(data: Path, host: str) -> tuple[BuiltinSSLAdapter | None, list[str]]:
    """The adapter, and the names in its certificate."""
    chosen = load_settings(data).server
    if not chosen.certificate:
        if not is_loopback(host):
            raise UsageError("Serving beyond loopback needs TLS. Set server.certificate and server.private_key.")
        return None, []
    try:
        certificate = data / chosen.certificate
        adapter = BuiltinSSLAdapter(str(certificate), str(data / (chosen.private_key or chosen.certificate)))
        extensions = x509.load_pem_x509_certificate(certificate.read_bytes()).extensions
    except (OSError, ValueError) as error:
        raise UsageError("The TLS certificate cannot be used: {why}. Check both files.", why=str(error)) from None
    adapter.context.minimum_version = ssl.TLSVersion.TLSv1_2
    alternatives = [each.value for each in extensions if isinstance(each.value, x509.SubjectAlternativeName)]
    return adapter, [str(name.value) for names in alternatives for name in names]


def _draining(app: WSGIApplication) -> WSGIApplication:
    """Throw away the body of a refused request in pieces. Cheroot would read it into memory whole."""

    def drained(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response = app(environ, start_response)
        with suppress(OSError, ValueError):
            while environ["wsgi.input"].read(1 << 16):
                pass
        return response

    return drained


def listening(station: Station, host: str, port: int) -> Server:
    adapter, names = _tls(station.data, host)
    app = create_app(station, [host, *names, *station.settings.server.hosts], tls=adapter is not None)
    server = Server((host, port), _draining(app), THREADS, server_name="samehand", request_queue_size=64, timeout=30)
    server.ssl_adapter = adapter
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


def serve(data: Path, host: str, port: int) -> None:
    logging.basicConfig(format="samehand: %(message)s")
    with closing(Station(data)) as station:
        server = listening(station, host, port)
        station.start()
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *unused: stop.set())
        serving = threading.Thread(target=server.serve, daemon=True)
        serving.start()
        shown = f"[{host}]" if ":" in host else host
        print(f"samehand is at http{'s' if server.ssl_adapter else ''}://{shown}:{server.bind_addr[1]}/", flush=True)
        systemd.ready()
        systemd.watch(lambda: serving.is_alive() and station.alive())
        stop.wait()
        station.counter.clear()
        # The server waits for its requests, and they for their jobs.
        station.workers.close()
        station.counter_worker.close()
        server.stop()
