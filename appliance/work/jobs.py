"""The jobs that decode a user's file, which the server runs in worker processes."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import cv2

from appliance.pictures import BOLD, NO_OUTLINES, Outlines, picture_of, pixels_of
from appliance.samples import Extraction, Original, PageAnalyses, PageAnalysis, PageRecord, Sample, pages_of
from appliance.workers import checkpoint
from models.analysis import analyse, explain
from models.edits import Edits, PageEdits
from models.evidence.explanation import Explanation
from models.evidence.opinion import Kind
from models.evidence.profile import Profile
from models.evidence.system import written_pages
from models.features.letters.sample import PageReading
from models.manifest import extraction_version
from models.refusals import Blank
from models.systems import SYSTEMS, profile_from_bytes
from models.text import spotting
from scanner.errors import UnusableInput
from scanner.page import Box, Page, Raster

THUMBNAIL_PIXELS, SCREEN_PIXELS, ZOOM_PIXELS = 900, 1200, 3600
"""The longer side of a page that is shown beside others, of one shown alone, and of one that is zoomed in on."""
PRINT_DPI = 200
NO_WRITING = PageAnalysis(b"")


class EditedFiles(NamedTuple):
    """The files of one sample, with the edits under which they are read."""

    originals: Sequence[Original]
    edits: Edits


class DecodedPages:
    """The pages of a sample, decoded one at a time and only once. Their sizes are noted as they pass."""

    def __init__(self, originals: Iterable[Original]) -> None:
        self._originals = originals
        self._sizes: list[tuple[int, ...]] = []
        self.digests: list[str] = []
        """These are of the files that have been opened so far."""

    def _files(self) -> Iterator[Original]:
        for original in self._originals:
            self.digests.append(original.sha256)
            yield original

    def __iter__(self) -> Iterator[Page]:
        for page in pages_of(self._files()):
            checkpoint()
            self._sizes.append(page.grey.shape[::-1])
            yield page

    def extraction(self, profile: Profile, words: bytes | None = None) -> Extraction:
        """Return what the store keeps of the profile that was made from these pages."""
        pages = tuple(
            PageRecord(width, height, [each.box for each in profile.found if each.page == number])
            for number, (width, height) in enumerate(self._sizes)
        )
        return Extraction(
            profile.kind, profile.script, bool(profile.synthetic), profile.extraction, pages, profile.to_bytes(), words
        )


def _analyse_page(page: Page, kind: Kind, edits: PageEdits) -> PageAnalysis:
    readings: list[PageReading] = []
    profile = SYSTEMS[kind].analyse([page], {0: edits}, readings.append).profile
    return PageAnalysis(profile.to_bytes(), spotting.WordIndex.of(readings).to_bytes() if readings else None)


def extract(originals: Iterable[Original], kind: Kind, edits: Edits, earlier: PageAnalyses | None = None) -> Extraction:
    """Analyse a sample page by page, and return what the store keeps of it. `earlier` pages are not analysed again."""
    pages, reusable = DecodedPages(originals), earlier or {}
    by_page: dict[str, PageAnalysis] = {}

    def analysis_of(page: Page, its_edits: PageEdits) -> PageAnalysis:
        inputs = pages.digests[page.file], page.file_page, replace(its_edits, added=False), kind, extraction_version()
        key = hashlib.sha256(repr(inputs).encode()).hexdigest()
        by_page[key] = NO_WRITING  # This stands if the page is refused and passed over.
        by_page[key] = reusable.get(key) or _analyse_page(page, kind, its_edits)
        if by_page[key] == NO_WRITING:
            raise Blank
        return by_page[key]

    profiles, indexes = [], []
    for place, _, analysis in written_pages(pages, edits, analysis_of):
        profiles.append(profile_from_bytes(analysis.profile).moved_to(place.number, place.file))
        if analysis.words:
            indexes.append(spotting.WordIndex.from_bytes(analysis.words).moved_to(place.number))
    words = spotting.WordIndex.join(indexes).to_bytes() if indexes else None
    return replace(pages.extraction(SYSTEMS[kind].join(profiles, edits), words), by_page=by_page)


def sample_in_question(originals: Sequence[Original]) -> Sample:
    """Analyse several files of text, of which the first is the writing in question and the others add to it."""
    edits = {number: PageEdits(added=True) for number, page in enumerate(pages_of(originals)) if page.file}
    return Sample(tuple(originals), extract(originals, "text", edits), edits)


def page_records_of(originals: Sequence[Original]) -> tuple[PageRecord, ...]:
    return tuple(PageRecord(page.grey.shape[1], page.grey.shape[0]) for page in pages_of(originals))


def page_of(originals: Sequence[Original], number: int) -> Page:
    if page := next(islice(pages_of(originals), number, None), None):
        return page
    raise UnusableInput("The sample has no such page. Choose another.")


def _encoded(picture: Raster, suffix: str, *options: int) -> bytes:
    return cv2.imencode(suffix, picture[..., ::-1] if picture.ndim == 3 else picture, options)[1].tobytes()


def png(picture: Raster) -> bytes:
    """Encode a grey or RGB picture as PNG."""
    return _encoded(picture, ".png")


def _jpeg(picture: Raster) -> bytes:
    return _encoded(picture, ".jpg", cv2.IMWRITE_JPEG_QUALITY, 88)


def picture(
    originals: Sequence[Original],
    number: int,
    around: Sequence[Box] = (),
    longest: int = SCREEN_PIXELS,
    outlines: Outlines = NO_OUTLINES,
) -> bytes:
    """Return a JPEG of a page, or of the part of it that holds the boxes."""
    return _jpeg(picture_of(pixels_of(page_of(originals, number)), longest, outlines, around))


def thumbnail(originals: Sequence[Original], number: int, outlines: Outlines) -> bytes:
    """Return a JPEG of a whole page, with outlines that can be seen however small it is shown."""
    return _jpeg(picture_of(pixels_of(page_of(originals, number)), THUMBNAIL_PIXELS, outlines, weight=BOLD))


def _read(files: EditedFiles, number: int) -> tuple[Page, PageReading]:
    originals, edits = files
    page = page_of(originals, number)
    return page, analyse([page], "text", {0: edits[number]} if number in edits else {}).pages[0]


def transcript(files: EditedFiles, number: int) -> str:
    return _read(files, number)[1].layout.text


def reading_picture(files: EditedFiles, number: int, around: Sequence[Box]) -> bytes:
    """Return what `picture` does, with the lines, words and letters drawn in."""
    from models.text.overlay import overlay

    return _jpeg(picture_of(overlay(*_read(files, number)), ZOOM_PIXELS, around=around))


def printed(pdf: bytes) -> list[bytes]:
    """Return a PNG of each page of a report, for a browser that has no PDF viewer to print."""
    import pypdfium2

    with closing(pypdfium2.PdfDocument(pdf)) as document:
        return [png(page.render(PRINT_DPI / 72, rev_byteorder=True).to_numpy()[..., :3]) for page in document]


def explain_files(samples: Sequence[EditedFiles], kind: Kind) -> Explanation:
    """Analyse the samples again and show what is compared. The questioned sample comes first."""
    questioned, *known = (analyse(pages_of(originals), kind, edits) for originals, edits in samples)
    return explain(questioned, known)


def example_query(original: Original) -> spotting.Query:
    return spotting.query_of_image(page_of([original], 0))
