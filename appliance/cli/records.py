"""`case`, `verify`, `audit`, `backup` and `restore`."""

import argparse
import sys
from datetime import UTC, datetime
from pathlib import Path

from appliance.cli.access import new_guard, show_recovery_code
from appliance.cli.options import Subparsers, add_consent, add_json, positive, print_json
from appliance.cli.session import actor, ask_secret, confirm, opened_service, opened_store


def register(subparsers: Subparsers) -> None:
    about = "list, show, report, export or erase cases, or take a reference from one"
    actions = subparsers.add_parser("case", help=about).add_subparsers(required=True)
    parser = actions.add_parser("list", help="print them as CSV, newest first")
    parser.add_argument("query", nargs="?", default="", metavar="WORDS")
    parser.set_defaults(run=_list)
    parser = actions.add_parser("show", help="print one's answer and its examiners' conclusions")
    parser.add_argument("case", type=positive, metavar="CASE")
    add_json(parser)
    parser.set_defaults(run=_show)
    for name, output, about in (("report", "FILE.pdf", "write its report"), ("export", "FILE.zip", "write it, signed")):
        parser = actions.add_parser(name, help=about)
        parser.add_argument("case", type=positive, metavar="CASE")
        parser.add_argument("-o", "--output", type=Path, required=True, metavar=output)
        parser.set_defaults(run=_write, paper=name)
    parser = actions.add_parser("add-reference", help="add its confirmed signature to the person's references")
    parser.add_argument("case", type=positive, metavar="CASE")
    add_consent(parser)
    parser.set_defaults(run=_add_reference)
    parser = actions.add_parser("erase", help="erase one")
    parser.add_argument("case", type=positive, metavar="CASE")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    parser.set_defaults(run=_erase)
    parser = actions.add_parser("expire", help="erase what is past the retention periods")
    parser.add_argument("--confirm-time", action="store_true", help="the clock is right, although it has jumped ahead")
    parser.set_defaults(run=_expire)

    parser = subparsers.add_parser("verify", help="check an exported case's signature and files")
    parser.add_argument("file", type=Path, metavar="FILE.zip")
    parser.add_argument("--device", metavar="FINGERPRINT", help="the device that must have signed it")
    parser.add_argument("--recompute", action="store_true", help="also work the answer out again")
    add_json(parser)
    parser.set_defaults(run=_verify)

    actions = subparsers.add_parser("audit", help="verify or print the audit log").add_subparsers(required=True)
    parser = actions.add_parser("verify", help="check the hash chain and everything stored")
    parser.add_argument("--head", metavar="HASH", help="a head noted earlier, which the chain must still hold")
    parser.set_defaults(run=_audit_verify)
    actions.add_parser("list", help="print it as CSV, newest first").set_defaults(run=_audit_list)

    parser = subparsers.add_parser("backup", help="write an encrypted copy of the store and the settings")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.set_defaults(run=_backup)

    parser = subparsers.add_parser("restore", help="bring a backup back")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--replace", action="store_true", help="in place of the store that is there")
    parser.add_argument("--recovery-code", action="store_true", help="the key is lost: ask for the recovery code")
    parser.add_argument("--passphrase", action="store_true", help="with --recovery-code: guard it with a passphrase")
    parser.set_defaults(run=_restore)


def _list(options: argparse.Namespace) -> None:
    from appliance.spreadsheet import csv_lines
    from appliance.work.reporting import case_rows

    with opened_store() as store:
        sys.stdout.writelines(csv_lines(case_rows(store, actor(), options.query)))


def _show(options: argparse.Namespace) -> None:
    from appliance.cli.printing import print_result
    from appliance.work.export import case_to_json
    from appliance.work.reporting import cheque_facts, disclose
    from models.evidence.opinion import SCALE

    with opened_store() as store:
        case = disclose(store, actor(), options.case, "case.viewed")
    if options.json:
        print_json(case_to_json(case))
        return
    print(", ".join(filter(None, [f"Case {case.id}", case.reference, case.person, case.created, case.status])))
    for name, text in cheque_facts(case).items():
        print(f"{name}: {text}")
    print_result(case.answer.result)
    for each in case.conclusions:
        print(f"Concluded by {each.actor}: {SCALE[each.step or 0]}. {each.text}".rstrip())


def _write(options: argparse.Namespace) -> None:
    from appliance.disk import replacing
    from appliance.work.export import export
    from appliance.work.reporting import report

    with opened_service() as service, replacing(options.output) as draft:
        if options.paper == "report":
            draft.write_bytes(report(service, actor(), options.case))
        else:
            draft.write_bytes(export(service.store, actor(), options.case))


def _add_reference(options: argparse.Namespace) -> None:
    from appliance.work.confirmation import add_reference

    with opened_service() as service:
        sample = add_reference(service, actor(), options.case, options.consent)
    print(f"The signature of case {options.case} is now a reference, as sample {sample.id}.")


