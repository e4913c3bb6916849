"""Generated marks that look like writing: type, type bent as if by hand, scribble and drawings."""

import cv2
import numpy as np
from numpy.typing import NDArray

from models.training.segmenter.patterns import texture
from models.training.strokes import OTHER_HEIGHT, Strokes, around, noise, pick, stroke_height
from models.training.typeset import typeset
from scanner.page import Raster

SHAPE = (384, 768)


def at_working_size(binary: Raster, height: float = OTHER_HEIGHT) -> Strokes:
    return Strokes.of(binary, height / stroke_height(binary))


def type_block(rng: np.random.Generator, alphabet: str) -> Strokes:
    return at_working_size((typeset(rng, alphabet, 64, SHAPE, rng.uniform(1.2, 2)) > 100).view(np.uint8))


def bent_type(rng: np.random.Generator, alphabet: str) -> Strokes:
    """Bend type as a hand would, to stand for the scripts of which there is no real handwriting."""
    block = typeset(rng, alphabet, 60, SHAPE, rng.uniform(1.3, 2))
    across, down = (
        noise(rng, SHAPE, 6) * rng.uniform(0.5, 2) + noise(rng, SHAPE, 20) * rng.uniform(2, 6) for _ in "xy"
    )
    y, x = np.indices(SHAPE, np.float32)
    return Strokes.of((cv2.remap(block, x + across, y + down, cv2.INTER_LINEAR) > 100).view(np.uint8), 0.6)


def _smooth(points: NDArray) -> NDArray:
    return cv2.resize(points, (2, 12 * len(points)), interpolation=cv2.INTER_CUBIC)


def _random_word(rng: np.random.Generator, swings: int, advance: float, back: float) -> NDArray:
    """Move the pen onwards through random points, some of them behind it."""
    across = np.arange(swings) * advance + rng.normal(0, back, swings)
    return np.column_stack([across, rng.uniform(-25, 25, swings)])


def _coiled_word(rng: np.random.Generator, swings: int, advance: float, back: float) -> NDArray:
    """Move the pen onwards in loops or zigzags of a wavering size."""
    phase = np.cumsum(rng.normal(np.pi / 2, 0.25, 2 * swings))
    reach = 20 * np.exp(rng.normal(0, rng.uniform(0.05, 0.4), 2 * swings))
    return np.column_stack([np.arange(2 * swings) * advance / 2 + back * np.cos(phase), reach * np.sin(phase)])


def scribble(rng: np.random.Generator) -> Strokes:
    """Set meaningless pen movements out in words and lines."""
    sheet = np.zeros(SHAPE, np.uint8)
    word, is_smooth = pick(rng, [_random_word, _random_word, _coiled_word]), rng.random() < 0.8
    advance, back, slant = 8 * around(rng, 0.7), rng.uniform(0, 14), rng.normal(0.1, 0.25)
    for baseline in np.arange(50, SHAPE[0] - 30, rng.uniform(60, 130)):
        left = rng.uniform(10, 40)
        while left < SHAPE[1]:
            points = word(rng, int(rng.integers(6, 30)), advance, back) @ np.array([[1, 0], [-slant, 1]])
            path = (_smooth(points) if is_smooth else points) + np.array([left, baseline])
            cv2.polylines(sheet, [path.astype(np.int32)], False, [1], 3)
            left = path[:, 0].max() + rng.uniform(20, 70)
    return Strokes.of(sheet, 0.6)


def drawing(rng: np.random.Generator) -> Strokes:
    """Draw outlines and hatching, or the specks and blots that noise and photographs leave."""
    sheet, kind = np.zeros(SHAPE, np.uint8), rng.integers(4)
    if kind == 0:
        sheet = (texture(rng)[: SHAPE[0]] > 60).view(np.uint8)
    elif kind == 1:
        sheet = (abs(noise(rng, SHAPE, int(rng.choice([6, 20]))) - rng.uniform(0, 1.5)) < 0.1).view(np.uint8)
    for _ in range(rng.integers(5, 16) if kind > 1 else 1):
        centre, reach, shape = rng.integers(SHAPE[::-1]), rng.uniform(30, 220), rng.integers(3)
        if shape == 0:
            axes = int(reach), int(reach * around(rng, 0.5))
            points: NDArray = np.asarray(cv2.ellipse2Poly(centre.tolist(), axes, 0, 0, 360, 8), np.int32)
        else:
            points = centre + rng.uniform(-reach, reach, (rng.integers(2, 9), 2))
            points = _smooth(points) if shape == 1 else points
        cv2.polylines(sheet, [points.astype(np.int32)], bool(rng.integers(2)), [1], 3)
    return Strokes.of(sheet, 0.66)
