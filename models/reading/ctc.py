"""From a recogniser's frames to text: free reading, alignment to a known text, and the likelihood of words.

`frames` are natural-log probabilities, a row for each frame and a column for each label.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.reading.alphabet import BLANK, SPACE

UNTOLD_COST = 2.5
"""What alignment pays, in nats, for each frame of writing that it passes over between two words."""


@dataclass(frozen=True, eq=False)
class Spelling:
    """Labels, and where they were seen."""

    labels: NDArray[np.intp]
    at: NDArray[np.float64]
    """In frames, from the start of the first."""
    ln_p: NDArray[np.float32]
    """Of each label at its best frame."""

    def __getitem__(self, part: slice | NDArray) -> "Spelling":
        return Spelling(self.labels[part], self.at[part], self.ln_p[part])


def _spelling(frames: NDArray, path: NDArray[np.intp]) -> Spelling:
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    ln_p = frames[np.arange(len(path)), path]
    middles = (starts + np.append(starts[1:], len(path))) / 2
    return Spelling(path[starts], middles, np.maximum.reduceat(ln_p, starts))[path[starts] != BLANK]


def best_path(frames: NDArray) -> Spelling:
    return _spelling(frames, frames.argmax(1))


def _states(labels: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Labels with blanks around them, and for each state whether the blank before it may be skipped."""
    states = np.full((*labels.shape[:-1], 2 * labels.shape[-1] + 1), BLANK)
    states[..., 1::2] = labels
    skips = np.zeros(states.shape, bool)
    skips[..., 3::2] = labels[..., 1:] != labels[..., :-1]
    return states, skips


def align(frames: NDArray, labels: NDArray[np.intp]) -> Spelling | None:
    """The likeliest place of each label, or None if there are too many. Writing left out of the text is passed over."""
    if len(labels) > len(frames):
        return None
    states, skips = _states(labels)
    untold = frames.max(1) - UNTOLD_COST
    scores = np.column_stack([frames, np.maximum(frames[:, [BLANK, SPACE]].max(1), untold)])
    columns = states.copy()
    columns[np.r_[0, -1, np.flatnonzero(states == SPACE) + 1]] = frames.shape[1]
    skip_cost = np.where(skips, 0, -np.inf).astype(np.float32)
    best = np.full(len(states) + 2, -np.inf, np.float32)
    best[2] = 0
    moves = np.empty((len(frames), len(states)), np.uint8)
    for row, move in zip(scores, moves, strict=True):
        stay, step, skip = best[2:], best[1:-1], best[:-2] + skip_cost
        near = np.maximum(stay, step)
        move[:] = np.where(skip > near, 2, step > stay)
        best[2:] = np.maximum(near, skip) + row[columns]
    state = len(states) - 1 - int(best[-2] > best[-1])
    if best[state + 2] == -np.inf:
        return None
    path = np.empty(len(frames), np.intp)
    for frame in range(len(frames) - 1, -1, -1):
        path[frame] = states[state]
        state -= int(moves[frame, state])
    return _spelling(frames, path)


def padded(words: Sequence[NDArray[np.intp]]) -> NDArray[np.intp]:
    """Words as rows of one length, filled up with blanks."""
    rows = np.full((len(words), max(map(len, words))), BLANK)
    for row, word in zip(rows, words, strict=True):
        row[: len(word)] = word
    return rows


def likelihoods(chances: NDArray, starts: NDArray, ends: NDArray, words: NDArray[np.intp]) -> NDArray[np.float64]:
    """The log probability of each `padded` word in its own span of frames. `chances` are not logs."""
    order = np.argsort(starts - ends, kind="stable")
    starts, lengths, words = starts[order], (ends - starts)[order], words[order]
    states, skips = _states(words)
    states, skips = states.T.copy(), skips.T.copy()
    forward = np.zeros((len(states) + 2, len(words)))
    forward[2] = 1
    cells, flat = states + starts * chances.shape[1], chances.ravel()
    # The longest spans come first, so those still running are always the first columns.
    for frame, running in enumerate(np.searchsorted(-lengths, -np.arange(lengths.max(initial=0)))):
        old = forward[:, :running]
        seen = flat[frame * chances.shape[1] :].take(cells[:, :running])
        old[2:] = (old[2:] + old[1:-1] + old[:-2] * skips[:, :running]) * seen
    last, each = 2 * (words != BLANK).sum(1) + 2, np.arange(len(words))
    result = np.empty(len(words))
    result[order] = np.log(forward[last, each] + forward[last - 1, each] + 1e-300)
    return result
