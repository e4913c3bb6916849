"""Opening the store from a terminal, and asking its user for secrets and consent."""

import argparse
import getpass
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from scanner.errors import UsageError

if TYPE_CHECKING:
    from appliance.store.database import Store
    from appliance.work.service import Service


def actor() -> str:
    try:
        return f"command:{os.environ.get('SUDO_USER') or getpass.getuser()}"
    except (KeyError, OSError):
        return f"command:{os.getuid()}"


def ask_secret(prompt: str, twice: bool = False) -> str:
    """From the terminal without echo, or else a line of standard input. Never an argument, which others can see."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    secret = getpass.getpass(f"{prompt}: ")
    if twice and getpass.getpass("Again: ") != secret:
        raise UsageError("The two entries differ. Type them again.")
    return secret


def confirm(options: argparse.Namespace, question: str) -> None:
    if not (options.yes or (sys.stdin.isatty() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes"))):
        raise UsageError("Nothing was erased. Confirm it, or give --yes.")


def opened_store() -> "Store":
    from appliance.settings import data_folder
    from appliance.store import keys, vault

    data = data_folder()
    if vault.exists(data) and "passphrase" in vault.keys_of(data).slots:
        return vault.unlock(data, keys.passphrase(ask_secret("Passphrase")))
    return vault.open_unattended(data)


@contextmanager
def opened_service() -> Iterator["Service"]:
    from appliance.settings import load_settings
    from appliance.work.service import Service
    from appliance.workers import cores
    from models.runtime import use_threads

    use_threads(cores())
    with opened_store() as store:
        yield Service(store, load_settings())
