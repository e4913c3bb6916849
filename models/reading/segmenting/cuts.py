"""Words into characters: over-segment at ligatures, then keep the super-segments that best match prototypes."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from models.reading.alphabet import classes_of
from models.reading.segmenting.gaps import Clusters
from models.reading.segmenting.slopes import SLOPES, outline
from models.reading.segmenting.words import Span
from models.reading.strip import FRAME, HEIGHT
from models.runtime import Floats
from models.scripts import ScriptName, orthography_of
from scanner.page import Raster

CHOICES = 4
"""Ligature points kept between each two characters."""
REACH = 20
"""How far from the middle between two characters a cut is sought, in strip columns."""
SHAPE_WEIGHT = 12.0
"""What a squared distance from the nearest prototype costs, beside one stroke cut through."""
_ZONES = np.digitize(np.arange(HEIGHT), [HEIGHT / 2 - 3, HEIGHT / 2 + 3])

Prototypes = dict[str, NDArray]
"""For each class: `shapes`, a few mean outlines; `reach` and `reach_sd`, its usual extent to each side of its label."""


@dataclass(frozen=True, eq=False)
class Characters:
    """A line's characters in reading order, before they are cut."""

    kind: NDArray[np.intp]
    """The index in `CLASSES`."""
    word: NDArray[np.intp]
    at: NDArray[np.float64]
    """The strip column at which the recogniser saw it."""
    ln_p: NDArray[np.float32]


def characters_of(spans: list[Span], script: ScriptName) -> Characters:
    classes = [
        classes_of("".join(orthography_of(script).alphabet[label] for label in span.spelling.labels), script)
        for span in spans
    ]
    sizes = np.concatenate([sizes for _, sizes in classes])
    starts = sizes.cumsum() - sizes
    return Characters(
        kind=np.concatenate([kinds for kinds, _ in classes]),
        word=np.repeat(np.arange(len(spans)), [len(kinds) for kinds, _ in classes]),
        at=np.add.reduceat(np.concatenate([span.spelling.at for span in spans]), starts) / sizes * FRAME,
        ln_p=np.minimum.reduceat(np.concatenate([span.spelling.ln_p for span in spans]), starts),
    )


def ligature_points(at: NDArray, clusters: Clusters, width: int) -> tuple[NDArray, NDArray]:
    """Between each two characters, the `CHOICES` places with least ink, and what a cut at each costs."""
    ink = np.bincount(np.clip(clusters.along, 0, width - 1).astype(np.intp), minlength=width).astype(np.float32)
    ink = cv2.GaussianBlur(ink[None], (3, 1), 0.6)[0] / np.percentile(ink[ink > 0], 40)
    places = np.arange(width) + 0.5
    gaps = np.clip(clusters.gaps.astype(np.intp), 0, width - 1)
    places[gaps], ink[gaps] = clusters.gaps, -0.5
    is_ligature = ink <= cv2.erode(ink[None], np.ones((1, 3), np.uint8))[0]
    middle = (at[:-1, None] + at[1:, None]) / 2
    columns = np.clip(middle.astype(np.intp) + np.arange(-REACH, REACH + 1), 0, width - 1)
    off_centre = (places[columns] - middle) / (np.diff(at)[:, None] / 2 + FRAME / 2)
    costs = ink[columns] + ~is_ligature[columns] + 0.7 * off_centre**2 + 10 * (np.abs(off_centre) > 1.2)
    best = (np.arange(len(costs))[:, None], np.argsort(costs, 1, kind="stable")[:, :CHOICES])
    return places[columns[best]], costs[best]


def shapes_between(strip: Raster, lefts: NDArray, rights: NDArray) -> Floats:
    """The slopes in three by three parts of each stretch of the strip, as a unit vector along a new last axis."""
    xs, ys, slopes, lengths = outline(strip)
    width, depth = strip.shape[1], 3 * SLOPES
    counts = np.bincount(
        ((xs + 1) * depth + _ZONES[ys] * SLOPES + slopes).ravel(), lengths.ravel(), (width + 1) * depth
    )
    running = counts.reshape(-1, depth).cumsum(0).astype(np.float32)
    edges = lefts[..., None] + np.maximum(rights - lefts, 0)[..., None] * (np.arange(4) / 3)
    parts = np.diff(running[np.clip(np.rint(edges), 0, width).astype(np.intp)], axis=-2)
    parts = parts.reshape(*edges.shape[:-1], -1)
    return np.sqrt(parts / (parts.sum(-1, keepdims=True) + np.float32(1e-3)))


def _cheapest(costs: NDArray) -> NDArray[np.intp]:
    """The choice at each boundary that gives the least sum of costs[character, left choice, right choice]."""
    total, back = np.zeros(CHOICES), []
    for cost in costs:
        reached = cost + total[:, None]
        back.append(reached.argmin(0))
        total = reached.min(0)
    path = [total.argmin()]
    for choices in reversed(back):
        path.append(choices[path[-1]])
    return np.array(path[::-1])


def cut(
    characters: Characters, extents: NDArray, clusters: Clusters, strip: Raster, prototypes: Prototypes | None
) -> tuple[NDArray, NDArray]:
    """The left and right strip column of each character. `extents` are those of each word's ink.

    Without prototypes, as when they are first learnt, the cheapest ligature points are taken.
    """
    places, cut_costs = ligature_points(characters.at, clusters, strip.shape[1])
    inner = np.r_[False, np.diff(characters.word) == 0, False][:, None]
    places, cut_costs = np.pad(places, ((1, 1), (0, 0))), np.pad(cut_costs, ((1, 1), (0, 0))) * inner
    first, last = extents[characters.word].T[:, :, None]
    lefts = np.where(inner[:-1], np.clip(places[:-1], first, last), first)
    rights = np.where(inner[1:], np.clip(places[1:], first, last), last)
    left, right = lefts[:, :, None], rights[:, None]
    costs = cut_costs[1:, None] + 20.0 * (right - left < 1)
    if prototypes is not None:
        kind, at = characters.kind, characters.at[:, None, None]
        shapes = shapes_between(strip, left, right).reshape(len(kind), CHOICES**2, -1)
        likeness = (prototypes["shapes"][kind] @ shapes.transpose(0, 2, 1)).max(1).reshape(costs.shape)
        (before, after), (before_sd, after_sd) = (prototypes[n][kind].T[..., None, None] for n in ("reach", "reach_sd"))
        misfit = ((at - left - before) / before_sd) ** 2 + ((right - at - after) / after_sd) ** 2
        costs = costs + SHAPE_WEIGHT * (1 - likeness) + np.log1p(misfit / 3)
    path, each = _cheapest(costs), np.arange(len(costs))
    return lefts[each, path[:-1]], rights[each, path[1:]]
