"""Bringing an older store up to its ledger: erasures and revocations are repeated, and no id is given out again."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from appliance.store import audit, erasure, people, samples
from appliance.store.bank import accounts, roster_ids
from appliance.store.bank.roster_ids import Table, Tombstone
from appliance.store.database import NotFound, Transaction
from appliance.store.ledger import PERMANENT, Fact, Kind, Ledger
from appliance.store.ledger_facts import CREDENTIALS, Credential

RESTORE = "system:restore"


def _skip_issued_ids(db: Transaction, fact: Fact) -> None:
    if not db.run("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", fact.version, fact.subject):
        db.insert("sqlite_sequence", name=fact.subject, seq=fact.version)


def _remove(db: Transaction, table: Table, record_id: int) -> None:
    if table == "people":
        erasure.delete_person(db, RESTORE, record_id)
    elif table == "accounts":
        erasure.delete_account(db, RESTORE, record_id)
    elif (sample := samples.get(db, record_id)).enrolled and sample.person_id:
        samples.withdraw(db, RESTORE, sample)
        people.set_entries(db, sample.person_id, {})
        samples.mark_stale(db, sample.person_id)


def _repeat_burial(db: Transaction, fact: Fact) -> None:
    tombstone = Tombstone(fact.subject, fact.value, None if fact.version == PERMANENT else str(fact.version))
    uids = [tombstone.uid]
    if record_id := roster_ids.record_of(db, tombstone.kind, uids):
        created = db.value(f"SELECT created FROM {tombstone.kind} WHERE id = ?", record_id)
        if tombstone.expired and created >= tombstone.expired:
            return  # It expired here, and a roster has brought it back since.
        uids = roster_ids.of_record(db, tombstone.kind, record_id)
        _remove(db, tombstone.kind, record_id)
    for uid in uids:
        roster_ids.put(db, tombstone._replace(uid=uid))


def _repeat_erasure(db: Transaction, fact: Fact) -> None:
    for making in db.rows("SELECT * FROM audit WHERE id = ? AND hash = ?", fact.version, fact.subject):
        with suppress(NotFound):
            if making["action"] == "case.opened":
                erasure.delete_case(db, RESTORE, making["case_id"])
            elif making["action"] == "person.added":
                _remove(db, "people", making["person_id"])
            else:
                _remove(db, "samples", json.loads(making["detail"])["sample"])


def _repeat_closing(db: Transaction, fact: Fact) -> None:
    if account_id := roster_ids.record_of(db, "accounts", [fact.subject]):
        states = accounts.changes(db, account_id).states | {"closed": int(fact.version)}
        accounts.merge(db, RESTORE, account_id, accounts.Changes(states, {}))


def _repeat_unseating(db: Transaction, fact: Fact) -> None:
    account, person = fact.subject.split()
    account_id = roster_ids.record_of(db, "accounts", [account])
    person_id = roster_ids.record_of(db, "people", [person])
    if account_id and person_id:
        before = accounts.get(db, account_id).signatories
        changes = accounts.Changes(accounts.changes(db, account_id).states, {person_id: int(fact.version)})
        accounts.merge(db, RESTORE, account_id, changes)
        if len(accounts.get(db, account_id).signatories) < len(before):
            # Whoever took their place may be missing from this older store.
            accounts.mark_incomplete(db, RESTORE, account_id)


def _set_credentials(db: Transaction, credential: Credential, facts: Iterable[Fact]) -> None:
    changed = [(fact, row) for fact in facts if (row := credential.row(db, fact.subject)) != fact.value]
    for fact, _ in changed:
        db.run(f"DELETE FROM {credential.kind} WHERE {credential.column} = ?", fact.subject)
    for fact, earlier_row in changed:
        detail: dict[str, Any] = {credential.detail: fact.subject}
        if fact.value is None:
            audit.record(db, RESTORE, credential.removed, **detail)
            continue
        row = {column: bytes(value) if isinstance(value, list) else value for column, value in fact.value.items()}
        places = ", ".join("?" * len(row))
        db.run(f"INSERT OR REPLACE INTO {credential.kind} ({', '.join(row)}) VALUES ({places})", *row.values())
        detail |= {"role": row["role"]} if "role" in row else {}
        audit.record(db, RESTORE, credential.changed if earlier_row else credential.added, **detail)


def repeat(db: Transaction, ledger: Ledger) -> None:
    """Make a store agree with all that its ledger holds. Each change is in the audit log."""
    roster_ids.store_own_ids(db)
    for kind, apply in (
        (Kind.ISSUED, _skip_issued_ids),
        (Kind.TOMBSTONE, _repeat_burial),
        (Kind.ERASED, _repeat_erasure),
        (Kind.CLOSED, _repeat_closing),
        (Kind.UNSEATED, _repeat_unseating),
    ):
        for fact in ledger.facts(kind):
            apply(db, fact)
    for credential in CREDENTIALS:
        _set_credentials(db, credential, ledger.facts(credential.kind))
