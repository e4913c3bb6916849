"""Word spotting, by typed word or by example, on the recogniser's frames rather than on its best guess."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from models.cleaning.clean import clean
from models.cleaning.ink import move_box
from models.edits import PageEdits
from models.features.letters.sample import PageReading
from models.reading.alphabet import BLANK, labels_of
from models.reading.ctc import likelihoods, padded
from models.reading.recogniser import recognise
from models.reading.segmenting.lines import LineImage
from models.reading.strip import course_of
from models.scripts import ScriptName, orthography_of, readable_scripts
from scanner.errors import UnusableInput
from scanner.page import Box, Page, Raster

FORMAT = 1
WORTH_SHOWING = 0.45
"""Of the hits above this score, about four in five are the word."""
LONGEST_QUERY = 40
STEP = 0.25
"""Of the stored log probabilities, in nats."""
FLOOR = 12.0
SURELY_BLANK = 0.98
READINGS = 12
"""Of an example image, the likeliest spellings that are searched for."""
DRAWS = 60
VIEWS = (
    (1, 1, 0),
    (0.8, 1.15, 0),
    (1.2, 0.85, 0),
    (1, 1.3, 0),
    (0.8, 0.9, 0.3),
    (1.2, 1.1, -0.3),
    (1, 1, 0.5),
    (1, 1, -0.5),
)
"""A lone word shows its size and level poorly, so it is read at several, as `Course.varied` takes them."""
SHARPNESS = 3
"""The power in the mean over an example's spellings, so that matching one well beats being near them all."""

Query = dict[ScriptName, tuple[NDArray[np.intp], NDArray[np.float64]]]
"""For each script, `padded` spellings and the log of the weight of each."""


@dataclass(frozen=True)
class Hit:
    page: int
    box: Box
    """In the pixels of the input file."""
    page_box: Box
    """In those of `Page.grey`."""
    score: float
    """From 0 to 1: for each letter, how likely the word is beside the recogniser's best reading."""


@cache
def _folding(script: ScriptName) -> NDArray[np.intp]:
    """The label that each is searched as: case and hamza do not count, and spaces and punctuation are blank."""
    orthography = orthography_of(script)
    folded = [c.lower().translate(orthography.searched_as) if c.isalnum() else "\0" for c in orthography.alphabet]
    return np.unique(folded, return_inverse=True)[1]


def _folded(frames: NDArray, script: ScriptName) -> NDArray:
    folding = _folding(script)
    return np.exp(frames) @ np.eye(folding.max() + 1, dtype=np.float32)[folding]


@dataclass(frozen=True, eq=False)
class WordIndex:
    """The words of one sample. Its labels are those of `FORMAT`, so it outlives the weights that made it."""

    script: ScriptName
    places: NDArray[np.int32]
    """For each word: its page, its two boxes as in `Hit`, and its number of frames."""
    costs: Raster
    """For each frame and label, minus the log probability in `STEP`s."""

    @classmethod
    def of(cls, readings: Sequence[PageReading]) -> "WordIndex":
        """Pages in a script that has no recogniser add no words."""
        readable = readable_scripts()
        script = next((each.ink.script for each in readings if each.ink.script in readable), readable[0])
        places, kept = [], [_folded(np.empty((0, len(orthography_of(script).alphabet))), script)]
        for reading in (each for each in readings if each.ink.script == script):
            for word in reading.layout.words:
                chances = _folded(word.frames, script)
                blank = chances[:, BLANK] > SURELY_BLANK
                kept.append(chances[~(blank & np.r_[False, blank[:-1]])])
                boxes = (*reading.ink.file_box(word.box), *move_box(word.box, reading.ink.to_page))
                places.append((reading.number, *boxes, len(kept[-1])))
        costs = np.rint(-np.log(np.clip(np.vstack(kept), np.exp(-FLOOR), 1)) / STEP)
        return cls(script, np.array(places, np.int32).reshape(-1, 10), costs.astype(np.uint8))

    def moved_to(self, page: int) -> "WordIndex":
        """The index of a page that was read alone, as it is at this place in a sample."""
        return WordIndex(self.script, np.insert(self.places[:, 1:], 0, page, axis=1), self.costs)

    @classmethod
    def join(cls, pages: Sequence["WordIndex"]) -> "WordIndex":
        """The index of a sample, from those of its pages."""
        places, costs = np.vstack([each.places for each in pages]), np.vstack([each.costs for each in pages])
        return cls(pages[0].script, places, costs)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        for array in (FORMAT, self.script, self.places, self.costs):
            np.save(file, array)
        return zlib.compress(file.getvalue())

    @classmethod
    def from_bytes(cls, stored: bytes) -> "WordIndex":
        file = io.BytesIO(zlib.decompress(stored))
        if np.load(file) > FORMAT:
            raise UnusableInput("These words were indexed by a later release. Update this appliance to search them.")
        return cls(np.load(file).item(), np.load(file), np.load(file))


