"""`serve`, and `user`: accounts, API tokens and the recovery code."""

import argparse
from typing import TYPE_CHECKING

from appliance.cli.options import Subparsers
from appliance.cli.session import actor, ask_secret, opened_store

if TYPE_CHECKING:
    from appliance.store.keys import Secret

ROLES = ("clerk", "examiner", "administrator")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("give a number from 0 to 65535")
    return int(text)


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("serve", help="run the kiosk, the examiner's desk, the API and the front panel")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; beyond loopback it needs TLS")
    parser.add_argument("--port", type=_port, default=8080, metavar="N")
    parser.set_defaults(run=_serve)

    actions = subparsers.add_parser("user", help="manage users, API tokens and keys").add_subparsers(required=True)
    actions.add_parser("list", help="list users and tokens").set_defaults(run=_list)
    for name, run, about in (
        ("add", _add, "add a user; the first must be an administrator"),
        ("password", _password, "set a user's password"),
        ("role", _role, "set a user's role"),
        ("remove", _remove, "remove a user"),
        ("token", _token, "make an API token and print it"),
        ("revoke", _revoke, "revoke an API token"),
    ):
        parser = actions.add_parser(name, help=about)
        parser.add_argument("name", metavar="NAME")
        if name in ("add", "role", "token"):
            parser.add_argument("--role", choices=ROLES, required=True)
        parser.set_defaults(run=run)
    actions.add_parser("recovery-code", help="make a new recovery code, in place of any other").set_defaults(
        run=_recovery_code
    )
    parser = actions.add_parser("recover", help="replace a lost key or passphrase, given the recovery code")
    parser.add_argument("--passphrase", action="store_true", help="guard the store with a passphrase, not a key file")
    parser.set_defaults(run=_recover)


def _serve(options: argparse.Namespace) -> None:
    from appliance.settings import data_folder
    from webui.server import serve

    serve(data_folder(), options.host, options.port)


def show_recovery_code(code: str | None) -> None:
    if code:
        print(f"Recovery code: {code}\nIt is shown only once. Keep it on paper, away from this machine.")


def new_guard(with_passphrase: bool) -> "Secret":
    from appliance.settings import key_file
    from appliance.store import keys, vault

    if with_passphrase:
        return keys.new_passphrase(ask_secret("New passphrase", twice=True))
    return keys.ensure_key_file(named) if (named := key_file()) else vault.key_on_stick()


def _list(options: argparse.Namespace) -> None:
    from appliance.store import users

    with opened_store() as store, store.reading() as db:
        for user in users.everyone(db):
            print(f"{user.name}\t{user.role}")
        for token in users.tokens(db):
            print(f"token:{token['name']}\t{token['role']}")


def _add(options: argparse.Namespace) -> None:
    from appliance.store import users, vault

    with opened_store() as store:
        password_hash = users.hashed(ask_secret("Password", twice=True))
        with store.writing() as db:
            users.add(db, actor(), options.name, options.role, password_hash)
        show_recovery_code(vault.first_recovery_code(store, actor()))


def _password(options: argparse.Namespace) -> None:
    from appliance.store import users

    with opened_store() as store:
        password_hash = users.hashed(ask_secret("New password", twice=True))
        with store.writing() as db:
            users.change(db, actor(), options.name, password_hash=password_hash)


def _role(options: argparse.Namespace) -> None:
    from appliance.store import users

    with opened_store() as store, store.writing() as db:
        users.change(db, actor(), options.name, options.role)


def _remove(options: argparse.Namespace) -> None:
    from appliance.store import users

    with opened_store() as store, store.writing() as db:
        users.remove(db, actor(), options.name)


def _token(options: argparse.Namespace) -> None:
    from appliance.store import users

    with opened_store() as store, store.writing() as db:
        token = users.add_token(db, actor(), options.name, options.role)
    print(token)


def _revoke(options: argparse.Namespace) -> None:
    from appliance.store import users

    with opened_store() as store, store.writing() as db:
        users.remove_token(db, actor(), options.name)


def _recovery_code(options: argparse.Namespace) -> None:
    from appliance.store import vault

    with opened_store() as store:
        show_recovery_code(vault.issue_recovery_code(store, actor()))


def _recover(options: argparse.Namespace) -> None:
    from appliance.settings import data_folder
    from appliance.store import keys, vault

    with vault.unlock(data_folder(), keys.recovery_code(ask_secret("Recovery code"))) as store:
        vault.guard_with(store, new_guard(options.passphrase), actor())
    print("The store opens with the new key, and no longer with the old one.")
