"""The health of the device, for `doctor` and the status page."""

import os
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from appliance import site_calibration
from appliance.settings import Settings, is_packaged
from appliance.system import clock, host, selftest, swap
from appliance.system.certificate import UnusableCertificate, load_certificate
from models.evidence.light import Light
from models.manifest import Manifest, model_version
from models.runtime import is_trained
from models.systems import trained_families
from scanner.devices import Scanner
from scanner.devices.faults import Busy, NoScanner
from scanner.errors import SamehandError

LOW_DISK_MB, FULL_DISK_MB = 1000, 100
WARM_CELSIUS, HOT_CELSIUS = 75, 85
"""A Pi starts to slow itself down at 80."""
THERMOMETER = "/sys/class/thermal/thermal_zone0/temp"
SYSTEM_REVISION = 2
"""Counts the changes to the Debian package's units and dependencies, which an update bundle cannot bring."""
SYSTEM_REVISION_FILE = "/usr/share/samehand/system-revision"
"""The installed package's revision. The first has no such file."""


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "warning", "fault"]
    template: str
    values: Mapping[str, object] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.template.format(**self.values)


OUT_OF_REACH = {
    Light.GREEN: Check(
        "green light", "warning", "With light_threshold = {threshold}, no ratio can light green for: {conditions}."
    ),
    Light.RED: Check(
        "red light", "warning", "With light_threshold = {threshold}, no ratio can light red for: {conditions}."
    ),
}


def run_checks(data: Path, settings: Settings, scanner: Scanner | None, panel_wired: bool) -> list[Check]:
    """Those that are quick enough for a web page."""
    return [
        _scanner(scanner),
        _panel(panel_wired),
        _disk(data),
        _temperature(),
        _clock(data),
        *([_package(), _swap()] if is_packaged() else []),
        *([_tls(data, settings)] if settings.server.certificate else []),
        _weights(),
        _calibration(data),
        *lights_out_of_reach(data, settings),
    ]


def _scanner(scanner: Scanner | None) -> Check:
    if scanner is None:
        return Check("scanner", "warning", "No scanner is in use. Files can be uploaded.")
    try:
        return Check("scanner", "ok", "Found {model}.", {"model": scanner.find()})
    except SamehandError as error:
        state: Literal["warning", "fault"] = "warning" if isinstance(error, NoScanner | Busy) else "fault"
        return Check("scanner", state, error.template, error.values)


def _panel(wired: bool) -> Check:
    if wired:
        return Check("panel", "ok", "The lamps and buttons have their GPIO pins.")
    return Check("panel", "warning", "No GPIO pins can be used, so the panel is drawn on the screen.")


def _disk(data: Path) -> Check:
    folder = next(path for path in (data.absolute(), *data.absolute().parents) if path.exists())
    if not os.access(folder, os.W_OK):
        return Check("disk", "fault", "{path} cannot be written. Check the card and the rights.", {"path": str(folder)})
    free = shutil.disk_usage(folder).free // 10**6
    if free >= LOW_DISK_MB:
        gigabytes = f"{free / 1000:.1f}"
        return Check("disk", "ok", "{free} GB are free.", {"free": gigabytes})
    state: Literal["warning", "fault"] = "warning" if free >= FULL_DISK_MB else "fault"
    return Check("disk", state, "Only {free} MB are free. Shorten the retention or fit a larger card.", {"free": free})


def _temperature() -> Check:
    try:
        degrees = {"degrees": round(int(host.read(THERMOMETER)) / 1000)}
    except ValueError:
        return Check("temperature", "ok", "This computer reports no temperature.")
    if degrees["degrees"] < WARM_CELSIUS:
        return Check("temperature", "ok", "The processor is at {degrees} °C.", degrees)
    state: Literal["warning", "fault"] = "warning" if degrees["degrees"] < HOT_CELSIUS else "fault"
    return Check("temperature", state, "The processor is at {degrees} °C. Clear the vents or fit a fan.", degrees)


def _clock(data: Path) -> Check:
    now = {"now": datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")}
    if clock.is_trusted(data):
        return Check("clock", "ok", "It is {now}.", now)
    return Check("clock", "warning", "The clock says {now} and may be wrong. Set it, because reports are dated.", now)


def _package() -> Check:
    if int(host.read(SYSTEM_REVISION_FILE) or 1) >= SYSTEM_REVISION:
        return Check("package", "ok", "The Debian package has every fix that this release needs.")
    return Check(
        "package",
        "warning",
        "The Debian package is older than this release, and an update cannot bring its fixes: scans can reach the card"
        " through swap and temporary files, and the clock may not be kept. Install the new .deb.",
    )


def _swap() -> Check:
    if areas := swap.exposed_areas():
        return Check(
            "swap",
            "warning",
            "Scans can reach the card through swap: {areas}. Install the newest .deb if need be, and restart.",
            {"areas": ", ".join(areas)},
        )
    return Check("swap", "ok", "No scan can reach the card through swap.")


def _tls(data: Path, settings: Settings) -> Check:
    try:
        load_certificate(data, settings.server)
    except UnusableCertificate as error:
        return Check("tls", "fault", error.template, error.values)
    return Check("tls", "ok", "The certificate and its key can be used.")


def _weights() -> Check:
    try:
        selftest.check_weights()
    except SamehandError as error:
        return Check("weights", "fault", error.template, error.values)
    about = {"model": model_version(), "count": len(Manifest.of_folder().checksums)}
    if selftest.record():
        return Check("weights", "ok", "The {count} files of model {model} match their checksums.", about)
    return Check("weights", "warning", "Model {model} has no known answers to be tested against. Record them.", about)


def _calibration(data: Path) -> Check:
    try:
        if site_calibration.current(data):
            return Check("calibration", "ok", "This site's own calibration is in use.")
    except SamehandError as error:
        return Check("calibration", "fault", error.template, error.values)
    if site_calibration.history(data):
        return Check("calibration", "warning", "This site's calibration is for an earlier model. Calibrate again.")
    return Check("calibration", "ok", "The shipped calibration is in use.")


def lights_out_of_reach(data: Path, settings: Settings) -> list[Check]:
    """Warn of each light that no ratio can reach in some condition, as its bound there is short of the threshold."""
    try:
        selftest.check_weights()
        policy = site_calibration.policy(data, settings)
    except SamehandError:
        return []  # The checks of the weights and of the calibration report this.
    unreachable = policy.out_of_reach(trained_families())
    values = {
        light: {"threshold": f"{policy.light_threshold:g}", "conditions": ", ".join(conditions)}
        for light, conditions in unreachable.items()
    }
    return [replace(OUT_OF_REACH[light], values=values[light]) for light in unreachable]


def model_checks() -> list[Check]:
    """The self-test, and then the time that a page takes here."""
    from models.analysis import profile_of
    from scanner.specimens import draw

    try:
        selftest.self_test()
    except SamehandError as error:
        return [Check("self-test", "fault", error.template, error.values)]
    name, specimen = next(each for each in selftest.SETS.items() if is_trained(each[0]))
    page = draw(specimen)
    started = time.perf_counter()
    profile_of([page], specimen.kind)
    timing = {"seconds": f"{time.perf_counter() - started:.2f}", "name": name}
    return [
        Check("self-test", "ok", "The specimens gave their known answers."),
        Check("speed", "ok", "A specimen page ({name}, 300 dpi) took {seconds} seconds.", timing),
    ]
