"""The report of one case."""

import hashlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import islice

import numpy as np
from reportlab.lib.units import inch, mm
from reportlab.platypus import Flowable, KeepTogether, Spacer, Table

from appliance.answers import StatedRatio, log10_lr_in_words, opinion_in_words, propositions_of, ratios_of
from appliance.pictures import Outlines, picture_of, pixels_of
from appliance.reports.content import CaseReport, SampleFile
from appliance.reports.drawings import scale
from appliance.reports.layout import (
    RULE,
    WIDTH,
    alert,
    caption,
    document,
    heading,
    moment,
    paragraph,
    picture,
    table,
    title,
)
from appliance.reports.text import Text
from models.bank.result import ChequeResult
from models.evidence.explanation import Exhibit, Panel
from models.evidence.found import Marks
from models.manifest import model_version
from models.validation.rates import error_rates
from scanner.files import read_pages
from scanner.page import Page

PAGES_SHOWN = 6
"""Of each sample. The hash covers them all."""
PAGE_HEIGHT = 100 * mm
PAGE_PIXELS = 1400
"""The longer side of a page's picture, which is enough to print it across the report."""
LEAST_DPI = 200
"""A small image, such as a signature, is not blown up past this."""
EXHIBITS_SHOWN = 5
EXHIBIT_SIZE = 15 * mm
SOURCE_NAMES = {
    "macro": "Layout and overall form",
    "lexemes": "Letter groups",
    "characters": "Single characters",
    "style": "Shapes of strokes",
}
TITLES = {"text": "Handwriting comparison", "signature": "Signature comparison"}
FALSE_PAIRS = {"text": "Different writers", "signature": "Forgeries"}
LIMITS = {
    "text": "It assumes that both samples were written naturally. Disguise and imitation were not considered.",
    "signature": "It does not consider a signer who disguises their own signature, nor pen pressure or stroke order.",
}


def case_report(report: CaseReport) -> bytes:
    story = [
        *_summary(report),
        *_examiner(report),
        *_reliability(report),
        *_samples("Questioned sample", report.questioned),
        *_samples("Known samples", report.known),
        *_chart(report),
        *_record(report),
    ]
    footer = f"samehand {version('samehand')} · model {report.result.model} · {moment(report.issued)}"
    return document(story, "Handwriting comparison", footer, report.result.synthetic)


def _summary(report: CaseReport) -> Iterator[Flowable]:
    result = report.result
    yield title(TITLES[result.kind])
    facts = {
        "Case": report.reference,
        "Known writer": report.person,
        **report.cheque,
        "Site": report.site,
        "Issued": moment(report.issued),
        "Model": f"{result.model}, with {'this site’s' if report.site_calibrated else 'the shipped'} calibration",
    }
    yield table([fact for fact in facts.items() if fact[1]], (1, 5), header=False)
    if not report.clock_trusted:
        yield alert("The device's clock has not been set since it last started. Dates in this report may be wrong.")
    yield from heading("Propositions")
    for number, proposition in enumerate(propositions_of(result), 1):
        yield paragraph(f"{number}.  {proposition}")
    yield from heading("The machine's opinion")
    yield Text(opinion_in_words(result.ratio), 14, bold=True, after=2 * mm)
    if result.log10_lr_stranger is not None:
        yield paragraph("A signature has two ratios, and this is the opinion of the lower one.")
    for stated in ratios_of(result):
        yield from _ratio(stated)
    if not result.ratio:
        yield paragraph("The likelihood ratio is withheld, because the finding below makes it void.")
    yield from (alert(note.text) for note in result.notes)
    if result.ratio and len(result.ratio.shares) > 1:
        shares = [(name, SOURCE_NAMES.get(name, ""), f"{share:+.2f}") for name, share in result.ratio.shares.items()]
        yield table([("Source", "What it measures", "Share of log10 LR"), *shares], (1, 3, 2))


def _ratio(stated: StatedRatio) -> Iterator[Flowable]:
    ratio = stated.ratio
    if stated.name:
        yield Spacer(0, 2 * mm)
        yield Text(f"{stated.name}: {ratio.opinion.text.lower()}", 10, bold=True)
    yield scale(ratio)
    yield Spacer(0, 2 * mm)
    interval = ", with an interval of {:+.2f} to {:+.2f}".format(*ratio.interval) if ratio.has_interval else ""
    bound = " It lies at its bound: the calibration data can support no stronger claim." if ratio.bounded else ""
    yield paragraph(
        f"{stated.sentence} The log10 likelihood ratio (LR) is {log10_lr_in_words(ratio)}{interval}.{bound}"
    )


