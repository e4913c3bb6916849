"""The two routes that use what an operator knows: a transcript mapped onto the image, and a lexicon."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from models.reading.alphabet import BLANK, SPACE, labels_of, spell
from models.reading.ctc import Spelling, align, likelihoods, padded
from models.reading.segmenting.words import Span
from models.scripts import ScriptName, orthography_of
from scanner.errors import UnusableInput

LEAST_FIT = -5.0
"""The mean log probability of a transcript's letters below which it is taken to be some other text."""
SHORTLIST = 60
"""How many words of a lexicon, chosen by the letters that they share with a word, are scored against it."""
LARGEST_LOSS = 3.0
"""For each letter, how much less likely than the free reading a lexicon's word may be, in nats."""


def map_transcript(transcript: str, lines: Sequence[NDArray], script: ScriptName) -> list[Spelling]:
    """The transcript's letters on each line's frames. Its line breaks need not be the page's."""
    labels = labels_of(transcript, script)
    turn = np.full((1, len(orthography_of(script).alphabet)), -np.inf, np.float32)
    turn[0, [BLANK, SPACE]] = 0
    spelling = align(np.vstack([part for frames in lines for part in (frames, turn)]), labels) if len(labels) else None
    if spelling is None or spelling.ln_p[spelling.labels != SPACE].mean() < LEAST_FIT:
        raise UnusableInput(
            "The transcript does not match the writing on this page. "
            "Type the words as they are written and in their order, or clear the transcript."
        )
    ends = np.cumsum([len(frames) + 1 for frames in lines])
    starts = np.r_[0, ends[:-1]]
    parts = [spelling[(spelling.at > start) & (spelling.at < end - 1)] for start, end in zip(starts, ends, strict=True)]
    return [replace(part, at=part.at - start) for part, start in zip(parts, starts, strict=True)]


class Lexicon:
    def __init__(self, entries: Sequence[str], script: ScriptName) -> None:
        words = set(spell(" ".join(entries), script).split())
        words |= {word[0].upper() + word[1:] for word in words}
        self._labels = labels = labels_of(" ".join(sorted(words)), script)
        self._spaces = np.r_[-1, np.flatnonzero(labels == SPACE), len(labels)]
        self._bags = np.zeros((len(words), len(orthography_of(script).alphabet)), np.float32)
        np.add.at(self._bags, (np.cumsum(labels == SPACE)[labels != SPACE], labels[labels != SPACE]), 1)
        self._norms = (self._bags**2).sum(1)

    def correct(self, span: Span, frames: NDArray) -> Span:
        """The word as the lexicon's likeliest entry, unless none is near what is written."""
        if not len(self._bags):
            return span
        start, end = span.frames
        frames = without_spaces(frames[start:end])
        chances = np.exp(frames)
        unlike = self._norms - self._bags @ (2 * chances.sum(0))
        nearest = np.sort(np.argpartition(unlike, min(SHORTLIST, len(unlike)) - 1)[:SHORTLIST])
        words = [self._labels[self._spaces[index] + 1 : self._spaces[index + 1]] for index in nearest]
        starts = np.zeros(len(words), np.intp)
        scores = likelihoods(chances, starts, starts + len(frames), padded(words))
        word = words[scores.argmax()]
        allowed = LARGEST_LOSS * min(len(word), len(span.spelling.labels))
        spelling = align(frames, word) if frames.max(1).sum() - scores.max() < allowed else None
        return span if spelling is None else replace(span, spelling=replace(spelling, at=spelling.at + start))


def without_spaces(frames: NDArray) -> NDArray:
    """Within one word a space is only more blank paper."""
    merged = frames.copy()
    blank, space = frames[:, BLANK], frames[:, SPACE]
    either = np.logaddexp(blank, space)
    merged[:, BLANK] = either
    merged[:, SPACE] = -np.inf
    return merged
