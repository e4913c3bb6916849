"""Backups: the encrypted database with the settings inside it, followed by its wrapped keys."""

import fcntl
import json
import os
import shutil
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from appliance.disk import replacing, write_whole
from appliance.settings import SETTINGS_FILE
from appliance.store import audit, erasure, people, samples
from appliance.store.bank import accounts, roster_ids
from appliance.store.database import (
    DATABASE_FILE,
    Conflict,
    NotFound,
    Store,
    StoreFault,
    Transaction,
    connect,
    faults_explained,
    hold,
    migrate,
)
from appliance.store.keys import KEYS_FILE, Keys, Locked, Secret
from scanner.errors import UnusableInput, UsageError

MAGIC = b"samehand backup 1\n"
TRAILER_BYTES = 4096
"""The wrapped keys, padded, and then the magic. A backup that was cut short has no trailer."""
RESTORE = "system:restore"
REMOVALS = "case.erased", "person.erased", "sample.withdrawn", "account.erased", "account.closed", "signatory.removed"
"""These are the actions in the audit log that a restore repeats."""


def back_up(store: Store, actor: str, path: Path) -> None:
    if path.resolve().parent == store.data.resolve():
        raise UsageError("A backup must lie outside the data folder. Name a file on another disk.")
    if path.is_file() and path.stat().st_size and not _trailer(path):
        raise UsageError("{path} exists and is not a backup. Name another file.", path=path)
    with store.writing() as db:
        audit.record(db, actor, "backup.made")
    files = [store.data / SETTINGS_FILE, *(store.data / "calibration").rglob("*")]
    with replacing(path) as draft:
        store.copy_to(draft)
        with faults_explained(), closing(connect(draft, store.key)) as db:
            db.executescript("PRAGMA journal_mode = OFF; CREATE TABLE files (name TEXT, content BLOB)")
            for file in filter(Path.is_file, files):
                db.insert("files", name=file.relative_to(store.data).as_posix(), content=file.read_bytes())
        with draft.open("ab") as end:
            end.write(Keys.of(store.data).to_bytes().ljust(TRAILER_BYTES - len(MAGIC)) + MAGIC)


def _trailer(path: Path) -> bytes:
    """Without the magic. Empty if the file is no whole backup."""
    trailer = b""
    with suppress(OSError), path.open("rb") as file:
        file.seek(-TRAILER_BYTES, os.SEEK_END)
        trailer = file.read()
    return trailer.removesuffix(MAGIC) if trailer.endswith(MAGIC) else b""


def keys_of(path: Path) -> Keys:
    if not (trailer := _trailer(path)):
        raise UnusableInput("{path} is not a whole samehand backup. Check the name, or copy it again.", path=path)
    return Keys(trailer)


def _repeat_withdrawal(restored: Transaction, person_id: int, sample_id: int) -> None:
    if (sample := samples.get(restored, sample_id)).enrolled:
        samples.withdraw(restored, RESTORE, sample)
        people.set_entries(restored, person_id, {})
        samples.mark_stale(restored, person_id)


def _repeat_removal(restored: Transaction, entry: dict) -> None:
    detail = json.loads(entry["detail"])
    match entry["action"]:
        case "case.erased":
            erasure.delete_case(restored, RESTORE, entry["case_id"])
        case "person.erased":
            erasure.delete_person(restored, RESTORE, entry["person_id"])
        case "sample.withdrawn":
            _repeat_withdrawal(restored, entry["person_id"], detail["sample"])
        case "account.erased":
            erasure.delete_account(restored, RESTORE, detail["account"])
        case "account.closed":
            accounts.set_closed(restored, RESTORE, detail["account"], True)
        case "signatory.removed":
            accounts.unseat(restored, RESTORE, detail["account"], entry["person_id"])


def _repeat_erasures(restored: Transaction, data: Path, key: bytes) -> None:
    """What was erased, withdrawn or closed since the backup stays so, if the store being replaced can still tell."""
    last = audit.latest(restored, 1)[0]
    later, tombstones = [], []
    with suppress(StoreFault), faults_explained(), closing(connect(data / DATABASE_FILE, key)) as old:
        if old.value("SELECT hash FROM audit WHERE id = ?", last.id) == last.hash:
            later = old.rows(f"SELECT * FROM audit WHERE id > ? AND action IN {REMOVALS}", last.id)
            if old.value("SELECT 1 FROM sqlite_schema WHERE name = 'roster_ids'"):
                tombstones = roster_ids.tombstones(old)
    for entry in later:
        with suppress(NotFound):
            _repeat_removal(restored, entry)
    for tombstone in tombstones:
        roster_ids.put(restored, tombstone)


def _prepare(draft: Path, data: Path, key: bytes, actor: str) -> list[dict]:
    """Check the copy and make it a live store. Returns the files that it carried."""
    with closing(connect(draft, key)) as db:
        db.execute("PRAGMA journal_mode = MEMORY").fetchall()
        audit.verify_content(db)
        audit.verify(db)
        files = db.rows("SELECT name, content FROM files")
        db.execute("DROP TABLE files")
        migrate(db)
        db.execute("BEGIN")
        if (data / DATABASE_FILE).exists():
            _repeat_erasures(db, data, key)
        audit.record(db, actor, "backup.restored")
        db.execute("COMMIT")
    return files


def restore(path: Path, data: Path, actor: str, secrets: Iterable[Secret], guard: Secret | None, replace: bool) -> None:
    """Open the backup with the first of `secrets` that fits. With `guard`, that opens the restored store instead."""
    keys = keys_of(path)
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with hold(data, "use", fcntl.LOCK_EX | fcntl.LOCK_NB):
        if (data / DATABASE_FILE).exists() and not replace:
            raise Conflict("{data} already holds a store. Give --replace to put the backup in its place.", data=data)
        if not (key := next(filter(None, map(keys.unwrap, secrets)), None)):
            raise Locked("Nothing given opens this backup. Give the key or the recovery code from when it was made.")
        if guard:
            keys.wrap(key, guard)
        with replacing(data / DATABASE_FILE) as draft:
            shutil.copyfile(path, draft)
            os.truncate(draft, draft.stat().st_size - TRAILER_BYTES)
            try:
                with faults_explained():
                    files = _prepare(draft, data, key, actor)
            except StoreFault as fault:
                raise UnusableInput(
                    "{path} cannot be restored, and nothing was changed: {why}", path=path, why=str(fault)
                ) from fault
            for name in (f"{DATABASE_FILE}-wal", f"{DATABASE_FILE}-shm", DATABASE_FILE, KEYS_FILE):
                (data / name).unlink(missing_ok=True)
            keys.save(data)
        shutil.rmtree(data / "calibration", ignore_errors=True)
        for file in files:
            if (target := (data / file["name"]).resolve()).is_relative_to(data.resolve()):
                target.parent.mkdir(parents=True, exist_ok=True)
                write_whole(target, file["content"])
