"""What a site has decided about its answers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from models.evidence.families import Family, SiteCalibration
from models.evidence.light import LIGHT_THRESHOLD, Light


@dataclass(frozen=True)
class Policy:
    light_threshold: float = LIGHT_THRESHOLD
    """The |log10 LR| from which a ratio lights green or red."""
    calibration: SiteCalibration | None = None
    """The site's own calibration, or None for the shipped one."""

    def out_of_reach(self, families: Iterable[Family]) -> dict[Light, list[str]]:
        """The conditions in which no ratio can light green, or red, because its bound is short of the threshold."""
        unreachable: dict[Light, list[str]] = {Light.GREEN: [], Light.RED: []}
        for family in families:
            deciding = family.calibrations(self.calibration)[-family.ratios :]
            lower, upper = np.array([(each.lower_bound, each.upper_bound) for each in deciding]).min(0)
            for light, reach in ((Light.GREEN, upper), (Light.RED, -lower)):
                by_condition = zip(family.conditions, reach, strict=True)
                unreachable[light] += [condition for condition, most in by_condition if most < self.light_threshold]
        return {light: conditions for light, conditions in unreachable.items() if conditions}


DEFAULT_POLICY = Policy()
