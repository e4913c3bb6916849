"""A rule that is signed on, or a line across a sheet, can pass for a flourish. Its length gives it away."""

import cv2
import numpy as np

from models.cleaning.geometry import SKEW_POINTS, ink_points, pen_width
from scanner.page import Raster

SHORTEST_RULE, WIDEST_GAP = 160, 12
"""These are in the pixels of a close-up, where a signature is about 300 long."""
OVERHANG = 1.1
"""A straight line is a rule if it is this many times longer than the reach of the other ink along it."""
STRAGGLERS = 0.01
"""This share of the other ink, at each end, does not count towards its reach."""


def without_rules(mask: Raster) -> Raster:
    """Erase the straight lines that run on well beyond the rest of the ink, except where strokes cross them."""
    firm = (mask > 110).view(np.uint8)
    found = cv2.HoughLinesP(firm, 1, np.radians(0.5), SHORTEST_RULE // 2, None, SHORTEST_RULE, WIDEST_GAP)
    if found is None:
        return mask
    lines, thickness = found.reshape(-1, 2, 2), round(2 * pen_width(firm)) + 1

    def band_of(chosen: list) -> Raster:
        return np.asarray(cv2.polylines(np.zeros_like(mask), chosen, False, 1, thickness), np.uint8)

    curved = ink_points(mask * (1 - band_of(list(lines))), SKEW_POINTS)
    if not len(curved):
        return mask
    rules = []
    for line in lines:
        along = line[1] - line[0]
        reach = np.quantile(curved @ along, [STRAGGLERS, 1 - STRAGGLERS])
        if np.ptp(line @ along) > OVERHANG * np.ptp(reach):
            rules.append(line)
    band = band_of(rules)
    crossings = cv2.morphologyEx(firm * (1 - band), cv2.MORPH_CLOSE, np.ones((thickness + 3,) * 2, np.uint8))
    return mask * ((band == 0) | (crossings > 0))
