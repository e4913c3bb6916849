"""Text: from two samples' features to the ensemble's inputs, for any subset of the sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import NDArray

from models.evidence.ensemble import predict
from models.evidence.families import Family
from models.evidence.result import SOURCES
from models.features import letters, macro, style
from models.features.naive_bayes import NaiveBayes
from models.features.writing import Writing
from models.runtime import table
from models.scripts import ScriptName

AMOUNTS = {"word": 1.0, "line": 8.0, "page": 36.0}
"""The amounts of writing, in words, that are calibrated each on their own."""
AMOUNT_RANGE = np.log([0.7, 80.0])
"""More writing than the calibration has seen claims no more."""
LARGEST_TERM = 16.0
"""The natural-log ratio at which one source's term is cut off."""
TERM_SCALE = 4.0
BITS = 1 << np.arange(len(SOURCES))
"""A subset of the sources is numbered by the sum of its members' bits."""
SUBSETS = (np.arange(1 << len(SOURCES))[:, None] & BITS) > 0
"""The source mask of each subset, by its number: a row of one flag for each of `SOURCES`."""
_ORDERINGS = np.array([1 / comb(len(SOURCES) - 1, size) for size in range(len(SOURCES))] + [0]) / len(SOURCES)
SHAPLEY = np.where(SUBSETS, _ORDERINGS[SUBSETS.sum(1) - 1, None], -_ORDERINGS[SUBSETS.sum(1), None])
"""Takes every subset's ratio to each source's Shapley value: what it adds, on average over all orders of them."""


def family_of(script: ScriptName) -> Family:
    return Family(script, AMOUNTS)


def amount_of(questioned: Writing, known: Writing) -> float:
    """The log of the words on the shorter side."""
    return float(np.log(min(questioned.words, known.words)))


def context(words: NDArray, overlap: NDArray | float) -> NDArray:
    """What a source's scores are read in the light of: both sides' amounts, and how alike their texts are."""
    less, more = np.clip(np.log(np.sort(words, axis=0)), *AMOUNT_RANGE) / 2 - 1
    return np.column_stack(np.broadcast_arrays(1.0, less, more, less * more, overlap))


def macro_densities(script: ScriptName) -> NaiveBayes:
    return NaiveBayes(table(f"macro-{script}")["densities"])


def scores(questioned: Writing, known: Writing, sources: Sequence[str] = SOURCES) -> dict[str, NDArray]:
    """Each source's raw scores. They are all zero where it has nothing to compare."""
    ratios = macro_densities(known.script).log10_lr(macro.distances(questioned.macro, known.macro))
    found = {"macro": np.nan_to_num(ratios[macro.OF_THE_HAND]), "style": style.scores(questioned.style, known.style)}
    if not set(sources) <= set(found):
        found |= letters.evidence(questioned.letters, known.letters, known.script)
    return {source: found[source] for source in sources}


def expanded(source_scores: NDArray, contexts: NDArray) -> NDArray:
    """A source's scores and a constant, each times each part of the context: one row a comparison."""
    with_constant = np.column_stack([source_scores, source_scores.any(1)])
    return (with_constant[:, :, None] * contexts[:, None, :]).reshape(len(contexts), -1)


def term(source: str, source_scores: NDArray, contexts: NDArray, script: ScriptName) -> NDArray:
    """What one source says on its own, as a natural-log ratio."""
    return expanded(source_scores, contexts) @ table(f"fusion-{script}")[source]


def ensemble_inputs(terms: NDArray, contexts: NDArray) -> NDArray:
    """`terms` has a column for each of `SOURCES`, which is zero where the source is left out."""
    return np.column_stack([np.clip(terms, -LARGEST_TERM, LARGEST_TERM) / TERM_SCALE, terms != 0, contexts[:, 1:3]])


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the sources say about some comparisons in one script, with a row for each comparison."""

    terms: NDArray
    """Each source's natural-log ratio on its own. It is zero if the source is left out or has nothing to compare."""
    contexts: NDArray

    @classmethod
    def of(cls, pairs: Sequence[tuple[Writing, Writing]], sources: Sequence[str] = SOURCES) -> "Evidence":
        found, contexts = raw_scores(pairs, sources)
        script, silent = pairs[0][1].script, np.zeros(len(pairs))
        terms = [term(name, found[name], contexts, script) if name in found else silent for name in SOURCES]
        return cls(np.column_stack(terms), contexts)

    def inputs(self, source_mask: NDArray) -> NDArray:
        """The ensemble's inputs with only some sources: one mask for all comparisons, or several masks for one."""
        terms = self.terms * source_mask
        return ensemble_inputs(terms, np.broadcast_to(self.contexts, (len(terms), self.contexts.shape[1])))

    def subset_scores(self, script: ScriptName) -> dict[int, NDArray]:
        """Every comparison's score from each subset of the sources but the empty one, by the subset's number."""
        return {number: predict(script, self.inputs(SUBSETS[number])).score for number in range(1, len(SUBSETS))}


def raw_scores(
    pairs: Sequence[tuple[Writing, Writing]], sources: Sequence[str] = SOURCES
) -> tuple[dict[str, NDArray], NDArray]:
    """Each source's scores and the contexts, with a row for each pair."""
    found = [scores(questioned, known, sources) for questioned, known in pairs]
    words = np.array([(questioned.words, known.words) for questioned, known in pairs]).T
    contexts = context(words, np.array([questioned.text_overlap(known) for questioned, known in pairs]))
    return {source: np.array([each[source] for each in found]) for source in sources}, contexts
