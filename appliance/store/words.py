"""Text that people type: checking it, and matching it however it was spelled."""

import re
import unicodedata

from scanner.errors import UsageError

MAX_NAME = 200
MAX_TEXT = 10_000
_ARABIC_VARIANTS = str.maketrans("ةىٱیک", "هيايك", "ـ'’")


def checked(text: str, limit: int = MAX_NAME, required: bool = False) -> str:
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()
    allowed = "\n\t" if limit > MAX_NAME else ""
    if any(unicodedata.category(letter) in ("Cc", "Cs") and letter not in allowed for letter in text):
        raise UsageError("The text holds a control character. Type it again.")
    if len(text) > limit:
        raise UsageError("The text is too long. Use at most {count} characters.", count=limit)
    if required and not text:
        raise UsageError("A required field is empty. Fill it in.")
    return text


def same_name(name: str) -> str:
    """Equal for names that differ only in case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def searchable(text: str) -> str:
    """The words of `text` without case, accents, vowel marks or Arabic spelling variants, and with Western digits."""
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_ARABIC_VARIANTS)
    bare = "".join(str(unicodedata.digit(each, each)) for each in letters if unicodedata.category(each)[0] != "M")
    return " ".join(re.findall(r"[^\W_]+", bare))


def match_expression(query: str) -> str:
    """For FTS5: every word of the query starts some word of the record. A query without words matches nothing."""
    return " ".join(f'"{word}"*' for word in searchable(query).split()[:8]) or '""'
