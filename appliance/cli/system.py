"""`doctor` and `update`."""

import argparse
import contextlib
import os
import sys
from pathlib import Path

from appliance.cli.options import Subparsers, add_json, print_json


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("doctor", help="check this device, run the self-test and time a page")
    add_json(parser)
    parser.set_defaults(run=_doctor)

    parser = subparsers.add_parser("update", help="install a signed update on the packaged appliance")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("bundle", type=Path, nargs="?", metavar="FILE", help="default: the one on a USB stick")
    either.add_argument("--recover", action="store_true", help="roll back an interrupted update; runs at each boot")
    parser.set_defaults(run=_update)


def _doctor(options: argparse.Namespace) -> int:
    import tempfile

    from appliance.hardware import scanner_of
    from appliance.settings import data_folder, load_settings
    from appliance.system.checks import model_checks, run_checks
    from appliance.workers import cores
    from firmware.panel import has_gpio
    from models.manifest import Manifest
    from models.runtime import use_threads

    use_threads(cores())
    # lgpio leaves a file in the working directory.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        wired = has_gpio()
    settings = load_settings()
    checks = run_checks(data_folder(), settings, scanner_of(settings), wired) + model_checks()
    if options.json:
        listed = [{"name": check.name, "state": check.state, "text": check.text} for check in checks]
        print_json({"checks": listed, "checksums": Manifest.of_folder().checksums})
    else:
        for check in checks:
            print(f"{check.state:<8} {check.name:<12} {check.text}")
    return int(any(check.state == "fault" for check in checks))


def _update(options: argparse.Namespace) -> None:
    from appliance.settings import is_packaged
    from appliance.system.updates import offered
    from appliance.system.updates.installer import Installer
    from scanner.errors import UsageError

    if not is_packaged():
        raise UsageError("Updates are for the packaged appliance. Here, install the new version with pip.")
    if os.geteuid():
        raise UsageError("An update needs root. Run 'sudo samehand update'.")
    if options.recover:
        Installer().recover()
        return
    bundles = [options.bundle] if options.bundle else offered()
    if len(bundles) != 1:
        raise UsageError("{count} updates were found on USB sticks. Name the file to install.", count=len(bundles))
    print(f"Checking {bundles[0]}. This takes a few minutes.", file=sys.stderr)
    print(f"Updated to version {Installer().install(bundles[0])}.")
