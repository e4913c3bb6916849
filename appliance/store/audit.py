"""The audit log: each entry's keyed hash covers the one before it."""

import hashlib
import hmac
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from appliance.days import Span
from appliance.store.database import StoreDamaged, StoreFault, Transaction, now

ACTIONS = {
    "account.closed": "Account closed",
    "account.erased": "Account erased",
    "account.incomplete": "Mandate lost a signatory",
    "account.merged": "Account changed by a roster",
    "account.needs_all": "Rule saved: all must sign",
    "account.needs_any": "Rule saved: any one signs",
    "account.opened": "Account opened",
    "account.reopened": "Account reopened",
    "answer.given": "Answer given",
    "answer.revised": "Answer worked out again",
    "answer.seen": "Machine's answer seen",
    "backup.failed": "Backup failed",
    "backup.made": "Backup made",
    "backup.restored": "Backup restored",
    "case.concluded": "Examiner's conclusion given",
    "case.edited": "Sample edited",
    "case.erased": "Case erased",
    "case.exported": "Case exported",
    "case.finished": "Case finished",
    "case.noted": "Note added",
    "case.one_hand": "One hand confirmed",
    "case.opened": "Case opened",
    "case.referenced": "Reference set",
    "case.referred": "Case referred to an examiner",
    "case.repeated": "Repeats an earlier case",
    "case.reported": "Report made",
    "case.superseded": "Compared again as a new case",
    "case.viewed": "Case viewed",
    "cases.listed": "List of cases exported",
    "cheque.paid": "Decided to pay",
    "cheque.presented": "Cheque presented",
    "cheque.returned": "Decided to return",
    "clock.confirmed": "Time confirmed",
    "clock.set": "Clock set",
    "clock.zone": "Time zone set",
    "decisions.listed": "List of decisions exported",
    "device.paired": "Device paired",
    "device.unpaired": "Device unpaired",
    "key.changed": "Key changed",
    "key.restored": "Keys restored",
    "login.failed": "Sign-in failed",
    "login.recovered": "Recovery code used",
    "login.succeeded": "Signed in",
    "person.added": "Person added",
    "person.erased": "Person erased",
    "person.renamed": "Person renamed",
    "person.viewed": "Person viewed",
    "roster.exported": "Roster exported",
    "roster.imported": "Roster imported",
    "sample.confirmed": "Signature added to the references",
    "sample.described": "Provenance recorded",
    "sample.enrolled": "Sample enrolled",
    "sample.withdrawn": "Sample withdrawn",
    "search.identified": "Enrolled people searched",
    "search.spotted": "Cases searched for a word",
    "settings.changed": "Settings changed",
    "signatory.added": "Signatory added",
    "signatory.removed": "Signatory removed",
    "store.older": "Older store found",
    "system.shutdown": "Shut down",
    "system.update": "Update requested",
    "token.added": "Token made",
    "token.removed": "Token revoked",
    "user.added": "User added",
    "user.changed": "User changed",
    "user.removed": "User removed",
}
_HASHED = "id, created, actor, action, case_id, person_id, detail"
VOUCHED_TABLES = ("answers", "remarks", "presentments", "decisions")
"""The log holds a fingerprint of each of their rows."""


@dataclass(frozen=True)
class Entry:
    id: int
    created: str
    actor: str
    action: str
    case_id: int | None
    person_id: int | None
    detail: str
    hash: str

    @property
    def text(self) -> str:
        return ACTIONS.get(self.action, self.action)

    @property
    def other_case(self) -> int | None:
        """The one that repeats this case, or that this case repeats."""
        detail = json.loads(self.detail)
        return detail.get("successor") or detail.get("predecessor")


def _link(key: bytes, previous: str, fields: tuple) -> str:
    return hmac.digest(key, json.dumps([previous, *fields]).encode(), "sha256").hex()


def _seal(key: bytes, head: str) -> str:
    """Differs from every entry's hash, so that cutting off the end of the log shows."""
    return _link(key, head, ("end",))


