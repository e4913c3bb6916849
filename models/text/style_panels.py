"""The comparison chart's panels for style: the stroke shapes that weighed most, cut from both samples.

Each channel of the style descriptor answers to a shape of stroke, and the cosine of two styles is a sum over them.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.ink import move_box
from models.evidence.explanation import Exhibit, Panel, Row
from models.features import style
from models.features.letters.sample import PageReading
from models.features.writing import Writing
from models.text.letter_panels import Side

SHAPES = 4
"""So many shapes are shown for one writer, and so many against."""
FEATURE_NAMES = tuple(f"Shape {number + 1}" for number in range(SHAPES))
MOST_PAGES = 3
"""A side's pictures come from its first pages, since each page has to be described again."""
SIDE, ZOOM = 48, 2
"""A picture spans so many working pixels, about three letters, and is enlarged so many times."""
FRAME, RING, RING_RADIUS = (190, 190, 190), (230, 110, 0), 11


class _Occurrence(NamedTuple):
    """The cell of a page at which one shape is strongest."""

    strength: float
    sample: int
    reading: PageReading
    x: int
    y: int

    def exhibit(self) -> Exhibit:
        """Cut out the writing around the cell, and ring the cell itself."""
        ink = self.reading.ink
        around = np.pad(ink.mask, SIDE // 2)[self.y : self.y + SIDE, self.x : self.x + SIDE]
        large = cv2.resize(around, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)
        picture = np.asarray(cv2.cvtColor(255 - large, cv2.COLOR_GRAY2RGB), np.uint8)
        cv2.circle(picture, (SIDE * ZOOM // 2,) * 2, RING_RADIUS * ZOOM, RING, 1, cv2.LINE_AA)
        cv2.rectangle(picture, (0, 0), (SIDE * ZOOM - 1,) * 2, FRAME)
        box = move_box((self.x - SIDE // 2, self.y - SIDE // 2, SIDE, SIDE), ink.to_page)
        return Exhibit(picture, self.sample, self.reading.number, box)


def _occurrences(sample: int, reading: PageReading, channels: NDArray) -> Iterator[_Occurrence]:
    height, width = reading.ink.mask.shape
    for strengths in style.channel_maps(reading.ink.mask, channels):
        cell = np.array(np.unravel_index(strengths.argmax(), strengths.shape))
        y, x = np.minimum(cell * style.STRIDE + style.STRIDE // 2, (height - 1, width - 1)).tolist()
        yield _Occurrence(float(strengths.max()), sample, reading, x, y)


def _exhibits(side: Side, channels: NDArray) -> dict[int, Exhibit]:
    """Picture each channel's strongest occurrence on one side."""
    pages = ((sample, reading) for sample, readings in enumerate(side) for reading in readings)
    by_page = [_occurrences(sample, reading, channels) for sample, reading in islice(pages, MOST_PAGES)]
    return {
        channel: max(found, key=lambda each: each.strength).exhibit()
        for channel, *found in zip(channels.tolist(), *by_page, strict=True)
    }


def _rows(questioned: Writing, known: Writing, channels: Sequence[int]) -> tuple[Row, ...]:
    ours, theirs = (style.prevalence(each.pooled, each.script)[channels].tolist() for each in (questioned, known))
    named = zip(FEATURE_NAMES, ours, theirs, strict=False)
    return tuple(Row(name, one, other, abs(one - other), None) for name, one, other in named)


def panels(questioned: Writing, known: Writing, questioned_pages: Side, known_pages: Side) -> list[Panel]:
    """Give the shapes that did most to make the styles alike, and then those that did most to part them."""
    shares = style.channel_shares(questioned.pooled, known.pooled, questioned.script)
    order = np.argsort(-shares, kind="stable")
    in_favour, against = order[shares[order] > 0][:SHAPES], order[shares[order] < 0][::-1][:SHAPES]
    ours, theirs = (_exhibits(side, np.concatenate([in_favour, against])) for side in (questioned_pages, known_pages))
    return [
        Panel(
            source="style",
            text="",
            rows=_rows(questioned, known, channels),
            questioned=tuple(ours[channel] for channel in channels),
            known=tuple(theirs[channel] for channel in channels),
            in_favour=is_in_favour,
        )
        for channels, is_in_favour in ((in_favour.tolist(), True), (against.tolist(), False))
        if channels
    ]