def query_of_text(word: str) -> Query:
    query: Query = {}
    for script in readable_scripts():
        labels = _folding(script)[labels_of(word, script)]
        if (labels := labels[labels != BLANK]).size:
            query[script] = (labels[None], np.zeros(1))
    longest = max((words.size for words, _ in query.values()), default=0)
    if not 0 < longest <= LONGEST_QUERY or len(word.split()) > 1:
        raise UnusableInput(
            "Search for one word at a time, of up to {most} letters or digits in a script that the device reads.",
            most=LONGEST_QUERY,
        )
    return {script: spelt for script, spelt in query.items() if spelt[0].size == longest}


def _spellings(chances: NDArray) -> set[tuple[int, ...]]:
    """Of the best path, and of paths drawn at random with a fixed seed."""
    draws = np.random.default_rng(0).random((DRAWS, len(chances), 1))
    paths = np.vstack([chances.argmax(1), (chances.cumsum(1)[:, :-1] < draws).sum(2)])
    return {tuple(path[(np.diff(path, prepend=BLANK) != 0) & (path != BLANK)].tolist()) for path in paths}


def _readings(mask: Raster, script: ScriptName) -> tuple[NDArray[np.intp], NDArray[np.float64]] | None:
    """The likeliest spellings, over all the `VIEWS` of a word."""
    course = course_of(mask, script)
    courses = [course.varied(*view) for view in VIEWS]
    image = LineImage((0, 0, mask.shape[1], mask.shape[0]), mask)
    views = [_folded(view.frames, script) for view in recognise([image] * len(VIEWS), script, courses)]
    spellings = sorted({each for view in views for each in _spellings(view) if 0 < len(each) <= LONGEST_QUERY})
    if not spellings:
        return None
    words, starts = padded([np.array(each) for each in spellings]), np.zeros(len(spellings), np.intp)
    ln_p = logsumexp([likelihoods(view, starts, starts + len(view), words) for view in views], 0)
    best = np.argsort(-ln_p, kind="stable")[:READINGS]
    longest = np.count_nonzero(words[best], axis=1).max()
    return words[best, :longest], ln_p[best] - logsumexp(ln_p[best])


def query_of_mask(mask: Raster) -> Query:
    """One word is too little to be sure of its script, so it is read in each."""
    found = {script: _readings(mask, script) for script in readable_scripts()}
    if not any(found.values()):
        raise UnusableInput("No word could be read in the example. Crop it closely around one handwritten word.")
    return {script: readings for script, readings in found.items() if readings}


def query_of_image(page: Page) -> Query:
    return query_of_mask(clean(page, PageEdits()).mask)


def scores(query: Query, index: WordIndex) -> NDArray[np.float64]:
    """`Hit.score` for each word of the index."""
    if index.script not in query or not len(index.places):
        return np.zeros(len(index.places))
    words, weights = query[index.script]
    ends = index.places[:, -1].cumsum()
    starts = ends - index.places[:, -1]
    chances = np.exp(-STEP * np.arange(256)).take(index.costs)
    ln_p = likelihoods(chances, np.tile(starts, len(words)), np.tile(ends, len(words)), words.repeat(len(ends), 0))
    best = -STEP * np.add.reduceat(index.costs.min(1).astype(np.intp), starts)
    loss = (ln_p.reshape(len(words), -1) - best) / ((words != BLANK).sum(1, keepdims=True) + 1)
    return np.minimum(np.exp(weights) @ np.exp(SHARPNESS * loss), 1) ** (1 / SHARPNESS)


def search(query: Query, index: WordIndex) -> list[Hit]:
    """Every word of the index that could be the one sought, best first."""
    found = scores(query, index)
    order = np.argsort(-found, kind="stable")[: np.count_nonzero(found)]
    return [
        Hit(place[0], tuple(place[1:5]), tuple(place[5:9]), score)
        for place, score in zip(index.places[order].tolist(), found[order].tolist(), strict=True)
    ]
