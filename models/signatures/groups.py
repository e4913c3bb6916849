"""Pen strokes that lie close together: a signature, a filled-in field or some lines of text."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.classifier import classify
from models.cleaning.geometry import SKEW_POINTS, ink_points, long_axis, stroke_length
from models.cleaning.maps import ALIGNMENT
from models.cleaning.phrases import LEAST_INK
from models.features.writing import WORD_LENGTH
from scanner.page import Box, Raster

REACH = np.array([1.8, 0.3])
"""A stroke reaches this far for its neighbours, along and across the writing, in heights of the writing."""
WORD_REACH = 0.25
"""On bare paper a word reaches further along by this share of its height, since Chinese characters stand far apart."""
HEIGHTS_ON_FORM = (0.008, 0.018)
"""On a form that height is held to these shares of the longer side, to join broken strokes but not the next field."""
MOST_GROUPS = 30
MOST_WORDS, MOST_UNSIGNED_WORDS = 17.0, 7.0
"""More words' worth of stroke is text. The second limit holds for ink that does not look like a signature."""
LONGEST_SIGNATURE = 19.0
"""No signature in the corpus is longer than this multiple of its height."""
UNLIKE_A_SIGNATURE = 0.1
WIDE_GAP = 0.7
"""A gap of this share of the group's height may lie between two signatures."""


@dataclass(frozen=True, eq=False)
class Group:
    mask: Raster
    signature: Raster
    """This is the segmenter's map of signature ink over the same pixels."""
    box: Box
    """This is where they lie in the view."""

    @classmethod
    def within(cls, mask: Raster, signature: Raster, left: int = 0, top: int = 0) -> "Group":
        x, y, width, height = cv2.boundingRect((mask > 127).view(np.uint8))
        part = np.s_[y : y + height, x : x + width]
        return cls(mask[part].copy(), signature[part], (left + x, top + y, width, height))

    @cached_property
    def length(self) -> float:
        return stroke_length((self.mask > 127).view(np.uint8))

    @cached_property
    def points(self) -> NDArray:
        return ink_points(self.mask, SKEW_POINTS) + self.box[:2]

    @cached_property
    def signed(self) -> float:
        """This is the share of its ink that the segmenter takes for a signature's."""
        near = cv2.dilate(self.mask, np.ones((3, 3), np.uint8))
        return min(cv2.sumElems(cv2.copyTo(self.signature, near))[0] / cv2.sumElems(self.mask)[0], 1.0)

    @cached_property
    def words(self) -> float:
        return self.length / classify(np.pad(self.mask, ALIGNMENT)).size / WORD_LENGTH

    @property
    def is_text(self) -> bool:
        if self.words > (MOST_UNSIGNED_WORDS if self.signed < UNLIKE_A_SIGNATURE else MOST_WORDS):
            return True
        return self.words > MOST_UNSIGNED_WORDS / 2 and long_axis(self.points)[1] > LONGEST_SIGNATURE

    def is_beside(self, other: "Group") -> bool:
        """Say whether this group's middle row runs through the other."""
        return 0 <= self.box[1] + self.box[3] / 2 - other.box[1] <= other.box[3]

    def side_by_side(self) -> list["Group"]:
        """Part it at its widest gaps, into names or else into specimens in a row."""
        inked = np.flatnonzero((self.mask > 127).any(0))
        gaps = np.diff(inked, prepend=0)
        starts = inked[gaps > max(WIDE_GAP * self.box[3], 0.6 * gaps.max())]
        masks, signatures = (np.split(each, starts, 1) for each in (self.mask, self.signature))
        return [
            Group.within(mask, signature, self.box[0] + start, self.box[1])
            for mask, signature, start in zip(masks, signatures, [0, *starts.tolist()], strict=True)
        ]


def _reached(binary: Raster, stats: NDArray, reaches: NDArray) -> Raster:
    """Fill the box of each connected component, grown by its reach across and down."""
    near = np.zeros_like(binary)
    for (x, y, across, down, _), (wide, high) in zip(stats.tolist(), np.rint(reaches).astype(int), strict=True):
        near[max(y - high, 0) : y + down + high, max(x - wide, 0) : x + across + wide] = 1
    return near


def groups_of(mask: Raster, signature: Raster, on_form: bool) -> list[Group]:
    """Group the strokes of an ink mask. The most inked group comes first."""
    binary = (mask > 127).view(np.uint8)
    stats = cv2.connectedComponentsWithStats(binary)[2][1:]
    if not len(stats):
        return []
    log_sides, areas = np.log(stats[:, 2:4]), stats[:, cv2.CC_STAT_AREA]
    usual_width, usual_height = np.exp(areas @ log_sides / areas.sum())
    height = min(usual_width, usual_height)
    lies_level = binary.shape[1] >= binary.shape[0] or usual_width >= usual_height or on_form
    least, most = np.multiply(HEIGHTS_ON_FORM, max(binary.shape)) if on_form else (0, 1.3 * height)
    own_heights = np.clip(np.sqrt(height * stats[:, 2:4].max(1)), least, most)
    near = _reached(binary, stats, np.outer(own_heights, REACH if lies_level else REACH[::-1]))
    if lies_level and not on_form:
        words = cv2.connectedComponentsWithStats(near)[2][1:]
        near = _reached(binary, words, np.outer(words[:, cv2.CC_STAT_HEIGHT], (WORD_REACH, 0)))
    _, labels, reached, _ = cv2.connectedComponentsWithStats(near)
    inked = np.bincount(labels[binary.view(bool)])
    groups = []
    for label in np.argsort(-inked, kind="stable")[: min((inked >= LEAST_INK).sum(), MOST_GROUPS)]:
        x, y, across, down = reached[label, :4].tolist()
        part = np.s_[y : y + down, x : x + across]
        groups.append(Group.within(mask[part] * (labels[part] == label), signature[part], x, y))
    return groups
