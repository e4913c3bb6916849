"""Merging a roster into the store. Importing one twice, or an older one after a newer, changes nothing.

Each record is merged in a transaction of its own, so the counter goes on working and a kill loses only time.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from appliance.bank import pairing, roster_file
from appliance.samples import Extraction, Original, PageRecord, Provenance, Sample, edits_from_json
from appliance.store import audit, erasure, people, samples
from appliance.store.bank import accounts, devices, roster_ids
from appliance.store.bank.roster_ids import Table, Tombstone
from appliance.store.database import Conflict, Store, Transaction
from appliance.work import enrolment
from appliance.work.service import update_gallery

Record = dict[str, Any]


@dataclass
class Merged:
    """What an import changed."""

    counts: Counter[str] = field(default_factory=Counter)
    """These are of the new `people` and `samples`, the new or changed `accounts`, and the `erasures` carried out."""
    conflicts: list[Conflict] = field(default_factory=list)
    """These are the people who were left out or not renamed, because their reference belongs to another name here."""


class CarriedSample(NamedTuple):
    uids: list[str]
    sample: Sample


def _carried_sample(record: Record, frames: Iterator[bytes]) -> CarriedSample:
    originals = tuple(Original(name, next(frames)) for name in record["files"])
    profile, words = islice(frames, 2)
    # A sample that the other device's model refused is analysed afresh here.
    model = record["model"] if profile else ""
    pages = tuple(PageRecord(**page) for page in record["pages"])
    extraction = Extraction(record["kind"], record["script"], record["synthetic"], model, pages, profile, words or None)
    edits, provenance = edits_from_json(record["edits"]), Provenance(**record["provenance"])
    return CarriedSample(record["uids"], Sample(originals, extraction, edits, provenance, record["source"]))


class _Merge:
    def __init__(self, actor: str) -> None:
        self._actor = actor
        self.merged = Merged()

    def erase(self, db: Transaction, table: Table, uids: list[str]) -> None:
        """Erase the record that has any of these ids, if there is one, and keep them all as tombstones."""
        if record_id := roster_ids.record_of(db, table, uids):
            if table == "samples":
                enrolment.put_out_of_use(db, self._actor, samples.get(db, record_id))
            else:
                (erasure.delete_person if table == "people" else erasure.delete_account)(db, self._actor, record_id)
            self.merged.counts["erasures"] += 1
        for uid in uids:
            roster_ids.put(db, Tombstone(uid, table, None))

    def _is_buried(self, db: Transaction, table: Table, uids: list[str], last_used: str = "") -> bool:
        """Tell whether a record must stay out. One that only expired here comes back once it is used elsewhere."""
        tombstones = roster_ids.tombstones_among(db, uids)
        if any(not each.expired for each in tombstones):
            self.erase(db, table, uids)
            return True
        if any(last_used <= (each.expired or "") for each in tombstones):
            return True
        for each in tombstones:
            roster_ids.remove(db, each)
        return False

    def _same_person(self, db: Transaction, record: Record, carried: list[CarriedSample]) -> int | None:
        """Someone who was enrolled on both devices is known by their reference or, without one, by a shared file."""
        if person_id := roster_ids.record_of(db, "people", record["uids"]):
            return person_id
        if record["reference"]:
            return people.find(db, record["name"], record["reference"])
        digests = (original.sha256 for each in carried for original in each.sample.originals)
        return people.namesake_holding(db, record["name"], digests)

    def _add_samples(self, db: Transaction, person_id: int, carried: list[CarriedSample]) -> None:
        held = {each.digests: each.id for each in samples.enrolled(db, person_id)}
        count_before = len(held)
        for uids, sample in carried:
            if self._is_buried(db, "samples", uids):
                continue
            if not (sample_id := roster_ids.record_of(db, "samples", uids) or held.get(sample.digests)):
                sample_id = held[sample.digests] = samples.add(db, self._actor, sample, person_id)
                audit.record(db, self._actor, "sample.enrolled", person_id=person_id, sample=sample_id)
            roster_ids.link(db, "samples", sample_id, uids)
        if added := len(held) - count_before:
            self.merged.counts["samples"] += added
            update_gallery(db, person_id)

    def _rename(self, db: Transaction, person_id: int, record: Record) -> None:
        """The name that has been changed more often wins. Of two changed as often, every device picks the same."""
        ours, count = people.get(db, person_id), record.get("renames", 0)
        if count and (count, record["name"], record["reference"]) > (
            people.renames(db, person_id),
            ours.name,
            ours.reference,
        ):
            try:
                enrolment.set_name(db, self._actor, person_id, record["name"], record["reference"], count)
            except Conflict as conflict:
                self.merged.conflicts.append(conflict.with_traceback(None))

    def person(self, db: Transaction, record: Record, carried: list[CarriedSample]) -> None:
        if self._is_buried(db, "people", record["uids"], record["last_used"]):
            return
        try:
            person_id = self._same_person(db, record, carried)
        except Conflict as conflict:
            self.merged.conflicts.append(conflict.with_traceback(None))
            return
        if not person_id:
            person_id = people.add_even_if_namesake(db, self._actor, record["name"], record["reference"])
            self.merged.counts["people"] += 1
        roster_ids.link(db, "people", person_id, record["uids"])
        self._rename(db, person_id, record)
        people.touch(db, person_id, record["last_used"])
        self._add_samples(db, person_id, carried)

    def account(self, db: Transaction, record: Record) -> None:
        if self._is_buried(db, "accounts", record["uids"], record["changed"]):
            return
        seats = [(roster_ids.record_of(db, "people", each["uids"]), each["removed"]) for each in record["signatories"]]
        removals = {person_id: count for person_id, count in seats if person_id}
        account_id = roster_ids.record_of(db, "accounts", record["uids"])
        if not (account_id or removals):
            return
        account_id = account_id or accounts.find(db, record["number"])
        account_id = account_id or accounts.add(db, self._actor, record["number"], "any")
        roster_ids.link(db, "accounts", account_id, record["uids"])
        theirs = accounts.Changes(record["states"], removals)
        self.merged.counts["accounts"] += accounts.merge(db, self._actor, account_id, theirs)
        # A mandate that has been confirmed here since it lost someone is newer than the roster's.
        is_confirmed = accounts.changes(db, account_id).states["incomplete"] > theirs.states["incomplete"]
        if not is_confirmed and any(not person_id and count % 2 == 0 for person_id, count in seats):
            accounts.mark_incomplete(db, self._actor, account_id)


def import_roster(store: Store, actor: str, path: Path) -> Merged:
    with store.reading() as db:
        paired = devices.paired(db)
    merge = _Merge(actor)
    with roster_file.opened(path, pairing.this_device(store), pairing.exchange_key(store), paired) as (sender, frames):
        with store.writing() as db:
            roster_ids.store_own_ids(db)
            audit.record(db, actor, "roster.imported", device=sender.fingerprint)
        for record in map(json.loads, frames):
            if record["record"] == "erasures":
                for table, uid in record["erased"]:
                    with store.writing() as db:
                        merge.erase(db, table, [uid])
            elif record["record"] == "person":
                carried = [_carried_sample(each, frames) for each in record["samples"]]
                with store.writing(sum(each.sample.size for each in carried)) as db:
                    merge.person(db, record, carried)
            else:
                with store.writing() as db:
                    merge.account(db, record)
    if merge.merged.counts["erasures"]:
        store.scrub()
    return merge.merged
