"""A clerk's day in Chromium, at 800x480 by touch."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from appliance.samples import Original
from appliance.store import cases
from models.comparison import compare
from models.evidence.opinion import SCALE, STRANGER_PROPOSITION
from scanner.files import encode, read_pages
from scanner.page import Page
from tests.appliance.rig import (
    BLANK,
    isolate,
    lit,
    paged,
    sheet,
    signature,
    stacked,
    switched_on,
    two_hands,
    wait_for,
)
from tests.appliance.signatures import result_of
from tests.webui.visitors import PASSWORD, add_users, serving, visiting
from webui.app import create_app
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


def is_clipped(visitor):
    return visitor.page.locator(".reasons").evaluate("box => box.scrollHeight > box.clientHeight")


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
    with visiting(browser, site.url, language=language) as clerk:
        page = clerk.page
        clerk.sign_in("clerk")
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
        assert other.light == "red" and clerk.control("Finish").count() == 0
        clerk.press("Clear")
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
            if cases:
                expect(clerk.page.locator(".canvas .drawn rect")).to_have_count(1)
                clerk.press("Undo the last box")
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
    with visiting(browser, site.url, "examiner", language, at="/kiosk/") as visitor:
        give(visitor, "known", signature(1, 0))
        give(visitor, "questioned", signature(1, 1))
        case, steps = answer_shown(visitor, site), [visitor.say(SCALE[-2]), visitor.say(SCALE[3])]
        visitor.sees("It looks like an imitation of this person's signature", ".verdict.red")
        assert marked_steps(visitor) == steps
        assert not is_clipped(visitor)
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


def test_a_page_that_is_added_cannot_outvote_the_line_in_question(site, browser):
    with visiting(browser, site.url, "clerk") as clerk:
        give(clerk, "known", sheet(1, 0))
        give(clerk, "questioned", sheet(3, 3, lines=1))
        first = answer_shown(clerk, site)
        clerk.sees("Add more", ".evidence figure:has(#mark-questioned-0)")
        clerk.choose("#choose-questioned", sheet(1, 1))
        case = answer_shown(clerk, site, after=first)
        assert (case.light, case.status, case.answer.result.ratio) == ("amber", "referred", None)
        clerk.sees("of the questioned sample seems to hold a second hand")
        assert not is_clipped(clerk)


def test_a_known_sample_in_two_hands_is_withheld_and_not_enrolled_until_one_is_marked(site, browser):
    with visiting(browser, site.url, "clerk") as clerk:
        give(clerk, "known", two_hands())
        give(clerk, "questioned", sheet(1, 0))
        withheld = answer_shown(clerk, site)
        clerk.sees("Page 1 of known sample 1 seems to hold a second hand")
        assert withheld.answer.result.ratio is None and clerk.control("Enrol").count() == 0
        with clerk.page.expect_navigation():
            clerk.page.click("#mark-known-0")
        clerk.drag_box(0.01, 0.01, 0.98, 0.48)
        clerk.follow("Use this")
        assert answer_shown(clerk, site, after=withheld).light == "green"
        expect(clerk.control("Enrol")).to_be_visible()


def test_the_clerk_is_shown_a_page_in_another_hand_and_leaves_it_out(site, browser):
    with visiting(browser, site.url, "clerk") as clerk:
        give(clerk, "known", sheet(1, 0))
        clerk.choose("#choose-questioned", paged(sheet(1, 1), sheet(2, 1), sheet(1, 2)))
        withheld = answer_shown(clerk, site)
        assert clerk.outlines_in("#mark-questioned-0 img") == {"used", "other hand"}
        assert clerk.outlines_in("#mark-known-0 img") == {"used"}
        with clerk.page.expect_navigation():
            clerk.page.click("#mark-questioned-0")
        clerk.sees("Page 2 of 3")
        expect(clerk.page.locator(".canvas .other-hand")).to_have_count(1)
        clerk.check_page(fits=True)
        clerk.follow("Leave this page out")
        case = answer_shown(clerk, site, after=withheld)
        assert case.light == "green" and [each.page for each in case.answer.result.marks[0].found] == [0, 2]
        assert clerk.outlines_in("#mark-questioned-0 img") == {"used"}


def test_one_word_as_text_warns_of_imitation_and_offers_signature_mode(site, browser):
    word = next(read_pages(sheet(1, 3, lines=1).content)).grey[:, :430]
    with visiting(browser, site.url, "clerk") as clerk:
        give(clerk, "known", sheet(1, 0))
        give(clerk, "questioned", Original("word.png", encode([Page(word, 300, synthetic=True)])))
        clerk.sees("Imitation was not considered")
        assert not is_clipped(clerk)
        clerk.check_page(fits=True)
        clerk.press("As a signature")
        expect(clerk.page.locator(".lamp.signature.lit")).to_be_visible()


def test_a_visit_goes_on_after_a_bad_file_a_repeat_and_a_refused_pair_and_can_be_referred(site, browser):
    site.station.counter.set_kind(None, "signature")
    with visiting(browser, site.url, "clerk", "ar") as clerk:
        page = clerk.page
        give(clerk, "known", signature(1, 0), Original("notes.txt", b"no picture"))
        expect(page.locator("#known.done .notice")).to_contain_text("notes.txt")
        clerk.choose("#choose-known", replace(signature(1, 0), name="again.png"))
        expect(page.locator("#known.done .notice")).to_contain_text(re.compile("again.png.*signature-1-0.png"))
        give(clerk, "questioned", signature(1, 0))
        expect(page.locator("#visit > .notice")).to_be_visible()
        clerk.check_page(fits=True)
        clerk.choose("#choose-questioned", signature(2, 1))
        state(clerk, "answered")
        first = answer_shown(clerk, site)
        assert first.light != "green" and not is_clipped(clerk)
        clerk.choose("#choose-known", signature(1, 1))
        second = answer_shown(clerk, site, after=first)
        clerk.choose("#choose-questioned", BLANK)
        expect(page.locator("#questioned .notice")).to_contain_text("blank.png")
        clerk.press("Refer to an examiner")
        state(clerk, "empty")
    referred = site.api("GET", f"/cases/{second.id + 1}").json()
    assert [len(first.samples), len(second.samples), len(referred["samples"])] == [2, 3, 3]
    assert (referred["status"], referred["answer"]["light"], referred["answer"]["log10_lr"]) == (
        "referred",
        "amber",
        None,
    )
    assert site.api("GET", f"/cases/{referred['id']}/report").content.startswith(b"%PDF")


def test_a_lost_request_is_sent_again_and_acted_on_once(site, browser):
    losses = ["reply", "request"]

    def unreliable(route):
        if not losses:
            return route.continue_()
        if losses.pop(0) == "reply":
            route.fetch()
        return route.abort()

    site.station.counter.set_kind(None, "signature")
    with visiting(browser, site.url, "clerk") as clerk:
        clerk.page.route("**/kiosk/scan", unreliable)
        with clerk.page.expect_response("**/kiosk/scan") as answered:
            clerk.page.tap("#specimen-signature")
            clerk.sees("Trying again", "#alert")
        expect(clerk.page.locator("#alert")).to_be_empty()
        state(clerk, "waiting")
        assert answered.value.ok and len(site.station.counter.visit.parts["known"]) == 1


def test_an_examiner_who_sees_the_answer_at_the_counter_is_no_longer_blind(site, browser):
    counter = site.station.counter
    counter.set_kind(None, "signature")
    for side, writer in (("known", 1), ("questioned", 2)):
        counter.upload(None, side, [signature(writer, 0)])
        wait_for(lambda: not counter.visit.activity)
    with visiting(browser, site.url, "administrator"), site.station.service.store.reading() as db:
        assert cases.get(db, counter.visit.case.id).witnesses == {"panel:buttons", "administrator"}


def test_signing_in_works_after_a_restart_and_arabic_forms_hold_no_english(browser, tmp_path, monkeypatch):
    apps = []
    monkeypatch.setattr("webui.server.create_app", lambda *given: apps.append(create_app(*given)) or apps[-1])
    with switched_on(isolate(tmp_path, monkeypatch)) as station, serving(station) as url:
        add_users(station.service.store)
        with visiting(browser, url, language="ar") as clerk:
            clerk.go("/login")
            clerk.follow("العربية")
            clerk.field("User name").fill("clerk")
            clerk.field("Password").fill(PASSWORD)
            apps[0].secret_key = create_app(station).secret_key  # This is all that the page sees of a restart.
            clerk.follow("Sign in")
            clerk.go("/people/new")
            assert not re.search("[A-Za-z]", clerk.page.inner_text("main"))
            expect(clerk.page.locator("[type=date]")).to_have_count(0)
            expect(clerk.page.locator("[type=file]")).to_have_css("opacity", "0")
            clerk.press("Enrol")
            assert clerk.field("Name").evaluate("field => field.validationMessage") == clerk.say("This is needed.")
            clerk.field("Name").fill("سلمى")
            assert clerk.field("Name").evaluate("field => field.validity.valid")
