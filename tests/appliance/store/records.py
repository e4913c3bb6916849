"""Made-up records. The store never looks inside a profile, so these need no model."""

import os
import random
import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from unittest import mock

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from appliance.samples import Extraction, Original, PageRecord, Sample
from appliance.store import cases, people, samples
from appliance.store.database import DATABASE_FILE
from models.evidence.light import light_of
from models.evidence.ratio import Ratio
from models.evidence.result import Result


def sample(seed, size=2000, name="page.png"):
    extraction = Extraction("text", "latin", False, "model", (PageRecord(800, 600),), b"profile %d" % seed, b"words")
    return Sample((Original(name, random.Random(seed).randbytes(size)),), extraction)


def answer(log10_lr):
    ratio = Ratio(log10_lr, (log10_lr - 0.2, log10_lr + 0.2), {"style": log10_lr})
    return cases.Answer(Result(ratio, light_of(log10_lr), "model", "text", "latin-page"), ({}, {}))


def add_person(store, name, seed=0, reference=""):
    with store.writing() as db:
        person_id = people.add(db, "clerk", name, reference)
        samples.add(db, "clerk", sample(seed), person_id)
    return person_id


def add_case(store, seed, log10_lr=2.0, person_id=None, reference="", size=2000):
    questioned = sample(seed, size)
    with store.writing(questioned.size) as db:
        known = samples.enrolled(db, person_id)[0].id if person_id else samples.add(db, "clerk", sample(-1))
        ids = [samples.add(db, "clerk", questioned), known]
        return cases.add(db, "clerk", ids, answer(log10_lr), person_id, reference)


def questioned_of(db, case_id):
    return samples.originals(db, cases.sample_ids(db, case_id)[0])[0].content


def decrypted_pages(store):
    """Every page of the file, free ones included, as someone who has the key could read them."""
    raw = (store.data / DATABASE_FILE).read_bytes()
    pages = (raw[start + (16 if start == 0 else 0) : start + 4096] for start in range(0, len(raw), 4096))
    return b"".join(
        Cipher(algorithms.AES(store.key), modes.CBC(page[-80:-64])).decryptor().update(page[:-80]) for page in pages
    )


@contextmanager
def time_moved(monkeypatch, days):
    """Move the clock that the store reads."""

    class Moved(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + timedelta(days)

    with monkeypatch.context() as patch:
        for module in ("database", "erasure"):
            patch.setattr(f"appliance.store.{module}.datetime", Moved)
        yield


@contextmanager
def time_zone(name):
    """Put this process in another time zone."""
    try:
        with mock.patch.dict(os.environ, TZ=name):
            time.tzset()
            yield
    finally:
        time.tzset()
