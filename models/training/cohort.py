"""The style source's projection and cohort.

The network's own writers vary less within themselves than new ones will, so the held-out writers count for more.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from models.evidence.pairing import Pair
from models.features.style import Style, part_sums, projected, scores, unit
from models.training.split import UNSEEN_COLLECTIONS
from models.training.strokes import Bank, Strokes, around, linear_map
from models.training.style import working_scale
from models.training.views import View

AXES = 200
RIDGE = 1.2
"""Added to the variance within a writer, as a share of its mean."""
WINDOW = (320, 800)
"""Working pixels: about five lines."""
DRAWS = 2
COHORT = 500
HELD_OUT_WORD, MOST_WORDS = 150.0, 40.0
"""What a held-out word weighs, in inked cells, of which it has about ten; and how many of one view's count."""
FOLDS = 4

Row = tuple[NDArray, float, str]
"""A mean descriptor, the amount of writing that it is of, and the writer."""


def _pooled(rng: np.random.Generator, strokes: Strokes, scale: float) -> tuple[NDArray, float]:
    """Part of a document in another pen and at another size, and how much writing that was."""
    linear = linear_map(scale * around(rng, 0.1), rng.normal(0, 0.7), around(rng, 0.04), rng.normal(0, 0.03))
    shape = np.minimum(strokes.extent[::-1] * scale + 16, WINDOW).astype(int)
    spare = np.maximum(strokes.extent - shape[::-1] / scale, 0) / strokes.extent
    at = np.array(strokes.distances.shape[1::-1]) * (0.5 + spare * rng.uniform(-0.5, 0.5, 2))
    sums, weights = part_sums(
        (strokes.draw(rng, tuple(shape), linear, 2.5 * around(rng, 0.4), at) * 255).astype(np.uint8)
    )
    return sums.sum(0) / max(float(weights.sum()), 1e-6), float(weights.sum())


def _whitening(rows: NDArray, weights: NDArray, writers: NDArray) -> dict[str, NDArray]:
    """Whiten the variation within a writer, and keep the directions in which writers then differ most."""
    member = (writers == np.unique(writers)[:, None]) * weights
    means = member @ rows / member.sum(1)[:, None]
    within = np.cov(rows - (member > 0).T @ means, rowvar=False, aweights=weights**2)
    within += (RIDGE * np.trace(within) / len(within) + 1e-9) * np.eye(len(within))
    axes = eigh(np.cov(rows, rowvar=False, aweights=weights**2), within)[1][:, : -AXES - 1 : -1]
    return {"centre": np.average(rows, 0, weights).astype(np.float32), "axes": axes.astype(np.float32)}


def fit(drawn_rows: Sequence[Row], views: Sequence[View]) -> dict[str, NDArray]:
    seen = [(e.writing.pooled, HELD_OUT_WORD * min(e.writing.words, MOST_WORDS), e.sample.writer) for e in views]
    pooled, amounts, writers = map(np.array, zip(*drawn_rows, *seen, strict=True))
    arrays = _whitening(unit(np.sqrt(np.maximum(pooled, 0))), np.sqrt(amounts), writers)
    member = (writers == np.unique(writers)[:, None]) * amounts
    fullest = member[np.argsort(-member.sum(1), kind="stable")[:COHORT]]
    return arrays | {"cohort": projected(fullest @ pooled, **arrays).astype(np.float32)}


def drawn(bank: Bank, script: str) -> list[Row]:
    rng = np.random.default_rng(0)
    rows = []
    for document, strokes in bank:
        if document.script == script and not document.label:
            scale = working_scale(strokes)
            draws = DRAWS if strokes.extent[0] > WINDOW[1] / 2 else 1
            rows += [(*_pooled(rng, strokes, scale), document.writer) for _ in range(draws)]
    return rows


def cross_fitted_scores(drawn_rows: Sequence[Row], views: Sequence[View], pairs: Sequence[Pair]) -> NDArray:
    """Each pair's style scores from a fit without its writers or, so that it shows a new site, its whole unseen set."""
    folds = np.unique([view.sample.writer for view in views], return_inverse=True)[1] % FOLDS
    for number, collection in enumerate(UNSEEN_COLLECTIONS):
        folds[[view.collection == collection for view in views]] = FOLDS + number
    places = np.array([(pair.questioned, pair.known[0]) for pair in pairs])
    pooled, pair_folds = np.array([view.writing.pooled for view in views]), np.sort(folds[places], 1)
    found = np.zeros((len(pairs), 3))
    for left_out in np.unique(pair_folds, axis=0):
        arrays = fit(drawn_rows, [view for view, fold in zip(views, folds, strict=True) if fold not in left_out])
        here = (pair_folds == left_out).all(1)
        found[here] = scores(*(Style.under(pooled[side], arrays) for side in places[here].T))
    return found
