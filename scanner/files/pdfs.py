"""PDF pages, drawn so that a scan inside keeps its own pixels."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from scanner.errors import UnusableInput
from scanner.files.limits import check_pages, check_pixels, damaged
from scanner.files.tone import dark_on_light, pixels_of_rgb
from scanner.files.writing import SYNTHETIC_MARK
from scanner.page import Page

POINTS_PER_INCH = 72
DRAWING_DPI = 300
"""For pages that are more than one scan: pen annotations, layers, pasted signatures."""
DRAWING_PIXELS = 18e6
"""A3 at that resolution. A larger page is a scan with a false size, and is drawn no finer than this."""
FINEST_PIXELS = 72e6
"""A3 at 600 dpi. A fine image on a large page is drawn no finer than this."""
SCAN_SHARE = 0.2
"""An image that covers this much of its page is a scan, not a logo."""
TRAILER_BYTES = 4096

_pdfium = threading.RLock()
"""PDFium is not thread-safe, even across documents."""


def pdf_pages(stream: BinaryIO) -> Iterator[Page]:
    document = _open(stream)
    try:
        with _pdfium:
            check_pages(len(document))
            synthetic = document.get_metadata_value("Subject") == SYNTHETIC_MARK
            scales = [_scale(document, number) for number in range(len(document))]
        for number, scale in enumerate(scales):
            grey, colour = dark_on_light(pixels_of_rgb(_draw(stream, number, scale)))
            yield Page(grey, round(scale * POINTS_PER_INCH, 1), synthetic=synthetic, colour=colour)
    except pdfium.PdfiumError as error:
        raise damaged() from error
    finally:
        with _pdfium:
            document.close()


def _open(stream: BinaryIO) -> pdfium.PdfDocument:
    # PDFium mends a file that was cut short, and would quietly give half a page.
    stream.seek(max(0, stream.seek(0, io.SEEK_END) - TRAILER_BYTES))
    if b"%%EOF" not in stream.read():
        raise damaged()
    try:
        with _pdfium:
            return pdfium.PdfDocument(stream)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnusableInput("The PDF is protected by a password. Save a copy without the password.") from error
        raise damaged() from error


def _scale(document: pdfium.PdfDocument, number: int) -> float:
    """Pixels to a point for one page, from what it holds. Nothing is decoded."""
    with closing(document[number]) as page:
        area = max(math.prod(page.get_size()), 1.0)
        scans = []
        other_marks = raw.FPDFPage_GetAnnotCount(page)
        for item in page.get_objects():
            if isinstance(item, pdfium.PdfImage):
                width, height = item.get_px_size()
                check_pixels(width, height)
                across, down = _extent(item)
                if across * down >= SCAN_SHARE * area:
                    scans.append(max(width / across, height / down))
                    continue
            # Text is print, or the hidden layer that makes a scan searchable.
            other_marks += item.type not in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_FORM)
    if len(scans) != 1 or other_marks:
        scans.append(min(DRAWING_DPI / POINTS_PER_INCH, math.sqrt(DRAWING_PIXELS / area)))
    return min(max(scans), math.sqrt(FINEST_PIXELS / area))


def _extent(image: pdfium.PdfObject) -> tuple[float, float]:
    """The lengths of an image's sides on the page, in points."""
    matrix = image.get_matrix()
    while image.container is not None:
        image = image.container
        matrix = matrix.multiply(image.get_matrix())
    return math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)


def _draw(stream: BinaryIO, number: int, scale: float) -> np.ndarray:
    # A document keeps every stream that it has read, so each page gets one of its own and memory stays flat.
    with _pdfium, closing(_open(stream)) as document, closing(document[number]) as page:
        width, height = (max(1, round(side * scale)) for side in page.get_size())
        check_pixels(width, height)
        with closing(pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)) as bitmap:
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            raw.FPDF_RenderPageBitmap(
                bitmap, page, 0, 0, width, height, 0, raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
            )
            return bitmap.to_numpy()
