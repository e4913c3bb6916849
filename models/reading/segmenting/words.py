"""Where a line's words start and end, from the gap network and the recogniser together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.reading.alphabet import SPACE
from models.reading.ctc import Spelling
from models.reading.pixels import best_of_each
from models.reading.strip import FRAME

NO_GAP_ODDS = -5.0
"""Stands for the gap network where two letters touch."""
GAP_WEIGHT = 0.8
"""Beside the recogniser's odds of a space, which has seen the same gap."""
CLEAR_GAP_ODDS = 1.0
"""Unread ink that lies beyond such a gap belongs to no word."""


@dataclass(frozen=True, eq=False)
class Span:
    """A word's letters, and the strip columns between which its ink lies."""

    spelling: Spelling
    left: float
    right: float

    @property
    def frames(self) -> tuple[int, int]:
        """Those that bear on the word."""
        return max(int(self.left / FRAME), 0), int(self.right / FRAME) + 1


def best_gaps(letters: Spelling, gaps: NDArray, merit: NDArray) -> NDArray[np.intp]:
    """Between each letter and the next, the gap of most merit, or -1 where they touch."""
    return best_of_each(np.searchsorted(letters.at * FRAME, gaps), merit, len(letters.at) + 1)[1:-1]


def spaces_after(spelling: Spelling) -> tuple[Spelling, NDArray[np.bool_]]:
    """The letters alone, and whether a space lies between each and the next."""
    kept = np.flatnonzero(spelling.labels != SPACE)
    return spelling[kept], np.diff(kept) > 1


def spans_of(spelling: Spelling, frames: NDArray, gaps: NDArray, odds: NDArray, told: bool) -> list[Span]:
    """A line's words in reading order. The spaces of a transcript that was `told` are taken as they are."""
    letters, breaks = spaces_after(spelling)
    if not len(letters.at):
        return []
    at = letters.at * FRAME
    best = best_gaps(letters, gaps, odds)
    if not told:
        space = np.minimum(np.maximum.reduceat(frames[:, SPACE], letters.at.astype(np.intp))[:-1], -1e-3)
        breaks = space - np.log(-np.expm1(space)) + GAP_WEIGHT * np.append(odds.astype(float), NO_GAP_ODDS)[best] > 0
    cuts = np.where(best < 0, (at[:-1] + at[1:]) / 2, np.append(gaps.astype(float), 0.0)[best])[breaks]
    firsts = np.r_[0, np.flatnonzero(breaks) + 1]
    lasts = np.r_[firsts[1:], len(at)] - 1
    clear = np.r_[0, gaps[odds > CLEAR_GAP_ODDS], len(frames) * FRAME]
    lefts = np.maximum(np.r_[0, cuts], clear[np.searchsorted(clear, at[firsts]) - 1])
    rights = np.minimum(np.r_[cuts, np.inf], clear[np.searchsorted(clear, at[lasts])])
    return [
        Span(letters[first : last + 1], left, right)
        for first, last, left, right in zip(firsts, lasts, lefts.tolist(), rights.tolist(), strict=True)
    ]
