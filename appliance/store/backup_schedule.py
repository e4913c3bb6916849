"""Scheduled backups, which go only to a USB stick that an administrator has chosen, and the check of their age."""

import logging
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from appliance.disk import clear_drafts, sync
from appliance.settings import BackupSettings
from appliance.store import backup
from appliance.store.backup_file import MADE
from appliance.store.database import Conflict, Store, Transaction, store_id
from appliance.system import media
from appliance.system.checks import Check
from scanner.errors import SamehandError, UsageError

log = logging.getLogger(__name__)

SCHEDULE = "system:schedule"
_NAME = re.compile(r"([0-9]{6})-([0-9]{8}T[0-9]{6}Z)\.backup")
"""The serial number keeps the files in order whatever the clock does."""
EARLY = timedelta(minutes=30)
"""The schedule is looked at hourly, so without this allowance each backup would come an hour later than the last."""


def _folder_on(stick: Path, store: Store) -> Path:
    return stick / f"samehand-backups-{store_id(store.key)}"


def chosen_folders(store: Store) -> list[Path]:
    """List this store's backup folders on the sticks that are plugged in."""
    return [folder for stick in media.sticks_without_key() if (folder := _folder_on(stick, store)).is_dir()]


def _scheduled_in(folder: Path) -> list[re.Match[str]]:
    return [found for path in sorted(folder.iterdir()) if (found := _NAME.fullmatch(path.name))]


def _back_up_to(folder: Path, store: Store, actor: str, settings: BackupSettings) -> None:
    earlier = _scheduled_in(folder)
    serial = int(earlier[-1][1]) + 1 if earlier else 1
    backup.back_up(store, actor, folder / f"{serial:06}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.backup")
    for old in _scheduled_in(folder)[: -settings.keep]:
        with suppress(Conflict, UsageError):  # What no backup may replace is not removed either.
            backup.check_replaceable(store, folder / old.string)
            (folder / old.string).unlink()
    sync(folder)


def choose_stick(store: Store, actor: str, settings: BackupSettings) -> None:
    """Mark the stick that is plugged in as one for this store's backups, and make the first."""
    if len(sticks := media.sticks_without_key()) != 1:
        raise UsageError("Plug in the USB stick that is to hold the backups, and no other but the key's.")
    folder = _folder_on(sticks[0], store)
    try:
        folder.mkdir(exist_ok=True)
        sync(folder.parent)
        _back_up_to(folder, store, actor, settings)
    except OSError as error:
        raise SamehandError("The USB stick cannot be written ({why}). Try another.", why=error.strerror) from None


def _is_due(folder: Path, settings: BackupSettings) -> bool:
    if not (earlier := _scheduled_in(folder)):
        return True
    age = datetime.now(UTC) - datetime.fromisoformat(earlier[-1][2])
    return abs(age) >= timedelta(hours=settings.every_hours) - EARLY


def run_if_due(store: Store, settings: BackupSettings) -> None:
    """Back up to each chosen stick whose newest backup is too old. One that fails is tried again at the next call."""
    for stick in media.sticks():
        clear_drafts(stick)
    for folder in chosen_folders(store) if settings.every_hours else ():
        try:
            if _is_due(folder, settings):
                _back_up_to(folder, store, SCHEDULE, settings)
        except (SamehandError, OSError) as error:
            log.error("The scheduled backup failed. %s", error)


def check(db: Transaction, settings: BackupSettings) -> Check:
    if db.meta(backup.FAILED):
        return Check("backup", "warning", "The last backup failed. Check the stick, and back up again.")
    if not (made := db.meta(MADE)):
        return Check("backup", "warning" if settings.warn_days else "ok", "No backup has been made and verified yet.")
    moment = datetime.fromisoformat(made)
    when = {"when": f"{moment.astimezone():%Y-%m-%d %H:%M}"}
    if settings.warn_days and abs(datetime.now(UTC) - moment) > timedelta(settings.warn_days):
        return Check("backup", "warning", "The last good backup is old: it was made on {when}. Make a new one.", when)
    return Check("backup", "ok", "The last good backup was made on {when}.", when)
