"""The audit log: each entry's keyed hash covers the one before it."""

import hashlib
import hmac
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from appliance.store.database import StoreFault, Transaction, now

ACTIONS = {
    "answer.given": "Answer given",
    "answer.revised": "Answer worked out again",
    "answer.seen": "Machine's answer seen",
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
    "case.referred": "Case referred to an examiner",
    "case.repeated": "Repeats an earlier case",
    "case.reported": "Report made",
    "case.superseded": "Compared again as a new case",
    "case.viewed": "Case viewed",
    "cases.listed": "List of cases exported",
    "clock.set": "Clock set",
    "key.changed": "Key changed",
    "login.failed": "Sign-in failed",
    "login.recovered": "Recovery code used",
    "login.succeeded": "Signed in",
    "person.added": "Person added",
    "person.erased": "Person erased",
    "person.viewed": "Person viewed",
    "sample.confirmed": "Signature added to the references",
    "sample.described": "Provenance recorded",
    "sample.enrolled": "Sample enrolled",
    "sample.withdrawn": "Sample withdrawn",
    "search.identified": "Enrolled people searched",
    "search.spotted": "Cases searched for a word",
    "settings.changed": "Settings changed",
    "system.shutdown": "Shut down",
    "system.update": "Update requested",
    "token.added": "Token made",
    "token.removed": "Token revoked",
    "user.added": "User added",
    "user.changed": "User changed",
    "user.removed": "User removed",
}
_HASHED = "id, created, actor, action, case_id, person_id, detail"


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
    query = "SELECT * FROM audit WHERE id < ? ORDER BY id DESC LIMIT ?"
    return [Entry(**row) for row in db.rows(query, before or 1 << 62, limit)]


def everything(db: Transaction) -> Iterator[Entry]:
    return (Entry(*row) for row in db.execute(f"SELECT {_HASHED}, hash FROM audit ORDER BY id"))


def of_case(db: Transaction, case_id: int) -> list[Entry]:
    return [Entry(**row) for row in db.rows("SELECT * FROM audit WHERE case_id = ? ORDER BY id", case_id)]


def fingerprint(db: Transaction, table: str, row_id: int) -> str:
    """Return the keyed hash of an answer or a remark. It goes in the log, so that a later change to the row shows."""
    row = db.execute(f"SELECT * FROM {table} WHERE id = ?", (row_id,)).fetchone()
    return hmac.digest(db.derived_key("rows"), json.dumps(row).encode(), "sha256").hex()[:32]


def verify(db: Transaction, earlier_head: str | None = None) -> tuple[int, str]:
    """Check the chain, and the answers and remarks that it vouches for. Returns its length and its last hash."""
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
    if vouched != db.value("SELECT (SELECT count(*) FROM answers) + (SELECT count(*) FROM remarks)"):
        raise StoreFault("The audit log was altered at entry {entry}. Restore a backup and report it.", entry=count + 1)
    sealed = db.meta("audit_seal") == (_seal(key, previous) if count else None)
    if not (sealed and found and (count or not db.value("SELECT 1 FROM sqlite_sequence"))):
        raise StoreFault("Entries are missing from the end of the audit log. Restore a backup and report it.")
    return count, previous


def verify_content(db: Transaction) -> int:
    """Check every page of the database and every original against its hash. Returns how many originals there are."""
    if db.column("PRAGMA integrity_check") != ["ok"] or db.column("PRAGMA foreign_key_check"):
        raise StoreFault("The store is damaged. Restore a backup.")
    count = 0
    for sample_id, sha256, content in db.execute("SELECT sample_id, sha256, content FROM originals"):
        if hashlib.sha256(content).hexdigest() != sha256:
            raise StoreFault("Sample {sample} was altered. Restore a backup and report it.", sample=sample_id)
        count += 1
    return count
