"""The letters that each recogniser knows, and text as their labels."""

import re
import unicodedata
from string import ascii_letters, digits

import numpy as np
from numpy.typing import NDArray

from models.cleaning.ink import Script

BLANK, SPACE = 0, 1
ALPHABETS: dict[Script, str] = {
    "latin": "\0 " + ascii_letters + digits + ".,-\"'();:?!/&",
    "arabic": "\0 ءآأؤإئابةتثجحخدذرزسشصضطظعغفقكلمنهوىي" + digits + '.،-"():؛؟!/',
}
_SPELLINGS: dict[Script, dict[int, int]] = {
    "latin": str.maketrans("‘’“”–—øØłŁ", "''\"\"--oOlL"),
    "arabic": str.maketrans("٠١٢٣٤٥٦٧٨٩,;?–«»“”کیٱ", digits + '،؛؟-""""كيا'),
}


def spell(text: str, script: Script) -> str:
    """The text in the recogniser's letters: accents, vowel marks and unknown signs are left out."""
    plain = unicodedata.normalize("NFKD" if script == "latin" else "NFKC", text).translate(_SPELLINGS[script])
    known = ALPHABETS[script][SPACE:]
    return " ".join("".join(c for c in plain if c in known or c.isspace()).split())


def pen_order(text: str, script: Script) -> str:
    """Numbers run against Arabic writing, so they are turned round. Doing it twice gives the text back."""
    return re.sub(r"\d+", lambda number: number[0][::-1], text) if script == "arabic" else text


def labels_of(text: str, script: Script) -> NDArray[np.intp]:
    return np.array([ALPHABETS[script].index(c) for c in pen_order(spell(text, script), script)], np.intp)


def text_of(labels: NDArray, script: Script) -> str:
    return pen_order("".join(ALPHABETS[script][label] for label in labels), script)
