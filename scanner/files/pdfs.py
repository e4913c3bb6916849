"""PDF pages, drawn so that a scan inside keeps its own pixels."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from scanner.errors import UnusableInput
from scanner.files.limits import check_pages, check_pixels, damaged
from scanner.files.pdf_images import PlacedImage, placed_images
from scanner.files.tone import dark_on_light, pixels_of_rgb
from scanner.files.writing import SYNTHETIC_MARK
from scanner.page import Page, Raster

POINTS_PER_INCH = 72
DRAWING_DPI = 300
"""For pages that are more than one scan: pen annotations, layers, pasted signatures."""
DRAWING_PIXELS = 18e6
"""A3 at that resolution. A larger page is a scan with a false size, and is drawn no finer than this."""
FINEST_PIXELS = 72e6
"""A3 at 600 dpi. A fine image on a large page is drawn no finer than this."""
PICTURE_DPI = 600
"""A small image, such as a signature shrunk into a field, raises its page's resolution as far as this."""
PICTURE_PIXELS = 36e6
"""A4 at that resolution."""
TRAILER_BYTES = 4096
"""How far before the end of the file, padding aside, the end-of-file mark may lie."""
PADDING = b"\0\t\n\f\r \x1a\xff"
"""What copiers and transfers fill a file's last block with."""
BLOCK_BYTES = 1 << 16

_pdfium = threading.RLock()
"""PDFium is not thread-safe, even across documents."""


def pdf_pages(stream: BinaryIO) -> Iterator[Page]:
    try:
        with _pdfium, closing(_open(stream)) as document:
            _check_limits(document)
            count = len(document)
            synthetic = document.get_metadata_value("Subject") == SYNTHETIC_MARK
        for number in range(count):
            yield _page(stream, number, synthetic)
    except pdfium.PdfiumError as error:
        raise damaged() from error


def _open(stream: BinaryIO) -> pdfium.PdfDocument:
    # PDFium mends a file that was cut short, and would quietly give half a page.
    end = _end_of_content(stream)
    start = stream.seek(max(0, end - TRAILER_BYTES))
    _, end_mark, after = stream.read(end - start).rpartition(b"%%EOF")
    if not end_mark or b" obj" in after:  # An object after the mark begins a later version, such as the signed one.
        raise damaged()
    try:
        return pdfium.PdfDocument(stream)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnusableInput("The PDF is protected by a password. Save a copy without the password.") from error
        raise damaged() from error


def _end_of_content(stream: BinaryIO) -> int:
    """The length of the file without its padding."""
    end = stream.seek(0, io.SEEK_END)
    while end:
        start = stream.seek(max(0, end - BLOCK_BYTES))
        if content := stream.read(end - start).rstrip(PADDING):
            return start + len(content)
        end = start
    return 0


def _check_limits(document: pdfium.PdfDocument) -> None:
    check_pages(len(document))
    for number in range(len(document)):
        with closing(document[number]) as page:
            for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
                check_pixels(*image.get_px_size())


def _page(stream: BinaryIO, number: int, synthetic: bool) -> Page:
    # A document keeps every stream that it has read, so each page gets one of its own and memory stays flat.
    with _pdfium, closing(_open(stream)) as document, closing(_flattened(document, number)) as page:
        images = placed_images(page, number)
        for image in images:
            image.unstretch()
        scale = _scale(page, images)
        rgb = _draw(page, scale)
    grey, colour = dark_on_light(pixels_of_rgb(rgb))
    return Page(grey, round(scale * POINTS_PER_INCH, 1), synthetic=synthetic, colour=colour)


def _flattened(document: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    """The page with its form fields and annotations made part of its content, where they can be measured."""
    document.init_forms()
    page = document[number]
    if not raw.FPDFPage_GetAnnotCount(page):
        return page
    with closing(page):
        # Drawing makes PDFium build the appearance of any annotation that was saved without one.
        _draw(page, 1 / max(*page.get_size(), 1))
        if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_FAIL:
            raise damaged()
    return document[number]


def _scale(page: pdfium.PdfPage, images: list[PlacedImage]) -> float:
    """Pixels to a point for one page, from what it holds."""
    area = max(math.prod(page.get_size()), 1.0)

    def at_most(dpi: float, pixels: float) -> float:
        return min(dpi / POINTS_PER_INCH, math.sqrt(pixels / area))

    # Text is print, or the hidden layer that makes a scan searchable.
    marks = sum(item.type not in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_FORM) for item in page.get_objects())
    scales = [max(image.across, image.down) for image in images if image.is_scan]
    if not (len(scales) == marks == 1):
        finest_picture = max((min(image.across, image.down) for image in images if not image.is_scan), default=0.0)
        scales += [at_most(DRAWING_DPI, DRAWING_PIXELS), min(finest_picture, at_most(PICTURE_DPI, PICTURE_PIXELS))]
    return min(max(scales), math.sqrt(FINEST_PIXELS / area))


def _draw(page: pdfium.PdfPage, scale: float) -> Raster:
    """The page in RGB. The array's memory is Python's, so it outlives the bitmap."""
    width, height = (max(1, round(side * scale)) for side in page.get_size())
    check_pixels(width, height)
    with closing(pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER)
        return bitmap.to_numpy()
