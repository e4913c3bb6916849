"""Cases: their samples, each answer as it was given, and what examiners said."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from appliance.answers import result_from_json, result_to_stored_json
from appliance.days import day_of, span_named
from appliance.pictures import Outlines
from appliance.samples import edits_from_json, edits_to_json, first_page_with_writing
from appliance.store import audit, people, samples
from appliance.store.bank import presentments, reviews
from appliance.store.database import Conflict, NotFound, Store, Transaction, now
from appliance.store.words import MAX_TEXT, checked, match_expression, searchable
from models.bank.result import ChequeResult
from models.edits import Edits, PageEdits
from models.evidence.light import Light
from models.evidence.opinion import SCALE, Kind
from models.evidence.result import Result
from scanner.errors import UsageError

Status = Literal["finished", "referred", "concluded"]
STATUSES = {"finished": "Finished", "referred": "Referred", "concluded": "Concluded"}
OF_PERSON = (
    "SELECT id FROM cases WHERE person_id = {0} UNION SELECT case_id FROM case_signatories WHERE person_id = {0}"
)
"""This selects the cases in which a person is the known writer or a signatory, once their id is formatted in."""
_OF_DATE = """
    SELECT id FROM cases WHERE created BETWEEN :first AND :last
    UNION SELECT id FROM case_words(:dated_words) CROSS JOIN cases ON id = case_words.rowid
    WHERE instr(reference, :dated)
        OR EXISTS (SELECT 1 FROM remarks WHERE case_id = cases.id AND instr(text, :dated))
        OR EXISTS (SELECT 1 FROM presentments WHERE case_id = cases.id AND instr(account || ' ' || item, :dated))
        OR EXISTS (SELECT 1 FROM people WHERE people.id = person_id AND instr(people.reference, :dated))
"""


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
    account: str | None
    """This is the number of a cheque's account."""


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
    presentment: presentments.Presentment | None
    """Only a cheque has one, and its results are then `ChequeResult`s."""
    decisions: tuple[reviews.Decision, ...]
    witnesses: frozenset[str]
    """These users have been shown the machine's answer, in any way."""

    @property
    def answer(self) -> Answer:
        return self.answers[-1]

    @property
    def was_refused(self) -> bool:
        """The samples could not be compared, and a clerk referred them as they were."""
        return any(note.topic == "refused" for note in self.answer.result.notes)

    @property
    def signed_by(self) -> list[str]:
        """These are the names of the signatories whose signatures were recognised on a cheque."""
        result = self.answer.result
        if self.presentment and isinstance(result, ChequeResult):
            return self.presentment.mandate.names(result.signed_by)
        return []

    def signatory_at(self, position: int) -> str | None:
        """Return the name of the signatory whose sample is at this position in a cheque's case."""
        if not self.presentment:
            return None
        mandate = self.presentment.mandate
        signatories = enumerate(mandate.signatories)
        return next((each.name for place, each in signatories if position in mandate.positions_of(place)), None)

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

    def hides_answer_from(self, actor: str) -> bool:
        """Tell whether this examiner can still conclude, or review another's conclusion, without knowing the answer."""
        return self.status != "finished" and actor not in self.witnesses


