"""What importing a folder and importing a register share: reading each file once, and saying how it went."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tqdm import tqdm

from appliance.answers import error_message
from appliance.samples import Provenance
from appliance.work.enrolment import Enrolment
from appliance.workers import WorkerCrashed
from models.evidence.opinion import Kind
from scanner.errors import SamehandError, UnusableInput


class Intake(NamedTuple):
    """What the user has said of all the files that are to be enrolled."""

    kind: Kind
    provenance: Provenance
    is_confirmed: bool
    """This lifts any `Doubt`."""
    jobs: int


@dataclass
class Tally:
    """It counts files or rows, and tells the user of each one that needs a look as it comes."""

    added: int = 0
    """This counts samples, of which a card may give several."""
    already_there: int = 0
    refused: int = 0
    crashed: int = 0

    def warn(self, place: str, message: str) -> None:
        tqdm.write(f"samehand: {place}: {message}", sys.stderr)

    def failed(self, place: str, error: SamehandError) -> None:
        self.warn(place, error_message(error))
        if isinstance(error, WorkerCrashed):
            self.crashed += 1
        else:
            self.refused += 1

    def enrolled(self, place: str, enrolment: Enrolment) -> None:
        self.added += enrolment.added
        self.already_there += not enrolment.added
        for warning in warnings_of(enrolment):
            self.warn(place, warning)

    @property
    def summary(self) -> str:
        return f"{self.added} samples added, {self.already_there} already there and {self.refused} refused."

    @property
    def exit_code(self) -> int:
        if self.crashed:
            raise WorkerCrashed("The analysis stopped on {count} file(s). Import them again.", count=self.crashed)
        return UnusableInput.exit_code if self.refused else 0


def warnings_of(enrolment: Enrolment) -> Sequence[str]:
    unlike = (
        f"{name} does not look like {enrolment.person.name}'s other samples. Check it." for name in enrolment.unlike
    )
    unsure = (
        f"{name} holds handwriting that was left out, or two signatures that were taken for one."
        " Check it with `samehand card read`."
        for name in enrolment.unsure
    )
    return [*unlike, *unsure]
