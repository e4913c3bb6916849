"""The character classes: Latin letters, and Arabic letters and compounds in their positional forms."""

import re
from functools import lru_cache
from string import ascii_letters

from models.cleaning.ink import Script

TATWEEL = "ـ"
"""Marks the side on which a form is joined: بـ is initial, ـبـ medial, ـب final and ب separate."""
_JOIN_BOTH = "ئبتثجحخسشصضطظعغفقكلمنهىي"
_JOIN_BEFORE = "آأؤإاةدذرزو"
COMPOUNDS = ("لا", "لأ", "لإ", "لآ", "لم", "لج", "لح", "لخ", "مج", "مح", "مخ", "بح", "تح", "في", "ال")
"""Pairs that are written as one shape, most of them one letter above the other."""
# Alef-lam is the article, unless its lam is taken by another compound; the last but one are stacked only at a start.
_UNIT = re.compile(rf"ل[اأإآمجحخ]|^ال(?![اأإآمجحخ])|(?<![{_JOIN_BOTH}])(?:م[جحخ]|[بت]ح|في$)|.")


def _forms(unit: str) -> list[str]:
    befores = ("", TATWEEL) if unit[0] in _JOIN_BOTH + _JOIN_BEFORE else ("",)
    afters = ("", TATWEEL) if unit[-1] in _JOIN_BOTH else ("",)
    return [before + unit + after for before in befores for after in afters]


OTHER = 0
"""The class of digits and punctuation, which are not compared."""
CLASSES: dict[Script, tuple[str, ...]] = {
    "latin": ("", *ascii_letters),
    "arabic": ("", *(form for unit in (*"ء", *_JOIN_BOTH, *_JOIN_BEFORE, *COMPOUNDS) for form in _forms(unit))),
}
_NUMBERS = {script: {name: number for number, name in enumerate(names)} for script, names in CLASSES.items()}


def positional_forms(word: str) -> list[str]:
    def joined(at: int) -> str:
        return TATWEEL * (0 < at < len(word) and word[at - 1] in _JOIN_BOTH and word[at] in _JOIN_BOTH + _JOIN_BEFORE)

    return [joined(unit.start()) + unit[0] + joined(unit.end()) for unit in _UNIT.finditer(word)]


@lru_cache(4096)
def classes_of(word: str, script: Script) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The class of each character of a word, and how many letters each takes."""
    forms = positional_forms(word) if script == "arabic" else list(word)
    return tuple(_NUMBERS[script].get(form, OTHER) for form in forms), tuple(len(f.strip(TATWEEL)) for f in forms)
