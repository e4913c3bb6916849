"""The ids by which all of a bank's devices know a person, a sample or an account, and the tombstones of erased ones.

A record has several ids if two devices enrolled it apart. An id says nothing about the customer, so it can outlast
them: it stays as a tombstone, by which an older roster is kept from bringing them back.
"""

import hmac
from collections.abc import Sequence
from typing import Literal, NamedTuple

from appliance.store.database import Transaction, now

Table = Literal["people", "samples", "accounts"]
TABLES: tuple[Table, ...] = ("people", "samples", "accounts")


class Tombstone(NamedTuple):
    uid: str
    kind: Table
    expired: str | None
    """This is when this device's retention period ended for it. Such an erasure is not passed to other devices."""


def _own_id(db: Transaction, table: Table, record_id: int) -> str:
    """It is derived and not drawn, so that a store which is restored from a backup gives its records the same ids."""
    created = db.value(f"SELECT created FROM {table} WHERE id = ?", record_id)
    return hmac.digest(db.derived_key("roster ids"), f"{table} {record_id} {created}".encode(), "sha256").hex()[:32]


def of_record(db: Transaction, table: Table, record_id: int) -> list[str]:
    stored = db.column("SELECT uid FROM roster_ids WHERE kind = ? AND record_id = ? ORDER BY uid", table, record_id)
    return stored or [_own_id(db, table, record_id)]


def link(db: Transaction, table: Table, record_id: int, uids: Sequence[str]) -> None:
    for uid in uids:
        db.run("INSERT OR IGNORE INTO roster_ids (uid, kind, record_id) VALUES (?, ?, ?)", uid, table, record_id)


def store_own_ids(db: Transaction) -> None:
    """Store the id of each record that has none yet, so that it is recognised when it comes back in a roster."""
    for table in TABLES:
        is_carried = "enrolled" if table == "samples" else "true"
        has_id = f"EXISTS (SELECT 1 FROM roster_ids WHERE roster_ids.kind = '{table}' AND record_id = {table}.id)"
        for record_id in db.column(f"SELECT id FROM {table} WHERE {is_carried} AND NOT {has_id}"):
            link(db, table, record_id, [_own_id(db, table, record_id)])


def record_of(db: Transaction, table: Table, uids: Sequence[str]) -> int | None:
    found = (db.value("SELECT record_id FROM roster_ids WHERE uid = ? AND kind = ?", uid, table) for uid in uids)
    return next(filter(None, found), None)


def put(db: Transaction, tombstone: Tombstone) -> None:
    db.run("INSERT OR REPLACE INTO roster_ids (uid, kind, expired) VALUES (?, ?, ?)", *tombstone)


def bury(db: Transaction, table: Table, record_id: int, has_expired: bool = False) -> None:
    """Turn a record's ids into tombstones, just before it is erased or withdrawn."""
    for uid in of_record(db, table, record_id):
        put(db, Tombstone(uid, table, now() if has_expired else None))


def tombstones(db: Transaction) -> list[Tombstone]:
    return [Tombstone(*row) for row in db.execute("SELECT uid, kind, expired FROM roster_ids WHERE record_id IS NULL")]


def tombstones_among(db: Transaction, uids: Sequence[str]) -> list[Tombstone]:
    query = "SELECT uid, kind, expired FROM roster_ids WHERE uid = ? AND record_id IS NULL"
    return [Tombstone(*row) for uid in uids for row in db.execute(query, (uid,))]


def remove(db: Transaction, tombstone: Tombstone) -> None:
    db.run("DELETE FROM roster_ids WHERE uid = ?", tombstone.uid)
