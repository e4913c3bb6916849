"""The encrypted database: opening it, migrating it, and transactions that survive a pulled plug."""

import fcntl
import hmac
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, Self

import sqlcipher3

from appliance.disk import sync
from appliance.store.schema import MIGRATIONS
from scanner.errors import SamehandError

DATABASE_FILE = "store.db"
RESERVE_BYTES = 32 << 20
"""Kept free of new samples, so that there is always room to sign in and erase."""


class StoreFault(SamehandError):
    """The store cannot be read or written."""


class NotFound(SamehandError):
    """There is no such record."""

    exit_code = 2


class Conflict(SamehandError):
    """The request does not fit what is stored."""

    exit_code = 2


class Transaction(sqlcipher3.Connection):
    key: bytes

    def rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        cursor = self.execute(query, values)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.execute(query, values)]

    def value(self, query: str, *values: object) -> Any:
        return next(iter(self.column(query, *values)), None)

    def run(self, query: str, *values: object) -> int:
        """Returns how many rows changed."""
        return self.execute(query, values).rowcount

    def insert(self, table: str, /, **columns: object) -> int:
        query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self.execute(query, tuple(columns.values())).lastrowid

    def meta(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def set_meta(self, name: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value)

    def derived_key(self, purpose: str) -> bytes:
        return hmac.digest(self.key, purpose.encode(), "sha256")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _disk_full() -> StoreFault:
    return StoreFault("The disk is full or failing, so nothing was saved. Erase old cases or free some space.")


@contextmanager
def faults_explained() -> Iterator[None]:
    try:
        yield
    except sqlcipher3.DatabaseError as error:
        if "locked" in str(error):
            raise StoreFault("Another program is holding the store. Try again in a moment.") from error
        if "disk is full" in str(error) or "I/O error" in str(error):
            raise _disk_full() from error
        if type(error) is sqlcipher3.DatabaseError:
            raise StoreFault("The store is damaged. Restore a backup.") from error
        raise


def connect(path: Path, key: bytes) -> Transaction:
    path.touch(0o600)
    db = sqlcipher3.connect(path, timeout=30, isolation_level=None, check_same_thread=False, factory=Transaction)
    db.key = key
    db.executescript(f"""
        PRAGMA key = "x'{key.hex()}'";
        PRAGMA cipher_log_level = NONE;
        PRAGMA cipher_compatibility = 4;
        PRAGMA synchronous = FULL;
        PRAGMA secure_delete = ON;
        PRAGMA temp_store = MEMORY;
        PRAGMA foreign_keys = ON;
        PRAGMA journal_size_limit = 8388608;
    """)
    return db


def hold(data: Path, name: str, how: int) -> IO[str]:
    """A lock on the data folder that lasts until the returned file is closed."""
    file = (data / f"{name}.lock").open("a")
    try:
        fcntl.flock(file, how)
    except BlockingIOError:
        file.close()
        raise StoreFault("Another samehand is using {data}. Stop it first.", data=data) from None
    return file


class Store:
    def __init__(self, data: Path, key: bytes) -> None:
        self.data = data
        self.key = key
        self._lock = threading.RLock()
        self._in_use = hold(data, "use", fcntl.LOCK_SH)
        try:
            with hold(data, "schema", fcntl.LOCK_EX), faults_explained():
                self._db = connect(data / DATABASE_FILE, key)
                migrate(self._db)
                self._db.execute("PRAGMA journal_mode = WAL").fetchall()
        except BaseException:
            self._in_use.close()
            raise
        sync(data)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        with self._lock, faults_explained():
            self._db.execute(begin)
            try:
                yield self._db
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def writing(self, new_bytes: int = 0) -> Iterator[Transaction]:
        """All or nothing, and on the disk when the block ends."""
        # New content is written twice: to the log and then to the database.
        if new_bytes and shutil.disk_usage(self.data).free < 2 * new_bytes + RESERVE_BYTES:
            raise _disk_full()
        with self._transaction("BEGIN IMMEDIATE") as db:
            yield db

    def scrub(self) -> None:
        """After an erasure: give the freed pages back, and empty the log that still holds their old content."""
        with self._lock, faults_explained():
            self._db.executescript("PRAGMA incremental_vacuum")
            if self._db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise StoreFault("Erased, but a running backup still holds a copy of the data. Erase that backup.")

    def another(self) -> "Store":
        """A second connection, for long reads that must not hold up the counter."""
        return Store(self.data, self.key)

    def copy_to(self, path: Path) -> None:
        """A consistent snapshot, under the same key."""
        with self._lock, faults_explained():
            self._db.run("VACUUM INTO ?", str(path))

    def close(self) -> None:
        with self._lock:
            self._db.close()
            self._in_use.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def migrate(db: Transaction) -> None:
    version = int(db.value("PRAGMA user_version"))
    if version > len(MIGRATIONS):
        raise StoreFault("These data were written by a later samehand. Update the software.")
    if not version:
        db.execute("PRAGMA auto_vacuum = INCREMENTAL")
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT;")
