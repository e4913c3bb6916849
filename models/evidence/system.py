"""The likelihood-ratio system: all that differs between text and signatures, behind one interface."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from models.edits import Edits, PageEdits
from models.evidence.calibration import Trials
from models.evidence.explanation import Explanation
from models.evidence.families import Calibrations, Family
from models.evidence.found import PagePlace
from models.evidence.pairing import Labelled, Pair
from models.evidence.profile import Profile
from models.evidence.ratio import Ratio
from models.evidence.score import Score
from models.features.letters.sample import PageReading
from models.refusals import Blank, PrintOnly, Refusal, TooLittle
from scanner.page import Page

P = TypeVar("P", bound=Profile)
S = TypeVar("S", bound=Score)
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Analysis(Generic[P]):
    """A sample's profile, and what was read to make it."""

    profile: P
    pages: tuple[PageReading, ...] = ()
    """What was read on each page of text, if the caller kept it."""


class System(Protocol[P, S]):
    """Takes pages to a profile, profiles to a `Score`, and a score to a `Ratio`."""

    profile_type: type[P]
    against_forgers: bool
    """Whether the other proposition is a forgery, so that labelled samples must say which are genuine."""

    def families(self) -> list[Family]:
        """The families that this system can compare, given weights for them."""

    def analyse(self, pages: Iterable[Page], edits: Edits, on_reading: Callable[[PageReading], None]) -> Analysis[P]:
        """Extract a sample's profile, or raise a `Refusal`. No page is kept, but `on_reading` sees each one read."""

    def join(self, pages: Sequence[P], edits: Edits) -> P:
        """Make a sample's profile from those of its written pages, or raise a `Refusal`."""

    def score(self, questioned: P, known: Sequence[P], sources: Sequence[str]) -> S:
        """Score the questioned sample against one person's known ones, or raise a `Refusal`."""

    def ratio(self, score: S, calibrations: Calibrations) -> Ratio:
        """Calibrate a score with the calibrations of its family, and share the ratio out among the sources."""

    def explain(self, questioned: Analysis[P], known: Sequence[Analysis[P]]) -> Explanation:
        """Show what was compared."""

    def gallery_entry(self, known: Sequence[P]) -> NDArray:
        """One vector that stands for a person's samples."""

    def gallery_queries(self, questioned: P) -> NDArray:
        """Vectors, one to a row, whose largest product with a gallery entry says how alike the two are."""

    def draw_pairs(self, samples: Sequence[Labelled[P]], rng: np.random.Generator) -> list[Pair]:
        """Choose the comparisons to calibrate on, among labelled samples of one family."""

    def trials(self, samples: Sequence[Labelled[P]], pairs: Sequence[Pair]) -> dict[int, Trials]:
        """Score the pairs for each of the family's calibrations that is fitted, by its index."""


class WrittenPage(NamedTuple, Generic[T]):
    place: PagePlace
    synthetic: bool
    content: T


def written_pages(
    pages: Iterable[Page], edits: Edits, extract: Callable[[Page, PageEdits], T]
) -> Iterator[WrittenPage[T]]:
    """Run `extract` on each page, and yield the pages that have handwriting.

    A feeder also scans the backs of sheets and their printed terms, so those are passed over. If there is nothing
    else, the sample is refused for the first reason that is more telling than a blank page.
    """
    refusal: Refusal | None = Blank()
    chosen = {number for number, each in edits.items() if each.alone}
    for number, page in enumerate(pages):
        if chosen and number not in chosen:
            continue
        try:
            content = extract(page, edits.get(number, PageEdits()))
        except (Blank, PrintOnly, TooLittle) as empty:
            refusal = empty if isinstance(refusal, Blank) else refusal
        else:
            refusal = None
            yield WrittenPage(PagePlace.of(page, number), page.synthetic, content)
    if refusal:
        raise refusal
