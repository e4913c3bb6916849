"""Rows of block letters and figures as they stand on a form: in comb boxes, over tick marks, or free."""

from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

import cv2
import numpy as np

from models.training.alphabets import Alphabet
from models.training.segmenter.canvas import draw_line, paste
from models.training.strokes import around, linear_map, pick
from scanner.page import Raster

CELL = 76
"""A box is about this many pixels high at 300 dpi."""
SIGNS = (ascii_uppercase, ascii_uppercase, ascii_uppercase, digits, digits, ascii_lowercase)


class Combs(NamedTuple):
    letters: Raster
    boxes: Raster


def filled_combs(rng: np.random.Generator, alphabet: Alphabet, shape: tuple[int, int], zoom: float) -> Combs:
    """Fill a view of this shape with rows of one writer's letters. `zoom` is 1 for a sheet that is seen at 150 dpi."""
    side, scale = alphabet.side, zoom * around(rng, 0.35) * CELL / 2 / alphabet.side
    height, width = (round(each / scale) for each in shape)
    letters, boxes = np.zeros((2, height, width), np.uint8)
    is_boxed, thickness = rng.random() < 0.55, int(rng.integers(1, 6))
    pitch, gap, tooth = side * rng.uniform(0.6, 1.1), rng.uniform(2, 16), side * rng.choice([1, 1, 0.25])
    for top in np.arange(
        rng.uniform(0, min(side, height / 3)), height, side * rng.uniform(1 if is_boxed else 0.8, 2.4)
    ):
        signs, left = pick(rng, SIGNS), rng.uniform(0, side)
        levels = (top, top + side) if tooth == side else (top + side,)
        for level in levels if is_boxed else ():
            draw_line(boxes, np.array([[left, level], [width, level]]), thickness)
        while left < width:
            ink = alphabet.letter(rng, signs) * np.uint8(255 * (rng.random() > 0.15))
            step = pitch if is_boxed else ink.shape[1] + gap * rng.uniform(0.3, 1.7)
            x, y = np.maximum(np.array([left + (step - ink.shape[1]) / 2, top]) + rng.normal(0, 3, 2), 0).astype(int)
            paste(letters, ink, x, y)
            if is_boxed:
                draw_line(boxes, np.array([[left, top + side - tooth], [left, top + side]]), thickness)
            left += step
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(rng.choice([1, 1, 3, 5])),) * 2)
    skew = np.column_stack([linear_map(1, rng.normal(0, 1.5)), (0, 0)])
    small = (cv2.resize(each, shape[::-1], interpolation=cv2.INTER_AREA) for each in (cv2.dilate(letters, nib), boxes))
    return Combs(*(np.asarray(cv2.warpAffine(each, skew, shape[::-1]), np.uint8) for each in small))
