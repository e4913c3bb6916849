"""The propositions, and the nine-step verbal scale."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["text", "signature"]
"""The kind of comparison. Each has a likelihood-ratio system of its own."""

STEP_STARTS = (0.5, 1.0, 2.0, 3.0)
"""The |log10 LR| from which each step of support starts."""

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
STRANGER_PROPOSITION = "Someone who had never seen the signature made the questioned one."
"""This is the alternative in a signature's second ratio."""


@dataclass(frozen=True)
class Opinion:
    step: int
    text: str


def opinion_of(log10_lr: float) -> Opinion:
    strength = sum(abs(log10_lr) >= start for start in STEP_STARTS)
    step = strength if log10_lr > 0 else -strength
    return Opinion(step, SCALE[step])
