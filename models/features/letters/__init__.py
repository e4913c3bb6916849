"""The two sources that an examiner can check letter by letter: lexemes and characters."""

from models.features.letters.sample import Letters, measure
from models.features.letters.scores import INPUTS, evidence

__all__ = ["INPUTS", "Letters", "evidence", "measure"]
