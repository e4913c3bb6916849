"""USB sticks. The packaged appliance mounts them itself; on a workstation the desktop does."""

import getpass
import itertools
import os
import re
from pathlib import Path

from appliance.disk import sync
from appliance.settings import is_packaged
from scanner.errors import SamehandError

STICK_KEY = "samehand.key"
"""A stick with this file must stay at the device, and never hold what its key protects."""


def sticks() -> list[Path]:
    """Only what is really mounted, since a bare mount point lies on the device's own card.

    SAMEHAND_MEDIA names a folder whose subfolders stand for sticks, where they are mounted elsewhere.
    """
    if named := os.environ.get("SAMEHAND_MEDIA"):
        return sorted(path for path in Path(named).glob("*") if path.is_dir())
    user = "samehand" if is_packaged() else getpass.getuser()
    folders = (Path(parent) / user for parent in ("/media", "/run/media"))
    return sorted(path for folder in folders for path in folder.glob("*") if os.path.ismount(path))


def sticks_without_key() -> list[Path]:
    return [stick for stick in sticks() if not (stick / STICK_KEY).exists()]


def backups_on(stick: Path) -> list[Path]:
    """List the backups at the top of a stick and one folder down."""
    found = (path for where in ("", "*/") for path in stick.glob(f"{where}*.backup"))
    return [path for path in found if path.is_file() and not path.name.startswith(".")]


def stick_to_write() -> Path:
    if not (found := sticks_without_key()):
        raise SamehandError("No USB stick was found, apart from any that holds the key. Plug one in and try again.")
    return found[-1]


def save_to_stick(name: str, content: bytes) -> Path:
    """Under a name not yet taken, and synced so that the stick can be pulled at once."""
    wanted = stick_to_write() / re.sub(r"[^\w.-]", "_", name).lstrip(".")
    names = itertools.chain([wanted], (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2)))
    path = next(path for path in names if not os.path.lexists(path))
    try:
        with path.open("xb") as file:
            file.write(content)
        sync(path)
        sync(path.parent)
    except OSError as error:
        if os.access(path, os.W_OK):
            path.unlink()
        raise SamehandError("The USB stick cannot be written ({why}). Try another.", why=error.strerror) from None
    return path
