"""The administrator's pages for the device itself: its clock, scanner, settings, updates and power."""

from datetime import UTC, datetime

from flask import Blueprint, abort, g, render_template, request
from flask.typing import ResponseReturnValue

from appliance import hardware
from appliance.amounts import in_ascii_digits
from appliance.samples import Original
from appliance.settings import Settings, load_settings, text_of
from appliance.store import audit, retention_clock
from appliance.system import checks, clock, updates
from appliance.system.certificate import load_certificate
from appliance.work import jobs
from scanner.errors import ScannerFault, UsageError
from webui import settings_form
from webui.language import _
from webui.pages import forms
from webui.protection import service, station
from webui.sessions import needs

pages = Blueprint("device", __name__, url_prefix="/admin")
TEST_PIXELS = 600


def time_before_jump() -> datetime | None:
    """Return the last time that was believed, if retention is being held because of a jump since."""
    if not station().settings.retention.is_on:
        return None
    with service().store.reading() as db:
        return retention_clock.time_before_jump(db, datetime.now(UTC))


@pages.get("/device")
@needs("administrator")
def overview() -> str:
    zone = clock.time_zone()
    return render_template(
        "admin/device.html",
        now=datetime.now().astimezone(),
        trusted=clock.is_trusted(station().data),
        before_jump=time_before_jump(),
        zone=zone,
        zones={name: name.replace("_", " ") for name in sorted({zone, *clock.time_zones()})},
        bundles=updates.offered(),
        outcome=updates.last_outcome(),
    )


@pages.post("/clock")
@needs("administrator")
def set_clock() -> ResponseReturnValue:
    try:
        when = datetime.fromisoformat(in_ascii_digits(request.form["when"])).astimezone()
    except (ValueError, OverflowError):
        raise UsageError("The time is not valid. Give it as 2030-12-31 23:59.") from None
    clock.set_clock(when, station().data)
    with service().store.writing() as db:
        audit.record(db, g.user.name, "clock.set", to=when.isoformat())
    return forms.done(_("Saved."), "device.overview")


@pages.post("/clock/confirm")
@needs("administrator")
def confirm_time() -> ResponseReturnValue:
    with service().store.writing() as db:
        retention_clock.confirm(db, g.user.name)
    return forms.done(_("The time is confirmed, and retention goes on within the hour."), "device.overview")


@pages.post("/clock/zone")
@needs("administrator")
def set_time_zone() -> ResponseReturnValue:
    clock.set_time_zone(zone := request.form["zone"])
    with service().store.writing() as db:
        audit.record(db, g.user.name, "clock.zone", zone=zone)
    return forms.done(_("Saved."), "device.overview")


@pages.get("/scanner")
@needs("administrator")
def scanners() -> str:
    """This is apart from the page, because looking for scanners takes seconds."""
    found, fault = [], None
    try:
        with station().scanner_reserved():
            found = hardware.working_scanners(station().settings)
    except ScannerFault as error:
        fault = error
    chosen = station().settings.scanner.device
    options = {"": _("The first that opens"), **{each.name: f"{each.label} ({each.name})" for each in found}}
    options |= {"none": _("No scanner")}
    options.setdefault(chosen, chosen)
    return render_template("admin/scanners.html", options=options, chosen=chosen, found=found, fault=fault)


def _saved_settings() -> Settings:
    """Start from the file, which may have been edited by hand since the service read it, unless it is unusable."""
    try:
        return load_settings(station().data)
    except UsageError:
        return station().settings


@pages.post("/scanner")
@needs("administrator")
def pick_scanner() -> ResponseReturnValue:
    picked = settings_form.with_typed(_saved_settings(), {"scanner.device": request.form["device"]})
    station().change_settings(g.user.name, text_of(picked))
    return forms.done(_("Saved."), "device.overview")


@pages.post("/scanner/test")
@needs("administrator", queued=True)
def try_scanner() -> str:
    if (name := request.form["device"]) == "none":
        raise UsageError("Choose a scanner to test.")
    with station().scanner_reserved():
        trial = hardware.try_scanner(station().settings, name)
    shown = station().workers.call(jobs.picture, [Original("test.png", trial.sheet.original)], 0, (), TEST_PIXELS)
    return render_template("admin/scanner_test.html", device=trial.device, shown=shown)


@pages.route("/settings", methods=["GET", "POST"])
@needs("administrator")
def settings() -> str:
    """Each section is a form that is answered in place, so saving one keeps what was typed in the others."""
    if request.method == "POST":
        typed = settings_form.with_typed(_saved_settings(), request.form)
        if any(name.startswith("server.") for name in request.form):
            load_certificate(station().data, typed.server)
        station().change_settings(g.user.name, text_of(typed))
    return render_template(
        "admin/settings.html",
        sections=settings_form.SECTIONS,
        fields=settings_form.form_fields(_saved_settings()),
        warnings=checks.lights_out_of_reach(station().data, station().settings),
        saved=request.form.get("section"),
    )


@pages.post("/update")
@needs("administrator")
def update() -> ResponseReturnValue:
    bundle = {str(path): path for path in updates.offered()}.get(request.form["bundle"]) or abort(404)
    with service().store.writing() as db:
        audit.record(db, g.user.name, "system.update", bundle=bundle.name)
    updates.request(bundle)
    return forms.done(_("The update has begun. The appliance restarts when it is done."), "device.overview")


@pages.post("/shutdown")
@needs("administrator")
def shut_down() -> ResponseReturnValue:
    station().shut_down(g.user.name)
    return forms.done(_("Shutting down. Wait until the screen is dark before you pull the plug."), "device.overview")
