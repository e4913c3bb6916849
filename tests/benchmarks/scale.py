"""Lists, searches and ranking with 10,000 writers and 100,000 cases, beside a hundred: python -m tests.benchmarks.scale

Each writer has a generated line of text and a gallery entry of their own. The cases hold made-up files.
"""

import random
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from appliance.store import cases, people, samples
from appliance.work import enrolment
from appliance.work.service import Service
from models.gallery import entry_of
from models.systems import profile_from_bytes
from tests.appliance.rig import isolate, sheet, switched_on
from tests.appliance.store import records
from tests.benchmarks.speed import baseline_unit
from tests.webui.visitors import PASSWORD, add_users
from webui.app import create_app

SIZES = ((100, 100), (10_000, 100_000))
GIVEN = ("Amina", "Bruno", "Chen", "Dalia", "Emeka", "Farid", "Grace", "Hassan", "محمد", "ليلى")
PAGES = {
    "The queue": "/desk/",
    "All cases": "/desk/?status=",
    "Cases by name": "/desk/?status=&query=hassan",
    "Cases by a word that all have": "/desk/?status=&query=clerk",
    "One case by its reference": "/desk/?status=&query=cheque+77",
    "Concluded cases by name, of which there are none": "/desk/?status=concluded&query=hassan",
    "A case": "/desk/50",
    "People": "/people/",
    "People by one letter": "/kiosk/people?query=a",
    "A person": "/people/50",
    "The audit log": "/admin/audit",
}


def fill(store, written, writers, count):
    chance, noise = random.Random(writers), np.random.default_rng(writers)
    entries = [np.frombuffer(entry_of([profile_from_bytes(each.extraction.profile)]), "<f4") for each in written]
    with store.writing() as db:
        for number in range(db.value("SELECT count(*) FROM people"), writers):
            person_id = people.add(db, "clerk", f"{chance.choice(GIVEN)} {chance.randbytes(4).hex()}", f"A-{number}")
            sample, entry = written[number % len(written)], entries[number % len(written)]
            samples.add(db, "clerk", replace(sample, originals=records.sample(number, 200).originals), person_id)
            own = entry + noise.normal(0, entry.std() / 3, entry.shape)
            people.set_entries(db, person_id, {("text", "latin"): own.astype("<f4").tobytes()})
        known = dict(db.execute("SELECT person_id, id FROM samples WHERE enrolled"))
        for number in range(db.value("SELECT count(*) FROM cases"), count):
            person_id, answer = chance.randint(1, writers), records.answer(0.0 if number % 3 == 0 else 2.0)
            ids = [samples.add(db, "clerk", records.sample(number, 200)), known[person_id]]
            cases.add(db, "clerk", ids, answer, person_id, f"cheque {number}")
    store.scrub()


def milliseconds(work, *arguments):
    """The median CPU time of a few runs."""
    times = []
    for _ in range(7):
        started = time.process_time()
        work(*arguments)
        times.append(1000 * (time.process_time() - started))
    return statistics.median(times)


def measured(station, client, questioned):
    service = Service(station.service.store, station.settings)

    def show(path):
        assert client.get(path).status_code == 200

    def identify(fresh):
        if fresh:
            service.galleries.clear()
        assert len(enrolment.identify(service, "examiner", questioned).candidates) > 1

    return {name: milliseconds(show, path) for name, path in PAGES.items()} | {
        "Filing a case": milliseconds(records.add_case, service.store, 0, 2.0, 1),
        "Ranking, gallery in memory": milliseconds(identify, False),
        "Ranking, gallery read from the store": milliseconds(identify, True),
    }


def main():
    unit, columns = 1000 * baseline_unit(), []
    with (
        tempfile.TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as monkeypatch,
        switched_on(isolate(Path(folder), monkeypatch)) as station,
    ):
        add_users(station.service.store)
        client, service = create_app(station).test_client(), Service(station.service.store, station.settings)
        with client.session_transaction() as session:
            session["csrf"] = "token"
        client.post("/login", data={"csrf": "token", "name": "administrator", "password": PASSWORD})
        written = [service.extract_sample([sheet(writer, lines=1)], "text") for writer in range(1, 21)]
        for writers, count in SIZES:
            fill(service.store, written, writers, count)
            columns.append(measured(station, client, service.extract_sample([sheet(1, 1)], "text")))
    print(
        f"| CPU ms | {' | '.join(f'{writers:,} writers, {count:,} cases' for writers, count in SIZES)} |\n|---|---|---|"
    )
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:.1f}' for column in columns)} |")
    print(f"The target for ranking is 3 units, which is {3 * unit:.0f} ms here.")


if __name__ == "__main__":
    main()
