"""From labelled samples to the comparisons that an ensemble or a calibration is fitted on."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Trials
from models.profile import Profile

SAME_PAIRS = 40
"""Of one writer at most, so that a prolific one does not decide the fit."""
STRANGERS = 5
"""Different-writer pairs drawn for each same-writer one."""
REFERENCE_COUNTS = (1, 5, 1, 2, 3, 5, 8)
FIRST_LISTED = 2
"""So many draws take the signer's first signatures, as a bank would: those that a forger is likeliest to have seen."""
QUESTIONED = 8
"""Genuine signatures, and as many forged ones, asked against each draw of references."""


@dataclass(frozen=True)
class Labelled:
    profile: Profile
    writer: str
    genuine: bool = True
    """False for a forgery of the writer's signature."""


@dataclass(frozen=True)
class Pair:
    """Places in a list of samples."""

    questioned: int
    known: tuple[int, ...]


def grouped(keys: Sequence[Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for place, key in enumerate(keys):
        groups[key].append(place)
    return list(groups.values())


def text_pairs(
    samples: Sequence[Labelled],
    rng: np.random.Generator,
    sorts: Sequence[Hashable] | None = None,
    may_pair: Callable[[int, int], bool] = int.__lt__,
    most: int = SAME_PAIRS,
) -> list[Pair]:
    """Each same-writer pair comes with pairs in which a stranger's sample of the same sort is the known one.

    So nothing but the hand tells the two kinds apart: not the collection, the amount of writing or the pen.
    """
    peers = {place: group for group in grouped(sorts or [0] * len(samples)) for place in group}
    pairs = []
    for own in grouped([sample.writer for sample in samples]):
        allowed = [pair for pair in product(own, own) if may_pair(*pair)]
        for index in rng.permutation(len(allowed))[:most]:
            questioned, known = allowed[index]
            strangers = [place for place in rng.choice(peers[known], STRANGERS).tolist() if place not in own]
            pairs += [Pair(questioned, (place,)) for place in (known, *strangers)]
    return list(dict.fromkeys(pairs))


def signature_pairs(samples: Sequence[Labelled], rng: np.random.Generator) -> list[Pair]:
    """Pairs that share their references follow one another."""
    pairs = []
    for own in grouped([sample.writer for sample in samples]):
        genuine, forged = ([place for place in own if samples[place].genuine == side] for side in (True, False))
        for draw, count in enumerate(REFERENCE_COUNTS):
            if forged and count < len(genuine):
                order = genuine if draw < FIRST_LISTED else rng.permutation(genuine).tolist()
                asked = order[count : count + QUESTIONED] + rng.permutation(forged)[:QUESTIONED].tolist()
                pairs += [Pair(place, tuple(sorted(order[:count]))) for place in asked]
    return pairs


def trials_of(
    samples: Sequence[Labelled], pairs: Sequence[Pair], amount: NDArray, sheets: Sequence[Hashable]
) -> Trials:
    """With no scores yet. `sheets` names the document that each sample is, or was made from."""
    writers = np.unique([sample.writer for sample in samples], return_inverse=True)[1]
    documents = np.unique([str(sheet) for sheet in sheets], return_inverse=True)[1]
    places = np.array([(pair.questioned, pair.known[0]) for pair in pairs])
    same = (np.diff(writers[places])[:, 0] == 0) & np.array([samples[pair.questioned].genuine for pair in pairs])
    sheet_pairs = np.sort(documents[places], 1) @ [len(samples), 1]
    if samples[0].profile.kind == "signature":
        # One forgery that deceives does so against any references, and is one piece of evidence.
        sheet_pairs = documents[places[:, 0]]
    return Trials(np.zeros(len(pairs)), amount, same, writers[places], sheet_pairs, np.ones(len(pairs)))
