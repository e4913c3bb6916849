"""The report of one case, in the order of an evaluative report: request, items, propositions, findings, conclusion.

All that an examiner signs comes first. The exhibits, the chart and the chain of custody are appendices.
"""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, KeepTogether, Spacer

from appliance.answers import StatedRatio, log10_lr_in_words, opinion_in_words, propositions_of, ratios_of
from appliance.reports.appendices import SOURCE_NAMES, appendices
from appliance.reports.basis import basis
from appliance.reports.content import CaseReport, Conclusion, Item
from appliance.reports.drawings import scale
from appliance.reports.layout import alert, caption, document, heading, moment, paragraph, subheading, table, title
from appliance.reports.text import Text
from models.bank.result import ChequeResult
from models.evidence.opinion import SCALE

TITLES = {"text": "Report of a handwriting comparison", "signature": "Report of a signature comparison"}
SIGNING_ROOM = 10 * mm


def case_report(report: CaseReport) -> bytes:
    sections = (_title, _request, _items, _propositions, _findings, _conclusion, basis, _signatures, appendices)
    story = [flowable for section in sections for flowable in section(report)]
    case = f"case {report.reference[:30]} · " if report.reference else ""
    footer = f"{case}samehand {version('samehand')} · model {report.result.model} · {moment(report.issued)}"
    return document(story, TITLES[report.result.kind], footer, report.result.synthetic, report.issued)


def _facts(facts: dict[str, str]) -> Flowable:
    return table([fact for fact in facts.items() if fact[1]], (1, 5), header=False)


def _title(report: CaseReport) -> Iterator[Flowable]:
    yield title(TITLES[report.result.kind])
    yield _facts({"Case": report.reference, "Site": report.site, "Issued": moment(report.issued)})
    if not report.clock_trusted:
        yield alert("The device's clock has not been set since it last started. Dates in this report may be wrong.")


def _request(report: CaseReport) -> Iterator[Flowable]:
    yield from heading("1  Request")
    if "Mandate" in report.cheque:
        question = "the cheque, item Q, is signed as its account's mandate requires"
    elif report.result.kind == "signature":
        question = "the signature on item Q was made by the signer of the known items"
    else:
        question = "the handwriting on item Q is by the writer of the known items"
    yield paragraph(f"To evaluate how far the writing bears on whether {question}.")
    opened = f"{report.opened.who}, {moment(report.opened.when)}" if report.opened else ""
    facts = {"Submitted by": opened, "Known writer": report.person, **report.cheque}
    if any(facts.values()):
        yield _facts(facts)
    yield caption("Information used: the machine was given what this report lists, and nothing else about the case.")


def _file_names(item: Item) -> str:
    return item.files[0].name + (f" and {len(item.files) - 1} more" if item.files[1:] else "")


def _use_of(item: Item, report: CaseReport) -> str:
    if not report.result.marks:
        return "–"
    count, noun = len(item.marks.found), "signature" if report.result.kind == "signature" else "page"
    return f"{count} {noun}{'s' * (count > 1)}" if count else "Nothing"


def _items(report: CaseReport) -> Iterator[Flowable]:
    yield from heading("2  Items")
    rows = [
        (label, _file_names(item), _use_of(item, report), item.provenance or "Not recorded")
        for label, item in report.labelled_items.items()
    ]
    yield table([("Item", "Files", "Used", "Provenance"), *rows], (1.3, 5, 2.2, 6))
    yield caption("Q is questioned and K is known. Only images were examined. Appendix A shows them.")


def _propositions(report: CaseReport) -> Iterator[Flowable]:
    yield from heading("3  Propositions")
    for number, proposition in enumerate(propositions_of(report.result), 1):
        yield paragraph(f"{number}.  {proposition}")


def _findings(report: CaseReport) -> Iterator[Flowable]:
    result = report.result
    yield from heading("4  Findings", 50 * mm)
    yield from (KeepTogether(list(_ratio(stated))) for stated in ratios_of(result))
    if not result.ratio:
        yield paragraph("The likelihood ratio is withheld, because of the finding below.")
    if isinstance(result, ChequeResult) and report.cheque:
        yield paragraph(f"Signatories recognised: {'; '.join(report.recognised) or 'nobody'}.")
    yield from (alert(note.text) for note in result.notes)
    if result.ratio and len(result.ratio.shares) > 1:
        shares = [(SOURCE_NAMES.get(name, name), f"{share:+.2f}") for name, share in result.ratio.shares.items()]
        yield KeepTogether([table([("Source of evidence", "Share of log10 LR"), *shares], (1, 1))])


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


def _conclusion(report: CaseReport) -> Iterator[Flowable]:
    result = report.result
    yield from heading("5  Conclusion")
    yield from subheading("The machine's opinion")
    yield Text(opinion_in_words(result.ratio), 13, bold=True, after=1.5 * mm)
    if result.log10_lr_stranger is not None:
        yield paragraph("A signature has two ratios, and this is the opinion of the lower one.")
    if isinstance(result, ChequeResult):
        yield paragraph(f"Under the mandate and the bank's policy, the cheque's light is {result.light.value}.")
    own = [each for each in report.conclusions if each.who == report.conclusions[0].who]
    yield from subheading("The examiner's own conclusion")
    yield from _conclusions(own, "No examiner has given one.")
    yield from subheading("The second examiner's review")
    reviews = [each for each in report.conclusions if each not in own]
    yield from _conclusions(reviews, "No second examiner has reviewed this case.")
    for name, review in {each.who: each for each in reviews}.items():
        yield paragraph(f"The review by {name} {_agreement(own[-1], review)}.")


def _conclusions(given: Sequence[Conclusion], otherwise: str) -> Iterator[Flowable]:
    for each in given:
        yield Text(SCALE[each.step], 10, bold=True)
        if each.reasons:
            yield paragraph(each.reasons)
        order = f"{'before' if each.blind else 'after'} seeing the ratio"
        outdated = " The answer was worked out again after this." if each.outdated else ""
        yield caption(f"Given by {each.who} at {moment(each.when)}, {order}.{outdated}")
    if not given:
        yield paragraph(otherwise)


def _agreement(first: Conclusion, review: Conclusion) -> str:
    if review.step == first.step:
        return "agrees with the examiner"
    if review.step * first.step > 0:
        return "agrees with the examiner on the direction of the support, and not on its strength"
    return "does not agree with the examiner"


def _signatures(report: CaseReport) -> Iterator[Flowable]:
    examiner, *reviewers = dict.fromkeys(each.who for each in report.conclusions) or [""]
    signers = [("Examiner", examiner), *(("Second examiner", name) for name in reviewers or [""])]
    rows = [(role, name, Spacer(0, SIGNING_ROOM), "") for role, name in signers]
    yield from heading("7  Signatures", 55 * mm)
    yield paragraph(
        "Each signs for their own conclusion above. Until it is signed, this is the machine's output alone."
    )
    yield table([("Role", "Name", "Signature", "Date"), *rows], (2, 3, 4, 2))
