"""A Bayesian network with one hidden layer, sampled by Hamiltonian Monte Carlo (Neal 1996).

The prior is a standard normal on each weight, wider on the output layer so that a few units can state a large
ratio. Hidden units can swap places, so convergence is judged on the networks' outputs, not on their weights.
"""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from models.runtime import Floats

CHAINS = 4
MEMBERS = 32
LEAPS = 40
OUTPUT_PRIOR_SD = 3.0
TARGET_ACCEPTANCE = 0.8
LARGEST_R_HAT = 1.1
PROBES = 200
"""Training inputs on which the chains must agree."""
EXTENSIONS = 4
"""How often chains that disagree are run on, for twice as long, before the fit fails."""

log = logging.getLogger(__name__)


def _layers(weights: NDArray, hidden: int) -> tuple[NDArray, NDArray, NDArray]:
    """Hidden layer with its bias row, output layer and output bias, of each network."""
    first = weights[:, : -hidden - 1].reshape(len(weights), hidden, -1)
    return first, OUTPUT_PRIOR_SD * weights[:, -hidden - 1 : -1], OUTPUT_PRIOR_SD * weights[:, -1:]


def _forward(weights: NDArray, hidden: int, columns: NDArray) -> tuple[NDArray, NDArray]:
    first, second, bias = _layers(weights, hidden)
    units = np.tanh((first.reshape(-1, len(columns)) @ columns).reshape(len(weights), hidden, -1))
    return units, (second[:, None] @ units)[:, 0] + bias


def _columns(inputs: NDArray) -> Floats:
    return np.vstack([inputs.T, np.ones(len(inputs))]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Posterior:
    weights: Floats
    """One row a member."""
    hidden: int
    r_hat: float

    def logits(self, inputs: NDArray) -> Floats:
        """Each member's natural-log likelihood ratio, one column a member."""
        return _forward(self.weights, self.hidden, _columns(inputs))[1].T

    def export(self, inputs: NDArray, path: Path) -> None:
        """Write the members side by side as one int8 model with the outputs of `logits`."""
        import torch
        from scipy.linalg import block_diag

        from models.training.export import export

        first, second, bias = _layers(self.weights, self.hidden)
        first = first.reshape(-1, first.shape[2])
        layers = []
        for weight, offset in ((first[:, :-1], first[:, -1]), (block_diag(*second), bias[:, 0])):
            layer = torch.nn.Linear(weight.shape[1], weight.shape[0])
            layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(offset)})
            layers.append(layer)
        export(torch.nn.Sequential(layers[0], torch.nn.Tanh(), layers[1]), [inputs], path)


def split_r_hat(draws: NDArray) -> NDArray:
    """Gelman and Rubin's statistic on halved chains, for draws shaped (draw, chain, quantity)."""
    half = len(draws) // 2
    halves = np.concatenate([draws[:half], draws[half : 2 * half]], 1)
    within = halves.var(0, ddof=1).mean(0)
    return np.sqrt((half - 1) / half + halves.mean(0).var(0, ddof=1) / within)


class _Chains:
    def __init__(self, inputs: NDArray, same: NDArray, sample_weight: NDArray, hidden: int, seed: int) -> None:
        self.columns = _columns(inputs)
        self.same = same.astype(np.float32)
        self.sample_weight = sample_weight.astype(np.float32)
        self.hidden = hidden
        self.rng = np.random.default_rng(seed)
        self.weights = 0.1 * self._normal((CHAINS, hidden * (len(self.columns) + 1) + 1))
        self.step = np.full((CHAINS, 1), 0.003, np.float32)

    def _normal(self, shape: tuple[int, ...]) -> Floats:
        return self.rng.standard_normal(shape, np.float32)

    def _energy(self, weights: NDArray, momentum: NDArray) -> NDArray:
        logit = _forward(weights, self.hidden, self.columns)[1].astype(np.float64)
        return (np.logaddexp(0, logit) - self.same * logit) @ self.sample_weight + (weights**2 + momentum**2).sum(1) / 2

    def _gradient(self, weights: NDArray) -> NDArray:
        units, logit = _forward(weights, self.hidden, self.columns)
        error = ((expit(logit) - self.same) * self.sample_weight)[:, None]
        slope = ((1 - units * units) * error).reshape(-1, len(self.same)) @ self.columns.T
        first = slope.reshape(CHAINS, self.hidden, -1) * _layers(weights, self.hidden)[1][..., None]
        second = (units @ error.transpose(0, 2, 1))[..., 0]
        return weights + np.hstack([first.reshape(CHAINS, -1), OUTPUT_PRIOR_SD * np.hstack([second, error.sum(2)])])

    def advance(self, adapt: bool) -> Floats:
        momentum = self._normal(self.weights.shape)
        before = self._energy(self.weights, momentum)
        step = self.step * self.rng.uniform(0.7, 1.3, self.step.shape).astype(np.float32)
        weights = self.weights
        for _ in range(LEAPS):
            weights = weights + step / 2 * momentum
            momentum = momentum - step * self._gradient(weights)
            weights = weights + step / 2 * momentum
        chance = np.nan_to_num(np.exp(np.minimum(before - self._energy(weights, momentum), 0)))[:, None]
        self.weights = np.where(self.rng.random(chance.shape) < chance, weights, self.weights)
        if adapt:
            self.step *= np.exp(0.2 * (chance - TARGET_ACCEPTANCE))
        return self.weights


def sample_posterior(
    inputs: NDArray, same: NDArray, hidden: int, sample_weight: NDArray | float, seed: int = 0, draws: int = 200
) -> Posterior:
    """Draw `MEMBERS` networks that give the natural-log likelihood ratio of `same`.

    The inputs should be of about unit scale. Pairs share documents and so are not independent: `sample_weight` is
    each pair's weight, or else how many independent pairs they all amount to, shared equally between the two classes.
    """
    if not isinstance(sample_weight, np.ndarray):
        sample_weight = sample_weight / 2 / np.where(same, same.sum(), (~same).sum())
    chains = _Chains(inputs, same, sample_weight, hidden, seed)
    probes = chains.columns[:, :: max(1, len(same) // PROBES)]
    for _ in range(draws):
        chains.advance(adapt=True)
    chains.step *= 0.8
    for extension in range(EXTENSIONS + 1):
        kept = np.array([chains.advance(adapt=False) for _ in range(draws << extension)])
        r_hat = float(split_r_hat(np.array([_forward(each, hidden, probes)[1] for each in kept])).max())
        log.info("HMC: %d draws a chain, step %.4f, largest split R-hat %.3f", len(kept), chains.step.mean(), r_hat)
        if r_hat <= LARGEST_R_HAT:
            chosen = np.linspace(0, len(kept) - 1, MEMBERS // CHAINS).astype(int)
            return Posterior(kept[chosen].reshape(MEMBERS, -1), hidden, r_hat)
    raise ArithmeticError(f"The chains did not converge: split R-hat {r_hat:.2f}")
