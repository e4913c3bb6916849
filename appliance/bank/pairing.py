"""Pairing devices. Each writes its public keys to a file, and an administrator takes that file to the other."""

import json
import re

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from appliance.store.bank import devices
from appliance.store.bank.devices import Device
from appliance.store.database import Store
from appliance.store.words import MAX_NAME
from appliance.work.export import device_key, fingerprint_of
from scanner.errors import UnusableInput

MAX_IDENTITY_BYTES = 4096
SIGNED_AS = b"samehand device 1\n"
"""This comes before what is signed, so that the signature can pass for no roster's or export's."""


def exchange_key(store: Store) -> X25519PrivateKey:
    with store.reading() as db:
        return X25519PrivateKey.from_private_bytes(db.derived_key("roster exchange"))


def this_device(store: Store, site: str = "") -> Device:
    signing, exchange = device_key(store).public_key(), exchange_key(store).public_key()
    return Device(fingerprint_of(signing), site[:MAX_NAME], signing.public_bytes_raw(), exchange.public_bytes_raw())


def _signed_part(device: Device) -> bytes:
    return SIGNED_AS + device.exchange_key + device.site.encode()


def identity(store: Store, site: str) -> bytes:
    """Return the file that introduces this device. It holds no secret, and the fingerprint vouches for all of it."""
    device = this_device(store, site)
    keys = {"signing_key": device.signing_key.hex(), "exchange_key": device.exchange_key.hex()}
    signature = device_key(store).sign(_signed_part(device)).hex()
    return json.dumps({"site": device.site, **keys, "signature": signature}, indent=1).encode()


def _device_in(content: bytes) -> Device:
    try:
        given = json.loads(content[:MAX_IDENTITY_BYTES])
        signing = Ed25519PublicKey.from_public_bytes(bytes.fromhex(given["signing_key"]))
        exchange = X25519PublicKey.from_public_bytes(bytes.fromhex(given["exchange_key"]))
        device = Device(fingerprint_of(signing), given["site"], signing.public_bytes_raw(), exchange.public_bytes_raw())
        signing.verify(bytes.fromhex(given["signature"]), _signed_part(device))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, InvalidSignature):
        raise UnusableInput("The file is not a device's identity, or it was altered. Write it again.") from None
    return device


def plain_fingerprint(typed: str) -> str:
    return re.sub(r"[\s:-]", "", typed).lower()


def pair(store: Store, actor: str, content: bytes, fingerprint: str) -> Device:
    """Trust the device that a file introduces, if it has the fingerprint that was read off that device's own screen."""
    device = _device_in(content)
    if device.fingerprint != plain_fingerprint(fingerprint):
        raise UnusableInput("The file is not from the device with that fingerprint. Check it on that device's screen.")
    if device.fingerprint == this_device(store).fingerprint:
        raise UnusableInput("That is this device's own identity. Give the other device's.")
    with store.writing() as db:
        devices.add(db, actor, device)
    return device
