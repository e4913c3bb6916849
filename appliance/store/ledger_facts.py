"""Reading from a store the facts that its ledger keeps. The store may be of any released schema."""

import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from appliance.store import audit
from appliance.store.bank import accounts, roster_ids
from appliance.store.bank.roster_ids import Tombstone
from appliance.store.database import Transaction
from appliance.store.keys import Keys
from appliance.store.ledger import GUARD, PERMANENT, RECOVERY, Fact, Kind, Ledger

NUMBERED_TABLES = "cases", "people", "accounts", "samples"
"""Their ids are printed on reports or known to other systems."""
ID_BLOCK = 100
"""Ids are noted as given out a block at a time, so that most cases cost no write to the ledger."""


class Credential(NamedTuple):
    """A table whose rows grant access. Its name is that of its kind of fact."""

    kind: Kind
    column: str
    """This column names a row."""
    detail: str
    """This field of an audit entry's detail gives that name."""
    added: str
    changed: str
    removed: str

    def row(self, db: Transaction, name: str) -> dict[str, Any] | None:
        """Return a row without its id, and with any bytes as a list of numbers, which JSON can hold."""
        for row in db.rows(f"SELECT * FROM {self.kind} WHERE {self.column} = ?", name):
            row.pop("id", None)
            return {column: list(value) if isinstance(value, bytes) else value for column, value in row.items()}
        return None


CREDENTIALS = (
    Credential(Kind.USER, "name", "user", "user.added", "user.changed", "user.removed"),
    Credential(Kind.TOKEN, "name", "token", "token.added", "token.added", "token.removed"),
    Credential(Kind.DEVICE, "fingerprint", "device", "device.paired", "device.paired", "device.unpaired"),
)
_CREDENTIAL_OF = {action: each for each in CREDENTIALS for action in (each.added, each.changed, each.removed)}
_MANDATE_ACTIONS = "account.closed", "account.reopened", "account.merged", "signatory.added", "signatory.removed"
_MAKINGS = "person.added", "sample.enrolled"
_ERASURES = "case.erased", "person.erased", "sample.withdrawn"


def _version(entry: audit.Entry) -> str:
    return f"{entry.created} {entry.id:012}"


def issued(db: Transaction) -> list[Fact]:
    rows = db.execute(f"SELECT name, seq FROM sqlite_sequence WHERE name IN {NUMBERED_TABLES}")
    return [Fact(Kind.ISSUED, table, math.ceil(highest / ID_BLOCK) * ID_BLOCK) for table, highest in rows]


def of_tombstone(tombstone: Tombstone) -> Fact:
    return Fact(Kind.TOMBSTONE, tombstone.uid, tombstone.expired or PERMANENT, tombstone.kind)


def position(db: Transaction) -> Fact:
    length = audit.length(db)
    return Fact(Kind.POSITION, "", 0, [length, audit.hash_at(db, length)])


def of_keys(keys: Keys, recovery_version: str = "") -> list[Fact]:
    """The guard has no version, since each device has its own and a backup's must never replace it."""
    facts = [Fact(Kind.KEYS, GUARD, "", keys.guard_slots)]
    if "recovery" in keys.slots:
        facts.append(Fact(Kind.KEYS, RECOVERY, recovery_version, {"recovery": keys.slots["recovery"]}))
    return facts


def _of_mandate(db: Transaction, account_id: int) -> Iterator[Fact]:
    if not db.value("SELECT 1 FROM accounts WHERE id = ?", account_id):
        return
    changes = accounts.changes(db, account_id)
    for account in roster_ids.of_record(db, "accounts", account_id):
        if closings := changes.states["closed"]:
            yield Fact(Kind.CLOSED, account, closings)
        for person_id, removals in changes.removals.items():
            for person in roster_ids.of_record(db, "people", person_id) if removals else ():
                yield Fact(Kind.UNSEATED, f"{account} {person}", removals)


def _of_erasures(db: Transaction, after: int) -> Iterator[Fact]:
    """Name each erased record by the entry that made it, since release 0.2.0 gave ids out again after a restore.

    A person or sample that was made before `after` is left to its tombstone. That release wrote none, but its logs
    are read from their start.
    """
    makings: dict[tuple[int | None, int | None], Fact] = {}
    for entry in audit.since(db, after, (*_MAKINGS, *_ERASURES)):
        person_and_sample = entry.person_id, json.loads(entry.detail).get("sample")
        if entry.action in _MAKINGS:
            makings[person_and_sample] = Fact(Kind.ERASED, entry.hash, entry.id)
        elif entry.action == "case.erased":
            query = "SELECT hash, id FROM audit WHERE case_id = ? AND action = 'case.opened'"
            yield from (Fact(Kind.ERASED, *opening) for opening in db.execute(query, (entry.case_id,)))
        elif person_and_sample in makings:
            yield makings.pop(person_and_sample)


def logged_since(db: Transaction, after: int, keys: Keys) -> Iterator[Fact]:
    """Yield the facts that the audit entries after number `after` have changed, as they stand now."""
    for entry in audit.since(db, after, (*_CREDENTIAL_OF, *_MANDATE_ACTIONS, "key.changed")):
        detail = json.loads(entry.detail)
        if credential := _CREDENTIAL_OF.get(entry.action):
            name = detail[credential.detail]
            yield Fact(credential.kind, name, _version(entry), credential.row(db, name))
        elif entry.action == "key.changed":
            yield from of_keys(keys, _version(entry) if detail["slot"] == "recovery" else "")
        else:
            yield from _of_mandate(db, detail["account"])
    yield from _of_erasures(db, after)


def all_since(db: Transaction, after: int, keys: Keys) -> Iterator[Fact]:
    """Yield those facts, and all that the audit log does not tell of."""
    yield from logged_since(db, after, keys)
    yield from of_keys(keys)
    yield from issued(db)
    if db.has_table("roster_ids"):
        yield from map(of_tombstone, roster_ids.tombstones(db))


def followed_to(db: Transaction, ledger: Ledger) -> int | None:
    """Return how far the ledger has followed this store's log, or None if it has followed a longer or another one."""
    entry_id, entry_hash = ledger.values(Kind.POSITION).get("", (0, None))
    return entry_id if audit.hash_at(db, entry_id) == entry_hash else None
