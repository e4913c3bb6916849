"""How well a list of ratios did, with intervals by bootstrap over writers."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from models.evidence.light import Light
from models.validation.metrics import cllr, cllr_min, eer

RESAMPLES = 500
RATES_OF_ERROR = ("wrong_green", "wrong_red", "misleading_different", "misleading_same")


@dataclass(frozen=True, eq=False)
class Trials:
    log10_lr: NDArray[np.float64]
    """0 for a pair that was refused or whose ratio was withheld, so that giving no ratio is never free."""
    same: NDArray[np.bool_]
    writers: NDArray[np.int_]
    """For each pair, the numbers of the questioned and the known writer."""
    light: NDArray[np.str_]
    """The light that each pair got, findings included. A refused pair counts as amber."""

    @property
    def writer_count(self) -> int:
        return len(np.unique(self.writers))


def writers_of(
    sides: Sequence[tuple[Iterable[Hashable], Iterable[Hashable]]], same: Sequence[bool]
) -> NDArray[np.int_]:
    """Number the writers. Each side of a pair is given by its marks: its files, and its writer's name if known.

    Sides that share a mark, or that form a same-writer pair, have one writer.
    """
    nodes: dict[Hashable, int] = {}
    links, ends = [], []
    for pair, one_writer in zip(sides, same, strict=True):
        questioned, known = ([nodes.setdefault(mark, len(nodes)) for mark in side] for side in pair)
        links += [(side[0], node) for side in (questioned, known) for node in side]
        links += [(questioned[0], known[0])] * one_writer
        ends.append((questioned[0], known[0]))
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(nodes), len(nodes)))
    return connected_components(graph, directed=False)[1][np.array(ends)]


def by_signer(writers: NDArray[np.int_]) -> NDArray[np.int_]:
    """Forgeries of one signature are not independent, so each is counted with the signer whom it imitates."""
    questioned, known = writers.T
    return np.column_stack([np.where(np.isin(questioned, known), questioned, known), known])


def figures(log10_lr: NDArray, same: NDArray, light: NDArray) -> dict[str, float]:
    one, two = log10_lr[same], log10_lr[~same]
    return {
        "cllr": cllr(log10_lr, same),
        "cllr_min": cllr_min(log10_lr, same),
        "eer": eer(log10_lr, same),
        "wrong_green": np.mean(light[~same] == Light.GREEN),
        "wrong_red": np.mean(light[same] == Light.RED),
        "misleading_different": np.mean(two > 0),
        "misleading_same": np.mean(one < 0),
        "amber_different": np.mean(light[~same] == Light.AMBER),
        "amber_same": np.mean(light[same] == Light.AMBER),
    }


def intervals(trials: Trials) -> dict[str, tuple[float, float]]:
    """95% intervals. Writers are drawn with replacement, and a pair counts once for each way it can then be formed."""
    random = np.random.default_rng(0)
    count = trials.writer_count
    questioned, known = np.unique(trials.writers, return_inverse=True)[1].reshape(-1, 2).T
    draws: list[dict[str, float]] = []
    while len(draws) < RESAMPLES:
        drawn = np.bincount(random.integers(count, size=count), minlength=count)
        copies = drawn[known] * np.where(questioned == known, 1, drawn[questioned])
        same = trials.same.repeat(copies)
        if same.any() and not same.all():
            draws.append(figures(trials.log10_lr.repeat(copies), same, trials.light.repeat(copies)))
    bounds = {name: np.quantile([draw[name] for draw in draws], [0.025, 0.975]) for name in draws[0]}
    for name in RATES_OF_ERROR:
        # A bootstrap cannot draw an error that was never seen. This is the most that the writers might still hide.
        if bounds[name][1] == 0:
            concerned = trials.same == (name in ("wrong_red", "misleading_same"))
            bounds[name][1] = 1 - 0.05 ** (1 / len(np.unique(known[concerned])))
    return {name: (float(low), float(high)) for name, (low, high) in bounds.items()}


def error_curve(log10_lr: NDArray, same: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each ratio that occurs, and the shares of same-writer and of different-writer pairs that lie above it."""
    steps = np.append(-np.inf, np.unique(log10_lr))
    one, two = (1 - np.searchsorted(np.sort(log10_lr[side]), steps, "right") / side.sum() for side in (same, ~same))
    return steps, one, two


def cross_entropy(log10_lr: NDArray, same: NDArray, log10_prior_odds: NDArray) -> NDArray:
    """The empirical cross-entropy in bits at each prior (Ramos and Gonzalez-Rodriguez 2013)."""

    def at(odds: float) -> float:
        posterior, prior = (log10_lr + odds) * np.log2(10), 1 / (1 + 10**-odds)
        return (
            prior * np.logaddexp2(0, -posterior[same]).mean() + (1 - prior) * np.logaddexp2(0, posterior[~same]).mean()
        )

    return np.array([at(odds) for odds in log10_prior_odds])
