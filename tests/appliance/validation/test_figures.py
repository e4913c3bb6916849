import json
from pathlib import Path

import numpy as np
import pytest

from appliance.validation.figures import Trials, by_signer, cross_entropy, error_curve, figures, intervals, writers_of
from models.evidence.light import light_of
from tests.appliance.validation.lir_oracle import PRIORS, lists

LIR = json.loads(Path(__file__).with_name("lir.json").read_text())


def lights(log10_lr):
    return np.array([light_of(each) for each in log10_lr])


@pytest.mark.parametrize(("name", "log10_lr", "same"), list(lists()), ids=list(LIR))
def test_figures_agree_with_lir(name, log10_lr, same):
    ours = figures(log10_lr, same, lights(log10_lr))
    assert [ours["cllr"], ours["cllr_min"]] == pytest.approx([LIR[name]["cllr"], LIR[name]["cllr_min"]], abs=1e-9)
    assert cross_entropy(log10_lr, same, PRIORS) == pytest.approx(LIR[name]["ece"], abs=1e-6)


def test_rates_and_curves_of_a_small_list():
    log10_lr, same = np.array([2, 0.5, -0.2, -1, 1, 0, -2, -2]), np.arange(8) < 4
    got = figures(log10_lr, same, lights(log10_lr))
    names = "wrong_green", "wrong_red", "misleading_different", "misleading_same", "amber_different", "amber_same"
    assert [got[name] for name in names] == [0.25, 0.25, 0.25, 0.5, 0.25, 0.5]
    steps, one, two = error_curve(log10_lr, same)
    assert [(one[place], two[place]) for place in (0, list(steps).index(0), -1)] == [(1, 1), (0.5, 0.25), (0, 0)]


def trials(repeats, gap=1.0):
    random = np.random.default_rng(0)
    writers = np.array([(one, two) for one in range(15) for two in range(15)])
    same = writers[:, 0] == writers[:, 1]
    log10_lr = random.normal(np.where(same, gap, -gap), 1)
    return Trials(
        log10_lr.repeat(repeats),
        same.repeat(repeats),
        writers.repeat(repeats, axis=0),
        lights(log10_lr).repeat(repeats),
    )


def test_more_pairs_of_the_same_writers_do_not_narrow_an_interval():
    few, many = intervals(trials(1))["cllr"], intervals(trials(8))["cllr"]
    assert many == pytest.approx(few)
    assert few[0] < figures(trials(1).log10_lr, trials(1).same, trials(1).light)["cllr"] < few[1]


def test_seeing_no_error_is_not_proof_of_none():
    assert intervals(trials(1, gap=9))["wrong_red"] == pytest.approx((0, 0.18), abs=0.01)


def test_writers_are_worked_out_from_shared_files_names_and_same_writer_pairs():
    sides = [(["a1"], ["a2"]), (["a1"], ["b1", "Bo"]), (["b2", "Bo"], ["c1"]), (["c2"], ["a2"])]
    assert writers_of(sides, [True, False, False, False]).tolist() == [[0, 0], [0, 1], [1, 2], [3, 0]]


def test_a_forgery_counts_with_the_signer_imitated_and_not_as_another_writer():
    assert by_signer(np.array([[0, 0], [2, 0], [3, 1], [1, 0]])).tolist() == [[0, 0], [0, 0], [1, 1], [1, 0]]
