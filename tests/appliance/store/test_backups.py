import io
import json
import shutil
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from appliance.cli import main
from appliance.settings import BackupSettings
from appliance.store import audit, backup, backup_file, backup_schedule, erasure, keys, people, samples, users, vault
from appliance.store.bank import accounts, devices
from appliance.store.database import Conflict, StoreDamaged, StoreFault, connect
from tests.appliance.store.records import add_case, add_person
from tests.appliance.store.test_keys import names
from tests.appliance.test_release_0_2 import FACTS, LAYLA, RELEASE, copy_of_store


def restore(path, data):
    return backup.restore(path, data, "root", vault.keys_at_hand(), None, True)


def actions(store, count):
    with store.reading() as db:
        return [entry.action for entry in audit.latest(db, count)]


def test_what_release_0_2_revoked_stays_revoked(data):
    """These are the rows and entries that it wrote. It kept no ledger and no tombstone."""
    copy_of_store(data)
    wrapped, code = keys.Keys.of(data), keys.recovery_code(keys.new_recovery_code())
    key = wrapped.unlock(next(vault.keys_at_hand()))
    with closing(connect(data / "store.db", key)) as db:
        sample_id = db.value("SELECT min(id) FROM samples WHERE person_id = ?", LAYLA)
        db.run("UPDATE samples SET enrolled = 0 WHERE id = ?", sample_id)
        audit.record(db, "Root", "sample.withdrawn", person_id=LAYLA, sample=sample_id)
        db.run("DELETE FROM people WHERE id = 1")
        audit.record(db, "Root", "case.erased", 1)
        audit.record(db, "Root", "person.erased", person_id=1)
        users.remove(db, "Root", "Eve")
        users.remove_token(db, "Root", "till 3")
        audit.record(db, "Root", "key.changed", slot="recovery")
    wrapped.wrap(key, code)
    wrapped.save(data)
    for _ in range(2):
        assert restore(RELEASE / "store.backup", data) == backup.Restored([], [], False)
        with vault.unlock(data, code) as store, store.reading() as db:
            assert [each.name for each in users.everyone(db)] == ["Carl", "Root"] and not users.tokens(db)
            assert [each.id for each in people.search(db)] == [LAYLA] and not samples.get(db, sample_id).enrolled
            audit.verify(db, FACTS["head"])
        assert not keys.Keys.of(data).unwrap(keys.recovery_code(FACTS["recovery_code"]))
        (data / "store.db").unlink()


def test_another_device_lists_the_users_and_tokens_that_come(data, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO(FACTS["recovery_code"]))
    assert main(["restore", str(RELEASE / "store.backup"), "--recovery-code"]) == 0
    listed = capsys.readouterr().out.splitlines()[2:]
    assert listed == ["Carl\tclerk", "Eve\texaminer", "Root\tadministrator", "token:till 3\texaminer"]


def test_a_new_device_learns_of_erasures_from_each_backup(store, tmp_path):
    bob, monday, tuesday = add_person(store, "Bob"), tmp_path / "monday", tmp_path / "tuesday"
    old_code = vault.issue_recovery_code(store, "root")
    backup.back_up(store, "root", monday)
    erasure.erase_person(store, "root", bob)
    add_person(store, "Ann")
    code = vault.issue_recovery_code(store, "root")
    backup.back_up(store, "root", tuesday)
    for path, expected in ((monday, ["Bob"]), (tuesday, ["Ann"]), (monday, [])):
        restore(path, tmp_path / "new")
        assert names(tmp_path / "new") == expected
    wrapped = keys.Keys.of(tmp_path / "new")
    assert wrapped.unwrap(keys.recovery_code(code)) and not wrapped.unwrap(keys.recovery_code(old_code))


def test_a_new_device_passes_over_the_numbers_that_the_old_one_may_have_given_out(store, tmp_path):
    backup.back_up(store, "root", tmp_path / "copy")
    restore(tmp_path / "copy", tmp_path / "new")
    with vault.open_unattended(tmp_path / "new") as new:
        assert add_case(new, 1) == add_person(new, "Ann") == backup.UNKNOWN_IDS + 1


