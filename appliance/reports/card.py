"""The blank signature card, as a PDF to print."""

import io

import numpy as np
from reportlab.lib.colors import HexColor, black
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from appliance.reports.text import BOLD, INK, REGULAR, visual
from models.bank.blank_card import MARKER_SIDE, MARKERS, PANEL_TOPS, boxes_of_panel, marker_cells

BOX_COLOUR = HexColor("#cccccc")
"""It is pale, so that little of a box is left to be told from the writing."""
LEFT, RIGHT = 14, 196
"""These are the edges of the boxes, in millimetres."""
BETWEEN_MARKERS = 30, 180


class _Sheet:
    """Draws in millimetres from the top left corner, as the card's layout is given."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas

    def rectangle(self, x: float, y: float, width: float, height: float, filled: bool = False) -> None:
        self._canvas.setFillColor(black)
        self._canvas.setStrokeColor(BOX_COLOUR)
        self._canvas.setLineWidth(0.2 * mm)
        self._canvas.rect(x * mm, A4[1] - (y + height) * mm, width * mm, height * mm, int(not filled), int(filled))

    def words(self, english: str, arabic: str, y: float, edges: tuple[int, int] = (LEFT, RIGHT), size: int = 9) -> None:
        font = BOLD if size > 10 else REGULAR
        self._canvas.setFont(font, size)
        self._canvas.setFillColor(INK)
        self._canvas.drawString(edges[0] * mm, A4[1] - y * mm, visual(english, font))
        self._canvas.drawRightString(edges[1] * mm, A4[1] - y * mm, visual(arabic, font))

    def field(self, english: str, arabic: str, y: float) -> None:
        self.words(english, arabic, y)
        self.rectangle(LEFT + 38, y + 0.5, RIGHT - LEFT - 68, 0)

    def marker(self, number: int) -> None:
        cells = marker_cells(number)
        side = MARKER_SIDE / len(cells)
        for row, column in np.argwhere(cells):
            x, y = MARKERS[number] + side * np.array([column, row])
            # The cells overlap a little, or a printer would leave hairlines between them.
            self.rectangle(x - 0.02, y - 0.02, side + 0.04, side + 0.04, filled=True)


def blank_card(site: str) -> bytes:
    """Return an A4 card, in English and Arabic, on which up to three people sign four times each."""
    file = io.BytesIO()
    canvas = Canvas(file, A4, initialFontName=REGULAR)
    canvas.setTitle("Signature card")
    sheet = _Sheet(canvas)
    for number in MARKERS:
        sheet.marker(number)
    sheet.words("Signature card", "بطاقة التوقيع", 17, BETWEEN_MARKERS, 15)
    sheet.words("Sign once in each of your four boxes.", "وقّع مرة في كل إطار من إطاراتك الأربعة", 22, BETWEEN_MARKERS)
    sheet.field("Account number", "رقم الحساب", 31)
    for number, top in enumerate(PANEL_TOPS, 1):
        sheet.field(f"Name of signatory {number}", f"اسم المفوَّض {number}", top - 7)
        for box in boxes_of_panel(top):
            sheet.rectangle(*box)
    sheet.words("Scan the whole sheet, with its corners.", "امسح الورقة كلها مع زواياها", 280, BETWEEN_MARKERS)
    sheet.words(site[:80], "", 285, BETWEEN_MARKERS)
    canvas.save()
    return file.getvalue()
