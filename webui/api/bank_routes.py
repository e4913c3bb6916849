"""The API's operations on accounts and on the review queue."""

from apiflask import APIBlueprint

from appliance.bank import review
from appliance.store import cases, erasure, people
from appliance.store.bank import accounts
from appliance.store.database import NotFound, Transaction
from appliance.work import export
from scanner.errors import UnusableInput
from webui.api import schemas
from webui.api.tokens import Fields, needs, user
from webui.protection import service, station

routes = APIBlueprint("bank", __name__)


def person_meant(db: Transaction, fields: Fields) -> int:
    """Return the id of the person whom a request gives as `person`, or by their exact reference as `customer`."""
    if ("person" in fields) == ("customer" in fields):
        raise UnusableInput("There must be one person. Send `person` or `customer`, not both.")
    if not (person_id := fields.get("person") or people.referenced(db, fields["customer"])):
        raise NotFound("Nobody has the reference {reference}. Check it.", reference=fields["customer"])
    return people.get(db, person_id).id


@routes.get("/accounts")
@needs("clerk")
@routes.input(schemas.AccountPaging, location="query", arg_name="fields")
@routes.output(schemas.Accounts)
def list_accounts(fields: Fields) -> Fields:
    """Search the accounts, newest first, or give the one that has exactly this `number`."""
    with service().store.reading() as db:
        if "number" not in fields:
            return {"accounts": accounts.search(db, **fields)}
        account_id = accounts.find(db, fields["number"])
        return {"accounts": [accounts.get(db, account_id)] if account_id else []}


@routes.post("/accounts")
@needs("clerk")
@routes.input(schemas.NewAccount, arg_name="fields")
@routes.output(schemas.Account, 201)
def open_account(fields: Fields) -> accounts.Account:
    """Open an account for people who are enrolled."""
    with service().store.writing() as db:
        person_ids = [person_meant(db, each) for each in fields["signatories"]]
        return accounts.open_for(db, user().name, fields["number"], fields["rule"], person_ids)


@routes.get("/accounts/<int:account_id>")
@needs("clerk")
@routes.output(schemas.Account)
def get_account(account_id: int) -> accounts.Account:
    """An account and its mandate."""
    with service().store.reading() as db:
        return accounts.get(db, account_id)


@routes.patch("/accounts/<int:account_id>")
@needs("examiner")
@routes.input(schemas.AccountChange, arg_name="fields")
@routes.output(schemas.Account)
def change_account(account_id: int, fields: Fields) -> accounts.Account:
    """Close or reopen an account, or set its rule, which also confirms an incomplete mandate."""
    with service().store.writing() as db:
        if fields.get("closed") is False:
            accounts.set_closed(db, user().name, account_id, False)
        if "rule" in fields:
            accounts.set_rule(db, user().name, account_id, fields["rule"])
        if fields.get("closed"):
            accounts.set_closed(db, user().name, account_id, True)
        return accounts.get(db, account_id)


@routes.post("/accounts/<int:account_id>/signatories")
@needs("examiner")
@routes.input(schemas.Somebody, arg_name="fields")
@routes.output(schemas.Account)
def add_signatory(account_id: int, fields: Fields) -> accounts.Account:
    """Add a signatory."""
    with service().store.writing() as db:
        accounts.add_signatory(db, user().name, account_id, person_meant(db, fields))
        return accounts.get(db, account_id)


@routes.delete("/accounts/<int:account_id>/signatories/<int:person_id>")
@needs("examiner")
@routes.output({}, 204)
def remove_signatory(account_id: int, person_id: int) -> None:
    """Remove a signatory. Past cases keep the mandate that they were judged by."""
    with service().store.writing() as db:
        accounts.remove_signatory(db, user().name, account_id, person_id)


@routes.delete("/accounts/<int:account_id>")
@needs("administrator")
@routes.output({}, 204)
def erase_account(account_id: int) -> None:
    """Erase an account and its cheques' cases. Its signatories stay enrolled."""
    erasure.erase_account(service().store, user().name, account_id)
    station().counter.forget_erased()


@routes.get("/review")
@needs("examiner")
@routes.output(schemas.ReviewQueue)
def review_queue() -> Fields:
    """The amber and red items that wait to be paid or returned, largest first."""
    with service().store.writing() as db:
        items = review.items_for(db, user().name, review.waiting_until(db, None))
    return {"items": [dict(zip(review.HEADER, each.cells, strict=True)) for each in items]}


@routes.post("/cases/<int:case_id>/decisions")
@needs("examiner")
@routes.input(schemas.NewDecision, arg_name="fields")
@routes.output(schemas.Case)
def decide(case_id: int, fields: Fields) -> Fields:
    """Pay or return an item."""
    with service().store.writing() as db:
        cases.mark_seen(db, user().name, case_id)
        cases.decide(db, user().name, case_id, **fields)
        return export.case_to_json(cases.get(db, case_id))
