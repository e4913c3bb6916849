"""The images on a PDF page: how fine they are, and whether they were stretched. None is decoded here."""

import io
import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium

from scanner.files.limits import check_pixels, damaged

Size = tuple[int, int]
"""Width and height in pixels."""

SCAN_SHARE = 0.2
"""An image that covers this much of its page is a scan, not a logo or a pasted signature."""
STRIP_SHARE = 0.8
"""An image that spans this much of its page's width or height may be one strip of a scan."""
STRETCHES = (1.05, 8.0)
"""The ratios of a picture's two resolutions that are undone. Beyond them it is a rule or a shading."""


@dataclass(frozen=True)
class PlacedImage:
    """An image object, with its resolution on the page in pixels to a point, along its own two sides."""

    item: pdfium.PdfObject
    across: float
    down: float
    is_scan: bool
    is_strip: bool

    def unstretch(self) -> None:
        """Give a picture that was stretched to fill a box its own proportions back, centred in that box.

        A scan is left alone, because its unequal resolutions are those of a fax.
        """
        coarse, fine = sorted((self.across, self.down))
        if not (self.is_scan or self.is_strip) and STRETCHES[0] < fine / coarse < STRETCHES[1]:
            width, height = self.across / fine, self.down / fine
            fitted = pdfium.PdfMatrix(width, 0, 0, height, (1 - width) / 2, (1 - height) / 2)
            self.item.set_matrix(fitted.multiply(self.item.get_matrix()))


def placed_images(page: pdfium.PdfPage, number: int) -> list[PlacedImage]:
    """Every visible image of page `number`. One with a finer mask counts as being as fine as that mask."""
    images = [item for item in page.get_objects() if isinstance(item, pdfium.PdfImage)]
    masks = _mask_sizes(page.pdf, number) if images else {}
    left, bottom, right, top = page.get_bbox()
    placed = []
    for image in images:
        own_size = image.get_px_size()
        width, height = max(own_size, masks.get(own_size, own_size), key=math.prod)
        check_pixels(width, height)
        matrix = _matrix_on_page(image)
        across, down = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
        if width * height * across * down > 0:
            is_scan = across * down >= SCAN_SHARE * math.prod(page.get_size())
            spans = abs(matrix.a) + abs(matrix.c), abs(matrix.b) + abs(matrix.d)
            is_strip = spans[0] >= STRIP_SHARE * (right - left) or spans[1] >= STRIP_SHARE * (top - bottom)
            placed.append(PlacedImage(image, width / across, height / down, is_scan, is_strip))
    return placed


def _matrix_on_page(image: pdfium.PdfObject) -> pdfium.PdfMatrix:
    """From the image's unit square to the page's points, through every form that holds it."""
    matrix = image.get_matrix()
    while image.container is not None:
        image = image.container
        matrix = matrix.multiply(image.get_matrix())
    return matrix


def _mask_sizes(document: pdfium.PdfDocument, number: int) -> dict[Size, Size]:
    """The size of the largest mask among the page's images of each size.

    A compressed scan (mixed raster content) keeps its writing in the fine mask of a coarse colour layer. PDFium draws
    masks but does not describe them, so pypdf reads the copy of the page that PDFium writes, decrypted and mended.
    """
    copy = io.BytesIO()
    with closing(pdfium.PdfDocument.new()) as single:
        single.import_pages(document, [number])
        single.save(copy)
    if b"Mask" not in copy.getvalue():
        return {}
    import pypdf  # It is slow to load, and most files have no mask.

    try:
        pairs = list(_masked_images(pypdf.PdfReader(copy).pages[0], set()))
    except (pypdf.errors.PyPdfError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise damaged() from error
    return dict(sorted(pairs, key=lambda pair: math.prod(pair[1])))


def _masked_images(holder: Any, seen: set[int]) -> Iterator[tuple[Size, Size]]:
    """The sizes of each masked image and its mask, in a page or form and in the forms within it."""
    objects = _dictionary(_dictionary(holder, "/Resources"), "/XObject")
    for name in objects:
        item = _dictionary(objects, name)
        if item and id(item) not in seen:
            seen.add(id(item))
            if mask := _dictionary(item, "/SMask") or _dictionary(item, "/Mask"):
                yield (int(item["/Width"]), int(item["/Height"])), (int(mask["/Width"]), int(mask["/Height"]))
            yield from _masked_images(item, seen)


def _dictionary(holder: Any, key: str) -> Any:
    """The dictionary or stream under a key. It is empty for anything else, such as a /Mask that lists colours."""
    value = holder[key] if key in holder else None  # Only indexing follows pypdf's references.
    return value if isinstance(value, dict) else {}
