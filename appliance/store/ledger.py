"""The ledger: what no restore may undo, kept in a small database beside the store and under the same key.

It holds facts, of which none names a customer. Each has a version, and two ledgers merge by keeping the higher, so
the order in which backups are restored does not matter.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from appliance.store.database import StoreDamaged, Transaction, connect, faults_explained, store_id, transaction


class Kind(StrEnum):
    """What a fact is about. Each comment gives the subject, then the version, then the value."""

    ISSUED = "issued"  # A table; the highest id that it may have given out.
    TOMBSTONE = "tombstone"  # A roster id; when it expired, or `PERMANENT`; its table.
    ERASED = "erased"  # The hash of the audit entry that made a record; that entry's number.
    CLOSED = "closed"  # An account's roster id; how often it was closed or reopened.
    UNSEATED = "unseated"  # An account's and a person's roster ids; how often they left or rejoined its mandate.
    USER = "users"  # A name; the time of its last change; its row, or None once it is removed.
    TOKEN = "tokens"  # As for a user.
    DEVICE = "devices"  # As for a user, by fingerprint.
    KEYS = "keys"  # `RECOVERY` or `GUARD`; the time of its last change; the slots of keys.json.
    POSITION = "position"  # Its value is the number and hash of the last audit entry that was followed.


PERMANENT = "permanent"
"""As a version, this comes after every date."""
RECOVERY, GUARD = "recovery", "guard"
_STATES = Kind.USER, Kind.TOKEN, Kind.DEVICE, Kind.KEYS, Kind.POSITION
"""For these the store in use is right even if its clock has gone back."""

_CREATE = """
    CREATE TABLE IF NOT EXISTS ledger (
        kind TEXT, subject TEXT, version NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, subject)
    ) WITHOUT ROWID
"""
_PUT = """
    INSERT INTO ledger VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET version = max(version, excluded.version), value = excluded.value
    WHERE excluded.version > version OR (? AND excluded.value != value)
"""


class Fact(NamedTuple):
    kind: Kind
    subject: str
    version: int | str
    value: Any = None


def read_facts(db: Transaction, *kinds: Kind) -> list[Fact]:
    """Read a ledger's facts, or those of the copy in a backup. Without `kinds`, all are read."""
    if not db.has_table("ledger"):
        return []
    query = "SELECT subject, version, value FROM ledger WHERE kind = ?"
    return [
        Fact(kind, subject, version, json.loads(value))
        for kind in kinds or Kind
        for subject, version, value in db.execute(query, (kind.value,))
    ]


def write_facts(db: Transaction, facts: Iterable[Fact], are_current: bool = False) -> None:
    """Merge facts in. Those that `are_current` come from the store in use, and not from a backup."""
    with transaction(db, "BEGIN IMMEDIATE"):
        db.execute(_CREATE)
        for kind, subject, version, value in facts:
            overrides = are_current and kind in _STATES
            db.run(_PUT, kind.value, subject, version, json.dumps(value, sort_keys=True), overrides)


class Ledger:
    """Each database key has its own, so restoring another device's backup does not disturb this one's.

    A damaged ledger is removed. It then has no position, and so is made again from the store.
    """

    def __init__(self, folder: Path, key: bytes) -> None:
        self.path = folder / f"ledger-{store_id(key)}.db"
        self._key = key

    @contextmanager
    def _opened(self) -> Iterator[Transaction]:
        try:
            with faults_explained(), closing(connect(self.path, self._key)) as db:
                # A commit here is the removal of the journal, which only this level syncs.
                db.execute("PRAGMA synchronous = EXTRA")
                yield db
        except StoreDamaged:
            self.path.unlink(missing_ok=True)
            raise

    def facts(self, *kinds: Kind) -> list[Fact]:
        if not self.path.exists():
            return []
        try:
            with self._opened() as db:
                return read_facts(db, *kinds)
        except StoreDamaged:
            return []

    def values(self, kind: Kind) -> dict[str, Any]:
        return {fact.subject: fact.value for fact in self.facts(kind)}

    def note(self, facts: Iterable[Fact], are_current: bool = False) -> None:
        with self._opened() as db:
            write_facts(db, facts, are_current)
