"""One signature, described lying each of the four ways up, so that the answer does not depend on how it lay."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import (
    SIGNATURE_RADIUS,
    Homography,
    ink_points,
    long_axis,
    radius_of,
    scaling,
    shifting,
    stroke_length,
    turning,
)
from models.cleaning.maps import output_map
from models.features.copies import coincidence
from models.features.style import STRIDE, unit
from models.runtime import Floats, Network
from models.signatures.matching import LOCAL, WHOLE, inked_cells, place_terms
from scanner.page import Raster

TURNS = 4
PLAIN = 6.0
"""The length of stroke, in radii, under which a signature is plain."""
THUMBNAIL = 48
ALIKE_THUMBNAILS = 0.85
COINCIDENT = 0.9
"""The correlation of overlaid strokes from which one signature was copied or traced from the other."""


@dataclass(frozen=True, eq=False)
class Signature:
    cover: Raster
    """At the working size, and redrawn with one pen. The arrays below have a row for each quarter turn of it."""
    cells: NDArray
    weights: Floats
    places: Floats
    local: NDArray[np.int8]
    """Of unit length times 127."""
    whole: Floats

    @classmethod
    def of(cls, cover: Raster, network: Network) -> "Signature":
        """The sides of `cover` are multiples of the networks' alignment."""
        turned = [np.ascontiguousarray(np.rot90(cover, turn)) for turn in range(TURNS)]
        cells, weights, places = map(np.array, zip(*map(inked_cells, turned), strict=True))
        maps = np.array([output_map(network, each, STRIDE).reshape(-1, LOCAL + WHOLE) for each in turned])
        outputs = network.real(np.take_along_axis(maps, cells[..., None], 1))
        local = np.rint(127 * unit(outputs[..., :LOCAL])).astype(np.int8)
        whole = unit((weights[:, None] @ outputs[..., LOCAL:])[:, 0])
        return cls(cover, cells.astype(np.int32), weights, places, local, whole)

    @cached_property
    def key(self) -> bytes:
        """Equal for one scan given twice."""
        return self.whole.tobytes()

    @cached_property
    def mask(self) -> Raster:
        return (self.cover > 127).view(np.uint8)

    @cached_property
    def intricacy(self) -> float:
        """The length of its strokes, in radii."""
        return stroke_length(self.mask) / radius_of(self.cover)

    @property
    def plain(self) -> bool:
        return self.intricacy < PLAIN

    @cached_property
    def _sides(self) -> tuple[Floats, Floats]:
        left, right = (np.concatenate([self.local / np.float32(127), each], -1) for each in place_terms(self.places))
        return left, np.ascontiguousarray(right.mT)

    def turn_to(self, other: "Signature") -> int:
        """The quarter turns anticlockwise after which `other` lies as this one does."""
        return int(np.argmax([np.vdot(self.whole, np.roll(other.whole, -turn, 0)) for turn in range(TURNS)]))

    def cell_similarities(self, other: "Signature", turn: int) -> Floats:
        """Of each cell with each of the other's, less the cost of the distance between them, each way up."""
        return self._sides[0] @ np.roll(other._sides[1], -turn, 0)

    def similarity(self, other: "Signature") -> NDArray:
        """How well the strokes match in their places, and how alike the signatures are as wholes."""
        turn = self.turn_to(other)
        cells = self.cell_similarities(other, turn)
        local = np.vdot(self.weights, cells.max(2)) + np.vdot(np.roll(other.weights, -turn, 0), cells.max(1))
        return np.array([local / 2, np.vdot(self.whole, np.roll(other.whole, -turn, 0))]) / TURNS

    @cached_property
    def _frame(self) -> Homography:
        """Takes the middle of the ink to the origin, its long axis to level and its radius to 1."""
        points = ink_points(self.cover, self.cover.size)
        return scaling(1 / radius_of(self.cover)) @ turning(long_axis(points)[0]) @ shifting(*(0.5 - points.mean(0)))

    @cached_property
    def _thumbnail(self) -> NDArray:
        into = shifting(*[(THUMBNAIL - 1) / 2] * 2) @ scaling(THUMBNAIL / 4) @ self._frame
        soft = cv2.GaussianBlur(self.cover, (0, 0), 3 * SIGNATURE_RADIUS / THUMBNAIL)
        small = cv2.warpAffine(soft, into[:2], (THUMBNAIL, THUMBNAIL)).ravel()
        return unit(small - small.mean())

    def coincidence_with(self, other: "Signature") -> float:
        """How exactly one lies on the other, at any size and angle; 0 if they do not even roughly."""
        alike = [self._thumbnail @ other._thumbnail, self._thumbnail @ other._thumbnail[::-1]]
        if max(alike) < ALIKE_THUMBNAILS:
            return 0.0
        guess = np.linalg.inv(other._frame) @ turning(180 * int(np.argmax(alike))) @ self._frame
        return coincidence(self.mask, other.mask, guess)

    def lies_on(self, other: "Signature") -> bool:
        return self.coincidence_with(other) >= COINCIDENT
