"""The comparison chart's panels: the same letter from both samples, with the papers' table for it."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.ink import move_box
from models.evidence.explanation import Exhibit, Panel, Row
from models.features.letters.lexemes import LEXEMES, cut_out
from models.features.letters.plda import plda_model
from models.features.letters.sample import Letters, PageReading
from models.features.letters.scores import correlations, naive_bayes, network_log10_lrs, shared, summary_of
from models.features.letters.skeleton import SKELETON, draw_segments
from models.features.letters.strokes import Strokes
from models.scripts import ScriptName, orthography_of, readable_scripts

OCCURRENCES, NETWORK = "Occurrences", "Bayesian network"
ASPECT, STROKES, CORRELATION, HABIT = "Aspect ratio", "Stroke ratio", "Correlation of 74 features", "Mean shape"
FEATURE_NAMES = (
    *dict.fromkeys(feature.name for lexeme in LEXEMES for feature in lexeme.features),
    *(OCCURRENCES, NETWORK, ASPECT, STROKES, CORRELATION, HABIT),
)
"""Every `Row.feature`. The rows of whole models have no one value for a side, and give NaN."""
MOST_EXHIBITS = 12
"""Of one letter on one side."""
ZOOM = 3
MARGIN = 4

Side = Sequence[Sequence[PageReading]]
"""Samples, each of pages."""


def _exhibits(side: Side, kind: int, length: int, of_lexemes: bool) -> tuple[Exhibit, ...]:
    found = []
    for sample, readings in enumerate(side):
        for reading in readings:
            letters = reading.letters
            firsts = letters.lexeme_glyph[letters.lexeme == kind] if of_lexemes else letters.glyph[letters.kind == kind]
            found += [(sample, reading, first) for first in firsts.tolist()]
    shown = min(len(found), MOST_EXHIBITS)
    found = [found[place * len(found) // shown] for place in range(shown)]
    cut = [cut_out(reading.ink.mask, reading.layout, first, length) for _, reading, first in found]
    strokes = Strokes([cutout for _, cutout in cut])
    exhibits = []
    for index, ((sample, reading, _), (box, cutout)) in enumerate(zip(found, cut, strict=True)):
        large = cv2.resize(np.pad(cutout.mask, MARGIN), None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)
        picture = np.asarray(cv2.cvtColor(255 - large // 2, cv2.COLOR_GRAY2RGB), np.uint8)
        skeleton = strokes.skeleton(index)
        draw_segments(picture, (skeleton.points[skeleton.segments] + MARGIN + 0.5) * ZOOM - 0.5, SKELETON, 1)
        exhibits.append(Exhibit(picture, sample, reading.number, move_box(box, reading.ink.to_page)))
    return tuple(exhibits)


def _occurrences(ours: NDArray, theirs: NDArray) -> Row:
    return Row(OCCURRENCES, len(ours), len(theirs), np.nan, None)


def _lexeme_rows(questioned: Letters, known: Letters, script: ScriptName) -> dict[int, tuple[Row, ...]]:
    first, second = summary_of(questioned, script).lexemes, summary_of(known, script).lexemes
    if first is None or second is None:
        return {}
    tables = {}
    for number, ratio in network_log10_lrs(first, second).items():
        lexeme, ours, theirs = LEXEMES[number], first.values[number], second.values[number]
        columns = np.column_stack([ours.mean(0), theirs.mean(0), *naive_bayes(ours, theirs, lexeme)]).tolist()
        rows = [Row(f.name, *column, evidence=f.evidence) for f, column in zip(lexeme.features, columns, strict=True)]  # type: ignore[misc]
        apart = float(np.linalg.norm(first.means[number] - second.means[number]))
        tables[number] = (_occurrences(ours, theirs), *rows, Row(NETWORK, np.nan, np.nan, apart, ratio))
    return tables


def _ratios(shapes: NDArray) -> list[float]:
    """Height to width, and upright to level outline, which are stored as shares."""
    shares = np.clip(shapes[:, :2].mean(0), 1, 254)
    return (shares / (255 - shares)).tolist()


def _character_rows(questioned: Letters, known: Letters, script: ScriptName) -> dict[int, tuple[Row, ...]]:
    """The classes that weigh most come first. A mean shape's score is a ratio only once fused, so it is not shown."""
    first, second = summary_of(questioned, script), summary_of(known, script)
    kinds = shared(first.statistics, second.statistics)
    distances, ratios = (column.tolist() for column in correlations(first, second, kinds, script))
    statistics = plda_model(f"characters-{script}").ln_lr(first.statistics, second.statistics, kinds)
    tables = {}
    for place in np.argsort(-np.abs(statistics), kind="stable"):
        kind = int(kinds[place])
        ours, theirs = (side.shape[side.kind == kind] for side in (questioned, known))
        wholes = zip((ASPECT, STROKES), _ratios(ours), _ratios(theirs), strict=True)
        apart = float(np.linalg.norm(first.statistics.means[kind] - second.statistics.means[kind]))
        tables[kind] = (
            _occurrences(ours, theirs),
            *(Row(name, one, other, abs(one - other), None) for name, one, other in wholes),
            Row(CORRELATION, np.nan, np.nan, distances[place], ratios[place]),
            Row(HABIT, np.nan, np.nan, apart, None),
        )
    return tables


def panels(questioned: Side, known: Side) -> list[Panel]:
    """One for each lexeme and each character that both sides have."""
    script = questioned[0][0].ink.script
    if script not in readable_scripts():
        return []
    ours, theirs = (Letters.join([page.letters for sample in side for page in sample]) for side in (questioned, known))
    found = []
    for kind, rows in _lexeme_rows(ours, theirs, script).items():
        text = LEXEMES[kind].text
        found.append(Panel("lexemes", text, rows, *(_exhibits(s, kind, len(text), True) for s in (questioned, known))))
    for kind, rows in _character_rows(ours, theirs, script).items():
        text = orthography_of(script).letter_classes[kind]
        found.append(Panel("characters", text, rows, *(_exhibits(s, kind, 1, False) for s in (questioned, known))))
    return found
