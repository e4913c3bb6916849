"""Enrolled people, and their entries in the gallery."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from appliance.store import audit
from appliance.store.database import Conflict, NotFound, Transaction, now
from appliance.store.words import checked, match_expression, same_name, searchable

_SELECT = """
    SELECT id, name, reference, created,
        (SELECT count(*) FROM samples WHERE person_id = people.id AND enrolled AND kind = 'text') AS texts,
        (SELECT count(*) FROM samples WHERE person_id = people.id AND enrolled AND kind = 'signature') AS signatures
    FROM people
"""


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    reference: str
    """The site's own number for them, or empty."""
    created: str
    texts: int
    signatures: int


def get(db: Transaction, person_id: int) -> Person:
    if not (rows := db.rows(f"{_SELECT} WHERE id = ?", person_id)):
        raise NotFound("There is no such person. They may have been erased.")
    return Person(**rows[0])


def search(db: Transaction, query: str = "", limit: int = 25, before: int | None = None) -> list[Person]:
    """Find people by name or reference, newest first."""
    before = before or 1 << 62
    if query.strip():
        matches = "SELECT rowid FROM people_words(?) WHERE rowid < ? ORDER BY rowid DESC LIMIT ?"
        ids = db.column(matches, match_expression(query), before, limit)
    else:
        ids = db.column("SELECT id FROM people WHERE id < ? ORDER BY id DESC LIMIT ?", before, limit)
    return [get(db, person_id) for person_id in ids]


def find(db: Transaction, name: str, reference: str = "") -> int | None:
    """Return the id of the person meant. Misfiled writing gives wrong answers, so any doubt is an error."""
    if reference := checked(reference):
        rows = db.rows("SELECT id, folded FROM people WHERE reference = ? AND reference != ''", reference)
        if rows and rows[0]["folded"] != same_name(name):
            raise Conflict("The reference {reference} belongs to another name. Check both.", reference=reference)
        return rows[0]["id"] if rows else None
    namesakes = db.column("SELECT id FROM people WHERE folded = ? LIMIT 2", same_name(checked(name, required=True)))
    if len(namesakes) > 1:
        raise Conflict("Several people are named {name}. Give the reference of the one that you mean.", name=name)
    return namesakes[0] if namesakes else None


def referenced(db: Transaction, reference: str) -> int | None:
    """Return the id of the person who has exactly this reference."""
    return db.value("SELECT id FROM people WHERE reference = ? AND reference != ''", checked(reference))


def meant(db: Transaction, text: str) -> int:
    """Return the id of the person whom a user names by their reference, their name, or their id as in `id:12`."""
    if by_id := re.fullmatch(r"id:([0-9]{1,15})", text.strip()):
        return get(db, int(by_id[1])).id
    if not (person_id := referenced(db, text) or find(db, text)):
        raise NotFound("Nobody enrolled has the name or reference {name}. Check it.", name=text)
    return person_id


def namesake_holding(db: Transaction, name: str, digests: Iterable[str]) -> int | None:
    """Find the person of this name who has a sample from one of these files or sources, which shows it to be them."""
    query = """
        SELECT person_id, source, sha256 FROM people JOIN samples ON person_id = people.id
        JOIN originals ON sample_id = samples.id WHERE folded = ? ORDER BY person_id
    """
    wanted = set(digests)
    return next((person_id for person_id, *held in db.execute(query, (same_name(name),)) if wanted & set(held)), None)


def has_namesake(db: Transaction, person: Person) -> bool:
    return bool(db.value("SELECT 1 FROM people WHERE folded = ? AND id != ?", same_name(person.name), person.id))


def _already_enrolled(name: str) -> Conflict:
    return Conflict(
        "{name} is already enrolled. Add to that record, or give a namesake a reference of their own.", name=name
    )


def check_new(db: Transaction, name: str, reference: str) -> None:
    if find(db, checked(name, required=True), reference):
        raise _already_enrolled(name)


def check_no_namesake(db: Transaction, name: str, person_id: int) -> None:
    if has_namesake(db, replace(get(db, person_id), name=name)):
        raise _already_enrolled(name)


def add(db: Transaction, actor: str, name: str, reference: str = "") -> int:
    check_new(db, name, reference)
    return add_even_if_namesake(db, actor, name, reference)


def add_even_if_namesake(db: Transaction, actor: str, name: str, reference: str = "") -> int:
    """Add someone whom the caller has told from any namesake by other means, such as their account."""
    name, reference = checked(name, required=True), checked(reference)
    person_id = db.insert(
        "people", name=name, folded=same_name(name), reference=reference, created=now(), last_used=now()
    )
    db.insert("people_words", rowid=person_id, words=searchable(f"{name} {reference}"))
    audit.record(db, actor, "person.added", person_id=person_id)
    return person_id


def renames(db: Transaction, person_id: int) -> int:
    return db.value("SELECT renames FROM people WHERE id = ?", person_id)


def rename(db: Transaction, actor: str, person_id: int, name: str, reference: str, count: int) -> None:
    """Change a person's name and reference. `count` is how often they have then been changed, on any device."""
    name, reference = checked(name, required=True), checked(reference)
    if referenced(db, reference) not in (None, person_id):
        raise Conflict("The reference {reference} belongs to another name. Check both.", reference=reference)
    query = "UPDATE people SET name = ?, folded = ?, reference = ?, renames = ? WHERE id = ?"
    db.run(query, name, same_name(name), reference, count, person_id)
    db.run("UPDATE people_words SET words = ? WHERE rowid = ?", searchable(f"{name} {reference}"), person_id)
    audit.record(db, actor, "person.renamed", person_id=person_id)


def touch(db: Transaction, person_id: int, elsewhere_at: str = "") -> None:
    """Start the person's retention period again: now, or from when another device used them, if that is later."""
    if elsewhere_at:
        db.run("UPDATE people SET last_used = max(last_used, min(?, ?)) WHERE id = ?", elsewhere_at, now(), person_id)
    else:
        db.run("UPDATE people SET last_used = ? WHERE id = ?", now(), person_id)


def gallery_version(db: Transaction) -> int:
    return db.meta("gallery_version") or 0


def set_entries(db: Transaction, person_id: int, entries: Mapping[tuple[str, str], bytes]) -> None:
    """Replace a person's gallery entries, which are keyed by kind and script."""
    db.run("DELETE FROM gallery WHERE person_id = ?", person_id)
    for (kind, script), entry in entries.items():
        db.insert("gallery", kind=kind, script=script, person_id=person_id, entry=entry)
    db.set_meta("gallery_version", gallery_version(db) + 1)


def entries(db: Transaction, kind: str, script: str) -> dict[int, bytes]:
    return dict(db.execute("SELECT person_id, entry FROM gallery WHERE kind = ? AND script = ?", (kind, script)))
