"""Tell when two pages hold the very same strokes: a copy of a page or of part of it, or words cut out and pasted.

Nobody writes a word twice so that it lies on itself. Strokes and words that look alike propose overlays, which are
refined and judged. One that holds is grown, word by word, into a passage: all that was copied in one piece.

A passage that is most of a page makes that page a copy. Several passages, or a long one, were pasted. A single short
one may be a stamp or a slogan that both sheets bear. It is no copy, but it makes the pages look alike.
"""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import Homography, corners_of, moved, scaling, shifting
from models.features.fingerprint import Fingerprint, correlations
from models.features.overlays import Overlay, overlaid, slid_agreement
from models.features.writing import WORD_LENGTH
from scanner.page import Box

STROKES_ALIKE, WORDS_ALIKE = 0.9, 0.8
"""The correlations of two pictures from which an overlay is tried."""
TRIES = 3
"""The overlays of strokes that are tried, and those of words that may fail before the search ends."""
WINDOW = np.array([176, 96])
"""Working pixels around a stroke in which its overlay is judged: about two words."""
MARGIN = 3
"""Working pixels of paper around a word."""
SHORTEST_WORD = 0.7 * WORD_LENGTH
"""Pixels of stroke. A steady writer can repeat anything shorter almost exactly."""
COINCIDENT = 0.94
"""The correlation of overlaid strokes from which they are one piece of writing."""
SAME_WORD = 0.97
"""The same for one word alone. A very steady hand can repeat a word to 0.96, and a rescanned word keeps about 0.99."""
CONTINUED = 0.85
"""The same for a word that lies just where a passage says that it will, which chance does not bring about."""
MOST_OF_A_PAGE = 0.6
"""The share of a page's writing from which one passage makes it a copy."""
LONGEST_STAMP = 24 * WORD_LENGTH
"""Pixels of stroke: three lines of writing."""
TELLING_SHARE = 0.2
"""The share of a page's writing from which a stamp or a slogan could carry a comparison."""
WORD_PIXELS = 40_000
"""Up to this size a sample may be a single connected stroke, which a crop or a turn changes beyond recognition."""


class Copying(Enum):
    """What two pages have in common."""

    NONE = auto()
    SHARED_BLOCK = auto()
    """Both bear one stamp, slogan or phrase, which is a telling part of the writing on one of them."""
    PASTED = auto()
    DUPLICATE = auto()


class Anchor(NamedTuple):
    """A place on the smaller page at which it lies exactly on the larger one."""

    place: NDArray
    transform: Homography
    """From the smaller page to the larger, near that place."""


def _box_around(points: NDArray, margin: NDArray | int) -> Box:
    left, top = np.floor(points.min(0) - margin).astype(int).tolist()
    right, bottom = np.ceil(points.max(0) + margin).astype(int).tolist()
    return left, top, right - left, bottom - top


def _overlay(small: Fingerprint, box: Box, large: Fingerprint, guess: Homography) -> Overlay:
    """Lay a box of one page on the other. The transforms are between the whole pages."""
    part, from_part = small.window(box)
    around, from_around = large.window(_box_around(moved(corners_of(box), guess), MARGIN))
    if not (part.any() and around.any()):
        return Overlay(0.0, guess)
    correlation, transform = overlaid(part, around, np.linalg.inv(from_around) @ guess @ from_part)
    return Overlay(correlation, from_around @ transform @ np.linalg.inv(from_part))


def _word_overlay(small: Fingerprint, word: int, large: Fingerprint, guess: Homography) -> Overlay:
    return _overlay(small, _box_around(corners_of(small.words.boxes[word]), MARGIN), large, guess)


def _stroke_anchors(small: Fingerprint, large: Fingerprint) -> Iterator[Anchor]:
    """Anchors from connected strokes, which do not depend on how either page was cut into words."""
    if not (len(small.shapes) and len(large.shapes)):
        return
    alike = correlations(small.shapes, large.shapes)
    ratio = large.places[:, 2] / small.places[:, 2:]
    alike[abs(np.log(ratio)) > 0.3] = 0
    # Small strokes look alike by chance, so large ones are tried first.
    promise = (alike.max(1) - STROKES_ALIKE) * small.places[:, 2] ** 2
    for stroke in np.argsort(-promise)[: min(TRIES, np.count_nonzero(promise > 0))]:
        match = alike[stroke].argmax()
        here, there = small.places[stroke, :2], large.places[match, :2]
        guess = shifting(*there) @ scaling(ratio[stroke, match]) @ shifting(*-here)
        overlay = _overlay(small, _box_around(here[None], WINDOW / 2), large, guess)
        if overlay.correlation >= COINCIDENT:
            yield Anchor(here, overlay.transform)


