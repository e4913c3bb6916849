"""Who is signed in, what they may open, and how often a secret may be guessed."""

import hmac
import math
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from flask import (
    Flask,
    Request,
    Response,
    abort,
    after_this_request,
    current_app,
    g,
    redirect,
    request,
    session,
    url_for,
)
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue

from appliance.store import users, vault
from scanner.errors import SamehandError, UsageError
from webui.language import LANGUAGES
from webui.protection import MAX_UPLOAD_BYTES, admitted_to, station

View = TypeVar("View", bound=Callable[..., Any])

ANYONE = "anyone"
FREE_GUESSES = 5
FIRST_WAIT_SECONDS = 15
LONGEST_WAIT_SECONDS = 900
MAX_THROTTLED = 10_000
REPLIES_KEPT = 8


class Throttled(SamehandError):
    """Too many wrong guesses."""


class Throttle:
    """Each guess counts as wrong until it is forgiven, so guessing in parallel gains nothing."""

    def __init__(self) -> None:
        self._guesses: dict[str, tuple[int, float]] = {}
        self._lock = threading.Lock()

    def guess(self, key: str, free: int = FREE_GUESSES) -> None:
        with self._lock:
            count, last = self._guesses.get(key, (0, 0.0))
            if count >= free:
                pause = min(FIRST_WAIT_SECONDS << min(count - free, 10), LONGEST_WAIT_SECONDS)
                if (left := last + pause - time.monotonic()) > 0:
                    raise Throttled("Too many wrong tries. Wait {seconds} seconds.", seconds=math.ceil(left))
            if len(self._guesses) >= MAX_THROTTLED:
                del self._guesses[min(self._guesses, key=self._guesses.__getitem__)]
            self._guesses[key] = count + 1, time.monotonic()

    def forgive(self, key: str) -> None:
        with self._lock:
            self._guesses.pop(key, None)


class Reply(NamedTuple):
    content: bytes
    status: int
    headers: list[tuple[str, str]]


@dataclass
class Login:
    user: users.User
    active: float
    held: dict[str, Any] = field(default_factory=dict)
    """This is work in hand, such as a signature card that has been read. It goes with the session."""
    replies: dict[str, Future[Reply]] = field(default_factory=dict)
    """These are the replies to the latest forms, by the names that the page gave its requests."""


class Cookies(SecureCookieSessionInterface):
    """A cookie is marked as secure where it was set over TLS, since the device's own screen has none."""

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """A restart changes the key. An older cookie then keeps its language and its forms' token, and no sign-in."""
        opened, serializer = super().open_session(app, request), self.get_signing_serializer(app)
        if (
            opened is not None
            and not opened
            and serializer
            and (cookie := request.cookies.get(self.get_cookie_name(app)))
        ):
            with suppress(ValueError, TypeError, AttributeError):
                unsigned = serializer.loads_unsafe(cookie)[1]
                if isinstance(unsigned.get("csrf"), str):
                    opened["csrf"] = unsigned["csrf"]
                if unsigned.get("language") in LANGUAGES:
                    opened["language"] = unsigned["language"]
        return opened


def _logins() -> dict[str, Login]:
    """On the server, so that signing out or timing out ends a session even if its cookie was copied."""
    return current_app.extensions.setdefault("logins", {})


def held() -> dict[str, Any]:
    return _logins()[session["login"]].held


def throttle() -> Throttle:
    return current_app.extensions.setdefault("throttle", Throttle())


def _idle(login: Login) -> bool:
    return time.monotonic() - login.active > 60 * station().settings.server.idle_minutes


def sign_out() -> None:
    _logins().pop(session.pop("login", ""), None)
    session.pop("csrf", None)


def sign_in(user: users.User) -> None:
    sign_out()
    for token, login in list(_logins().items()):
        if _idle(login):
            _logins().pop(token, None)
    session["login"] = secrets.token_urlsafe()
    _logins()[session["login"]] = Login(user, time.monotonic())


def _signed_in(passive: bool) -> users.User | None:
    login = _logins().get(session.get("login", ""))
    if not login or _idle(login):
        return None
    with station().service.store.reading() as db:
        user = users.find(db, login.user.name)
    if not user or user.password != login.user.password:
        return None
    if not passive:
        login.active = time.monotonic()
    return user


def csrf_token() -> str:
    if "csrf" not in session:
        session["csrf"] = secrets.token_urlsafe()
    return session["csrf"]


@dataclass(frozen=True)
class Rule:
    role: str
    passive: bool = False
    """The page asks for this by itself, so it does not put off the idle timeout."""
    uploads: bool = False
    queued: bool = False


def needs(role: str, passive: bool = False, uploads: bool = False, queued: bool = False) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.rule = Rule(role, passive, uploads, queued)  # type: ignore[attr-defined]
        return view

    return mark


def entrance() -> str:
    """The endpoint at which someone who is not signed in begins."""
    if not station().unlocked:
        return "access.unlock" if vault.exists(station().data) else "access.setup"
    with station().service.store.reading() as db:
        return "access.login" if users.has_administrator(db) else "access.setup"


def _earlier_reply() -> Response | None:
    """If this form is being sent again because its reply was lost, return that reply, so that nothing is done twice."""
    if not (g.user and (name := request.headers.get("X-Request"))):
        return None
    replies, ours = _logins()[session["login"]].replies, Future[Reply]()
    if (first := replies.setdefault(name, ours)) is not ours:
        return Response(*first.result())
    for old in list(replies)[:-REPLIES_KEPT]:
        replies.pop(old, None)

    @after_this_request
    def keep(response: Response) -> Response:
        response.direct_passthrough = False
        ours.set_result(Reply(response.get_data(), response.status_code, list(response.headers)))
        return response

    return None


def guard() -> ResponseReturnValue | None:
    """Runs before every page. A view without a rule fails, so none is open by mistake."""
    if request.endpoint in (None, "static"):
        return None
    rule: Rule = current_app.view_functions[request.endpoint].rule  # type: ignore[union-attr]
    g.user = _signed_in(rule.passive)
    if rule.role != ANYONE:
        if not g.user:
            return ("", 401) if "X-Fragment" in request.headers else redirect(url_for(entrance()), 303)
        if not g.user.may(rule.role):
            abort(403)
    if rule.uploads:
        request.max_content_length = MAX_UPLOAD_BYTES
    if rule.queued or rule.uploads:
        admission = station().admission if rule.queued else station().counter_admission
        g.held.enter_context(admitted_to(admission))
    if request.method == "POST":
        foreign = request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none")
        if foreign or not hmac.compare_digest(request.form.get("csrf", "").encode(), csrf_token().encode()):
            raise UsageError("This page had expired, so nothing was done. Try again.")
        return _earlier_reply()
    return None
