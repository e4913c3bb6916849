"""One signature, described lying each of the four ways up, so that the answer does not depend on how it lay."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import (
    Homography,
    ink_points,
    radius_of,
    scaling,
    shifting,
    stroke_length,
    turning,
)
from models.features.overlays import overlaid, refined
from models.features.style import unit
from models.runtime import Network
from models.signatures.matching import TURNS, Cells
from scanner.page import Raster

PLAIN = 6.0
"""The length of stroke, in radii, under which a signature is plain."""
RINGS, ANGLES = 24, 360
RING_BLUR = 0.06
"""In radii."""
ROUGHLY_ON = 0.85
COINCIDENT = 0.85
"""The correlation of overlaid strokes from which one is a copy or tracing. Two real signatures reach 0.82."""
UNLIKE = 0.46
"""The distance that 7% of one person's pairs exceed, and nearly all of two people's."""

Extracted = tuple[Raster, Raster]
"""A signature redrawn with one pen: small, which shows its build, and large, which shows its strokes."""


@dataclass(frozen=True, eq=False)
class Signature:
    mask: Raster
    """The ink at the larger size, from 0 to 255."""
    coarse: Cells
    fine: Cells
    poor_image: bool = False
    """Whether it was so coarse, or so crossed by other ink, that strokes may have been lost or added."""
    doubtful: bool = False
    """Whether it was found on a form, and may be some other writing."""

    @classmethod
    def of(cls, extracted: Extracted, network: Network, poor_image: bool = False) -> "Signature":
        return cls(extracted[1], Cells.of(extracted[0], network), Cells.of(extracted[1], network), poor_image)

    @cached_property
    def key(self) -> bytes:
        """Bytes that are equal for one scan given twice."""
        return self.mask.tobytes()

    @cached_property
    def binary(self) -> Raster:
        return (self.mask > 127).view(np.uint8)

    @cached_property
    def plain(self) -> bool:
        return stroke_length(self.binary) < PLAIN * radius_of(self.mask)

    def _coarse_distances(self, other: "Signature") -> list[float]:
        return [self.coarse.distance(other.coarse, turn) for turn in range(TURNS)]

    def turn_of(self, other: "Signature") -> int:
        """The quarter turns anticlockwise after which `other` lies as this one does."""
        return int(np.argmin(self._coarse_distances(other)))

    def distances(self, other: "Signature") -> NDArray:
        """The distance from another signature at the coarse and at the fine size, each from 0 to about 1."""
        coarse = self._coarse_distances(other)
        return np.array([min(coarse), self.fine.distance(other.fine, int(np.argmin(coarse)))])

    @cached_property
    def _round(self) -> tuple[Homography, NDArray]:
        """What takes the ink's middle to the origin and its radius to 1, and the spectra of rings around that."""
        middle, radius = ink_points(self.mask, self.mask.size).mean(0) - 0.5, radius_of(self.mask)
        soft = cv2.GaussianBlur(self.mask, (0, 0), RING_BLUR * radius)
        polar = cv2.warpPolar(soft, (RINGS, ANGLES), middle.tolist(), 2 * radius, cv2.WARP_FILL_OUTLIERS)
        rings = (polar - polar.mean()) * np.sqrt(np.arange(RINGS))
        return scaling(1 / radius) @ shifting(*-middle), np.fft.rfft(unit(rings.ravel()).reshape(ANGLES, -1), axis=0)

    @cached_property
    def _small(self) -> NDArray:
        small = cv2.resize(self.mask, None, fx=1 / 4, fy=1 / 4, interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1)

    def coincidence_with(self, other: "Signature") -> float:
        """How exactly one lies on the other, at any size and angle; 0 if they do not even roughly."""
        (frame, rings), (other_frame, other_rings) = self._round, other._round
        alike = np.fft.irfft((rings * other_rings.conj()).sum(1))
        if alike.max() < ROUGHLY_ON:
            return 0.0
        guess = np.linalg.inv(other_frame) @ turning(360 * int(alike.argmax()) / ANGLES) @ frame
        to_small = shifting(-0.375, -0.375) @ scaling(1 / 4)
        from_small = np.linalg.inv(to_small)
        # A lost stroke moves the middle by more than a fine overlay could make up.
        blurred, guess = refined(self._small, other._small, to_small @ guess @ from_small)
        if blurred <= ROUGHLY_ON:
            return 0.0
        return overlaid(self.binary, other.binary, from_small @ guess @ to_small).correlation

    def is_duplicate_of(self, other: "Signature") -> bool:
        return self.coincidence_with(other) >= COINCIDENT
