"""Making a backup, and restoring one without undoing what was erased or revoked since."""

import fcntl
import glob
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from appliance.disk import clear_drafts, replacing
from appliance.hardware import pins_of
from appliance.settings import SETTINGS_FILE, load_settings
from appliance.store import audit, backup_file, ledger_facts, revocations, staging, users, vault
from appliance.store.backup_file import CALIBRATION_FOLDER, MADE, Contents
from appliance.store.database import (
    DATABASE_FILE,
    Conflict,
    Store,
    StoreDamaged,
    StoreFault,
    Transaction,
    connect,
    faults_explained,
    hold,
    migrate,
    now,
    transaction,
)
from appliance.store.keys import Keys, KeysDamaged, Locked, Secret
from appliance.store.ledger import GUARD, RECOVERY, Fact, Kind, Ledger, read_facts
from scanner.errors import SamehandError, UnusableInput, UsageError

FAILED = "backup_failed"
"""Under this name the store's meta table has the time of a failed backup, until one succeeds."""
UNKNOWN_IDS = 100_000
"""A new device cannot know how many ids the old one gave out after its backup, and so passes over this many."""
UNUSABLE_SETTINGS_FILE = f"{SETTINGS_FILE}.unusable"


def check_replaceable(store: Store, path: Path) -> None:
    """A backup may take the place only of an earlier one of the same store."""
    if not backup_file.is_backup(path):
        raise UsageError("{path} exists and is not a backup. Name another file.", path=path)
    if (its_length := backup_file.log_length(path, store.key)) is None:
        raise Conflict("{path} is a backup of another store, or is damaged. Name another file.", path=path)
    with store.reading() as db:
        if its_length > audit.length(db):
            raise Conflict("{path} holds a longer audit log than this store does. Name another file.", path=path)


def _write(store: Store, path: Path) -> None:
    if path.resolve().parent == store.data.resolve():
        raise UsageError("A backup must lie outside the data folder. Name a file on another disk.")
    if path.is_file() and path.stat().st_size:
        check_replaceable(store, path)
    # Release 0.2.0 named its drafts in these two ways.
    clear_drafts(path.parent, ".samehand-*.backup.????????", f".{glob.escape(path.name)}.????????")
    try:
        with replacing(path) as draft:
            backup_file.write(store, draft)
            backup_file.read_back(draft, store.key)
    except (OSError, StoreFault, UnusableInput) as error:
        with store.reading() as db:
            backup_file.verify(db)  # If the store itself is at fault, this says how.
        raise StoreFault(
            "The backup could not be written to {path} and read back. Free some space there, or try another disk.",
            path=path,
        ) from error


def back_up(store: Store, actor: str, path: Path) -> None:
    """Write a backup and read it back. Only then does it take the place of any earlier one, and count as made."""
    try:
        _write(store, path)
    except Exception:
        with suppress(StoreFault), store.writing() as db:
            audit.record(db, actor, "backup.failed")
            db.set_meta(FAILED, now())
        raise
    with store.writing() as db:
        audit.record(db, actor, "backup.made")
        db.set_meta(MADE, now())
        db.run("DELETE FROM meta WHERE name = ?", FAILED)


@dataclass(frozen=True)
class Opened:
    """A backup whose database key has been found."""

    path: Path
    key: bytes = field(repr=False)
    fits_present_keys: bool
    """The device's keys.json was seen to wrap the same key."""
    by_recovery_code: bool
    """No key or passphrase was given that opens it, so the restored store needs a new one."""


@dataclass(frozen=True)
class Restored:
    new_users: list[users.User]
    new_tokens: list[users.User]
    """These and the new users can get in now, and could not on this device before."""
    has_unusable_settings: bool


def _present_keys(data: Path) -> Keys:
    with suppress(KeysDamaged):
        return Keys.of(data)
    return Keys()


def has_keys(data: Path) -> bool:
    """Tell whether the device can still know its own backups from those of another."""
    return bool(_present_keys(data).slots)


