import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from appliance.store import audit, vault
from tests.appliance.rig import isolated

MISHAPS = [sys.executable, "-m", "tests.appliance.store.mishaps"]
ROOT = Path(__file__).parents[3]


def test_two_hundred_kills_lose_nothing_that_was_acknowledged(data):
    outcome = json.loads(subprocess.check_output([*MISHAPS, "kills", "200"], cwd=ROOT))
    assert sum(outcome["last_words"].values()) == 200 and len(outcome["last_words"]) >= 3
    assert outcome["cases"] > 200
    with vault.open_unattended(data) as store, store.reading() as db:
        assert audit.verify(db)[0] > 600
        # No half-written case: each has both samples and an answer.
        count = db.value("SELECT count(*) FROM cases")
        assert (
            db.value("SELECT count(*) FROM case_samples") == 2 * db.value("SELECT count(*) FROM answers") == 2 * count
        )
        assert audit.verify_content(db) >= 2 * count


def test_a_full_disk_refuses_writes_loses_nothing_and_still_erases(data):
    data.mkdir()
    on_a_small_disk = 'mount -t tmpfs -o size=72m tmpfs "$SAMEHAND_DATA" && exec "$@"'
    private = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", on_a_small_disk, "sh"]
    outcome = json.loads(subprocess.check_output([*private, *MISHAPS, "full"], cwd=ROOT))
    assert outcome["cases"] >= 5 and outcome["files"] == 2 * outcome["cases"] < outcome["log"]
    assert len(outcome["refusals"]) == 2 and all("disk is full" in each for each in outcome["refusals"])


@pytest.fixture(scope="module")
def histories():
    """They run in memory. A kill loses nothing that was written, so waiting for a disk would show no more."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, isolated(Path(folder)):
        command = [sys.executable, "-m", "tests.appliance.store.histories", folder, "3"]
        return json.loads(subprocess.check_output(command, cwd=ROOT))


def test_random_histories_lose_nothing_revive_nothing_and_reuse_no_id(histories):
    assert len(histories["steps"]) == 13 and min(histories["steps"].values()) >= 3


def test_a_restore_that_is_cut_short_leaves_the_old_store_or_the_new_and_no_draft(histories):
    in_turn = [state for state, _ in itertools.groupby(histories["cut_short"])]
    assert in_turn == ["['old'] # old", "['new'] # new"] and len(histories["cut_short"]) > 10


def test_each_commit_is_synced(store):
    with store.reading() as db:
        assert (db.value("PRAGMA journal_mode"), int(db.value("PRAGMA synchronous"))) == ("wal", 2)
