"""Erasing a case, a person or an account, on request or when a retention period ends."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from appliance.settings import RetentionSettings
from appliance.store import audit, cases, people, retention_clock, samples
from appliance.store.bank import accounts, roster_ids
from appliance.store.database import Store, Transaction

ERASURES_PER_TRANSACTION = 50
"""Few enough that the counter never waits long for the store."""
RETENTION = "system:retention"

_WAITS = """(status = 'referred' OR EXISTS (
    SELECT 1 FROM review_queue JOIN presentments USING (case_id) WHERE case_id = cases.id
))"""
"""A case waits for an examiner, or is a cheque that the bank has yet to pay or return."""
_CASES_OF_PERSON = cases.OF_PERSON.format("?1")
_CASES_OF_ACCOUNT = "SELECT case_id FROM presentments WHERE account_id = ?1"
_OLD_CASES = f"SELECT id FROM cases WHERE created < ? AND NOT {_WAITS} LIMIT ?"
_OLD_ACCOUNTS = f"""
    SELECT id FROM accounts WHERE closed % 2 = 1 AND changed < ? AND NOT EXISTS (
        SELECT 1 FROM presentments JOIN cases ON cases.id = presentments.case_id
        WHERE account_id = accounts.id AND {_WAITS}
    ) LIMIT ?
"""
_OLD_PEOPLE = f"""
    SELECT id FROM people WHERE last_used < ?
    AND NOT EXISTS (
        SELECT 1 FROM signatories JOIN accounts ON accounts.id = account_id
        WHERE person_id = people.id AND removed % 2 = 0 AND closed % 2 = 0
    )
    AND NOT EXISTS (SELECT 1 FROM cases WHERE id IN ({cases.OF_PERSON.format("people.id")}) AND {_WAITS})
    LIMIT ?
"""


def delete_case(db: Transaction, actor: str, case_id: int) -> None:
    cases.summary(db, case_id)
    used = cases.sample_ids(db, case_id)
    db.run("DELETE FROM cases WHERE id = ?", case_id)
    for sample_id in used:
        samples.drop_if_unused(db, sample_id)
    audit.record(db, actor, "case.erased", case_id)


def _drop_account(db: Transaction, actor: str, account_id: int) -> None:
    for case_id in db.column(_CASES_OF_ACCOUNT, account_id):
        delete_case(db, actor, case_id)
    db.run("DELETE FROM accounts WHERE id = ?", account_id)
    audit.record(db, actor, "account.erased", account=account_id)


def delete_account(db: Transaction, actor: str, account_id: int) -> None:
    accounts.get(db, account_id)
    roster_ids.bury(db, "accounts", account_id, has_expired=actor == RETENTION)
    _drop_account(db, actor, account_id)


def delete_person(db: Transaction, actor: str, person_id: int) -> None:
    people.get(db, person_id)
    for case_id in db.column(_CASES_OF_PERSON, person_id):
        delete_case(db, actor, case_id)
    for account in accounts.of_person(db, person_id):
        accounts.mark_incomplete(db, actor, account.id)
    account_ids = db.column("SELECT account_id FROM signatories WHERE person_id = ?", person_id)
    people.set_entries(db, person_id, {})
    roster_ids.bury(db, "people", person_id, has_expired=actor == RETENTION)
    db.run("DELETE FROM people WHERE id = ?", person_id)
    audit.record(db, actor, "person.erased", person_id=person_id)
    for account_id in account_ids:
        if not db.value("SELECT 1 FROM signatories WHERE account_id = ?", account_id):
            # It gets no tombstone, since another device may know of a further signatory.
            _drop_account(db, actor, account_id)


def _erase_with_cases(
    store: Store, actor: str, record_id: int, its_cases: str, delete: Callable[[Transaction, str, int], None]
) -> None:
    """Erase a record after its cases, which go a few at a time so that the room needed does not grow with them."""
    is_done = False
    while not is_done:
        with store.writing(is_erasing=True) as db:
            case_ids = db.column(f"{its_cases} LIMIT ?2", record_id, ERASURES_PER_TRANSACTION)
            for case_id in case_ids:
                delete_case(db, actor, case_id)
            if is_done := len(case_ids) < ERASURES_PER_TRANSACTION:
                delete(db, actor, record_id)
    store.scrub()


def erase_case(store: Store, actor: str, case_id: int) -> None:
    with store.writing(is_erasing=True) as db:
        delete_case(db, actor, case_id)
    store.scrub()


def erase_account(store: Store, actor: str, account_id: int) -> None:
    """Erase its number, its mandate and its cheques' cases. Its signatories stay enrolled."""
    _erase_with_cases(store, actor, account_id, _CASES_OF_ACCOUNT, delete_account)


def erase_person(store: Store, actor: str, person_id: int) -> None:
    """Their name, samples and profiles, every case that holds their writing, and accounts that were theirs alone."""
    _erase_with_cases(store, actor, person_id, _CASES_OF_PERSON, delete_person)


def expire(store: Store, retention: RetentionSettings) -> int:
    """Erase what is past its period. Returns how many records went.

    A case that still waits is spared, and so is anyone who signs for an open account. Nothing is erased while the
    clock has made a jump that nobody has confirmed.
    """
    moment = datetime.now(UTC)
    with store.writing(is_erasing=True) as db:
        if not retention_clock.accept(db, moment):
            return 0

    def days_ago(days: int) -> str:
        return (moment - timedelta(days)).isoformat()

    count = 0
    for days, query, delete in (
        (retention.case_days, _OLD_CASES, delete_case),
        (retention.person_days, _OLD_ACCOUNTS, delete_account),
        (retention.person_days, _OLD_PEOPLE, delete_person),
    ):
        while days:
            with store.writing(is_erasing=True) as db:
                due = db.column(query, days_ago(days), ERASURES_PER_TRANSACTION)
                for record_id in due:
                    delete(db, RETENTION, record_id)
            if not due:
                break
            count += len(due)
    if retention.case_days:
        with store.writing() as db:
            db.run("DELETE FROM refusals WHERE created < ?", days_ago(retention.case_days))
    if count:
        store.scrub()
    return count
