"""Arabic letters and compounds in their positional forms, which are the classes that are compared."""

import re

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


ALL_FORMS = tuple(form for unit in (*"ء", *_JOIN_BOTH, *_JOIN_BEFORE, *COMPOUNDS) for form in _forms(unit))


def positional_forms(word: str) -> list[str]:
    """Split a word into its letters and compounds, each in the form that its neighbours give it."""

    def joined(at: int) -> str:
        return TATWEEL * (0 < at < len(word) and word[at - 1] in _JOIN_BOTH and word[at] in _JOIN_BOTH + _JOIN_BEFORE)

    return [joined(unit.start()) + unit[0] + joined(unit.end()) for unit in _UNIT.finditer(word)]
