"""The ink segmenter, which extracts the handwriting from print, rules and paper."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.maps import output_map, padded
from models.cleaning.shading import FAINTEST_MARK, full_contrast
from models.odds import expit
from models.runtime import network
from scanner.page import Raster

CONTEXT = 16
"""Pixels of paper that the network is shown around the marks."""
SPECK_CELL = 16
LEAST_COMPANY = 30
"""Inked pixels that a mark and the 5 by 5 cells around it must hold, or else it is a speck."""
FAINTEST_INK = 24
MOSTLY_PRINT = 0.3
"""The share of a page's darkness under which its handwriting must be convincing."""
LEAST_TAKEN = 0.68
"""Coverage, as a share of the darkness under it. Handwriting is taken whole, and print that deceives by about half."""
FIRM, LEAST_FIRM = 215, 12
"""A coverage that the network gives only where it is sure, and how many pixels nearby must have it."""
FINE_PEN_COMPANY, FINE_PEN_TAKEN = 200, 0.85
"""A fine pen never covers a pixel firmly, and must show more of the other two instead."""


@cache
def _coverage() -> Raster:
    """Coverage for each int8 output read as a byte."""
    mask = np.rint(255 * expit(network("segmenter").real(np.arange(256, dtype=np.uint8).view(np.int8))))
    return np.where(mask < FAINTEST_INK, 0, mask).astype(np.uint8)


def _nearby(image: Raster) -> NDArray:
    """For each cell, the sum over the 5 by 5 cells around it, in full pixels."""
    cells = cv2.resize(image, None, fx=1 / SPECK_CELL, fy=1 / SPECK_CELL, interpolation=cv2.INTER_AREA)
    sums = cv2.boxFilter(cells, cv2.CV_32F, (5, 5), normalize=False, borderType=cv2.BORDER_CONSTANT)
    return sums * (SPECK_CELL**2 / 255)


def _without_residue(mask: Raster, marks: Raster, strict: bool) -> Raster:
    """Drop specks, and on a page that is mostly print, the parts that the network took only half-heartedly."""
    inked = _nearby((mask > 127) * np.uint8(255))
    kept = inked >= LEAST_COMPANY
    if strict and cv2.sumElems(mask)[0] < MOSTLY_PRINT * cv2.sumElems(marks)[0]:
        taken = _nearby(mask) / (_nearby(marks * (mask > 0)) + 1)
        firm = _nearby((mask > FIRM) * np.uint8(255)) >= LEAST_FIRM
        kept &= (firm & (taken >= LEAST_TAKEN)) | ((inked >= FINE_PEN_COMPANY) & (taken >= FINE_PEN_TAKEN))
    return mask * kept.repeat(SPECK_CELL, 0).repeat(SPECK_CELL, 1)


def extract(dark: Raster, strict: bool) -> Raster:
    """The coverage of each pixel by handwriting, from its darkness."""
    mask = np.zeros_like(dark)
    x, y, width, height = cv2.boundingRect((dark > FAINTEST_MARK).view(np.uint8))
    if not width:
        return mask
    marks = padded(np.pad(full_contrast(dark[y : y + height, x : x + width]), CONTEXT))
    logits = output_map(network("segmenter"), marks, 1)[..., 0]
    found = _without_residue(np.asarray(cv2.LUT(logits.view(np.uint8), _coverage()), np.uint8), marks, strict)
    mask[y : y + height, x : x + width] = found[CONTEXT : CONTEXT + height, CONTEXT : CONTEXT + width]
    return mask
