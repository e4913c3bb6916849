"""What tells ordinary handwriting from marks that only resemble it. None of this is evidence of who wrote them."""

from typing import NamedTuple

import cv2
import numpy as np

from models.cleaning.ink import Ink
from models.features.letters import Letters
from models.reading.layout import Layout

MOST_COMPARED = 40
"""So many characters of each class are enough to show a font."""
FEWEST_REPEATED = 8
"""With fewer characters that have another of their class, a font cannot be told from a hand."""
USUAL_VARIATION = 40.0
"""This stands in for the variation of such a sample, and no larger one is told apart from it."""


class Traits(NamedTuple):
    script_log_odds: float
    """The classifier gives these odds that the sample is in its script."""
    legibility: float
    """This is the recogniser's mean confidence in the letters that it read."""
    block_look: float
    """This share of the ink looks like capitals, figures or letters in boxes."""
    block_reading: float
    """This share of the characters was read as capitals or figures."""
    variation: float
    """A hand never makes a letter twice in quite the same way, and a font always does."""

    @classmethod
    def of(cls, ink: Ink, layout: Layout, letters: Letters) -> "Traits":
        characters = [each for each in layout.text if each.isalnum()]
        block_reading = sum(each.isupper() or each.isdigit() for each in characters) / max(len(characters), 1)
        return cls(ink.script_log_odds, layout.confidence, ink.block_letter_share, block_reading, _variation(letters))

    @property
    def block_letter_share(self) -> float:
        return (self.block_look + self.block_reading) / 2


def _variation(letters: Letters) -> float:
    """Give the lower quartile of each character's distance from the nearest other of its class."""
    nearest: list[float] = []
    for kind in np.flatnonzero(np.bincount(letters.kind) > 1):
        shapes = letters.shape[letters.kind == kind][:MOST_COMPARED]
        two_nearest = cv2.batchDistance(shapes, shapes, cv2.CV_32F, normType=cv2.NORM_L1, K=2)[0]
        nearest.extend(two_nearest[:, 1] / shapes.shape[1])
    if len(nearest) < FEWEST_REPEATED:
        return USUAL_VARIATION
    return min(float(np.quantile(nearest, 0.25)), USUAL_VARIATION)
