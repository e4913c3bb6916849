"""Asking for the few things that need root. The service itself has no privileges: see `root_helper`."""

import json
import socket
from pathlib import Path

from appliance.settings import is_packaged
from scanner.errors import SamehandError

SOCKET = Path("/run/samehand-root.sock")
PATIENCE_SECONDS = 30


def request_as_root(verb: str, argument: str = "") -> None:
    if not is_packaged():
        raise SamehandError("Only the packaged appliance can do this. Use this computer's own settings instead.")
    try:
        with socket.socket(socket.AF_UNIX) as channel:
            channel.settimeout(PATIENCE_SECONDS)
            channel.connect(str(SOCKET))
            channel.sendall(json.dumps([verb, argument]).encode() + b"\n")
            with channel.makefile() as answers:
                failure = json.loads(answers.readline())
    except (OSError, ValueError):
        raise SamehandError("The system did not answer. Restart the appliance and try again.") from None
    if failure:
        raise SamehandError("The system refused: {why}", why=failure)