def summary(db: Transaction, case_id: int) -> CaseSummary:
    rows = db.rows(
        """
        SELECT *, (SELECT name FROM people WHERE id = person_id) AS person,
            (SELECT light FROM answers WHERE case_id = cases.id ORDER BY id DESC LIMIT 1) AS light,
            (SELECT account FROM presentments WHERE case_id = cases.id) AS account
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


def _witnesses(db: Transaction, case_id: int) -> frozenset[str]:
    query = """
        SELECT actor FROM audit WHERE case_id = ?1 AND action IN ('answer.given', 'answer.seen')
        UNION SELECT actor FROM sightings WHERE case_id = ?1
    """
    return frozenset(db.column(query, case_id))


def get(db: Transaction, case_id: int) -> Case:
    answers = "SELECT * FROM answers LEFT JOIN calibrations ON sha256 = calibration WHERE case_id = ? ORDER BY id"
    rows = db.rows("SELECT created, actor, text, step, blind FROM remarks WHERE case_id = ? ORDER BY id", case_id)
    remarks = [Remark(blind=bool(row.pop("blind")), **row) for row in rows]
    return Case(
        **vars(summary(db, case_id)),
        samples=samples.of_case(db, case_id),
        answers=tuple(map(_answer, db.rows(answers, case_id))),
        notes=tuple(each for each in remarks if each.step is None),
        conclusions=tuple(each for each in remarks if each.step is not None),
        history=tuple(audit.of_case(db, case_id)),
        presentment=presentments.of_case(db, case_id),
        decisions=tuple(reviews.of_case(db, case_id)),
        witnesses=_witnesses(db, case_id),
    )


def search(
    db: Transaction,
    query: str = "",
    status: str = "",
    person_id: int | None = None,
    limit: int = 25,
    before: int | None = None,
    account_id: int | None = None,
) -> list[CaseSummary]:
    """Find cases, newest first. The query matches the number, date, reference, people, account, clerk and notes.

    A day or a month in it is the site's own. It also matches a reference, an account or a note that holds it as typed.
    """
    dated = next(filter(span_named, query.split()), "")
    query = query.replace(dated, "", 1)
    conditions = {
        "status = :status": status,
        f"id IN ({OF_PERSON.format(':person')})": person_id,
        "id IN (SELECT case_id FROM presentments WHERE account_id = :account)": account_id,
        f"id IN ({_OF_DATE})": dated,
    }
    source, key = "cases", "id"
    if query.strip():
        source, key = "case_words(:words) CROSS JOIN cases ON id = case_words.rowid", "case_words.rowid"
    where = " AND ".join([f"{key} < :before", *(condition for condition, value in conditions.items() if value)])
    values = {"words": match_expression(query), "status": status, "person": person_id, "account": account_id}
    if span := span_named(dated):
        values |= {**span._asdict(), "dated": dated, "dated_words": match_expression(dated)}
    select = f"SELECT id FROM {source} WHERE {where} ORDER BY {key} DESC LIMIT :limit"
    found = db.execute(select, values | {"before": before or 1 << 62, "limit": limit}).fetchall()
    return [summary(db, case_id) for (case_id,) in found]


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
    texts = [str(case.id), str(day_of(case.created)), case.actor, case.reference]
    texts += db.column(
        """
        SELECT name || ' ' || reference FROM people
        WHERE id = ? OR id IN (SELECT person_id FROM case_signatories WHERE case_id = ?)
        """,
        case.person_id,
        case_id,
    )
    if presentment := presentments.of_case(db, case_id):
        texts += [presentment.cheque.account, presentment.cheque.item]
        texts += [f"{each.name} {each.reference}" for each in presentment.mandate.signatories]
    texts += db.column("SELECT text FROM remarks WHERE case_id = ?", case_id)
    db.run("INSERT OR REPLACE INTO case_words (rowid, words) VALUES (?, ?)", case_id, searchable(" ".join(texts)))


def _needs_review(case: CaseSummary) -> bool:
    """A bank reviews every signature that is not green, and any red case of which only a program has been told."""
    is_from_api = case.actor.startswith("token:")
    return case.light is not Light.GREEN and (case.kind == "signature" or (case.light is Light.RED and is_from_api))


def add_answer(db: Transaction, actor: str, case_id: int, answer: Answer, action: str = "answer.given") -> None:
    sha256 = hashlib.sha256(answer.calibration).hexdigest() if answer.calibration else None
    if sha256:
        db.run("INSERT OR IGNORE INTO calibrations VALUES (?, ?)", sha256, answer.calibration)
    result = json.dumps(result_to_stored_json(answer.result))
    edits = json.dumps(list(map(edits_to_json, answer.edits)))
    columns = {"light": answer.result.light.value, "result": result, "edits": edits, "calibration": sha256}
    audit.insert_vouched(db, actor, action, "answers", case_id, **columns)
    if _needs_review(summary(db, case_id)):
        reviews.enqueue(db, case_id)


def add(
    db: Transaction,
    actor: str,
    ids: Sequence[int],
    answer: Answer,
    person_id: int | None = None,
    reference: str = "",
    presentment: presentments.Presentment | None = None,
    refers_red: bool = False,
) -> int:
    """`ids` are the questioned sample's and then the known ones'.

    Amber is referred at once, so it is never lost, unless it is a cheque that the bank pays by policy. So is red with
    `refers_red`, which is for the counter, where a visit can end without anyone acting on its answer.
    """
    result = answer.result
    columns = {"kind": result.kind, "reference": checked(reference), "person_id": person_id}
    case_id = db.insert("cases", created=now(), actor=actor, status="finished", **columns)
    for position, sample_id in enumerate(ids):
        provenance = db.value("SELECT provenance FROM samples WHERE id = ?", sample_id)
        db.insert("case_samples", case_id=case_id, position=position, sample_id=sample_id, provenance=provenance)
    if person_id:
        people.touch(db, person_id)
    audit.record(db, actor, "case.opened", case_id, person_id)
    if presentment:
        presentments.add(db, actor, case_id, presentment)
    add_answer(db, actor, case_id, answer)
    if isinstance(result, ChequeResult) and result.is_paid_by_policy:
        reviews.add(db, reviews.POLICY, case_id, "pay by policy")
    elif result.light is Light.AMBER or (refers_red and result.light is Light.RED):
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
    """Link a visit's tries, so that trying until the light turns green shows.

    The later try takes the earlier one's place in the queues only if it holds the same questioned files. A red case
    waits for an examiner even then.
    """
    earlier, later = get(db, case_id), get(db, successor)
    if set(earlier.samples[0].digests) <= set(later.samples[0].digests):
        reviews.dequeue(db, case_id)
        if earlier.status == "referred" and earlier.light is not Light.RED:
            db.run("UPDATE cases SET status = 'finished' WHERE id = ?", case_id)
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
    """Put it in a case's history that a user has been shown its answer."""
    if not any(
        each.actor == actor and each.action in ("answer.given", "answer.seen") for each in get(db, case_id).history
    ):
        audit.record(db, actor, "answer.seen", case_id)
    return get(db, case_id)


def add_sightings(db: Transaction, actor: str, case_ids: Iterable[int]) -> None:
    """Record that a user has been shown some answers in passing, as in a list, without filling the audit log."""
    for case_id in case_ids:
        db.run("INSERT OR IGNORE INTO sightings SELECT id, ? FROM cases WHERE id = ?", actor, case_id)


def lights_for(store: Store, actor: str, listed: Sequence[CaseSummary]) -> dict[int, Light]:
    """Return the lights that a list on a screen may show a user, by case, and record that it has.

    A case that waits for an examiner has none, nor has a concluded one that this user could still review blind.
    """
    with store.reading() as db:
        seen = {each.id for each in listed if actor in _witnesses(db, each.id)}
    shown = [each for each in listed if each.status == "finished" or (each.status == "concluded" and each.id in seen)]
    if unseen := [each.id for each in shown if each.id not in seen]:
        with store.writing() as db:
            add_sightings(db, actor, unseen)
    return {each.id: each.light for each in shown}


def set_reference(db: Transaction, actor: str, case_id: int, reference: str) -> None:
    if (reference := checked(reference)) != summary(db, case_id).reference:
        db.run("UPDATE cases SET reference = ? WHERE id = ?", reference, case_id)
        audit.record(db, actor, "case.referenced", case_id)
        _index(db, case_id)


def index_for_person(db: Transaction, person_id: int) -> None:
    """Have a person's cases found under their present name and reference."""
    for case_id in db.column(OF_PERSON.format("?1"), person_id):
        _index(db, case_id)


def add_note(db: Transaction, actor: str, case_id: int, text: str) -> None:
    summary(db, case_id)
    audit.insert_vouched(db, actor, "case.noted", "remarks", case_id, text=checked(text, MAX_TEXT, True), blind=False)
    _index(db, case_id)


def conclude(db: Transaction, actor: str, case_id: int, step: int, text: str) -> None:
    if step not in SCALE:
        raise UsageError("Choose a step of the scale for the conclusion.")
    case = get(db, case_id)
    columns = {"text": checked(text, MAX_TEXT), "step": step, "blind": case.hides_answer_from(actor)}
    audit.insert_vouched(db, actor, "case.concluded", "remarks", case_id, **columns)
    db.run("UPDATE cases SET status = 'concluded' WHERE id = ?", case_id)
    add_sightings(db, actor, [case_id])  # Concluding reveals the answer.
    if not case.presentment:
        reviews.dequeue(db, case_id)  # A cheque has still to be paid or returned.
    _index(db, case_id)


def decide(
    db: Transaction, actor: str, case_id: int, decision: reviews.Outcome, reason: str = "", replace: bool = False
) -> None:
    """Record that the bank pays or returns an item. One that waited for an examiner no longer does."""
    case = get(db, case_id)
    if case.decisions and not replace:
        raise Conflict(
            "{name} has already decided case {number}. Look at it again before you change that.",
            name=case.decisions[-1].actor,
            number=case_id,
        )
    reviews.add(db, actor, case_id, decision, reason)
    if case.status == "referred":
        set_status(db, actor, case_id, "finished")
