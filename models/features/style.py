"""The style source: learned local stroke descriptors, pooled over the sample."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.cleaning.ink import Script
from models.cleaning.maps import bands_of_output, cell_means
from models.runtime import Floats, network, table
from scanner.page import Raster

STRIDE = 8
NEAREST = 10
"""How many of the reference population a sample is measured against: those most like it."""


def row_sums(cover: Raster) -> tuple[Floats, Floats]:
    """For each row of cells, the weighted sum of its descriptors, and its weight.

    A cell weighs as the root of its ink, which keeps a broad pen from counting for more.
    """
    weights, style = np.sqrt(cell_means(cover, STRIDE)), network("style")
    rows = (row for band in bands_of_output(style, cover, STRIDE) for row in band)
    sums = [weight[weight > 0] @ style.real(row[weight > 0]) for weight, row in zip(weights, rows, strict=True)]
    return np.array(sums), weights.sum(1)


def unit(vectors: NDArray) -> NDArray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def projected(pooled: NDArray, centre: NDArray, axes: NDArray) -> Floats:
    """Onto the directions in which writers differ and one writer's samples do not."""
    return unit((unit(np.sqrt(np.maximum(pooled, 0))) - centre) @ axes)


@dataclass(frozen=True, eq=False)
class Style:
    direction: Floats
    usual: Floats
    """The mean of its cosines with the nearest of the reference population. A common hand has a high one."""

    @classmethod
    def of(cls, pooled: NDArray, script: Script) -> "Style":
        arrays = table(f"style-{script}")
        direction = projected(pooled, arrays["centre"], arrays["axes"])
        cosines = np.sort(direction @ arrays["population"].T)
        return cls(direction, cosines[..., -NEAREST:].mean(-1))


def scores(questioned: Style, known: Style) -> NDArray:
    """Either side may hold many styles, one to a row."""
    cosine = np.vecdot(questioned.direction, known.direction)
    return np.stack([5 * cosine, 5 * cosine * abs(cosine), 5 * (questioned.usual + known.usual)], -1)
