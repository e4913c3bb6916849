"""The cheque that a case is about, with the mandate as it stood when the cheque was judged."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from appliance.cheques import Cheque
from appliance.store import audit
from appliance.store.database import Transaction
from models.bank.result import Rule

_IS_CURRENT = "NOT EXISTS (SELECT 1 FROM audit WHERE case_id = presentments.case_id AND action = 'case.superseded')"
"""A clerk who marks a box compares the same image again. The earlier try is then no presentment of its own."""


@dataclass(frozen=True)
class MandatedPerson:
    id: int
    name: str
    reference: str
    samples: int
    """This many of the case's known samples are theirs. Those follow the order of the signatories."""


@dataclass(frozen=True)
class RecordedMandate:
    rule: Rule
    signatories: tuple[MandatedPerson, ...]
    incomplete: bool

    @classmethod
    def from_json(cls, given: Mapping[str, Any]) -> "RecordedMandate":
        return cls(given["rule"], tuple(MandatedPerson(**each) for each in given["signatories"]), given["incomplete"])

    def positions_of(self, place: int) -> range:
        """Give the positions, among the case's samples, of the signatory at this place in the mandate."""
        first = 1 + sum(each.samples for each in self.signatories[:place])
        return range(first, first + self.signatories[place].samples)

    def names(self, places: Iterable[int]) -> list[str]:
        return [self.signatories[place].name for place in places]


@dataclass(frozen=True)
class Presentment:
    cheque: Cheque
    account_id: int
    mandate: RecordedMandate
    file_sha256: str
    image_sha256: str
    """This is the hash of the front's pixels, which stays the same when the file is saved again without loss."""


def _amount(cheque: Cheque) -> str | None:
    return None if cheque.amount is None else str(cheque.amount)


def add(db: Transaction, actor: str, case_id: int, presentment: Presentment) -> None:
    cheque = presentment.cheque
    columns = vars(presentment) | vars(cheque) | {"amount": _amount(cheque)}
    columns["mandate"] = json.dumps(asdict(presentment.mandate))
    del columns["cheque"]
    audit.insert_vouched(db, actor, "cheque.presented", "presentments", case_id, **columns)
    for person in presentment.mandate.signatories:
        db.insert("case_signatories", case_id=case_id, person_id=person.id)


def of_case(db: Transaction, case_id: int) -> Presentment | None:
    if not (rows := db.rows("SELECT * FROM presentments WHERE case_id = ?", case_id)):
        return None
    row = rows[0]
    cheque = Cheque(row["account"], Decimal(row["amount"]) if row["amount"] else None, row["date"], row["item"])
    mandate = RecordedMandate.from_json(json.loads(row["mandate"]))
    return Presentment(cheque, row["account_id"], mandate, row["file_sha256"], row["image_sha256"])


def case_of_item(db: Transaction, item: str) -> int | None:
    return db.value("SELECT case_id FROM presentments WHERE item = ? AND item != ''", item)


def case_of_details(
    db: Transaction, cheque: Cheque, account_id: int, file_sha256: str, image_sha256: str = ""
) -> int | None:
    """Find the first case for this image, account, amount and date."""
    return db.value(
        "SELECT min(case_id) FROM presentments WHERE (file_sha256 = ? OR image_sha256 = ?)"
        f" AND +account_id = ? AND amount IS ? AND date = ? AND {_IS_CURRENT}",
        file_sha256,
        image_sha256,
        account_id,
        _amount(cheque),
        cheque.date,
    )


def case_of_image(db: Transaction, image_sha256: str, other_than: int | None) -> int | None:
    """Find the first case in which this image was presented."""
    query = f"SELECT case_id FROM presentments WHERE image_sha256 = ? AND case_id IS NOT ? AND {_IS_CURRENT}"
    return db.value(f"{query} ORDER BY id LIMIT 1", image_sha256, other_than)
