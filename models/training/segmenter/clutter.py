"""A stock of all that may lie on a sheet besides handwriting, and how often and how dark each kind is laid on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

from models.training.segmenter import patterns, printed
from models.training.strokes import around, linear_map, pick
from scanner.page import Raster

DRAWN = 2000
"""So many layers are drawn of a kind whose frequency is 1."""
LAYER_COUNTS = (0.42, 0.35, 0.18, 0.05)
"""These are the chances of one to four layers. Under more, nobody could find the writing."""


@dataclass(frozen=True)
class Kind:
    draw: Callable[[np.random.Generator], Raster]
    frequency: float
    """This is how often it is laid on, beside the other kinds."""
    darkness: tuple[float, float]
    """These are its least and its greatest opacity."""
    coloured: float = 0.3
    """This is how often it is in colour rather than black."""


KINDS = (
    Kind(printed.paragraphs, 0.2, (0.4, 1)),
    Kind(printed.captions, 0.3, (0.4, 1)),
    Kind(printed.typewriting, 0.15, (0.6, 1), 0),
    Kind(printed.slogans, 0.18, (0.6, 1)),
    Kind(printed.signs, 0.1, (0.5, 1)),
    Kind(printed.magnetic_line, 0.04, (0.6, 1), 0),
    Kind(printed.barcodes, 0.06, (0.7, 1), 0.1),
    Kind(printed.logos, 0.08, (0.4, 1), 0.6),
    Kind(printed.emblems, 0.07, (0.4, 1), 0.5),
    Kind(printed.rules, 0.15, (0.1, 1), 0.5),
    Kind(printed.grid, 0.12, (0.15, 1), 0.5),
    Kind(printed.boxes, 0.2, (0.3, 1)),
    Kind(printed.round_stamp, 0.15, (0.4, 1), 0.8),
    Kind(printed.text_stamp, 0.15, (0.4, 1), 0.8),
    Kind(patterns.guilloche, 0.06, (0.1, 0.7), 0.8),
    Kind(patterns.ribbon, 0.08, (0.2, 0.8), 0.7),
    Kind(patterns.mesh, 0.14, (0.25, 1), 0.7),
    Kind(patterns.ornament, 0.05, (0.05, 0.8), 0.7),
    Kind(patterns.watermark, 0.05, (0.08, 0.5), 0.6),
    Kind(patterns.halftone, 0.04, (0.3, 1)),
    Kind(patterns.moire, 0.03, (0.05, 0.35), 0.4),
    Kind(patterns.binding, 0.09, (0.5, 1), 0.1),
    Kind(patterns.fasteners, 0.06, (0.3, 1), 0.1),
    Kind(patterns.streaks, 0.06, (0.3, 1), 0.2),
    Kind(patterns.edge, 0.1, (0.15, 1), 0.1),
    Kind(patterns.stains, 0.04, (0.15, 0.6), 0.9),
    Kind(patterns.wood, 0.025, (0.15, 0.8), 0.8),
    Kind(patterns.texture, 0.06, (0.1, 1)),
)
ANYWHERE = {kind.draw: kind.frequency for kind in KINDS}
ACROSS_A_SIGNATURE = dict.fromkeys(ANYWHERE, 0.02) | {
    **dict.fromkeys((printed.rules, printed.boxes, printed.grid, printed.round_stamp, printed.text_stamp), 0.25),
    printed.captions: 0.4,
    printed.typewriting: 0.4,
    patterns.streaks: 0.35,
    printed.barcodes: 0.1,
    patterns.mesh: 0.2,
    patterns.ribbon: 0.08,
    patterns.guilloche: 0.08,
}
"""These are the frequencies of the kinds in the place where people sign."""
Frequencies = Mapping[Callable[[np.random.Generator], Raster], float]


class Clutter:
    """Layers are slow to draw, so each is drawn once and then used at many places, sizes and angles."""

    def __init__(self, effort: float) -> None:
        counts = {kind: ceil(DRAWN * kind.frequency * min(effort, 1) ** 2) for kind in KINDS}
        self._layers = {
            kind: [kind.draw(np.random.default_rng(seed)) for seed in range(counts[kind])] for kind in KINDS
        }

    def layers(
        self, rng: np.random.Generator, shape: tuple[int, int], zoom: float, frequencies: Frequencies
    ) -> Iterator[tuple[Kind, Raster]]:
        """Choose the layers of one sheet, which share its skew. `zoom` is 1 for a sheet that is seen at 150 dpi."""
        skew = rng.normal(0, rng.choice([0.01, 0.01, 1, 1, 4, 12]))
        # Warping at twice the size keeps print as crisp as the pen, or the network would tell them apart by that.
        doubled = 2 * np.array(shape[::-1])
        count = 1 + rng.choice(len(LAYER_COUNTS), p=LAYER_COUNTS)
        shares = np.array([frequencies[kind.draw] for kind in KINDS]) / sum(frequencies.values())
        for kind in (KINDS[index] for index in rng.choice(len(KINDS), count, replace=False, p=shares)):
            layer, linear = pick(rng, self._layers[kind]), linear_map(zoom * around(rng, 0.2), skew)
            if zoom < 0.55:
                layer = cv2.GaussianBlur(layer, (3, 3), 0.3 / zoom)
            middle = len(layer) * rng.uniform(0.3, 0.7, 2)
            warp = np.column_stack([linear, doubled / 2 - linear @ middle])
            fine = cv2.warpAffine(layer, warp, doubled.tolist(), borderMode=cv2.BORDER_WRAP)
            yield kind, np.asarray(cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA), np.uint8)
