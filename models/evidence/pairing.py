"""Labelled samples, and the comparisons among them that an ensemble or a calibration is fitted on."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Trials
from models.evidence.profile import Profile

P = TypeVar("P", bound=Profile)


@dataclass(frozen=True)
class Labelled(Generic[P]):
    profile: P
    writer: str
    genuine: bool = True
    """False for a forgery of the writer's signature."""


@dataclass(frozen=True)
class Pair:
    """One comparison, as indices into a list of samples."""

    questioned: int
    known: tuple[int, ...]


def grouped(keys: Sequence[Hashable]) -> list[list[int]]:
    """The indices of the keys, with those of equal keys together."""
    groups = defaultdict(list)
    for place, key in enumerate(keys):
        groups[key].append(place)
    return list(groups.values())


def trials_of(samples: Sequence[Labelled], pairs: Sequence[Pair], amount: NDArray, documents: NDArray) -> Trials:
    """The pairs as trials that have no scores yet. `amount` and `documents` are as in `Trials`."""
    writer_numbers = np.unique([sample.writer for sample in samples], return_inverse=True)[1]
    writers = writer_numbers[np.array([(pair.questioned, pair.known[0]) for pair in pairs])]
    genuine = np.array([samples[pair.questioned].genuine for pair in pairs])
    same = (writers[:, 0] == writers[:, 1]) & genuine
    return Trials(np.zeros(len(pairs)), amount, same, writers, documents, np.ones(len(pairs)))
