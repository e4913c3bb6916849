"""An examiner's day in Chromium, on a desktop."""

import csv
import re

import pypdfium2
import pytest
from playwright.sync_api import expect

from appliance.samples import Original
from appliance.store import cases
from appliance.work import export
from models.evidence.opinion import SCALE
from scanner.files import encode, read_pages
from scanner.page import Page
from tests.appliance.rig import (
    sheet,
    signature,
    two_hands,
    wait_for,
)
from tests.appliance.store.records import add_case, add_person, time_zone
from tests.webui.visitors import DESKTOP, text_of, uploads, visiting

in_both_languages = pytest.mark.parametrize(("language", "script"), [("en", "latin"), ("ar", "arabic")])


def test_the_shortlist_for_a_signature_has_both_ratios(site, browser):
    site.api("POST", "/people", files=uploads(files=[signature(4, 0)]), data={"name": "Signer 4", "kind": "signature"})
    shortlist = site.api("POST", "/identify", files=uploads(questioned=[signature(4, 1)]), data={"kind": "signature"})
    first = shortlist.json()["candidates"][0]
    with visiting(browser, site.url, "examiner", screen=DESKTOP, at="/desk/identify") as examiner:
        examiner.field("Kind").select_option("signature")
        examiner.choose("[name=files]", signature(4, 1))
        examiner.press("Search")
        expect(examiner.page.locator("#results thead .number")).to_contain_text(["stranger", "forger"])
        ratios = [f"{first[name]:+.2f}" for name in ("log10_lr_stranger", "log10_lr")]
        expect(examiner.page.locator("#results tbody tr").first.locator(".number")).to_contain_text(ratios)


def test_a_second_hand_is_outlined_only_once_the_answer_is_shown_and_can_be_overruled(site, browser):
    case = site.api("POST", "/compare", "clerk", files=uploads(questioned=[two_hands()], known=[sheet(1, 0)])).json()
    questioned = "[data-pane]:first-child .window img"
    with visiting(browser, site.url, "examiner", screen=DESKTOP, at=f"/desk/{case['id']}") as examiner:
        assert examiner.outlines_in(questioned) == {"used"}
        examiner.follow("Show it now")
        assert examiner.outlines_in(questioned) == {"used", "other hand"}
        examiner.field("Outlines").uncheck()
        assert examiner.outlines_in(questioned) == set()
        expect(examiner.page.locator("[data-log10-lr]")).to_have_text("withheld")
        examiner.check_page()
        examiner.follow("It is all one hand")
        expect(examiner.page.locator("[data-log10-lr]")).to_contain_text(re.compile(r"\d\.\d\d"))
        examiner.sees("log10 LR withheld", ".earlier")


