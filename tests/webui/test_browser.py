"""Working days in Chromium: a clerk's at 800x480 by touch, an examiner's and an administrator's at a desk."""

import io
import re
from dataclasses import replace

import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import expect

from appliance.samples import Original
from appliance.work import export
from models.comparison import compare
from models.evidence.opinion import SCALE, STRANGER_PROPOSITION
from models.signatures.references import MOST
from scanner.files import encode, read_pages
from scanner.page import Page
from tests.appliance.rig import (
    AWKWARD_NAMES,
    BLANK,
    isolate,
    lit,
    outline_colours,
    paged,
    sheet,
    signature,
    stacked,
    switched_on,
    two_hands,
    wait_for,
)
from tests.appliance.signatures import result_of
from tests.webui.visitors import DESKTOP, PASSWORD, serving, uploads, visiting
from webui.verdicts import verdict_of

in_both_languages = pytest.mark.parametrize(("language", "script"), [("en", "latin"), ("ar", "arabic")])


@pytest.fixture(autouse=True)
def at_an_empty_counter(site):
    site.station.counter.clear()
    site.station.counter.set_kind(None, "text")


def state(visitor, name):
    expect(visitor.page.locator("#visit")).to_have_attribute("data-state", name)


def give(visitor, side, *originals):
    visitor.choose(f"#choose-{side}", *originals)
    expect(visitor.page.locator(f"#{side} .picture, #{side} .notice, .verdict").first).to_be_visible()
    expect(visitor.page.locator(".progress")).to_have_count(0)


def answer_shown(visitor, site, after=None):
    """The screen, its lamps and the real panel all give the stored answer."""
    visit = site.station.counter.visit
    wait_for(lambda: visit.case not in (None, after) or visit.problem)
    case = visit.case
    assert case, visit.problem
    expect(visitor.page.locator(".case-number")).to_have_text(re.compile(rf"\b{case.id}\b"))
    visitor.sees(verdict_of(case.answer.result).headline, ".verdict")
    expect(visitor.page.locator(f".verdict.{case.light}")).to_be_visible()
    expect(visitor.page.locator(f".lamp.{case.light}.lit")).to_be_visible()
    assert lit(site.station) - {"signature"} == {case.light}
    return case


@in_both_languages
def test_a_clerks_day(site, browser, language, script):
    name, keys = ("ann", "ann") if language == "en" else ("سلمى", "سلم")
    with visiting(browser, site.url, "clerk", language) as clerk:
        page = clerk.page
        clerk.check_page(fits=True)

        # A blank sheet is refused, and the next takes its place.
        give(clerk, "known", BLANK)
        clerk.sees("The page is blank. Check that the written side faces the scanner's glass, and scan it again.")
        assert lit(site.station) == {"fault"}
        clerk.check_page(fits=True)
        clerk.choose("#choose-known", sheet(1, 0, script))
        expect(page.locator("#known.done")).to_be_visible()
        give(clerk, "questioned", sheet(1, 1, script))
        same = answer_shown(clerk, site)
        for proposition in same.answer.result.propositions:
            clerk.sees(proposition)
        clerk.sees("Synthetic specimen")
        clerk.sees_pictures(".evidence img", 2)
        expect(page.locator("#spoken")).to_contain_text(clerk.say(same.answer.result.ratio.opinion.text))
        clerk.check_page(fits=True)

        clerk.follow("Enrol")
        clerk.field("Name").fill(name)
        clerk.field("How it was obtained").select_option("witnessed")
        page.check("[name=consent]")
        clerk.follow("Enrol")
        clerk.press("Finish")
        state(clerk, "empty")
        assert lit(site.station) == {"ready"} and page.locator("#visit img").count() == 0

        # Someone else comes in that name, which is typed on the screen's own keys.
        clerk.follow("Enrolled")
        page.tap("[name=query]")
        for key in keys:
            page.locator("#keyboard").get_by_role("button", name=key, exact=True).tap()
        expect(page.locator("[name=query]")).to_have_value(keys)
        expect(page.locator("#results button")).to_have_count(1)
        clerk.check_page()
        with page.expect_navigation():
            page.locator("#results button").tap()
        give(clerk, "questioned", sheet(2, 2, script))
        other = answer_shown(clerk, site)
        assert other.person == name and other.samples[1].provenance.obtained == "witnessed"
        assert other.answer.result.log10_lr < 0 < same.answer.result.log10_lr
        clerk.press("Refer")
        state(clerk, "empty")
        assert site.api("GET", f"/cases/{other.id}").json()["status"] == "referred"

        clerk.follow("Sign out")
        clerk.go("/kiosk/")
        assert page.url.endswith("/login")


