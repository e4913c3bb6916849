"""One against many. A quick score ranks everyone, and the few at the top get a full comparison."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from models.comparison import pooled_writing, weigh
from models.evidence.opinion import LIGHT_THRESHOLD
from models.evidence.result import SOURCES
from models.evidence.weighing import SiteCalibration
from models.features.style import unit
from models.profile import Profile
from models.signatures.references import References

Key = TypeVar("Key")

SHORTLIST = 10
CLEAR_OF_CHANCE = 0.7
"""In log10. Among N strangers a ratio of N is to be expected, and a match must exceed that by this much."""
CLEAR_OF_NEXT = 1.0


def _direction(known: Sequence[Profile]) -> NDArray:
    if known[0].kind == "text":
        return pooled_writing(known).style.direction
    return unit(References.of([signature for each in known for signature in each.signatures]).summary)


def entry_of(known: Sequence[Profile]) -> bytes:
    """What a gallery keeps of one person's samples of one kind and script."""
    return _direction(known).astype("<f4").tobytes()


@dataclass(frozen=True)
class Identification(Generic[Key]):
    candidates: list[tuple[Key, float]]
    """With their log10 ratios, ranked by the score before it was bounded."""
    match: Key | None


class Gallery(Generic[Key]):
    def __init__(self, entries: Mapping[Key, bytes]) -> None:
        self._keys = list(entries)
        self._directions = np.frombuffer(b"".join(entries.values()), "<f4").reshape(len(entries), -1)

    def _shortlist(self, questioned: Profile) -> list[Key]:
        direction = _direction([questioned])
        # A signature has a row for each quarter turn, and may lie any way up.
        turns = [np.roll(direction, turn, 0).ravel() for turn in range(len(np.atleast_2d(direction)))]
        likeness = (self._directions @ np.transpose(turns)).max(1)
        return [self._keys[index] for index in np.argsort(-likeness, kind="stable")[:SHORTLIST]]

    def identify(
        self, questioned: Profile, load: Callable[[Key], Sequence[Profile]], site: SiteCalibration | None = None
    ) -> Identification[Key]:
        weighed = [(key, *weigh(questioned, load(key), SOURCES, site)) for key in self._shortlist(questioned)]
        weighed.sort(key=lambda each: -each[2])
        best, result, score = weighed[0]
        needed = [np.log10(len(self._keys)) + CLEAR_OF_CHANCE, *(other + CLEAR_OF_NEXT for _, _, other in weighed[1:2])]
        clear = result.log10_lr >= LIGHT_THRESHOLD and score >= max(needed)
        return Identification([(key, each.log10_lr) for key, each, _ in weighed], best if clear else None)
