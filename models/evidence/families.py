"""The families of writing that are calibrated each on their own, and the calibrations in force for them."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Calibration, Trials, covered_anchors, nearest_anchor
from models.runtime import table

SITE_FORMAT = 1

Calibrations = Sequence[Calibration]
"""A family has one for each subset of its sources, or for each of a signature's ratios. The last gives `log10_lr`."""


def calibrations_to_array(calibrations: Calibrations) -> NDArray:
    return np.array([each.to_array() for each in calibrations])


def calibrations_from_array(stored: NDArray) -> Calibrations:
    return [Calibration.from_array(rows) for rows in stored]


@dataclass(frozen=True, eq=False)
class SiteCalibration:
    """The calibrations that a site has fitted on its own writers, which replace the shipped ones."""

    model: str
    """The model version that they were fitted for."""
    families: Mapping[str, Calibrations]

    def to_bytes(self) -> bytes:
        arrays = {name: calibrations_to_array(each) for name, each in self.families.items()}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, format=SITE_FORMAT, model=self.model, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "SiteCalibration":
        with np.load(io.BytesIO(content)) as arrays:
            names = sorted(set(arrays) - {"format", "model"})
            return cls(arrays["model"].item(), {name: calibrations_from_array(arrays[name]) for name in names})


@dataclass(frozen=True)
class Family:
    """Comparisons that share an ensemble and a calibration, such as those of Latin text or those of signatures."""

    name: str
    """It ends the names of the family's weight files."""
    amounts: Mapping[str, float]
    """The amounts that are calibrated each on their own, by name: so many words, or so many references."""
    ratios: int = 1
    """The light follows the lowest of this many ratios, whose calibrations are the family's last ones."""

    @cached_property
    def anchors(self) -> NDArray:
        return np.log(list(self.amounts.values()))

    @property
    def conditions(self) -> list[str]:
        """The name of each of the family's amounts, such as `latin-line`. Error rates are measured for each."""
        return [f"{self.name}-{amount}" for amount in self.amounts]

    def condition_of(self, amount: float) -> str:
        """The condition that is nearest to an amount, which is given as its natural log."""
        return self.conditions[nearest_anchor(self.anchors, amount)]

    def by_condition(self, trials: Trials) -> dict[str, NDArray[np.bool_]]:
        """Which of the trials belong to each condition, for the conditions that have both propositions."""
        nearest, covered = nearest_anchor(self.anchors, trials.amount), covered_anchors(self.anchors, trials)
        return dict(sorted((self.conditions[anchor], nearest == anchor) for anchor in np.flatnonzero(covered)))

    def calibrations(self, site: SiteCalibration | None = None) -> Calibrations:
        """The site's own calibrations for this family if it has any, and otherwise the shipped ones."""
        if site and self.name in site.families:
            return site.families[self.name]
        return calibrations_from_array(table(f"calibration-{self.name}")["tables"])
