"""The envelope of a roster: encrypted for the paired devices, signed by the one that wrote it, and read as a stream.

After `MAGIC` come frames, each with its length before it. The first is a header in the clear, which names the sender
and holds the file's key, wrapped for each recipient by X25519, HKDF and AES key wrap. The others are encrypted with
AES-GCM, with their number as the nonce. The last 64 bytes are the sender's Ed25519 signature of the rest's SHA-256.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap

from appliance.store.bank.devices import Device
from appliance.work.export import fingerprint_of
from scanner.errors import UnusableInput

FAMILY = b"samehand roster "
MAGIC = FAMILY + b"1\n"
LENGTH_BYTES, NONCE_BYTES, SIGNATURE_BYTES = 4, 12, 64
MAX_HEADER_BYTES = CHUNK_BYTES = 1 << 20


def _wrapping_key(private: X25519PrivateKey, public: bytes) -> bytes:
    return HKDF(SHA256(), 32, None, MAGIC).derive(private.exchange(X25519PublicKey.from_public_bytes(public)))


def write(file: BinaryIO, frames: Iterable[bytes], signer: Ed25519PrivateKey, recipients: Sequence[Device]) -> None:
    key, ephemeral = AESGCM.generate_key(256), X25519PrivateKey.generate()
    wrapped = {each.fingerprint: aes_key_wrap(_wrapping_key(ephemeral, each.exchange_key), key) for each in recipients}
    header = {
        "sender": fingerprint_of(signer.public_key()),
        "ephemeral_key": ephemeral.public_key().public_bytes_raw().hex(),
        "keys": {fingerprint: each.hex() for fingerprint, each in wrapped.items()},
    }
    cipher, digest = AESGCM(key), hashlib.sha256(MAGIC)
    encrypted = (cipher.encrypt(number.to_bytes(NONCE_BYTES), frame, None) for number, frame in enumerate(frames))
    file.write(MAGIC)
    for frame in chain([json.dumps(header).encode()], encrypted):
        for part in (len(frame).to_bytes(LENGTH_BYTES), frame):
            digest.update(part)
            file.write(part)
    file.write(signer.sign(MAGIC + digest.digest()))


def is_roster(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(FAMILY)) == FAMILY


class Opened(NamedTuple):
    sender: Device
    frames: Iterator[bytes]


def _damaged() -> UnusableInput:
    return UnusableInput("The roster was altered or cut short, so nothing was imported. Export it again.")


def _header(file: BinaryIO) -> dict:
    if (start := file.read(len(MAGIC))) != MAGIC:
        if start.startswith(FAMILY):
            raise UnusableInput("These data were written by a later samehand. Update the software.")
        raise UnusableInput("The file is not a roster. Check its name.")
    return json.loads(file.read(min(int.from_bytes(file.read(LENGTH_BYTES)), MAX_HEADER_BYTES)))


def _verify(file: BinaryIO, end: int, sender: Device) -> None:
    """Check the signature of the whole file, and come back to where the reading had got."""
    place, digest = file.tell(), hashlib.sha256()
    file.seek(0)
    for start in range(0, end, CHUNK_BYTES):
        digest.update(file.read(min(CHUNK_BYTES, end - start)))
    Ed25519PublicKey.from_public_bytes(sender.signing_key).verify(file.read(), MAGIC + digest.digest())
    file.seek(place)


def _frames(file: BinaryIO, end: int, cipher: AESGCM) -> Iterator[bytes]:
    number = 0
    while file.tell() < end:
        frame = file.read(min(int.from_bytes(file.read(LENGTH_BYTES)), end))
        try:
            yield cipher.decrypt(number.to_bytes(NONCE_BYTES), frame, None)
        except InvalidTag:
            raise UnusableInput("The roster changed while it was being read. Import it again.") from None
        number += 1


@contextmanager
def opened(path: Path, own: Device, own_key: X25519PrivateKey, paired: Sequence[Device]) -> Iterator[Opened]:
    """Open a roster from this device or a paired one. Nothing is decrypted until the signature has been checked."""
    if not path.is_file():
        raise UnusableInput("There is no file at {path}. Check the name.", path=str(path))
    with path.open("rb") as file:
        end = os.fstat(file.fileno()).st_size - SIGNATURE_BYTES
        try:
            header = _header(file)
            if not (sender := next((each for each in (own, *paired) if each.fingerprint == header["sender"]), None)):
                raise UnusableInput("The roster is from a device that this one is not paired with. Pair them first.")
            _verify(file, end, sender)
            if own.fingerprint not in header["keys"]:
                raise UnusableInput("The roster was not written for this device. Pair it there, and export it again.")
            wrapping_key = _wrapping_key(own_key, bytes.fromhex(header["ephemeral_key"]))
            key = aes_key_unwrap(wrapping_key, bytes.fromhex(header["keys"][own.fingerprint]))
        except (ValueError, LookupError, TypeError, RecursionError, InvalidSignature, InvalidUnwrap):
            raise _damaged() from None
        yield Opened(sender, _frames(file, end, AESGCM(key)))
