"""Enrolled people in Chromium: their samples, their names and the search for them."""

from dataclasses import replace

from playwright.sync_api import expect

from models.signatures.references import MOST
from tests.appliance.rig import (
    AWKWARD_NAMES,
    paged,
    signature,
)
from tests.appliance.store.records import add_person
from tests.webui.visitors import DESKTOP, text_of, uploads, visiting


def test_an_examiner_adds_a_confirmed_signature_and_withdraws_it(site, browser):
    fields, language = {"name": "Signer 1", "kind": "signature"}, "ar"
    person = site.api("POST", "/people", files=uploads(files=[signature(1, 0)]), data=fields).json()["person"]["id"]
    fields = {"person": person, "kind": "signature"}
    case_id = site.api("POST", "/compare", files=uploads(questioned=[signature(1, 1)]), data=fields).json()["id"]
    with visiting(browser, site.url, "examiner", language, DESKTOP, at=f"/desk/{case_id}") as examiner:
        page = examiner.page
        expect(examiner.control("Add to the references")).to_have_count(0)
        page.select_option("[name=step]", "3")
        examiner.follow("Conclude")
        examiner.check_page()
        page.check("#reference [name=consent]")
        examiner.follow("Add to the references")
        examiner.sees_pictures(".picture img", 2)
        expect(page.locator(".confirmation")).to_contain_text("examiner")
        examiner.check_page()
        with visiting(browser, site.url, "clerk", language, DESKTOP, at=f"/people/{person}") as clerk:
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
    with visiting(browser, site.url, "clerk", screen=DESKTOP, at=f"/people/{person}") as clerk:
        assert "only the latest" not in clerk.page.content()
        site.api(
            "POST", f"/people/{person}/samples", files=uploads(files=[signature(6, MOST)]), data={"kind": "signature"}
        )
        clerk.go(f"/people/{person}")
        clerk.sees(f"only the latest {MOST} signatures")


def test_awkward_names_stay_text(site, browser):
    name = " ".join(AWKWARD_NAMES)
    files = uploads(files=[replace(signature(7, 0), name="<script>x</script>..png")])
    person = site.api("POST", "/people", files=files, data={"name": name, "reference": "=1+1", "kind": "signature"})
    fields = {"person": person.json()["person"]["id"], "reference": "=1+1", "kind": "signature"}
    case = site.api("POST", "/compare", files=uploads(questioned=[signature(7, 1)]), data=fields).json()
    site.api("POST", f"/cases/{case['id']}/notes", json={"text": name})
    site.api("POST", f"/cases/{case['id']}/conclusions", json={"step": 1, "text": name})
    with visiting(browser, site.url, "administrator", screen=DESKTOP, at="/admin/") as administrator:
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


def test_anothers_file_and_a_future_date_are_questioned_and_a_person_is_renamed(site, browser):
    def enrolled(name):
        fields = {"name": name, "kind": "signature"}
        return site.api("POST", "/people", files=uploads(files=[signature(9, 0)]), data=fields)

    assert [enrolled(name).status_code for name in ("First", "Second")] == [201, 409]
    with visiting(browser, site.url, "examiner", screen=DESKTOP, at="/people/new") as examiner:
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


def test_an_arabic_name_is_found_with_or_without_its_space(site, browser):
    for seed, name in enumerate(("عبد الله حداد", "عبد الرحمن حداد")):
        add_person(site.station.service.store, name, seed)
    with visiting(browser, site.url, "clerk", "ar", at="/people/") as clerk:
        clerk.page.fill("[name=query]", "عبدالله")
        expect(clerk.page.locator("#results tbody th")).to_have_text(["عبد الله حداد"])
