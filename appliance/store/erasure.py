"""Erasing a case or a person, on request or when a retention period ends."""

from datetime import UTC, datetime, timedelta

from appliance.settings import RetentionSettings
from appliance.store import audit, cases, people, samples
from appliance.store.database import Store, Transaction

ERASURES_PER_TRANSACTION = 50
"""Few enough that the counter never waits long for the store."""


def delete_case(db: Transaction, actor: str, case_id: int) -> None:
    cases.summary(db, case_id)
    used = cases.sample_ids(db, case_id)
    db.run("DELETE FROM cases WHERE id = ?", case_id)
    for sample_id in used:
        samples.drop_if_unused(db, sample_id)
    audit.record(db, actor, "case.erased", case_id)


def delete_person(db: Transaction, actor: str, person_id: int) -> None:
    people.get(db, person_id)
    for case_id in db.column("SELECT id FROM cases WHERE person_id = ?", person_id):
        delete_case(db, actor, case_id)
    people.set_entries(db, person_id, {})
    db.run("DELETE FROM people WHERE id = ?", person_id)
    audit.record(db, actor, "person.erased", person_id=person_id)


def erase_case(store: Store, actor: str, case_id: int) -> None:
    with store.writing() as db:
        delete_case(db, actor, case_id)
    store.scrub()


def erase_person(store: Store, actor: str, person_id: int) -> None:
    """Their name, samples and profiles, and every case in which they were the known writer."""
    with store.writing() as db:
        delete_person(db, actor, person_id)
    store.scrub()


def expire(store: Store, retention: RetentionSettings) -> int:
    """Erase what is past its period, but nothing that still waits for an examiner. Returns how many records went."""
    old_cases = "SELECT id FROM cases WHERE created < ? AND status != 'referred' LIMIT ?"
    old_people = (
        "SELECT id FROM people WHERE last_used < ? AND NOT EXISTS"
        " (SELECT 1 FROM cases WHERE person_id = people.id AND status = 'referred') LIMIT ?"
    )
    count = 0
    for days, query, delete in (
        (retention.case_days, old_cases, delete_case),
        (retention.person_days, old_people, delete_person),
    ):
        while days:
            with store.writing() as db:
                due = db.column(query, (datetime.now(UTC) - timedelta(days)).isoformat(), ERASURES_PER_TRANSACTION)
                for record_id in due:
                    delete(db, "system:retention", record_id)
            if not due:
                break
            count += len(due)
    if count:
        store.scrub()
    return count
