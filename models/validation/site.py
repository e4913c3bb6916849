"""Refit the calibration and its bounds on a site's own labelled samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Trials, covered_anchors, fit_calibration
from models.evidence.families import Calibrations, Family, SiteCalibration
from models.evidence.pairing import Labelled, Pair, grouped
from models.manifest import model_version
from models.systems import SYSTEMS
from scanner.errors import UnusableInput

FEWEST_WRITERS = 20
"""So many writers must be compared with themselves. Fewer could barely support a ratio of 10."""


class BeforeAndAfter(NamedTuple):
    """The log10 ratios of the trials in one condition."""

    before: NDArray
    after: NDArray
    """Out of fold, so that no writer's ratio comes from a fit to their own writing."""
    same: NDArray


@dataclass(frozen=True, eq=False)
class Refit:
    site: SiteCalibration
    figures: dict[str, BeforeAndAfter]
    """For each condition that was refitted."""


def _is_duplicate(samples: Sequence[Labelled], pair: Pair) -> bool:
    questioned, known = samples[pair.questioned], [samples[place] for place in pair.known]
    same_writer = questioned.writer == known[0].writer
    return same_writer and any(questioned.profile.is_duplicate_of(each.profile) for each in known)


def _trials(samples: Sequence[Labelled]) -> dict[int, Trials]:
    """The trials for each calibration of the samples' family. There are none if too few writers have a true pair."""
    system = SYSTEMS[samples[0].profile.kind]
    pairs = [pair for pair in system.draw_pairs(samples, np.random.default_rng(0)) if not _is_duplicate(samples, pair)]
    sides = [(samples[pair.questioned], samples[pair.known[0]]) for pair in pairs]
    writers = {one.writer for one, other in sides if one.writer == other.writer and one.genuine}
    return system.trials(samples, pairs) if len(writers) >= FEWEST_WRITERS else {}


def _refit_family(
    family: Family, trials_by_index: dict[int, Trials], current: SiteCalibration | None
) -> tuple[Calibrations, dict[str, BeforeAndAfter]]:
    """Conditions with trials are fitted afresh from the shipped calibration. The others stay as they are in force."""
    shipped, in_force = family.calibrations(), family.calibrations(current)
    fits = {
        index: fit_calibration(shipped[index].where(covered_anchors(family.anchors, trials), in_force[index]), trials)
        for index, trials in trials_by_index.items()
    }
    calibrations = [fits[index].calibration if index in fits else kept for index, kept in enumerate(in_force)]

    all_sources = len(in_force) - 1
    trials, after = trials_by_index[all_sources], fits[all_sources].out_of_fold
    before = in_force[all_sources].log10_lr(trials.score, trials.amount)
    return calibrations, {
        condition: BeforeAndAfter(before[chosen], after[chosen], trials.same[chosen])
        for condition, chosen in family.by_condition(trials).items()
    }


def refit(samples: Sequence[Labelled], current: SiteCalibration | None) -> Refit:
    """Fit a new calibration for the site. It changes only the conditions that the samples have data for."""
    families = dict(current.families) if current else {}
    figures: dict[str, BeforeAndAfter] = {}
    for places in grouped([sample.profile.family.name for sample in samples]):
        family = samples[places[0]].profile.family
        if trials_by_index := _trials([samples[place] for place in places]):
            families[family.name], of_family = _refit_family(family, trials_by_index, current)
            figures |= of_family
    if not figures:
        raise UnusableInput(
            "Too few writers to calibrate on. It takes {count} in one script, each with two different samples or more, "
            "and for signatures a forgery of each. Collect more.",
            count=FEWEST_WRITERS,
        )
    return Refit(SiteCalibration(model_version(), families), dict(sorted(figures.items())))
