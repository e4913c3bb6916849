import re
import subprocess
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import takewhile

import numpy as np
import pypdfium2
import pytest

from appliance.reports.case import case_report
from appliance.reports.content import CaseReport, Conclusion, Event, Item
from appliance.reports.layout import moment
from appliance.reports.text import REGULAR, getFont, visual
from appliance.samples import Original
from models.edits import PageEdits
from models.evidence.explanation import Exhibit, Panel, Row
from models.evidence.found import Found, Marks
from models.evidence.light import Light
from models.evidence.notes import Note
from models.evidence.opinion import STRANGER_PROPOSITION
from models.evidence.ratio import Ratio
from models.evidence.result import Result
from models.manifest import model_version
from scanner.files import encode
from scanner.page import Page
from scanner.specimens import Specimen, draw
from tests.appliance.rig import outline_colours
from tests.appliance.signatures import ratio, result_of

NOON = datetime(2031, 3, 4, 12, tzinfo=UTC)


def text_of(pdf):
    printed = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True).stdout
    return " ".join(printed.decode().split())


def full_report():
    pages = [draw(Specimen(1, sheet=sheet)) for sheet in range(2)]
    exhibits = (Exhibit(np.dstack([pages[0].grey[180:300, 180:340]] * 3), 0, 0, (180, 180, 160, 120)),) * 3
    rows = (Row("slant", 12.5, 14, 1.5, 0.31), Row("stroke width", 3, 4, 1, None, evidence=False))
    notes = (Note("more_writing", "Ask for {lines} more lines.", {"lines": 2}),)
    return CaseReport(
        Result(
            Ratio(2.3, (1.8, 2.7), {"macro": 0.4, "style": 1.9}),
            Light.GREEN,
            model_version(),
            "text",
            "latin-page",
            True,
            notes,
        ),
        [
            Item([Original("letter.png", encode(pages[:1]))], edits={0: PageEdits(crop=(1, 2, 300, 400))}),
            Item([Original("card.png", encode(pages[1:]))], "Witnessed, original", received=Event(NOON, "Carl", "")),
        ],
        NOON,
        reference="2031-17",
        person="عبد الله بن محمد (الأب)",
        chart=[Panel("macro", "", rows), Panel("lexemes", "th", rows, exhibits, exhibits)],
        history=[Event(NOON, "O'Neil", "Referred the case")],
        conclusions=[
            Conclusion(NOON, "Eve", 2, "Probably one writer.", blind=True),
            Conclusion(NOON + timedelta(hours=1), "Omar", -1, "The slant differs.", blind=False),
        ],
    )


@pytest.fixture(scope="module")
def report():
    return full_report()


def test_the_report_holds_what_an_auditor_needs(report):
    pdf = case_report(report)
    text = text_of(pdf)
    for expected in (
        *report.result.propositions,
        "Moderately strong support for the same writer",
        "about 200 times as probable if proposition 1",
        "+1.80 to +2.70",
        "Information used",
        "Ask for 2 more lines.",
        report.items[1].files[0].sha256,
        "Different writers given a green light",
        "stroke width (not used as evidence)",
        model_version(),
        f"{moment(NOON)} O'Neil Referred the case",
        "Q, page 1: cropped to [1, 2, 300, 400]",
        "before seeing the ratio",
    ):
        assert expected in text
    assert text.count("SYNTHETIC SPECIMEN") == text.count("samehand 0") > 1
    assert case_report(report) == pdf


def test_all_that_is_signed_comes_first_on_numbered_pages_of_a_truly_dated_file(report):
    with closing(pypdfium2.PdfDocument(case_report(report))) as pdf:
        pages = [" ".join(page.get_textpage().get_text_range().split()) for page in pdf]
        assert pdf.get_metadata_value("CreationDate") == "D:20310304120000+00'00'"
    assert all(f"Page {number} of {len(pages)}" in page for number, page in enumerate(pages, 1))
    body = " ".join(takewhile(lambda page: "Appendix A Exhibits" not in page, pages[:3]))
    in_order = (
        *("1 Request", "2 Items", "3 Propositions", "4 Findings", "5 Conclusion"),
        f"Probably one writer. Given by Eve at {moment(NOON)}, before",
        "second examiner's review Weak support for different writers The slant differs.",
        f"Given by Omar at {moment(NOON + timedelta(hours=1))}, after",
        *("Omar does not agree", "Method", model_version() + ", with", "Reference population", "ELUB"),
        *("7 Signatures", "Examiner Eve", "Second examiner Omar"),
    )
    assert re.search(".*".join(map(re.escape, in_order)), body)


