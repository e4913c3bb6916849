"""The signature card that samehand prints: where its boxes lie, and how they are found again on a scan.

All lengths are in millimetres from the top left corner of an A4 sheet. Cards that were printed stay in use for years,
so a new layout needs new markers.
"""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from models.bank.parting import NumberedPage, Strokes
from models.cleaning.geometry import Homography, corners_of, moved
from models.cleaning.ink import move_box
from models.edits import PageEdits
from scanner.page import Box, Raster

MARKER_SIDE = 10
MARKERS = {20: (14, 12), 21: (186, 12), 22: (14, 276), 23: (186, 276)}
"""These are the ArUco markers in the corners, by their number."""
LEAST_MARKERS = 3
"""A staple or a torn corner may cost one."""
SEARCH_PIXELS = 1200
PANEL_TOPS = (48, 125, 202)
"""Each signatory has a panel of four boxes."""
BOX_SIZE, BOX_LEFTS, BOX_DROPS = (86, 28), (14, 110), (0, 34)
OVERRUN = 4
"""Strokes are taken this far beyond a panel's boxes."""
LEAST_SIGNED = 8
"""A box is signed if its handwriting spans this far."""


def _dictionary() -> "cv2.aruco.Dictionary":
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)


def marker_cells(number: int) -> NDArray[np.bool_]:
    """Tell which of a marker's six by six cells are black."""
    return np.asarray(cv2.aruco.generateImageMarker(_dictionary(), number, 6)) == 0


def boxes_of_panel(top: int) -> list[Box]:
    return [(left, top + drop, *BOX_SIZE) for drop, left in product(BOX_DROPS, BOX_LEFTS)]


def locate(grey: Raster) -> Homography | None:
    """Give the homography from the card's millimetres to a page's pixels, or None if the page is no such card."""
    scale = min(SEARCH_PIXELS / max(grey.shape), 1)
    size = [max(round(side * scale), 1) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    outlines, numbers, _ = cv2.aruco.ArucoDetector(_dictionary()).detectMarkers(small)
    seen = {} if numbers is None else dict(zip(numbers.ravel().tolist(), outlines, strict=True))
    ours = [number for number in MARKERS if number in seen]
    if len(ours) < LEAST_MARKERS:
        return None
    clockwise = MARKER_SIDE * np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    on_card = np.vstack([clockwise + MARKERS[number] for number in ours])
    on_page = np.vstack([seen[number].reshape(4, 2) + 0.5 for number in ours]) / scale
    return np.asarray(cv2.findHomography(on_card, on_page)[0], float)


def _signed_boxes(sheet: NumberedPage, to_page: Homography, top: int) -> Iterator[Box]:
    """Yield the writing in each box of one panel. A stroke that overruns stays with the box that holds most of it."""
    corners = np.vstack([corners_of(box) for box in boxes_of_panel(top)])
    x, y, width, height = map(int, (*(corners.min(0) - OVERRUN), *(np.ptp(corners, axis=0) + 2 * OVERRUN)))
    strokes = Strokes.within(sheet.page, PageEdits(crop=move_box((x, y, width, height), to_page)))
    if not strokes.ink:
        return
    to_card = np.linalg.inv(strokes.view.from_page @ to_page)
    _, labels, _, centres = cv2.connectedComponentsWithStats((strokes.view.handwriting > 127).view(np.uint8))
    middles = corners.reshape(-1, 4, 2).mean(1)
    box_of_stroke = np.linalg.norm(moved(centres, to_card)[:, None] - middles, axis=2).argmin(1)
    box_of_point = box_of_stroke[labels[strokes.points[:, 1], strokes.points[:, 0]]]
    for index in np.unique(box_of_point):
        points = strokes.points[box_of_point == index]
        if np.ptp(moved(points, to_card), axis=0).max() >= LEAST_SIGNED:
            yield Strokes(points, strokes.view).box


def signed_panels(sheet: NumberedPage) -> list[list[Box]] | None:
    """List the boxes of the signatures in each panel, on the page, or give None if the page is no such card."""
    if (to_page := locate(sheet.page.grey)) is None:
        return None
    return [list(_signed_boxes(sheet, to_page, top)) for top in PANEL_TOPS]
