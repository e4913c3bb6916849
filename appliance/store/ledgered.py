"""The store as it is used: each write is followed into the ledger before it is acknowledged."""

import fcntl
import logging
from pathlib import Path

from appliance.store import audit, ledger_facts, revocations
from appliance.store.bank.roster_ids import Tombstone
from appliance.store.database import Store, StoreDamaged, StoreFault, faults_explained, hold, transaction
from appliance.store.keys import Keys
from appliance.store.ledger import Fact, Ledger

log = logging.getLogger(__name__)

_WATCH_TOMBSTONES = """
    CREATE TEMP TABLE new_tombstones (uid, kind, expired);
    CREATE TEMP TRIGGER buried AFTER INSERT ON main.roster_ids WHEN new.record_id IS NULL
    BEGIN INSERT INTO new_tombstones VALUES (new.uid, new.kind, new.expired); END;
"""
"""A roster can bring a tombstone without an audit entry, so the writer's connection keeps its own list of them."""


class LedgeredStore(Store):
    def __init__(self, data: Path, key: bytes) -> None:
        super().__init__(data, key)
        self._ledger = Ledger(data, key)
        self._followed: int | None = None
        """The ledger has the facts of the audit entries up to this one. It is None until that has been looked up."""
        self._issued: list[Fact] = []
        try:
            with faults_explained():
                self._writer.executescript(_WATCH_TOMBSTONES)
            self._committed()
        except BaseException:
            self.close()
            raise

    def _committed(self) -> None:
        try:
            with hold(self.data, "ledger", fcntl.LOCK_EX):
                try:
                    self._update_ledger()
                except StoreDamaged:
                    self._update_ledger()  # If the ledger was at fault it has been removed, and is now made again.
        except (StoreFault, OSError) as error:
            # The write itself is saved, so it must not be reported as failed.
            log.error("The ledger is behind the store, and will catch up at the next write. %s", error)

    def _update_ledger(self) -> None:
        if self._followed is None or not self._ledger.path.exists():
            self._catch_up()
        else:
            self._follow(self._followed)

    def _catch_up(self) -> None:
        keys = Keys.of(self.data)
        with transaction(self._writer, "BEGIN") as db:
            followed = ledger_facts.followed_to(db, self._ledger)
            facts = list(ledger_facts.all_since(db, followed or 0, keys))
            length, position = audit.length(db), ledger_facts.position(db)
        if followed is not None:
            self._ledger.note([*facts, position], are_current=True)
            self._followed = length
            return
        # An older copy of the file has been put back by hand, or its last writes were lost.
        self._ledger.note(facts)
        with transaction(self._writer, "BEGIN IMMEDIATE") as db:
            audit.record(db, revocations.RESTORE, "store.older")
            revocations.repeat(db, self._ledger)
        self._follow(length)
        self.scrub()

    def _follow(self, followed: int) -> None:
        with transaction(self._writer, "BEGIN") as db:
            facts = list(ledger_facts.logged_since(db, followed, Keys.of(self.data)))
            facts += [ledger_facts.of_tombstone(Tombstone(*row)) for row in db.execute("SELECT * FROM new_tombstones")]
            length, issued = audit.length(db), ledger_facts.issued(db)
            if facts or issued != self._issued:
                self._ledger.note([*facts, *issued, ledger_facts.position(db)], are_current=True)
                db.run("DELETE FROM new_tombstones")
        self._followed, self._issued = length, issued
