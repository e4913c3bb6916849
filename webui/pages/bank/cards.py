"""Signature cards. A card that has been read stays in memory, with its operator's session, until it is assigned."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from flask import Blueprint, abort, flash, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from appliance.samples import Original, Sample
from appliance.store.bank import accounts
from appliance.store.database import Conflict
from appliance.work import cards, enrolment, jobs
from scanner.errors import UsageError
from scanner.page import Box
from webui.language import _
from webui.pages import forms
from webui.protection import service, station
from webui.sessions import held, needs

pages = Blueprint("cards", __name__, url_prefix="/cards")
LEAST_SIGNERS_OFFERED = 3


@pages.get("/")
@needs("clerk")
def start() -> str:
    held().pop("card", None)
    return render_template("bank/card_start.html")


@pages.get("/blank")
@needs("clerk", queued=True)
def blank() -> str:
    from appliance.reports.card import blank_card

    pictures = service().workers.call(jobs.printed, blank_card(station().settings.counter.site))
    return render_template("bank/card_blank.html", pages=pictures)


def _read(originals: Sequence[Original], marked: Sequence[Box]) -> ResponseReturnValue:
    token = secrets.token_hex(8)
    held()["card"] = token, service().workers.call(cards.cut_card, originals, marked), marked
    return forms.go(url_for("cards.assign", card=token))


@pages.post("/")
@needs("clerk", uploads=True, queued=True)
def read() -> ResponseReturnValue:
    return _read([each for files in forms.scanned_or_uploaded() for each in files], ())


def _card() -> tuple[cards.CutCard, Sequence[Box]]:
    """Return the card that the page was drawn for, and the boxes that were marked on it."""
    token, card, marked = held().get("card", (None, None, ()))
    if not card or token != request.args.get("card"):
        raise Conflict("This card is no longer held. Scan it again.")
    return card, marked


@pages.get("/assign")
@needs("clerk")
def assign() -> str:
    card = _card()[0]
    found = max((each.specimen.signer or 0 for each in card.specimens), default=0)
    signers = range(1, max(found + 1, LEAST_SIGNERS_OFFERED) + 1)
    return render_template("bank/card_assign.html", card=card, signers=signers, token=request.args["card"])


@pages.get("/picture")
@needs("clerk")
def picture() -> ResponseReturnValue:
    return forms.jpeg(service().workers.call(jobs.picture, _card()[0].originals, 0))


@pages.post("/mark")
@needs("clerk", queued=True)
def mark() -> ResponseReturnValue:
    card, marked = _card()
    if not (boxes := forms.boxes(card.first_page)):
        raise UsageError("No box is marked. Drag across the page to draw one.")
    return _read(card.originals, [*cards.clear_of(marked, boxes), *boxes])


def _signers(card: cards.CutCard, account: accounts.Account | None) -> list[enrolment.Signer]:
    provenance = forms.consented_provenance()
    assigned: dict[int, list[Sample]] = {}
    for index, each in enumerate(card.specimens):
        if number := forms.number(f"signer-{index}"):
            assigned.setdefault(number, []).append(replace(each.sample, provenance=provenance))
    if not assigned:
        raise UsageError("No signature is assigned. Choose a signer for at least one.")
    signers = []
    for number, theirs in sorted(assigned.items()):
        name, reference = (request.form.get(f"{field}-{number}", "").strip() for field in ("name", "reference"))
        if not name:
            raise UsageError("Signer {number} has signatures but no name. Type it.", number=number)
        # Only a reference, or a place on this account's mandate, shows that it is someone already enrolled.
        on_mandate = account.signatory_named(name) if account and not reference else None
        who = on_mandate.id if on_mandate else enrolment.PersonName(name, reference, may_exist=bool(reference))
        signers.append(enrolment.Signer(who, theirs))
    return signers


@pages.post("/assign")
@needs("clerk", queued=True)
def enrol() -> ResponseReturnValue:
    card, number = _card()[0], request.form.get("number", "").strip()
    with service().store.reading() as db:
        account_id = accounts.find(db, number)
        account = accounts.get(db, account_id) if account_id else None
    if account and not g.user.may("examiner"):
        abort(403)
    signers = _signers(card, account)
    enrolled = enrolment.enrol_card(service(), g.user.name, signers, number, forms.rule(), forms.is_confirmed())
    held().pop("card", None)
    if any(each.unlike for each in enrolled):
        flash(
            _("A new sample does not look like this person's others. Check it, and withdraw it if it is wrong."), "warn"
        )
    if not number:
        return forms.done(_("Enrolled."), "people.person", person_id=enrolled[0].person.id)
    with service().store.reading() as db:
        return forms.done(_("Enrolled."), "accounts.account", account_id=accounts.find(db, number))
