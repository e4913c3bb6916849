"""First-run set-up, unlocking, signing in and out, and recovery."""

import threading

from flask import Blueprint, abort, current_app, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from appliance.settings import key_file
from appliance.store import keys, users, vault
from appliance.store.database import Store, StoreDamaged
from appliance.store.words import MAX_NAME, same_name
from scanner.errors import UsageError
from webui import sessions
from webui.language import LANGUAGES, _
from webui.pages import forms
from webui.protection import at_the_device, service, station
from webui.sessions import ANYONE, entrance, needs, throttle

pages = Blueprint("access", __name__)
one_at_a_time = threading.Lock()
"""Set-up and restore each decide who owns the device, so they take turns."""
GUESSES_PER_ADDRESS = 20


def _elsewhere() -> ResponseReturnValue | None:
    """Where to go if the appliance is not at this step."""
    return forms.go(url_for(entrance())) if entrance() != request.endpoint else None


def _only_at_the_device() -> None:
    if not at_the_device():
        abort(403)


def new_password() -> str:
    if request.form["password"] != request.form["again"]:
        raise UsageError("The two entries differ. Type them again.")
    return users.hashed(request.form["password"])


def new_guard() -> keys.Secret:
    if named := key_file():
        return keys.ensure_key_file(named)
    if forms.choice("guard", "stick", "passphrase") == "stick":
        return vault.key_on_stick()
    if request.form["passphrase"] != request.form["passphrase_again"]:
        raise UsageError("The two entries differ. Type them again.")
    return keys.new_passphrase(request.form["passphrase"])


def chooses_guard() -> bool:
    """Tell whether the user chooses between a USB key and a passphrase. A workstation has its key file."""
    return not key_file()


def _asks_for_guard() -> bool:
    return not station().unlocked and chooses_guard()


def _store_in_use() -> Store | None:
    return service().store if station().unlocked else None


def note_damage() -> None:
    """Remember that a request has met damage, for as long as the same store is open, or none is."""
    current_app.extensions["damaged_stores"] = [_store_in_use()]


def is_store_damaged() -> bool:
    fails_to_open = not station().unlocked and isinstance(station().lock_reason, StoreDamaged)
    return fails_to_open or _store_in_use() in current_app.extensions.get("damaged_stores", [])


def is_new_device() -> bool:
    """Tell whether there is nothing here yet that anyone owns."""
    if not station().unlocked:
        return not vault.exists(station().data)
    if is_store_damaged():
        return False
    with service().store.reading() as db:
        return users.is_unclaimed(db)


def _checked_recovery_code() -> keys.Secret:
    code = keys.recovery_code(request.form.get("code", ""))
    throttle().guess("recover")
    vault.keys_of(station().data).unlock(code)
    throttle().forgive("recover")
    return code


def _sign_in(name: str) -> None:
    with service().store.reading() as db:
        sessions.sign_in(users.named(db, name))


@pages.route("/setup", methods=["GET", "POST"])
@needs(ANYONE)
def setup() -> ResponseReturnValue:
    with one_at_a_time:
        if elsewhere := _elsewhere():
            return elsewhere
        if not at_the_device():
            return render_template("failure.html", message=_("Set-up can be done only at the device itself.")), 403
        if request.method == "GET":
            return render_template("access/setup.html", asks_for_guard=_asks_for_guard(), is_new=is_new_device())
        name, password_hash = users.checked_name(request.form["name"]), new_password()
        if not is_new_device():
            if not request.form.get("code", "").strip():
                raise UsageError("This store already holds data. Open this page again, and give its recovery code.")
            _checked_recovery_code()
        if not station().unlocked:
            station().adopt(vault.create(station().data, new_guard()))
        code = vault.issue_recovery_code(service().store, name)
        with service().store.writing() as db:
            users.add(db, name, name, "administrator", password_hash)
    _sign_in(name)
    return render_template("access/secret.html", secret=code, sort="code", onward=url_for("kiosk.counter"))


