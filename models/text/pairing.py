"""The comparisons of text that an ensemble or a calibration is fitted on."""

from collections.abc import Callable, Hashable, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from models.evidence.pairing import Labelled, Pair, grouped

SAME_PAIRS = 40
"""The most same-writer pairs of one writer, so that a prolific one does not decide the fit."""
STRANGERS = 5
"""The different-writer pairs that are drawn for each same-writer one."""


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


def document_pairs(pairs: Sequence[Pair], sheets: Sequence[Hashable]) -> NDArray:
    """Number the pairs of documents. `sheets` names the document that each sample is, or was cut from."""
    documents = np.unique([str(sheet) for sheet in sheets], return_inverse=True)[1]
    first, second = np.sort(documents[np.array([(pair.questioned, pair.known[0]) for pair in pairs])], axis=1).T
    return first * len(sheets) + second
