"""The comparison chart: the macro features' table, then lexemes, characters and stroke shapes side by side."""

from collections.abc import Sequence

import numpy as np

from models.evidence.explanation import Panel, Row
from models.evidence.system import Analysis
from models.features import macro
from models.text import letter_panels, style_panels
from models.text.fusion import macro_densities
from models.text.profile import TextProfile, pooled_writing


def chart(questioned: Analysis[TextProfile], known: Sequence[Analysis[TextProfile]]) -> list[Panel]:
    ours, theirs = pooled_writing([questioned.profile]), pooled_writing([each.profile for each in known])
    distances = macro.distances(ours.macro, theirs.macro)
    columns = np.column_stack([ours.macro, theirs.macro, distances, macro_densities(ours.script).log10_lr(distances)])
    rows = tuple(
        Row(name, one, other, distance, ratio, evidence)
        for name, (one, other, distance, ratio), evidence in zip(
            macro.NAMES, columns.tolist(), macro.OF_THE_HAND.tolist(), strict=True
        )
        if np.isfinite(distance)
    )
    pages = [questioned.pages], [each.pages for each in known]
    return [Panel("macro", "", rows), *letter_panels.panels(*pages), *style_panels.panels(ours, theirs, *pages)]
