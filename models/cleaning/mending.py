"""Give handwriting back what the segmenter took for print: a signature's long, even strokes, or half of a neat word."""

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
LEAST_OF_A_FLOURISH, FLOURISH = 0.03, 4
"""The same for a mark in a signature that is this many times as wide as it is high, or as high as it is wide."""
LEAST_LOST = 8
"""Pixels."""
RULE_LENGTH = 0.6
"""Of the mark's width or height. No hand keeps within a pixel of a line for so long."""
RULE_TILT = np.radians(4)
RULE_WIDTH = 5
SHORTEST_STROKE = 35
"""Pixels."""
HALF_TAKEN = 0.52
PALEST_STROKE = 0.6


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


def mended(view: View, signed: bool = False) -> Raster:
    """The view's mask, with all else of each mark that is largely handwriting, but for its rules."""
    mask, dark = view.mask.copy(), full_contrast(view.dark)
    found = np.asarray(cv2.dilate((mask > 127).view(np.uint8), np.ones((3, 3), np.uint8)), np.uint8)
    marks = (dark > MARK).view(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(marks)
    inside, suspected = (np.bincount(labels[marks & each > 0], minlength=count) for each in (found, mask > SUSPECTED))
    areas = stats[:, cv2.CC_STAT_AREA]
    sides = np.sort(stats[:, 2:4], 1)
    least = np.where(signed & (sides[:, 1] > FLOURISH * sides[:, 0]), LEAST_OF_A_FLOURISH, LEAST_FOUND)
    for label in np.flatnonzero((suspected >= least * areas) & (areas - inside >= LEAST_LOST)):
        x, y, width, height = stats[label, :4]
        part = np.s_[y : y + height, x : x + width]
        lost = ((labels[part] == label) & (found[part] == 0)).view(np.uint8)
        mask[part][cv2.dilate(_without_rules(lost), np.ones((3, 3), np.uint8)) * marks[part] > 0] = 255
    return mask


def off_the_line(view: View, mask: Raster) -> Raster:
    """A close view's mask without the level lines that run on past the writing, but with the strokes across them."""
    marks = cv2.dilate((full_contrast(view.dark) > SUSPECTED).view(np.uint8), np.ones((2, 1), np.uint8))
    run = np.ones((1, marks.shape[1] // 3 | 1), np.uint8)
    runs = cv2.morphologyEx(marks, cv2.MORPH_OPEN, run, borderType=cv2.BORDER_CONSTANT, borderValue=[0])
    labels = cv2.connectedComponents(runs)[1]
    ends = np.setdiff1d(labels[:, [1, -2]], [0])
    if not len(ends):
        return mask
    rest = mask * (cv2.dilate(np.isin(labels, ends).view(np.uint8), np.ones((3, 1), np.uint8)) == 0)
    return np.minimum(mask, cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((11, 3), np.uint8)))


def convincing(view: View) -> Raster:
    """Of a printed view's mask, the strokes that are long, were mostly taken and are as dark as the best of them."""
    count, labels = cv2.connectedComponents((view.mask > SUSPECTED).view(np.uint8))
    inked = view.mask > SUSPECTED
    area, firm, taken, dark = (
        np.bincount(labels[inked], weights, count) + 1e-6
        for weights in (None, view.mask[inked] > 127, view.mask[inked], full_contrast(view.dark)[inked])
    )
    kept = (firm >= SHORTEST_STROKE) & (taken >= HALF_TAKEN * dark)
    pen = (dark / area)[np.argmax(kept * firm * taken / area)]
    kept &= dark / area >= PALEST_STROKE * pen
    return view.mask * kept[np.asarray(labels, np.int32)]
