"""Any pixel format to dark writing on light paper."""

import cv2
import numpy as np
from PIL import Image

from scanner.page import Raster

LIGHT_PAPER = 150
"""A page whose median is above this grey level is no negative."""
SURVEY_SIDE = 1000
"""Pixels on the longer side of the copy in which polarity is judged."""
SURROUND = 31
"""Pixels of that copy: wider than any stroke, narrower than any sheet."""
MARK_CONTRAST = 12
"""Grey levels by which a mark differs from its surround."""
PALE_INK = 200
"""Ink on a transparent ground with nothing darker than this was meant for a dark one."""


def grey_of(image: Image.Image) -> Raster:
    if image.mode.startswith(("I", "F")):
        return _eight_bits(np.asarray(image))
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"))
    if image.has_transparency_data:
        return _on_paper(image if image.mode in ("LA", "RGBA") else image.convert("RGBA"))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def _eight_bits(levels: np.ndarray) -> Raster:
    """Deep files seldom say how many of their bits they use, so take the fewest that hold the brightest pixel."""
    if levels.dtype.kind == "f":
        levels = np.nan_to_num(levels, nan=0, posinf=0, neginf=0)
    white = 2 ** max(int(levels.max()).bit_length(), 1) - 1
    native = levels.astype(levels.dtype.newbyteorder("="), copy=False)
    return np.asarray(cv2.convertScaleAbs(native, alpha=255 / white), np.uint8)


def _on_paper(image: Image.Image) -> Raster:
    alpha = image.getchannel("A")
    paper = Image.new("L", image.size, 255)
    paper.paste(image.convert("L"), mask=alpha)
    grey = np.asarray(paper)
    return grey if grey.min() < PALE_INK or np.asarray(alpha).mean() > 127 else ~np.asarray(alpha)


def dark_on_light(grey: Raster) -> Raster:
    return ~grey if _is_negative(grey) else grey


def _is_negative(grey: Raster) -> bool:
    """Whether the thin marks are lighter than their surround, with no written sheet lying on the dark."""
    step = max(1, min(grey.shape) // 100)
    if np.median(grey[::step, ::step]) > LIGHT_PAPER:
        return False
    shrink = min(1.0, SURVEY_SIDE / max(grey.shape))
    size = max(1, round(grey.shape[1] * shrink)), max(1, round(grey.shape[0] * shrink))
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    surround = cv2.medianBlur(small, SURROUND)
    contrast = small.astype(np.int16) - surround
    # Light marks count up and dark ones down, so that grain and noise cancel.
    marks = np.sign(contrast) * (np.abs(contrast) > MARK_CONTRAST)
    light = cv2.threshold(surround, 0, 1, cv2.THRESH_OTSU)[1]
    sheet = cv2.erode(light, np.ones((SURROUND, SURROUND), np.uint8)) > 0
    return bool(marks.sum() > 0 and -marks[sheet].sum() < 0.05 * marks.sum())
