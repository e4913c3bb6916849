"""The encrypted database: opening it, migrating it, and transactions that survive a pulled plug."""

import fcntl
import hmac
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, Literal, Self

import sqlcipher3

from appliance.disk import sync
from appliance.store.reserve import Reserve
from appliance.store.schema import MIGRATIONS
from scanner.errors import SamehandError

DATABASE_FILE = "store.db"
PAGE_BYTES = 4096
LARGEST_ERASURE_BYTES = 1 << 30
VACUUM_PAGES = 256
"""Freed pages are given back this many at a time, so that the log stays small however much was erased."""
BUSY_SECONDS = 30
"""How long a connection waits for another, and how long an erasure waits for earlier readers."""
SCRUB_TRY_SECONDS = 0.1
"""The longest that one try at emptying the log holds up the writers, and the pause before the next."""


class StoreFault(SamehandError):
    """The store cannot be read or written."""


class StoreDamaged(StoreFault):
    """The store is missing or cannot be made sense of. Only a backup mends it."""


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

    def has_table(self, name: str) -> bool:
        return bool(self.value("SELECT 1 FROM sqlite_schema WHERE name = ?", name))


def store_id(key: bytes) -> str:
    """Return a name for the store that has this database key. It gives nothing of the key away."""
    return hmac.digest(key, b"store id", "sha256").hex()[:12]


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
        if "unable to open" in str(error):
            raise StoreFault("A file of the store cannot be opened. Check the disk and the file's rights.") from error
        # SQLCipher gives the bare message for a page that fails its check.
        if type(error) is sqlcipher3.DatabaseError or str(error) == "SQL logic error":
            raise StoreDamaged("The store is damaged. Restore a backup.") from error
        raise


def check_present(path: Path) -> None:
    """SQLite would take a missing or empty file for a new database."""
    if not path.exists() or not path.stat().st_size:
        raise StoreDamaged("The store, {path}, is missing or empty. Restore a backup.", path=path)


def connect(path: Path, key: bytes, mode: Literal["create", "existing", "unchanging"] = "create") -> Transaction:
    """Open a database. An `unchanging` one, such as a backup, is only read, and gets no lock and no journal."""
    if mode == "create":
        path.touch(0o600)
    else:
        check_present(path)
    address = f"{path.absolute().as_uri()}?{'mode=ro&immutable=1' if mode == 'unchanging' else 'mode=rw'}"
    db = sqlcipher3.connect(
        address, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, factory=Transaction, uri=True
    )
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


@contextmanager
def transaction(db: Transaction, begin: str) -> Iterator[Transaction]:
    with faults_explained():
        db.execute(begin)
        try:
            yield db
            db.execute("COMMIT")
        finally:
            if db.in_transaction:
                db.execute("ROLLBACK")


class Store:
    """Writers take turns on one connection. Each reader has a connection of its own, and holds up no writer."""

    def __init__(self, data: Path, key: bytes) -> None:
        self.data = data
        self.key = key
        self._write_lock = threading.RLock()
        self._readers_lock = threading.Lock()
        self._idle_readers: list[Transaction] = []
        self._closed = False
        self._scrub_due = False
        self._reserve = Reserve(data)
        self._reserve.make_room()
        self._in_use = hold(data, "use", fcntl.LOCK_SH)
        try:
            with hold(data, "schema", fcntl.LOCK_EX), faults_explained():
                self._writer = self._connect()
                migrate(self._writer)
                self._writer.execute("PRAGMA journal_mode = WAL").fetchall()
        except BaseException:
            self._in_use.close()
            raise
        sync(data)
        with suppress(StoreFault):
            self._give_back_pages()  # An erasure may have been cut short before it did.

    def _connect(self) -> Transaction:
        return connect(self.data / DATABASE_FILE, self.key, "existing")

    def _check_open(self) -> None:
        if self._closed:
            raise StoreFault("The appliance is busy. Try again in a few seconds.")

    @contextmanager
    def _reader(self) -> Iterator[Transaction]:
        """Lend out an idle connection, or a new one if all are in use."""
        with self._readers_lock, faults_explained():
            self._check_open()
            db = self._idle_readers.pop() if self._idle_readers else self._connect()
        try:
            yield db
        finally:
            with self._readers_lock:
                if self._closed:
                    db.close()
                else:
                    self._idle_readers.append(db)
            if self._scrub_due:
                self._try_to_empty_log()

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Read from a snapshot, which is taken at the block's first query."""
        with self._reader() as db, transaction(db, "BEGIN"):
            db.execute("PRAGMA query_only = ON")
            yield db

    @contextmanager
    def writing(self, new_bytes: int = 0, is_erasing: bool = False) -> Iterator[Transaction]:
        """Write all or nothing. It is on the disk when the block ends."""
        # New content is written twice: to the log and then to the database.
        if new_bytes and not self._reserve.leaves_room_for(2 * new_bytes):
            raise _disk_full()
        with self._write_lock:
            self._check_open()
            self._reserve.make_room(is_erasing)
            with faults_explained():
                # Zeroing what is deleted takes as much room in the log as it frees. Without that, `scrub` does it.
                most_freed = min(self._writer.value("PRAGMA page_count") * PAGE_BYTES, LARGEST_ERASURE_BYTES)
                is_roomy = self._reserve.leaves_room_for(most_freed)
                self._writer.execute(f"PRAGMA secure_delete = {'ON' if is_roomy else 'FAST'}").fetchall()
            with transaction(self._writer, "BEGIN IMMEDIATE") as db:
                yield db
            self._committed()
            self._reserve.refill()

    def _committed(self) -> None:
        """This is called after each write, before it is acknowledged and before the next can begin."""

    def scrub(self) -> None:
        """After an erasure, give the freed pages back and empty the log that still holds their old content.

        The log cannot be emptied while an earlier snapshot is being read, so this waits, and lets writers go on.
        If a reader outlasts the wait, the log is emptied when that reader ends.
        """
        self._give_back_pages()
        deadline = time.monotonic() + BUSY_SECONDS
        while not self._try_to_empty_log():
            if time.monotonic() > deadline:
                self._scrub_due = True
                raise StoreFault("Erased, but a running backup still holds a copy of the data. Erase that backup.")
            time.sleep(SCRUB_TRY_SECONDS)
        self._reserve.refill()

    def _give_back_pages(self) -> None:
        """Leave no free page in the file: each is overwritten by one from the end, which is then cut off."""
        while True:
            with self._write_lock, faults_explained():
                self._check_open()
                if not self._writer.value("PRAGMA freelist_count") or not self._writer.value("PRAGMA auto_vacuum"):
                    return
                self._reserve.make_room(is_erasing=True)
                self._writer.executescript(f"PRAGMA incremental_vacuum({VACUUM_PAGES})")

    def _try_to_empty_log(self) -> bool:
        with self._write_lock, faults_explained():
            if self._closed:
                return True  # SQLite removes the log when its last connection closes.
            self._writer.execute(f"PRAGMA busy_timeout = {SCRUB_TRY_SECONDS * 1000:.0f}")
            try:
                is_busy = self._writer.value("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                self._writer.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000:.0f}")
            if not is_busy:
                self._scrub_due = False
            return not is_busy

    def copy_to(self, path: Path) -> None:
        """Write a consistent snapshot to a file, under the same key."""
        with self._reader() as db, faults_explained():
            db.execute("PRAGMA query_only = OFF")
            db.run("VACUUM INTO ?", str(path))

    def close(self) -> None:
        with self._write_lock, self._readers_lock:
            self._closed = True
            for db in (*self._idle_readers, self._writer):
                db.close()
            self._idle_readers.clear()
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
