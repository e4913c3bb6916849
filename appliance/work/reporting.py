"""Gathering what goes into the PDF report of a case, and into the lists of cases and audit entries."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from appliance.amounts import amount_in_figures
from appliance.answers import all_log10_lrs_in_words
from appliance.reports import content
from appliance.samples import Original
from appliance.settings import data_folder
from appliance.store import audit, cases, samples
from appliance.store.bank.accounts import RULES
from appliance.store.bank.reviews import OUTCOMES
from appliance.store.cases import Case
from appliance.store.database import Store
from appliance.system.clock import is_trusted
from appliance.work import casework, chart
from appliance.work.service import Service
from models.analysis import explain
from models.edits import Edits
from models.evidence.families import SiteCalibration
from models.evidence.found import Marks
from models.evidence.result import Result
from models.evidence.system import Analysis


def provenance_in_words(sample: samples.StoredSample) -> str:
    """Write how a sample was obtained and, if it was once a questioned signature, who confirmed it."""
    said = [sample.provenance.written_on, *sample.provenance.labels]
    if confirmation := sample.confirmation:
        said += [
            f"Cut from the questioned sheet of case {confirmation.case_id}",
            f"concluded genuine by {confirmation.examiner} at {confirmation.concluded}",
            f"added by {sample.actor} at {sample.created}",
        ]
    return ", ".join(filter(None, said))


def cheque_facts(case: Case) -> dict[str, str]:
    """Describe a case's cheque and mandate, if it has them, and each decision to pay or return it."""
    facts = {}
    if case.presentment:
        cheque, mandate = case.presentment.cheque, case.presentment.mandate
        facts = {
            "Account": cheque.account,
            "Mandate": f"{RULES[mandate.rule]}: {'; '.join(each.name for each in mandate.signatories)}",
            "Amount": "" if cheque.amount is None else amount_in_figures(cheque.amount, ","),
            "Dated": cheque.date,
            "Item": cheque.item,
            "Recognised": "; ".join(case.signed_by) or "Nobody",
        }
    decisions = (f"{OUTCOMES[each.decision]} ({each.actor}, {each.created}) {each.reason}" for each in case.decisions)
    return {name: text for name, text in (facts | {"Decisions": "; ".join(map(str.strip, decisions))}).items() if text}


def _event(entry: audit.Entry, answers: Iterator[cases.Answer]) -> content.Event:
    what = entry.text
    if entry.action in ("answer.given", "answer.revised"):
        what += f": log10 LR {all_log10_lrs_in_words(next(answers).result.ratio)}"
    if entry.other_case:
        what += f": case {entry.other_case}"
    return _event_of(entry.created, entry.actor, what)


def _conclusions(case: Case) -> list[content.Conclusion]:
    last_answer = max(each.id for each in case.history if each.action in ("answer.given", "answer.revised"))
    entries = (each for each in case.history if each.action == "case.concluded")
    return [
        content.Conclusion(
            datetime.fromisoformat(given.created),
            given.actor,
            given.step or 0,
            given.text,
            given.blind,
            entry.id < last_answer,
        )
        for given, entry in zip(case.conclusions, entries, strict=True)
    ]


def _event_of(created: str, actor: str, what: str = "") -> content.Event:
    return content.Event(datetime.fromisoformat(created), actor, what)


def _item(service: Service, case: Case, position: int) -> content.Item:
    sample, marks = case.samples[position], case.answer.result.marks
    signatory = case.signatory_at(position)
    return content.Item(
        files=service.originals(sample.id),
        provenance=", ".join(filter(None, [signatory and f"Signatory {signatory}", provenance_in_words(sample)])),
        marks=marks[position] if marks else Marks(),
        edits=case.answer.edits[position],
        received=_event_of(sample.created, sample.actor),
    )


def _render(report: content.CaseReport) -> bytes:
    from appliance.reports.case import case_report

    return case_report(report)


