"""Pages to a profile, for either kind of comparison. What cannot be judged raises a `Refusal`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from models.edits import Edits
from models.evidence.explanation import Explanation
from models.evidence.opinion import Kind
from models.evidence.profile import Profile
from models.evidence.system import Analysis
from models.features.letters.sample import PageReading
from models.systems import SYSTEMS
from scanner.page import Page


def analyse(pages: Iterable[Page], kind: Kind = "text", edits: Edits | None = None) -> Analysis:
    """A sample's profile, with all that was read on its pages."""
    readings: list[PageReading] = []
    analysis = SYSTEMS[kind].analyse(pages, edits or {}, readings.append)
    return replace(analysis, pages=tuple(readings))


def profile_of(
    pages: Iterable[Page],
    kind: Kind = "text",
    edits: Edits | None = None,
    on_reading: Callable[[PageReading], None] = lambda reading: None,
) -> Profile:
    """A sample's profile alone. No page is kept in memory, but `on_reading` sees each one that is read."""
    return SYSTEMS[kind].analyse(pages, edits or {}, on_reading).profile


def explain(questioned: Analysis, known: Sequence[Analysis]) -> Explanation:
    """Show what is compared, from the results of `analyse`."""
    return SYSTEMS[questioned.profile.kind].explain(questioned, known)