def _erase(options: argparse.Namespace) -> None:
    from appliance.store import cases
    from appliance.store.erasure import erase_case
    from appliance.work.confirmation import reference_from

    with opened_store() as store:
        with store.reading() as db:
            reference = reference_from(db, cases.get(db, options.case))
        confirm(options, f"Erase case {options.case} for good?")
        erase_case(store, actor(), options.case)
    if reference:
        print(f"Its signature stays a reference, as sample {reference.id}. 'samehand person withdraw' removes it.")


def _expire(options: argparse.Namespace) -> None:
    from appliance.settings import load_settings
    from appliance.store import retention_clock
    from appliance.store.erasure import expire
    from appliance.system.clock import is_trusted
    from scanner.errors import SamehandError

    with opened_store() as store:
        if not is_trusted(store.data):
            raise SamehandError("The clock may be wrong, so nothing was erased. Set the clock first.")
        retention = load_settings().retention
        with store.writing(is_erasing=True) as db:
            if options.confirm_time:
                retention_clock.confirm(db, actor())
            if retention.is_on and (before := retention_clock.time_before_jump(db, datetime.now(UTC))):
                raise SamehandError(
                    "The clock has jumped from {before} to {now}, so nothing was erased."
                    " Set the clock or, if it is right, give --confirm-time.",
                    before=before.astimezone().date(),
                    now=datetime.now().date(),
                )
        print(f"{expire(store, retention)} records erased.")


def _verify(options: argparse.Namespace) -> None:
    from appliance.answers import all_log10_lrs_in_words, opinion_in_words, result_from_json
    from appliance.work.export import recompute, verify

    verified = verify(options.file, options.device)
    case, given = verified.case, result_from_json(verified.case["answer"])
    again = recompute(verified) if options.recompute else None
    if options.json:
        ratios = {"log10_lr": given.log10_lr, "recomputed": again.log10_lr if again else None}
        ratios["log10_lr_stranger"] = given.log10_lr_stranger
        ratios["recomputed_stranger"] = again.log10_lr_stranger if again else None
        print_json({"device": verified.device, "case": case["id"], **ratios})
        return
    print(f"Case {case['id']} is as device {verified.device} signed it.")
    print(f"{opinion_in_words(given.ratio)}: log10 LR {all_log10_lrs_in_words(given.ratio)}, model {given.model}.")
    if again is not None:
        print(f"Recomputed from the originals: log10 LR {all_log10_lrs_in_words(again.ratio)}.")
    if not options.device:
        print("Anyone can make a key: check that fingerprint against the device's status page, or give --device.")


def _audit_verify(options: argparse.Namespace) -> None:
    from appliance.settings import data_folder
    from appliance.store import audit, vault

    vault.keys_of(data_folder())  # No store is made only to be found empty.
    with opened_store() as store, store.reading() as db:
        count, head = audit.verify(db, options.head)
        originals = audit.verify_content(db)
    print(f"The audit log is whole: {count} entries, and {originals} originals match their hashes.\nHead: {head}")


def _audit_list(options: argparse.Namespace) -> None:
    from appliance.spreadsheet import csv_lines
    from appliance.work.reporting import audit_rows

    with opened_store() as store:
        sys.stdout.writelines(csv_lines(audit_rows(store)))


def _backup(options: argparse.Namespace) -> None:
    from appliance.settings import data_folder
    from appliance.store import backup, vault

    vault.keys_of(data_folder())  # No store is made only to be found empty.
    with opened_store() as store:
        show_recovery_code(vault.first_recovery_code(store, actor()))
        backup.back_up(store, actor(), options.file)
    print(f"Backed up to {options.file}. It opens with this store's key, or with its recovery code.")


def _restore(options: argparse.Namespace) -> None:
    from appliance.settings import data_folder
    from appliance.store import backup, backup_file, keys, vault

    data = data_folder()
    backup_file.keys_of(options.file)  # A wrong name is refused before any secret is asked for.
    secrets = [keys.recovery_code(ask_secret("Recovery code"))] if options.recovery_code else vault.keys_at_hand()
    try:
        opened = backup.open_backup(options.file, data, secrets)
    except keys.Locked:
        if options.recovery_code or not backup.takes_passphrase(options.file, data):
            raise
        opened = backup.open_backup(options.file, data, [keys.passphrase(ask_secret("Passphrase"))])
    guard = new_guard(options.passphrase) if opened.by_recovery_code else None
    if backup.lacks_only_keys(opened, data) and not options.replace:
        backup.restore_keys(opened, data, actor(), guard)
        print(f"Only the keys were lost. They are restored, and the store in {data} is as it was.")
        return
    restored = backup.restore_opened(opened, data, actor(), guard, options.replace)
    print(f"Restored into {data}.")
    if restored.has_unusable_settings:
        print(f"Its settings cannot be used, and were put aside as {backup.UNUSABLE_SETTINGS_FILE}.")
    if restored.new_users or restored.new_tokens:
        print("These can now get in. Remove any that should not, with 'samehand user remove' or 'revoke':")
        for prefix, listed in (("", restored.new_users), ("token:", restored.new_tokens)):
            for each in listed:
                print(f"{prefix}{each.name}\t{each.role}")
