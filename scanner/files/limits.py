"""What a file may cost, and the faults that every format shares."""

from scanner.errors import UnusableInput

MAX_BYTES = 500_000_000
"""Uncompressed 48-bit colour A3 at 600 dpi takes 418 MB."""
MAX_PIXELS = 120_000_000
"""For each page. A3 at 600 dpi has 70 million."""
MAX_PAGES = 100


def check_bytes(count: int) -> None:
    if count == 0:
        raise UnusableInput("The file is empty. Scan or save it again.")
    if count > MAX_BYTES:
        raise UnusableInput(
            "The file is larger than {limit} MB. Scan it in grey at 300 dpi, or split it.", limit=MAX_BYTES // 10**6
        )


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnusableInput(
            "A page of {width} by {height} pixels is over the limit of {limit} megapixels. Scan it at 300 dpi.",
            width=width,
            height=height,
            limit=MAX_PIXELS // 10**6,
        )


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise UnusableInput(
            "The file has more than {limit} pages. Save only the pages with the handwriting.", limit=MAX_PAGES
        )


def damaged() -> UnusableInput:
    return UnusableInput("The file is damaged or cut short. Copy or scan it again.")
