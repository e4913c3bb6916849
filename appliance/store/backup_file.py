"""A backup file: the encrypted database, with the settings and the ledger inside it, followed by its wrapped keys."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from appliance.disk import drop_from_cache
from appliance.settings import SETTINGS_FILE
from appliance.store import audit, users
from appliance.store.database import Store, StoreFault, Transaction, connect, faults_explained, now
from appliance.store.keys import Keys, KeysDamaged
from appliance.store.ledger import Kind, Ledger, write_facts
from appliance.store.users import User
from scanner.errors import UnusableInput

MAGIC = b"samehand backup 1\n"
TRAILER_BYTES = 4096
"""The wrapped keys, padded, and then the magic. A backup that was cut short has no trailer."""
CALIBRATION_FOLDER = "calibration"
MADE = "backup_made"
"""Under this name a store's meta table has the time of its last good backup, and a backup's has its own."""


@dataclass(frozen=True)
class Contents:
    """What a backup holds."""

    made: str
    people: int
    accounts: int
    cases: int
    entries: int
    users: list[User]
    tokens: list[User]


def contents_of(db: Transaction) -> Contents:
    people, accounts, cases = (
        db.value(f"SELECT count(*) FROM {table}") if db.has_table(table) else 0
        for table in ("people", "accounts", "cases")
    )
    made = db.meta(MADE) or audit.latest(db, 1)[0].created
    tokens = [User(each["id"], each["name"], each["role"]) for each in users.tokens(db)]
    return Contents(made, people, accounts, cases, audit.length(db), users.everyone(db), tokens)


def write(store: Store, path: Path) -> None:
    files = [store.data / SETTINGS_FILE, *(store.data / CALIBRATION_FOLDER).rglob("*")]
    store.copy_to(path)
    with faults_explained(), closing(connect(path, store.key)) as db:
        db.executescript("PRAGMA journal_mode = MEMORY; CREATE TABLE files (name TEXT, content BLOB)")
        for file in filter(Path.is_file, files):
            db.insert("files", name=file.relative_to(store.data).as_posix(), content=file.read_bytes())
        write_facts(db, Ledger(store.data, store.key).facts(*(kind for kind in Kind if kind != Kind.POSITION)))
        db.set_meta(MADE, now())
    with path.open("ab") as end:
        end.write(Keys.of(store.data).to_bytes().ljust(TRAILER_BYTES - len(MAGIC)) + MAGIC)


def _trailer(path: Path) -> bytes:
    """Without the magic. Empty if the file is no whole backup."""
    trailer = b""
    with suppress(OSError), path.open("rb") as file:
        file.seek(-TRAILER_BYTES, os.SEEK_END)
        trailer = file.read()
    return trailer.removesuffix(MAGIC) if trailer.endswith(MAGIC) else b""


def is_backup(path: Path) -> bool:
    return bool(_trailer(path))


def keys_of(path: Path) -> Keys:
    with suppress(KeysDamaged):
        return Keys(_trailer(path))
    raise UnusableInput("{path} is not a whole samehand backup. Check the name, or copy it again.", path=path)


@contextmanager
def opened(path: Path, key: bytes) -> Iterator[Transaction]:
    """Read a backup where it lies. SQLite takes the database's length from its header, and so ignores the trailer."""
    with faults_explained(), closing(connect(path, key, "unchanging")) as db:
        yield db


def log_length(path: Path, key: bytes) -> int | None:
    """Return how many audit entries a backup has, or None if it does not open with this database key."""
    with suppress(StoreFault), opened(path, key) as db:
        return audit.length(db)
    return None


def verify(db: Transaction) -> None:
    audit.verify_content(db)
    audit.verify(db)


def read_back(path: Path, key: bytes) -> None:
    """Check a backup that has just been written as a restore would, from the medium and not from memory."""
    drop_from_cache(path)
    keys_of(path)
    with opened(path, key) as db:
        verify(db)


def copy_database(path: Path, target: Path) -> None:
    target.touch(0o600)
    shutil.copyfile(path, target)
    os.truncate(target, target.stat().st_size - TRAILER_BYTES)
