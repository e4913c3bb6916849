"""An examiner's day and an administrator's in Chromium, on a desktop."""

import re
from dataclasses import replace

import pypdfium2
import pytest
from playwright.sync_api import expect

from appliance.samples import Original
from appliance.store import cases
from appliance.work import export
from models.evidence.opinion import SCALE
from models.signatures.references import MOST
from scanner.files import encode, read_pages
from scanner.page import Page
from tests.appliance.rig import (
    AWKWARD_NAMES,
    paged,
    sheet,
    signature,
    two_hands,
    wait_for,
)
from tests.appliance.store.records import add_case, add_person
from tests.webui.visitors import DESKTOP, uploads, visiting

in_both_languages = pytest.mark.parametrize(("language", "script"), [("en", "latin"), ("ar", "arabic")])


def test_the_shortlist_for_a_signature_has_both_ratios(site, browser):
    site.api("POST", "/people", files=uploads(files=[signature(4, 0)]), data={"name": "Signer 4", "kind": "signature"})
    shortlist = site.api("POST", "/identify", files=uploads(questioned=[signature(4, 1)]), data={"kind": "signature"})
    first = shortlist.json()["candidates"][0]
    with visiting(browser, site.url, "examiner", screen=DESKTOP) as examiner:
        examiner.go("/desk/identify")
        examiner.field("Kind").select_option("signature")
        examiner.choose("[name=files]", signature(4, 1))
        examiner.press("Search")
        expect(examiner.page.locator("#results thead .number")).to_contain_text(["stranger", "forger"])
        ratios = [f"{first[name]:+.2f}" for name in ("log10_lr_stranger", "log10_lr")]
        expect(examiner.page.locator("#results tbody tr").first.locator(".number")).to_contain_text(ratios)


def test_the_desk_outlines_a_second_hand_only_once_the_answer_is_shown(site, browser):
    case = site.api("POST", "/compare", "clerk", files=uploads(questioned=[two_hands()], known=[sheet(1, 0)])).json()
    questioned = "[data-pane]:first-child .window img"
    with visiting(browser, site.url, "examiner", screen=DESKTOP) as examiner:
        examiner.go(f"/desk/{case['id']}")
        assert examiner.outlines_in(questioned) == {"used"}
        examiner.follow("Show it now")
        assert examiner.outlines_in(questioned) == {"used", "other hand"}
        examiner.field("Outlines").uncheck()
        assert examiner.outlines_in(questioned) == set()


def test_an_examiner_confirms_one_hand_on_a_withheld_case(site, browser):
    case = site.api("POST", "/compare", "clerk", files=uploads(questioned=[two_hands()], known=[sheet(1, 0)])).json()
    with visiting(browser, site.url, "examiner", screen=DESKTOP) as examiner:
        examiner.go(f"/desk/{case['id']}")
        examiner.follow("Show it now")
        expect(examiner.page.locator("[data-log10-lr]")).to_have_text("withheld")
        examiner.check_page()
        examiner.follow("It is all one hand")
        expect(examiner.page.locator("[data-log10-lr]")).to_contain_text(re.compile(r"\d\.\d\d"))
        examiner.sees("log10 LR withheld", ".earlier")


def text_of(pdf):
    return " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf))


@in_both_languages
def test_an_examiners_day(site, browser, language, script):
    files = uploads(questioned=[sheet(3, 1, script)], known=[sheet(3, 0, script)])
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


def test_an_examiner_adds_a_confirmed_signature_and_withdraws_it(site, browser):
    fields, language = {"name": "Signer 1", "kind": "signature"}, "ar"
    person = site.api("POST", "/people", files=uploads(files=[signature(1, 0)]), data=fields).json()["person"]["id"]
    fields = {"person": person, "kind": "signature"}
    case_id = site.api("POST", "/compare", files=uploads(questioned=[signature(1, 1)]), data=fields).json()["id"]
    with visiting(browser, site.url, "examiner", language, DESKTOP) as examiner:
        page = examiner.page
        examiner.go(f"/desk/{case_id}")
        expect(examiner.control("Add to the references")).to_have_count(0)
        page.select_option("[name=step]", "3")
        examiner.follow("Conclude")
        examiner.check_page()
        page.check("#reference [name=consent]")
        examiner.follow("Add to the references")
        examiner.sees_pictures(".picture img", 2)
        expect(page.locator(".confirmation")).to_contain_text("examiner")
        examiner.check_page()
        with visiting(browser, site.url, "clerk", language, DESKTOP) as clerk:
            clerk.go(f"/people/{person}")
            expect(clerk.page.locator(".confirmation")).to_contain_text(str(case_id))
            assert clerk.page.locator(".confirmation a").count() == clerk.control("Withdraw").count() == 0
        with page.expect_navigation():
            page.click(".confirmation a")
        examiner.sees("Signature added to the references", "#history")
        examiner.press("Withdraw", "#reference")
        examiner.confirm()
        examiner.sees_pictures(".picture img", 1)


def test_a_persons_page_says_when_older_signatures_are_out_of_use(site, browser):
    card = paged(*(signature(6, number) for number in range(MOST)))
    fields = {"name": "Signer 6", "kind": "signature"}
    person = site.api("POST", "/people", files=uploads(files=[card]), data=fields).json()["person"]["id"]
    with visiting(browser, site.url, "clerk", screen=DESKTOP) as clerk:
        clerk.go(f"/people/{person}")
        assert "only the latest" not in clerk.page.content()
        site.api(
            "POST", f"/people/{person}/samples", files=uploads(files=[signature(6, MOST)]), data={"kind": "signature"}
        )
        clerk.go(f"/people/{person}")
        clerk.sees(f"only the latest {MOST} signatures")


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


