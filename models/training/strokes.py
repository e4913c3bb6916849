"""Corpus writing kept as distances to its strokes, so that any part can be redrawn with any pen at any size."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from models.cleaning.geometry import SIGNATURE_RADIUS, from_middle, radius_of
from models.cleaning.shading import darkness
from models.evidence.pairing import grouped
from models.scripts import SCRIPTS
from models.training.corpus import Document
from scanner.page import Raster

OTHER_HEIGHT = 25.0
"""The working height, in pixels, of writing in a script that has no row in the table."""
DETAIL = 1.5
"""Stored pixels to a working pixel."""
LEVELS = 16
"""Stored levels to a working pixel of distance."""
ZERO = 64
"""The stored level of the middle of a stroke, which leaves room below it for blots."""
MOST_PAGES = 5
"""Of one writer, so that a prolific one does not fill the memory."""
PAGE_PIXELS = 500_000
"""An image this large counts as a page."""
ANCHORS = 512
FEW_OF_A_WRITER, FEW_OF_A_SET = 4, 300


def plain_binary(grey: Raster) -> Raster:
    """The ink of a scan that holds nothing but handwriting."""
    dark = darkness(np.pad(grey, 8, constant_values=round(np.median(grey))), cell=8)
    binary = cv2.threshold(dark, 0, 1, cv2.THRESH_OTSU)[1]
    x, y, width, height = cv2.boundingRect(binary)
    return np.pad(binary[y : y + height, x : x + width], 8).astype(np.uint8)


def stroke_height(binary: Raster) -> float:
    stats = cv2.connectedComponentsWithStats(binary)[2][1:]
    return float(np.exp(np.average(np.log(stats[:, cv2.CC_STAT_HEIGHT]), weights=stats[:, cv2.CC_STAT_AREA])))


@cache
def _noise(blur: float) -> NDArray[np.float32]:
    noise = cv2.GaussianBlur(np.random.default_rng(0).standard_normal((1024, 1024), np.float32), (0, 0), blur)
    return np.asarray(noise / noise.std(), np.float32)


def noise(rng: np.random.Generator, shape: tuple[int, ...], blur: float) -> NDArray[np.float32]:
    """Smooth noise of unit spread, cut from a texture that is made once."""
    y, x = rng.integers(1024 - shape[0]), rng.integers(1024 - shape[1])
    return _noise(blur)[y : y + shape[0], x : x + shape[1]]


def linear_map(scale: float, degrees: float = 0, stretch: float = 1, shear: float = 0) -> NDArray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return scale * np.array([[cos, -sin], [sin, cos]]) @ np.array([[stretch, shear], [0, 1 / stretch]])


def around(rng: np.random.Generator, spread: float) -> float:
    """A factor whose logarithm is uniform within `spread` of zero."""
    return float(np.exp(rng.uniform(-spread, spread)))


@dataclass(frozen=True, eq=False)
class Strokes:
    distances: Raster
    """Two channels: from the skeleton, and from the middle of the stroke as the outline has it."""
    anchors: NDArray
    """Some points of the skeleton, as x, y."""
    centre: NDArray
    width: float
    """Of the real pen, in working pixels."""

    @classmethod
    def of(cls, binary: Raster, scale: float) -> "Strokes":
        """`scale` takes the binary image to the working size."""
        fine = scale * DETAIL
        soft = cv2.resize(
            binary * 255, None, fx=fine, fy=fine, interpolation=cv2.INTER_AREA if fine < 1 else cv2.INTER_CUBIC
        )
        ink = np.pad(soft > 90, 4).astype(np.uint8)
        skeleton = skeletonize(ink)
        from_skeleton = cv2.distanceTransform((~skeleton).view(np.uint8), cv2.DIST_L2, 3)
        width = max(float(ink.sum()) / max(skeleton.sum(), 1), 1.0)
        distances = np.dstack([from_skeleton, from_middle(ink, width)]) * (LEVELS / DETAIL) + ZERO
        points = np.argwhere(skeleton)[:, ::-1]
        anchors = np.random.default_rng(0).choice(points, ANCHORS).astype(np.int16)
        return cls(np.clip(distances, 0, 255).astype(np.uint8), anchors, points.mean(0), width / DETAIL)

    @property
    def extent(self) -> NDArray:
        """Width and height in working pixels."""
        return np.array(self.distances.shape[1::-1]) / DETAIL

    def draw(
        self,
        rng: np.random.Generator,
        shape: tuple[int, int],
        linear: NDArray,
        width: float,
        at: NDArray | None = None,
        redrawn: float = 1.0,
    ) -> NDArray[np.float32]:
        """Coverage, 0 to 1, of the writing around `at` (some stroke, by default) in a pen `width` pixels wide.

        `redrawn` is how far, at most, the real pen's outline gives way to a round nib on the skeleton.
        """
        at = self.anchors[rng.integers(ANCHORS)] + rng.uniform(-12, 12, 2) if at is None else at
        forward = linear / DETAIL
        warp = np.column_stack([forward, np.array(shape[::-1]) / 2 - forward @ at])
        both = cv2.warpAffine(self.distances, warp, shape[::-1], borderValue=(255, 255)).astype(np.float32) - ZERO
        share = min(max(rng.uniform(-0.3, 1.3), 0), 1) * redrawn
        per_level = float(np.sqrt(abs(np.linalg.det(linear)))) / LEVELS
        distance = both[..., 0] * (share * per_level) + both[..., 1] * ((1 - share) * per_level)
        pressure = noise(rng, shape, 6) * (width * rng.uniform(0, 0.1) * redrawn)
        ragged = noise(rng, shape, 0.7) * (rng.uniform(0, 0.2) * redrawn)
        softness = rng.uniform(0.9, 1.6)
        return np.clip((width / 2 + pressure + ragged - distance) / softness + 0.5, 0, 1)


Bank = list[tuple[Document, Strokes]]


def stroke_bank(documents: list[Document]) -> Bank:
    """Keep the strokes of the documents that hold handwriting alone, near the working size."""
    bank = []
    pages: Counter[str] = Counter()
    for document in documents:
        is_letter = "form" in document.row
        has_print = document.set.endswith(("-forms", "-cards")) or document.is_whole_sheet
        if is_letter or has_print:
            continue
        if pages[document.writer] >= MOST_PAGES:
            continue
        grey = document.page().grey
        pages[document.writer] += grey.size > PAGE_PIXELS and not document.label
        binary = plain_binary(grey)
        if binary.any():
            height = SCRIPTS[document.script].working_height if document.script in SCRIPTS else OTHER_HEIGHT
            wanted, size = (SIGNATURE_RADIUS, radius_of) if document.label else (height, stroke_height)
            bank.append((document, Strokes.of(binary, wanted / size(binary))))
    return bank


def pick(rng: np.random.Generator, choices: Any) -> Any:
    return choices[rng.integers(len(choices))]


def one_field(rng: np.random.Generator, mask: Raster, zoom: float) -> Raster:
    """Keep a few words of one line of an ink mask, as they would stand in a field of a form."""
    _, labels, _, middles = cv2.connectedComponentsWithStats((mask > 0).view(np.uint8))
    apart = abs(middles - pick(rng, middles))
    return mask * ((apart[:, 0] < rng.uniform(40, 200) * zoom) & (apart[:, 1] < 18 * zoom))[labels]


def few_of_each(documents: list[Document]) -> list[Document]:
    """Thin out a corpus for the networks that need many hands rather than much of each."""
    rng, chosen = np.random.default_rng(0), []
    for of_set in grouped([(each.set, each.script) for each in documents]):
        taken: Counter[str] = Counter()
        for document in (documents[place] for place in rng.permutation(of_set)):
            if taken[document.writer] < FEW_OF_A_WRITER and taken.total() < FEW_OF_A_SET:
                taken[document.writer] += 1
                chosen.append(document)
    return chosen


def by_set(bank: Bank, signed: bool) -> list[list[Strokes]]:
    """Group the bank's signatures, or else its texts, by their set and script, so that each is drawn from evenly."""
    sets = defaultdict(list)
    for document, strokes in bank:
        if bool(document.label) == signed:
            sets[document.set, document.script].append(strokes)
    return list(sets.values())
