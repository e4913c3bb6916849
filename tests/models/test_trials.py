"""The `batch` command on a fixed part of every trial list, against the recorded answers and the classical baseline.

After a deliberate change of weights or method: python -m tests.benchmarks.regression --record
"""

import numpy as np
import pytest

from tests.benchmarks.answers import Answers, figures_of, truths_of
from tests.benchmarks.regression import (
    BEHIND_BASELINE,
    NO_LIGHT,
    answer_parts,
    baseline_eer,
    joint_regressions,
    part_of,
    recorded,
    regressions,
)
from tests.benchmarks.targets import TARGETS
from tests.benchmarks.trials import kind_of

pytestmark = pytest.mark.corpus
KINDS = ("text", "signature")
LIT = [name for name in TARGETS if name not in NO_LIGHT]
AHEAD_OF_BASELINE = [name for name in LIT if TARGETS[name].baseline_eer and name not in BEHIND_BASELINE]


@pytest.fixture(scope="module")
def answers():
    return answer_parts("--jobs", "1")


def test_every_list_has_its_targets(corpus):
    assert {path.stem for path in (corpus.parent / "trials").glob("*.csv")} == set(TARGETS)


@pytest.mark.parametrize("name", TARGETS)
def test_no_list_is_answered_worse_than_was_recorded(answers, name):
    assert regressions(name, answers[name]) == []


@pytest.mark.parametrize("kind", KINDS)
def test_the_lists_of_a_kind_share_no_slight_loss(answers, kind):
    assert joint_regressions(kind, answers) == []


def eer_of(name, answers):
    return figures_of(answers[name], truths_of(part_of(name)))["eer"]


@pytest.mark.parametrize("name", AHEAD_OF_BASELINE)
def test_no_list_falls_behind_the_classical_baseline(answers, name):
    """On a part the baseline often makes no error at all, so one pair is allowed."""
    assert eer_of(name, answers) <= baseline_eer(name) + 1 / truths_of(part_of(name)).sum()


@pytest.mark.parametrize("kind", KINDS)
def test_the_mean_error_is_well_under_the_classical_baselines(answers, kind):
    names = [name for name in AHEAD_OF_BASELINE if kind_of(name) == kind]
    assert np.mean([eer_of(name, answers) for name in names]) < np.mean([baseline_eer(name) for name in names])


def changed(name, change):
    """Return the recorded answers with other ratios, and with the lights that follow from those."""
    before = recorded(name)
    log10_lr = np.where(before.lights == "", 0, change(before.log10_lr))

    def plain_lights(ratios):
        return np.select([ratios >= 1, ratios <= -1], ["green", "red"], "amber")

    by_ratio = before.lights == plain_lights(before.log10_lr)
    return Answers(log10_lr, np.where(by_ratio, plain_lights(log10_lr), before.lights))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("change", [lambda ratios: 0.7 * ratios, lambda ratios: ratios + 0.7], ids=["timid", "biased"])
def test_the_margins_catch_a_worse_calibration(kind, change):
    worse = {name: changed(name, change) for name in LIT if kind_of(name) == kind}
    assert sum(bool(regressions(name, each)) for name, each in worse.items()) >= len(worse) / 3


def test_the_margins_catch_a_fault_on_one_writer():
    before, trials = recorded("latin-icdar"), part_of("latin-icdar")
    theirs = np.array([trials[0].known_writer in (trial.questioned_writer, trial.known_writer) for trial in trials])
    assert regressions(
        "latin-icdar", Answers(np.where(theirs, 3, before.log10_lr), np.where(theirs, "green", before.lights))
    )


def test_writing_that_ought_to_get_no_light_may_lose_its_lights_but_not_win_them_back(monkeypatch):
    name, count = NO_LIGHT[0], len(part_of(NO_LIGHT[0]))
    amber = Answers(np.zeros(count), np.full(count, "amber"))
    assert regressions(name, amber) == []
    monkeypatch.setattr("tests.benchmarks.regression.recorded", lambda name: amber)
    assert regressions(name, Answers(np.zeros(count), np.array(["green", *amber.lights[1:]])))
