"""Putting the comparison chart in the order in which an examiner wants to read it."""

from collections.abc import Sequence
from dataclasses import replace

from models.evidence.explanation import Explanation, Panel
from models.evidence.result import Result
from models.text.letter_panels import NETWORK


def _by_weight(panels: Sequence[Panel]) -> list[Panel]:
    """Lexemes are ranked by their network's ratio. The models give the characters with the weightiest first."""
    return sorted(
        panels, key=lambda panel: -sum(abs(row.log10_lr or 0) for row in panel.rows if row.feature == NETWORK)
    )


def arranged_for(result: Result, explanation: Explanation) -> Explanation:
    """Lead with each source's weightiest panel, then each one's next, with the sources in the order of their shares.

    Where the answer's ratio is withheld, those of the features are left out.
    """
    shares = result.ratio.shares if result.ratio else {}
    ranked = []
    for source in dict.fromkeys(panel.source for panel in explanation.chart):
        panels = _by_weight([panel for panel in explanation.chart if panel.source == source])
        ranked += [((rank, -abs(shares.get(source, 0))), panel) for rank, panel in enumerate(panels)]
    arranged = replace(explanation, chart=[panel for _, panel in sorted(ranked, key=lambda each: each[0])])
    return arranged if result.ratio else arranged.without_ratios()
