"""The decision that is made from a ratio, the findings and the site's threshold."""

from collections.abc import Iterable
from enum import StrEnum

from models.evidence.notes import Effect, Note

LIGHT_THRESHOLD = 1.0
"""The |log10 LR| from which green or red is lit by default."""


class Light(StrEnum):
    GREEN = "green"
    AMBER = "amber"
    """Refer the case to an examiner."""
    RED = "red"


def light_of(log10_lr: float, threshold: float = LIGHT_THRESHOLD, findings: Iterable[Note] = ()) -> Light:
    """Decide the light. The findings act on it in the same way at every threshold."""
    effects = {finding.effect for finding in findings}
    if Effect.WITHHOLDS in effects:
        return Light.AMBER
    if log10_lr <= -threshold and Effect.BARS_RED not in effects:
        return Light.RED
    if log10_lr >= threshold and Effect.BARS_GREEN not in effects:
        return Light.GREEN
    return Light.AMBER
