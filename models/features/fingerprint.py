"""A page's strokes, kept only to recognise them again, with small pictures by which like ones are quickly found."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.geometry import Homography, shifting, stroke_length
from scanner.page import Box, Raster

MOST_SHAPES = 200
SHAPE_SIDE = 12
SMALLEST_SHAPE = 40
"""Inked pixels."""
WORD_SHAPE = (24, 8)
"""The width and height of a word's picture."""
WORD_REACH = 2.0
"""How far a word's picture reaches from its centroid, in standard deviations of its ink."""
FINER = 4
"""A word's picture is sampled this many times finer, and then averaged."""
UNIT = 255
"""The length of a picture, as a vector."""


def _normalised(pictures: Sequence[NDArray], size: int) -> NDArray[np.int8]:
    """A row for each picture, so that the product of two rows is their correlation times the square of `UNIT`."""
    centred = np.reshape(pictures, (-1, size)).astype(np.float32)
    centred -= centred.mean(1, keepdims=True)
    unit = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6)
    return np.clip(np.rint(unit * UNIT), -127, 127).astype(np.int8)


def correlations(shapes: NDArray[np.int8], others: NDArray[np.int8]) -> NDArray[np.float32]:
    """The correlation of each of some stored pictures with each of some others."""
    return shapes.astype(np.float32) @ others.astype(np.float32).T / UNIT**2


def _frame_of(word: Raster) -> Homography:
    """The affine map from the frame in which a word's ink is centred, level and of unit spread, to its pixels."""
    moments = cv2.moments(word, binaryImage=True)
    ink = max(moments["m00"], 1)
    covariance = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]) / ink
    frame = shifting(moments["m10"] / ink, moments["m01"] / ink)
    frame[:2, :2] = np.linalg.cholesky(covariance + np.eye(2))
    return frame


def _picture_of(word: Raster, frame: Homography) -> NDArray:
    size = np.array(WORD_SHAPE) * FINER
    to_word = frame @ np.diag([*(2 * WORD_REACH / size), 1]) @ shifting(*(1 - size) / 2)
    fine = cv2.warpAffine(word * 255, to_word[:2], size.tolist(), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return cv2.resize(fine, WORD_SHAPE, interpolation=cv2.INTER_AREA)


@dataclass(frozen=True, eq=False)
class Words:
    """A page's words, with a row for each. Their pictures are the same at any size and after a slight turn."""

    boxes: NDArray[np.int32]
    lengths: NDArray[np.float32]
    """The length of stroke, in pixels."""
    frames: NDArray[np.float32]
    """The 3 x 3 map from the frame of each word's picture to the page."""
    shapes: NDArray[np.int8]

    @classmethod
    def of(cls, binary: Raster, boxes: Sequence[Box]) -> "Words":
        lengths, frames, pictures = [], [], []
        for x, y, width, height in boxes:
            word = binary[y : y + height, x : x + width]
            frame = _frame_of(word)
            lengths.append(stroke_length(word))
            frames.append(shifting(x, y) @ frame)
            pictures.append(_picture_of(word, frame))
        return cls(
            np.array(boxes, np.int32).reshape(-1, 4),
            np.array(lengths, np.float32),
            np.array(frames, np.float32).reshape(-1, 3, 3),
            _normalised(pictures, WORD_SHAPE[0] * WORD_SHAPE[1]),
        )

    @property
    def centroids(self) -> NDArray[np.float32]:
        return self.frames[:, :2, 2]


@dataclass(frozen=True, eq=False)
class Fingerprint:
    packed: NDArray[np.uint8]
    """The binary image, deflated."""
    size: NDArray
    shapes: NDArray[np.int8]
    """A small picture of each of the larger connected strokes."""
    places: NDArray[np.float32]
    """Their x, y and radius."""
    words: Words

    @classmethod
    def of(cls, binary: Raster, word_boxes: Sequence[Box]) -> "Fingerprint":
        _, labels, stats, centres = cv2.connectedComponentsWithStats(binary)
        largest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:MOST_SHAPES]
        shapes, places = [], []
        for label in largest[stats[largest, cv2.CC_STAT_AREA] >= SMALLEST_SHAPE]:
            x, y, width, height = stats[label, :4]
            stroke = (labels[y : y + height, x : x + width] == label).astype(np.float32)
            shapes.append(cv2.resize(stroke, (SHAPE_SIDE, SHAPE_SIDE), interpolation=cv2.INTER_AREA).ravel())
            places.append((*centres[label], np.hypot(width, height)))
        return cls(
            np.frombuffer(zlib.compress(np.packbits(binary, axis=1).tobytes(), 1), np.uint8),
            np.array(binary.shape),
            _normalised(shapes, SHAPE_SIDE**2),
            np.array(places, np.float32).reshape(-1, 3),
            Words.of(binary, word_boxes),
        )

    @cached_property
    def _bits(self) -> Raster:
        return np.frombuffer(zlib.decompress(self.packed.tobytes()), np.uint8).reshape(self.size[0], -1)

    @cached_property
    def binary(self) -> Raster:
        return np.unpackbits(self._bits, axis=1)

    def window(self, box: Box) -> tuple[Raster, Homography]:
        """The part of the binary image that lies in a box, and the shift that takes its pixels to the page's."""
        left, top, right, bottom = (max(side, 0) for side in (*box[:2], box[0] + box[2], box[1] + box[3]))
        rows = np.unpackbits(self._bits[top:bottom, left // 8 : right // 8 + 1], axis=1)
        return rows[:, left % 8 : left % 8 + right - left], shifting(left, top)