@in_both_languages
def test_an_examiners_day(site, browser, language, script):
    files = uploads(questioned=[sheet(3, 1, script, lines=2)], known=[sheet(3, 0, script, lines=2)])
    case_id = site.api("POST", "/compare", "clerk", files=files, data={"reference": f"cheque-{language}"}).json()["id"]
    site.api("POST", f"/cases/{case_id}/refer", "clerk")

    def stored():
        return site.api("GET", f"/cases/{case_id}").json()

    with visiting(browser, site.url, "examiner", language, DESKTOP) as examiner:
        page = examiner.page
        page.fill("[name=query]", f"cheque-{language}")
        expect(page.locator("#results tbody tr")).to_have_count(1)
        examiner.check_page()
        examiner.follow(str(case_id), "#results")

        # The ratio is nowhere on the page, the chart included, until there is a conclusion.
        examiner.press("Comparison chart")
        expect(page.locator("[data-source=characters]").first).to_be_visible()
        expect(page.locator("[data-source]:visible")).to_have_count(5)
        expect(page.locator("#other-panels [data-source]").first).to_be_hidden()
        leading = [each.get_attribute("data-source") for each in page.locator("[data-source]:visible").all()]
        page.click("#other-panels > summary")
        expect(page.locator("#other-panels [data-source]").last).to_be_visible()
        assert "log10" not in page.content() and page.locator(".verdict").count() == 0
        examiner.sees_pictures(".window img", 2)
        examiner.press("Zoom in"), examiner.press("Zoom in")
        first, second = page.locator(".window").all()
        first.evaluate("pane => pane.scrollBy(100, 0)")
        wait_for(lambda: second.evaluate("pane => pane.scrollLeft") == first.evaluate("pane => pane.scrollLeft") > 100)
        examiner.field("Show what was read").check()
        examiner.sees_pictures(".window img[src*=reading]", 2)
        page.select_option("[name=step]", label=examiner.say(SCALE[2]))
        examiner.field("Reasons").fill("The loops agree.")
        page.fill("#case-reference [name=text]", f"file-{language}")
        examiner.follow("Save", "#case-reference")
        expect(page.locator("h1")).to_contain_text(f"file-{language}")
        examiner.follow("Conclude")
        expect(examiner.field("Reasons")).to_have_value("")
        examiner.sees("Given before seeing the ratio")
        given = stored()["answer"]
        expect(page.locator("[data-log10-lr]")).to_contain_text(f"{given['log10_lr']:+.2f}")
        examiner.sees("What each source contributed to log10 LR")
        weights = [abs(given["sources"][source]) for source in dict.fromkeys(leading)]
        assert len(weights) > 1 and weights == sorted(weights, reverse=True)
        page.fill("#notes textarea", "Seen under the microscope.")
        examiner.follow("Add a note")
        examiner.check_page()

        # Each edit gives a new answer, and the earlier ones stay.
        examiner.press("Comparison chart")
        page.locator(".exhibits button").first.click()
        examiner.confirm()
        with page.expect_navigation():
            page.locator("a[data-edit]").first.click()
        examiner.check_page()
        page.fill("[name=lexicon]", "unsent")
        examiner.drag_box(0.01, 0.01, 0.98, 0.45)
        examiner.follow("Mask this writing")
        red, green, _ = examiner.pixels_of("[data-pane]:first-child .window img").transpose(2, 0, 1)
        assert (red - green > 15).mean() > 0.2
        with page.expect_navigation():
            page.locator("a[data-edit]").first.click()
        expect(page.locator("[name=lexicon]")).to_have_value("unsent")
        page.fill("[name=lexicon]", "")
        examiner.press("Start from the machine's reading")
        expect(page.locator("#transcript")).not_to_have_value("")
        examiner.follow("Save")
        expect(page.locator(".edits li")).to_have_count(3)
        examiner.follow("Undo", f".edits li:has-text('{examiner.say('Rejected cut')}')")
        expect(page.locator(".edits li")).to_contain_text([examiner.say("Mask"), examiner.say("Transcript")])
        expect(page.locator(".earlier")).to_have_count(4)
        assert stored()["earlier_answers"][0] == given and stored()["answer"]["sources"] != given["sources"]

        with page.expect_download() as report:
            examiner.press("Report")
        said = text_of(report.value.path().read_bytes())
        assert all(words in said for words in ("The loops agree.", "microscope", "masked at", "transcript given"))
        with page.expect_download() as signed:
            examiner.press("Signed export")
        verified = export.verify(signed.value.path(), site.api("GET", "/status").json()["device"])
        if language == "en":
            assert export.recompute(verified).log10_lr == pytest.approx(stored()["answer"]["log10_lr"])
            examiner.follow("Report to USB stick")
            assert (site.station.data.parent / f"media/stick/samehand-case-{case_id}.pdf").stat().st_size > 10_000
            examiner.follow("Print")
            assert len(pypdfium2.PdfDocument(page.pdf())) == page.locator("img.paper").count() > 1


def test_an_examiner_finds_a_writer_and_a_word(site, browser):
    with visiting(browser, site.url, "examiner", screen=DESKTOP) as examiner:
        for writer in (4, 5):
            examiner.go("/people/new")
            examiner.field("Name").fill(f"Writer {writer}")
            examiner.page.check("[name=consent]")
            examiner.choose("[name=files]", sheet(writer, 0))
            examiner.follow("Enrol")
        examiner.sees_pictures(".picture img", 1)
        examiner.check_page()
        examiner.go("/desk/identify")
        examiner.choose("[name=files]", sheet(5, 1))
        examiner.press("Search")
        expect(examiner.page.locator("#results tbody th").first).to_have_text("Writer 5")

        site.api("POST", "/compare", files=uploads(questioned=[sheet(5, 1)], known=[sheet(5, 0)]))
        examiner.follow("Find a word")
        examiner.field("The word, typed").fill("the")
        examiner.press("Search")
        examiner.sees_pictures(".sighting:first-child img", 1)
        examiner.sees("Words like “the”")
        examiner.check_page()
        word = next(read_pages(sheet(5, 1).content)).grey[150:320, :430]
        examiner.choose("[name=files]", Original("word.png", encode([Page(word, 300, synthetic=True)])))
        expect(examiner.field("The word, typed")).to_have_value("")
        examiner.press("Search")
        examiner.sees("Words like the picture word.png")


