"""Making backups, and restoring one from a USB stick."""

from datetime import UTC, datetime
from pathlib import Path

from flask import Blueprint, abort, g, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from appliance.disk import draft_folder
from appliance.store import backup, backup_schedule, keys, vault
from appliance.store.database import Conflict
from appliance.system import media
from scanner.errors import UsageError
from webui import sessions
from webui.language import _
from webui.pages import access, forms
from webui.protection import at_the_device, service, station
from webui.sessions import ANYONE, entrance, needs, throttle

pages = Blueprint("backups", __name__)
AT_THE_SCREEN = "screen:restore"


@pages.get("/admin/backups")
@needs("administrator")
def overview() -> str:
    store, settings = service().store, station().settings.backup
    with store.reading() as db:
        check = backup_schedule.check(db, settings)
    has_stick = bool(backup_schedule.chosen_folders(store))
    return render_template("admin/backups.html", check=check, schedule=settings, has_stick=has_stick)


@pages.post("/admin/backup")
@needs("administrator", queued=True)
def back_up() -> ResponseReturnValue:
    name = f"samehand-{datetime.now(UTC):%Y%m%d-%H%M%S}.backup"
    store = service().store
    if "schedule" in request.form:
        backup_schedule.choose_stick(store, g.user.name, station().settings.backup)
        return forms.done(_("This stick now takes the scheduled backups. The first is on it."), "backups.overview")
    if "stick" in request.form:
        backup.back_up(store, g.user.name, media.stick_to_write() / name)
        return forms.done(_("Saved on the USB stick as {name}.", name=name), "backups.overview")
    with draft_folder(station().data) as folder:
        backup.back_up(store, g.user.name, folder / name)
        return send_file((folder / name).open("rb"), download_name=name, as_attachment=True)


def _on_sticks() -> list[Path]:
    """List the backups on all sticks, newest first."""
    found = [path for stick in media.sticks() for path in media.backups_on(stick)]
    return sorted(found, key=lambda path: (path.stat().st_mtime, path), reverse=True)


def _is_administrator() -> bool:
    return bool(g.user and g.user.may("administrator"))


def _is_open_to_anyone() -> bool:
    """Where nobody can sign in, whoever is at the device may restore: on a new one, or over a damaged store."""
    return at_the_device() and (access.is_store_damaged() or access.is_new_device())


def _typed_secrets() -> list[keys.Secret]:
    """The one field takes either secret. The recovery code comes first, as it is the quicker to try."""
    typed = request.form.get("secret", "")
    return [keys.recovery_code(typed), keys.passphrase(typed)] if typed else []


def _opened() -> backup.Opened:
    path = {str(path): path for path in _on_sticks()}.get(request.form["file"]) or abort(404)
    guessing_at = f"restore {path}"
    if typed := _typed_secrets():
        throttle().guess(guessing_at)
    key_in_use = service().store.key if station().unlocked else None
    opened = backup.open_backup(path, station().data, [*vault.keys_at_hand(), *typed], key_in_use)
    is_own = backup.is_of_this_device(opened, station().data)
    if not (is_own or _is_administrator() or access.is_new_device()) and backup.has_keys(station().data):
        raise Conflict("That backup was not made from this device's store. Choose one that was.")
    throttle().forgive(guessing_at)
    return opened


def _restore(opened: backup.Opened) -> ResponseReturnValue:
    guard = access.new_guard() if opened.by_recovery_code else None
    actor = g.user.name if g.user else AT_THE_SCREEN
    with station().store_closed():
        if backup.lacks_only_keys(opened, station().data):
            restored = backup.restore_keys(opened, station().data, actor, guard)
        else:
            restored = backup.restore_opened(opened, station().data, actor, guard, replace=True)
        station().adopt(vault.open_with(station().data, opened.key))
    sessions.sign_out()
    g.user = None
    return render_template("admin/restored.html", restored=restored, onward=url_for(entrance()))


@pages.route("/restore", methods=["GET", "POST"])
@needs(ANYONE)
def restore() -> ResponseReturnValue:
    with access.one_at_a_time:
        if not (_is_administrator() or _is_open_to_anyone()):
            return abort(403) if g.user else forms.go(url_for(entrance()))
        if request.method == "GET":
            return render_template(
                "admin/restore.html", files=_on_sticks(), opened=None, is_damaged=access.is_store_damaged()
            )
        if "file" not in request.form:
            raise UsageError("No file was chosen. Choose one.")
        opened = _opened()
        # The button carries the name of the backup that was shown, so no other can be restored unseen.
        if request.form.get("restore") == str(opened.path):
            return _restore(opened)
        return render_template(
            "admin/restore.html",
            files=_on_sticks(),
            opened=opened,
            is_damaged=False,
            contents=backup.contents(opened),
            lacks_only_keys=backup.lacks_only_keys(opened, station().data),
            is_own=backup.is_of_this_device(opened, station().data),
            asks_for_guard=opened.by_recovery_code and access.chooses_guard(),
            replaces_store=not access.is_new_device(),
        )
