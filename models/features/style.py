"""The style source: learned local stroke descriptors, pooled over the sample."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.maps import bands_of_output, cell_means, output_map
from models.runtime import Floats, network, table
from models.scripts import ScriptName
from scanner.page import Raster

STRIDE = 8
NEAREST = 10
"""How many of the cohort a sample is measured against: those most like it."""
OTHER_SIZES = (0.72, 0.85, 1.18, 1.38)
SMALL = 120_000
"""Pixels: a line of writing. Up to this, the mean is steadied by describing it at other sizes too."""


def _cell_weights(mask: Raster) -> Floats:
    """A cell weighs as the root of its ink, which keeps a broad pen from counting for more."""
    return np.sqrt(cell_means(mask, STRIDE))


def part_sums(mask: Raster, parts: NDArray[np.intp] | int = 0) -> tuple[Floats, Floats]:
    """For each part of a mask, the weighted sum of its descriptors, and its weight.

    `parts` numbers the part that each cell is in.
    """
    weights, style = _cell_weights(mask), network("style")
    parts = np.broadcast_to(parts, weights.shape)
    rows = (row for band in bands_of_output(style, mask, STRIDE) for row in band)
    numbers, sums = np.arange(parts.max() + 1)[:, None], np.float32(0)
    for weight, part, row in zip(weights, parts, rows, strict=True):
        inked = weight > 0
        sums = sums + ((part[inked] == numbers) * weight[inked]) @ style.real(row[inked])
    return np.asarray(sums), np.bincount(parts.ravel(), weights.ravel()).astype(np.float32)


def pooled_of(mask: Raster, sums: Floats, weights: Floats) -> Floats:
    """The mean descriptor, given the mask's `part_sums`."""
    seen = [(sums, weights)]
    for size in OTHER_SIZES if mask.size <= SMALL else ():
        sides = [round(side * size) for side in mask.shape[::-1]]
        seen.append(part_sums(np.asarray(cv2.resize(mask, sides, interpolation=cv2.INTER_LINEAR_EXACT), np.uint8)))
    return np.array([each.sum(0) / max(float(weight.sum()), 1e-6) for each, weight in seen]).mean(0)


def unit(vectors: NDArray) -> NDArray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _root_normalised(pooled: NDArray) -> NDArray:
    return unit(np.sqrt(np.maximum(pooled, 0)))


def projected(pooled: NDArray, centre: NDArray, axes: NDArray) -> Floats:
    """Onto the directions in which writers differ and one writer's samples do not."""
    return unit((_root_normalised(pooled) - centre) @ axes)


def channel_maps(mask: Raster, channels: NDArray) -> Floats:
    """Give what each cell adds to the mean descriptor in some channels, as one map for each channel."""
    style = network("style")
    strengths = style.real(output_map(style, mask, STRIDE)[..., channels])
    return np.moveaxis(strengths, -1, 0) * _cell_weights(mask)


def prevalence(pooled: NDArray, script: ScriptName) -> Floats:
    """Give how much of each channel's shape a sample has, as a multiple of what is usual in its script."""
    return (_root_normalised(pooled) / np.maximum(table(f"style-{script}")["centre"], 1e-6)) ** 2


def channel_shares(first: NDArray, second: NDArray, script: ScriptName) -> Floats:
    """Split the cosine between the styles of two mean descriptors into a share for each channel. They add up to it.

    The cosine is linear in each side's departure from the centre, and a share is the mean of the two sides' terms.
    """
    arrays = table(f"style-{script}")
    departures = _root_normalised(np.array([first, second])) - arrays["centre"]
    projections = departures @ arrays["axes"]
    towards_the_other = unit(projections)[::-1] @ arrays["axes"].T
    return (departures * towards_the_other / np.linalg.norm(projections, axis=1, keepdims=True)).mean(0)


@dataclass(frozen=True, eq=False)
class Style:
    direction: Floats
    cohort_mean: Floats
    """The mean of its cosines with the nearest of the cohort. A common hand has a high one."""

    @classmethod
    def of(cls, pooled: NDArray, script: ScriptName) -> "Style":
        return cls.under(pooled, table(f"style-{script}"))

    @classmethod
    def under(cls, pooled: NDArray, arrays: Mapping[str, NDArray]) -> "Style":
        direction = projected(pooled, arrays["centre"], arrays["axes"])
        cosines = np.sort(direction @ arrays["cohort"].T)
        return cls(direction, cosines[..., -NEAREST:].mean(-1))


def scores(questioned: Style, known: Style) -> NDArray:
    """The style source's raw scores. Either side may hold many styles, one to a row."""
    cosine = np.vecdot(questioned.direction, known.direction)
    return np.stack([5 * cosine, 5 * cosine * abs(cosine), 5 * (questioned.cohort_mean + known.cohort_mean)], -1)
