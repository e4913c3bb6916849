"""Who may sign in, and the tokens of other systems."""

import hashlib
import secrets
import threading
import unicodedata
from dataclasses import dataclass, field
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from appliance.store import audit
from appliance.store.database import Conflict, NotFound, Store, Transaction, now
from appliance.store.words import checked, same_name
from scanner.errors import UsageError

ROLES = ("clerk", "examiner", "administrator")
"""Each may do all that the ones before it may."""
MIN_PASSWORD = 10

_hasher = PasswordHasher()
_one_at_a_time = threading.Lock()
"""Each hash takes 64 MB."""


@dataclass(frozen=True)
class User:
    id: int
    name: str
    role: str
    password: str = field(default="", repr=False)
    """The hash. A session ends when it changes."""

    def may(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


def hashed(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise UsageError("The password is too short. Use at least {count} characters.", count=MIN_PASSWORD)
    with _one_at_a_time:
        return _hasher.hash(unicodedata.normalize("NFKC", password))


@cache
def _nobody() -> str:
    return hashed(secrets.token_hex())


def checked_name(name: str) -> str:
    """The log marks other actors with a colon, as in `token:till 3`, so no user can pass for one."""
    if ":" in name:
        raise UsageError("A user's name cannot hold a colon. Choose another name.")
    return checked(name, required=True)


def _checked_role(role: str) -> str:
    if role not in ROLES:
        raise UsageError("There is no such role. Choose clerk, examiner or administrator.")
    return role


def everyone(db: Transaction) -> list[User]:
    return [User(**row) for row in db.rows("SELECT id, name, role, password FROM users ORDER BY folded")]


def find(db: Transaction, name: str) -> User | None:
    """The exact name comes first, since a store may hold two users whose names have come to count as one."""
    query = "SELECT id, name, role, password FROM users WHERE name = ?1 OR folded = ?2 ORDER BY name != ?1"
    rows = db.rows(query, name, same_name(name))
    return User(**rows[0]) if rows else None


def named(db: Transaction, name: str) -> User:
    if user := find(db, name):
        return user
    raise NotFound("There is no user named {name}. Check the name.", name=name)


def has_administrator(db: Transaction) -> bool:
    return bool(db.value("SELECT 1 FROM users WHERE role = 'administrator'"))


def is_unclaimed(db: Transaction) -> bool:
    """Tell whether the store holds nothing that whoever makes its first administrator could read or take over."""
    tables = "users", "tokens", "devices", "people", "accounts", "cases"
    return not any(db.value(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)


def _keep_an_administrator(db: Transaction) -> None:
    if not has_administrator(db):
        raise Conflict("There must be an administrator. Add one first.")


def add(db: Transaction, actor: str, name: str, role: str, password_hash: str) -> None:
    name = checked_name(name)
    if find(db, name):
        raise Conflict("The name {name} is taken. Choose another.", name=name)
    db.insert("users", name=name, folded=same_name(name), role=_checked_role(role), password=password_hash)
    _keep_an_administrator(db)
    audit.record(db, actor, "user.added", user=name, role=role)


def change(db: Transaction, actor: str, name: str, role: str | None = None, password_hash: str | None = None) -> None:
    user = named(db, name)
    role = _checked_role(role or user.role)
    db.run("UPDATE users SET role = ?, password = ? WHERE id = ?", role, password_hash or user.password, user.id)
    _keep_an_administrator(db)
    audit.record(db, actor, "user.changed", user=user.name, role=role, password=bool(password_hash))


def remove(db: Transaction, actor: str, name: str) -> None:
    user = named(db, name)
    db.run("DELETE FROM users WHERE id = ?", user.id)
    _keep_an_administrator(db)
    audit.record(db, actor, "user.removed", user=user.name)


def reinstate(db: Transaction, name: str, password_hash: str) -> None:
    """For the holder of the recovery code: make `name` an administrator with this password."""
    audit.record(db, "recovery:code", "login.recovered")
    (change if find(db, name) else add)(db, "recovery:code", name, "administrator", password_hash)


def authenticate(store: Store, name: str, password: str) -> User | None:
    """Takes as long for an unknown name as for a wrong password."""
    with store.reading() as db:
        user = find(db, name)
    right: bool
    expected = user.password if user else _nobody()
    try:
        with _one_at_a_time:
            right = _hasher.verify(expected, unicodedata.normalize("NFKC", password))
    except VerificationError:
        right = False
    with store.writing() as db:
        # An unknown name is not logged: it may be a password typed in the wrong field.
        audit.record(db, user.name if user else "unknown:", "login.succeeded" if right else "login.failed")
    return user if right else None


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def tokens(db: Transaction) -> list[dict]:
    return db.rows("SELECT id, name, role, created FROM tokens ORDER BY name")


def add_token(db: Transaction, actor: str, name: str, role: str) -> str:
    name, token = checked(name, required=True), f"samehand_{secrets.token_urlsafe(32)}"
    if db.value("SELECT 1 FROM tokens WHERE name = ?", name):
        raise Conflict("The name {name} is taken. Choose another.", name=name)
    db.insert("tokens", name=name, role=_checked_role(role), digest=_digest(token), created=now())
    audit.record(db, actor, "token.added", token=name, role=role)
    return token


def remove_token(db: Transaction, actor: str, name: str) -> None:
    if not db.run("DELETE FROM tokens WHERE name = ?", name):
        raise NotFound("There is no token named {name}. Check the name.", name=name)
    audit.record(db, actor, "token.removed", token=name)


def bearer(db: Transaction, token: str) -> User | None:
    rows = db.rows("SELECT id, 'token:' || name AS name, role FROM tokens WHERE digest = ?", _digest(token))
    return User(**rows[0]) if rows else None
