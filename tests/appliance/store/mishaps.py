"""Kills and a full disk, in a process of their own. Each prints what the store acknowledged, as JSON."""

import itertools
import json
import os
import random
import signal
import sys
import time
from collections import Counter
from contextlib import suppress

from appliance.settings import data_folder
from appliance.store import audit, cases, erasure, vault
from appliance.store.database import StoreFault
from tests.appliance.store.records import add_case, add_person, decrypted_pages, questioned_of, sample

SIZE = 20_000


def write_until_killed(turn, pipe):
    def tell(*words):
        os.write(pipe, json.dumps(words).encode() + b"\n")

    with vault.open_unattended(data_folder()) as store:
        tell("open", 0, 0)
        for seed in itertools.count(turn * 10_000):
            person_id = add_person(store, f"Person {seed}", seed) if seed % 3 == 0 else None
            tell("case", case_id := add_case(store, seed, person_id=person_id, size=SIZE), seed)
            with store.writing() as db:
                cases.add_note(db, "examiner", case_id, f"note {seed}")
            tell("note", case_id, seed)
            if seed % 2:
                tell("erasing", case_id, seed)
                erasure.erase_case(store, "administrator", case_id)
                tell("erased", case_id, seed)


def check(told):
    """`told` has the last word on each case."""
    with vault.open_unattended(data_folder()) as store, store.reading() as db:
        for word, case_id, seed in told:
            there = db.value("SELECT count(*) FROM cases WHERE id = ?", case_id)
            assert there == {"erased": 0, "erasing": there}.get(word, 1), (word, case_id)
            if there:
                assert questioned_of(db, case_id) == sample(seed, SIZE).originals[0].content
                assert word == "case" or cases.get(db, case_id).notes[0].text == f"note {seed}"


def kills(count):
    chance, told, last_words = random.Random(0), {}, Counter()
    for turn in range(count):
        ours, theirs = os.pipe()
        if not (child := os.fork()):
            try:
                write_until_killed(turn, theirs)
            finally:
                os._exit(1)
        os.close(theirs)
        with os.fdopen(ours) as pipe:
            # One kill in ten comes while the store is being made, opened or recovered.
            lines = [pipe.readline() for _ in range(chance.randint(1, 8) if turn % 10 else 0)]
            time.sleep(chance.uniform(0, 0.01))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            said = [json.loads(line) for line in lines + pipe.readlines()]
        last_words[said[-1][0] if said else "nothing"] += 1
        fresh = {words[1]: words for words in said[1:]}
        # Every other time it is left to the next writer to recover.
        if turn % 2:
            check(fresh.values())
        told |= fresh
    check(told.values())
    return {"cases": len(told), "last_words": last_words}


def fill_disk(ballast):
    """Take every free block, as another program might."""
    with ballast.open("ab", 0) as file:
        for size in (1 << 20, 4096):
            with suppress(OSError):
                while True:
                    file.write(bytes(size))


def full_disk():
    """The data folder must be a small file system."""
    ballast, kept, refusals = data_folder() / "ballast", {}, []
    with vault.open_unattended(data_folder()) as store:

        def until_refused(write):
            try:
                for seed in itertools.count(len(kept)):
                    write(seed)
            except StoreFault as fault:
                refusals.append(str(fault))

        def case(seed):
            kept[add_case(store, seed, size=300_000)] = seed

        def note(seed):
            with store.writing() as db:
                cases.add_note(db, "examiner", min(kept), "word")
                db.set_meta(f"filler {len(notes)}", bytes(200_000))
            notes.append(seed)

        notes = []
        large = add_person(store, "Zebedee")
        for seed in range(10):
            add_case(store, seed, person_id=large, size=3_000_000)
        until_refused(case)
        fill_disk(ballast)
        until_refused(note)
        assert notes, "There is room for small writes, such as that of signing in."
    fill_disk(ballast)
    with vault.open_unattended(data_folder()) as store:
        # This is more than the reserve holds.
        erasure.erase_person(store, "administrator", large)
        pages = decrypted_pages(store)
        assert b"Zebedee" not in pages and sample(9, 3_000_000).originals[0].content[-99:-67] not in pages
    ballast.unlink()
    with vault.open_unattended(data_folder()) as store:
        with store.writing() as db:
            assert sorted(db.column("SELECT id FROM cases")) == sorted(kept)
            assert len(cases.get(db, min(kept)).notes) == len(notes)
            for case_id, seed in kept.items():
                assert questioned_of(db, case_id) == sample(seed, 300_000).originals[0].content
            cases.add_note(db, "examiner", min(kept), "There is room again.")
        with store.reading() as db:
            return {
                "cases": len(kept),
                "refusals": refusals,
                "log": audit.verify(db)[0],
                "files": audit.verify_content(db),
            }


if __name__ == "__main__":
    print(json.dumps(kills(int(sys.argv[2])) if sys.argv[1] == "kills" else full_disk()))