def _like_words(small: Fingerprint, large: Fingerprint) -> list[tuple[int, int]]:
    """The longer words of one page that look like one of the other's, each with that word, the most alike first."""
    alike = correlations(small.words.shapes, large.words.shapes)
    alike[small.words.lengths < SHORTEST_WORD] = 0
    best = alike.max(1, initial=0)
    return [(word, int(alike[word].argmax())) for word in np.argsort(-best)[: np.count_nonzero(best > WORDS_ALIKE)]]


def _word_anchors(small: Fingerprint, large: Fingerprint) -> Iterator[Anchor]:
    """Anchors from whole words, which do not depend on what was written around them."""
    failures = 0
    for word, match in _like_words(small, large):
        guess = large.words.frames[match] @ np.linalg.inv(small.words.frames[word])
        overlay = _word_overlay(small, word, large, guess)
        if overlay.correlation >= SAME_WORD:
            yield Anchor(small.words.centroids[word], overlay.transform)
        elif (failures := failures + 1) == TRIES:
            return


def _passage(small: Fingerprint, large: Fingerprint, anchor: Anchor) -> dict[int, int]:
    """The words that were copied in one piece with an anchor, each with the word of the larger page that it lies on.

    The words are tried from the anchor outwards, each from the nearest that held. That follows a sheet which was
    photographed or bent, and which no one affine map would fit.
    """
    centroids, held, passage = small.words.centroids, [anchor], {}
    for word in np.argsort(np.linalg.norm(centroids - anchor.place, axis=1)).tolist():
        here = centroids[word]
        nearest = held[np.linalg.norm([each.place for each in held] - here, axis=1).argmin()]
        overlay = _word_overlay(small, word, large, nearest.transform)
        if overlay.correlation >= CONTINUED:
            there = moved(here, overlay.transform)[0]
            passage[word] = int(np.linalg.norm(large.words.centroids - there, axis=1).argmin())
            if small.words.lengths[word] >= SHORTEST_WORD:
                held.append(Anchor(here, overlay.transform))
    return passage


def _count_separate(passages: list[dict[int, int]]) -> int:
    """Count the passages that share no word, on either page, with a longer one. A stamp struck twice counts once."""
    separate: list[dict[int, int]] = []
    for passage in sorted(filter(None, passages), key=len, reverse=True):
        if not any(passage.keys() & each.keys() or set(passage.values()) & set(each.values()) for each in separate):
            separate.append(passage)
    return len(separate)


def _is_same_word(one: Fingerprint, other: Fingerprint) -> bool:
    return max(one.size.prod(), other.size.prod()) <= WORD_PIXELS and (
        max(slid_agreement(one.binary, other.binary), slid_agreement(other.binary, one.binary)) >= COINCIDENT
    )


def copying_between(one: Fingerprint, other: Fingerprint) -> Copying:
    """Find out whether one page is a copy of the other or of a part of it, or holds words that were cut from it."""
    if np.array_equal(one.packed, other.packed) or _is_same_word(one, other):
        return Copying.DUPLICATE
    small, large = sorted((one, other), key=lambda page: (page.words.lengths.sum(), page.packed.tobytes()))
    lengths, passages = small.words.lengths, []
    for anchor in chain(_stroke_anchors(small, large), _word_anchors(small, large)):
        passages.append(_passage(small, large, anchor))
        copied = lengths[list(passages[-1])].sum()
        if copied >= MOST_OF_A_PAGE * lengths.sum():
            return Copying.DUPLICATE
        if copied > LONGEST_STAMP or _count_separate(passages) > 1:
            return Copying.PASTED
    telling = any(lengths[list(passage)].sum() >= TELLING_SHARE * lengths.sum() for passage in passages)
    return Copying.SHARED_BLOCK if telling else Copying.NONE
