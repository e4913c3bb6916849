import shutil
from pathlib import Path

import pytest

from appliance.store import audit, backup, cases, database, erasure, keys, people, vault
from appliance.store.database import Conflict, StoreFault
from appliance.store.keys import Locked
from scanner.errors import UnusableInput
from tests.appliance.store.records import add_case, add_person, questioned_of, sample

FIRST_RELEASE = Path(__file__).parent / "release-0.1.backup"
FIRST_RELEASE_CODE = "AAAA-BBBB-CCCC-DDDD-EEEE-FFFF-GGGG-HHHH"


def names(data):
    with vault.open_unattended(data) as store, store.reading() as db:
        audit.verify(db)
        return [each.name for each in people.search(db)]


def test_the_recovery_code_replaces_a_lost_key(data, tmp_path):
    with vault.open_unattended(data) as store:
        add_person(store, "Ann")
        code = vault.issue_recovery_code(store, "root")
    lost = keys.read_key_file(tmp_path / "key")
    (tmp_path / "key").unlink()
    with pytest.raises(Locked, match="recover"):
        vault.open_unattended(data)
    with pytest.raises(Locked):
        vault.unlock(data, keys.recovery_code(keys.new_recovery_code()))
    with vault.unlock(data, keys.recovery_code(code.lower().replace("-", " ").replace("o", "0"))) as store:
        vault.guard_with(store, keys.ensure_key_file(tmp_path / "key"), "root")
    assert names(data) == ["Ann"]
    with pytest.raises(Locked):
        vault.unlock(data, lost)


def test_the_packaged_appliance_makes_no_key_on_its_own_disk(data, tmp_path, monkeypatch):
    monkeypatch.delenv("SAMEHAND_KEY")
    monkeypatch.setenv("SAMEHAND_APPLIANCE", "1")
    with pytest.raises(Locked, match="set up"):
        vault.open_unattended(data)
    vault.create(data, vault.key_on_stick()).close()
    assert names(data) == []
    shutil.move(tmp_path / "media/stick", tmp_path / "pocket")
    with pytest.raises(Locked, match="USB key"):
        vault.open_unattended(data)


def test_a_backup_restores_on_another_machine_with_its_settings(store, data, tmp_path):
    case_id = add_case(store, 5, person_id=add_person(store, "Zebedee"))
    (data / "settings.toml").write_text("[counter]\nsite = 'Harbour'\n")
    code = keys.recovery_code(vault.issue_recovery_code(store, "root"))
    backup.back_up(store, "root", tmp_path / "copy")
    assert not any(word in (tmp_path / "copy").read_bytes() for word in (b"Zebedee", b"Harbour"))
    guard = keys.ensure_key_file(tmp_path / "new-key")
    with pytest.raises(Locked):
        backup.restore(tmp_path / "copy", tmp_path / "new", "root", [guard], None, False)
    backup.restore(tmp_path / "copy", tmp_path / "new", "root", [code], guard, False)
    with vault.unlock(tmp_path / "new", guard) as restored, restored.reading() as db:
        assert questioned_of(db, case_id) == sample(5).originals[0].content
    assert "Harbour" in (tmp_path / "new/settings.toml").read_text()


def test_restoring_brings_back_nobody_who_was_erased_since(data, tmp_path):
    with vault.open_unattended(data) as store:
        add_person(store, "Ann")
        erased = add_person(store, "Bob")
        backup.back_up(store, "root", tmp_path / "copy")
        erasure.erase_person(store, "root", erased)
        with pytest.raises(StoreFault, match="Stop it first"):
            backup.restore(tmp_path / "copy", data, "root", vault.keys_at_hand(), None, True)
    with pytest.raises(Conflict, match="--replace"):
        backup.restore(tmp_path / "copy", data, "root", vault.keys_at_hand(), None, False)
    backup.restore(tmp_path / "copy", data, "root", vault.keys_at_hand(), None, True)
    assert names(data) == ["Ann"]


@pytest.mark.parametrize("damage", [lambda whole: whole[:-100], lambda whole: whole[:9000] + b"????" + whole[9004:]])
def test_a_damaged_backup_changes_nothing(data, tmp_path, damage):
    with vault.open_unattended(data) as store:
        backup.back_up(store, "root", tmp_path / "copy")
        add_person(store, "Ann")
    (tmp_path / "copy").write_bytes(damage((tmp_path / "copy").read_bytes()))
    with pytest.raises(UnusableInput):
        backup.restore(tmp_path / "copy", data, "root", vault.keys_at_hand(), None, True)
    assert names(data) == ["Ann"]


def test_what_the_first_release_stored_still_opens(data, tmp_path):
    guard = keys.ensure_key_file(tmp_path / "key")
    backup.restore(FIRST_RELEASE, data, "root", [keys.recovery_code(FIRST_RELEASE_CODE)], guard, False)
    with vault.open_unattended(data) as store, store.reading() as db:
        case = cases.get(db, 1)
        assert (case.person, case.answer.result.log10_lr, case.conclusions[0].step) == ("ليلى حداد", 0.25, 2)
        assert questioned_of(db, 1) == sample(1).originals[0].content


def test_migrations_run_once_and_a_later_schema_is_left_alone(data, monkeypatch):
    with vault.open_unattended(data) as store:
        add_person(store, "Ann")
    with monkeypatch.context() as later:
        later.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, "UPDATE people SET name = name || '!'"])
        assert names(data) == names(data) == ["Ann!"]
    with pytest.raises(StoreFault, match="later samehand"):
        vault.open_unattended(data)
