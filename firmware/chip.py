"""Finding the GPIO chip behind a Pi's 40-pin header."""

import fcntl
import struct
from contextlib import suppress
from pathlib import Path

DEVICES = Path("/dev")
HEADER_LABELS = (b"pinctrl-rp1", b"pinctrl-bcm2711", b"pinctrl-bcm2835")
"""Those of a Pi 5, a Pi 4 and earlier models. The chip's number, unlike its label, changes with the kernel."""
CHIP_INFO = struct.Struct("32s32sI")
"""The kernel's `gpiochip_info`: name, label and number of lines."""
GPIO_GET_CHIPINFO_IOCTL = 0x8044B401


def header_chip() -> int | None:
    """Return the N of the header's /dev/gpiochipN, or None if no chip that can be read is a header's."""
    for path in sorted(DEVICES.glob("gpiochip*")):
        with suppress(OSError), path.open("rb", buffering=0) as chip:
            name, label, _ = CHIP_INFO.unpack(fcntl.ioctl(chip, GPIO_GET_CHIPINFO_IOCTL, bytes(CHIP_INFO.size)))
            if label.rstrip(b"\0") in HEADER_LABELS:
                # The path may be a link under an earlier number.
                return int(name.rstrip(b"\0").removeprefix(b"gpiochip"))
    return None
