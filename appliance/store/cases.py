"""Cases: their samples, each answer as it was given, and what examiners said."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from appliance.answers import result_from_json, result_to_stored_json
from appliance.pictures import Outlines
from appliance.samples import edits_from_json, edits_to_json, first_page_with_writing
from appliance.store import audit, people, samples
from appliance.store.database import Conflict, NotFound, Transaction, now
from appliance.store.words import MAX_TEXT, checked, match_expression, searchable
from models.edits import Edits, PageEdits
from models.evidence.light import Light
from models.evidence.opinion import SCALE, Kind
from models.evidence.result import Result
from scanner.errors import UsageError

Status = Literal["finished", "referred", "concluded"]
STATUSES = {"finished": "Finished", "referred": "Referred", "concluded": "Concluded"}


@dataclass(frozen=True)
class CaseSummary:
    """A case as lists show it."""

    id: int
    created: str
    actor: str
    kind: Kind
    reference: str
    status: Status
    person_id: int | None
    person: str | None
    light: Light


@dataclass(frozen=True)
class Answer:
    result: Result
    edits: tuple[Edits, ...]
    """The edits of each of the case's samples."""
    calibration: bytes | None = None
    """The site's own calibration, if it was used."""
    created: str = ""
    actor: str = ""


@dataclass(frozen=True)
class Remark:
    created: str
    actor: str
    text: str
    step: int | None
    blind: bool
    """The examiner had not seen the machine's answer."""


@dataclass(frozen=True)
class Case(CaseSummary):
    samples: tuple[samples.StoredSample, ...]
    """The questioned one, then the known ones."""
    answers: tuple[Answer, ...]
    notes: tuple[Remark, ...]
    conclusions: tuple[Remark, ...]
    history: tuple[audit.Entry, ...]

    @property
    def answer(self) -> Answer:
        return self.answers[-1]

    def outlines(self, position: int, page: int) -> Outlines:
        """Return what the answer marks on a page. An answer from release 0.2.0 has no marks, but its samples do."""
        if marks := self.answer.result.marks:
            return Outlines.on_page(marks[position], page)
        crop = self.answer.edits[position].get(page, PageEdits()).crop
        return Outlines((crop,) if crop else tuple(self.samples[position].pages[page].found))

    def page_to_show(self, position: int) -> int:
        """Return the first page of a sample that holds a second hand, or else the first that was used."""
        marks = self.answer.result.marks
        places = (marks[position].other_hand or marks[position].found) if marks else ()
        return places[0].page if places else first_page_with_writing(self.samples[position].pages)

    @property
    def doubted_known(self) -> int | None:
        """The position of the first known sample in which a second hand was found."""
        marks = enumerate(self.answer.result.marks)
        return next((position for position, each in marks if position and each.other_hand), None)

    def seen_by(self, actor: str) -> bool:
        return any(each.actor == actor and each.action in ("answer.given", "answer.seen") for each in self.history)

    def hides_answer_from(self, actor: str) -> bool:
        """Tell whether this examiner can still give a conclusion without knowing the machine's."""
        return self.status == "referred" and not self.seen_by(actor)


def summary(db: Transaction, case_id: int) -> CaseSummary:
    rows = db.rows(
        """
        SELECT *, (SELECT name FROM people WHERE id = person_id) AS person,
            (SELECT light FROM answers WHERE case_id = cases.id ORDER BY id DESC LIMIT 1) AS light
        FROM cases WHERE id = ?
        """,
        case_id,
    )
    if not rows:
        raise NotFound("There is no such case. It may have been erased.")
    row = rows[0]
    return CaseSummary(light=Light(row.pop("light")), **row)


def _result(row: dict[str, Any]) -> Result:
    return result_from_json(json.loads(row["result"]) | {"light": row["light"]})


def _answer(row: dict[str, Any]) -> Answer:
    edits = tuple(map(edits_from_json, json.loads(row["edits"])))
    return Answer(_result(row), edits, row["content"], row["created"], row["actor"])


def sample_ids(db: Transaction, case_id: int) -> list[int]:
    return db.column("SELECT sample_id FROM case_samples WHERE case_id = ? ORDER BY position", case_id)


def get(db: Transaction, case_id: int) -> Case:
    answers = "SELECT * FROM answers LEFT JOIN calibrations ON sha256 = calibration WHERE case_id = ? ORDER BY id"
    rows = db.rows("SELECT created, actor, text, step, blind FROM remarks WHERE case_id = ? ORDER BY id", case_id)
    remarks = [Remark(blind=bool(row.pop("blind")), **row) for row in rows]
    return Case(
        **vars(summary(db, case_id)),
        samples=tuple(samples.get(db, sample_id) for sample_id in sample_ids(db, case_id)),
        answers=tuple(map(_answer, db.rows(answers, case_id))),
        notes=tuple(each for each in remarks if each.step is None),
        conclusions=tuple(each for each in remarks if each.step is not None),
        history=tuple(audit.of_case(db, case_id)),
    )


def search(
    db: Transaction,
    query: str = "",
    status: str = "",
    person_id: int | None = None,
    limit: int = 25,
    before: int | None = None,
) -> list[CaseSummary]:
    """Find cases, newest first. The query matches the case's number, date, reference, person, clerk and notes."""
    filters = {name: value for name, value in (("status", status), ("person_id", person_id)) if value}
    source, key, values = "cases", "id", []
    if query.strip():
        source, key = "case_words(?) CROSS JOIN cases ON id = case_words.rowid", "case_words.rowid"
        values = [match_expression(query)]
    where = " AND ".join([f"{key} < ?", *(f"{name} = ?" for name in filters)])
    select = f"SELECT id FROM {source} WHERE {where} ORDER BY {key} DESC LIMIT ?"
    return [summary(db, each) for each in db.column(select, *values, before or 1 << 62, *filters.values(), limit)]


