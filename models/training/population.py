"""The style source's projection and reference population, from writers that the network was trained on."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from models.cleaning.survey import SCRIPTS
from models.features.style import projected, row_sums, unit
from models.training.strokes import Bank, Strokes, around, linear_map
from models.training.style import working_scale

AXES = 128
RIDGE = 1.2
"""Added to the variance within a writer, as a share of its mean."""
WINDOW = (320, 800)
"""Working pixels: about five lines."""
DRAWS = 2
POPULATION = 500


def _pooled(rng: np.random.Generator, strokes: Strokes, scale: float) -> tuple[NDArray, float]:
    """Part of a document in another pen and at another size, and how much writing that was."""
    linear = linear_map(scale * around(rng, 0.1), rng.normal(0, 0.7), around(rng, 0.04), rng.normal(0, 0.03))
    shape = np.minimum(strokes.extent[::-1] * scale + 16, WINDOW).astype(int)
    spare = np.maximum(strokes.extent - shape[::-1] / scale, 0) / strokes.extent
    at = np.array(strokes.distances.shape[1::-1]) * (0.5 + spare * rng.uniform(-0.5, 0.5, 2))
    sums, weights = row_sums(
        (strokes.draw(rng, tuple(shape), linear, 2.5 * around(rng, 0.4), at) * 255).astype(np.uint8)
    )
    return sums.sum(0) / max(weights.sum(), 1e-6), float(weights.sum())


def whitening(rows: NDArray, weights: NDArray, writers: NDArray, ridge: float, count: int) -> dict[str, NDArray]:
    """Whiten the variation within a writer, and keep the `count` directions in which writers then differ most."""
    member = (writers == np.unique(writers)[:, None]) * weights
    means = member @ rows / member.sum(1)[:, None]
    within = np.cov(rows - (member > 0).T @ means, rowvar=False, aweights=weights**2)
    within += (ridge * np.trace(within) / len(within) + 1e-9) * np.eye(len(within))
    axes = eigh(np.cov(rows, rowvar=False, aweights=weights**2), within)[1][:, : -count - 1 : -1]
    return {"centre": np.average(rows, 0, weights).astype(np.float32), "axes": axes.astype(np.float32)}


def fit(pooled: NDArray, amounts: NDArray, writers: NDArray) -> dict[str, NDArray]:
    arrays = whitening(unit(np.sqrt(np.maximum(pooled, 0))), np.sqrt(amounts), writers, RIDGE, AXES)
    member = (writers == np.unique(writers)[:, None]) * amounts
    fullest = member[np.argsort(-member.sum(1), kind="stable")[:POPULATION]]
    return arrays | {"population": projected(fullest @ pooled, **arrays).astype(np.float32)}


def drawn(bank: Bank, script: str) -> list[tuple[NDArray, float, str]]:
    rng = np.random.default_rng(0)
    rows = []
    for document, strokes in bank:
        if document.script == script and not document.label and not document.held_out:
            scale = working_scale(strokes)
            draws = DRAWS if strokes.extent[0] > WINDOW[1] / 2 else 1
            rows += [(*_pooled(rng, strokes, scale), document.writer) for _ in range(draws)]
    return rows


def train(bank: Bank, out: Path) -> None:
    for script in SCRIPTS:
        if rows := drawn(bank, script):
            np.savez(out / f"style-{script}.npz", allow_pickle=False, **fit(*map(np.array, zip(*rows, strict=True))))
