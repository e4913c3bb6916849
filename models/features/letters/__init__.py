"""The two sources that an examiner can check letter by letter: Latin lexemes, and characters in both scripts."""

from models.features.letters.chart import FEATURE_NAMES, panels
from models.features.letters.sample import Letters, measure
from models.features.letters.scores import INPUTS, evidence

__all__ = ["FEATURE_NAMES", "INPUTS", "Letters", "evidence", "measure", "panels"]