def newest_of_text(db: Transaction, limit: int, before: int | None = None) -> list[int]:
    return db.column(
        "SELECT id FROM cases WHERE kind = 'text' AND id < ? ORDER BY id DESC LIMIT ?", before or 1 << 62, limit
    )


def latest_result(db: Transaction, case_id: int) -> Result:
    return _result(db.rows("SELECT result, light FROM answers WHERE case_id = ? ORDER BY id DESC LIMIT 1", case_id)[0])


def waiting(db: Transaction, limit: int = 100) -> int:
    return db.value("SELECT count(*) FROM (SELECT 1 FROM cases WHERE status = 'referred' LIMIT ?)", limit)


def _index(db: Transaction, case_id: int) -> None:
    case = summary(db, case_id)
    texts = [str(case.id), case.created[:10], case.actor, case.reference, case.person or ""]
    texts += db.column("SELECT reference FROM people WHERE id = ?", case.person_id)
    texts += db.column("SELECT text FROM remarks WHERE case_id = ?", case_id)
    db.run("INSERT OR REPLACE INTO case_words (rowid, words) VALUES (?, ?)", case_id, searchable(" ".join(texts)))


def _insert_vouched(db: Transaction, actor: str, action: str, table: str, case_id: int, **columns: object) -> None:
    row = db.insert(table, case_id=case_id, created=now(), actor=actor, **columns)
    audit.record(db, actor, action, case_id, table=table, row=row, fingerprint=audit.fingerprint(db, table, row))


def add_answer(db: Transaction, actor: str, case_id: int, answer: Answer, action: str = "answer.given") -> None:
    sha256 = hashlib.sha256(answer.calibration).hexdigest() if answer.calibration else None
    if sha256:
        db.run("INSERT OR IGNORE INTO calibrations VALUES (?, ?)", sha256, answer.calibration)
    result = json.dumps(result_to_stored_json(answer.result))
    edits = json.dumps(list(map(edits_to_json, answer.edits)))
    columns = {"light": answer.result.light.value, "result": result, "edits": edits, "calibration": sha256}
    _insert_vouched(db, actor, action, "answers", case_id, **columns)


def add(
    db: Transaction, actor: str, ids: Sequence[int], answer: Answer, person_id: int | None = None, reference: str = ""
) -> int:
    """`ids` are the questioned sample's and then the known ones'. Amber is referred at once, so it is never lost."""
    columns = {"kind": answer.result.kind, "reference": checked(reference), "person_id": person_id}
    case_id = db.insert("cases", created=now(), actor=actor, status="finished", **columns)
    for position, sample_id in enumerate(ids):
        db.insert("case_samples", case_id=case_id, position=position, sample_id=sample_id)
    if person_id:
        people.touch(db, person_id)
    audit.record(db, actor, "case.opened", case_id, person_id)
    add_answer(db, actor, case_id, answer)
    if answer.result.light is Light.AMBER:
        set_status(db, actor, case_id, "referred")
    _index(db, case_id)
    return case_id


def set_status(db: Transaction, actor: str, case_id: int, status: Literal["finished", "referred"]) -> None:
    current = summary(db, case_id).status
    if (current, status) == ("concluded", "finished"):
        raise Conflict("An examiner has concluded this case. Refer it again if it needs another look.")
    if current != status:
        db.run("UPDATE cases SET status = ? WHERE id = ?", status, case_id)
        audit.record(db, actor, f"case.{status}", case_id)


def supersede(db: Transaction, actor: str, case_id: int, successor: int) -> None:
    """The earlier answer stays on record, so that trying until the light turns green shows."""
    db.run("UPDATE cases SET status = 'finished' WHERE id = ? AND status = 'referred'", case_id)
    audit.record(db, actor, "case.superseded", case_id, successor=successor)
    audit.record(db, actor, "case.repeated", successor, predecessor=case_id)


def link_person(db: Transaction, case_id: int, person_id: int) -> None:
    """Link a case to a person, and the visit's earlier tries too: they hold the same writing and are erased with it."""
    if db.run("UPDATE cases SET person_id = ? WHERE id = ? AND person_id IS NULL", person_id, case_id):
        _index(db, case_id)
    for entry in audit.of_case(db, case_id):
        if entry.action == "case.repeated" and entry.other_case:
            link_person(db, entry.other_case, person_id)


def mark_seen(db: Transaction, actor: str, case_id: int) -> Case:
    if not get(db, case_id).seen_by(actor):
        audit.record(db, actor, "answer.seen", case_id)
    return get(db, case_id)


def add_note(db: Transaction, actor: str, case_id: int, text: str) -> None:
    summary(db, case_id)
    _insert_vouched(db, actor, "case.noted", "remarks", case_id, text=checked(text, MAX_TEXT, True), blind=False)
    _index(db, case_id)


def conclude(db: Transaction, actor: str, case_id: int, step: int, text: str) -> None:
    if step not in SCALE:
        raise UsageError("Choose a step of the scale for the conclusion.")
    blind = get(db, case_id).hides_answer_from(actor)
    columns = {"text": checked(text, MAX_TEXT), "step": step, "blind": blind}
    _insert_vouched(db, actor, "case.concluded", "remarks", case_id, **columns)
    db.run("UPDATE cases SET status = 'concluded' WHERE id = ?", case_id)
    _index(db, case_id)
