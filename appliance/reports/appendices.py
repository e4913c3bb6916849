"""The appendices of a case's report: the exhibits, the comparison chart and the chain of custody."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

import numpy as np
from reportlab.lib.units import inch, mm
from reportlab.platypus import Flowable, KeepTogether, PageBreak, Spacer, Table

from appliance.pictures import Outlines, picture_of, pixels_of
from appliance.reports.content import CaseReport, Event, Item
from appliance.reports.layout import RULE, WIDTH, caption, heading, moment, paragraph, picture, subheading, table
from appliance.reports.text import MUTED, Text
from appliance.samples import pages_of
from models.edits import PageEdits
from models.evidence.explanation import Exhibit, Panel

PAGES_SHOWN = 6
"""Of each item. The hashes cover them all."""
PAGE_HEIGHT = 105 * mm
PAGE_PIXELS = 1400
"""The longer side of a page's picture, which is enough to print it across the report."""
LEAST_DPI = 200
"""A small image, such as a signature, is not blown up past this."""
PANELS_SHOWN = 5
EXHIBITS_SHOWN = 5
EXHIBIT_SIZE = 15 * mm
SOURCE_NAMES = {
    "macro": "Layout and overall form",
    "lexemes": "Letter groups",
    "characters": "Single characters",
    "style": "Shapes of strokes",
}


def appendices(report: CaseReport) -> Iterator[Flowable]:
    yield PageBreak()
    yield from _exhibits(report)
    yield from _chart(report)
    yield from _custody(report)


def _framed(image: Flowable) -> Flowable:
    return Table([[image]], style=[("BOX", (0, 0), (0, 0), 0.4, RULE)], spaceAfter=3 * mm, hAlign="LEFT")


def _pages(label: str, item: Item, width: float) -> Iterator[list[Flowable]]:
    """Yield an item's pages with their captions. If something on it was used, pages with nothing are passed over."""
    wanted = {place.page for place in item.marks.found} | set(item.edits)
    pages = ((number, page) for number, page in enumerate(pages_of(item.files)) if not wanted or number in wanted)
    for number, page in islice(pages, PAGES_SHOWN):
        outlines = Outlines.on_page(item.marks, number).with_edits(item.edits.get(number, PageEdits()))
        pixels = picture_of(pixels_of(page), PAGE_PIXELS, outlines)
        image = picture(pixels, width - 6 * mm, min(PAGE_HEIGHT, len(page.grey) / LEAST_DPI * inch))
        yield [Text(f"{label}, page {number + 1}: {item.files[page.file].name}", 8, bold=True), _framed(image)]


def _exhibits(report: CaseReport) -> Iterator[Flowable]:
    yield from heading("Appendix A  Exhibits")
    yield caption(
        "A solid teal outline marks the writing that was used, orange dashes what seems to be in another hand, and a "
        f"red tint what an edit left out. Up to {PAGES_SHOWN} pages of each item are shown."
    )
    questioned, *known = report.labelled_items.items()
    yield from map(KeepTogether, _pages(*questioned, WIDTH))
    if report.result.kind == "text":
        yield from (KeepTogether(page) for each in known for page in _pages(*each, WIDTH))
    elif pages := [page for each in known for page in _pages(*each, WIDTH / 2)]:
        for pair in zip_longest(pages[::2], pages[1::2], fillvalue=""):
            yield KeepTogether([table([pair], (1, 1), header=False, ruled=False)])


def _chart(report: CaseReport) -> Iterator[Flowable]:
    yield from heading(
        "Appendix B  Comparison chart", 90 * mm if report.chart or report.overlay is not None else 20 * mm
    )
    if report.overlay is not None:
        yield _framed(picture(report.overlay, WIDTH - 5 * mm, 60 * mm))
        yield caption(
            "The questioned signature is black and the nearest reference blue. Orange marks where they differ."
        )
    elif report.chart:
        yield caption(
            "What weighed most is shown. Each ratio in these tables is that of one feature on its own. The features "
            "depend on each other, so their ratios do not add up to the opinion."
        )
        yield from (KeepTogether(list(_panel(panel))) for panel in report.chart[:PANELS_SHOWN])
        if others := [panel.text or SOURCE_NAMES[panel.source] for panel in report.chart[PANELS_SHOWN:]]:
            yield caption(f"Also compared: {', '.join(others)}. The desk has their tables.")
    else:
        yield paragraph("There is none: the items were not compared, or an earlier model compared them.")


