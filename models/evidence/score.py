"""What a system makes of a questioned profile and the known ones, before calibration."""

from dataclasses import dataclass

import numpy as np

from models.evidence.calibration import Calibration
from models.evidence.families import Family
from models.evidence.found import Marks
from models.evidence.notes import Note
from models.evidence.ratio import Ratio


@dataclass(frozen=True, eq=False)
class Score:
    """The ensemble's uncalibrated log10 ratio, with what its calibration depends on."""

    value: float
    interval: tuple[float, float]
    family: Family
    amount: float
    """The natural log of the words on the shorter side, or of the number of references."""
    findings: tuple[Note, ...]
    """All else that was noticed about the samples."""
    marks: tuple[Marks, ...]
    """One for the questioned sample, and then one for each known sample."""

    @property
    def condition(self) -> str:
        return self.family.condition_of(self.amount)

    def calibrated(self, calibration: Calibration, shares: dict[str, float]) -> Ratio:
        """The ratio that a calibration gives this score. `shares` are the sources' parts of it."""
        unbounded = calibration.unbounded(np.array([self.value, *self.interval]), self.amount)
        log10_lr, low, high = calibration.clipped(unbounded, self.amount).tolist()
        # A bound of zero lets a ratio claim nothing, and then there is no strength that it has at least.
        bounded = bool(log10_lr != 0 and log10_lr != unbounded[0])
        return Ratio(log10_lr, (low, high), shares, bounded, float(unbounded[0]))
