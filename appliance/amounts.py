"""Amounts of money as people type them and spreadsheets save them. One that can be read in two ways is refused."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from babel.numbers import is_currency

from scanner.errors import UnusableInput

ARABIC_DECIMAL_MARK = "٫"
MOST = Decimal(10) ** 15
THOUSANDTH = Decimal("0.001")
"""No currency has a smaller unit. Further decimals are the noise of a spreadsheet's arithmetic."""
CURRENCY_WORDS = {"rs", "kr", "zł", "fr", "kč", "ft", "r", "rm", "rp", "sr", "kd", "dh", "دإ", "رس", "دك", "جم"}
CURRENCY_WORDS |= {"درهم", "ريال", "دينار", "جنيه"}


class UnreadableCell(UnusableInput):
    """An amount, a date or a number that cannot be read, or that can be read in two ways."""


def in_ascii_digits(text: str) -> str:
    """Return the text with plain digits and spaces, and without invisible marks of direction."""
    letters = (each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each) != "Cf")
    return "".join(str(unicodedata.decimal(each, each)) for each in letters).strip()


def _is_currency_name(text: str) -> bool:
    """Tell a currency's sign, code or abbreviation from other text, such as a minus or the k of thousands."""
    name = re.sub(r"[. ]", "", text)
    if name and unicodedata.category(name[-1]) == "Sc":
        return bool(re.fullmatch(r"[A-Z]{0,3}.", name))
    return not name or name.casefold() in CURRENCY_WORDS or is_currency(name.upper())


def _readings(text: str) -> dict[str, Decimal]:
    """Give the amount under each decimal mark with which the text is a well-formed number."""
    parts = re.fullmatch(r"([^\W\d]+\. ?|\D*?)([.,]?\d(?:.*\d)?)(\D*)", in_ascii_digits(text))
    if not (parts and _is_currency_name(parts[1]) and _is_currency_name(parts[3])):
        return {}
    figures, readings = parts[2], {}
    for mark in ARABIC_DECIMAL_MARK if ARABIC_DECIMAL_MARK in figures else ".,":
        whole, _, fraction = figures.partition(mark)
        # Figures are grouped in threes or, in South Asia, in twos before the last three.
        grouped = r"\d*|[1-9]\d{0,2}([., '’٬])\d{3}(\1\d{3})*|[1-9]\d?([, ])(\d\d\3)+\d{3}"
        if re.fullmatch(grouped, whole) and re.fullmatch(r"\d*", fraction):
            digits = re.sub(r"\D", "", whole)
            readings[mark] = Decimal(f"0{digits}.{fraction}")
    return readings


class Notation(NamedTuple):
    """What is known of how a list writes its amounts. It settles one such as 1,234."""

    decimal_mark: str = ""
    has_thousandths: bool = False

    @classmethod
    def shown_by(cls, cells: Iterable[str]) -> "Notation":
        """Learn the notation from the cells that can be read in only one way, if they all agree."""
        marks, has_thousandths = set(), False
        for readings in map(_readings, cells):
            if len(readings) == 1:
                ((mark, amount),) = readings.items()
                marks.add(mark)
                has_thousandths |= amount.as_tuple().exponent == -3
        return cls(marks.pop(), has_thousandths) if len(marks) == 1 else cls()


UNKNOWN_NOTATION = Notation()


def parse_amount(text: str, notation: Notation = UNKNOWN_NOTATION) -> Decimal:
    readings = _readings(text)
    amounts = set(readings.values())
    if len(amounts) > 1:
        # Three decimals are believed only of a list that has them elsewhere: 1.234 among 5.50 may be a typist's 1234.
        if not notation.decimal_mark or (notation.decimal_mark in text and not notation.has_thousandths):
            raise UnreadableCell(
                "The amount '{amount}' is ambiguous: it may be {low} or {high}. Write it with no thousands separator.",
                amount=text,
                low=format(min(amounts), ".4f"),
                high=format(max(amounts), ".0f"),
            )
        amounts = {readings[notation.decimal_mark]}
    if not (amounts and THOUSANDTH <= (amount := amounts.pop()) < MOST):
        raise UnreadableCell("'{amount}' is not an amount above zero. Write it as in 1234.50.", amount=text)
    return Decimal(amount_in_figures(amount))


def amount_in_figures(amount: Decimal, thousands_separator: str = "") -> str:
    """Write an amount with two decimals, or with three if it needs them."""
    return f"{amount:{thousands_separator}.3f}".removesuffix("0")
