"""Enrolling a folder that has a subfolder for each person.

A name alone does not show who someone is. A subfolder is an enrolled person's only if it holds a file of theirs.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from appliance.bank.intake import Intake, Tally
from appliance.samples import Original
from appliance.store import people, samples
from appliance.store.database import StoreFault
from appliance.work import cards, enrolment
from appliance.work.service import Service
from appliance.workers import Workers
from models.evidence.opinion import Kind
from scanner.errors import SamehandError, UnusableInput

NOT_SAMPLES = {"thumbs.db", "desktop.ini"}


@dataclass
class _Subfolder:
    path: Path
    files: list[Path]
    person_id: int | None = None


@dataclass
class _Task:
    subfolder: _Subfolder
    file: Path
    error: SamehandError | None = None


def _is_sample(path: Path, folder: Path) -> bool:
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    return path.is_file() and path.name.lower() not in NOT_SAMPLES and not is_hidden


def _subfolders(folder: Path) -> list[_Subfolder]:
    found = (
        _Subfolder(path, [file for file in sorted(path.glob("**/*")) if _is_sample(file, folder)])
        for path in sorted(folder.glob("*/"))
    )
    return [each for each in found if each.files]


def _digests(subfolder: _Subfolder, kind: Kind) -> Iterator[str]:
    for file in subfolder.files:
        with suppress(UnusableInput):
            original = Original.read(file)
            yield from (original.sha256, cards.source_of([original], kind, cards.WHOLE_FILE))


def _enrol(service: Service, actor: str, task: _Task, known: cards.Known, intake: Intake, tally: Tally) -> None:
    subfolder = task.subfolder
    who = subfolder.person_id or enrolment.PersonName(subfolder.path.name, may_be_namesake=True)
    enrolled = enrolment.enrol_known(service, actor, who, [known], intake.is_confirmed)
    if not subfolder.person_id:
        subfolder.person_id = enrolled.person.id
        with service.store.reading() as db:
            if people.has_namesake(db, enrolled.person):
                message = "Someone of this name is enrolled with other files, so this is another person:"
                tally.warn(str(subfolder.path), f"{message} id:{enrolled.person.id}.")
    tally.enrolled(str(task.file), enrolled)


def import_folder(service: Service, actor: str, folder: Path, intake: Intake) -> Tally:
    kind = intake.kind
    if not (subfolders := _subfolders(folder)):
        raise UnusableInput("{path} has no subfolders with files. Give each person a subfolder.", path=folder)

    def tasks() -> Iterator[_Task]:
        for subfolder in subfolders:
            with service.store.reading() as db:
                subfolder.person_id = people.namesake_holding(db, subfolder.path.name, _digests(subfolder, kind))
            yield from (_Task(subfolder, file) for file in subfolder.files)

    def plan(task: _Task) -> tuple | None:
        try:
            originals = [Original.read(task.file)]
        except UnusableInput as error:
            task.error = error
            return None
        with service.store.reading() as db:
            is_held = samples.holds(db, task.subfolder.person_id, cards.source_of(originals, kind, cards.WHOLE_FILE))
        return None if is_held else (originals, kind, intake.provenance, cards.WHOLE_FILE)

    tally = Tally()
    with Workers(intake.jobs, in_background=True) as workers:
        arriving = workers.map_tasks(cards.read_known, tasks(), plan)
        for task, known in tqdm(arriving, total=sum(len(each.files) for each in subfolders), unit="file", disable=None):
            try:
                if isinstance(error := task.error or known, SamehandError):
                    raise error
                if isinstance(known, cards.Known):
                    _enrol(service, actor, task, known, intake, tally)
                else:
                    tally.already_there += 1
            except StoreFault:
                raise
            except SamehandError as error:
                tally.failed(str(task.subfolder.path), error)
    return tally
