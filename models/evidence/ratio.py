"""The calibrated, bounded evidence."""

from dataclasses import dataclass, field
from math import nan

from models.evidence.opinion import Opinion, opinion_of


@dataclass(frozen=True)
class Ratio:
    """A likelihood ratio: how much more probable the writing is if one person wrote both samples than if not."""

    log10_lr: float
    interval: tuple[float, float]
    """How far the members of the ensemble differ, within the bounds."""
    shares: dict[str, float]
    """Each source's share of `log10_lr`. The shares add up to it."""
    bounded: bool = False
    """The ratio lies at its bound, so the evidence is at least this strong."""
    unbounded: float = field(default=nan, compare=False)
    """The log10 ratio before the bounds were applied. It serves to rank candidates, and is never shown or stored."""
    stranger: "Ratio | None" = None
    """A signature's ratio is against a practised forger, and this is its ratio against someone who never saw it."""

    @property
    def deciding(self) -> "Ratio":
        """This is the ratio that the light follows. Green needs both and either gives red, so it is the lower one."""
        return self.stranger if self.stranger and self.stranger.log10_lr < self.log10_lr else self

    @property
    def opinion(self) -> Opinion:
        return opinion_of(self.log10_lr)

    @property
    def has_interval(self) -> bool:
        """Whether the interval's ends differ as they are printed. One with no width would read as certainty."""
        return round(self.interval[0], 2) != round(self.interval[1], 2)
