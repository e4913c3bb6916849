"""An imaginary writer: lasting habits, and the variation from one letter to the next."""

import zlib
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scanner.specimens.alphabets import ARABIC, ARABIC_SHAPES, LATIN, NEVER_JOINED_ON

Script = Literal["latin", "arabic"]
Stroke: TypeAlias = NDArray[np.float64]
"""Points along the pen's path, in the units of the alphabets."""

SMALL_LETTER = 10
STEPS = 7
"""Straight pieces in which the curve between two points is drawn."""


def seeded(*keys: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(keys).encode()))


@dataclass(frozen=True)
class Hand:
    writer: int
    script: Script
    slant: float
    width: float
    reach: float
    """Of ascenders and descenders."""
    roundness: float
    tilt: float
    """How far strokes climb within a letter."""
    joining: float
    letter_gap: float
    word_gap: float
    size_mm: float
    """The height of a small letter."""
    looseness: float
    """How far a point strays from the writer's habit each time."""

    def word(self, text: str, chance: np.random.Generator) -> list[Stroke]:
        """The strokes of a word that starts at x = 0."""
        runs: list[list[NDArray]] = []
        marks: list[NDArray] = []
        x = 0.0
        letters = self._latin(text, chance) if self.script == "latin" else self._arabic(text)
        joined = False
        for path, dots, joins_on in letters:
            body, *extras = self._letter(path, joined, joins_on, chance)
            extras += self._dots(body, dots, chance)
            offset = [x - body[:, 0].min(), chance.normal(0, 0.35), 0]
            marks += [extra + offset for extra in extras]
            if not joined:
                runs.append([])
            runs[-1].append(body + offset)
            x += np.ptp(body[:, 0]) + self.letter_gap * chance.uniform(0.6, 1.4) * (0.4 if joins_on else 1)
            joined = joins_on
        shear = np.array([[1, 0], [self.slant + chance.normal(0, 0.035), 1]])
        return [curve(points, self.roundness) @ shear for points in [*map(np.concatenate, runs), *marks]]

    def _latin(self, text: str, chance: np.random.Generator) -> list[tuple[str, int, bool]]:
        letters = []
        for place, letter in enumerate(text, 1):
            habit = seeded(self.writer, letter)
            path = LATIN[letter][habit.integers(len(LATIN[letter]))]
            joins_on = place < len(text) and habit.random() + chance.normal(0, 0.12) < self.joining
            letters.append((path, 0, joins_on))
        return letters

    def _arabic(self, text: str) -> list[tuple[str, int, bool]]:
        shapes = [ARABIC[letter] for letter in text.replace("لا", "ﻻ").replace("لأ", "ﻻ")]
        letters = []
        joined = False
        for place, (shape, dots) in enumerate(shapes, 1):
            last = place == len(shapes)
            joins_on = not last and shape not in NEVER_JOINED_ON
            letters.append((ARABIC_SHAPES[shape][2 * last + joined], dots, joins_on))
            joined = joins_on
        return letters

    def _letter(self, path: str, joined: bool, joins_on: bool, chance: np.random.Generator) -> list[NDArray]:
        """Each stroke as rows of x, y and whether the pen turns sharply there."""
        habit = seeded(self.writer, path)
        warp = np.eye(2) + habit.normal(0, 0.09, (2, 2)) + chance.normal(0, 0.05 * self.looseness / 0.4, (2, 2))
        strokes = []
        for part in path.split("/"):
            tokens = part.split()
            points = np.array([token.rstrip("!<>").split(",") for token in tokens], float)
            points += habit.normal(0, 0.65, points.shape) + chance.normal(0, self.looseness, points.shape)
            body = points[:, 1].clip(0, SMALL_LETTER)
            points[:, 1] = body + (points[:, 1] - body) * self.reach + self.tilt * (points[:, 0] - 4)
            kept = [(joined or "<" not in token) and (joins_on or ">" not in token) for token in tokens]
            sharp = ["!" in token for token in tokens]
            strokes.append(np.column_stack([points @ warp * [self.width, 1], sharp])[kept])
        if joined and self.script == "latin":
            strokes[0][0, 2] = strokes[0][0, 1] > 0.8 * SMALL_LETTER
        return strokes

    def _dots(self, body: NDArray, dots: int, chance: np.random.Generator) -> list[NDArray]:
        """Some writers run two dots into a dash, and three into a roof."""
        if not dots:
            return []
        habit = seeded(self.writer, "dots")
        away = habit.uniform(3, 5.5)
        centre = [body[:, 0].mean(), body[:, 1].max() + away if dots > 0 else body[:, 1].min() - away, 0]
        places = np.array([[-1.8, 0, 0], [0, 2.8, 1], [1.8, 0, 0]])[[[0], [0, 2], [0, 1, 2]][abs(dots) - 1]]
        places[:, :2] += chance.normal(0, self.looseness, (len(places), 2))
        if len(places) > 1 and habit.random() < 0.6:
            return [centre + places * [1.4, 1, 1]]
        tick = [*habit.normal(0, 0.6, 2), 0]
        return [np.array([centre + place, centre + place + tick]) for place in places]


def hand_of(writer: int, script: Script) -> Hand:
    # Stepping by irrational fractions keeps writers with neighbouring numbers far apart in every habit.
    spread = (0.5 + writer * np.sqrt([2, 3, 6, 7, 11, 13, 19, 21, 29, 31])) % 1
    latin = script == "latin"
    ranges = [
        (-0.2, 0.6) if latin else (-0.35, 0.25),
        (0.8, 1.35),
        (0.7, 1.3),
        (0.3, 0.62),
        (-0.08, 0.16),
        (0.15, 1.1),
        (2.0, 4.0),
        (11, 19),
        (2.1, 3.0),
        (0.3, 0.5),
    ]
    return Hand(writer, script, *(low + (high - low) * part for (low, high), part in zip(ranges, spread, strict=True)))


def curve(points: NDArray, roundness: float) -> Stroke:
    """A cardinal spline through rows of x, y and whether the pen stops to turn."""
    places = points[:, :2]
    speed = np.gradient(places, axis=0) * 2 * roundness * (1 - points[:, 2:])
    t = np.linspace(0, 1, STEPS, endpoint=False)[:, None, None]
    ease = t * t * (3 - 2 * t)
    pieces = (1 - ease) * places[:-1] + ease * places[1:] + t * (1 - t) * ((1 - t) * speed[:-1] - t * speed[1:])
    return np.vstack([pieces.swapaxes(0, 1).reshape(-1, 2), places[-1:]])
