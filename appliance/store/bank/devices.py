"""The other devices that this one has been paired with."""

from dataclasses import dataclass

from appliance.store import audit
from appliance.store.database import NotFound, Transaction, now


@dataclass(frozen=True)
class Device:
    fingerprint: str
    site: str
    signing_key: bytes
    """This is its public Ed25519 key, of which the fingerprint is the hash."""
    exchange_key: bytes
    """This is its public X25519 key, to which rosters are encrypted."""


def paired(db: Transaction) -> list[Device]:
    query = "SELECT fingerprint, site, signing_key, exchange_key FROM devices ORDER BY created, fingerprint"
    return [Device(**row) for row in db.rows(query)]


def add(db: Transaction, actor: str, device: Device) -> None:
    db.run("DELETE FROM devices WHERE fingerprint = ?", device.fingerprint)
    db.insert("devices", created=now(), **vars(device))
    audit.record(db, actor, "device.paired", device=device.fingerprint)


def remove(db: Transaction, actor: str, fingerprint: str) -> None:
    if not db.run("DELETE FROM devices WHERE fingerprint = ?", fingerprint):
        raise NotFound("No device with that fingerprint is paired. Check it.")
    audit.record(db, actor, "device.unpaired", device=fingerprint)
