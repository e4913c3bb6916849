import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from models.evidence import notes
from models.evidence.calibration import Calibration, Trials, elub, fit_calibration
from models.evidence.light import light_of
from models.evidence.logistic import logistic_regression
from models.evidence.opinion import opinion_of
from models.features.naive_bayes import NaiveBayes
from models.text.fusion import SHAPLEY, SUBSETS
from models.validation.metrics import cllr, cllr_min, eer

QUICK = settings(max_examples=50, derandomize=True, deadline=None)
NEUTRAL = Calibration.neutral(np.array([0.0, 1.0]))


def true_ratios(count, apart=3.0, seed=0):
    """Of two unit normal distributions."""
    same = np.arange(count) % 2 == 0
    values = np.random.default_rng(seed).normal(np.where(same, apart, -apart) / 2)
    return values * apart / np.log(10), same


def trials(score, same, sheets=None):
    first = np.arange(len(same)) // 2 % 50
    writers = np.column_stack([first, np.where(same, first, (first + 1 + np.arange(len(same)) % 7) % 50)])
    return Trials(
        score,
        np.zeros(len(same)),
        same,
        writers,
        np.arange(len(same)) if sheets is None else sheets,
        np.ones(len(same)),
    )


def test_overconfident_and_shifted_scores_become_the_true_ratios():
    ratios, same = true_ratios(6000)
    fit = fit_calibration(NEUTRAL, trials(3 * ratios + 2, same))
    assert fit.calibration.unbounded(3 * np.array([-1.0, 0, 1]) + 2, 0) == pytest.approx([-1, 0, 1], abs=0.12)
    assert cllr(fit.out_of_fold, same) < cllr_min(ratios, same) + 0.02


@pytest.mark.parametrize("count", [20, 200, 2000])
def test_a_perfect_system_may_claim_no_more_than_its_number_of_pairs(count):
    same = np.arange(2 * count) < count
    assert elub(np.where(same, 9.0, -9.0), same, np.ones(2 * count)) == pytest.approx(
        (-np.log10(count), np.log10(count)), abs=0.02
    )


def test_useless_scores_may_claim_nothing():
    ratios, same = true_ratios(2000)
    assert np.abs(elub(np.random.default_rng(0).permutation(ratios), same, np.ones(2000))).max() < 0.05


def test_crops_of_the_same_documents_do_not_widen_the_bounds():
    ratios, same = true_ratios(200, apart=9)
    once = trials(ratios, same)
    few, many = [fit_calibration(NEUTRAL, each).calibration for each in (once, once[np.tile(np.arange(200), 10)])]
    assert many.lower_bound == pytest.approx(few.lower_bound, abs=0.02)
    assert many.upper_bound == pytest.approx(few.upper_bound, abs=0.02)


def test_the_metrics_of_known_distributions():
    ratios, same = true_ratios(40_000)
    assert eer(ratios, same) == pytest.approx(stats.norm.cdf(-1.5), abs=0.004)
    assert cllr(ratios, same) == pytest.approx(cllr_min(ratios, same), abs=0.005)
    assert cllr(np.zeros(len(same)), same) == pytest.approx(1)


def test_naive_bayes_recovers_gamma_densities_and_stays_finite_at_zero():
    same = np.arange(40_000) % 2 == 0
    distances = np.random.default_rng(0).gamma(np.where(same, 2, 4), np.where(same, 1, 1.5))[:, None]
    model, at = NaiveBayes.fit(distances, same), np.array([[2.0], [4.0], [7.0]])
    wanted = np.log10(stats.gamma.pdf(at, 2) / stats.gamma.pdf(at, 4, scale=1.5))
    assert model.log10_lr(at) == pytest.approx(wanted, abs=0.1)
    assert np.isfinite(model.log10_lr(np.array([[0.0], [1e9]]))).all()


@QUICK
@given(st.lists(st.floats(-5, 5), min_size=4, max_size=4))
def test_sources_that_simply_add_up_each_get_their_own_share(own):
    assert (SUBSETS @ own) @ SHAPLEY == pytest.approx(own, abs=1e-9)


@QUICK
@given(st.floats(-9, 9))
def test_the_scale_is_symmetric_and_the_light_follows_it(log10_lr):
    step = opinion_of(log10_lr).step
    assert opinion_of(-log10_lr).step == -step
    assert light_of(log10_lr) == ("green" if step >= 2 else "red" if step <= -2 else "amber")


def test_logistic_regression_finds_the_true_slope_and_without_data_stays_at_its_prior():
    ratios, same = true_ratios(20_000)
    inputs, prior = np.column_stack([ratios * np.log(10), np.ones(len(same))]), np.array([3.0, -2.0])
    assert logistic_regression(inputs, same, np.ones(len(same)), prior, 0.1) == pytest.approx([1, 0], abs=0.06)
    assert logistic_regression(inputs, same, np.zeros(len(same)), prior, 0.1) == pytest.approx(prior)


@QUICK
@given(st.floats(-9, 9), st.floats(0.5, 4))
def test_findings_act_on_the_light_alike_at_every_threshold(log10_lr, threshold):
    def light(*findings):
        return light_of(log10_lr, threshold, findings)

    assert light(notes.IMITATION, notes.odd_reference(0)) == light()
    assert light(notes.PLAIN) == ("red" if light() == "red" else "amber")
    assert light(notes.POOR_IMAGE) == ("green" if light() == "green" else "amber")
    for voiding in notes.COPY, notes.PASTED, notes.several_hands(0, 0), notes.mixed_known(0):
        assert light(voiding) == light(notes.ANOTHER_SIGNATURE, voiding) == "amber"
