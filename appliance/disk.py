"""Writing files on a machine whose usual way off is the plug."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scanner.errors import UsageError

DRAFT_SUFFIX = ".samehand-draft"


@contextmanager
def _descriptor(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def sync(path: Path) -> None:
    with _descriptor(path) as descriptor:
        os.fsync(descriptor)


def drop_from_cache(path: Path) -> None:
    """Sync a file and have the kernel forget its content, so that the next read comes from the medium itself."""
    with _descriptor(path) as descriptor:
        os.fsync(descriptor)
        if hasattr(os, "posix_fadvise"):
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def _drafting_in(folder: Path) -> Iterator[None]:
    """Keep `clear_drafts` out of a folder. The lock ends with the process, however that ends."""
    with _descriptor(folder) as descriptor:
        with suppress(OSError):  # Where there are no locks, nothing is cleared either.
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield


def clear_drafts(folder: Path, *other_patterns: str) -> None:
    """Remove the drafts that a kill or a power cut left in a folder, unless one is being written there now."""
    with suppress(OSError), _descriptor(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for draft in [path for pattern in (f".*{DRAFT_SUFFIX}*", *other_patterns) for path in folder.glob(pattern)]:
            if draft.is_dir():
                shutil.rmtree(draft)
            else:
                draft.unlink()


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Make a private, hidden folder that goes when the block ends, unless it has been renamed."""
    with _drafting_in(parent), tempfile.TemporaryDirectory(DRAFT_SUFFIX, ".", parent) as name:
        yield Path(name)


def check_writable(path: Path) -> None:
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise UsageError("{path} cannot be written. Name a file in a folder that exists.", path=path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A private, empty file that takes the place of `path` once the block has ended well."""
    check_writable(path)
    with _drafting_in(path.parent):
        descriptor, name = tempfile.mkstemp(DRAFT_SUFFIX, f".{path.name}.", path.parent)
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
