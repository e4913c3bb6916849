"""The states of a visit, and the moves between them.

    Collecting ──▶ Working ──▶ Collecting, Interrupted, Refused or Answered ──▶ Working …

Every change to a visit's samples is made while it is `Working`, so an answer or a refusal is always that of the
samples as they are. Ending a visit is no move: the counter begins a new one.
"""

from dataclasses import dataclass
from typing import Literal

from appliance.store.cases import Case
from scanner.errors import SamehandError

Side = Literal["known", "questioned"]
SIDES: tuple[Side, ...] = ("known", "questioned")
Activity = Literal["scanning", "analysing", "comparing"]


@dataclass(frozen=True)
class Collecting:
    """The counter waits for a sample."""


@dataclass(frozen=True)
class Working:
    """The counter's thread has the visit, and nothing else may change it."""

    activity: Activity
    side: Side | None = None
    """This is where new pages are arriving."""
    page: int = 0
    done: float = 0.0
    """This share of the page has been scanned."""


@dataclass(frozen=True)
class Interrupted:
    """A fault or Cancel stopped the work. What had arrived is kept."""

    problem: SamehandError | None = None
    side: Side | None = None
    """This is where the scan was going, and so where the next one goes."""


@dataclass(frozen=True)
class Refused:
    """Each side could be judged, but not the two together."""

    problem: SamehandError


@dataclass(frozen=True)
class Answered:
    """The case is stored, and its light is lit."""

    case: Case


State = Collecting | Working | Interrupted | Refused | Answered


def may_follow(earlier: State, later: State) -> bool:
    """Tell whether a move is allowed. Each one begins work, goes on with it or ends it."""
    return isinstance(earlier, Working) or isinstance(later, Working)
