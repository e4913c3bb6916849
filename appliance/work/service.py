"""The service joins the store to the models: it extracts samples, compares profiles and keeps them up to date."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

from appliance import site_calibration
from appliance.answers import naming_file
from appliance.boxes import edits_for_box
from appliance.samples import Extraction, Original, Provenance, Sample
from appliance.settings import Settings
from appliance.store import people, samples
from appliance.store.cases import Answer
from appliance.store.database import Store, Transaction
from appliance.work import jobs
from appliance.workers import WorkerCrashed
from models.comparison import compare
from models.edits import Edits
from models.evidence.explanation import Explanation
from models.evidence.opinion import Kind
from models.evidence.policy import Policy
from models.evidence.profile import Profile
from models.evidence.result import Result
from models.gallery import Gallery, entry_of
from models.manifest import extraction_version
from models.systems import profile_from_bytes
from scanner.errors import UnusableInput
from scanner.page import Box

log = logging.getLogger(__name__)

T = TypeVar("T")
UNRECORDED = Provenance()


class Runner(Protocol):
    """Runs a job, in a worker process or in this one."""

    def call(self, function: Callable[..., T], *arguments: Any) -> T: ...


class InThisProcess:
    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        return function(*arguments)


def answer_under(policy: Policy, result: Result, edits: Sequence[Edits]) -> Answer:
    return Answer(result, tuple(edits), policy.calibration.to_bytes() if policy.calibration else None)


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
    explained: dict[tuple[int, int], Explanation] = field(default_factory=dict)
    """A cache of the last explanation, by case and number of answers, which a case's page and its report share."""

    def extract_sample(
        self, originals: Iterable[Original], kind: Kind, provenance: Provenance = UNRECORDED, box: Box | None = None
    ) -> Sample:
        """Analyse the files of one sample, or only a box of the first one's first page. Nothing is stored."""
        originals = tuple(originals)
        with naming_file(", ".join(original.name for original in originals)):
            edits = self.workers.call(edits_for_box, originals[0].content, box) if box else {}
            return Sample(originals, self.workers.call(jobs.extract, originals, kind, edits), edits, provenance)

    @property
    def policy(self) -> Policy:
        return site_calibration.policy(self.store.data, self.settings)

    def compare_profiles(self, profiles: Sequence[bytes], edits: Sequence[Edits], one_hand: bool = False) -> Answer:
        """Compare the first profile, which is the questioned one, with the rest."""
        self.check_health()
        questioned, *known = map(profile_from_bytes, profiles)
        policy = self.policy
        return answer_under(policy, compare(questioned, known, policy=policy, one_hand=one_hand), edits)

    def originals(self, sample_id: int) -> tuple[Original, ...]:
        with self.store.reading() as db:
            return samples.originals(db, sample_id)

    def reextract(self, sample: samples.StoredSample) -> None:
        """Analyse a sample again if another extraction version made its profile.

        A refusal is stored, and the sample is then left out until the next version. After any other failure nothing is
        stored, so the sample is tried again when it is next needed.
        """
        if sample.model == extraction_version():
            return
        self.check_health()
        try:
            extraction = self.workers.call(jobs.extract, self.originals(sample.id), sample.kind, sample.edits)
        except UnusableInput:
            extraction = None
        with self.store.writing() as db:
            samples.replace_extraction(db, sample.id, extraction_version(), extraction)
            if sample.enrolled and sample.person_id:
                update_gallery(db, sample.person_id)

    def reextract_person(self, person_id: int) -> None:
        """Bring a person's samples up to date, or raise, so that no comparison goes on with only some of them."""
        self._reextract_people([person_id])

    def reextract_everyone(self) -> None:
        with self.store.reading() as db:
            stale = samples.people_with_stale(db, extraction_version())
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
    current = (each for each in samples.enrolled(db, person_id) if each.model == extraction_version())
    return [Reference(each, profile) for each in current if (profile := samples.profile(db, each.id))]


def group_of(sample: Extraction | samples.StoredSample) -> tuple[str, str]:
    """Return the kind and script within which a sample can be compared. The script of a signature is empty."""
    return sample.kind, sample.script


def comparable_references(db: Transaction, person_id: int, questioned: Extraction) -> list[Reference]:
    return [each for each in references(db, person_id) if group_of(each.sample) == group_of(questioned)]


def update_gallery(db: Transaction, person_id: int) -> None:
    """Rebuild a person's gallery entries from their references."""
    groups: dict[tuple[str, str], list[Profile]] = {}
    for sample, profile in references(db, person_id):
        groups.setdefault(group_of(sample), []).append(profile_from_bytes(profile))
    people.set_entries(db, person_id, {group: entry_of(profiles) for group, profiles in groups.items()})
