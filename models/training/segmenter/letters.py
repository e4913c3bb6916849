"""Real letters as training sheets. Only their signatures' boxes are known, so the rest is labelled by its size.

A mark of the size of the type is type. A larger one is the signature where it lies in the box, and elsewhere it may
be a note or a logo, and is left unlabelled. So are the type and the rules that touch a signature.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from models.training.corpus import Document
from models.training.strokes import linear_map
from scanner.page import Box, Raster

STORED_PIXELS = 2_200_000
"""A letter is kept at about 150 dpi."""
TALL, WIDE = 1.7, 4.0
"""A mark is larger than type from these multiples of the type's usual height."""
SHORTEST_RULE = 6
"""A level run of ink of so many heights of the type may be a rule."""


def _touching_print(ink: Raster, small_marks: Raster, type_height: int) -> Raster:
    """Mark where a signature's connected ink may be print: along a level line, or in a row of type."""
    thickened = cv2.dilate(ink, np.ones((5, 3), np.uint8))
    level_runs = cv2.morphologyEx(thickened, cv2.MORPH_OPEN, np.ones((1, SHORTEST_RULE * type_height), np.uint8))
    rows_of_type = cv2.blur(small_marks * np.uint8(255), (6 * type_height, 3)) > 12
    return np.asarray(level_runs | rows_of_type, np.uint8)


@dataclass(frozen=True, eq=False)
class Letter:
    maps: Raster
    """Its four channels are the ink, the signature's ink, and where the pen and the signature labels are known."""
    signature: Box | None
    marks: NDArray
    """These are the middles of some marks, as x, y, with the large ones well represented."""

    @classmethod
    def of(cls, document: Document) -> "Letter":
        grey = document.page().grey
        ink = (grey < 128).view(np.uint8)
        _, labels, stats, middles = cv2.connectedComponentsWithStats(ink)
        width, height, area = stats.T[2:]
        type_height = int(np.median(height[1:][area[1:] > 20]))
        is_large = (height > TALL * type_height) | ((width > WIDE * type_height) & (height > type_height))
        is_large[0] = False

        in_box, boxed = np.zeros_like(ink), np.zeros(len(stats), bool)
        box = tuple(int(document.row[name]) for name in "xywh") if document.row["x"] else None
        if box:
            in_box[box[1] : box[1] + box[3], box[0] : box[0] + box[2]] = 1
            boxed = np.bincount(labels[in_box > 0].astype(np.intp), minlength=len(stats)) > area / 2
        connected = (is_large & boxed).view(np.uint8)[labels]
        signature = connected & (1 - _touching_print(ink, ink * ~is_large[labels], type_height))
        near = np.ones((3 * type_height, 8 * type_height), np.uint8)
        beside_large = cv2.dilate((is_large & (area < 0.4 * width * height)).view(np.uint8)[labels], near)
        doubtful = cv2.dilate(ink & ~signature, np.ones((5, 5), np.uint8))
        in_box[cv2.dilate(connected, np.ones((5, 5), np.uint8)) > 0] = 1
        pen_known, signature_known = 1 - doubtful * np.maximum(beside_large, in_box), 1 - doubtful * in_box

        scale = np.sqrt(STORED_PIXELS / grey.size)
        full = np.dstack([ink, signature, pen_known, signature_known]) * np.uint8(255)
        maps = np.asarray(cv2.resize(full, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
        chances = np.where(is_large, 40, area > 20)[1:]
        marks = np.random.default_rng(0).choice(middles[1:], 256, p=chances / chances.sum()) * scale
        x, y, across, down = (round(each * scale) for each in box or (0, 0, 0, 0))
        return cls(maps, (x, y, across, down) if box else None, marks)

    def crop(self, rng: np.random.Generator, shape: tuple[int, int], zoom: float) -> list[NDArray]:
        """Cut the four maps around the signature or around some other mark."""
        if self.signature and rng.random() < 0.35:
            middle = np.add(self.signature[:2], np.divide(self.signature[2:], 2))
        else:
            middle = self.marks[rng.integers(len(self.marks))]
        linear = linear_map(zoom, rng.normal(0, 1.5), rng.uniform(0.9, 1.1))
        place = np.array(shape[::-1]) * rng.uniform(0.25, 0.75, 2)
        warp = np.column_stack([linear, place - linear @ middle])
        return list(cv2.split(cv2.warpAffine(self.maps, warp, shape[::-1], borderValue=(0, 0, 255, 255))))
