"""Whether writing that is given as one person's looks like it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.features import style
from models.features.writing import Writing
from models.scripts import ScriptName
from models.text.fusion import context, term

LEAST_WORDS = 5.0
"""A split is judged only if it has so many words on each side."""
OTHER_HAND = -2.5
"""The log10 ratio of style below which two parts are taken for two hands. It is low because many splits are tried."""
USUAL_OVERLAP = 0.4
"""The text overlap that is assumed between two parts, whose own texts are not compared."""


def odd_split(pooled: NDArray, words: NDArray, splits: NDArray, script: ScriptName) -> int | None:
    """The row of `splits` that best parts two hands, if any does. A row says which parts are on one side."""
    sides = np.array([splits, ~splits]) * words
    judged = np.flatnonzero(sides.sum(2).min(0) >= LEAST_WORDS)
    if not len(judged):
        return None
    amounts = sides[:, judged].sum(2)
    one, other = (style.Style.of(side, script) for side in sides[:, judged] @ pooled / amounts[..., None])
    ratios = term("style", style.scores(one, other), context(amounts, USUAL_OVERLAP), script) / np.log(10)
    return int(judged[ratios.argmin()]) if ratios.min() < OTHER_HAND else None


def odd_one(parts: Sequence[Writing]) -> int | None:
    """The part that looks least like the rest, if it looks like another hand."""
    pooled, words = np.array([part.pooled for part in parts]), np.array([part.words for part in parts])
    return odd_split(pooled, words, np.eye(len(parts), dtype=bool), parts[0].script)
