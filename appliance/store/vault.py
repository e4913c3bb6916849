"""Making the store, finding its key, and recovering from the loss of it."""

import fcntl
import secrets
from collections.abc import Iterator
from pathlib import Path

from appliance.settings import key_file
from appliance.store import audit
from appliance.store.database import DATABASE_FILE, Store, hold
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
from appliance.system.media import sticks
from scanner.errors import UsageError

STICK_KEY = "samehand.key"


def exists(data: Path) -> bool:
    if (data / DATABASE_FILE).exists() and not (data / KEYS_FILE).exists():
        raise Locked("{data} has lost its keys.json. Restore a backup.", data=data)
    return (data / KEYS_FILE).exists()


def key_on_stick() -> Secret:
    """The key on the one USB stick that is plugged in, made there if need be."""
    if len(mounted := sticks()) != 1:
        raise UsageError("Plug in the USB stick that is to hold the key, and no other.")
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
            keys = Keys()
            keys.wrap(secrets.token_bytes(32), secret)
            keys.save(data)
    return unlock(data, secret)


def unlock(data: Path, secret: Secret) -> Store:
    return Store(data, Keys.of(data).unlock(secret))


def open_unattended(data: Path) -> Store:
    """Open the store with a key file, making both on a workstation's first use."""
    if not exists(data):
        return create(data)
    keys = Keys.of(data)
    for secret in keys_at_hand():
        if key := keys.unwrap(secret):
            return Store(data, key)
    if named := key_file():
        raise Locked(
            "The key file {path} is missing or is not this store's. Put it back, or run `samehand user recover`.",
            path=named,
        )
    raise Locked("The store is locked. Plug in its USB key, or give the passphrase or the recovery code.")


def guard_with(store: Store, secret: Secret, actor: str) -> None:
    """Replace the recovery code, or else the key file or passphrase."""
    with store.writing() as db:
        audit.record(db, actor, "key.changed", slot=secret.slot)
    with hold(store.data, "keys", fcntl.LOCK_EX):
        keys = Keys.of(store.data)
        keys.wrap(store.key, secret)
        keys.save(store.data)


def issue_recovery_code(store: Store, actor: str) -> str:
    code = new_recovery_code()
    guard_with(store, recovery_code(code), actor)
    return code


def first_recovery_code(store: Store, actor: str) -> str | None:
    """None if the store already has one."""
    return None if "recovery" in Keys.of(store.data).slots else issue_recovery_code(store, actor)