def test_a_demotion_an_unpairing_and_a_narrowed_mandate_stand(store, data, tmp_path):
    signatories = [add_person(store, name) for name in ("Ann", "Bob")]
    with store.writing() as db:
        for name in ("Root", "Eve"):
            users.add(db, "root", name, "administrator", "hash")
        devices.add(db, "root", devices.Device("stolen", "Harbour", b"\x01", b"\x02"))
        account_id = accounts.open_for(db, "root", "7", "all", signatories).id
    backup.back_up(store, "root", tmp_path / "copy")
    with store.writing() as db:
        users.change(db, "root", "Eve", "clerk")
        devices.remove(db, "root", "stolen")
        accounts.remove_signatory(db, "root", account_id, signatories[1])
    store.close()
    (data / "store.db").write_bytes(b"")
    restore(tmp_path / "copy", data)
    with vault.open_unattended(data) as restored, restored.reading() as db:
        account = accounts.get(db, account_id)
        assert users.named(db, "Eve").role == "clerk" and devices.paired(db) == []
        assert [each.name for each in account.signatories] == ["Ann"] and account.incomplete


def test_a_replaced_key_stays_replaced_and_the_new_one_opens_old_backups(store, data, tmp_path):
    backup.back_up(store, "root", tmp_path / "copy")
    stolen = keys.read_key_file(tmp_path / "key")
    (tmp_path / "key").unlink()
    vault.guard_with(store, keys.ensure_key_file(tmp_path / "key"), "root")
    store.close()
    restore(tmp_path / "copy", data)
    assert names(data) == [] and not keys.Keys.of(data).unwrap(stolen)


def test_an_older_file_that_is_put_back_by_hand_revives_nobody(data):
    with vault.open_unattended(data) as store:
        bob = add_person(store, "Bob")
    older = (data / "store.db").read_bytes()
    with vault.open_unattended(data) as store:
        erasure.erase_person(store, "root", bob)
    (data / "store.db").write_bytes(older)
    assert names(data) == []


def test_the_ledger_names_no_customer_and_is_made_again_if_damaged(store, data, tmp_path):
    person_id = add_person(store, "Zebedee", reference="ACCOUNT-77")
    add_case(store, 1, person_id=person_id, reference="LOAN-7")
    backup.back_up(store, "root", tmp_path / "copy")
    (ledger,) = data.glob("ledger-*")
    ledger.write_bytes(bytes(8192))
    erasure.erase_person(store, "root", person_id)
    with closing(connect(ledger, store.key)) as db:
        kept = json.dumps(db.rows("SELECT * FROM ledger")).casefold()
    assert "tombstone" in kept and not any(word in kept for word in ("zebedee", "account-77", "loan-7"))
    store.close()
    (data / "store.db").unlink()
    restore(tmp_path / "copy", data)
    assert names(data) == []