def takes_passphrase(path: Path, data: Path) -> bool:
    return "passphrase" in backup_file.keys_of(path).slots | _present_keys(data).slots


def open_backup(path: Path, data: Path, secrets: Iterable[Secret], key_in_use: bytes | None = None) -> Opened:
    """Open a backup with a present secret if it is of this device's store, or else with one from when it was made."""
    its_keys, secrets = backup_file.keys_of(path), list(secrets)
    staging.finish(data)
    if key_in_use and backup_file.log_length(path, key_in_use) is not None:
        return Opened(path, key_in_use, True, False)
    for secret in secrets:
        if (key := _present_keys(data).unwrap(secret)) and backup_file.log_length(path, key) is not None:
            return Opened(path, key, True, secret.slot == "recovery")
    for secret in secrets:
        if key := its_keys.unwrap(secret):
            return Opened(path, key, False, secret.slot == "recovery")
    raise Locked("Nothing given opens this backup. Give the key or the recovery code from when it was made.")


def is_of_this_device(backup: Opened, data: Path) -> bool:
    return backup.fits_present_keys or Ledger(data, backup.key).path.exists()


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except StoreDamaged as fault:
        raise UnusableInput("{path} is damaged, and nothing was changed. Try another backup.", path=path) from fault
    except (StoreFault, OSError) as fault:
        why = fault.strerror if isinstance(fault, OSError) else str(fault)
        raise UnusableInput("{path} cannot be restored, and nothing was changed: {why}", path=path, why=why) from fault


def contents(backup: Opened) -> Contents:
    with _blamed_on(backup.path), backup_file.opened(backup.path, backup.key) as db:
        return backup_file.contents_of(db)


@contextmanager
def _present_store(data: Path, key: bytes) -> Iterator[Transaction]:
    with faults_explained(), closing(connect(data / DATABASE_FILE, key, "existing")) as db:
        yield db


def _gather_from_device(backup: Opened, data: Path, ledger: Ledger) -> None:
    """Fill a new ledger from the device's, and from as much of the store being replaced as can still be read."""
    ledger.note(Ledger(data, backup.key).facts())
    keys, fits_keys, followed = _present_keys(data), backup.fits_present_keys, None
    facts: list[Fact] = []
    with suppress(StoreDamaged), _present_store(data, backup.key) as old:
        if old.has_table("audit"):
            fits_keys, followed = True, ledger_facts.followed_to(old, ledger)
            facts.extend(ledger_facts.all_since(old, followed or 0, keys))
    ledger.note([fact for fact in facts if keys.slots or fact.kind != Kind.KEYS], are_current=followed is not None)
    if fits_keys and keys.slots:
        known = ledger.values(Kind.KEYS)
        unknown = [fact for fact in ledger_facts.of_keys(keys, now()) if fact.value != known.get(fact.subject)]
        ledger.note(unknown, are_current=True)


def _unpack_files(db: Transaction, folder: Path) -> None:
    (folder / CALIBRATION_FOLDER).mkdir()
    for name, content in db.execute("SELECT name, content FROM files").fetchall():
        target = (folder / name).resolve()
        if name == SETTINGS_FILE or target.is_relative_to(folder.resolve() / CALIBRATION_FOLDER):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
    try:
        pins_of(load_settings(folder))
    except SamehandError:
        # With these the service would not start, and they could not be mended on the screen.
        (folder / SETTINGS_FILE).rename(folder / UNUSABLE_SETTINGS_FILE)


def _keys_in_force(ledger: Ledger, key: bytes, guard: Secret | None) -> Keys:
    keys, known = Keys(), ledger.values(Kind.KEYS)
    keys.slots = known[GUARD] | known.get(RECOVERY, {})
    if guard:
        keys.wrap(key, guard)
    return keys


def _ids_passed_over(ledger: Ledger) -> list[Fact]:
    highest = {fact.subject: int(fact.version) for fact in ledger.facts(Kind.ISSUED)}
    return [Fact(Kind.ISSUED, table, highest.get(table, 0) + UNKNOWN_IDS) for table in ledger_facts.NUMBERED_TABLES]


