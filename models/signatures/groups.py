"""Strokes that lie close together: a signature, a filled-in field or some lines of text."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.classifier import SIGNED, Classification, classify
from models.cleaning.clean import LEAST_INK
from models.cleaning.geometry import SKEW_POINTS, ink_points, long_axis, spread_of, stroke_length
from models.cleaning.maps import ALIGNMENT
from models.features.writing import WORD_LENGTH
from scanner.page import Box, Raster

REACH = np.array([1.8, 0.3])
"""How far a stroke reaches for its neighbours, along and across the writing, in heights of the writing."""
TALLEST_ON_FORM = 0.018
"""Of the sheet's longer side: the greatest height that the reach goes by, lest it take in the next field."""
MOST_GROUPS = 30
LONGEST_SIGNATURE = 19.0
"""As a multiple of its height, and below, in words' worth of stroke. The corpus's signatures stay under both."""
MOST_WORDS = 17.0
TEXT_WORDS, TEXT_LOGIT = 7.0, -4.0
"""So much writing that looks so little like a signature is text too."""
LEAST_WINDING = 4.2
"""Radii of stroke."""
WIDE_GAP = 0.7
"""Of the group's height."""


@dataclass(frozen=True, eq=False)
class Group:
    mask: Raster
    box: Box
    """In its view."""

    @classmethod
    def within(cls, mask: Raster, left: int = 0, top: int = 0) -> "Group":
        x, y, width, height = cv2.boundingRect((mask > 127).view(np.uint8))
        return cls(mask[y : y + height, x : x + width].copy(), (left + x, top + y, width, height))

    @cached_property
    def length(self) -> float:
        return stroke_length((self.mask > 127).view(np.uint8))

    @cached_property
    def points(self) -> NDArray:
        return ink_points(self.mask, SKEW_POINTS) + self.box[:2]

    @cached_property
    def _seen(self) -> Classification:
        return classify(np.pad(self.mask, ALIGNMENT))

    @property
    def words(self) -> float:
        return self.length / self._seen.size / WORD_LENGTH

    @property
    def signed(self) -> float:
        """The logit that it is a signature."""
        return float(self._seen.logits[SIGNED])

    @property
    def winding(self) -> bool:
        """It is more than the odd curve of a printed pattern, in dots and dashes."""
        _, _, stats, _ = cv2.connectedComponentsWithStats((self.mask > 127).view(np.uint8))
        whole, areas = stats[1:, 2:4].max(1) > 0.08 * max(self.box[2:]), stats[1:, cv2.CC_STAT_AREA]
        return bool(self.length > LEAST_WINDING * spread_of(self.points) and areas @ whole > 0.4 * areas.sum())

    @property
    def is_text(self) -> bool:
        most = TEXT_WORDS if self.signed < TEXT_LOGIT else MOST_WORDS
        return self.words > most or (self.words > TEXT_WORDS / 2 and long_axis(self.points)[1] > LONGEST_SIGNATURE)

    def side_by_side(self) -> list["Group"]:
        """The parts between its widest gaps: names, or else specimens in a row."""
        inked = np.flatnonzero((self.mask > 127).any(0))
        gaps = np.diff(inked, prepend=0)
        starts = inked[gaps > max(WIDE_GAP * self.box[3], 0.6 * gaps.max())]
        parts = zip(np.split(self.mask, starts, 1), [0, *starts.tolist()], strict=True)
        return [Group.within(part, self.box[0] + start, self.box[1]) for part, start in parts]


def groups_of(mask: Raster, printed: bool) -> list[Group]:
    """The most inked first."""
    binary = (mask > 127).view(np.uint8)
    stats = cv2.connectedComponentsWithStats(binary)[2][1:]
    sizes = np.log(stats[:, 2:4]).T @ stats[:, 4] / stats[:, 4].sum()
    height, near = np.exp(sizes.min()), np.zeros_like(binary)
    reach = REACH if binary.shape[1] >= binary.shape[0] or sizes[0] >= sizes[1] else REACH[::-1]
    tallest = min(1.3 * height, TALLEST_ON_FORM * max(binary.shape) if printed else np.inf)
    for x, y, across, down, _ in stats.tolist():
        wide, high = np.rint(reach * min(np.sqrt(height * max(across, down)), tallest)).astype(int)
        near[max(y - high, 0) : y + down + high, max(x - wide, 0) : x + across + wide] = 1
    labels = cv2.connectedComponents(near)[1]
    inked = np.bincount(labels[binary.view(bool)])
    largest = np.argsort(-inked, kind="stable")[: min((inked >= LEAST_INK).sum(), MOST_GROUPS)]
    return [Group.within(mask * (labels == label)) for label in largest]
