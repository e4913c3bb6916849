"""Seeded random histories of one device, checked after every step against a plain model of what it should hold.

This runs in a process of its own, because it forks in order to kill. It prints how often each step was taken, as JSON.
"""

import json
import os
import random
import shutil
import signal
import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from appliance.bank import pairing
from appliance.bank.roster_export import export_roster
from appliance.bank.roster_import import import_roster
from appliance.store import audit, backup, erasure, keys, people, samples, users, vault
from appliance.store.bank import accounts, devices
from appliance.store.database import StoreDamaged
from tests.appliance.store.records import add_case, sample

DISK_CALLS = {"execute", "executescript", "close", "fsync", "replace", "rename", "unlink", "rmdir", "truncate"}
RECORDS = {
    "person": "SELECT name, id FROM people",
    "sample": "SELECT name, sample_id FROM originals JOIN samples ON samples.id = sample_id WHERE enrolled",
    "case": "SELECT reference, id FROM cases",
    "account": "SELECT number, id FROM accounts",
}
ACCESS = {
    "user": "SELECT name, 0 FROM users WHERE name != 'root'",
    "token": "SELECT name, 0 FROM tokens",
    "password": "SELECT password, 0 FROM users WHERE name = 'root'",
}


class Thing(NamedTuple):
    kind: str
    name: str
    """The name of whatever belongs to a person begins with theirs and a slash."""

    @property
    def owner(self):
        return Thing("person", self.name.partition("/")[0])


def killed_at(call_number, work):
    """Do the work in a child that is killed just before its nth call that reaches the disk. Returns whether it was."""

    def count(frame, event, function):
        nonlocal call_number
        if event == "c_call" and function.__name__ in DISK_CALLS and (call_number := call_number - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)

    if not (child := os.fork()):
        try:
            work(partial(sys.setprofile, count))
            os._exit(0)
        finally:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    status = os.waitpid(child, 0)[1]
    assert status in (0, signal.SIGKILL)
    return bool(status)


def enrol(store, name):
    with store.writing() as db:
        person_id = people.add(db, "clerk", name)
        for number in (1, 2):
            samples.add(db, "clerk", sample(number, 200, f"{name}/{number}"), person_id)
    return person_id


def enrolment_of(name):
    return {Thing("person", name), Thing("sample", f"{name}/1"), Thing("sample", f"{name}/2")}


def in_a_write(change, *arguments):
    def write(store):
        with store.writing() as db:
            change(db, "root", *arguments)

    return write


