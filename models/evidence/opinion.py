"""The nine-step verbal scale, and the light that goes with it."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["text", "signature"]
Light = Literal["green", "amber", "red"]

STEP_STARTS = (0.5, 1.0, 2.0, 3.0)
"""The |log10 LR| from which each step of support starts."""
LIGHT_THRESHOLD = 1.0
"""The |log10 LR| from which green or red is lit by default."""

SCALE = {
    -4: "Strong support for different writers",
    -3: "Moderately strong support for different writers",
    -2: "Moderate support for different writers",
    -1: "Weak support for different writers",
    0: "No conclusion",
    1: "Weak support for the same writer",
    2: "Moderate support for the same writer",
    3: "Moderately strong support for the same writer",
    4: "Strong support for the same writer",
}

PROPOSITIONS: dict[Kind, tuple[str, str]] = {
    "text": (
        "The writer of the known sample also wrote the questioned one.",
        "Another person wrote the questioned sample, in their natural hand.",
    ),
    "signature": (
        "The signer of the references also made the questioned signature.",
        "A practised forger made the questioned signature.",
    ),
}


@dataclass(frozen=True)
class Opinion:
    step: int
    text: str


def opinion_of(log10_lr: float) -> Opinion:
    strength = sum(abs(log10_lr) >= start for start in STEP_STARTS)
    step = strength if log10_lr > 0 else -strength
    return Opinion(step, SCALE[step])


def light_of(log10_lr: float, threshold: float = LIGHT_THRESHOLD) -> Light:
    if abs(log10_lr) < threshold:
        return "amber"
    return "green" if log10_lr > 0 else "red"
