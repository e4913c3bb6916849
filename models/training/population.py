"""The style source's projection and reference population, from writers that the network was trained on."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from models.cleaning.survey import SCRIPTS
from models.features.style import projected, row_sums, unit
from models.training.strokes import Bank, Strokes, around, linear_map
from models.training.style import working_scale

AXES = 160
RIDGE = 0.3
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


def fit(pooled: NDArray, amounts: NDArray, writers: NDArray) -> dict[str, NDArray]:
    """Whiten the variation within a writer, and keep the directions in which writers then differ most."""
    roots, weights = unit(np.sqrt(np.maximum(pooled, 0))), np.sqrt(amounts)
    member = (writers == np.unique(writers)[:, None]) * weights
    means = member @ roots / member.sum(1)[:, None]
    centre = np.average(roots, 0, weights)
    within = np.cov(roots - (member > 0).T @ means, rowvar=False, aweights=weights**2)
    total = np.cov(roots, rowvar=False, aweights=weights**2)
    ridge = (RIDGE * np.trace(within) / len(within) + 1e-9) * np.eye(len(within))
    axes = eigh(total, within + ridge)[1][:, : -AXES - 1 : -1]
    fullest = np.argsort(-member.sum(1), kind="stable")[:POPULATION]
    arrays = {"centre": centre, "axes": axes, "population": projected(means[fullest] ** 2, centre, axes)}
    return {name: array.astype(np.float32) for name, array in arrays.items()}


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
