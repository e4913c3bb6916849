"""TLS for the network, and plain HTTP for the device's own screen, on one port.

Cheroot would shake hands in the loop that accepts connections, where one silent client holds up all the others. Here
a new connection waits, without a thread, until it speaks, and the thread that then serves it shakes hands.
"""

import socket
import ssl
from contextlib import suppress

from cheroot.makefile import MakeFile
from cheroot.server import HTTPConnection
from cheroot.wsgi import Server

from webui.protection import is_loopback

TLS_HANDSHAKE = b"\x16"
"""Every TLS connection starts with this byte, and no HTTP request does."""
TLS_ONLY = b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\nThis port speaks only HTTPS to other computers.\n"


class _Connection(HTTPConnection):
    has_spoken = is_negotiated = False

    def _negotiate(self) -> bool:
        """Start TLS if the client does. Returns whether it may go on, which without TLS only the device itself may."""
        context = self.server.tls
        if context is None:
            return True
        if self.socket.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
            self.socket.do_handshake()
            self.rfile, self.wfile = MakeFile(self.socket, "rb"), MakeFile(self.socket, "wb")
            self.ssl_env = {"wsgi.url_scheme": "https", "HTTPS": "on"}
        elif not is_loopback(self.remote_addr):
            self.socket.recv(1 << 16)
            self.socket.sendall(TLS_ONLY)
            return False
        return True

    def communicate(self) -> bool:
        if not self.is_negotiated:
            with suppress(OSError):
                self.is_negotiated = self._negotiate()
        return self.is_negotiated and super().communicate()

    def close(self) -> None:
        """Drop what a departed client was not sent. Cheroot leaves it to a finaliser, which logs a traceback."""
        super().close()
        self.wfile.raw.close()


class DualServer(Server):
    ConnectionClass = _Connection
    tls: ssl.SSLContext | None = None

    def process_conn(self, conn: _Connection) -> None:
        if conn.has_spoken:
            super().process_conn(conn)
        else:
            conn.has_spoken = True  # Cheroot hands it back only once there is something to read.
            self.put_conn(conn)
