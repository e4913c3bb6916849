"""Paper to light: real SANE, the shipped models, Chromium and the panel's pins."""

import csv
from itertools import combinations

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from appliance.samples import Original
from appliance.store import cases
from firmware.pins import Pins
from firmware.signals import LAMPS
from scanner.files import encode, read_pages
from scanner.page import Page
from tests.appliance.rig import isolated, lit, mock_pins, sheet, signature, wait_for
from tests.scanner.escl import escl_scanner
from tests.webui.visitors import served, uploads, visiting


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counter")
    with (
        isolated(folder) as (data, monkeypatch),
        escl_scanner(folder, monkeypatch) as scanner,
        mock_pins(monkeypatch) as pins,
        served(data) as site,
    ):
        yield site, scanner, lambda name: pins.pin(getattr(Pins(), name))


@pytest.fixture(autouse=True)
def between_customers(counter):
    site, scanner, _ = counter
    site.station.counter.clear()
    scanner.glass, scanner.feeder, scanner.fault, scanner.fault_after = None, [], None, 0


def only_led(pin, name):
    wait_for(lambda: pin(name).state)
    assert not any(pin(other).state for other in LAMPS if other != name)


def tap(pin, button):
    pin(button).drive_low()
    pin(button).drive_high()


def settled(site):
    wait_for(lambda: not site.station.counter.visit.activity)
    return site.station.counter.visit


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("same", "light", "words"), [(True, "green", "the same writer"), (False, "red", "different writers")]
)
def test_two_real_pages_give_the_right_opinion_and_led(counter, browser, corpus, same, light, words):
    site, scanner, pin = counter
    with (corpus / "iam/index.csv").open() as file:
        pages = [row for row in csv.DictReader(file) if row["split"] == "dev"]
    known, questioned = next(
        pair for pair in combinations(pages, 2) if (pair[0]["writer"] == pair[1]["writer"]) == same
    )
    with visiting(browser, site.url, "clerk") as clerk:
        scanner.glass = corpus / "iam" / known["file"]
        clerk.page.tap("#scan-known")
        expect(clerk.page.locator("#known.done")).to_be_visible()
        scanner.glass = corpus / "iam" / questioned["file"]
        clerk.page.tap("#scan-questioned")
        expect(clerk.page.locator(".verdict")).to_have_attribute("data-light", light)
        clerk.sees(f"support for {words}", ".verdict")
        clerk.sees_pictures(".evidence img", 2)
        assert "Synthetic" not in clerk.page.content()
        only_led(pin, light)
        clerk.page.tap("#finish" if same else "#refer")
        only_led(pin, "ready")


def test_the_buttons_alone_serve_a_customer(counter):
    site, scanner, pin = counter
    for number in (0, 1):
        scanner.glass = sheet(1, number).content
        tap(pin, "scan")
        assert lit(site.station) == {"busy"}
        visit = settled(site)
    assert visit.case.actor == "panel:buttons" and visit.case.answer.result.log10_lr > 0
    only_led(pin, visit.case.light)
    tap(pin, "clear")
    only_led(pin, "ready")
    site.station.counter.press_mode()
    assert lit(site.station) == {"ready", "signature"}
    site.station.counter.press_mode()


def test_pages_before_a_jam_are_kept_and_the_rest_join_them(counter, browser):
    site, scanner, pin = counter
    scanner.feeder, scanner.fault, scanner.fault_after = [sheet(1, n).content for n in (0, 2)], "jam", 1
    with visiting(browser, site.url, "clerk", "ar") as clerk:
        clerk.page.tap("#scan-known")
        clerk.sees("The paper is jammed. Clear the feeder, then scan the remaining pages.")
        only_led(pin, "fault")
        clerk.check_page(fits=True)
        scanner.fault = None
        clerk.page.tap("#scan-known")
        expect(clerk.page.locator(".notice")).to_have_count(0)
    (part,) = settled(site).parts["known"]
    assert len(part.originals) == len(part.pages) == 2


def test_a_hung_scan_shows_progress_and_can_be_cancelled(counter, browser):
    site, scanner, pin = counter
    scanner.glass, scanner.fault = sheet(1, 0).content, "hang"
    with visiting(browser, site.url, "clerk") as clerk:
        clerk.page.tap("#scan-known")
        clerk.sees("Scanning page 1")
        only_led(pin, "busy")
        clerk.press("Cancel", ".progress")
        expect(clerk.page.locator("#visit")).to_have_attribute("data-state", "empty")
    only_led(pin, "ready")


def test_an_answer_that_comes_after_clear_lights_nothing_and_is_not_kept(counter):
    site, _, pin = counter
    desk = site.station.counter
    with site.station.service.store.reading() as db:
        before = cases.search(db)
    desk.upload("clerk", "known", [sheet(1, 0)])
    visit = settled(site)
    with desk.locked_visit():
        desk.upload("clerk", "questioned", [sheet(1, 1)])
        tap(pin, "clear")
    wait_for(lambda: not visit.activity)
    only_led(pin, "ready")
    with site.station.service.store.reading() as db:
        assert cases.search(db) == before


def test_the_api_scans_and_leaves_the_counters_lamps_alone(counter):
    site, scanner, pin = counter
    scanner.glass = sheet(1, 1).content
    given = site.api("POST", "/compare", "clerk", files=uploads(known=[sheet(1, 0)]), data={"scan": "true"})
    assert given.status_code == 201 and given.json()["samples"][0]["files"][0]["name"].startswith("scan-")
    only_led(pin, "ready")
    scanner.glass, scanner.feeder, scanner.fault = None, [sheet(1, 1).content], "cover"
    refused = site.api("POST", "/compare", "clerk", files=uploads(known=[sheet(1, 0)]), data={"scan": "true"})
    assert (refused.status_code, refused.json()["code"]) == (409, "scanner_fault")


@pytest.mark.parametrize(("query", "kind"), [("script=latin", "text"), ("kind=signature", "signature")])
def test_the_specimen_sheet_prints_on_one_page_and_its_print_is_not_taken_for_writing(counter, browser, query, kind):
    site = counter[0]
    with visiting(browser, site.url, "clerk", at=f"/kiosk/sheet?{query}") as clerk:
        (printed,) = read_pages(clerk.page.pdf(prefer_css_page_size=True))
    paper = cv2.resize(printed.grey, (2480, 3508), interpolation=cv2.INTER_AREA)
    places = [(sheet(6, 0), 0, 1000)] if kind == "text" else [(signature(6, n), 530, 370 + 567 * n) for n in range(5)]
    for original, x, y in places:
        ink = next(read_pages(original.content)).grey
        area = paper[y : y + ink.shape[0], x : x + ink.shape[1]]
        np.minimum(area, ink[:, : area.shape[1]], out=area)
    filled = Original("sheet.png", encode([Page(paper, 300, synthetic=True)]))
    found = site.station.service.extract_sample([filled], kind).extraction.pages[0].found
    assert len(found) == len(places) and all(box[1] > y - 50 for box, (_, _, y) in zip(found, places, strict=True))
