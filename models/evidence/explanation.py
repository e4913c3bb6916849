"""What is shown of a comparison, so that an examiner can check it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from scanner.page import Raster


@dataclass(frozen=True)
class Row:
    """One feature in a table of the papers' form."""

    feature: str
    questioned: float
    known: float
    distance: float
    log10_lr: float | None
    """The feature's own naive Bayes ratio, or None where it has none."""
    evidence: bool = True
    """False for what is shown but kept out of the answer."""


@dataclass(frozen=True, eq=False)
class Exhibit:
    """One occurrence of a letter, a lexeme or a stroke shape."""

    picture: Raster
    """RGB, with the skeleton drawn in or the shape ringed."""
    sample: int
    """Which of the side's samples it is from."""
    page: int
    box: tuple[int, int, int, int]
    """In the pixels of `Page.grey`, as `PageEdits.rejected` takes it."""


@dataclass(frozen=True)
class Panel:
    """One part of the comparison chart: the macro features, a lexeme, a character or some stroke shapes."""

    source: str
    text: str
    rows: tuple[Row, ...]
    questioned: tuple[Exhibit, ...] = ()
    known: tuple[Exhibit, ...] = ()
    in_favour: bool | None = field(default=None, kw_only=True)
    """Stroke shapes are chosen for speaking in favour of one writer, or against. Other panels are not."""


@dataclass(frozen=True)
class Explanation:
    """The comparison chart of text, or the overlay of signatures."""

    chart: Sequence[Panel] = ()
    overlay: Raster | None = None

    def without_ratios(self) -> "Explanation":
        """The measurements alone. Where the answer's ratio is withheld, those of its features are void too."""
        panels = [replace(panel, rows=tuple(replace(row, log10_lr=None) for row in panel.rows)) for panel in self.chart]
        return replace(self, chart=panels)
