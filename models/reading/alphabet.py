"""Text as a recogniser's labels, and as the classes of shape that are compared."""

import re
import unicodedata
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from models.arabic_forms import TATWEEL
from models.scripts import SCRIPTS, ScriptName, orthography_of

BLANK, SPACE = 0, 1
OTHER = 0
"""The class of digits and punctuation, which are not compared."""


def spell(text: str, script: ScriptName) -> str:
    """The text in the recogniser's letters: accents, vowel marks and unknown signs are left out."""
    orthography = orthography_of(script)
    plain = unicodedata.normalize(orthography.normal_form, text).translate(orthography.respellings)
    known = orthography.alphabet[SPACE:]
    return " ".join("".join(c for c in plain if c in known or c.isspace()).split())


def pen_order(text: str, script: ScriptName) -> str:
    """Numbers run against right-to-left writing, so they are turned round. Doing it twice gives the text back."""
    return re.sub(r"\d+", lambda number: number[0][::-1], text) if SCRIPTS[script].right_to_left else text


def labels_of(text: str, script: ScriptName) -> NDArray[np.intp]:
    alphabet = orthography_of(script).alphabet
    return np.array([alphabet.index(c) for c in pen_order(spell(text, script), script)], np.intp)


def text_of(labels: NDArray, script: ScriptName) -> str:
    alphabet = orthography_of(script).alphabet
    return pen_order("".join(alphabet[label] for label in labels), script)


@lru_cache(4096)
def classes_of(word: str, script: ScriptName) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The class of each character of a word, and how many letters each takes."""
    orthography = orthography_of(script)
    classes, forms = orthography.letter_classes, orthography.letters_of(word)
    kinds = tuple(classes.index(form) if form in classes else OTHER for form in forms)
    return kinds, tuple(len(form.strip(TATWEEL)) for form in forms)
