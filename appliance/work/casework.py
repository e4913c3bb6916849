"""Opening a case, and answering it again after an examiner's edit."""

from collections.abc import Callable, Sequence

from appliance.samples import Sample
from appliance.store import audit, cases, people, samples
from appliance.store.cases import Answer, Case
from appliance.store.database import Conflict, NotFound
from appliance.work import jobs
from appliance.work.office import Office, comparable
from models.edits import PageEdits
from models.runtime import model_version
from scanner.errors import UnusableInput


def weigh(
    office: Office, questioned: Sample, known: Sequence[Sample], person_id: int | None
) -> tuple[Answer, list[int]]:
    """Against `known` and the person's enrolled samples, whose ids come back with the answer."""
    enrolled = []
    if person_id is not None:
        office.renew_person(person_id)
        with office.store.reading() as db:
            people.get(db, person_id)
            enrolled = comparable(db, person_id, questioned.analysed.kind, questioned.analysed.script)
    if not (known or enrolled):
        if questioned.analysed.kind == "signature":
            raise UnusableInput("No signature is enrolled for this person. Scan a known signature.")
        raise UnusableInput("No handwriting in this script is enrolled for this person. Scan a known sample.")
    fresh = [questioned, *known]
    profiles = [each.analysed.profile for each in fresh] + [profile for _, profile in enrolled]
    edits = [each.edits for each in fresh] + [each.edits for each, _ in enrolled]
    return office.weigh(profiles, edits), [each.id for each, _ in enrolled]


def file_case(
    office: Office,
    actor: str,
    fresh: Sequence[Sample],
    weighed: tuple[Answer, list[int]],
    person_id: int | None = None,
    reference: str = "",
    supersedes: int | None = None,
) -> Case:
    answer, enrolled = weighed
    with office.store.writing(sum(sample.size for sample in fresh)) as db:
        # Either may have been erased during the analysis.
        if person_id is not None:
            people.get(db, person_id)
        ids = [samples.add(db, actor, sample) for sample in fresh] + [samples.get(db, each).id for each in enrolled]
        case_id = cases.add(db, actor, ids, answer, person_id, reference)
        if supersedes:
            cases.supersede(db, actor, supersedes, case_id)
        return cases.get(db, case_id)


def open_case(
    office: Office,
    actor: str,
    questioned: Sample,
    known: Sequence[Sample],
    person_id: int | None = None,
    reference: str = "",
) -> Case:
    weighed = weigh(office, questioned, known, person_id)
    return file_case(office, actor, [questioned, *known], weighed, person_id, reference)


def check_place(case: Case, position: int, page: int) -> None:
    if not (0 <= position < len(case.samples) and 0 <= page < len(case.samples[position].leaves)):
        raise NotFound("The sample has no such page. Choose another.")


def edit(
    office: Office, actor: str, case_id: int, position: int, page: int, change: Callable[[PageEdits], PageEdits]
) -> Case:
    """The edit belongs to this case alone, and the earlier answers stay. One that the models refuse is not kept."""
    with office.store.reading() as db:
        case = cases.get(db, case_id)
    check_place(case, position, page)
    edits = [dict(each) for each in case.answer.edits]
    before = edits[position].pop(page, PageEdits())
    if (after := change(before)) == before:
        return case
    if after != PageEdits():
        edits[position][page] = after
    answer = office.weigh([_profile(office, *each) for each in zip(case.samples, edits, strict=True)], edits)
    with office.store.writing() as db:
        if len(cases.get(db, case_id).answers) != len(case.answers):
            raise Conflict("Someone else has just edited this case. Look at it again, then repeat your edit.")
        changed = [name for name, value in vars(after).items() if value != getattr(before, name)]
        audit.record(db, actor, "case.edited", case_id, sample=position, page=page, changed=changed)
        cases.add_answer(db, actor, case_id, answer, "answer.revised")
        return cases.get(db, case_id)


def _profile(office: Office, sample: samples.StoredSample, edits: dict[int, PageEdits]) -> bytes:
    if edits == sample.edits:
        office.renew(sample)
        with office.store.reading() as db:
            if profile := samples.profile(db, sample.id):
                return profile
    return office.workers.call(jobs.analysed, office.originals(sample.id), sample.kind, edits).profile


def source(office: Office, case: Case, position: int) -> jobs.Source:
    return office.originals(case.samples[position].id), case.answer.edits[position]


def sources(office: Office, case: Case) -> list[jobs.Source]:
    return [source(office, case, position) for position in range(len(case.samples))]


def explanation(office: Office, case: Case) -> jobs.Explanation:
    """Empty once the model has changed: the present one's measurements would not explain the answer that was given."""
    if case.answer.result.model != model_version():
        return jobs.Explanation()
    key = case.id, len(case.answers)
    explained = office.explained.get(key) or office.workers.call(jobs.explanation, sources(office, case), case.kind)
    office.explained.clear()
    office.explained[key] = explained
    return explained