def test_three_touches_and_the_screen_clears_itself(site, browser, monkeypatch):
    with visiting(browser, site.url, "clerk") as clerk:
        clerk.page.tap("#specimen-latin")
        expect(clerk.page.locator("#known.done")).to_be_visible()
        clerk.page.tap("#specimen-same")
        assert answer_shown(clerk, site).answer.result.synthetic
        clerk.follow("Why?")
        expect(clerk.page.locator("[data-source=lexemes] img").first).to_be_visible()
        settings = site.station.settings
        with clerk.page.expect_navigation():
            monkeypatch.setattr(
                site.station, "settings", replace(settings, counter=replace(settings.counter, clear_seconds=1))
            )
            site.station.counter.restart_clear_timer()
        state(clerk, "empty")
        assert lit(site.station) == {"ready"}


def test_without_a_scanner_the_scan_button_gives_a_fault_and_no_specimen(site, browser):
    with visiting(browser, site.url, "clerk") as clerk:
        clerk.page.focus("#press-scan")
        clerk.page.keyboard.press("Enter")
        clerk.sees("No scanner was found")
        expect(clerk.page.locator(".lamp.fault.lit")).to_be_visible()
        clerk.press("Clear")
        state(clerk, "empty")


def test_a_screen_that_loses_the_appliance_shows_no_lamp_until_it_is_back(site, browser):
    with visiting(browser, site.url, "clerk") as clerk:
        clerk.page.route("**/news*", lambda route: route.abort())
        clerk.go("/kiosk/")
        clerk.sees("The appliance does not answer", "#alert")
        expect(clerk.page.locator(".lamp.lit")).to_be_hidden()
        clerk.page.unroute("**/news*")
        expect(clerk.page.locator(".lamp.lit")).to_be_visible()
        expect(clerk.page.locator("#alert")).to_be_empty()


def test_the_first_run_by_keyboard_alone(browser, tmp_path, monkeypatch):
    with (
        switched_on(isolate(tmp_path, monkeypatch)) as station,
        serving(station) as url,
        visiting(browser, url) as owner,
    ):
        owner.go("/")
        owner.check_page(fits=True)
        for text in ("Root", PASSWORD, PASSWORD):
            owner.page.keyboard.type(text)
            owner.page.keyboard.press("Tab")
        owner.page.keyboard.press("Enter")
        expect(owner.page.locator(".secret")).to_have_text(re.compile(r"([A-Z2-7]{4}-){7}"))
        owner.check_page(fits=True)
        owner.page.keyboard.press("Tab")
        owner.page.keyboard.press("Enter")
        state(owner, "empty")


def test_a_signature_whose_box_is_corrected(site, browser):
    with visiting(browser, site.url, "clerk") as clerk:
        clerk.press("Signature", ".switch")
        expect(clerk.page.locator(".lamp.signature.lit")).to_be_visible()
        give(clerk, "known", *(signature(1, number) for number in range(3)))
        clerk.sees_pictures("#known img", 3)
        give(clerk, "questioned", stacked(signature(1, 5), signature(2, 6)))
        clerk.sees("more than one signature")
        cases = []
        for top in (0.02, 0.52):
            with clerk.page.expect_navigation():
                clerk.page.click("#mark-questioned-0")
            clerk.drag_box(0.02, top, 0.96, 0.46)
            clerk.follow("Use this")
            cases.append(answer_shown(clerk, site, cases[-1] if cases else None))
        assert cases[0].answer.result.log10_lr > cases[1].answer.result.log10_lr
        clerk.sees("A practised forger")
        clerk.follow("Why?")
        clerk.sees_pictures(".overlay img", 1)


