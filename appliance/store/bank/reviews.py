"""The bank's review queue, and its decisions to pay or return. A decision can be replaced, and is never changed."""

from dataclasses import dataclass
from typing import Literal

from appliance.days import Span
from appliance.store import audit
from appliance.store.database import Transaction
from appliance.store.words import checked
from models.refusals import N_

Outcome = Literal["pay", "return", "pay by policy"]
OUTCOMES: dict[Outcome, str] = {"pay": N_("Paid"), "return": N_("Returned"), "pay by policy": N_("Pay by policy")}
POLICY = "system:policy"
"""This is the actor in a decision that the policy by amount made."""


@dataclass(frozen=True)
class Decision:
    created: str
    actor: str
    decision: Outcome
    reason: str


def enqueue(db: Transaction, case_id: int) -> None:
    """Put a case in the queue, unless it is there or has been decided."""
    if not of_case(db, case_id):
        db.run("INSERT OR IGNORE INTO review_queue VALUES (?)", case_id)


def dequeue(db: Transaction, case_id: int) -> None:
    db.run("DELETE FROM review_queue WHERE case_id = ?", case_id)


def add(db: Transaction, actor: str, case_id: int, decision: Outcome, reason: str = "") -> None:
    action = "cheque.returned" if decision == "return" else "cheque.paid"
    audit.insert_vouched(db, actor, action, "decisions", case_id, decision=decision, reason=checked(reason))
    dequeue(db, case_id)


def of_case(db: Transaction, case_id: int) -> list[Decision]:
    query = "SELECT created, actor, decision, reason FROM decisions WHERE case_id = ? ORDER BY id"
    return [Decision(**row) for row in db.rows(query, case_id)]


def waiting(db: Transaction, opened: Span) -> list[int]:
    """List the undecided cases that were opened in a span, largest amount first, and then those without one."""
    query = """
        SELECT cases.id FROM review_queue CROSS JOIN cases ON cases.id = review_queue.case_id
        LEFT JOIN presentments ON presentments.case_id = cases.id
        WHERE cases.created BETWEEN ? AND ? ORDER BY CAST(amount AS REAL) DESC, cases.id
    """
    return db.column(query, *opened)


def decided(db: Transaction, span: Span) -> list[int]:
    """List the cases that got a decision in a span, in the order of their last.

    What the policy decided of a cheque falls away if the clerk then marked a box and had it judged again.
    """
    query = """
        SELECT case_id FROM decisions WHERE created BETWEEN ? AND ? AND NOT (decision = 'pay by policy' AND EXISTS (
            SELECT 1 FROM audit WHERE audit.case_id = decisions.case_id AND action = 'case.superseded'
        )) GROUP BY case_id ORDER BY max(id)
    """
    return db.column(query, *span)