def _examiner(report: CaseReport) -> Iterator[Flowable]:
    if conclusion := report.conclusion:
        yield from heading("The examiner's own conclusion")
        yield paragraph(conclusion.text)
        yield caption(f"Given {'before' if conclusion.blind else 'after'} seeing the ratio, by {conclusion.who}")
    if report.notes:
        yield from heading("Notes")
        yield from map(paragraph, report.notes)


def _reliability(report: CaseReport) -> Iterator[Flowable]:
    result = report.result
    yield from heading("Error rates for this kind of sample", 45 * mm)
    if result.model == model_version():
        rates = error_rates(result.condition)
        rows = [
            ("Kind of sample", result.condition),
            (
                f"{FALSE_PAIRS[result.kind]} given a green light",
                f"{rates['wrong_green']:.1%} of {rates['different_pairs']:,.0f} pairs",
            ),
            ("The same writer given a red light", f"{rates['wrong_red']:.1%} of {rates['same_pairs']:,.0f} pairs"),
            ("Equal error rate", f"{rates['eer']:.1%}"),
            ("Cllr (0 is perfect, 1 says nothing)", f"{rates['cllr']:.3f}"),
        ]
        yield table(rows, (1, 1), header=False)
        yield caption(
            "Measured on research collections, with the shipped calibration and lights from a ratio of 10. "
            "The rates among this site's people may be higher."
        )
        if isinstance(result, ChequeResult):
            yield caption("They are for one signature against one person, and not for a mandate as a whole.")
    else:
        yield paragraph(f"This opinion came from an earlier model. Its rates are in the model card of {result.model}.")
    yield from heading("Limits")
    yield paragraph(
        "The ratio weighs the writing alone. It is not the probability that either proposition is true, and it "
        f"identifies nobody. {LIMITS[result.kind]} The method has not been validated for twins, children, years "
        "between the samples, or scripts other than those in the model card. The ratio is bounded by what the "
        "calibration data can support."
    )


def _samples(name: str, samples: Sequence[SampleFile]) -> Iterator[Flowable]:
    for place, sample in enumerate(samples):
        pages = (_page(page, Outlines.on_page(sample.marks, page.file_page)) for page in read_pages(sample.original))
        shown = list(islice(pages, PAGES_SHOWN + 1))
        if place == 0:
            yield from heading(name, shown[0].drawHeight + 30 * mm)
        about = [Text(sample.name, bold=True), caption(f"SHA-256 {hashlib.sha256(sample.original).hexdigest()}")]
        about += [caption(sample.provenance)] if sample.provenance else []
        if sample.marks.found:
            about.append(caption(_legend(sample.marks)))
        if len(shown) > PAGES_SHOWN:
            about.append(caption(f"Only the first {PAGES_SHOWN} pages are shown."))
        framed = [_framed(page) for page in shown[:PAGES_SHOWN]]
        yield KeepTogether([*about, framed[0]])
        yield from framed[1:]


def _legend(marks: Marks) -> str:
    second_hand = " Orange dashes mark what seems to be in another hand." if marks.other_hand else ""
    return f"A solid teal outline marks the writing that was used.{second_hand}"


def _page(page: Page, outlines: Outlines) -> Flowable:
    pixels = picture_of(pixels_of(page), PAGE_PIXELS, outlines)
    return picture(pixels, WIDTH - 5 * mm, min(PAGE_HEIGHT, len(page.grey) / LEAST_DPI * inch))


def _framed(image: Flowable) -> Flowable:
    return Table([[image]], style=[("BOX", (0, 0), (0, 0), 0.4, RULE)], spaceAfter=3 * mm, hAlign="LEFT")


def _chart(report: CaseReport) -> Iterator[Flowable]:
    if report.overlay is not None:
        yield from heading("The questioned signature over the nearest reference", 90 * mm)
        yield _framed(picture(report.overlay, WIDTH - 5 * mm, 70 * mm))
        yield caption("The questioned signature is black and the reference blue. Orange marks where they differ.")
    if report.chart:
        yield from heading("Comparison chart", 110 * mm)
        yield caption(
            "Each ratio in these tables is that of one feature on its own. The features depend on each other, so "
            "their ratios do not add up to the opinion."
        )
        yield from (KeepTogether(list(_panel(panel))) for panel in report.chart)


def _panel(panel: Panel) -> Iterator[Flowable]:
    yield Spacer(0, 2 * mm)
    yield Text(" · ".join(filter(None, [SOURCE_NAMES.get(panel.source, panel.source), panel.text])), 10, bold=True)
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


def _record(report: CaseReport) -> Iterator[Flowable]:
    if report.edits:
        yield from heading("Edits that the opinion follows")
        yield from map(paragraph, report.edits)
    if report.history:
        yield from heading("Who did what, and when")
        events = [(moment(event.when), event.who, event.what) for event in report.history]
        yield table([("When", "Who", "What"), *events], (3, 2.5, 5))