def test_old_cases_are_found_and_a_second_examiner_reviews_one_blind(site, browser):
    store = site.station.service.store
    person = add_person(store, "Often Seen")
    oldest, *_ = [add_case(store, seed, person_id=person, reference=f"old{seed}x") for seed in range(26)]
    with store.writing() as db:
        cases.conclude(db, "Eve", oldest, -2, "The slant differs.")
    with visiting(browser, site.url, "examiner", screen=DESKTOP) as examiner:
        page = examiner.page
        page.route("**/picture/**", lambda route: route.abort())
        page.fill("[name=query]", "old0x")
        for go_back in (page.go_back, lambda: examiner.follow("Back")):
            expect(page.locator("#results tbody tr")).to_contain_text(["old0x"])
            expect(page.locator("[name=query]")).to_have_value("old0x")
            assert "old0x" not in page.url and "Green" not in page.inner_text("#results")
            examiner.follow(str(oldest), "#results")
            assert "The slant differs." not in page.content() and page.locator(".verdict").count() == 0
            go_back()
        expect(page.locator("[name=query]")).to_have_value("old0x")
        examiner.go(f"/people/{person}")
        examiner.follow("Older")
        examiner.follow(str(oldest), "#cases")
        page.select_option("[name=step]", "-1")
        examiner.follow("Conclude")
        expect(page.locator("#conclusion .entry")).to_contain_text(["The slant differs.", "Given before seeing"])
    site.api("DELETE", f"/people/{person}")


def test_a_conclusion_after_reading_the_csv_list_is_not_marked_blind(site, browser):
    read, hidden = (add_case(site.station.service.store, 1, ratio, reference="listed") for ratio in (2.25, 0.25))
    with visiting(browser, site.url, "examiner", screen=DESKTOP, at="/desk/?query=listed") as examiner:
        page = examiner.page
        page.route("**/picture/**", lambda route: route.abort())
        with page.expect_download() as listed:
            examiner.press("CSV")
        rows = csv.DictReader(listed.value.path().read_text("utf-8-sig").splitlines())
        assert {int(row["case"]): row["log10_lr"] for row in rows} == {read: "2.25", hidden: ""}
        for case_id, mark in ((read, "Given after seeing the ratio"), (hidden, "Given before seeing the ratio")):
            site.api("POST", f"/cases/{case_id}/refer")
            examiner.go(f"/desk/{case_id}")
            page.select_option("[name=step]", "1")
            examiner.follow("Conclude")
            examiner.sees(mark, "#conclusion")


def test_provenance_that_is_edited_in_one_case_leaves_a_past_case_as_it_was(site, browser):
    store = site.station.service.store
    person = add_person(store, "Twice Seen")
    past, edited = (add_case(store, seed, person_id=person) for seed in (1, 2))
    known = "#samples .entry:last-child"
    with visiting(browser, site.url, "examiner", screen=DESKTOP, at=f"/desk/{edited}") as examiner:
        page = examiner.page
        page.click(f"{known} summary")
        examiner.field("Original or copy", known).select_option("copy")
        examiner.follow("Save", known)
        expect(page.locator(f"{known} summary .tag")).to_have_text(["Copy"])
        examiner.go(f"/desk/{past}")
        expect(page.locator(f"{known} summary")).to_have_text("Provenance")
    site.api("DELETE", f"/people/{person}")


def test_a_case_is_listed_and_found_under_the_sites_day(site, browser, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cases, "now", lambda: "2020-01-31T22:00:00+00:00")
        add_case(site.station.service.store, 1)
    with time_zone("EAST-4"), visiting(browser, site.url, "examiner", screen=DESKTOP) as examiner:
        examiner.page.fill("[name=query]", "2020-02-01")
        expect(examiner.page.locator("#results tbody tr")).to_contain_text(["1 Feb 2020, 02:00"])
        examiner.page.fill("[name=query]", "2020-01-31")
        examiner.sees("There are no such cases.")
