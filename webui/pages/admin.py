"""The status page, and what only an administrator may do."""

import tempfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from flask import Blueprint, abort, g, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from appliance.settings import defaults_text, settings_text
from appliance.store import audit, backup, users, vault
from appliance.system import checks, clock, media, updates
from appliance.work import export, reporting
from models.manifest import model_version
from scanner.errors import UsageError
from webui.language import _
from webui.pages import forms
from webui.pages.access import new_password
from webui.protection import service, station
from webui.sessions import needs

pages = Blueprint("admin", __name__)
AUDIT_ROWS = 50


@pages.get("/status")
@needs("clerk")
def status() -> str:
    about = {
        "version": version("samehand"),
        "model": model_version(),
        "device": export.device_fingerprint(service().store),
    }
    return render_template("admin/status.html", **about)


def _self_test() -> checks.Check:
    if failure := station().failure:
        return checks.Check("self-test", "fault", failure.template, failure.values)
    if station().starting:
        return checks.Check("self-test", "warning", "Testing itself…")
    return checks.Check("self-test", "ok", "The specimens gave their known answers.")


@pages.get("/status/checks")
@needs("clerk")
def status_checks() -> str:
    """Apart from the page, because looking for a scanner takes seconds."""
    scanner = None if station().settings.scanner.device == "none" else station().scanner
    found = checks.run_checks(station().data, station().settings, scanner, station().panel.wired)
    return render_template("admin/checks.html", checks=[_self_test(), *found])


@pages.get("/admin/")
@needs("administrator")
def accounts() -> str:
    with service().store.reading() as db:
        return render_template("admin/accounts.html", users=users.everyone(db), tokens=users.tokens(db))


@pages.post("/admin/users")
@needs("administrator")
def change_user() -> ResponseReturnValue:
    action, name = forms.choice("action", "add", "change", "remove"), request.form["name"]
    password_hash = new_password() if action == "add" or request.form.get("password") else ""
    with service().store.writing() as db:
        if action == "add":
            users.add(db, g.user.name, name, request.form["role"], password_hash)
        elif action == "change":
            users.change(db, g.user.name, name, request.form["role"], password_hash)
        else:
            users.remove(db, g.user.name, name)
    return forms.done(_("Saved."), "admin.accounts")


@pages.post("/admin/tokens")
@needs("administrator")
def change_token() -> ResponseReturnValue:
    with service().store.writing() as db:
        if forms.choice("action", "add", "remove") == "remove":
            users.remove_token(db, g.user.name, request.form["name"])
            return forms.done(_("Saved."), "admin.accounts")
        token = users.add_token(db, g.user.name, request.form["name"], request.form["role"])
    return render_template("access/secret.html", secret=token, sort="token", onward=url_for("admin.accounts"))


@pages.post("/admin/recovery-code")
@needs("administrator")
def recovery_code() -> str:
    code = vault.issue_recovery_code(service().store, g.user.name)
    return render_template("access/secret.html", secret=code, sort="code", onward=url_for("admin.device"))


@pages.get("/admin/audit")
@needs("administrator")
def audit_log() -> str:
    with service().store.reading() as db:
        entries = audit.latest(db, AUDIT_ROWS + 1, forms.before())
    return render_template("admin/audit.html", entries=entries, rows=AUDIT_ROWS)


@pages.post("/admin/audit")
@needs("administrator", queued=True)
def audit_verify() -> ResponseReturnValue:
    with service().store.reading() as db:
        count, head = audit.verify(db)
    return forms.done(_("The log is whole. Entries: {count}. Head: {head}", count=count, head=head), "admin.audit_log")


@pages.get("/admin/audit.csv")
@needs("administrator")
def audit_list() -> ResponseReturnValue:
    return forms.spreadsheet(reporting.audit_rows(service().store), "audit.csv")


@pages.route("/admin/settings", methods=["GET", "POST"])
@needs("administrator")
def settings() -> ResponseReturnValue:
    if request.method == "GET":
        text = settings_text(station().data) or defaults_text()
        warnings = checks.lights_out_of_reach(station().data, station().settings)
        return render_template("admin/settings.html", text=text, warnings=warnings)
    station().change_settings(g.user.name, request.form["text"].replace("\r\n", "\n"))
    return forms.done(_("Saved."), "admin.settings")


@pages.get("/admin/device")
@needs("administrator")
def device() -> str:
    return render_template(
        "admin/device.html",
        now=datetime.now().astimezone(),
        trusted=clock.is_trusted(station().data),
        bundles=updates.offered(),
        outcome=updates.last_outcome(),
    )


@pages.post("/admin/backup")
@needs("administrator", queued=True)
def back_up() -> ResponseReturnValue:
    name = f"samehand-{datetime.now(UTC):%Y%m%d-%H%M%S}.backup"
    store = service().store
    if "stick" in request.form:
        # A backup beside its key would be as good as unencrypted.
        if not (free := [stick for stick in media.sticks() if not (stick / vault.STICK_KEY).exists()]):
            raise UsageError("Plug in a USB stick other than the one that holds the key.")
        backup.back_up(store, g.user.name, free[0] / name)
        return forms.done(_("Saved on the USB stick as {name}.", name=name), "admin.device")
    with tempfile.TemporaryDirectory(dir=station().data) as folder:
        backup.back_up(store, g.user.name, Path(folder, name))
        return send_file(Path(folder, name).open("rb"), download_name=name, as_attachment=True)


@pages.post("/admin/clock")
@needs("administrator")
def set_clock() -> ResponseReturnValue:
    try:
        when = datetime.fromisoformat(request.form["when"].strip()).astimezone()
    except (ValueError, OverflowError):
        raise UsageError("The time is not valid. Give it as 2030-12-31 23:59.") from None
    clock.set_clock(when, station().data)
    with service().store.writing() as db:
        audit.record(db, g.user.name, "clock.set", to=when.isoformat())
    return forms.done(_("Saved."), "admin.device")


@pages.post("/admin/update")
@needs("administrator")
def update() -> ResponseReturnValue:
    bundle = {str(path): path for path in updates.offered()}.get(request.form["bundle"]) or abort(404)
    with service().store.writing() as db:
        audit.record(db, g.user.name, "system.update", bundle=bundle.name)
    updates.request(bundle)
    return forms.done(_("The update has begun. The appliance restarts when it is done."), "admin.device")


@pages.post("/admin/shutdown")
@needs("administrator")
def shut_down() -> ResponseReturnValue:
    station().shut_down(g.user.name)
    return forms.done(_("Shutting down. Wait until the screen is dark before you pull the plug."), "admin.device")