@pages.route("/unlock", methods=["GET", "POST"])
@needs(ANYONE)
def unlock() -> ResponseReturnValue:
    if elsewhere := _elsewhere():
        return elsewhere
    if request.method == "GET":
        if isinstance(reason := station().lock_reason, StoreDamaged):
            raise reason.with_traceback(None)
        return render_template("access/unlock.html", passphrase="passphrase" in vault.keys_of(station().data).slots)
    throttle().guess(f"unlock {at_the_device()}")
    station().adopt(vault.unlock(station().data, keys.passphrase(request.form["passphrase"])))
    return forms.go(url_for(entrance()))


@pages.route("/recover", methods=["GET", "POST"])
@needs(ANYONE)
def recover() -> ResponseReturnValue:
    _only_at_the_device()
    if entrance() == "access.setup":
        return forms.go(url_for("access.setup"))
    if request.method == "GET":
        return render_template("access/recover.html", asks_for_guard=_asks_for_guard(), unknown=None)
    name, password_hash = users.checked_name(request.form["name"]), new_password()
    code = _checked_recovery_code()
    if not station().unlocked:
        guard = new_guard()
        station().adopt(vault.unlock(station().data, code))
        vault.guard_with(service().store, guard, "recovery:code")
    with service().store.writing() as db:
        # The button that agrees carries the name that was asked about, so it agrees to no other.
        if not users.find(db, name) and request.form.get("create") != name:
            names = [each.name for each in users.everyone(db) if each.may("administrator")]
            return render_template("access/recover.html", asks_for_guard=False, unknown=name, administrators=names)
        users.reinstate(db, name, password_hash)
    throttle().forgive(_guessing_at(name))
    _sign_in(name)
    return forms.done(_("Access is restored."), "kiosk.counter")


def _guessing_at(name: str) -> str:
    """Guesses from the network are counted apart, so they cannot lock out the clerk at the device."""
    return f"login {at_the_device()} {same_name(name[:MAX_NAME])}"


def _authenticate(name: str, password: str) -> users.User:
    address = f"address {request.remote_addr}"
    throttle().guess(address, GUESSES_PER_ADDRESS)
    throttle().guess(_guessing_at(name))
    if not (user := users.authenticate(service().store, name, password)):
        raise UsageError("The name or the password is wrong. Try again.")
    throttle().forgive(address)
    throttle().forgive(_guessing_at(name))
    return user


@pages.route("/login", methods=["GET", "POST"])
@needs(ANYONE)
def login() -> ResponseReturnValue:
    if elsewhere := _elsewhere():
        return elsewhere
    if request.method == "GET":
        return render_template("access/login.html", local=at_the_device())
    user = _authenticate(request.form["name"], request.form["password"])
    sessions.sign_in(user)
    return forms.done("", "desk.queue" if user.role == "examiner" else "kiosk.counter")


@pages.post("/logout")
@needs(ANYONE)
def logout() -> ResponseReturnValue:
    if g.user and (visit := station().counter.visit).clerk == g.user.name:
        station().counter.clear(visit)
    sessions.sign_out()
    return forms.done("", entrance())


@pages.route("/account", methods=["GET", "POST"])
@needs("clerk")
def account() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("access/account.html")
    _authenticate(g.user.name, request.form["current"])
    password_hash = new_password()
    with service().store.writing() as db:
        users.change(db, g.user.name, g.user.name, password_hash=password_hash)
    _sign_in(g.user.name)
    return forms.done(_("Saved."), "access.account")


@pages.post("/language")
@needs(ANYONE)
def switch_language() -> ResponseReturnValue:
    session["language"] = forms.choice("language", *LANGUAGES)
    return "", 204, {"X-Location": ""}


@pages.post("/stay")
@needs("clerk")
def stay() -> ResponseReturnValue:
    """Someone is touching the page."""
    if "counter" in request.form and station().counter.visit.clerk in (None, g.user.name):
        station().counter.restart_clear_timer()
    return "", 204


@pages.get("/")
@needs("clerk")
def home() -> ResponseReturnValue:
    return redirect(url_for("kiosk.counter"))
