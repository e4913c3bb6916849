"""The store and the models, put together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from appliance.answers import concerning
from appliance.samples import Original, Provenance, Sample
from appliance.settings import Settings
from appliance.store import people, samples
from appliance.store.cases import Answer
from appliance.store.database import Store, Transaction
from appliance.validation import site
from appliance.work import jobs
from models.comparison import compare
from models.edits import Edits
from models.evidence.opinion import Kind, light_of
from models.evidence.result import SOURCES
from models.gallery import Gallery, entry_of
from models.profile import Profile
from models.runtime import model_version
from scanner.errors import UnusableInput

T = TypeVar("T")
UNRECORDED = Provenance()


class Runner(Protocol):
    def call(self, function: Callable[..., T], *arguments: Any) -> T: ...


class InThisProcess:
    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        return function(*arguments)


@dataclass
class Office:
    store: Store
    settings: Settings
    workers: Runner = field(default_factory=InThisProcess)
    check_health: Callable[[], None] = lambda: None
    """Raises if no opinion may be given."""
    galleries: dict[tuple[str, str], tuple[int, Gallery]] = field(default_factory=dict)
    """By kind and script, each with the version of the store's gallery that it was built from."""
    explained: dict[tuple[int, int], jobs.Explanation] = field(default_factory=dict)
    """The last one, by case and number of answers. A case's page and its report would each analyse it again."""

    def sample(self, originals: Iterable[Original], kind: Kind, provenance: Provenance = UNRECORDED) -> Sample:
        originals = tuple(originals)
        with concerning(", ".join(original.name for original in originals)):
            return Sample(originals, self.workers.call(jobs.analysed, originals, kind, {}), {}, provenance)

    def weigh(self, profiles: Sequence[bytes], edits: Sequence[Edits]) -> Answer:
        """The questioned sample comes first."""
        self.check_health()
        questioned, *known = map(Profile.from_bytes, profiles)
        calibration = site.current(self.store.data)
        result = compare(questioned, known, SOURCES, calibration)
        light = light_of(result.log10_lr, self.settings.counter.light_threshold)
        return Answer(result, light, tuple(edits), calibration.to_bytes() if calibration else None)

    def originals(self, sample_id: int) -> tuple[Original, ...]:
        with self.store.reading() as db:
            return samples.originals(db, sample_id)

    def renew(self, sample: samples.StoredSample) -> None:
        """Analyse a sample again if another model made its profile."""
        if sample.model == model_version():
            return
        self.check_health()
        try:
            analysed = self.workers.call(jobs.analysed, self.originals(sample.id), sample.kind, sample.edits)
        except UnusableInput:
            analysed = None
        with self.store.writing() as db:
            samples.renew(db, sample.id, model_version(), analysed)
            if sample.enrolled and sample.person_id:
                update_gallery(db, sample.person_id)

    def renew_person(self, person_id: int) -> None:
        with self.store.reading() as db:
            enrolled = samples.enrolled(db, person_id)
        for sample in enrolled:
            self.renew(sample)

    def renew_everyone(self) -> None:
        with self.store.reading() as db:
            stale = samples.people_with_stale(db, model_version())
        for person_id in stale:
            self.renew_person(person_id)


def usable(db: Transaction, person_id: int) -> list[tuple[samples.StoredSample, bytes]]:
    """A person's enrolled samples that have a profile from the present model."""
    current = (each for each in samples.enrolled(db, person_id) if each.model == model_version())
    return [(each, profile) for each in current if (profile := samples.profile(db, each.id))]


def group_of(kind: str, script: str) -> tuple[str, str]:
    """Samples can be compared within a group. Signatures are one group whatever their script."""
    return kind, script if kind == "text" else ""


def comparable(db: Transaction, person_id: int, kind: str, script: str) -> list[tuple[samples.StoredSample, bytes]]:
    group = group_of(kind, script)
    return [(each, profile) for each, profile in usable(db, person_id) if group_of(each.kind, each.script) == group]


def update_gallery(db: Transaction, person_id: int) -> None:
    groups: dict[tuple[str, str], list[Profile]] = {}
    for sample, profile in usable(db, person_id):
        groups.setdefault(group_of(sample.kind, sample.script), []).append(Profile.from_bytes(profile))
    people.set_entries(db, person_id, {group: entry_of(profiles) for group, profiles in groups.items()})
