"""`account` and `card`."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.cli.options import Subparsers, add_json, print_json
from appliance.cli.session import actor, confirm, opened_store

if TYPE_CHECKING:
    from appliance.store.bank.accounts import Account

RULES = ("any", "all")
PERSON = "an enrolled person's reference or name, or id:N as 'person list' gives it"


def register(subparsers: Subparsers) -> None:
    actions = subparsers.add_parser("account", help="keep accounts and their mandates").add_subparsers(required=True)
    parser = actions.add_parser("list", help="list them, newest first")
    parser.add_argument("query", nargs="?", default="", metavar="WORDS", help="the start of a number, or a signatory")
    add_json(parser)
    parser.set_defaults(run=_list)

    def action(name: str, about: str) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=about)
        parser.add_argument("number", metavar="NUMBER")
        parser.set_defaults(run=_change, change=name)
        return parser

    parser = action("show", "print one's mandate")
    add_json(parser)
    parser.set_defaults(run=_show)
    parser = action("open", "open one for people who are enrolled")
    parser.add_argument("people", nargs="+", metavar="PERSON", help=PERSON)
    parser.add_argument("--rule", choices=RULES, default="any", help="whether any one signs, or all must")
    parser.set_defaults(run=_open)
    action("add", "add a signatory").add_argument("person", metavar="PERSON", help=PERSON)
    action("remove", "remove a signatory").add_argument("person", metavar="PERSON", help=PERSON)
    action("rule", "set the rule, and so confirm the mandate").add_argument("rule", choices=RULES)
    action("close", "close one, so that its cheques are refused")
    action("reopen", "open a closed one again")
    parser = action("erase", "erase one with its cheques' cases; its signatories stay")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    parser.set_defaults(run=_erase)

    actions = subparsers.add_parser("card", help="print or read a signature card").add_subparsers(required=True)
    parser = actions.add_parser("blank", help="write a blank card to print")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.pdf")
    parser.set_defaults(run=_blank_card)
    parser = actions.add_parser("read", help="list the signatures on a card, by signer; nothing is stored")
    parser.add_argument("file", type=Path, metavar="FILE")
    add_json(parser)
    parser.set_defaults(run=_read_card)


def _print(account: "Account") -> None:
    state = "closed" if account.closed else "incomplete" if account.incomplete else "open"
    print(f"{account.number}\t{state}\t{account.rule}\t{'; '.join(each.name for each in account.signatories)}")


def _list(options: argparse.Namespace) -> None:
    from appliance.store.bank import accounts

    with opened_store() as store, store.reading() as db:
        found = accounts.search(db, options.query, limit=-1)
    if options.json:
        print_json({"accounts": list(map(asdict, found))})
        return
    for account in found:
        _print(account)


def _show(options: argparse.Namespace) -> None:
    from appliance.store.bank import accounts

    with opened_store() as store, store.reading() as db:
        account = accounts.numbered(db, options.number)
    if options.json:
        print_json(asdict(account))
        return
    _print(account)
    for each in account.signatories:
        print(f"  {each.name}\t{each.reference}\t{each.signatures} signature\tid:{each.id}")


def _open(options: argparse.Namespace) -> None:
    from appliance.store import people
    from appliance.store.bank import accounts

    with opened_store() as store, store.writing() as db:
        person_ids = [people.meant(db, each) for each in options.people]
        account = accounts.open_for(db, actor(), options.number, options.rule, person_ids)
    _print(account)


def _change(options: argparse.Namespace) -> None:
    from appliance.store import people
    from appliance.store.bank import accounts

    with opened_store() as store, store.writing() as db:
        account = accounts.numbered(db, options.number)
        match options.change:
            case "add":
                accounts.add_signatory(db, actor(), account.id, people.meant(db, options.person))
            case "remove":
                named = account.signatory_named(options.person)
                person_id = named.id if named else people.meant(db, options.person)
                accounts.remove_signatory(db, actor(), account.id, person_id)
            case "rule":
                accounts.set_rule(db, actor(), account.id, options.rule)
            case "close" | "reopen":
                accounts.set_closed(db, actor(), account.id, options.change == "close")
        account = accounts.get(db, account.id)
    _print(account)


def _erase(options: argparse.Namespace) -> None:
    from appliance.store import erasure
    from appliance.store.bank import accounts

    with opened_store() as store:
        with store.reading() as db:
            account = accounts.numbered(db, options.number)
        confirm(options, f"Erase account {account.number}, with the cases of all its cheques, for good?")
        erasure.erase_account(store, actor(), account.id)
    print("Erased. Its signatories are still enrolled.")


def _blank_card(options: argparse.Namespace) -> None:
    from appliance.disk import write_whole
    from appliance.reports.card import blank_card
    from appliance.settings import load_settings

    write_whole(options.output, blank_card(load_settings().counter.site))


def _read_card(options: argparse.Namespace) -> None:
    from appliance.samples import Original
    from appliance.work.cards import survey

    specimens = survey([Original.read(options.file)]).specimens
    listed = [
        {
            "signer": each.signer,
            "page": each.place.file_page + 1,
            "box": each.place.file_box,
            "may_be_two": each.may_be_two,
        }
        for each in specimens
    ]
    if options.json:
        print_json({"signatures": listed})
        return
    for each in specimens:
        whose = f"--signer {each.signer}" if each.signer else "other handwriting"
        doubt = "\tmay be two signatures" if each.may_be_two else ""
        print(f"{whose}\tpage {each.place.file_page + 1}\t--box {','.join(map(str, each.place.file_box))}{doubt}")
    if not specimens:
        print("No signature was found.")