def test_an_exhibit_keeps_its_colour_and_outlines_what_was_used(report):
    pixels = np.full((600, 900, 3), (250, 220, 90), np.uint8)
    file = Original("yellow.png", encode([Page(pixels[..., 1].copy(), 300, colour=pixels)]))
    box = 100, 100, 500, 300
    items = [Item([file], marks=Marks((Found(0, box, 0, 0, box),)))] * 2
    with closing(pypdfium2.PdfDocument(case_report(replace(report, items=items)))) as pdf:
        page = next(page for page in pdf if "Q, page 1: yellow" in page.get_textpage().get_text_range())
        shown = page.render(3, rev_byteorder=True).to_numpy()[..., :3].astype(int)
    assert "used" in outline_colours(shown) and (abs(shown - (250, 220, 90)).max(2) < 10).mean() > 0.05


def test_an_old_result_is_not_given_the_rates_of_todays_model(report):
    old = replace(report.result, model="0123456789ab", ratio=Ratio(-1.0, (-1.2, -0.8), {}), synthetic=False)
    text = text_of(case_report(replace(report, result=old, clock_trusted=False)))
    assert "earlier model" in text and "green light" not in text and "SYNTHETIC" not in text
    assert "10 times as probable if proposition 2" in text
    assert "may be wrong" in text


@pytest.mark.parametrize(
    ("log10_lr", "words"),
    [(3.1, ("at least 1,200 times", "is at least +3.10.")), (-1.77, ("at least 58 times", "is at most -1.77."))],
)
def test_a_ratio_at_its_bound_says_at_least_and_shows_no_interval_of_no_width(report, log10_lr, words):
    result = replace(report.result, ratio=Ratio(log10_lr, (log10_lr, log10_lr), {}, bounded=True))
    text = text_of(case_report(replace(report, result=result)))
    assert all(each in text for each in words) and "interval" not in text


def test_a_signatures_report_has_both_ratios_and_an_old_one_only_its_own(report):
    result = result_of(1.25, -2.5)
    text = text_of(case_report(replace(report, result=result)))
    for expected in (
        f"3. {STRANGER_PROPOSITION}",
        "The machine's opinion Moderately strong support for different writers",
        "Against a practised forger: moderate support for the same writer",
        "about 18 times as probable if proposition 1 is true as it is if proposition 2 is",
        "about 320 times as probable if proposition 3 is true as it is if proposition 1 is",
        "-2.75 to -2.25",
    ):
        assert expected in text
    old = text_of(case_report(replace(report, result=replace(result, ratio=ratio(1.25)))))
    assert "is +1.25" in old and "Against a stranger" not in old and STRANGER_PROPOSITION not in old


def test_what_users_type_stays_text_at_any_length(report):
    name = "<img src='x'/> &amp; =1+1 <b>"
    long = replace(
        report,
        person=name,
        notes=[Event(NOON, "a", "word " * 4000), Event(NOON, "a", "x" * 900)],
        history=[Event(NOON, "a", "step " * 3000)],
    )
    text = text_of(case_report(long))
    assert name in text
    assert (text.split().count("word"), text.split().count("step")) == (4000, 3000)


def test_arabic_is_joined_and_runs_from_right_to_left():
    assert visual("محمد") == "\ufeaa\ufee4\ufea4\ufee3"
    assert visual("Case 12: سلام") == "Case 12: \ufee1\ufefc\ufeb3"
    assert all(ord(letter) in getFont(REGULAR).face.charToGlyph for letter in visual("عبد الله"))
    assert "U+" not in visual("عبد الله پروین")


def test_nothing_in_a_name_is_hidden():
    assert visual("李\u202eab") == "[U+674E]ab"