def report_of_files(
    result: Result,
    files: Sequence[Path],
    edits: Edits,
    analyses: Sequence[Analysis],
    site: str,
    calibration: SiteCalibration | None,
) -> bytes:
    """Return the PDF report of a comparison that is not stored. The questioned file comes first, and has the edits."""
    items = [
        content.Item([Original.read(path)], marks=marks, edits={} if position else edits)
        for position, (path, marks) in enumerate(zip(files, result.marks, strict=True))
    ]
    explained = chart.arranged_for(result, explain(analyses[0], analyses[1:]))
    contents = content.CaseReport(
        result=result,
        items=items,
        issued=datetime.now(UTC),
        site=site,
        chart=[panel for panel in explained.chart if not result.ratio or panel.source in result.ratio.shares],
        overlay=explained.overlay,
        calibration=calibration,
        clock_trusted=is_trusted(data_folder()),
    )
    return _render(contents)


def disclose(store: Store, actor: str, case_id: int, action: str) -> Case:
    """Record that a case, and with it the machine's answer, has been handed out."""
    with store.writing() as db:
        cases.mark_seen(db, actor, case_id)
        audit.record(db, actor, action, case_id)
        return cases.get(db, case_id)


def report(service: Service, actor: str, case_id: int) -> bytes:
    case = disclose(service.store, actor, case_id, "case.reported")
    explained = casework.explanation(service, case)
    answers = iter(case.answers)
    contents = content.CaseReport(
        result=case.answer.result,
        items=[_item(service, case, position) for position in range(len(case.samples))],
        issued=datetime.now(UTC),
        reference=f"{case.id} ({case.reference})" if case.reference else str(case.id),
        opened=_event_of(case.created, case.actor),
        person=case.person or "",
        cheque={name: text for name, text in cheque_facts(case).items() if name != "Recognised"},
        recognised=case.signed_by,
        site=service.settings.counter.site,
        chart=explained.chart,
        overlay=explained.overlay,
        history=[_event(entry, answers) for entry in case.history if entry.action != "case.viewed"],
        notes=[_event_of(note.created, note.actor, note.text) for note in case.notes],
        conclusions=_conclusions(case),
        calibration=SiteCalibration.from_bytes(case.answer.calibration) if case.answer.calibration else None,
        clock_trusted=is_trusted(service.store.data),
    )
    return service.workers.call(_render, contents)


def case_rows(store: Store, actor: str, query: str = "", status: str = "") -> Iterator[tuple]:
    """The machine's answer is left out for cases that wait for an examiner, and counts as seen for the others."""
    with store.writing() as db:
        audit.record(db, actor, "cases.listed")
    answer_columns = "light", "log10_lr", "model", "log10_lr_stranger"
    yield "case", "created", "reference", "person", "clerk", "kind", "status", *answer_columns, "account"
    before = None
    while True:
        with store.reading() as db:
            found = [
                (each, cases.latest_result(db, each.id)) for each in cases.search(db, query, status, None, 200, before)
            ]
        if not found:
            return
        with store.writing() as db:
            cases.add_sightings(db, actor, (case.id for case, _ in found if case.status != "referred"))
        for case, result in found:
            given = case.light, result.log10_lr, result.model, result.log10_lr_stranger
            answer = ("",) * len(given) if case.status == "referred" else given
            heading = case.id, case.created, case.reference, case.person, case.actor, case.kind, case.status
            yield *heading, *answer, case.account
            before = case.id


def audit_rows(store: Store) -> Iterator[tuple]:
    """Yield a header and then the audit log, newest entry first."""
    yield "entry", "created", "actor", "action", "case", "person", "detail", "hash"
    before = None
    while True:
        with store.reading() as db:
            entries = audit.latest(db, 1000, before)
        if not entries:
            return
        yield from (tuple(vars(entry).values()) for entry in entries)
        before = entries[-1].id
