"""Accounts and their mandates."""

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from appliance.store import erasure, people
from appliance.store.bank import accounts
from webui.language import _
from webui.pages import forms
from webui.protection import service, station
from webui.sessions import needs

pages = Blueprint("accounts", __name__, url_prefix="/accounts")


@pages.get("/")
@needs("clerk")
def listing() -> str:
    search = forms.searched()
    query = search.get("query", "")
    with service().store.reading() as db:
        found = accounts.search(db, query, forms.PAGE_ROWS + 1, forms.before(search))
    return render_template("bank/accounts.html", accounts=found, query=query)


@pages.post("/")
@needs("clerk")
def open_account() -> ResponseReturnValue:
    named = filter(str.strip, request.form["people"].splitlines())
    with service().store.writing() as db:
        person_ids = [people.meant(db, each) for each in named]
        opened = accounts.open_for(db, g.user.name, request.form["number"], forms.rule(), person_ids)
    return forms.done(_("Saved."), "accounts.account", account_id=opened.id)


@pages.get("/<int:account_id>")
@needs("clerk")
def account(account_id: int) -> str:
    with service().store.reading() as db:
        found = accounts.get(db, account_id)
    latest = forms.case_page(forms.before(), account_id=account_id)
    return render_template("bank/account.html", account=found, cases=latest)


@pages.post("/<int:account_id>")
@needs("examiner")
def change(account_id: int) -> ResponseReturnValue:
    actor = g.user.name
    with service().store.writing() as db:
        actions = {
            "add": lambda: accounts.add_signatory(db, actor, account_id, people.meant(db, request.form["person"])),
            "remove": lambda: accounts.remove_signatory(db, actor, account_id, forms.number("person")),
            "rule": lambda: accounts.set_rule(db, actor, account_id, forms.rule()),
            "close": lambda: accounts.set_closed(db, actor, account_id, True),
            "reopen": lambda: accounts.set_closed(db, actor, account_id, False),
        }
        actions[forms.choice("action", *actions)]()
    return forms.done(_("Saved."), "accounts.account", account_id=account_id)


@pages.post("/<int:account_id>/erase")
@needs("administrator")
def erase(account_id: int) -> ResponseReturnValue:
    erasure.erase_account(service().store, g.user.name, account_id)
    station().counter.forget_erased()
    return forms.done(_("Erased."), "accounts.listing")
