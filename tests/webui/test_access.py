"""Who may do what. No model runs here, so each test has a station of its own."""

import datetime
import ipaddress
import re
import shutil
import socket
import time

import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from appliance.bank import pairing
from appliance.store import users, vault
from scanner.errors import UsageError
from tests.appliance.rig import switched_on
from tests.appliance.store.records import add_case
from tests.webui.visitors import PASSWORD, serving
from webui.app import create_app
from webui.server import listening

LEAST_ROLE = {
    "anyone": """
        GET,POST /setup  GET,POST /unlock  GET,POST /recover  GET,POST /login  POST /logout  POST /language
        GET /static/9  GET /api/v1/openapi.json
    """,
    "clerk": """
        GET /  GET,POST /account  POST /stay  GET /status  GET /status/checks
        GET /kiosk/  GET /kiosk/news  POST /kiosk/upload  POST /kiosk/scan  POST /kiosk/act  POST /kiosk/clear
        GET,POST /kiosk/people  GET /kiosk/picture/9/9  GET /kiosk/case/9/9  GET /kiosk/why  GET,POST /kiosk/mark/9/9
        GET,POST /kiosk/enrol  GET /kiosk/sheet  GET /kiosk/chart  GET,POST /kiosk/account
        GET,POST /accounts/  GET /accounts/9  GET,POST /api/v1/accounts  GET /api/v1/accounts/9
        GET,POST /cards/  GET /cards/blank  GET,POST /cards/assign  GET /cards/picture  POST /cards/mark
        GET /people/  GET,POST /people/new  GET,POST /people/9  GET /people/9/picture/9
        GET /api/v1/status  POST /api/v1/compare  GET,POST /api/v1/people  GET /api/v1/people/9
        GET,POST /api/v1/people/9/samples  GET /api/v1/cases/9
        POST /api/v1/cases/9/refer  GET /api/v1/cases/9/report
    """,
    "examiner": """
        GET /desk/  GET /desk/cases.csv  GET /desk/9  GET /desk/9/chart  GET /desk/9/picture/9/9
        POST /desk/9/act  GET,POST /desk/9/edit/9/9  GET /desk/9/transcript/9/9  POST /desk/9/provenance/9
        GET /desk/9.pdf  GET /desk/9/print  POST /desk/9/stick  GET,POST /desk/spot  GET,POST /desk/identify
        GET /desk/9/reading/9/9  POST /desk/9/one-hand  POST /people/9/withdraw/9
        POST /desk/9/conclude  POST /desk/9/reference  POST /people/9/rename
        POST /accounts/9  GET /review/  GET,POST /review/9  GET /review/decisions.csv  GET /stats
        PATCH /api/v1/accounts/9  POST /api/v1/accounts/9/signatories  DELETE /api/v1/accounts/9/signatories/9
        PATCH /api/v1/people/9  PATCH /api/v1/cases/9
        GET /api/v1/review  POST /api/v1/cases/9/decisions
        POST /api/v1/identify  GET /api/v1/cases  POST /api/v1/cases/9/notes  POST /api/v1/cases/9/conclusions
        GET /api/v1/cases/9/export  POST /api/v1/cases/9/reference  DELETE /api/v1/people/9/samples/9
    """,
    "administrator": """
        POST /desk/9/erase  POST /people/9/erase  GET /admin/  POST /admin/users  POST /admin/tokens
        POST /admin/recovery-code  GET,POST /admin/audit  GET /admin/audit.csv  GET,POST /admin/settings
        GET /admin/device  POST /admin/backup  POST /admin/clock  POST /admin/update  POST /admin/shutdown
        GET /admin/backups  GET,POST /restore  POST /admin/clock/confirm  POST /admin/clock/zone
        GET,POST /admin/scanner  POST /admin/scanner/test
        DELETE /api/v1/people/9  DELETE /api/v1/cases/9
        POST /accounts/9/erase  DELETE /api/v1/accounts/9  GET,POST /admin/roster
    """,
}
ROUTES = {
    (method, path): role
    for role, listed in LEAST_ROLE.items()
    for methods, path in re.findall(r"(\S+) (/\S*)", listed)
    for method in methods.split(",")
}
FROM_AFAR = {"environ_base": {"REMOTE_ADDR": "192.0.2.7"}}
NEW_ACCOUNT = {"name": "Root", "password": PASSWORD, "again": PASSWORD}


class Client:
    def __init__(self, app):
        self.http = app.test_client()

    def post(self, path, fields=(), **options):
        with self.http.session_transaction() as session:
            token = session.setdefault("csrf", "from the page")
        return self.http.post(path, data={"csrf": token, **dict(fields)}, **options)

    def sign_in(self, name, password=PASSWORD, **options):
        return self.post("/login", {"name": name, "password": password}, **options)

    def lands_on(self, path="/kiosk/"):
        return self.http.get(path, follow_redirects=True).request.path


def secret_in(response):
    return re.search(r"<code>(.+?)</code>", response.text)[1]