def _prepare(backup: Opened, data: Path, folder: Path, actor: str, guard: Secret | None) -> Restored:
    """Make in `folder` every file that is to replace one in `data`."""
    ledger = Ledger(folder, backup.key)
    _gather_from_device(backup, data, ledger)
    knows_issued_ids = bool(ledger.facts(Kind.ISSUED, Kind.POSITION))
    known_users, known_tokens = ledger.values(Kind.USER), ledger.values(Kind.TOKEN)
    backup_file.copy_database(backup.path, folder / DATABASE_FILE)
    with faults_explained(), closing(connect(folder / DATABASE_FILE, backup.key)) as db:
        db.execute("PRAGMA journal_mode = MEMORY").fetchall()
        backup_file.verify(db)
        _unpack_files(db, folder)
        ledger.note([*read_facts(db), *ledger_facts.all_since(db, 0, backup_file.keys_of(backup.path))])
        if not knows_issued_ids:
            ledger.note(_ids_passed_over(ledger))
        made, length = backup_file.contents_of(db).made, audit.length(db)
        db.executescript("DROP TABLE files; DROP TABLE IF EXISTS ledger")
        migrate(db)
        keys = _keys_in_force(ledger, backup.key, guard)
        with transaction(db, "BEGIN"):
            revocations.repeat(db, ledger)
            audit.record(db, actor, "backup.restored", made=made)
            db.set_meta(MADE, made)
            db.run("DELETE FROM meta WHERE name = ?", FAILED)
        ledger.note([*ledger_facts.all_since(db, length, keys), ledger_facts.position(db)], are_current=True)
        held = backup_file.contents_of(db)
    keys.save(folder)
    return Restored(
        [each for each in held.users if not known_users.get(each.name)],
        [each for each in held.tokens if not known_tokens.get(each.name)],
        (folder / UNUSABLE_SETTINGS_FILE).exists(),
    )


def restore_opened(backup: Opened, data: Path, actor: str, guard: Secret | None, replace: bool) -> Restored:
    """Put a backup in the store's place, all at once. With `guard`, that opens the restored store."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with hold(data, "use", fcntl.LOCK_EX | fcntl.LOCK_NB):
        database = data / DATABASE_FILE
        if vault.exists(data) and database.exists() and database.stat().st_size and not replace:
            raise Conflict("{data} already holds a store. Give --replace to put the backup in its place.", data=data)
        with staging.staged(data) as folder, _blamed_on(backup.path):
            return _prepare(backup, data, folder, actor, guard)


def lacks_only_keys(backup: Opened, data: Path) -> bool:
    """Tell whether keys.json is lost or damaged, while the store itself opens with the backup's database key."""
    if not has_keys(data):
        with suppress(StoreDamaged), _present_store(data, backup.key) as db:
            return db.has_table("audit")
    return False


def restore_keys(backup: Opened, data: Path, actor: str, guard: Secret | None) -> Restored:
    """Make keys.json again, from the ledger or else from the backup, and leave the store as it is."""
    with hold(data, "use", fcntl.LOCK_EX | fcntl.LOCK_NB), staging.staged(data) as folder:
        ledger = Ledger(folder, backup.key)
        _gather_from_device(backup, data, ledger)
        ledger.note(ledger_facts.of_keys(backup_file.keys_of(backup.path)))
        _keys_in_force(ledger, backup.key, guard).save(folder)
    with vault.open_with(data, backup.key) as store, store.writing() as db:
        audit.record(db, actor, "key.restored")
    return Restored([], [], False)


def restore(
    path: Path, data: Path, actor: str, secrets: Iterable[Secret], guard: Secret | None, replace: bool
) -> Restored:
    """Restore a backup that one of `secrets` opens."""
    return restore_opened(open_backup(path, data, secrets), data, actor, guard, replace)
