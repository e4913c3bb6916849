"""Whether a sample is like the writing on which its script was validated.

Any two samples of an unfamiliar kind look alike to the models, so their ratio would mean nothing. The limits are
those that all but a few validated samples keep.
"""

import numpy as np
from numpy.typing import NDArray

from models.features.style import unit
from models.features.traits import Traits
from models.features.writing import Writing
from models.runtime import table
from models.text.fusion import family_of

MOSTLY_BLOCK_LETTERS = 0.5


def is_block_letters(writing: Writing) -> bool:
    """Say whether the writing is mostly capitals or figures, which all look like one rare hand to the models."""
    return Traits(*writing.traits).block_letter_share > MOSTLY_BLOCK_LETTERS


def inputs_of(writing: Writing) -> NDArray:
    """Give the regression's inputs: the style before any projection, two traits by amount, and a constant."""
    traits, amount = Traits(*writing.traits), np.log(writing.words)
    by_amount = np.outer([traits.script_log_odds, traits.legibility, 1], [amount, 1]).ravel()
    return np.hstack([unit(np.sqrt(np.maximum(writing.pooled, 0))), by_amount])


def is_unfamiliar(writing: Writing) -> bool:
    """Say whether the letters repeat as a font's do, or the regression takes them for some other kind of marks."""
    arrays, anchors = table(f"familiarity-{writing.script}"), family_of(writing.script).anchors
    strangeness = inputs_of(writing) @ arrays["coefficients"]
    most_strangeness = np.interp(np.log(writing.words), anchors, arrays["most_strangeness"])
    return bool(strangeness > most_strangeness or Traits(*writing.traits).variation < arrays["least_variation"])
