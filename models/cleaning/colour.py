"""Colour deconvolution, which parts one pen from a stamp or print of another colour.

The segmenter says which pixels surely belong to each ink, and those give the two colours on this very sheet.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.segmenter import Regions
from scanner.page import Raster

CHROMA_BLUR = 1.0
"""Files keep colour less sharply than they keep grey, so it is judged over about this many pixels."""
LEAST_DIFFERENCE = 0.08
"""Two inks whose chromaticities are closer than this cannot be parted."""
OTHERS_ALONE, PENS_ALONE = 0.25, 0.6
"""A pixel fades out as the pen's share of its density falls from the second of these to the first."""
_DENSITY = -np.log(1 - np.arange(256, dtype=np.float32) / 290)
"""This is the optical density of each darkness, kept finite for black. The densities of crossing inks add up."""


def _chromaticity(density: NDArray) -> NDArray:
    return density / (density.sum(-1, keepdims=True) + 1e-3)


def _colour_of(density: NDArray, own: Raster, rival: Raster) -> NDArray:
    sureness = (cv2.multiply(own, ~rival, scale=1 / 255) / np.float32(255)) ** 4
    return _chromaticity(np.tensordot(sureness, density, 2))


def in_pens_colour(dark: Raster, regions: Regions) -> Raster | None:
    """Fade out of a view all that has the colour of the other ink. Give None if colour does not tell the two apart."""
    if dark.ndim == 2 or min(regions.pen.max(), regions.other.max()) < 128:
        return None
    density = cv2.LUT(cv2.GaussianBlur(dark, (0, 0), CHROMA_BLUR), _DENSITY)
    pen, other = _colour_of(density, regions.pen, regions.other), _colour_of(density, regions.other, regions.pen)
    apart = pen - other
    if np.linalg.norm(apart) < LEAST_DIFFERENCE:
        return None
    pens_share = (_chromaticity(density) - other) @ apart / (apart @ apart)
    kept = np.clip((pens_share - OTHERS_ALONE) / (PENS_ALONE - OTHERS_ALONE), 0, 1)
    return (dark * kept[..., None]).astype(np.uint8)
