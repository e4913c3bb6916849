"""The administrator's pages, and what the screen offers when nobody can sign in."""

import html
import http.client
import re
import shutil
import socket
from dataclasses import asdict
from datetime import date, timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from appliance.cli import main
from appliance.settings import Settings, load_settings
from appliance.station import admission
from appliance.store import audit, backup, erasure, people, users, vault
from appliance.system import clock
from appliance.work.service import InThisProcess
from firmware.pins import Pins
from tests.appliance.rig import PATIENCE, switched_on, wait_for
from tests.appliance.store.records import add_case, add_person, time_moved
from tests.appliance.test_release_0_2 import FACTS, RELEASE
from tests.scanner.pnm import pnm_scanner
from tests.webui.test_access import FROM_AFAR, NEW_ACCOUNT, Client
from tests.webui.visitors import PASSWORD, serving, visiting
from webui.app import create_app
from webui.audit_wording import SENTENCES, TOPICS
from webui.settings_form import WORDING


@pytest.fixture
def administrator(app):
    client = Client(app)
    client.sign_in("administrator")
    return client


def words_of(response):
    return " ".join(html.unescape(re.sub("<.*?>", " ", response.text)).split())


def enrolled(station):
    with station.service.store.reading() as db:
        return [each.name for each in people.search(db)]


def test_an_administrators_day(site, browser):
    case_id = add_case(site.station.service.store, 1)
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

        page.route("**/picture/**", lambda route: route.abort())
        administrator.go(f"/desk/{case_id}")
        administrator.press("Erase")
        administrator.confirm()
        assert site.api("GET", f"/cases/{case_id}").status_code == 404
        administrator.go("/admin/audit")
        administrator.follow("Verify the log")
        expect(page.locator(".flash")).to_contain_text(re.compile("[0-9a-f]{64}"))


def test_an_administrator_restores_after_seeing_what_the_backup_holds(browser, station, tokens, tmp_path):
    store = station.service.store
    bob = add_person(store, "Bob")
    add_person(store, "Ann")
    with serving(station) as url, visiting(browser, url, "administrator", at="/admin/backups") as visitor:
        visitor.follow("Use this stick")
        visitor.sees("The last good backup was made on")
        erasure.erase_person(store, "root", bob)
        add_person(store, "Later")

        visitor.go("/admin/")
        visitor.page.click("summary:has-text('clerk')")
        for label in ("New password", "Type it again"):
            visitor.field(label, "details[open]").fill("another password")
        visitor.press("On-screen keyboard")
        with visitor.page.expect_navigation():
            visitor.press("Enter", "#keyboard")

        visitor.go("/restore")
        visitor.press("Show what it holds")
        visitor.sees("People: 2. Accounts: 0. Cases: 0.")
        expect(visitor.control("Restore")).to_be_in_viewport()
        assert enrolled(station) == ["Later", "Ann"]
        visitor.press("Restore")
        visitor.press("Yes, go on")
        visitor.sees("Backup restored")
        visitor.sign_in("clerk", "another password")
    assert enrolled(station) == ["Ann"]


def test_a_new_device_is_restored_on_its_screen_and_keeps_the_key_apart(data, packaged, tmp_path):
    path = shutil.copy(RELEASE / "store.backup", tmp_path / "media/stick")
    form = {"file": path, "secret": FACTS["recovery_code"], "guard": "stick"}
    with switched_on(data) as station:
        client = Client(create_app(station))
        assert 'href="/restore"' in client.http.get("/setup").text
        assert client.post("/restore", form, **FROM_AFAR).location == "/setup"
        assert "Nothing given opens" in client.post("/restore", form | {"secret": "wrong"}).text
        assert "People: 2. Accounts: 0. Cases: 2." in client.post("/restore", form).text
        assert "must not be one that holds backups" in client.post("/restore", form | {"restore": path}).text
        (tmp_path / "media/key").mkdir()
        said = words_of(client.post("/restore", form | {"restore": path}))
        assert "Carl Clerk Eve Examiner Root Administrator API tokens till 3 Examiner" in said
        assert station.settings.counter.site == "فرع الميناء" and client.sign_in("Root").status_code == 303
        assert Client(client.http.application).post("/restore", form).location == "/login"
    with switched_on(data) as station:
        assert len(enrolled(station)) == 2


@pytest.mark.parametrize("kept_bytes", [0, 1 << 16])
def test_a_lost_or_damaged_store_stops_the_device_which_offers_its_own_backups(data, tmp_path, kept_bytes):
    own, foreign = (
        str(tmp_path / "media/stick/own.backup"),
        shutil.copy(RELEASE / "store.backup", tmp_path / "media/stick"),
    )
    with vault.open_unattended(data) as store:
        add_person(store, "Ann")
        backup.back_up(store, "root", tmp_path / own)
    with (data / "store.db").open("r+b") as file:
        file.truncate(kept_bytes)
    with switched_on(data) as station:
        client = Client(create_app(station))
        assert "Restore a backup. Restore a backup" in words_of(client.http.get("/", follow_redirects=True))
        form = {"file": foreign, "restore": foreign, "secret": FACTS["recovery_code"]}
        assert "not made from this device" in client.post("/restore", form).text
        client.post("/restore", {"file": own, "restore": own})
        assert enrolled(station) == ["Ann"] and client.lands_on("/restore") != "/restore"