def test_awkward_names_stay_text(site, browser):
    name = " ".join(AWKWARD_NAMES)
    files = uploads(files=[replace(signature(7, 0), name="<script>x</script>..png")])
    person = site.api("POST", "/people", files=files, data={"name": name, "reference": "=1+1", "kind": "signature"})
    fields = {"person": person.json()["person"]["id"], "reference": "=1+1", "kind": "signature"}
    case = site.api("POST", "/compare", files=uploads(questioned=[signature(7, 1)]), data=fields).json()
    site.api("POST", f"/cases/{case['id']}/notes", json={"text": name})
    site.api("POST", f"/cases/{case['id']}/conclusions", json={"step": 1, "text": name})
    with visiting(browser, site.url, "administrator", screen=DESKTOP) as administrator:
        administrator.go("/admin/")
        administrator.field("User name", "#add-user").fill(name)
        for label in ("New password", "Type it again"):
            administrator.field(label, "#add-user").fill("another password")
        administrator.follow("Add a user")
        pages = (
            "/admin/",
            "/people/",
            f"/people/{fields['person']}",
            "/kiosk/people",
            "/desk/?status=",
            f"/desk/{case['id']}",
        )
        for path in pages:
            administrator.go(path)
            administrator.sees(name)
            assert administrator.page.locator("main script, img[src=x]").count() == 0
        listed = administrator.page.request.get(f"{site.url}/desk/cases.csv?status=&query=o'neil").text()
        assert listed.splitlines()[1].split(",")[2] == "'=1+1"
    report = text_of(site.api("GET", f"/cases/{case['id']}/report").content)
    assert all(each in report for each in AWKWARD_NAMES[:4])


def test_an_administrators_day(site, browser):
    case = site.api(
        "POST",
        "/compare",
        files=uploads(questioned=[signature(8, 1)], known=[signature(8, 0)]),
        data={"kind": "signature"},
    )
    with visiting(browser, site.url, "administrator", "ar") as administrator:
        page = administrator.page
        administrator.follow("Status")
        expect(page.locator("[data-check=self-test]")).to_have_attribute("data-state", "ok")
        expect(page.locator("[data-check]")).to_have_count(9)
        administrator.check_page()

        administrator.follow("Settings")
        administrator.field("Light threshold").fill("0")
        administrator.press("Save", "#counter")
        administrator.sees("Light threshold", "#alert")
        administrator.field("Light threshold").fill("4")
        administrator.press("Save", "#counter")
        administrator.sees("Saved.")
        assert site.station.settings.counter.light_threshold == 4
        for light in ("green", "red"):
            warning = "With light_threshold = {threshold}, no ratio can light " + light + " for: {conditions}."
            wording = re.split(r"{\w+}", administrator.say(warning))[1]
            expect(page.locator("main p", has_text=wording)).to_contain_text("latin-word")
        administrator.field("Light threshold").fill("1")
        administrator.field("Name of the site").fill("Harbour")
        with page.expect_response("**/admin/settings"):
            administrator.press("Save", "#counter")
        assert site.station.settings.counter.site == "Harbour"

        administrator.follow("Users")
        administrator.check_page()
        administrator.field("Name", "#add-token").fill("till 3")
        administrator.press("Make a token")
        site.tokens["till"] = page.inner_text(".secret")
        assert site.api("GET", "/status", "till").status_code == 200

        administrator.go("/admin/backups")
        administrator.check_page()
        with page.expect_download() as backup:
            administrator.press("Download")
        assert backup.value.path().read_bytes().endswith(b"samehand backup 1\n")
        administrator.go("/admin/device")
        administrator.press("Shut down")
        administrator.press("Yes, go on")
        administrator.sees(
            "Only the packaged appliance can do this. Use this computer's own settings instead.", "#alert"
        )

        administrator.go(f"/desk/{case.json()['id']}")
        administrator.press("Erase")
        administrator.confirm()
        assert site.api("GET", f"/cases/{case.json()['id']}").status_code == 404
        administrator.go("/admin/audit")
        administrator.follow("Verify the log")
        expect(page.locator(".flash")).to_contain_text(re.compile("[0-9a-f]{64}"))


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


def test_anothers_file_and_a_future_date_are_questioned_and_a_person_is_renamed(site, browser):
    def enrolled(name):
        fields = {"name": name, "kind": "signature"}
        return site.api("POST", "/people", files=uploads(files=[signature(9, 0)]), data=fields)

    assert [enrolled(name).status_code for name in ("First", "Second")] == [201, 409]
    with visiting(browser, site.url, "examiner", screen=DESKTOP) as examiner:
        examiner.go("/people/new")
        examiner.field("Name").fill("Secnod")
        examiner.field("Written on").fill("2999-01-01")
        examiner.field("Kind").select_option("signature")
        examiner.page.check("[name=consent]")
        examiner.choose("[name=files]", signature(9, 0))
        examiner.press("Enrol")
        examiner.sees("2999-01-01, is in the future", "#question")
        examiner.sees("already enrolled for First", "#question")
        assert site.api("GET", "/people?query=secnod").json()["people"] == []
        examiner.confirm()
        expect(examiner.field("Kind", "#more")).to_have_value("signature")
        examiner.field("Name", "#rename").fill("Second")
        examiner.follow("Save", "#rename")
        examiner.sees("Second", "h1")
