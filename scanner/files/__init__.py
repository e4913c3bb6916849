"""Image and PDF files to pages, and back. A file is known by its content, never by its name."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from scanner.errors import UnusableInput
from scanner.files.images import image_pages
from scanner.files.limits import MAX_BYTES, MAX_PAGES, MAX_PIXELS, check_bytes
from scanner.files.writing import encode
from scanner.page import Page

__all__ = ["MAX_BYTES", "MAX_PAGES", "MAX_PIXELS", "encode", "read_pages", "read_sample"]

PDF_HEADER_BYTES = 1024
"""How far into a file PDF readers look for the header."""


def read_pages(source: Path | bytes) -> Iterator[Page]:
    """Each page of a file, decoded only when it is asked for. Every limit is checked before the first."""
    with io.BytesIO(source) if isinstance(source, bytes) else _open(Path(source)) as stream:
        check_bytes(stream.seek(0, io.SEEK_END))
        stream.seek(0)
        if b"%PDF-" in stream.read(PDF_HEADER_BYTES):
            from scanner.files.pdfs import pdf_pages  # PDFium is loaded only by those who need it

            pages = pdf_pages(stream)
        else:
            pages = image_pages(stream)
        for number, page in enumerate(pages):
            yield replace(page, file_page=number)


def read_sample(sources: Iterable[Path | bytes]) -> Iterator[Page]:
    """The pages of all the files of one sample, in order."""
    for number, source in enumerate(sources):
        for page in read_pages(source):
            yield replace(page, file=number)


def _open(path: Path) -> BinaryIO:
    try:
        if not path.is_file():
            raise UnusableInput("There is no file at {path}. Check the name.", path=str(path))
        return path.open("rb")
    except OSError as error:
        raise UnusableInput(
            "{path} cannot be opened ({reason}). Check its name and permissions.", path=str(path), reason=error.strerror
        ) from error
