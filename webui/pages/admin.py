"""The status page, and the administrator's pages for users, tokens and the audit log."""

from importlib.metadata import version

from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from appliance.amounts import in_ascii_digits
from appliance.days import span_of
from appliance.store import audit, backup_schedule, users, vault
from appliance.system import checks
from appliance.work import export, reporting
from models.manifest import model_version
from scanner.errors import UsageError
from webui.audit_wording import TOPICS, sentence
from webui.language import _
from webui.pages import forms
from webui.pages.access import new_password
from webui.pages.device import time_before_jump
from webui.protection import service, station
from webui.sessions import needs

pages = Blueprint("admin", __name__)
AUDIT_ROWS = 50
AUDIT_FILTERS = "who", "topic", "from", "to", "case", "person"
RETENTION_HELD = checks.Check(
    "retention", "warning", "The clock has jumped ahead, so nothing expires until an administrator confirms the time."
)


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
    with service().store.reading() as db:
        found.append(backup_schedule.check(db, station().settings.backup))
    if time_before_jump():
        found.append(RETENTION_HELD)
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
    return render_template("access/secret.html", secret=code, sort="code", onward=url_for("backups.overview"))


def _record_number(name: str) -> int | None:
    if not (figures := in_ascii_digits(request.args.get(name, ""))):
        return None
    if not figures.isdecimal() or len(figures) > 15:
        raise UsageError("A case or a person is given by its number. Type only figures.")
    return int(figures)


def _audit_filter() -> audit.Filter:
    topic, first, last = forms.choice("topic", "", *TOPICS), forms.day("from"), forms.day("to")
    return audit.Filter(
        actor=request.args.get("who", "").strip(),
        actions=TOPICS[topic].actions if topic else (),
        span=span_of(first, last) if first or last else None,
        case_id=_record_number("case"),
        person_id=_record_number("person"),
    )


@pages.get("/admin/audit")
@needs("administrator")
def audit_log() -> str:
    with service().store.reading() as db:
        entries = audit.search(db, _audit_filter(), AUDIT_ROWS + 1, forms.before())
    return render_template(
        "admin/audit.html",
        entries=entries,
        rows=AUDIT_ROWS,
        sentence=sentence,
        topics={"": _("Everything"), **{name: _(topic.label) for name, topic in TOPICS.items()}},
        given={name: request.args.get(name, "") for name in AUDIT_FILTERS},
    )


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
