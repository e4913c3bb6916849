"""Making the store, finding its key, and recovering from the loss of it."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from appliance.settings import key_file
from appliance.store import audit, name_folding, staging
from appliance.store.database import DATABASE_FILE, Store, check_present, connect, faults_explained, hold, migrate
from appliance.store.keys import (
    KEYS_FILE,
    Keys,
    Locked,
    Secret,
    ensure_key_file,
    new_recovery_code,
    read_key_file,
    recovery_code,
)
from appliance.store.ledgered import LedgeredStore
from appliance.system.media import STICK_KEY, backups_on, sticks
from scanner.errors import UsageError


def exists(data: Path) -> bool:
    """Tell whether a store was ever made here, even if part of it has been lost since."""
    staging.finish(data)
    return (data / KEYS_FILE).exists() or (data / DATABASE_FILE).exists()


def keys_of(data: Path) -> Keys:
    """Return the wrapped keys of a store that has both of its files. A lost one is never made anew."""
    if not exists(data):
        raise UsageError("There is no store in {data}. Check SAMEHAND_DATA.", data=data)
    check_present(data / DATABASE_FILE)
    return Keys.of(data)


def key_on_stick() -> Secret:
    """The key on the one USB stick that is plugged in, made there if need be. It is never made beside a backup."""
    mounted = [stick for stick in sticks() if (stick / STICK_KEY).exists() or not backups_on(stick)]
    if len(mounted) != 1:
        raise UsageError("Plug in one USB stick for the key. It must not be one that holds backups.")
    return ensure_key_file(mounted[0] / STICK_KEY)


def keys_at_hand() -> Iterator[Secret]:
    named = key_file()
    places = [named] if named else [stick / STICK_KEY for stick in sticks()]
    return (read_key_file(path) for path in places if path.is_file())


def create(data: Path, secret: Secret | None = None) -> Store:
    """Make the store unless another process just has. Without a secret, the workstation's key file guards it."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with hold(data, "keys", fcntl.LOCK_EX):
        if secret is None:
            if not (named := key_file()):
                raise Locked("This appliance has not been set up. Do that on its screen first.")
            secret = ensure_key_file(named)
        if not exists(data):
            _make_empty_store(data, secret)
    return unlock(data, secret)


def _make_empty_store(data: Path, secret: Secret) -> None:
    key, keys = secrets.token_bytes(32), Keys()
    keys.wrap(key, secret)
    with staging.staged(data) as folder:
        keys.save(folder)
        with faults_explained(), closing(connect(folder / DATABASE_FILE, key)) as db:
            migrate(db)


def open_with(data: Path, key: bytes) -> Store:
    """Open the store with its database key."""
    keys_of(data)
    with ExitStack() as on_failure:
        store = on_failure.enter_context(LedgeredStore(data, key))
        name_folding.bring_up_to_date(store)
        on_failure.pop_all()
    return store


def unlock(data: Path, secret: Secret) -> Store:
    return open_with(data, keys_of(data).unlock(secret))


def open_unattended(data: Path) -> Store:
    """Open the store with a key file, making both on a workstation's first use."""
    if not exists(data):
        return create(data)
    keys = keys_of(data)
    for secret in keys_at_hand():
        if key := keys.unwrap(secret):
            return open_with(data, key)
    if named := key_file():
        raise Locked(
            "The key file {path} is missing or is not this store's. Put it back, or run `samehand user recover`.",
            path=named,
        )
    raise Locked("The store is locked. Plug in its USB key, or give the passphrase or the recovery code.")


def guard_with(store: Store, secret: Secret, actor: str) -> None:
    """Replace the recovery code, or else the key file or passphrase."""
    with hold(store.data, "keys", fcntl.LOCK_EX):
        keys = Keys.of(store.data)
        keys.wrap(store.key, secret)
        with store.writing() as db:
            audit.record(db, actor, "key.changed", slot=secret.slot)
            keys.save(store.data)


def issue_recovery_code(store: Store, actor: str) -> str:
    code = new_recovery_code()
    guard_with(store, recovery_code(code), actor)
    return code


def first_recovery_code(store: Store, actor: str) -> str | None:
    """None if the store already has one."""
    return None if "recovery" in Keys.of(store.data).slots else issue_recovery_code(store, actor)
