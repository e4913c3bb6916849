"""Text that people type: checking it, and matching it however it was spelled."""

import re
import unicodedata
from itertools import islice

from scanner.errors import UsageError

MAX_NAME = 200
MAX_TEXT = 10_000
MAX_QUERY_WORDS = 8
_ARABIC_VARIANTS = str.maketrans("ةىٱیک", "هيايك", "ـ'’")
_COMPOUND_OR_WORD = re.compile(r"(عبد|ابو) ?(\S+)|(?!عبد)(\S+?) ?(الدين|الله|الرحمن|الاسلام)\b|(\S+)")
"""It matches a name that is written both with and without a space, in its two parts, or else any one word."""


def checked(text: str, limit: int = MAX_NAME, required: bool = False) -> str:
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()
    allowed = "\n\t" if limit > MAX_NAME else ""
    if any(unicodedata.category(letter) in ("Cc", "Cs") and letter not in allowed for letter in text):
        raise UsageError("The text holds a control character. Type it again.")
    if len(text) > limit:
        raise UsageError("The text is too long. Use at most {count} characters.", count=limit)
    if required and not same_name(text):
        raise UsageError("A required field is empty. Fill it in.")
    return text


def _is_blank_mark(character: str) -> bool:
    """Tell the few characters that have no shape of their own and yet are not classed as formatting."""
    pattern = "VARIATION SELECTOR|GRAPHEME JOINER|HANGUL .*FILLER|KHMER VOWEL INHERENT"
    return not character.isascii() and bool(re.search(pattern, unicodedata.name(character, "")))


def same_name(name: str) -> str:
    """Equal for names that differ only in case, spacing and characters that do not show."""
    shown = "".join(each for each in name if unicodedata.category(each) != "Cf" and not _is_blank_mark(each))
    return " ".join(unicodedata.normalize("NFKC", shown).casefold().split())


def searchable(text: str) -> str:
    """The words of `text` without case, accents, vowel marks or Arabic spelling variants, and with Western digits."""
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_ARABIC_VARIANTS)
    bare = "".join(str(unicodedata.digit(each, each)) for each in letters if unicodedata.category(each)[0] != "M")
    return " ".join(re.findall(r"[^\W_]+", bare))


def match_expression(query: str) -> str:
    """For FTS5: every word of the query starts some word of the record. A query without words matches nothing.

    A compound Arabic name matches whether the query or the record writes it as one word or as two.
    """
    terms = []
    for match in islice(_COMPOUND_OR_WORD.finditer(searchable(query)), MAX_QUERY_WORDS):
        first, *rest = filter(None, match.groups())
        terms.append(f'("{first}{rest[0]}"* OR ("{first}"* AND "{rest[0]}"*))' if rest else f'"{first}"*')
    return " AND ".join(terms) or '""'
