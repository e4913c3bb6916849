"""Pages in a specimen hand whose words, and where each lies, are known."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from models.cleaning.ink import Ink
from models.edits import PageEdits
from models.features.letters import measure
from models.features.letters.sample import PageReading
from models.reading.layout import read
from scanner.specimens.alphabets import SENTENCES
from scanner.specimens.hand import hand_of, seeded

SCALE = 1.4
"""Pixels to a unit of the specimen alphabets, which is about the working size."""
MARGIN = 50


@dataclass(frozen=True)
class Written:
    ink: Ink
    lines: tuple[str, ...]
    masks: list[list[np.ndarray]]
    """Each word of each line alone on the page."""

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def boxes(self):
        return [cv2.boundingRect((mask > 127).view(np.uint8)) for line in self.masks for mask in line]

    def boxes_of(self, word):
        return [box for box, text in zip(self.boxes, self.text.split(), strict=True) if text == word]


def ink_of(mask, script="latin"):
    return Ink(mask, np.eye(3), np.eye(3), script, 0.0, 0.0, False, 0.0, 0.0)


def drawn(strokes, shape, pen=2):
    """Paths of x and y as a mask. They are drawn large because OpenCV's lines are whole pixels wide."""
    paths = [np.rint((np.asarray(stroke, float) + 0.5) * 4).astype(np.int32) for stroke in strokes]
    mask, points = np.zeros(shape, np.uint8), np.vstack(paths) // 4
    (x, y), (right, bottom) = np.maximum(points.min(0) - 8, 0), np.maximum(points.max(0) + 8, 1)
    area = mask[y:bottom, x:right]
    if area.size:
        fine = np.zeros(np.multiply(area.shape, 4), np.uint8)
        cv2.polylines(fine, [path - np.int32([4 * x, 4 * y]) for path in paths], False, 255, round(4 * pen) - 1)
        area[:] = cv2.resize(fine, area.shape[::-1], interpolation=cv2.INTER_AREA)
    return mask


@cache
def write(script, writer=1, sheet=0, count=4, pitch=64, climbs=(0,)):
    hand, chance = hand_of(writer, script), seeded(writer, sheet)
    lines = tuple(np.roll(SENTENCES[script], -count * sheet)[:count].tolist())
    shape = (2 * MARGIN + count * pitch, 1100)
    masks = []
    for number, line in enumerate(lines):
        x, climb = 0.0, climbs[number % len(climbs)]
        masks.append([])
        for word in line.split():
            strokes = [stroke * SCALE + [x, 0] for stroke in hand.word(word, chance)]
            x = max(stroke[:, 0].max() for stroke in strokes) + 16 * SCALE
            placed = [stroke @ [[1, -climb], [0, -1]] + [MARGIN, MARGIN + (number + 0.5) * pitch] for stroke in strokes]
            mask = drawn(placed, shape)
            masks[-1].append(mask[:, ::-1] if script == "arabic" else mask)
    return Written(ink_of(np.max([mask for line in masks for mask in line], 0), script), lines, masks)


def reading_of(ink, number=0, **edits):
    layout = read(ink, PageEdits(**edits))
    return PageReading(number, ink, layout, measure(ink, layout, PageEdits(**edits)))
