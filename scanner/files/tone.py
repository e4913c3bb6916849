"""Any pixel format to dark writing on light paper, in grey and, where the file has it, in colour."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from scanner.page import Raster

BAND_ROWS = 128
"""Rows that are converted at a time, so that no second copy of a whole page is made on the way."""
CODEC_TINT = 2
"""Levels by which a lossy format may part the channels of a grey picture."""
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
BLACK_GROUND = 48
"""The lightest level that counts as the black of a signature pad or a dark theme."""
GRAIN_PEAKS = 10
"""The brightest speck of a grainy ground stays under this many times the grain's upper quartile."""
CLEAR_CONTRAST = 160
"""Levels between the ground and strong ink, to which fainter strokes on black are raised."""
KEPT_IN_GREY = 0.65
"""Ink on black that keeps less than this share of its contrast in grey is coloured. Green keeps 0.59 and blue 0.11."""


class Pixels(NamedTuple):
    """One picture in 8-bit grey, and in RGB unless it has no colour."""

    grey: Raster
    colour: Raster | None = None

    def map(self, change: Callable[[Raster], np.ndarray]) -> "Pixels":
        """Apply one change to both forms, so that they keep the same geometry."""
        grey = np.ascontiguousarray(change(self.grey))
        return Pixels(grey, None if self.colour is None else np.ascontiguousarray(change(self.colour)))


def pixels_of(image: Image.Image) -> Pixels:
    """Convert an image of any mode. What is transparent is laid on white paper."""
    if image.mode.startswith(("I", "F")):
        return Pixels(_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        return _on_paper(image if image.mode in ("LA", "RGBA") else image.convert("RGBA"))
    if image.mode in ("1", "L"):
        return Pixels(np.asarray(image if image.mode == "L" else image.convert("L")))
    grey = np.asarray(image.getchannel(0) if image.mode in ("LAB", "YCbCr") else image.convert("L"))
    return Pixels(grey, _unless_grey(_rgb_of(image)))


def pixels_of_rgb(rgb: Raster) -> Pixels:
    """Add the grey form to an array of height x width x 3."""
    return Pixels(np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8), _unless_grey(rgb))


def _rgb_of(image: Image.Image) -> Raster:
    rgb = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, BAND_ROWS):
        band = image.crop((0, top, image.width, min(top + BAND_ROWS, image.height)))
        rgb[top : top + BAND_ROWS] = np.asarray(band if band.mode == "RGB" else band.convert("RGB"))
    return rgb


def _unless_grey(rgb: Raster) -> Raster | None:
    """The array itself, or None if its three channels are alike."""
    for top in range(0, len(rgb), BAND_ROWS):
        red, green, blue = cv2.split(rgb[top : top + BAND_ROWS])
        if max(cv2.norm(red, green, cv2.NORM_INF), cv2.norm(blue, green, cv2.NORM_INF)) > CODEC_TINT:
            return rgb
    return None


def _eight_bits(levels: np.ndarray) -> Raster:
    """Deep files seldom say how many of their bits they use, so take the fewest that hold the brightest pixel."""
    if levels.dtype.kind == "f":
        levels = np.nan_to_num(levels, nan=0, posinf=0, neginf=0)
    white = 2 ** max(int(levels.max()).bit_length(), 1) - 1
    native = levels.astype(levels.dtype.newbyteorder("="), copy=False)
    return np.asarray(cv2.convertScaleAbs(native, alpha=255 / white), np.uint8)


def _on_paper(image: Image.Image) -> Pixels:
    alpha = image.getchannel("A")
    paper = Image.new("L", image.size, 255)
    paper.paste(image.convert("L"), mask=alpha)
    grey, opacity = np.asarray(paper), np.asarray(alpha)
    if grey.min() >= PALE_INK and opacity.mean() <= 127:
        return Pixels(~opacity)
    if image.mode == "LA":
        return Pixels(grey)
    rgb = _rgb_of(image)
    for top in range(0, len(rgb), BAND_ROWS):
        rows = slice(top, top + BAND_ROWS)
        rgb[rows] = 255 - cv2.multiply(255 - rgb[rows], cv2.merge([opacity[rows]] * 3), scale=1 / 255)
    return Pixels(grey, _unless_grey(rgb))


def dark_on_light(pixels: Pixels) -> Pixels:
    """Invert a negative, and redraw in grey the strokes on black that inverting would leave too pale."""
    median = _median(pixels.grey)
    if median > LIGHT_PAPER:
        return pixels
    if median <= BLACK_GROUND and (strokes := _faint_strokes(pixels)) is not None and _is_negative(strokes):
        return Pixels(~strokes)
    return pixels.map(np.invert) if _is_negative(pixels.grey) else pixels


def _median(levels: Raster) -> int:
    step = max(1, min(levels.shape) // 100)
    return int(np.ceil(np.median(levels[::step, ::step])))


def _faint_strokes(pixels: Pixels) -> Raster | None:
    """The strength of dim or coloured ink on a black ground, from 0 for none. It is None if grey shows the ink well.

    Blue on black is almost black in grey, so the ink is read from each pixel's brightest channel.
    """
    grey, colour = pixels
    brightest = grey if colour is None else np.asarray(reduce(cv2.max, cv2.split(colour)), np.uint8)
    strength = cv2.subtract(brightest, np.full_like(grey, _median(brightest)))
    peak = int(strength.max())
    grain = np.quantile(strength[::4, ::4], 0.75)
    if peak <= MARK_CONTRAST + GRAIN_PEAKS * grain:
        return None
    is_ink = strength > peak // 2
    contrast = float(np.quantile(strength[is_ink], 0.9))
    kept_in_grey = (grey[is_ink].mean() - _median(grey)) / strength[is_ink].mean()
    if contrast >= CLEAR_CONTRAST and kept_in_grey >= KEPT_IN_GREY:
        return None
    return np.asarray(cv2.convertScaleAbs(strength, alpha=max(1.0, CLEAR_CONTRAST / contrast)), np.uint8)


def _is_negative(grey: Raster) -> bool:
    """Whether the thin marks are lighter than their surround, with no written sheet lying on the dark."""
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
