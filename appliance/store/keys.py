"""The database key, kept only wrapped: under a key file or a passphrase, and under the recovery code."""

import base64
import hashlib
import json
import secrets
import threading
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from argon2.low_level import Type, hash_secret_raw
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap

from appliance.disk import write_whole
from appliance.store.database import StoreDamaged
from scanner.errors import SamehandError, UsageError

KEYS_FILE = "keys.json"
FORMAT = 1
ARGON2_COST = {"time_cost": 3, "memory_cost": 256 * 1024, "parallelism": 4}
"""A thief can guess offline, so this is four times the memory of a login."""
COST_RANGES = {"time_cost": range(1, 101), "memory_cost": range(128, 4 << 20), "parallelism": range(1, 17)}
"""A cost outside these is damage, and might never finish."""
SALT_BYTES, WRAPPED_BYTES = 16, 40
MIN_PASSPHRASE = 12
MIN_KEY_BYTES = 32

Slot = Literal["file", "passphrase", "recovery"]
_one_at_a_time = threading.Lock()


class Locked(SamehandError):
    """The store's key is missing or wrong."""


class KeysDamaged(Locked, StoreDamaged):
    """The wrapped keys are missing or cannot be read."""


@dataclass(frozen=True, repr=False)
class Secret:
    slot: Slot
    value: bytes


def passphrase(text: str) -> Secret:
    return Secret("passphrase", unicodedata.normalize("NFKC", text).encode())


def new_passphrase(text: str) -> Secret:
    if len(text) < MIN_PASSPHRASE:
        raise UsageError("The passphrase is too short. Use at least {count} characters.", count=MIN_PASSPHRASE)
    return passphrase(text)


def recovery_code(text: str) -> Secret:
    """Forgives case, spacing, and the digits that Base32 leaves out because they look like letters."""
    letters = "".join(filter(str.isalnum, text)).upper().translate(str.maketrans("018", "OIB"))
    return Secret("recovery", letters.encode())


def new_recovery_code() -> str:
    letters = base64.b32encode(secrets.token_bytes(20)).decode()
    return "-".join(letters[start : start + 4] for start in range(0, len(letters), 4))


def read_key_file(path: Path) -> Secret:
    return Secret("file", path.read_bytes().strip())


def ensure_key_file(path: Path) -> Secret:
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, f"{secrets.token_hex(32)}\n".encode())
    secret = read_key_file(path)
    if len(secret.value) < MIN_KEY_BYTES:
        raise UsageError("The key file {path} is too short to be safe. Remove it and a new one is made.", path=path)
    return secret


def _wrapping_key(secret: Secret, slot: dict) -> bytes:
    salt = bytes.fromhex(slot["salt"])
    if secret.slot != "passphrase":
        return hashlib.sha256(salt + secret.value).digest()
    with _one_at_a_time:
        return hash_secret_raw(secret.value, salt, hash_len=32, type=Type.ID, **slot["cost"])


def _is_whole(name: str, slot: dict[str, Any]) -> bool:
    if name == "passphrase":
        cost = slot["cost"]
        if set(cost) != set(COST_RANGES) or not all(
            type(cost[each]) is int and cost[each] in allowed for each, allowed in COST_RANGES.items()
        ):
            return False
    return (len(bytes.fromhex(slot["salt"])), len(bytes.fromhex(slot["wrapped"]))) == (SALT_BYTES, WRAPPED_BYTES)


class Keys:
    """The contents of keys.json."""

    def __init__(self, content: bytes | None = None) -> None:
        self.slots: dict[str, dict[str, Any]] = {}
        if content is None:
            return
        try:
            given = json.loads(content)
            if given["format"] > FORMAT:
                raise Locked("These data were written by a later samehand. Update the software.")
            self.slots = dict(given["slots"])
            is_whole = bool(self.slots) and all(_is_whole(name, slot) for name, slot in self.slots.items())
        except (ValueError, KeyError, TypeError):
            is_whole = False
        if not is_whole:
            raise KeysDamaged("The store's keys.json is damaged. Restore a backup.")

    @classmethod
    def of(cls, data: Path) -> "Keys":
        try:
            return cls((data / KEYS_FILE).read_bytes())
        except FileNotFoundError:
            raise KeysDamaged("{data} has lost its keys.json. Restore a backup.", data=data) from None

    @property
    def guard_slots(self) -> dict[str, dict[str, Any]]:
        """This is the slot of the key file or passphrase, by its name."""
        return {name: slot for name, slot in self.slots.items() if name != "recovery"}

    def save(self, data: Path) -> None:
        write_whole(data / KEYS_FILE, self.to_bytes())

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, "slots": self.slots}, indent=1).encode()

    def wrap(self, key: bytes, secret: Secret) -> None:
        """A new key file or passphrase retires the old one of either sort."""
        if secret.slot != "recovery":
            self.slots = {name: slot for name, slot in self.slots.items() if name == "recovery"}
        slot: dict = {"salt": secrets.token_hex(SALT_BYTES), "cost": ARGON2_COST if secret.slot == "passphrase" else {}}
        self.slots[secret.slot] = slot | {"wrapped": aes_key_wrap(_wrapping_key(secret, slot), key).hex()}

    def unwrap(self, secret: Secret) -> bytes | None:
        if not (slot := self.slots.get(secret.slot)):
            return None
        try:
            return aes_key_unwrap(_wrapping_key(secret, slot), bytes.fromhex(slot["wrapped"]))
        except InvalidUnwrap:
            return None

    def unlock(self, secret: Secret) -> bytes:
        if key := self.unwrap(secret):
            return key
        if secret.slot == "recovery":
            raise Locked("That is not the recovery code of these data. Check it against the copy made at set-up.")
        raise Locked("That key or passphrase does not open these data. Try again, or use the recovery code.")
