"""Writing files on a machine whose usual way off is the plug."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scanner.errors import UsageError


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def check_writable(path: Path) -> None:
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise UsageError("{path} cannot be written. Name a file in a folder that exists.", path=path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A private, empty file that takes the place of `path` once the block has ended well."""
    check_writable(path)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    os.close(descriptor)
    draft = Path(name)
    try:
        yield draft
        sync(draft)
        draft.replace(path)
        sync(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
