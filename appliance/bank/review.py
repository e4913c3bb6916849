"""The review queue and the day's decisions, as the pages, the commands and the API list them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from appliance.cheques import Cheque
from appliance.days import span_of
from appliance.store import audit, cases
from appliance.store.bank import presentments, reviews
from appliance.store.database import Store, Transaction

HEADER = "case", "item", "account", "amount", "date", "light"


@dataclass(frozen=True)
class Item:
    case: cases.CaseSummary
    cheque: Cheque
    """It is empty, but for the item, where the case was not against an account."""

    @property
    def light(self) -> str | None:
        """It is left out of lists while the case waits for an examiner, who may want to conclude without it."""
        return None if self.case.status == "referred" else self.case.light.value

    @property
    def cells(self) -> tuple:
        return self.case.id, self.cheque.item, self.cheque.account, self.cheque.amount, self.cheque.date, self.light


def item_of(db: Transaction, case_id: int) -> Item:
    case, presentment = cases.summary(db, case_id), presentments.of_case(db, case_id)
    return Item(case, presentment.cheque if presentment else Cheque("", item=case.reference))


def waiting_until(db: Transaction, day: date | None) -> list[int]:
    """List a day's undecided cases, with any that earlier days have left, largest amount first."""
    return reviews.waiting(db, span_of(None, day))


def items_for(db: Transaction, actor: str, case_ids: Sequence[int]) -> list[Item]:
    """Return the items of a file or a reply, and record whose lights it shows to the actor."""
    items = [item_of(db, case_id) for case_id in case_ids]
    cases.add_sightings(db, actor, (item.case.id for item in items if item.light))
    return items


def waiting_rows(store: Store, day: date | None) -> Iterator[tuple]:
    yield *HEADER, "status", "opened"
    with store.reading() as db:
        items = [item_of(db, case_id) for case_id in waiting_until(db, day)]
    yield from ((*item.cells, item.case.status, item.case.created) for item in items)


def decision_rows(store: Store, actor: str, day: date) -> Iterator[tuple]:
    """Yield a header, and then each case that was decided on a day, with the decision that now stands."""
    with store.writing() as db:
        audit.record(db, actor, "decisions.listed", day=day.isoformat())
        items = items_for(db, actor, reviews.decided(db, span_of(day, day)))
        standing = [reviews.of_case(db, item.case.id)[-1] for item in items]
    yield *HEADER, "decision", "reason", "decided_by", "decided"
    for item, last in zip(items, standing, strict=True):
        yield *item.cells, last.decision, last.reason, last.actor, last.created
