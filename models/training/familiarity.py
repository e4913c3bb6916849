"""Fit the checks that tell a script's validated writing from unfamiliar marks, and set their limits."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.cleaning.clean import clean
from models.edits import PageEdits
from models.evidence.calibration import nearest_anchor
from models.evidence.logistic import logistic_regression
from models.features.traits import Traits
from models.features.writing import Writing
from models.scripts import ScriptName
from models.text.extraction import measure_page
from models.text.familiarity import inputs_of, is_block_letters, is_unfamiliar
from models.text.fusion import family_of
from models.training.fusion import save
from models.training.unfamiliar import Unfamiliar
from models.training.views import View
from scanner.specimens import Specimen, draw

FALSE_ALARMS = 0.005
"""The regression turns away this share of validated samples of each amount."""
STEADIEST_HAND = 0.65
"""Letters that vary by less than this share of what the steadiest validated samples show are a font's."""
STYLE_PENALTY, TRAIT_PENALTY = 100.0, 1.0
"""These are L2 penalties. Style also tells one collection from another, so the regression may lean on it less."""
SPECIMENS = 60
SPECIMEN_SCRIPTS = ("latin", "arabic")

log = logging.getLogger(__name__)


def _specimens(script: ScriptName, effort: float) -> Iterator[Writing]:
    """The appliance's own specimens have to be familiar, or it could be neither tried nor self-tested."""
    for number in range(ceil(SPECIMENS * min(effort, 1)) if script in SPECIMEN_SCRIPTS else 0):
        page = draw(Specimen(100 + number, script, lines=1 + number % 4))  # type: ignore[arg-type]
        yield measure_page(clean(page), PageEdits()).writing


def _coefficients(familiar: NDArray, unfamiliar: NDArray, style_length: int) -> NDArray:
    """Fit on standardised inputs, and give the coefficients for raw ones. The last input is the constant."""
    inputs = np.vstack([familiar, unfamiliar])
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-3
    mean[-1], spread[-1] = 0, 0.01
    labels = np.arange(len(inputs)) >= len(familiar)
    penalties = np.where(np.arange(len(mean)) < style_length, STYLE_PENALTY, TRAIT_PENALTY)
    fitted = logistic_regression((inputs - mean) / spread, labels, np.ones(len(inputs)), 0 * mean, penalties)
    coefficients = fitted / spread
    coefficients[-1] -= coefficients @ mean
    return coefficients


def _limits(strangeness: NDArray, amounts: NDArray, anchors: NDArray) -> NDArray:
    """Give the limit at each anchor. An anchor with no samples of its own takes that of them all."""
    nearest = nearest_anchor(anchors, amounts)
    groups = [strangeness[nearest == anchor] if anchor in nearest else strangeness for anchor in range(len(anchors))]
    return np.array([np.quantile(group, 1 - FALSE_ALARMS) for group in groups])


def train(views: Sequence[View], others: Sequence[Unfamiliar], script: ScriptName, out: Path, effort: float) -> None:
    """A new site is a collection that the regression never saw, so the limits come from collections left out whole."""
    views = [view for view in views if not is_block_letters(view.writing)]
    validated = np.array([inputs_of(view.writing) for view in views])
    specimens = [inputs_of(each) for each in _specimens(script, effort)]
    unfamiliar = np.array([inputs_of(each.writing) for each in others])

    def fitted_on(familiar: NDArray) -> NDArray:
        return _coefficients(np.vstack([familiar, *specimens]), unfamiliar, len(views[0].writing.pooled))

    coefficients = fitted_on(validated)
    collections, strangeness = np.array([view.collection for view in views]), validated @ coefficients
    for left_out in (collections == name for name in np.unique(collections)):
        if not left_out.all():
            strangeness[left_out] = validated[left_out] @ fitted_on(validated[~left_out])
    amounts = np.log([view.writing.words for view in views])
    variations = [Traits(*view.writing.traits).variation for view in views]
    save(
        out / f"familiarity-{script}.npz",
        coefficients=coefficients,
        most_strangeness=_limits(strangeness, amounts, family_of(script).anchors),
        least_variation=np.array(STEADIEST_HAND * np.quantile(variations, FALSE_ALARMS)),
    )

    caught = Counter(each.kind for each in others if is_unfamiliar(each.writing))
    for kind, count in Counter(each.kind for each in others).items():
        log.info("%s: %d of %d samples of %s are unfamiliar", script, caught[kind], count, kind)