@pytest.mark.parametrize("lose", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_lost_store_is_not_made_anew(store, data, tmp_path, capsys, lose):
    add_person(store, "Ann")
    backup.back_up(store, "root", copy := tmp_path / "copy")
    store.close()
    lose(data / "store.db")
    assert main(["backup", str(copy)]) == main(["person", "list"]) == 1
    assert capsys.readouterr().err.count("store.db, is missing or empty. Restore a backup.") == 2
    assert main(["restore", str(copy)]) == 0 and names(data) == ["Ann"]


@pytest.mark.parametrize(
    "slots",
    [
        {"file": {"wrapped": "00" * 40}},
        {"file": {"salt": "no hex", "wrapped": "00" * 40}},
        {"file": {"salt": "00" * 16, "wrapped": "00"}},
        {"passphrase": {"salt": "00" * 16, "wrapped": "00" * 40, "cost": {"time_cost": 3}}},
        {"file": None},
        [],
    ],
)
def test_damaged_keys_are_an_error_with_a_remedy(store, data, slots):
    (data / "keys.json").write_text(json.dumps({"format": 1, "slots": slots}))
    with pytest.raises(StoreDamaged, match=r"keys\.json is damaged\. Restore a backup"):
        vault.open_unattended(data)


def test_a_backup_mends_lost_keys_and_leaves_newer_data_and_the_newer_code(store, data, tmp_path):
    vault.issue_recovery_code(store, "root")
    backup.back_up(store, "root", tmp_path / "copy")
    add_person(store, "Ann")
    code = keys.recovery_code(vault.issue_recovery_code(store, "root"))
    store.close()
    (data / "keys.json").write_text("{")
    assert main(["restore", str(tmp_path / "copy")]) == 0
    assert names(data) == ["Ann"] and keys.Keys.of(data).unwrap(code)


def test_an_erased_case_and_account_stay_erased_over_a_lost_store(store, data, tmp_path):
    person_id, erased, kept = add_person(store, "Ann"), add_case(store, 1), add_case(store, 2)
    with store.writing() as db:
        account_id = accounts.open_for(db, "root", "7", "any", [person_id]).id
    backup.back_up(store, "root", tmp_path / "copy")
    erasure.erase_case(store, "root", erased)
    erasure.erase_account(store, "root", account_id)
    store.close()
    (data / "store.db").unlink()
    restore(tmp_path / "copy", data)
    with vault.open_unattended(data) as restored, restored.reading() as db:
        assert db.column("SELECT id FROM cases") == [kept] and accounts.search(db) == []


def test_a_backup_replaces_only_an_earlier_one_of_its_own_store(store, data, tmp_path):
    monday, tuesday = tmp_path / "monday", tmp_path / "tuesday"
    for path in (monday, monday, tuesday):
        backup.back_up(store, "root", path)
        add_case(store, 1), add_case(store, 2), add_case(store, 3)
    whole = tuesday.read_bytes()
    with vault.open_unattended(tmp_path / "other") as other, pytest.raises(Conflict, match="another store"):
        backup.back_up(other, "root", tuesday)
    store.close()
    restore(monday, data)
    with vault.open_unattended(data) as restored, pytest.raises(Conflict, match="longer audit log"):
        backup.back_up(restored, "root", tuesday)
    assert tuesday.read_bytes() == whole


def test_a_backup_that_does_not_read_back_is_a_recorded_failure(store, tmp_path, monkeypatch):
    def spoil(path):
        with path.open("r+b") as file:
            file.seek(9000)
            file.write(b"????")

    stick = tmp_path / "media/stick"
    for draft in (".copy.abcd1234", ".other.abcd1234.samehand-draft"):
        (stick / draft).touch()
    backup.back_up(store, "root", stick / "copy")
    whole = (stick / "copy").read_bytes()
    monkeypatch.setattr(backup_file, "drop_from_cache", spoil)
    with pytest.raises(StoreFault, match="read back"):
        backup.back_up(store, "root", stick / "copy")
    assert actions(store, 3) == ["backup.failed", "backup.made"]
    assert [path.read_bytes() for path in stick.iterdir()] == [whole]
    with store.reading() as db:
        assert "failed" in backup_schedule.check(db, BackupSettings()).text


def test_settings_that_would_stop_the_service_are_not_restored(store, data, tmp_path):
    (data / "settings.toml").write_text("[counter")
    backup.back_up(store, "root", tmp_path / "copy")
    assert restore(tmp_path / "copy", tmp_path / "new").has_unusable_settings
    assert [path.name for path in (tmp_path / "new").glob("settings*")] == ["settings.toml.unusable"]


def test_scheduled_backups_go_only_to_a_chosen_stick_and_the_oldest_make_way(store, tmp_path):
    stick, settings = tmp_path / "media/stick", BackupSettings(keep=2)
    backup_schedule.run_if_due(store, settings)
    assert list(stick.iterdir()) == []
    backup_schedule.choose_stick(store, "root", settings)
    (folder,) = stick.iterdir()
    shutil.copy(next(folder.iterdir()), folder / "kept by hand.backup")
    for expected in (["000001", "000002"], ["000002", "000003"]):
        newest = max(folder.glob("0*"))
        newest.rename(folder / f"{newest.name[:6]}-{datetime.now(UTC) - timedelta(1):%Y%m%dT%H%M%SZ}.backup")
        for _ in range(2):
            backup_schedule.run_if_due(store, settings)
        assert sorted(path.name[:6] for path in folder.iterdir()) == [*expected, "kept b"]


def test_the_check_warns_of_no_backup_and_of_an_old_one(store, tmp_path):
    def state():
        with store.reading() as db:
            return backup_schedule.check(db, BackupSettings()).state

    assert state() == "warning"
    backup.back_up(store, "root", tmp_path / "copy")
    assert state() == "ok"
    with store.writing() as db:
        db.set_meta(backup_file.MADE, (datetime.now(UTC) - timedelta(8)).isoformat())
    assert state() == "warning"
