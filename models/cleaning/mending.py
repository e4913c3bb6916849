"""Give handwriting back what the finder took for print: a signature's long, even strokes, or half of a neat word."""

import cv2
import numpy as np

from models.cleaning.shading import full_contrast
from models.cleaning.view import View
from scanner.page import Raster

MARK = 95
"""Darkness, at full contrast."""
SUSPECTED = 50
"""Coverage."""
LEAST_FOUND = 0.3
"""The share of a connected mark that must be handwriting for the rest of it to be."""
LEAST_LOST = 8
"""Pixels."""
RULE_LENGTH = 0.6
"""Of the mark's width or height. No hand keeps within a pixel of a line for so long."""
RULE_TILT = np.radians(4)
RULE_WIDTH = 5


def _without_rules(marks: Raster) -> Raster:
    kept = marks.copy()
    reach = 2 * max(marks.shape)
    for axis in (np.pi / 2, 0):
        votes = int(RULE_LENGTH * marks.shape[axis > 0]) + 20
        lines = cv2.HoughLines(marks, 1, np.radians(0.2), votes, min_theta=axis - RULE_TILT, max_theta=axis + RULE_TILT)
        for distance, angle in () if lines is None else lines.reshape(-1, 2):
            normal = np.array([np.cos(angle), np.sin(angle)])
            start, end = np.rint(distance * normal + np.outer([-reach, reach], normal[::-1] * [-1, 1])).astype(int)
            cv2.line(kept, start, end, [0], RULE_WIDTH)
    return kept


def mended(view: View) -> Raster:
    """The view's cover, with all else of each mark that is largely handwriting, but for its rules."""
    cover, dark = view.cover.copy(), full_contrast(view.dark)
    found = cv2.dilate((cover > 127).view(np.uint8), np.ones((3, 3), np.uint8))
    marks = (dark > MARK).view(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(marks)
    inside, suspected = (np.bincount(labels[marks & each > 0], minlength=count) for each in (found, cover > SUSPECTED))
    areas = stats[:, cv2.CC_STAT_AREA]
    for label in np.flatnonzero((suspected >= LEAST_FOUND * areas) & (areas - inside >= LEAST_LOST)):
        x, y, width, height = stats[label, :4]
        part = np.s_[y : y + height, x : x + width]
        lost = ((labels[part] == label) & (found[part] == 0)).view(np.uint8)
        cover[part] |= 255 * cv2.dilate(_without_rules(lost), np.ones((3, 3), np.uint8)) * marks[part]
    return cover
