"""What a comparison gives back."""

from dataclasses import dataclass, field
from math import nan

from models.evidence.found import Marks
from models.evidence.light import Light
from models.evidence.notes import Note
from models.evidence.opinion import PROPOSITIONS, Kind
from models.evidence.ratio import Ratio

SOURCES = ("macro", "lexemes", "characters", "style")
"""The sources of evidence in text, of which a caller may choose any."""


@dataclass(frozen=True)
class Result:
    ratio: Ratio | None
    """None where a finding withholds it."""
    light: Light
    model: str
    kind: Kind
    condition: str
    """The kind of sample, such as `latin-line`: the key to the error rates measured for it."""
    synthetic: bool = False
    notes: tuple[Note, ...] = ()
    one_hand: bool = False
    """The operator confirmed that each sample, and the known ones together, are in one hand."""
    marks: tuple[Marks, ...] = field(default=(), compare=False)
    """One for the questioned sample, and then one for each known one. An answer from release 0.2.0 has none."""
    rank: float = field(default=nan, compare=False)
    """Orders the candidates of an identification, withheld ones too. It is never shown or stored."""

    @property
    def log10_lr(self) -> float | None:
        return self.ratio.log10_lr if self.ratio else None

    @property
    def log10_lr_stranger(self) -> float | None:
        return self.ratio.stranger.log10_lr if self.ratio and self.ratio.stranger else None

    @property
    def propositions(self) -> tuple[str, str]:
        return PROPOSITIONS[self.kind]

    @property
    def doubt(self) -> Note | None:
        """The finding of several hands, if the ratio is withheld for one. An operator can resolve it."""
        return None if self.ratio else next((note for note in self.notes if note.doubts_one_hand), None)
