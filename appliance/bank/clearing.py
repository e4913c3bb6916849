"""Judging a list of cheques. Each case is filed as it is answered, so the store itself says where a run had got to."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from appliance.amounts import Notation, parse_amount
from appliance.answers import error_message
from appliance.batch.dates import order_shown_by, parse_date
from appliance.batch.lists import Listing, Row
from appliance.batch.output import Columns, check_output, write_answers
from appliance.cheques import Cheque
from appliance.samples import Original
from appliance.spreadsheet import escape_formula
from appliance.store import cases
from appliance.store.bank import presentments, refusals
from appliance.store.database import StoreFault, Transaction
from appliance.store.words import checked
from appliance.work import cheques
from appliance.work.cheques import Filed, Terms
from appliance.work.service import Service
from appliance.workers import Workers
from models.bank.result import ChequeResult
from models.evidence.light import Light
from scanner.errors import SamehandError, UnusableInput


class Outcome(NamedTuple):
    """The cells that are added to a row. A refusal has only an error."""

    light: str = ""
    signatory: str = ""
    log10_lr: str = ""
    log10_lr_stranger: str = ""
    case: str = ""
    notes: str = ""
    error: str = ""


COLUMNS = Columns(("file", "account"), Outcome._fields, [Outcome._fields])
OPTIONAL_COLUMNS = ("amount", "date", "item", "box")


class Spelling(NamedTuple):
    """How a list writes its amounts and dates, as far as that is known."""

    notation: Notation
    date_order: str

    @classmethod
    def of(cls, listing: Listing, decimal_mark: str, date_order: str) -> "Spelling":
        """What the user says holds. Otherwise it is learnt from the cells that can be read in only one way."""
        notation = Notation(decimal_mark, True) if decimal_mark else Notation.shown_by(_cells(listing, "amount"))
        return cls(notation, date_order or order_shown_by(_cells(listing, "date")))


def _cells(listing: Listing, column: str) -> Iterator[str]:
    for row in listing:
        with suppress(UnusableInput):
            yield row.text(column)


def _cheque_of(row: Row, spelling: Spelling) -> Cheque:
    amount, date = row.text("amount"), row.text("date")
    return Cheque(
        account=row.identifier("account"),
        amount=parse_amount(amount, spelling.notation) if amount else None,
        date=parse_date(date, spelling.date_order).isoformat() if date else "",
        item=checked(row.identifier("item")),
    )


def _outcome_of(db: Transaction, filed: Filed) -> Outcome:
    if filed.is_other_cheque:
        note = f"This item is case {filed.case_id}, a cheque with other details. This one has not been judged."
        return Outcome(Light.AMBER.value, case=str(filed.case_id), notes=f"{note} Give it an item of its own.")
    cases.summary(db, filed.case_id)
    result, presentment = cases.latest_result(db, filed.case_id), presentments.of_case(db, filed.case_id)
    assert presentment and isinstance(result, ChequeResult)
    forger, stranger = ("" if each is None else repr(each) for each in (result.log10_lr, result.log10_lr_stranger))
    return Outcome(
        light=result.light.value,
        signatory=escape_formula(";".join(presentment.mandate.names(result.signed_by))),
        log10_lr=forger,
        log10_lr_stranger=stranger,
        case=str(filed.case_id),
        notes=escape_formula(" ".join(note.text for note in result.notes)),
    )


@dataclass
class _Task:
    """A row on its way to an answer."""

    row: Row
    answer: Filed | SamehandError | None = None
    """It is known without judging if the row was filed before, or is refused as it stands."""
    cheque: Cheque | None = None
    terms: Terms | None = None


class _Run:
    def __init__(self, service: Service, actor: str, spelling: Spelling) -> None:
        self._service, self._actor, self._spelling = service, actor, spelling

    def plan(self, task: _Task) -> tuple | None:
        """Return the arguments of the job that judges a row, or settle its answer if it needs no job."""
        try:
            task.cheque = _cheque_of(task.row, self._spelling)
            originals = list(map(Original.read, task.row.files("file")))
            with self._service.store.reading() as db:
                task.answer = cheques.filed_before(db, task.cheque, cheques.file_sha256(originals))
            if task.answer:
                return None
            box, task.terms = task.row.box("box"), cheques.terms_of(self._service, task.cheque.account)
        except SamehandError as error:
            task.answer = error.with_traceback(None)
            return None
        return originals, box, task.terms.stored_mandate, task.terms.policy

    def _filed(self, task: _Task, judged: tuple | SamehandError | None) -> Filed:
        answer = task.answer or judged
        if isinstance(answer, SamehandError):
            raise answer
        if isinstance(answer, Filed):
            return answer
        assert task.cheque and task.terms and answer
        return cheques.file_cheque(self._service, self._actor, task.cheque, task.terms, *answer, is_listed=True)

    def finish(self, task: _Task, judged: tuple | SamehandError | None) -> tuple[Outcome, bool]:
        """Return a row's outcome, and whether its case was there already. A fault of the store ends the run."""
        try:
            filed = self._filed(task, judged)
            with self._service.store.reading() as db:
                return _outcome_of(db, filed), not filed.is_new
        except StoreFault:
            raise
        except SamehandError as error:
            refusals.count(self._service.store, error, repr((str(task.row.listing.path.resolve()), task.row.cells)))
            return Outcome(error=escape_formula(error_message(error))), False


def clear_list(
    service: Service, actor: str, path: Path, output: Path, jobs: int, decimal_mark: str = "", date_order: str = ""
) -> Counter[str]:
    """Judge every row, and write the answers. Returns the counts of each light, of `refused` and of `earlier` cases."""
    listing = Listing(path, COLUMNS.given, OPTIONAL_COLUMNS)
    check_output(listing, output)
    outcomes, tally = [], Counter[str]()
    with Workers(jobs, in_background=True) as workers:
        run = _Run(replace(service, workers=workers), actor, Spelling.of(listing, decimal_mark, date_order))
        arriving = workers.map_tasks(cheques.judge_files, map(_Task, listing), run.plan)
        for task, judged in tqdm(arriving, total=len(listing), unit="cheque", disable=None):
            outcome, is_earlier = run.finish(task, judged)
            outcomes.append(outcome)
            tally[outcome.light or "refused"] += 1
            tally["earlier"] += is_earlier
    write_answers(listing, outcomes, COLUMNS, output)
    return tally
