"""The look that all reports share: page, headings, tables and pictures."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, TypeAlias

from PIL import Image as Pillow
from reportlab import rl_config
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, CondPageBreak, Flowable, Frame, Image, PageTemplate, Spacer, Table

from appliance.reports.text import BOLD, MUTED, REGULAR, Text, visual
from scanner.page import Raster

MARGIN = 20 * mm
WIDTH = A4[0] - 2 * MARGIN
RULE, SHADE, ALERT = HexColor("#c9d0d8"), HexColor("#f0f3f6"), HexColor("#a3261c")
PICTURE_DPI = 200

# Pictures would grow by a quarter, in an encoder written in Python.
rl_config.useA85 = False

Cell: TypeAlias = str | Flowable | list[Flowable]


def moment(when: datetime) -> str:
    """Write a time in the device's zone, with its offset."""
    return when.astimezone().isoformat(" ", "seconds")


def title(text: str) -> Flowable:
    return Text(text, 18, bold=True, after=3 * mm)


def heading(text: str, room: float = 30 * mm) -> list[Flowable]:
    """On a new page unless there is `room` for what follows."""
    return [Spacer(0, 4 * mm), CondPageBreak(room), Text(text, 12, bold=True, after=1.5 * mm)]


def subheading(text: str) -> list[Flowable]:
    return [Spacer(0, 1.5 * mm), CondPageBreak(18 * mm), Text(text, 9, bold=True, colour=MUTED, after=0.5 * mm)]


def paragraph(text: str) -> Flowable:
    return Text(text, after=1.5 * mm)


def caption(text: str) -> Flowable:
    return Text(text, 7.5, colour=MUTED, after=1 * mm)


def alert(text: str) -> Flowable:
    return Text(text, bold=True, colour=ALERT, after=1.5 * mm)


def table(rows: Sequence[Sequence[Cell]], shares: Sequence[float], header: bool = True, ruled: bool = True) -> Flowable:
    """`shares` divide the page's width among the columns."""
    cells = [
        [Text(cell, 8, bold=header and number == 0) if isinstance(cell, str) else cell for cell in row]
        for number, row in enumerate(rows)
    ]
    style: list[tuple] = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("BOTTOMPADDING", (0, 0), (-1, -1), 1.5)]
    style += [("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE)] if ruled else [("LEFTPADDING", (0, 0), (-1, -1), 0)]
    style += [("BACKGROUND", (0, 0), (-1, 0), SHADE)] * header
    widths = [WIDTH * share / sum(shares) for share in shares]
    return Table(cells, widths, style=style, repeatRows=int(header), splitInRow=1, spaceAfter=2 * mm, hAlign="LEFT")


def picture(pixels: Raster, width: float, height: float) -> Flowable:
    """As large as fits, and held as a JPEG no finer than print needs."""
    image = Pillow.fromarray(pixels)
    scale = min(width / image.width, height / image.height)
    size = image.width * scale, image.height * scale
    image.thumbnail((size[0] / 72 * PICTURE_DPI + 1, size[1] / 72 * PICTURE_DPI + 1), reducing_gap=1.5)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=85)
    return Image(file, *size, hAlign="LEFT")


def _dated(canvas: Canvas, issued: datetime) -> Canvas:
    """Give a PDF its true date of creation, where the invariant mode would write a fixed one."""
    canvas.setDateFormatter(lambda *_: f"D:{issued.astimezone(UTC):%Y%m%d%H%M%S}+00'00'")
    return canvas


class _NumberingCanvas(Canvas):
    """Numbers the pages "x of y". Each refers to a form for its number, which is drawn once the count is known."""

    def showPage(self) -> None:
        self.doForm(f"number{self.getPageNumber()}")
        super().showPage()

    def save(self) -> None:
        count = self.getPageNumber() - 1
        for number in range(1, count + 1):
            self.beginForm(f"number{number}")
            self.setFont(REGULAR, 7)
            self.setFillColor(MUTED)
            self.drawRightString(A4[0] - MARGIN, MARGIN / 2, f"Page {number} of {count}")
            self.endForm()
        super().save()


def document(story: list[Flowable], name: str, footer: str, synthetic: bool, issued: datetime | None = None) -> bytes:
    """Lay a story out as a PDF, which is dated now unless `issued` is given."""

    def furnish(canvas: Canvas, template: BaseDocTemplate) -> None:
        canvas.setFont(REGULAR, 7)
        canvas.setFillColor(MUTED)
        canvas.drawString(MARGIN, MARGIN / 2, visual(footer))
        if synthetic:
            canvas.setFont(BOLD, 9)
            canvas.setFillColor(ALERT)
            canvas.drawCentredString(A4[0] / 2, A4[1] - 0.6 * MARGIN, "SYNTHETIC SPECIMEN: NOT A PERSON'S WRITING")

    def new_canvas(*arguments: Any, **options: Any) -> Canvas:
        return _dated(_NumberingCanvas(*arguments, **options), issued or datetime.now(UTC))

    file = io.BytesIO()
    frame = Frame(MARGIN, MARGIN, WIDTH, A4[1] - 2 * MARGIN, 0, 0, 0, 0)
    pages = [PageTemplate(frames=[frame], onPage=furnish)]
    about = {"title": name, "author": "samehand", "subject": "", "creator": "samehand", "lang": "en"}
    template = BaseDocTemplate(file, pagesize=A4, pageTemplates=pages, invariant=True, initialFontName=REGULAR, **about)
    template.build(story, canvasmaker=new_canvas)
    return file.getvalue()