def test_the_screen_mends_lost_keys_and_keeps_the_data(data, tmp_path):
    with vault.open_unattended(data) as store:
        backup.back_up(store, "root", path := tmp_path / "media/stick/own.backup")
        add_person(store, "Ann")
    (data / "keys.json").unlink()
    with switched_on(data) as station:
        client = Client(create_app(station))
        assert "data stay as they are" in client.post("/restore", {"file": path}).text
        client.post("/restore", {"file": path, "restore": path})
        assert enrolled(station) == ["Ann"]


def test_a_restore_that_fails_leaves_the_device_working(administrator, station, tmp_path):
    add_person(station.service.store, "Ann")
    backup.back_up(station.service.store, "root", path := tmp_path / "media/stick/spoilt.backup")
    path.write_bytes(path.read_bytes()[:9000] + b"????" + path.read_bytes()[9004:])
    assert "nothing was changed" in administrator.post("/restore", {"file": path, "restore": path}).text
    assert enrolled(station) == ["Ann"]


def test_set_up_of_a_filled_store_needs_the_code_that_the_command_prints(station, capsys):
    client = Client(create_app(station))
    add_person(station.service.store, "Ann")
    assert "samehand user recovery-code" in client.http.get("/setup").text
    assert "already holds data" in client.post("/setup", NEW_ACCOUNT).text
    assert "not the recovery code" in client.post("/setup", NEW_ACCOUNT | {"code": "AAAA"}).text
    assert client.lands_on("/restore") == "/setup"
    main(["user", "recovery-code"])
    client.post("/setup", NEW_ACCOUNT | {"code": capsys.readouterr().out.split()[2]})
    assert client.lands_on("/admin/") == "/admin/"


def test_recovery_asks_before_it_makes_an_administrator(app, station):
    client, store = Client(app), station.service.store
    form = {"name": "admin", "password": PASSWORD, "again": PASSWORD, "code": vault.issue_recovery_code(store, "root")}
    asked = client.post("/recover", form | {"create": "another name"})
    assert "No user is named admin. The administrators are: administrator." in words_of(asked)
    with store.reading() as db:
        assert not users.find(db, "admin")
    client.post("/recover", form | {"create": "admin"})
    assert client.lands_on("/admin/") == "/admin/"


def test_a_bad_certificate_is_refused_on_saving_and_never_darkens_the_screen(administrator, station, data):
    (data / "notes.txt").write_text("no certificate")
    for name, words in (("missing.pem", "does not exist"), ("notes.txt", "cannot be used")):
        assert words in administrator.post("/admin/settings", {"server.certificate": name}).text
    assert load_settings(data).server.certificate == ""
    station.change_settings("root", "[scanner]\ndevice = 'none'\n[server]\ncertificate = 'notes.txt'")
    with serving(station, "127.0.0.2") as url:
        screen = http.client.HTTPConnection("127.0.0.1", int(url.rpartition(":")[2]), timeout=PATIENCE)
        screen.request("GET", "/login")
        assert screen.getresponse().status == 200
        screen.close()
    assert 'data-check="tls" data-state="fault"' in administrator.http.get("/status/checks").text


def test_every_setting_has_a_field():
    tables = asdict(Settings()) | {"pins": asdict(Pins())}
    assert set(WORDING) == {f"{section}.{name}" for section, table in tables.items() for name in table}


def test_settings_are_read_as_people_type_them(administrator, data):
    typed = {
        "counter.site": ' O\'Neil "\\" <b>ميناء ',
        "counter.light_threshold": "1,5",
        "retention.case_days": " ٣٦٥ ",
        "cheques.refer_above": "1 250,50",
        "scanner.network": "true",
        "scanner.options": 'source = "ADF"\r\n\r\nbr-x=210',
        "server.hosts": "one.example, two.example",
        "pins.buzzer": "12",
    }
    assert administrator.post("/admin/settings", typed).status_code == 200
    saved = load_settings(data)
    assert (saved.counter.site, saved.counter.light_threshold) == (typed["counter.site"].strip(), 1.5)
    assert (saved.retention.case_days, saved.cheques.refer_above, saved.pins) == (365, 1250.5, {"buzzer": 12})
    assert (saved.scanner.device, saved.scanner.network) == ("none", True)
    assert saved.scanner.options == {"source": "ADF", "br-x": "210"}
    assert saved.server.hosts == ["one.example", "two.example"]
    assert typed["counter.site"].strip() in html.unescape(administrator.http.get("/admin/settings").text)
    for name, text, words in (
        ("retention.case_days", "3.650", "Days to keep cases: Give a whole number"),
        ("retention.case_days", "", "Days to keep cases: Give a whole number"),
        ("counter.light_threshold", "nan", "from 0.5 to 4"),
        ("cheques.refer_above", "50,000", "ambiguous"),
        ("cheques.pay_below", "2000", "Lower it"),
        ("scanner.options", "source ADF", "equals sign"),
        ("pins.red", "12", "Two parts are on pin 12"),
    ):
        assert words in words_of(administrator.post("/admin/settings", {name: text}))
    assert load_settings(data) == saved


