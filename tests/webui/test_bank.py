"""A bank's day in Chromium and through the API."""

from playwright.sync_api import expect

from tests.appliance.bank.paper import generated, slip, unlike_any
from tests.appliance.rig import signature
from tests.webui.visitors import uploads, visiting


def test_a_card_is_assigned_a_cheque_scanned_and_the_queue_decided_by_key(site, browser):
    with visiting(browser, site.url, "administrator", "ar", at="/cards/") as user:
        page = user.page
        user.choose("[name=files]", slip("card.png", [generated(1)], [generated(2)], pitch=(560, 330)))
        user.follow("Upload")
        user.sees_pictures(".cutting", 2)
        user.check_page()
        for field, text in {"name-1": "Ann", "reference-1": "C-1", "name-2": "ليلى", "number": "12-34"}.items():
            page.fill(f"[name={field}]", text)
        page.select_option("[name=rule]", "all")
        page.check("[name=consent]")
        user.follow("Enrol")
        user.sees("All must sign", "#mandate")

        user.go("/kiosk/")
        user.follow("Cheque")
        page.fill("[name=number]", "١٢٣٤")
        page.fill("[name=amount]", "1,200.50")
        user.follow("Next")
        expect(page.locator("#known.done")).to_contain_text("12-34")
        user.choose("#choose-questioned", signature(1, 1))
        expect(page.locator(".reasons .notice").first).to_contain_text("ليلى")
        user.check_page(fits=True)
        cheque = site.station.counter.visit.case
        user.press("Refer")

        fields = {"customer": "C-1", "kind": "signature"}
        red = site.api("POST", "/compare", "clerk", files=uploads(questioned=[unlike_any()]), data=fields).json()
        assert (red["person"], red["answer"]["light"], red["status"]) == ("Ann", "red", "finished")
        assert [each["case"] for each in site.api("GET", "/review").json()["items"]] == [cheque.id, red["id"]]
        user.go(f"/desk/{cheque.id}")
        page.locator("#chart").scroll_into_view_if_needed()
        expect(page.locator("#chart img")).to_be_visible()
        user.follow("Pay or return")
        user.sees_pictures(".review img", 3)
        user.check_page()
        for key in "rp":
            page.wait_for_selector("html[data-started]")
            with page.expect_navigation():
                page.keyboard.press(key)
        user.sees("Nothing is waiting.")
        lines = page.request.get(f"{site.url}/review/decisions.csv").text().splitlines()
        assert [line.split(",")[6] for line in lines[1:]] == ["return", "pay"]
        assert site.api("GET", f"/cases/{red['id']}").json()["status"] == "finished"
        for path in ("/stats", "/accounts/", "/admin/roster", "/cards/blank"):
            user.go(path)
            expect(page.locator("main .card, main .paper").first).to_be_visible()


def test_a_program_keeps_a_mandate_and_sends_a_cheque_twice(site):
    fields = {"name": "Cy", "reference": "C-9", "kind": "signature"}
    site.api("POST", "/people", files=uploads(files=[signature(4)]), data=fields)
    account = site.api("POST", "/accounts", json={"number": "A 9", "signatories": [{"customer": "C-9"}]}).json()

    def send(**fields):
        return site.api("POST", "/compare", "clerk", files=uploads(questioned=[signature(4, 1)]), data=fields)

    first, again = (send(account="a9", amount="1.234", item="7").json() for _ in range(2))
    assert first["id"] == again["id"] and (first["cheque"]["amount"], first["cheque"]["signed_by"]) == ("1.234", ["Cy"])
    assert site.api("GET", f"/cases/{first['id']}/report").content.startswith(b"%PDF")
    assert site.api("PATCH", f"/accounts/{account['id']}", json={"closed": True}).json()["closed"]
    wrong = [{"account": "A9"}, {"account": "B"}, {"customer": "C-"}, {"account": "A9", "item": "7"}]
    assert [send(**fields).status_code for fields in wrong] == [409, 404, 404, 409]
