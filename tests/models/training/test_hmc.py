import numpy as np
import pytest

from models.evidence.ensemble import EnsembleLogits
from models.training.hmc import sample_posterior, split_r_hat


def posterior(sample_weight):
    """Two unit normals, two apart: the natural-log ratio is twice the input."""
    same = np.arange(600) % 2 == 0
    return sample_posterior(
        np.random.default_rng(0).normal(np.where(same, 1, -1))[:, None], same, 3, sample_weight, draws=80
    )


def test_the_ensemble_finds_the_true_ratio_and_is_less_sure_on_less_data():
    at = np.array([[-1.0], [0], [1]])
    much, little = (EnsembleLogits(posterior(sample_weight).logits(at)) for sample_weight in (600.0, 30.0))
    assert much.logits.shape[1] >= 16
    assert much.score == pytest.approx(2 * at[:, 0] / np.log(10), abs=0.2)
    assert np.ptp(little.interval(2)) > 2 * np.ptp(much.interval(2))


def test_chains_that_have_not_met_are_noticed():
    draws = np.random.default_rng(0).normal(size=(200, 4, 1))
    assert split_r_hat(draws) < 1.02
    assert split_r_hat(draws + np.array([0, 0, 0, 2])[:, None]) > 1.2
