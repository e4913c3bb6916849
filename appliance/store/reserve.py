"""Room on the disk that is held in a file, where no other program can take it, and is let go as it is needed."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_FILE = "reserve"
RESERVE_BYTES = 24 << 20
ERASURE_BYTES = 16 << 20
"""This much of the reserve is for erasure alone. The rest lets an administrator sign in and find the record."""
SMALL_WRITE_BYTES = 1 << 20
HEADROOM_BYTES = 8 << 20
"""New samples leave this much free beside the reserve, so that ordinary work does not draw on it."""


class Reserve:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._path = data / RESERVE_FILE

    def _held(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0

    def _free(self) -> int:
        return shutil.disk_usage(self._data).free

    def leaves_room_for(self, size: int) -> bool:
        return self._free() + self._held() >= size + RESERVE_BYTES + HEADROOM_BYTES

    def make_room(self, is_erasing: bool = False) -> None:
        """Let go of as much as the next write may need and the disk lacks."""
        needed, floor = (RESERVE_BYTES, 0) if is_erasing else (SMALL_WRITE_BYTES, ERASURE_BYTES)
        held, lacking = self._held(), needed - self._free()
        if lacking > 0 and held > floor:
            os.truncate(self._path, max(held - lacking, floor))

    def refill(self) -> None:
        """Take back what was let go, as far as the disk allows."""
        held = self._held()
        if held < RESERVE_BYTES and (wanted := min(RESERVE_BYTES, held + self._free() - SMALL_WRITE_BYTES)) > held:
            with suppress(OSError), self._path.open("ab") as file:
                if hasattr(os, "posix_fallocate"):
                    os.posix_fallocate(file.fileno(), 0, wanted)
                else:
                    file.write(bytes(wanted - held))
