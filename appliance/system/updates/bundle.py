"""An update as one file: a line that names the format, a line with the signature, the manifest, and a zip of a release.

The signature is Ed25519 over the manifest, which holds the zip's length and SHA-256.
"""

import hashlib
import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from scanner.errors import UnusableInput

SUFFIX = ".samehand-update"
FORMAT = b"samehand update 1\n"
LINE_BYTES = 4096
CHUNK_BYTES = 1 << 20


class BadUpdate(UnusableInput):
    """An update that must not be installed."""


@dataclass(frozen=True)
class BundleManifest:
    version: str
    machine: str
    """As `uname -m` gives it."""
    length: int
    sha256: str
    unpacked: int
    """Bytes."""


def write_bundle(release: Path, version: str, machine: str, key: Ed25519PrivateKey, output: Path) -> None:
    files = sorted(path for path in release.rglob("*") if path.is_file())
    with tempfile.TemporaryFile() as payload, output.open("wb") as bundle:
        with zipfile.ZipFile(payload, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for path in files:
                archive.write(path, path.relative_to(release))
        length = payload.tell()
        payload.seek(0)
        digest = hashlib.file_digest(payload, "sha256").hexdigest()
        manifest = BundleManifest(version, machine, length, digest, sum(path.stat().st_size for path in files))
        line = json.dumps(asdict(manifest)).encode() + b"\n"
        bundle.write(FORMAT + key.sign(FORMAT + line).hex().encode() + b"\n" + line)
        payload.seek(0)
        shutil.copyfileobj(payload, bundle)


def trusted_keys(folder: Path) -> list[Ed25519PublicKey]:
    keys = []
    for path in sorted(folder.glob("*.pem")):
        with suppress(ValueError):
            keys.append(load_pem_public_key(path.read_bytes()))
    if not (usable := [key for key in keys if isinstance(key, Ed25519PublicKey)]):
        raise BadUpdate("No update key is installed. Put the publisher's public key in {folder}.", folder=str(folder))
    return usable


def read_manifest(bundle: BinaryIO, keys: Iterable[Ed25519PublicKey]) -> BundleManifest:
    """Nothing of the file is believed, or even parsed, before its signature has been checked."""
    heading, signature, line = (bundle.readline(LINE_BYTES) for _ in range(3))
    if heading != FORMAT:
        raise BadUpdate("The file is not an update that this version can read. Copy it again.")
    for key in keys:
        with suppress(InvalidSignature, ValueError):
            key.verify(bytes.fromhex(signature.decode()), heading + line)
            return BundleManifest(**json.loads(line))
    raise BadUpdate("The update is altered, or not signed by a trusted key. Get it again from its publisher.")


def unpack(bundle: BinaryIO, manifest: BundleManifest, folder: Path) -> None:
    """From a private copy, so that a stick cannot give one thing to the check and another to the unpacking."""
    with tempfile.TemporaryFile(dir=folder.parent) as payload:
        digest = hashlib.sha256()
        while payload.tell() <= manifest.length and (chunk := bundle.read(CHUNK_BYTES)):
            digest.update(chunk)
            payload.write(chunk)
        if payload.tell() < manifest.length:
            raise BadUpdate(
                "The update is cut short. Copy it to the stick again, and eject the stick before pulling it."
            )
        if digest.hexdigest() != manifest.sha256:
            raise BadUpdate("The update is altered, or not signed by a trusted key. Get it again from its publisher.")
        with zipfile.ZipFile(payload) as archive:
            archive.extractall(folder)
