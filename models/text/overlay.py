"""A page with what was read drawn on it: lines, words, lexemes or characters, and skeletons."""

import cv2
import numpy as np
from numpy.typing import NDArray

from models.features.letters.lexemes import LENGTHS, cut_out
from models.features.letters.sample import PageReading
from models.features.letters.skeleton import SKELETON, draw_segments, skeleton_of
from models.scripts import lexemes_of
from scanner.page import Box, Page, Raster

LINE, WORD, LEXEME = (0, 114, 178), (0, 158, 115), (230, 159, 0)
"""RGB, from a palette that stays distinct to the colour-blind."""


def _sides(boxes: list[Box], margin: float) -> NDArray:
    corners = np.reshape(boxes, (-1, 1, 4)).astype(np.float64)
    corners = corners[..., :2] - 0.5 - margin + (corners[..., 2:] + 2 * margin) * [[0, 0], [1, 0], [1, 1], [0, 1]]
    return np.stack([corners, np.roll(corners, 1, 1)], 2).reshape(-1, 2, 2)


def overlay(page: Page, reading: PageReading) -> Raster:
    """RGB, the size of `page.grey`. In a script with no lexemes, the characters are shown in their place."""
    ink, layout, letters = reading.ink, reading.layout, reading.letters
    if lexemes_of(ink.script):
        runs = zip(letters.lexeme_glyph.tolist(), LENGTHS[letters.lexeme].tolist(), strict=True)
    else:
        runs = zip(letters.glyph.tolist(), [1] * len(letters.glyph), strict=True)
    cut = [cut_out(ink.mask, layout, *run) for run in runs]
    compared = np.zeros_like(ink.mask)
    for (x, y, width, height), cutout in cut:
        area = compared[y : y + height, x : x + width]
        np.maximum(area, cutout.mask, out=area)
    skeleton = skeleton_of(compared)
    picture = np.asarray(
        cv2.cvtColor(cv2.convertScaleAbs(page.grey, alpha=0.55, beta=115), cv2.COLOR_GRAY2RGB), np.uint8
    )
    thickness = max(round(float(np.sqrt(abs(np.linalg.det(ink.to_page[:2, :2]))))), 1)
    for segments, colour in (
        (_sides([line.box for line in layout.lines], 5), LINE),
        (_sides([word.box for word in layout.words], 2), WORD),
        (_sides([box for box, _ in cut], 0), LEXEME),
        (skeleton.points[skeleton.segments], SKELETON),
    ):
        if len(segments):
            draw_segments(picture, cv2.perspectiveTransform(segments, ink.to_page), colour, thickness)
    return picture