def test_the_table_of_roles_has_every_route(app):
    found = {
        (method, prefix + re.sub("<.*?>", "9", re.sub(r"<any.*?>", "pdf", rule.rule)))
        for prefix, each in {"": app, **app.wsgi_app.mounts}.items()
        for rule in each.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert found == set(ROUTES)


@pytest.mark.parametrize("role", LEAST_ROLE)
def test_every_route_against_every_role(app, tokens, role):
    client, ranks = Client(app), list(LEAST_ROLE)
    if role in tokens:
        client.sign_in(role)
    for (method, path), least in sorted(ROUTES.items(), key=lambda each: each[0][1] == "/logout"):
        if path.startswith("/api"):
            headers = {"Authorization": f"Bearer {tokens.get(role, 'unknown')}"}
            response = client.http.open(path, method=method, headers=headers)
        else:
            response = client.post(path) if method == "POST" else client.http.get(path)
        to_login = response.location == "/login" and least != "anyone"
        refused = to_login or response.status_code in (401, 403)
        assert refused == (ranks.index(role) < ranks.index(least)), (method, path, response.status)
        assert response.status_code < 500, (method, path)
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        response.close()


def test_a_cookie_is_no_token_and_a_token_no_cookie(app, tokens):
    client = Client(app)
    assert (
        client.http.get("/admin/", headers={"Authorization": f"Bearer {tokens['administrator']}"}).location == "/login"
    )
    client.sign_in("administrator")
    assert client.http.get("/api/v1/status").status_code == 401


def test_no_page_takes_a_post_without_its_own_token(app):
    client = Client(app)
    client.sign_in("administrator")
    for method, path in ROUTES:
        if method == "POST" and not path.startswith("/api"):
            assert "expired" in client.http.post(path, data={"csrf": "another"}).text, path
    assert "expired" in client.post("/admin/recovery-code", headers={"Sec-Fetch-Site": "cross-site"}).text


@pytest.mark.parametrize("path", ["/login", "/api/v1/openapi.json"])
def test_only_its_own_host_names_are_served(app, path):
    assert app.test_client().get(path, headers={"Host": "elsewhere.example"}).status_code == 400
    assert app.test_client().get(path, headers={"Host": "127.0.0.1:8080"}).status_code == 200


def test_wrong_passwords_are_throttled_without_locking_out_the_device(app):
    client = Client(app)
    assert [client.sign_in("clerk", "wrong", **FROM_AFAR).status_code for _ in range(5)] == [400] * 5
    assert client.sign_in("clerk", **FROM_AFAR).status_code == 429
    assert client.sign_in("clerk").status_code == 303


def test_a_session_ends_when_idle_even_while_the_kiosk_asks_for_news(app, monkeypatch):
    client, clock = Client(app), [time.monotonic()]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    client.sign_in("clerk")
    for status in (200, 401):
        clock[0] += 10 * 60
        assert client.http.get("/kiosk/news", headers={"X-Fragment": "1"}).status_code == status


def test_a_session_ends_with_sign_out_a_new_password_or_its_user(app, station):
    clerk, examiner, copied = Client(app), Client(app), Client(app)
    clerk.sign_in("clerk"), examiner.sign_in("examiner"), copied.sign_in("administrator")
    cookie = copied.http.get_cookie("samehand")
    assert cookie.http_only and cookie.same_site == "Strict" and clerk.lands_on() == "/kiosk/"
    copied.post("/logout")
    copied.http.set_cookie("samehand", cookie.value)
    with station.service.store.writing() as db:
        users.change(db, "root", "clerk", password_hash=users.hashed("another password"))
        users.remove(db, "root", "examiner")
    assert {each.lands_on() for each in (clerk, examiner, copied)} == {"/login"}


def test_a_clerks_token_reaches_only_its_own_cases(app, station, tokens):
    case_id = add_case(station.service.store, 1)
    for role, status in (("clerk", 403), ("examiner", 200)):
        headers = {"Authorization": f"Bearer {tokens[role]}"}
        assert app.test_client().get(f"/api/v1/cases/{case_id}", headers=headers).status_code == status


def test_a_stale_screen_cannot_act_on_the_next_customer(app, station):
    client, stale = Client(app), station.counter.visit.id
    client.sign_in("clerk")
    station.counter.clear()
    assert client.post("/kiosk/act", {"visit": stale, "action": "signature"}).status_code == 409
    assert station.counter.visit.kind == "text"


def test_set_up_happens_once_and_only_at_the_device(station):
    client = Client(create_app(station))
    assert client.lands_on() == "/setup"
    assert client.post("/setup", NEW_ACCOUNT, **FROM_AFAR).status_code == 403
    assert client.post("/setup", NEW_ACCOUNT, headers={"X-Forwarded-For": "192.0.2.7"}).status_code == 403
    assert "too short" in client.post("/setup", NEW_ACCOUNT | {"password": "short", "again": "short"}).text
    code = secret_in(client.post("/setup", NEW_ACCOUNT))
    assert client.lands_on("/admin/") == "/admin/"
    assert client.post("/setup", NEW_ACCOUNT | {"name": "Second"}).location == "/login"

    forgotten = {"name": "Root", "password": "a new password", "again": "a new password", "code": code}
    assert client.post("/recover", forgotten, **FROM_AFAR).status_code == 403
    assert "not the recovery code" in client.post("/recover", forgotten | {"code": "AAAA"}).text
    client.post("/recover", forgotten)
    assert client.sign_in("Root", "a new password").status_code == 303


def test_a_key_on_a_stick_starts_unattended_and_the_code_replaces_it(data, packaged, tmp_path):
    with switched_on(data) as station:
        code = secret_in(Client(create_app(station)).post("/setup", NEW_ACCOUNT | {"guard": "stick"}))
    with switched_on(data) as station:
        assert Client(create_app(station)).lands_on() == "/login"
    shutil.rmtree(tmp_path / "media/stick")
    (tmp_path / "media/new").mkdir()
    with switched_on(data) as station:
        client = Client(create_app(station))
        assert client.lands_on() == "/unlock"
        assert client.http.get("/api/v1/status", headers={"Authorization": "Bearer any"}).json["code"] == "locked"
        client.post("/recover", NEW_ACCOUNT | {"code": code, "guard": "stick"})
        assert client.lands_on() == "/kiosk/" and (tmp_path / "media/new/samehand.key").exists()


def test_a_passphrase_is_needed_at_each_start(data, packaged):
    phrase = {"guard": "passphrase", "passphrase": "a long passphrase", "passphrase_again": "a long passphrase"}
    with switched_on(data) as station:
        Client(create_app(station)).post("/setup", NEW_ACCOUNT | phrase)
    with switched_on(data) as station:
        client = Client(create_app(station))
        assert "does not open" in client.post("/unlock", {"passphrase": "another passphrase"}).text
        assert client.post("/unlock", phrase).location == "/login"


def test_serving_beyond_loopback_needs_tls(station):
    with pytest.raises(UsageError, match="TLS"):
        listening(station, "0.0.0.0", 0)


@pytest.fixture
def certificate(data):
    key, today = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=counter"), datetime.timedelta(1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(f"127.0.0.{last}")) for last in (1, 2)])
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, today - day, today + day)
    pem = serialization.Encoding.PEM
    (data / "tls.pem").write_bytes(
        unsigned.add_extension(names, False).sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    (data / "settings.toml").write_text("[server]\ncertificate = 'tls.pem'")
    with requests.Session() as session:
        session.trust_env, session.verify = False, str(data / "tls.pem")
        yield session


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"])
def test_it_serves_the_network_over_tls_and_its_own_screen_without(data, certificate, host):
    with switched_on(data) as station, serving(station, host) as url:
        response = certificate.get(f"{url}/setup")
        certificate.cookies.clear()
        screen = certificate.get(f"http://127.0.0.1:{url.rpartition(':')[2]}/setup")
    assert url.startswith("https") and "Secure" in response.headers["Set-Cookie"]
    assert "Strict-Transport-Security" in response.headers
    assert screen.ok and "Secure" not in screen.headers["Set-Cookie"]


def test_another_computer_gets_nothing_without_tls(data, certificate, monkeypatch):
    monkeypatch.setattr("webui.tls.is_loopback", lambda address: False)
    with switched_on(data) as station, serving(station) as url:
        refused = certificate.get(f"{url.replace('https', 'http')}/setup")
        assert refused.status_code == 400 and "only HTTPS" in refused.text
        assert certificate.get(f"{url}/setup").ok


def test_silent_connections_hold_up_no_tls_client(data, certificate):
    with switched_on(data) as station, serving(station) as url:
        silent = [socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) for _ in range(40)]
        silent[0].sendall(b"\x16")  # This one stops in the middle of its handshake.
        assert certificate.get(f"{url}/setup", timeout=20).ok
        for each in silent:
            each.close()


def test_an_administrator_pairs_and_carries_the_roster_by_stick(app, tmp_path):
    client, stick = Client(app), tmp_path / "media/stick"
    client.sign_in("administrator")
    with vault.create(tmp_path / "other") as other:
        (stick / "other.device").write_bytes(pairing.identity(other, "Harbour"))
        fingerprint = pairing.this_device(other).fingerprint
    pair = {"action": "pair", "file": str(stick / "other.device")}
    assert client.post("/admin/roster", pair | {"fingerprint": "0" * 32}).status_code == 422
    for fields in (pair | {"fingerprint": fingerprint.upper()}, {"action": "identity"}, {"action": "export"}):
        assert client.post("/admin/roster", fields).status_code == 303
    client.post("/admin/roster", {"action": "import", "file": str(next(stick.glob("*.roster")))})
    page = client.http.get("/admin/roster").text
    assert "Harbour" in page and "Imported. People: 0." in page and len(list(stick.glob("*.device"))) == 2
