"""`roster`: pairing devices, and carrying people and accounts between them."""

import argparse
import sys
from pathlib import Path

from appliance.cli.options import Subparsers
from appliance.cli.session import actor, opened_store
from scanner.errors import UnusableInput


def register(subparsers: Subparsers) -> None:
    about = "carry people, accounts, samples and erasures between devices"
    actions = subparsers.add_parser("roster", help=about).add_subparsers(required=True)
    for name, run, about in (
        ("export", _export, "write a roster for the paired devices"),
        ("import", _import, "merge a paired device's roster into this store"),
        ("identity", _identity, "write this device's public keys for another to pair with, and print its fingerprint"),
        ("pair", _pair, "trust the device whose identity this is"),
    ):
        parser = actions.add_parser(name, help=about)
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.set_defaults(run=run)
    parser.add_argument("fingerprint", metavar="FINGERPRINT", help="as the other device itself shows it")
    actions.add_parser("devices", help="list the paired devices").set_defaults(run=_devices)
    parser = actions.add_parser("unpair", help="stop trusting a device")
    parser.add_argument("fingerprint", metavar="FINGERPRINT")
    parser.set_defaults(run=_unpair)


def _export(options: argparse.Namespace) -> None:
    from appliance.bank.roster_export import export_roster

    with opened_store() as store:
        tally = export_roster(store, actor(), options.file)
    print(
        "{people} people, {accounts} accounts and {erasures} erasures, for {devices} other devices.".format_map(tally)
    )
    if not tally["devices"]:
        print("samehand: No other device can read it. See `samehand roster pair`.", file=sys.stderr)


def _import(options: argparse.Namespace) -> int:
    from appliance.bank.roster_import import import_roster

    with opened_store() as store:
        merged = import_roster(store, actor(), options.file)
    for conflict in merged.conflicts:
        print(f"samehand: A person was left out. {conflict}", file=sys.stderr)
    summary = "{people} people and {samples} samples added, {accounts} accounts added or changed, {erasures} erasures."
    print(summary.format_map(merged.counts))
    return UnusableInput.exit_code if merged.conflicts else 0


def _identity(options: argparse.Namespace) -> None:
    from appliance.bank import pairing
    from appliance.disk import check_writable
    from appliance.settings import load_settings

    check_writable(options.file)
    with opened_store() as store:
        with options.file.open("xb") as file:
            file.write(pairing.identity(store, load_settings().counter.site))
        print(pairing.this_device(store).fingerprint)


def _pair(options: argparse.Namespace) -> None:
    from appliance.bank import pairing
    from appliance.samples import Original

    with opened_store() as store:
        device = pairing.pair(store, actor(), Original.read(options.file).content, options.fingerprint)
    print(f"Paired with {device.fingerprint}. That device must be paired with this one too.")


def _devices(options: argparse.Namespace) -> None:
    from appliance.store.bank import devices

    with opened_store() as store, store.reading() as db:
        for device in devices.paired(db):
            print(f"{device.fingerprint}\t{device.site}")


def _unpair(options: argparse.Namespace) -> None:
    from appliance.bank.pairing import plain_fingerprint
    from appliance.store.bank import devices

    with opened_store() as store, store.writing() as db:
        devices.remove(db, actor(), plain_fingerprint(options.fingerprint))