def _panel(panel: Panel) -> Iterator[Flowable]:
    yield Spacer(0, 2 * mm)
    yield Text(" · ".join(filter(None, [SOURCE_NAMES.get(panel.source, panel.source), panel.text])), 10, bold=True)
    if panel.in_favour is not None:
        yield caption(
            f"These shapes weighed most {'for' if panel.in_favour else 'against'} one writer. Each is ringed where it "
            "is strongest, in the same order on both sides. It is measured as a multiple of its usual amount."
        )
    if panel.questioned or panel.known:
        sides = [[caption("Questioned"), caption("Known")], [_strip(panel.questioned), _strip(panel.known)]]
        yield table(sides, (1, 1), header=False, ruled=False)
    rows = [
        (
            row.feature if row.evidence else f"{row.feature} (not used as evidence)",
            *(f"{value:.3g}" if np.isfinite(value) else "–" for value in (row.questioned, row.known, row.distance)),
            "–" if row.log10_lr is None else f"{row.log10_lr:+.2f}",
        )
        for row in panel.rows
    ]
    if rows:
        yield table([("Feature", "Questioned", "Known", "Distance", "log10 LR"), *rows], (4, 1.4, 1.2, 1.2, 1.2))


def _strip(exhibits: Sequence[Exhibit]) -> Flowable | str:
    """Side by side at one scale."""
    pictures = [exhibit.picture for exhibit in exhibits[:EXHIBITS_SHOWN]]
    if not pictures:
        return "None found"
    height = max(len(pixels) for pixels in pictures)
    padded = [np.pad(p, ((height - len(p), 0), (0, height // 6), (0, 0)), constant_values=255) for p in pictures]
    return picture(np.hstack(padded), WIDTH / 2 - 15 * mm, EXHIBIT_SIZE)


def _edits_in_words(edits: PageEdits) -> str:
    done = [
        edits.added and "added to the writing in question",
        edits.crop and f"cropped to {list(edits.crop)}",
        edits.alone and "the item's other pages left out",
        edits.masks and f"masked at {', '.join(str(list(box)) for box in edits.masks)}",
        edits.transcript and "transcript given",
        edits.lexicon and f"lexicon of {len(edits.lexicon)} words given",
        edits.rejected and f"cuts rejected at {', '.join(str(list(box)) for box in edits.rejected)}",
    ]
    return "; ".join(str(text) for text in done if text)


def _events(events: Sequence[Event], what: str) -> Flowable:
    return table([("When", "Who", what), *((moment(each.when), each.who, each.what) for each in events)], (3, 2.4, 5.3))


def _custody(report: CaseReport) -> Iterator[Flowable]:
    yield from heading("Appendix C  Chain of custody", 45 * mm)
    items = report.labelled_items
    rows = []
    for label, item in items.items():
        received = f"{moment(item.received.when)} by {item.received.who}" if item.received else "Not stored"
        rows += [(label, [Text(file.name, 8), Text(file.sha256, 6.5, colour=MUTED)], received) for file in item.files]
    yield table([("Item", "File and SHA-256", "Received"), *rows], (1.3, 9.4, 4.4))
    yield caption("This record is of the images from when the device received them, and not of the paper.")
    edited = [
        f"{label}, page {page + 1}: {_edits_in_words(edits)}."
        for label, item in items.items()
        for page, edits in sorted(item.edits.items())
    ]
    if edited:
        yield from subheading("Edits that the opinion follows")
        yield from map(paragraph, edited)
    if report.history:
        yield from subheading("Who did what, and when")
        yield _events(report.history, "What")
    if report.notes:
        yield from subheading("Notes")
        yield _events(report.notes, "Note")