def test_a_scanner_is_tested_and_picked(administrator, station, tmp_path, monkeypatch):
    scanner = pnm_scanner(tmp_path, monkeypatch, np.full((300, 400), 200, np.uint8))
    monkeypatch.setattr(station.workers, "call", InThisProcess().call)
    administrator.post("/admin/settings", {"scanner.options": f"filename = {scanner.options['filename']}"})
    assert 'value="pnm:0"' in administrator.http.get("/admin/scanner").text
    assert "data:image/jpeg" in administrator.post("/admin/scanner/test", {"device": "pnm:0"}).text
    assert (station.settings.scanner.device, station.scanner_name) == ("none", None)
    administrator.post("/admin/scanner", {"device": "pnm:0"})
    assert "PNM" in wait_for(lambda: station.scanner_name) and load_settings().scanner.device == "pnm:0"
    administrator.post("/admin/scanner", {"device": "none"})
    wait_for(lambda: not station.scanner_name)


def test_the_time_zone_is_set_and_recorded(administrator, monkeypatch):
    asked = []
    monkeypatch.setattr(clock, "set_time_zone", asked.append)
    assert 'value="Asia/Kuwait"' in administrator.http.get("/admin/device").text
    administrator.post("/admin/clock/zone", {"zone": "Asia/Kuwait"})
    assert asked == ["Asia/Kuwait"]
    assert "administrator set the time zone to Asia/Kuwait." in administrator.http.get("/admin/audit").text


def test_an_administrator_confirms_a_jump_of_the_clock(administrator, station, monkeypatch):
    with time_moved(monkeypatch, -3650):
        add_case(station.service.store, 1)
    administrator.post("/admin/settings", {"retention.case_days": "365"})
    assert 'data-check="retention"' in administrator.http.get("/status/checks").text
    assert "The clock has jumped" in administrator.http.get("/admin/device").text
    administrator.post("/admin/clock/confirm")
    assert erasure.expire(station.service.store, station.settings.retention) == 1


def test_every_action_has_a_sentence_and_a_topic():
    assert set(audit.ACTIONS) <= set(SENTENCES)
    assert set(audit.ACTIONS) == {action for topic in TOPICS.values() for action in topic.actions}


def test_the_audit_log_is_filtered(administrator, station, monkeypatch):
    def found(**filters):
        page = administrator.http.get("/admin/audit", query_string=filters).text
        return [html.unescape(each) for each in re.findall(r"<td>([^<]*)</td></tr>", page)]

    store = station.service.store
    with time_moved(monkeypatch, -400):
        add_case(store, 1)
    erasure.erase_person(store, "command:<ada>", add_person(store, "Ann"))
    assert found(who="<ADA") == found(topic="erasures") == ["<ada> (command line) erased person 1."]
    assert found(person="١", who="clerk") == ["clerk added person 1."]
    its_day = date.today() - timedelta(398)
    assert found(case=1) == found(to=its_day) == ["clerk got the answer to case 1.", "clerk opened case 1."]
    assert "set-up added the user clerk, with the role Clerk." in found(topic="access", **{"from": its_day})
    assert administrator.http.get("/admin/audit?case=first").status_code == 400


def test_a_chunked_upload_counts_for_what_it_has_sent(station, tokens, monkeypatch):
    def chunk(content):
        return b"%x\r\n%s\r\n" % (len(content), content)

    monkeypatch.setattr(admission, "QUEUE_BYTES", 1_000_000)
    head = (
        f"POST /api/v1/compare HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {tokens['clerk']}\r\n"
        "Transfer-Encoding: chunked\r\nContent-Type: multipart/form-data; boundary=x\r\n\r\n"
    )
    part = b'--x\r\nContent-Disposition: form-data; name="questioned"; filename="a.png"\r\n\r\n'
    with serving(station) as url, socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as slow:
        slow.sendall(head.encode() + chunk(part + bytes(200_000)))
        wait_for(lambda: sum(station.admission._sizes.values()) > 100_000)
        with station.admission.admit(700_000):
            slow.sendall(chunk(bytes(300_000)) + chunk(b"\r\n--x--\r\n") + chunk(b""))
            assert b" 503 " in slow.recv(100)
