"""Plain text on a PDF page, in Latin and Arabic. Unlike ReportLab's paragraphs it reads no markup."""

import copy
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from arabic_reshaper import ArabicReshaper
from bidi.algorithm import get_base_level, get_display
from reportlab.lib.colors import Color, HexColor
from reportlab.pdfbase.pdfmetrics import getFont, registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable

REGULAR, BOLD = "DejaVuSans", "DejaVuSans-Bold"
INK, MUTED = HexColor("#16202b"), HexColor("#55616e")
LEADING = 1.4

for _font in (REGULAR, BOLD):
    registerFont(TTFont(_font, Path(__file__).parent / "fonts" / f"{_font}.ttf"))

# The font has no ligature for the name of God, which is part of many people's names.
_reshaper = ArabicReshaper({"ARABIC LIGATURE ALLAH": False})


def _shaped(text: str, font: str) -> str:
    """Arabic letters in their joined forms. A character that the font lacks is shown by its number, not dropped."""
    glyphs = getFont(font).face.charToGlyph
    letters = _reshaper.reshape(unicodedata.normalize("NFC", text))
    # Direction overrides go, so that a name cannot be made to read as another.
    kept = (letter for letter in letters if unicodedata.category(letter) != "Cf")
    return "".join(letter if ord(letter) in glyphs else f"[U+{ord(letter):04X}]" for letter in kept)


def visual(text: str, font: str = REGULAR) -> str:
    """One line, in the order in which it is drawn from left to right."""
    return _reordered(_shaped(" ".join(text.split()), font), right_to_left=False)


def _reordered(line: str, right_to_left: bool) -> str:
    if line.isascii():
        return line
    return get_display(line, base_dir="R" if right_to_left else "L")


def _wrapped(text: str, font: str, size: float, width: float) -> Iterator[str]:
    line, used = "", 0.0
    for word in text.split():
        whole = stringWidth(f" {word}", font, size) <= width
        for piece in [f" {word}"] if whole else f" {word}":
            length = stringWidth(piece, font, size)
            if line and used + length > width:
                yield line.strip()
                line, used = "", 0.0
            line, used = line + piece, used + length
    yield line.strip()


class Text(Flowable):
    def __init__(self, text: str, size: float = 9, bold: bool = False, colour: Color = INK, after: float = 0) -> None:
        super().__init__()
        self._font, self._size, self._colour = BOLD if bold else REGULAR, size, colour
        self._paragraphs = [_shaped(" ".join(line.split()), self._font) for line in text.splitlines() or [""]]
        self._lines: list[tuple[str, bool]] | None = None
        self._whole = True
        self.spaceAfter = after

    def wrap(self, width: float, height: float) -> tuple[float, float]:
        if self._whole or self._lines is None:
            self._lines = [
                (line, bool(paragraph) and get_base_level(paragraph) == 1)
                for paragraph in self._paragraphs
                for line in _wrapped(paragraph, self._font, self._size, width)
            ]
        self.width, self.height = width, len(self._lines) * self._size * LEADING
        return self.width, self.height

    def split(self, width: float, height: float) -> list[Self]:
        self.wrap(width, height)
        fitting = int(height // (self._size * LEADING))
        if fitting < 2 or not self._lines:
            return []
        parts = []
        for lines in filter(None, (self._lines[:fitting], self._lines[fitting:])):
            parts.append(copy.copy(self))
            parts[-1]._lines, parts[-1]._whole = lines, False
            parts[-1].__dict__.pop("_postponed", None)
        return parts

    def draw(self) -> None:
        self.canv.setFont(self._font, self._size)
        self.canv.setFillColor(self._colour)
        lines = self._lines or []
        for row, (line, right_to_left) in enumerate(lines):
            y = self.height - self._size * (1 + row * LEADING)
            if right_to_left and len(lines) > 1:
                self.canv.drawRightString(self.width, y, _reordered(line, True))
            else:
                self.canv.drawString(0, y, _reordered(line, right_to_left))
