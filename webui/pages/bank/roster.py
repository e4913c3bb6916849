"""Pairing devices and carrying the roster, by USB stick, on an appliance that has no shell."""

from datetime import UTC, datetime
from pathlib import Path

from flask import Blueprint, abort, flash, g, render_template, request
from flask.typing import ResponseReturnValue

from appliance.bank import pairing
from appliance.bank.roster_export import export_roster
from appliance.bank.roster_import import import_roster
from appliance.samples import Original
from appliance.store.bank import devices
from appliance.system import media
from webui.language import _
from webui.pages import forms
from webui.protection import service, station
from webui.sessions import needs

pages = Blueprint("roster", __name__, url_prefix="/admin/roster")


def _on_sticks(suffix: str) -> list[Path]:
    return sorted(path for stick in media.sticks() for path in stick.glob(f"*.{suffix}") if path.is_file())


def _chosen(suffix: str) -> Path:
    return {str(path): path for path in _on_sticks(suffix)}.get(request.form["file"]) or abort(404)


def _fingerprint() -> str:
    return pairing.this_device(service().store).fingerprint


@pages.get("")
@needs("administrator")
def overview() -> str:
    with service().store.reading() as db:
        paired = devices.paired(db)
    files = {"identities": _on_sticks("device"), "rosters": _on_sticks("roster")}
    return render_template("bank/roster.html", fingerprint=_fingerprint(), paired=paired, **files)


def _save_identity() -> str:
    identity = pairing.identity(service().store, station().settings.counter.site)
    saved = media.save_to_stick(f"samehand-{_fingerprint()[:8]}.device", identity)
    return _("Saved on the USB stick as {name}.", name=saved.name)


def _pair() -> str:
    pairing.pair(service().store, g.user.name, Original.read(_chosen("device")).content, request.form["fingerprint"])
    return _("Paired. The other device must be paired with this one too.")


def _unpair() -> str:
    with service().store.writing() as db:
        devices.remove(db, g.user.name, request.form["fingerprint"])
    return _("Saved.")


def _export() -> str:
    path = media.stick_to_write() / f"samehand-{_fingerprint()[:8]}-{datetime.now(UTC):%Y%m%d-%H%M%S}.roster"
    export_roster(service().store, g.user.name, path)
    return _("Saved on the USB stick as {name}.", name=path.name)


def _import() -> str:
    merged = import_roster(service().store, g.user.name, _chosen("roster"))
    station().counter.forget_erased()
    if left_out := len(merged.conflicts):
        message = _("People left out, because their reference has another name here: {count}", count=left_out)
        flash(message, "warn")
    counts = {name: merged.counts[name] for name in ("people", "samples", "accounts", "erasures")}
    return _("Imported. People: {people}. Samples: {samples}. Accounts: {accounts}. Erasures: {erasures}.", **counts)


@pages.post("")
@needs("administrator", queued=True)
def act() -> ResponseReturnValue:
    actions = {"pair": _pair, "identity": _save_identity, "unpair": _unpair, "export": _export, "import": _import}
    return forms.done(actions[forms.choice("action", *actions)](), "roster.overview")
