"""Generated specimen sheets: text and signatures by imaginary writers, for trying the appliance without real ones."""

import itertools
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from scanner.page import Page, Raster
from scanner.specimens.alphabets import SENTENCES
from scanner.specimens.hand import SMALL_LETTER, Hand, Script, Stroke, curve, hand_of, seeded

DPI = 300
PIXELS_PER_MM = DPI / 25.4
SHEET_MM = {"text": (210, 148), "signature": (120, 60)}
MARGIN_MM = 16
FIRST_BASELINE_MM = 22
LINE_PITCH = 5.0
"""In heights of a small letter."""
PAPER = 252
CAPTION = "SYNTHETIC SPECIMEN"
CAPTION_GREY = 238
"""Legible on a screen, yet far too pale to pass for ink."""
FORGER = 1000
"""Added to a writer's number to give the hand that imitates them."""


@dataclass(frozen=True)
class Specimen:
    writer: int
    script: Script = "latin"
    kind: Literal["text", "signature"] = "text"
    sheet: int = 0
    """Sheets of one writer differ in their words, their pen and the natural variation of the hand."""
    forged: bool = False
    """For signatures: another person's imitation of this writer's."""
    lines: int | None = None
    """For text: a slip with this many lines, instead of a full sheet."""


def draw(specimen: Specimen) -> Page:
    chance = seeded(specimen.writer, specimen.script, specimen.kind, specimen.sheet, specimen.forged)
    hand = hand_of(specimen.writer, specimen.script)
    width, height = SHEET_MM[specimen.kind]
    if specimen.kind == "text" and specimen.lines:
        height = round(MARGIN_MM + FIRST_BASELINE_MM + (specimen.lines - 0.8) * LINE_PITCH * hand.size_mm)
    strokes = _text(hand, height, chance) if specimen.kind == "text" else _signature(hand, specimen.forged, chance)
    if specimen.script == "arabic":
        strokes = [stroke * [-1, 1] + [width, 0] for stroke in strokes]
    return Page(_inked(strokes, width, height, chance), DPI, synthetic=True)


def _text(hand: Hand, height: int, chance: np.random.Generator) -> list[Stroke]:
    """In millimetres from the corner at which writing starts."""
    width, _ = SHEET_MM["text"]
    unit = hand.size_mm / SMALL_LETTER * chance.normal(1, 0.02)
    words = itertools.cycle(" ".join(chance.permutation(SENTENCES[hand.script])).split())
    strokes = []
    word = hand.word(next(words), chance)
    for baseline in np.arange(FIRST_BASELINE_MM, height - MARGIN_MM, LINE_PITCH * hand.size_mm):
        x = MARGIN_MM + chance.normal(0, 1)
        climb = chance.normal(0, 0.007)
        while x + (length := unit * max(stroke[:, 0].max() for stroke in word)) < width - MARGIN_MM:
            lean = np.array([[unit, unit * chance.normal(climb, 0.015)], [0, -unit * chance.normal(1, 0.05)]])
            start = [x, baseline + climb * x + chance.normal(0, 0.25)]
            strokes += [stroke @ lean + start for stroke in word]
            x += length + unit * hand.word_gap * chance.uniform(0.75, 1.25)
            word = hand.word(next(words), chance)
    return strokes


def _signature(hand: Hand, forged: bool, chance: np.random.Generator) -> list[Stroke]:
    """A rehearsed movement: one lasting shape, bent a little each time. A forger bends it more, and draws it slowly."""
    habit = seeded(hand.writer, hand.script, "signature")
    names = [word for word in " ".join(SENTENCES[hand.script]).split() if len(word) >= 5]
    strokes: list[Stroke] = []
    x = 0.0
    # A forger copies the slant and the proportions, but forms the letters in their own way.
    former = replace(hand, writer=hand.writer + FORGER) if forged else hand
    for name in habit.choice(names, 2, replace=False):
        word = former.word(str(name), seeded(hand.writer, name))
        # A tall first letter, dwindling along the name.
        swell = habit.uniform(1.0, 1.8)
        strokes += [np.column_stack([x + s[:, 0], s[:, 1] * (0.9 + swell * np.exp(-s[:, 0] / 14))]) for s in word]
        x = max(stroke[:, 0].max() for stroke in strokes) + 5
    flourish = np.array([[0.95, 4], [1.05, 14], [1.05, -4], [0.5, -12], [0.05, -10], [0.3, -5], [0.9, -16]]) * [x, 1]
    flourish += habit.normal(0, 4, flourish.shape)
    strokes.append(curve(np.column_stack([flourish, np.zeros(len(flourish))]), 0.55))
    bends = [(chance, 1.3, 70), (chance, 0.5, 18)]
    if forged:
        bends += [(seeded(hand.writer + FORGER), 2.8, 70), (seeded(hand.writer + FORGER, 1), 0.8, 20), (chance, 0.2, 5)]
    for source, depth, wavelength in bends:
        waves, phases = source.normal(0, 2 * np.pi / wavelength, (2, 6)), source.uniform(0, 2 * np.pi, 6)
        pull = source.normal(0, depth / np.sqrt(3), (6, 2))
        strokes = [stroke + np.sin(stroke @ waves + phases) @ pull for stroke in strokes]
    strokes = [stroke + chance.normal(0, 0.5, 2) for stroke in strokes]
    unit = habit.uniform(52, 68) / x * chance.normal(1, 0.04)
    climb = habit.uniform(-0.15, 0.02) + chance.normal(0, 0.02)
    lean = unit * np.array([[1, climb], [chance.normal(0.2 * forged, 0.04), -chance.normal(1, 0.05)]])
    return [(stroke - [x / 2, 5]) @ lean + np.divide(SHEET_MM["signature"], 2) for stroke in strokes]


def _inked(strokes: list[Stroke], width_mm: int, height_mm: int, chance: np.random.Generator) -> Raster:
    width, height = round(width_mm * PIXELS_PER_MM), round(height_mm * PIXELS_PER_MM)
    # Drawn at twice the size, because OpenCV's lines are whole pixels wide.
    fine = np.zeros((2 * height, 2 * width), np.uint8)
    nib = int(chance.integers(6, 9))
    paths = [np.rint(stroke * 2 * PIXELS_PER_MM * 16).astype(np.int32) for stroke in strokes]
    cv2.polylines(fine, paths, False, 255, nib - 2, shift=4)
    # The pen is pressed harder between its landing and its lifting.
    cv2.polylines(fine, [path[2:-3] if len(path) > 10 else path for path in paths], False, 255, nib, shift=4)
    cover = cv2.GaussianBlur(cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA), (0, 0), 0.7)
    pressure = cv2.resize(
        chance.integers(165, 236, (height // 6, width // 6), np.uint8),
        (width, height),
        interpolation=cv2.INTER_LINEAR_EXACT,
    )
    paper = np.full((height, width), PAPER, np.uint8)
    cv2.putText(paper, CAPTION, (60, height - 40), cv2.FONT_HERSHEY_SIMPLEX, 1.6, CAPTION_GREY, 4, cv2.LINE_AA)
    return np.asarray(cv2.subtract(paper, cv2.multiply(cover, pressure, scale=1 / 255)), np.uint8)
