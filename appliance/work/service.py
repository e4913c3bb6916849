"""The service joins the store to the models: it extracts samples, compares profiles and keeps them up to date."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

from appliance import site_calibration
from appliance.answers import naming_file
from appliance.samples import Extraction, Original, Provenance, Sample
from appliance.settings import Settings
from appliance.store import people, samples
from appliance.store.cases import Answer
from appliance.store.database import Store, Transaction
from appliance.work import jobs
from appliance.workers import WorkerCrashed
from models.comparison import compare
from models.edits import Edits
from models.evidence.opinion import Kind, light_of
from models.evidence.result import SOURCES
from models.gallery import Gallery, entry_of
from models.profile import Profile
from models.runtime import model_version
from scanner.errors import UnusableInput

log = logging.getLogger(__name__)

T = TypeVar("T")
UNRECORDED = Provenance()


class Runner(Protocol):
    """Runs a job, in a worker process or in this one."""

    def call(self, function: Callable[..., T], *arguments: Any) -> T: ...


class InThisProcess:
    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        return function(*arguments)


@dataclass
class Service:
    """What every operation needs: the open store, the settings and somewhere to run the models."""

    store: Store
    settings: Settings
    workers: Runner = field(default_factory=InThisProcess)
    check_health: Callable[[], None] = lambda: None
    """Raises if no opinion may be given."""
    galleries: dict[tuple[str, str], tuple[int, Gallery]] = field(default_factory=dict)
    """A cache by kind and script. Each gallery has the version of the stored entries that it was built from."""
    explained: dict[tuple[int, int], jobs.Explanation] = field(default_factory=dict)
    """A cache of the last explanation, by case and number of answers, which a case's page and its report share."""

    def extract_sample(self, originals: Iterable[Original], kind: Kind, provenance: Provenance = UNRECORDED) -> Sample:
        """Analyse the files of one sample. Nothing is stored."""
        originals = tuple(originals)
        with naming_file(", ".join(original.name for original in originals)):
            return Sample(originals, self.workers.call(jobs.extract, originals, kind, {}), {}, provenance)

    def compare_profiles(self, profiles: Sequence[bytes], edits: Sequence[Edits]) -> Answer:
        """Compare the first profile, which is the questioned one, with the rest."""
        self.check_health()
        questioned, *known = map(Profile.from_bytes, profiles)
        calibration = site_calibration.current(self.store.data)
        result = compare(questioned, known, SOURCES, calibration)
        light = light_of(result.log10_lr, self.settings.counter.light_threshold)
        return Answer(result, light, tuple(edits), calibration.to_bytes() if calibration else None)

    def originals(self, sample_id: int) -> tuple[Original, ...]:
        with self.store.reading() as db:
            return samples.originals(db, sample_id)

    def reextract(self, sample: samples.StoredSample) -> None:
        """Analyse a sample again if another model made its profile.

        A refusal is stored, and the sample is then left out until the next model. After any other failure nothing is
        stored, so the sample is tried again when it is next needed.
        """
        if sample.model == model_version():
            return
        self.check_health()
        try:
            extraction = self.workers.call(jobs.extract, self.originals(sample.id), sample.kind, sample.edits)
        except UnusableInput:
            extraction = None
        with self.store.writing() as db:
            samples.replace_extraction(db, sample.id, model_version(), extraction)
            if sample.enrolled and sample.person_id:
                update_gallery(db, sample.person_id)

    def reextract_person(self, person_id: int) -> None:
        """Bring a person's samples up to date, or raise, so that no comparison goes on with only some of them."""
        self._reextract_people([person_id])

    def reextract_everyone(self) -> None:
        with self.store.reading() as db:
            stale = samples.people_with_stale(db, model_version())
        self._reextract_people(stale)

    def _reextract_people(self, person_ids: Sequence[int]) -> None:
        """A crash is raised only at the end, so that one sample does not hold up the others."""
        crashed = []
        for person_id in person_ids:
            with self.store.reading() as db:
                enrolled = samples.enrolled(db, person_id)
            for sample in enrolled:
                try:
                    self.reextract(sample)
                except WorkerCrashed:
                    log.error("Sample %d of person %d could not be re-extracted.", sample.id, person_id)
                    crashed.append((person_id, sample))
        if crashed:
            person_id, sample = crashed[0]
            with self.store.reading() as db:
                person = people.get(db, person_id)
            raise WorkerCrashed(
                "The analysis stopped twice on {file}, enrolled for {name}. Try again, or withdraw that sample.",
                file=sample.files[0]["name"],
                name=person.name,
            )


class Reference(NamedTuple):
    """An enrolled sample, with its profile from the present model."""

    sample: samples.StoredSample
    profile: bytes


def references(db: Transaction, person_id: int) -> list[Reference]:
    """Return a person's enrolled samples that have a profile from the present model."""
    current = (each for each in samples.enrolled(db, person_id) if each.model == model_version())
    return [Reference(each, profile) for each in current if (profile := samples.profile(db, each.id))]


def group_of(sample: Extraction | samples.StoredSample) -> tuple[str, str]:
    """Return the kind and script within which a sample can be compared. Signatures form one group in any script."""
    return sample.kind, sample.script if sample.kind == "text" else ""


def comparable_references(db: Transaction, person_id: int, questioned: Extraction) -> list[Reference]:
    return [each for each in references(db, person_id) if group_of(each.sample) == group_of(questioned)]


def update_gallery(db: Transaction, person_id: int) -> None:
    """Rebuild a person's gallery entries from their references."""
    groups: dict[tuple[str, str], list[Profile]] = {}
    for sample, profile in references(db, person_id):
        groups.setdefault(group_of(sample), []).append(Profile.from_bytes(profile))
    people.set_entries(db, person_id, {group: entry_of(profiles) for group, profiles in groups.items()})
