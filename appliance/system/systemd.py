"""Telling systemd that the appliance is up, and still well. Without systemd these do nothing."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

BEATS_PER_PERIOD = 4


def _notify(message: bytes) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message, "\0" + address[1:] if address.startswith("@") else address)


def ready() -> None:
    _notify(b"READY=1")


def watch(alive: Callable[[], bool]) -> None:
    """Feed the watchdog for as long as `alive` answers yes. When it does not, systemd restarts the appliance."""

    def beat(seconds: float) -> None:
        while True:
            with suppress(Exception):
                if alive():
                    _notify(b"WATCHDOG=1")
            time.sleep(seconds)

    if period := os.environ.get("WATCHDOG_USEC"):
        Thread(target=beat, args=(int(period) / 1e6 / BEATS_PER_PERIOD,), daemon=True, name="watchdog").start()
