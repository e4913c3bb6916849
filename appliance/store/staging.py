"""Putting several files into the data folder as one step, which a power cut cannot divide.

They are written to a hidden folder, whose renaming is the step. Whoever next looks at the data folder moves them into
place, if the process that staged them did not live to.
"""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from appliance.disk import clear_drafts, draft_folder, sync
from appliance.store.database import hold

INCOMING = "incoming"
SQLITE_COMPANIONS = "-wal", "-shm", "-journal"
EARLIER_DRAFTS = ".store.db.????????", ".keys.json.????????", "tmp????????/*samehand-*.backup*"
"""Release 0.2.0 gave its drafts these names. They may hold people who have been erased since."""


@contextmanager
def staged(data: Path) -> Iterator[Path]:
    """Give an empty folder. If the block ends well, each thing in it replaces its namesake in `data`."""
    with draft_folder(data) as folder:
        yield folder
        for path in (*folder.rglob("*"), folder):
            sync(path)
        folder.rename(data / INCOMING)
        sync(data)
    finish(data)


def _move_in(source: Path, data: Path) -> None:
    target = data / source.name
    if target.is_dir():
        shutil.rmtree(target)
    # SQLite would replay the old database's log into the new one.
    for suffix in SQLITE_COMPANIONS:
        (data / f"{source.name}{suffix}").unlink(missing_ok=True)
    sync(data)
    source.replace(target)
    sync(data)


def finish(data: Path) -> None:
    """Complete a replacement that had been decided, and clear away any that had not."""
    incoming = data / INCOMING
    if incoming.is_dir():
        with hold(data, "staging", fcntl.LOCK_EX):
            if incoming.is_dir():
                for source in sorted(incoming.iterdir()):
                    _move_in(source, data)
                incoming.rmdir()
                sync(data)
    clear_drafts(data, *EARLIER_DRAFTS)
