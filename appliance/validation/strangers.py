"""Pairs of a signature with another signer's references, on which the ratio against a stranger is measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STRANGERS_EACH = 3
"""Each genuine signature is compared with the references of this many other signers, or of all if there are fewer."""


class Crossing(NamedTuple):
    """A pair that is made from two rows of a list, given by their indices."""

    questioned_row: int
    known_row: int


def draw_crossings(genuine_rows: Sequence[int], signers: NDArray[np.int_]) -> list[Crossing]:
    """Pair the signature of each genuine row with the references of other signers' genuine rows.

    `signers` has the number of the known writer in each row of the list. The same list always gives the same pairs.
    """
    random = np.random.default_rng(0)
    rows_of: dict[int, list[int]] = {}
    for row in genuine_rows:
        rows_of.setdefault(int(signers[row]), []).append(row)
    crossings = []
    for signer, rows in rows_of.items():
        others = [other for other in rows_of if other != signer]
        for row in rows:
            strangers = random.permutation(others)[:STRANGERS_EACH].tolist()
            crossings += [Crossing(row, int(random.choice(rows_of[stranger]))) for stranger in strangers]
    return crossings
