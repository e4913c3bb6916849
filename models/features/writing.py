"""Everything that is measured on text, for one page or pooled over several."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from models.features.letters import Letters
from models.features.style import Style, unit
from models.scripts import ScriptName

WORD_LENGTH = 205.0
"""Working pixels of stroke in an average word, of either script."""
LETTER_PAIRS = 512


def letter_pairs(text: str) -> NDArray[np.float32]:
    """How often each pair of neighbouring letters occurs, hashed."""
    codes = [zlib.crc32((first + second).encode()) % LETTER_PAIRS for first, second in pairwise(f" {text.lower()} ")]
    return np.bincount(codes, minlength=LETTER_PAIRS).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Writing:
    script: ScriptName
    words: float
    """The amount, as the length of stroke in average words."""
    macro: NDArray[np.float32]
    pooled: NDArray[np.float32]
    """The mean of the style descriptors."""
    pairs: NDArray[np.float32]
    letters: Letters
    traits: NDArray[np.float32]
    """The values of its `Traits`."""

    @classmethod
    def join(cls, parts: Sequence["Writing"]) -> "Writing":
        if len(parts) == 1:
            return parts[0]
        words = np.array([part.words for part in parts], np.float32)
        macros = np.array([part.macro for part in parts])
        measured = words @ np.isfinite(macros)
        return cls(
            parts[0].script,
            float(words.sum()),
            words @ np.nan_to_num(macros) / np.where(measured, measured, np.nan),
            words @ np.array([part.pooled for part in parts]) / words.sum(),
            np.sum([part.pairs for part in parts], 0),
            Letters.join([part.letters for part in parts]),
            words @ np.array([part.traits for part in parts]) / words.sum(),
        )

    @cached_property
    def style(self) -> Style:
        return Style.of(self.pooled, self.script)

    def text_overlap(self, other: "Writing") -> float:
        """From 0 to 1. Two people who copy one text look more alike than when each writes their own."""
        return float(unit(self.pairs) @ unit(other.pairs))
