"""One against many. A quick score ranks everyone, and the few at the top get a full comparison."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from models.comparison import compare
from models.evidence.light import Light
from models.evidence.policy import DEFAULT_POLICY, Policy
from models.evidence.profile import Profile
from models.evidence.result import Result
from models.systems import SYSTEMS

Key = TypeVar("Key")

SHORTLIST = 10
CLEAR_OF_CHANCE = 0.7
"""Among N strangers a ratio of N is to be expected, and a match must exceed that by this much in log10."""
CLEAR_OF_NEXT = 1.0
"""A match must exceed the runner-up by this much in log10."""


def entry_of(known: Sequence[Profile]) -> bytes:
    """What a gallery keeps of one person's samples of one kind and script."""
    return SYSTEMS[known[0].kind].gallery_entry(known).astype("<f4").tobytes()


@dataclass(frozen=True)
class Identification(Generic[Key]):
    candidates: list[tuple[Key, Result]]
    """The shortlist, with the likeliest first."""
    match: Key | None
    """The first candidate, if its light is green and it stands clear of chance and of the runner-up."""


class Gallery(Generic[Key]):
    """The entries of everyone who is enrolled with writing of one kind and script."""

    def __init__(self, entries: Mapping[Key, bytes]) -> None:
        self._keys = list(entries)
        self._entries = np.frombuffer(b"".join(entries.values()), "<f4").reshape(len(entries), -1)

    def _shortlist(self, questioned: Profile) -> list[Key]:
        likeness = (self._entries @ SYSTEMS[questioned.kind].gallery_queries(questioned).T).max(1)
        return [self._keys[index] for index in np.argsort(-likeness, kind="stable")[:SHORTLIST]]

    def identify(
        self,
        questioned: Profile,
        load: Callable[[Key], Sequence[Profile]],
        policy: Policy = DEFAULT_POLICY,
        one_hand: bool = False,
    ) -> Identification[Key]:
        """Search for the writer. `load` gives the profiles of a person on the shortlist."""
        candidates = [
            (key, compare(questioned, load(key), policy=policy, one_hand=one_hand))
            for key in self._shortlist(questioned)
        ]
        candidates.sort(key=lambda candidate: -candidate[1].rank)
        (first, best), *others = candidates
        clear_of_chance = best.rank >= np.log10(len(self._keys)) + CLEAR_OF_CHANCE
        clear_of_others = all(best.rank >= other.rank + CLEAR_OF_NEXT for _, other in others)
        is_match = best.light is Light.GREEN and clear_of_chance and clear_of_others
        return Identification(candidates, first if is_match else None)
