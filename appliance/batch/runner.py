"""Analysing each file of a list once, and comparing its pairs, on several cores and in flat memory."""

import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from appliance.answers import naming_file
from appliance.boxes import edits_for_box
from appliance.workers import Workers
from models.evidence.opinion import Kind
from models.evidence.policy import Policy
from models.evidence.result import SOURCES, Result
from scanner.errors import SamehandError
from scanner.page import Box

if TYPE_CHECKING:
    from models.evidence.profile import Profile

ROWS_PER_JOB = 32
NEW_FILES_PER_JOB = 4
"""A job closes early when it waits on this many analyses, so that answers keep arriving."""


class FileSample(NamedTuple):
    """The files of one sample, and the part of the first one's first page that is meant, if not all of it is."""

    files: tuple[Path, ...]
    box: Box | None = None


@dataclass(frozen=True)
class FilePair:
    questioned: tuple[Path, ...]
    known: tuple[Path, ...]
    """Each is a sample of its own."""
    one_hand: bool = False
    box: Box | None = None
    """The part of the questioned sample that is meant."""

    @property
    def samples(self) -> list[FileSample]:
        return [FileSample(self.questioned, self.box), *(FileSample((path,)) for path in self.known)]


class _Spool:
    """Analysed files, in a file that has no name and under a key that dies with the process."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._cipher = AESGCM(AESGCM.generate_key(256))
        self.places: dict[FileSample, tuple[int, int]] = {}

    def put(self, sample: FileSample, content: bytes) -> None:
        start = self._file.seek(0, os.SEEK_END)
        self.places[sample] = start, self._file.write(self._cipher.encrypt(start.to_bytes(12), content, None))

    def get(self, sample: FileSample) -> bytes:
        start, length = self.places[sample]
        self._file.seek(start)
        return self._cipher.decrypt(start.to_bytes(12), self._file.read(length), None)


def _analyse(sample: FileSample, kind: Kind) -> bytes:
    """Pickled here, so that the parent process need not load the models."""
    from models.analysis import profile_of
    from scanner.files import read_sample

    with naming_file(";".join(map(str, sample.files))):
        edits = edits_for_box(sample.files[0], sample.box)
        return pickle.dumps(profile_of(read_sample(sample.files), kind, edits))


def _compare(
    pairs: list[FilePair], analysed: dict[FileSample, bytes], sources: Sequence[str], policy: Policy
) -> list[Result | SamehandError]:
    from models.comparison import compare

    loaded = {sample: pickle.loads(content) for sample, content in analysed.items()}

    def answer(pair: FilePair) -> Result | SamehandError:
        profiles = [loaded[sample] for sample in pair.samples]
        if refused := [each for each in profiles if isinstance(each, SamehandError)]:
            return refused[0]
        try:
            return compare(profiles[0], profiles[1:], sources, policy, pair.one_hand)
        except SamehandError as error:
            return error

    return [answer(pair) for pair in pairs]


def _analysed(workers: Workers, samples: Iterable[FileSample], kind: Kind) -> Iterator[bytes]:
    for outcome in workers.map(_analyse, ((sample, kind) for sample in samples)):
        yield pickle.dumps(outcome) if isinstance(outcome, SamehandError) else outcome


def profiles_of(workers: Workers, files: Iterable[Path], kind: Kind) -> Iterator["Profile | SamehandError"]:
    """Each file's profile, or why it has none, in order."""
    return map(pickle.loads, _analysed(workers, (FileSample((path,)) for path in files), kind))


def _first_mentions(pairs: Iterable[FilePair]) -> Iterator[FileSample]:
    seen = set()
    for pair in pairs:
        for sample in pair.samples:
            if sample not in seen:
                seen.add(sample)
                yield sample


def _jobs(pairs: Iterable[FilePair], analysed: Iterator[bytes], spool: _Spool) -> Iterator[list[FilePair]]:
    job: list[FilePair] = []
    held = 0
    for pair in pairs:
        for sample in pair.samples:
            if sample not in spool.places:
                spool.put(sample, next(analysed))
        job.append(pair)
        if len(job) == ROWS_PER_JOB or len(spool.places) >= held + NEW_FILES_PER_JOB:
            yield job
            job, held = [], len(spool.places)
    if job:
        yield job


def answers_of(
    workers: Workers, pairs: Iterable[FilePair], kind: Kind, policy: Policy, sources: Sequence[str] = SOURCES
) -> Iterator[Result | SamehandError]:
    """Each pair's result under the site's policy, or why it has none, in order."""
    ahead, pairs = tee(pairs)
    with tempfile.TemporaryFile() as file:
        spool = _Spool(file)
        jobs = (
            (job, {sample: spool.get(sample) for sample in _first_mentions(job)}, sources, policy)
            for job in _jobs(pairs, _analysed(workers, _first_mentions(ahead), kind), spool)
        )
        for answers in workers.map(_compare, jobs):
            if isinstance(answers, SamehandError):
                raise answers
            yield from answers