class History:
    """Each step returns what to do to the store, what that adds, and what it takes away for ever."""

    def __init__(self, folder, seed):
        self.chance, self.folder, self.data = random.Random(seed), folder, folder / "data"
        self.present, self.gone = {Thing("password", "first")}, set()
        self.ids, self.holders, self.backups, self.codes, self.rosters = {}, {}, {}, [], []
        self.steps = Counter()
        with vault.open_unattended(self.data) as store, vault.open_unattended(folder / "other") as other:
            in_a_write(users.add, "root", "administrator", "first")(store)
            in_a_write(devices.add, pairing.this_device(other))(store)
            in_a_write(devices.add, pairing.this_device(store))(other)
            self.codes.append(vault.issue_recovery_code(store, "root"))
            ids = {name: enrol(other, name) for name in ("Afar", "Away", "Abroad")}
            for erased in ((), ("Away",)):
                for name in erased:
                    erasure.erase_person(other, "root", ids.pop(name))
                export_roster(other, "root", path := folder / f"{len(erased)}.roster")
                self.rosters.append((path, set().union(*map(enrolment_of, ids)), {Thing("person", n) for n in erased}))

    def new_name(self):
        return f"n{self.steps.total()}"

    def any_of(self, *kinds, ending=""):
        return self.chance.choice(sorted(t for t in self.present if t.kind in kinds and t.name.endswith(ending)))

    def enrol(self):
        return partial(enrol, name=self.new_name()), enrolment_of(self.new_name()), set()

    def compare(self):
        person = self.any_of("person")
        case = Thing("case", f"{person.name}/{self.new_name()}")
        return partial(add_case, seed=1, person_id=self.ids[person], reference=case.name, size=200), {case}, set()

    def open_account(self):
        person = self.any_of("person")
        account = Thing("account", f"{person.name}/{self.new_name()}")
        return in_a_write(accounts.open_for, account.name, "any", [self.ids[person]]), {account}, set()

    def erase(self):
        thing = self.any_of("person", "case", "account")
        erase = getattr(erasure, f"erase_{thing.kind}")
        return lambda store: erase(store, "root", self.ids[thing]), set(), {thing}

    def withdraw(self):
        thing = self.any_of("sample", ending="/2")
        write = in_a_write(lambda db, actor: samples.withdraw(db, actor, samples.get(db, self.ids[thing])))
        return write, set(), {thing}

    def grant(self):
        name = self.new_name()
        if self.chance.random() < 0.5:
            return in_a_write(users.add, name, "administrator", "hash"), {Thing("user", name)}, set()
        return in_a_write(users.add_token, name, "clerk"), {Thing("token", name)}, set()

    def revoke(self):
        thing, name = self.any_of(*ACCESS), self.new_name()
        if thing.kind == "password":
            return in_a_write(users.change, "root", None, name), {Thing("password", name)}, {thing}
        return in_a_write(users.remove if thing.kind == "user" else users.remove_token, thing.name), set(), {thing}

    def import_roster(self):
        path, carried, erased = self.chance.choice(self.rosters)
        return lambda store: import_roster(store, "root", path), carried, erased

    def renew_code(self):
        return lambda store: self.codes.append(vault.issue_recovery_code(store, "root")), set(), set()

    def back_up(self):
        self.backups[path := self.folder / f"{self.new_name()}.backup"] = self.present
        return lambda store: backup.back_up(store, "root", path), set(), set()

    def without_gone(self, things, gone):
        return {thing for thing in things if thing not in gone and thing.owner not in gone}

    def observe(self):
        with vault.open_unattended(self.data) as store, store.reading() as db:
            queries = (RECORDS | ACCESS).items()
            self.ids = {Thing(kind, name): number for kind, query in queries for name, number in db.execute(query)}
        for thing, number in self.ids.items():
            assert not number or self.holders.setdefault((thing.kind, number), thing) == thing, "An id was used twice."
        wrapped = vault.keys_of(self.data)
        assert [code for code in self.codes if wrapped.unwrap(keys.recovery_code(code))] == self.codes[-1:]
        assert not [*self.data.glob(".*"), *self.data.glob("incoming")]
        return set(self.ids)

    def settle(self, expected, gone, was_killed):
        """Work that was killed may have been done or not, but never in part."""
        observed = self.observe()
        if not (was_killed and observed == self.present):
            assert observed == expected, (observed - expected, expected - observed)
            self.present, self.gone = expected, gone

    def change(self, step, kills):
        try:
            change, added, removed = getattr(self, step)()
        except IndexError:  # There is nothing to choose from yet.
            return

        def work(begin=lambda: None):
            with vault.open_unattended(self.data) as store:
                begin()
                change(store)

        kills = kills and step != "renew_code"  # The child could not tell what the new code is.
        was_killed = kills and killed_at(self.chance.randrange(60 if step != "back_up" else 150), work)
        if not kills or (was_killed and step == "import_roster"):  # An import goes record by record, and is run again.
            work()
        self.steps.update([step, *["killed"] * was_killed])
        gone = self.gone | removed
        self.settle(self.without_gone(self.present | added, gone), gone, was_killed and step != "import_roster")

    def damage(self):
        database, how = self.data / "store.db", self.chance.choice(["delete", "empty", "head", "pages", "cut", "keys"])
        content = database.read_bytes()
        if how in ("delete", "keys"):
            (database if how == "delete" else self.data / "keys.json").unlink()
        else:
            kept = {"empty": b"", "head": bytes(99) + content[99:], "cut": content[:20_000]}
            database.write_bytes(kept.get(how, content[:8192] + self.chance.randbytes(len(content) - 8192)))
        with suppress(StoreDamaged), vault.open_unattended(self.data) as store, store.reading() as db:
            audit.verify_content(db)
            raise AssertionError(f"The damage went unnoticed: {how}")
        self.steps["damage"] += 1

    def restore(self, kills, damages):
        if not (whole := [path for path in self.backups if path.exists()]):
            return
        path = self.chance.choice(whole)
        if damages:
            self.damage()

        def work(begin=lambda: None):
            begin()
            backup.restore(path, self.data, "root", vault.keys_at_hand(), None, True)

        was_killed = kills and killed_at(self.chance.randrange(500), work)
        if not kills or (was_killed and damages):
            work()
        self.steps.update(["restore", *["killed"] * was_killed])
        access = {thing for thing in self.present if thing.kind in ACCESS}
        records = {thing for thing in self.backups[path] if thing.kind in RECORDS}
        self.settle(access | self.without_gone(records, self.gone), self.gone, was_killed and not damages)

    def live(self, length):
        weights = {"enrol": 3, "compare": 3, "open_account": 1, "erase": 3, "withdraw": 1, "grant": 2, "revoke": 2}
        weights |= {"import_roster": 1, "renew_code": 1, "back_up": 3, "restore": 3}
        for step in self.chance.choices(list(weights), list(weights.values()), k=length):
            kills = self.chance.random() < 0.25
            if step == "restore":
                self.restore(kills, self.chance.random() < 0.4)
            else:
                self.change(step, kills)
        with vault.open_unattended(self.data) as store, store.reading() as db:
            audit.verify(db)
            audit.verify_content(db)
        return self.steps


def restores_cut_short(folder):
    """Kill a restore before each step that changes a file. The old store has writes that are only in its log."""

    def whole_state(data):
        with vault.open_unattended(data) as store, store.reading() as db:
            audit.verify(db)
            assert not [*data.glob(".*"), *data.glob("incoming")]
            return f"{db.column('SELECT name FROM people')} {(data / 'settings.toml').read_text()}"

    def fill(name, begin=lambda: None):
        store = vault.open_unattended(folder / name)
        (folder / name / "settings.toml").write_text(f"# {name}")
        enrol(store, name)
        begin()
        return store

    def restore(begin):
        begin()
        backup.restore(folder / "copy", folder / "data", "root", vault.keys_at_hand(), None, True)

    with fill("new") as store:
        backup.back_up(store, "root", folder / "copy")
    killed_at(0, lambda begin: fill("old", begin).close())
    assert (folder / "old/store.db-wal").stat().st_size
    DISK_CALLS.intersection_update({"replace", "rename", "unlink", "rmdir"})
    states = []
    for call_number in range(100):
        shutil.copytree(folder / "old", folder / "data", ignore=shutil.ignore_patterns("reserve"))
        was_killed = killed_at(call_number, restore)
        states.append(whole_state(folder / "data"))
        shutil.rmtree(folder / "data")
        if not was_killed:
            return states
    raise AssertionError("The restore never ended.")


def lived(folder, seeds):
    steps = Counter()
    for seed in range(seeds):
        print(f"Seed {seed}", file=sys.stderr)
        steps += History(folder / str(seed), seed).live(60)
        shutil.rmtree(folder / str(seed))
    return steps


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print(json.dumps({"steps": lived(folder, int(sys.argv[2])), "cut_short": restores_cut_short(folder)}))
