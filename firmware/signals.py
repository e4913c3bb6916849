"""What the lamps and the buzzer say. Position and rhythm tell the opinions apart without their colours."""

from typing import Literal, NamedTuple

Light = Literal["green", "amber", "red"]
State = Literal["ready", "busy", "fault"] | Light


class Rhythm(NamedTuple):
    """Seconds on and off. With no time off, the lamp is steady."""

    on: float
    off: float = 0.0


LAMPS = {
    "ready": Rhythm(1.0),
    "busy": Rhythm(0.5, 0.5),
    "fault": Rhythm(0.2, 0.8),
    "signature": Rhythm(1.0),
    "green": Rhythm(1.0),
    "amber": Rhythm(1.0, 1.0),
    # Under three flashes a second, the limit that WCAG sets against seizures.
    "red": Rhythm(0.2, 0.2),
}
"""In their order on the panel."""

BEEPS = {
    "green": (1, Rhythm(0.1, 0.1)),
    "amber": (2, Rhythm(0.1, 0.1)),
    "red": (3, Rhythm(0.1, 0.1)),
    "fault": (1, Rhythm(0.8, 0.1)),
}
"""How many, and how long."""
