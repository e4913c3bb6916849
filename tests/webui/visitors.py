"""The appliance served on loopback with a user of each role, and a browser to visit it."""

import io
import re
import shutil
import threading
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np
import pypdfium2
import requests
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from appliance.station.station import Station
from appliance.store import users
from tests.appliance.rig import PATIENCE, outline_colours, running
from webui.language import translations
from webui.server import listening

PASSWORD = "correct horse battery"
KIOSK = {"viewport": {"width": 800, "height": 480}, "has_touch": True}
DESKTOP = {"viewport": {"width": 1366, "height": 850}}
WCAG_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], "resultTypes": ["violations"]}

password_hash = cache(users.hashed)


def add_users(store):
    """Each is named after their role. Returns a token for each role."""
    with store.writing() as db:
        for role in reversed(users.ROLES):
            users.add(db, "set-up", role, role, password_hash(PASSWORD))
        return {role: users.add_token(db, "set-up", role, role) for role in users.ROLES}


@dataclass
class Site:
    station: Station
    url: str
    tokens: dict

    def api(self, method, path, role="administrator", **options):
        with requests.Session() as session:
            session.trust_env = False
            headers = {"Authorization": f"Bearer {self.tokens[role]}"} if role else {}
            return session.request(method, f"{self.url}/api/v1{path}", headers=headers, timeout=PATIENCE, **options)


def text_of(pdf):
    return " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf))


def uploads(**fields):
    return [(field, (each.name, each.content)) for field, originals in fields.items() for each in originals]


@contextmanager
def serving(station, host="127.0.0.1"):
    servers = listening(station, host, 0)
    for server in servers:
        threading.Thread(target=server.serve, daemon=True).start()
    try:
        yield f"http{'s' if servers[0].tls else ''}://{host}:{servers[0].bind_addr[1]}"
    finally:
        station.counter.clear()
        for server in servers:
            server.stop()


@contextmanager
def served(data, settings=""):
    with running(data, settings) as station, serving(station) as url:
        yield Site(station, url, add_users(station.service.store))


class Browser:
    """Lends its windows to one visitor after another, as a new window costs several times as much as a new tab."""

    def __init__(self, chromium):
        self._chromium, self._idle = chromium, defaultdict(list)

    def _new_window(self, screen):
        window = self._chromium.new_context(**screen)
        window.new_page()  # This blank tab keeps it open.
        return window

    @contextmanager
    def tab(self, screen):
        """Open a tab that has no cookies, history or drafts."""
        idle = self._idle[repr(screen)]
        window = idle.pop() if idle else self._new_window(screen)
        with window.new_page() as page:
            yield page
        window.clear_cookies()
        idle.append(window)


@contextmanager
def chromium():
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield Browser(playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"]))


class Visitor:
    """Someone at a browser. They find each control by its words, in their own language."""

    def __init__(self, page, url, language):
        self.page, self.url, self.language = page, url, language
        self.page.set_default_timeout(1000 * PATIENCE)
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        self.page.on("console", lambda said: "Content Security Policy" in said.text and self.faults.append(said.text))
        self.page.on("response", lambda response: response.status == 500 and self.faults.append(response.url))
        self.page.on("request", lambda asked: asked.url.startswith((url, "data:")) or self.faults.append(asked.url))

    def say(self, english):
        return translations(self.language).gettext(english)

    def go(self, path):
        self.page.goto(self.url + path)

    def within(self, scope):
        return self.page.locator(scope or "body")

    def control(self, english, scope=None):
        named = {"name": self.say(english), "exact": True}
        return self.within(scope).get_by_role("button", **named).or_(self.within(scope).get_by_role("link", **named))

    def press(self, english, scope=None):
        self.control(english, scope).click()

    def follow(self, english, scope=None):
        """Press what leads to another page."""
        with self.page.expect_navigation():
            self.press(english, scope)

    def field(self, english, scope=None):
        return self.within(scope).get_by_label(re.compile(rf"^\s*{re.escape(self.say(english))}"))

    def sees(self, english, scope="main"):
        expect(self.page.locator(scope)).to_contain_text(self.say(english))

    def choose(self, selector, *originals):
        with self.page.expect_file_chooser() as chooser:
            self.page.click(selector)
        chooser.value.set_files([{"name": each.name, "mimeType": "", "buffer": each.content} for each in originals])

    def confirm(self):
        with self.page.expect_navigation():
            self.press("Yes, go on")

    def sign_in(self, name, password=PASSWORD):
        self.go("/login")
        if self.page.get_attribute("html", "lang") != self.language:
            with self.page.expect_navigation():
                self.page.click("[name=language]")
        self.field("User name").fill(name)
        self.field("Password").fill(password)
        self.follow("Sign in")

    def get_session(self, name):
        """Send what `sign_in` would, without drawing its pages."""
        login = self.page.request.get(f"{self.url}/login").text()
        form = {"csrf": re.search('name="csrf" value="(.+?)"', login)[1]}
        self.page.request.post(f"{self.url}/language", form=form | {"language": self.language})
        form |= {"name": name, "password": PASSWORD}
        assert self.page.request.post(f"{self.url}/login", form=form, max_redirects=0).status == 303

    def drag_box(self, x, y, width, height):
        """In shares of the page."""
        self.page.locator(".canvas").scroll_into_view_if_needed()
        image = self.page.locator(".canvas image").bounding_box()
        self.page.mouse.move(image["x"] + x * image["width"], image["y"] + y * image["height"])
        self.page.mouse.down()
        self.page.mouse.move(image["x"] + (x + width) * image["width"], image["y"] + (y + height) * image["height"])
        self.page.mouse.up()

    def sees_pictures(self, selector, count):
        expect(self.page.locator(selector)).to_have_count(count)
        for picture in self.page.locator(selector).all():
            assert picture.evaluate("picture => picture.decode().then(() => picture.naturalWidth)") > 20

    def outlines_in(self, selector):
        """Which kinds of outline the browser is given in a picture."""
        return outline_colours(self.pixels_of(selector))

    def pixels_of(self, selector):
        address = self.page.locator(selector).evaluate("picture => picture.src")
        return np.asarray(Image.open(io.BytesIO(self.page.request.get(address).body())).convert("RGB"), int)

    def check_page(self, fits=False):
        """WCAG AA as far as axe can tell, no sideways scrolling and, if it `fits`, none at all."""
        found = Axe().run(self.page, options=WCAG_AA).response["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
        beyond = self.page.evaluate(
            "[document.documentElement.scrollWidth - innerWidth, document.documentElement.scrollHeight - innerHeight]"
        )
        assert beyond[0] <= 0 and (beyond[1] <= 0 or not fits)
        assert self.page.get_attribute("html", "dir") == ("rtl" if self.language == "ar" else "ltr")


@contextmanager
def visiting(browser, url, role=None, language="en", screen=KIOSK, at=None):
    """Someone with a role is signed in, and begins `at` a page or else where signing in leads."""
    with browser.tab(screen) as page:
        visitor = Visitor(page, url, language)
        if role:
            visitor.get_session(role)
            visitor.go(at or ("/desk/" if role == "examiner" else "/kiosk/"))
        yield visitor
        assert visitor.faults == []