@pytest.mark.parametrize("language", ["en", "ar"])
def test_two_ratios_that_disagree_fit_the_kiosk_and_the_desk(site, browser, language, monkeypatch):
    def marked_steps(visitor):
        return [each.get_attribute("title") for each in visitor.page.locator(".scale [aria-current]").all()]

    def disagreeing(*arguments, **options):
        return replace(result_of(-1.25, 2.5, stranger_bounded=True), marks=compare(*arguments, **options).marks)

    monkeypatch.setattr("appliance.work.service.compare", disagreeing)
    site.station.counter.set_kind(None, "signature")
    with visiting(browser, site.url, "examiner", language) as visitor:
        visitor.go("/kiosk/")
        give(visitor, "known", signature(1, 0))
        give(visitor, "questioned", signature(1, 1))
        case, steps = answer_shown(visitor, site), [visitor.say(SCALE[-2]), visitor.say(SCALE[3])]
        visitor.sees("It looks like an imitation of this person's signature", ".verdict.red")
        assert marked_steps(visitor) == steps
        assert visitor.page.locator(".reasons").evaluate("box => box.scrollHeight <= box.clientHeight")
        visitor.check_page(fits=True)
        if language == "en":
            visitor.sees("about 18 times as probable from a practised forger as from this person")
            visitor.sees("at least 310 times as probable from this person as from a stranger")
        for path in (visitor.page.get_attribute("#why", "href"), f"/desk/{case.id}"):
            visitor.go(path)
            visitor.sees(STRANGER_PROPOSITION)
            expect(visitor.page.locator("[data-log10-lr]")).to_contain_text(["-1.25", "+2.50"])
        assert marked_steps(visitor) == steps
        visitor.check_page()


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


def test_a_sheet_in_two_hands_is_amber_and_referred_until_the_clerk_confirms(site, browser):
    with visiting(browser, site.url, "clerk") as clerk:
        give(clerk, "known", sheet(1, 0))
        clerk.choose("#choose-questioned", two_hands())
        withheld = answer_shown(clerk, site)
        assert (withheld.light, withheld.status, withheld.answer.result.ratio) == ("amber", "referred", None)
        clerk.sees("Page 1 of the questioned sample seems to hold a second hand")
        clerk.sees("Another hand", ".legend")
        clerk.check_page(fits=True)
        clerk.press("It is all one hand")
        confirmed = answer_shown(clerk, site, after=withheld).answer.result
        assert confirmed.one_hand and confirmed.ratio
        clerk.sees("The ratio rests on the operator's word")
        assert site.api("GET", f"/cases/{withheld.id}").json()["status"] == "finished"


def outlines_in(visitor, selector):
    """Which kinds of outline the browser is given in a picture."""
    address = visitor.page.locator(selector).evaluate("picture => picture.src")
    return outline_colours(Image.open(io.BytesIO(visitor.page.request.get(address).body())).convert("RGB"))


def test_the_clerk_is_shown_a_page_in_another_hand_and_leaves_it_out(site, browser):
    with visiting(browser, site.url, "clerk") as clerk:
        give(clerk, "known", sheet(1, 0))
        clerk.choose("#choose-questioned", paged(sheet(1, 1), sheet(2, 1), sheet(1, 2)))
        withheld = answer_shown(clerk, site)
        assert outlines_in(clerk, "#mark-questioned-0 img") == {"used", "other hand"}
        assert outlines_in(clerk, "#mark-known-0 img") == {"used"}
        with clerk.page.expect_navigation():
            clerk.page.click("#mark-questioned-0")
        clerk.sees("Page 2 of 3")
        expect(clerk.page.locator(".canvas .other-hand")).to_have_count(1)
        clerk.check_page(fits=True)
        clerk.follow("Leave this page out")
        case = answer_shown(clerk, site, after=withheld)
        assert case.light == "green" and [each.page for each in case.answer.result.marks[0].found] == [0, 2]
        assert outlines_in(clerk, "#mark-questioned-0 img") == {"used"}


