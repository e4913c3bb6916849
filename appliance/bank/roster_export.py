"""Writing a roster: the erasures, then each person with their samples, then each account.

A record is a frame of JSON. A person's is followed by a frame for each of their samples' originals, and by the two of
its analysis, so that a device with the same model need not analyse it again. Cases stay where they were judged.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from appliance.bank import pairing, roster_file
from appliance.disk import replacing
from appliance.samples import edits_to_json
from appliance.store import audit, samples
from appliance.store.bank import accounts, devices, roster_ids
from appliance.store.database import Store, Transaction
from appliance.work.export import device_key
from scanner.errors import UsageError


def _frame(**record: object) -> bytes:
    return json.dumps(record).encode()


def _sample_record(db: Transaction, sample: samples.StoredSample) -> dict[str, object]:
    return {
        **{name: getattr(sample, name) for name in ("kind", "script", "synthetic", "model", "source")},
        "uids": roster_ids.of_record(db, "samples", sample.id),
        "pages": list(map(asdict, sample.pages)),
        "edits": edits_to_json(sample.edits),
        "provenance": asdict(sample.provenance),
        "files": [file["name"] for file in sample.files],
    }


def _person_frames(db: Transaction, person_id: int) -> Iterator[bytes]:
    (person,) = db.rows("SELECT name, reference, renames, last_used FROM people WHERE id = ?", person_id)
    enrolled = samples.enrolled(db, person_id)
    uids, described = roster_ids.of_record(db, "people", person_id), [_sample_record(db, each) for each in enrolled]
    yield _frame(record="person", uids=uids, samples=described, **person)
    for sample in enrolled:
        yield from (original.content for original in samples.originals(db, sample.id))
        yield samples.profile(db, sample.id) or b""
        yield samples.words(db, sample.id) or b""


def _account_frame(db: Transaction, account_id: int) -> bytes:
    (account,) = db.rows("SELECT number, changed FROM accounts WHERE id = ?", account_id)
    changes = accounts.changes(db, account_id)
    signatories = [
        {"uids": roster_ids.of_record(db, "people", person_id), "removed": count}
        for person_id, count in changes.removals.items()
    ]
    uids = roster_ids.of_record(db, "accounts", account_id)
    return _frame(record="account", uids=uids, states=changes.states, signatories=signatories, **account)


def _frames(db: Transaction, tally: Counter[str]) -> Iterator[bytes]:
    erased = [(each.kind, each.uid) for each in roster_ids.tombstones(db) if not each.expired]
    person_ids, account_ids = (db.column(f"SELECT id FROM {table} ORDER BY id") for table in ("people", "accounts"))
    tally.update(people=len(person_ids), accounts=len(account_ids), erasures=len(erased))
    yield _frame(record="erasures", erased=erased)
    for person_id in person_ids:
        yield from _person_frames(db, person_id)
    for account_id in account_ids:
        yield _account_frame(db, account_id)


def export_roster(store: Store, actor: str, path: Path) -> Counter[str]:
    """Write a roster for the paired devices. Returns how many people, accounts, erasures and devices it is of."""
    if path.is_file() and path.stat().st_size and not roster_file.is_roster(path):
        raise UsageError("{path} exists and is not a roster. Name another file.", path=path)
    with store.writing() as db:
        roster_ids.store_own_ids(db)
        paired = devices.paired(db)
    recipients, signer = [pairing.this_device(store), *paired], device_key(store)
    tally = Counter(devices=len(paired))
    with replacing(path) as draft, draft.open("wb") as file, store.reading() as db:
        roster_file.write(file, _frames(db, tally), signer, recipients)
    with store.writing() as db:
        audit.record(db, actor, "roster.exported", devices=[each.fingerprint for each in paired])
    return tally