def record(
    db: Transaction, actor: str, action: str, case_id: int | None = None, person_id: int | None = None, **detail: Any
) -> None:
    """`detail` must hold nothing that identifies a customer."""
    assert action in ACTIONS
    key = db.derived_key("audit")
    last, previous = db.execute("SELECT id, hash FROM audit ORDER BY id DESC LIMIT 1").fetchone() or (0, "")
    if db.meta("audit_seal") != (_seal(key, previous) if last else None):
        previous = "broken"  # A new entry must not mend a log that was cut.
    fields = (last + 1, now(), actor, action, case_id, person_id, json.dumps(detail, ensure_ascii=False))
    link = _link(key, previous, fields)
    db.run("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *fields, link)
    db.set_meta("audit_seal", _seal(key, link))


def latest(db: Transaction, limit: int, before: int | None = None) -> list[Entry]:
    return search(db, Filter(), limit, before)


@dataclass(frozen=True)
class Filter:
    """Which entries are wanted. A field that is empty lets all through."""

    actor: str = ""
    actions: Sequence[str] = ()
    span: Span | None = None
    case_id: int | None = None
    person_id: int | None = None


def _is_among(actions: Sequence[str]) -> str:
    return f"action IN ({', '.join('?' * len(actions))})"


def search(db: Transaction, wanted: Filter, limit: int, before: int | None = None) -> list[Entry]:
    """Find entries, newest first. An actor matches by any part of their name."""
    conditions: dict[str, Sequence[object]] = {"id < ?": [before or 1 << 62]}
    if wanted.actor:
        conditions["instr(lower(actor), lower(?))"] = [wanted.actor]
    if wanted.actions:
        conditions[_is_among(wanted.actions)] = wanted.actions
    if wanted.span:
        conditions["created BETWEEN ? AND ?"] = wanted.span
    if wanted.case_id is not None:
        conditions["case_id = ?"] = [wanted.case_id]
    if wanted.person_id is not None:
        conditions["person_id = ?"] = [wanted.person_id]
    query = f"SELECT * FROM audit WHERE {' AND '.join(conditions)} ORDER BY id DESC LIMIT ?"
    values = [value for given in conditions.values() for value in given]
    return [Entry(**row) for row in db.rows(query, *values, limit)]


def length(db: Transaction) -> int:
    return db.value("SELECT max(id) FROM audit") or 0


def hash_at(db: Transaction, entry_id: int) -> str | None:
    return db.value("SELECT hash FROM audit WHERE id = ?", entry_id)


def since(db: Transaction, entry_id: int, actions: Sequence[str]) -> Iterator[Entry]:
    """Yield the entries of some actions that follow an entry, oldest first."""
    query = f"SELECT {_HASHED}, hash FROM audit WHERE id > ? AND {_is_among(actions)} ORDER BY id"
    return (Entry(*row) for row in db.execute(query, (entry_id, *actions)))


def everything(db: Transaction) -> Iterator[Entry]:
    return (Entry(*row) for row in db.execute(f"SELECT {_HASHED}, hash FROM audit ORDER BY id"))


def of_case(db: Transaction, case_id: int) -> list[Entry]:
    return [Entry(**row) for row in db.rows("SELECT * FROM audit WHERE case_id = ? ORDER BY id", case_id)]


def fingerprint(db: Transaction, table: str, row_id: int) -> str:
    """Return the keyed hash of a row that belongs to a case. It goes in the log, so that a later change shows."""
    row = db.execute(f"SELECT * FROM {table} WHERE id = ?", (row_id,)).fetchone()
    return hmac.digest(db.derived_key("rows"), json.dumps(row).encode(), "sha256").hex()[:32]


def insert_vouched(db: Transaction, actor: str, action: str, table: str, case_id: int, **columns: object) -> None:
    """Add a row to one of `VOUCHED_TABLES`, with the entry that vouches for it."""
    row = db.insert(table, case_id=case_id, created=now(), actor=actor, **columns)
    record(db, actor, action, case_id, table=table, row=row, fingerprint=fingerprint(db, table, row))


def _rows_to_vouch_for(db: Transaction) -> int:
    """A backup is verified before it is migrated, so it may lack some of the tables."""
    return sum(db.value(f"SELECT count(*) FROM {table}") for table in VOUCHED_TABLES if db.has_table(table))


def verify(db: Transaction, earlier_head: str | None = None) -> tuple[int, str]:
    """Check the chain, and the rows that it vouches for. Returns its length and its last hash."""
    key, previous, count, vouched = db.derived_key("audit"), "", 0, 0
    found = earlier_head is None
    for count, entry in enumerate(everything(db), 1):
        fields = (count, entry.created, entry.actor, entry.action, entry.case_id, entry.person_id, entry.detail)
        if entry.id != count or entry.hash != _link(key, previous, fields):
            raise StoreFault("The audit log was altered at entry {entry}. Restore a backup and report it.", entry=count)
        previous = entry.hash
        found = found or previous == earlier_head
        detail = json.loads(entry.detail)
        vouches = "fingerprint" in detail and db.value("SELECT 1 FROM cases WHERE id = ?", entry.case_id)
        if vouches and fingerprint(db, detail["table"], detail["row"]) != detail["fingerprint"]:
            raise StoreFault("Case {case} was altered. Restore a backup and report it.", case=entry.case_id)
        vouched += bool(vouches)
    if vouched != _rows_to_vouch_for(db):
        raise StoreFault("The audit log was altered at entry {entry}. Restore a backup and report it.", entry=count + 1)
    sealed = db.meta("audit_seal") == (_seal(key, previous) if count else None)
    if not (sealed and found and (count or not db.value("SELECT 1 FROM sqlite_sequence"))):
        raise StoreFault("Entries are missing from the end of the audit log. Restore a backup and report it.")
    return count, previous


def verify_content(db: Transaction) -> int:
    """Check every page of the database and every original against its hash. Returns how many originals there are."""
    if db.column("PRAGMA integrity_check") != ["ok"] or db.column("PRAGMA foreign_key_check"):
        raise StoreDamaged("The store is damaged. Restore a backup.")
    count = 0
    for sample_id, sha256, content in db.execute("SELECT sample_id, sha256, content FROM originals"):
        if hashlib.sha256(content).hexdigest() != sha256:
            raise StoreFault("Sample {sample} was altered. Restore a backup and report it.", sample=sample_id)
        count += 1
    return count