def test_the_desk_outlines_a_second_hand_only_once_the_answer_is_shown(site, browser):
    case = site.api("POST", "/compare", "clerk", files=uploads(questioned=[two_hands()], known=[sheet(1, 0)])).json()
    questioned = "[data-pane]:first-child .window img"
    with visiting(browser, site.url, "examiner", screen=DESKTOP) as examiner:
        examiner.go(f"/desk/{case['id']}")
        assert outlines_in(examiner, questioned) == {"used"}
        examiner.follow("Show it now")
        assert outlines_in(examiner, questioned) == {"used", "other hand"}
        examiner.field("Outlines").uncheck()
        assert outlines_in(examiner, questioned) == set()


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


def test_one_word_as_text_warns_of_imitation_and_offers_signature_mode(site, browser):
    word = next(read_pages(sheet(1, 3, lines=1).content)).grey[:, :430]
    with visiting(browser, site.url, "clerk") as clerk:
        give(clerk, "known", sheet(1, 0))
        give(clerk, "questioned", Original("word.png", encode([Page(word, 300, synthetic=True)])))
        clerk.sees("Imitation was not considered")
        clerk.check_page(fits=True)
        clerk.press("As a signature")
        expect(clerk.page.locator(".lamp.signature.lit")).to_be_visible()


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
        examiner.follow("Conclude")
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
        examiner.drag_box(0.01, 0.01, 0.98, 0.45)
        examiner.follow("Mask this writing")
        with page.expect_navigation():
            page.locator("a[data-edit]").first.click()
        examiner.press("Start from the machine's reading")
        expect(page.locator("#transcript")).not_to_have_value("")
        examiner.follow("Save")
        expect(page.locator(".earlier")).to_have_count(3)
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


@pytest.mark.parametrize("language", ["en", "ar"])
def test_an_examiner_adds_a_confirmed_signature_and_withdraws_it(site, browser, language):
    fields = {"name": f"Signer {language}", "kind": "signature"}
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
        examiner.check_page()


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
        expect(page.locator("[data-check]")).to_have_count(8)
        administrator.check_page()

        administrator.follow("Settings")
        page.fill("[name=text]", "[counter]\nclear_seconds = 0")
        administrator.press("Save")
        expect(page.locator("#alert")).to_contain_text("counter.clear_seconds")
        page.fill("[name=text]", "[counter]\nlight_threshold = 4")
        administrator.follow("Save")
        assert site.station.settings.counter.light_threshold == 4
        for light in ("green", "red"):
            warning = "With light_threshold = {threshold}, no ratio can light " + light + " for: {conditions}."
            wording = re.split(r"{\w+}", administrator.say(warning))[1]
            expect(page.locator("main p", has_text=wording)).to_contain_text("latin-word")
        page.fill("[name=text]", '[counter]\nsite = "Harbour"')
        administrator.follow("Save")
        assert site.station.settings.counter.site == "Harbour"

        administrator.follow("Users")
        administrator.check_page()
        administrator.field("Name", "#add-token").fill("till 3")
        administrator.press("Make a token")
        site.tokens["till"] = page.inner_text(".secret")
        assert site.api("GET", "/status", "till").status_code == 200

        administrator.go("/admin/device")
        administrator.check_page()
        with page.expect_download() as backup:
            administrator.press("Download")
        assert backup.value.path().read_bytes().endswith(b"samehand backup 1\n")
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
