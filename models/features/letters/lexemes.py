"""The table of lexemes, and what is measured on each (Bhardwaj, Singh, Srinivasan and Srihari)."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from models.features.letters.strokes import Cutout, Strokes
from models.reading.layout import Layout, hull_box
from models.scripts import ScriptName, orthography_of
from scanner.page import Box, Raster


@dataclass(frozen=True)
class Feature:
    name: str
    of: Callable[[Strokes], NDArray]
    yes_no: bool = False
    evidence: bool = True


@dataclass(frozen=True)
class Lexeme:
    text: str
    features: tuple[Feature, ...]


SIZE = (
    Feature("Height", lambda strokes: strokes.height),
    Feature("Width", lambda strokes: strokes.width),
    Feature("Height to width ratio", lambda strokes: strokes.height / strokes.width),
)
TOPS = (
    Feature("Vertical distance between tops", lambda strokes: strokes.top_step[1]),
    Feature("Horizontal distance between tops", lambda strokes: strokes.top_step[0]),
    Feature("Distance between tops", lambda strokes: np.linalg.norm(strokes.top_step, axis=0)),
    Feature("Angle between tops", lambda strokes: np.degrees(np.arctan2(*strokes.top_step[::-1]))),
    Feature("Connected", lambda strokes: strokes.connected, yes_no=True),
)
STROKE_WIDTH = Feature("Stroke width", lambda strokes: strokes.stroke_width, evidence=False)
FINAL_ANGLE = Feature("Final stroke angle", lambda strokes: strokes.final_angle)


def slant(letter: str, place: int) -> Feature:
    return Feature(f"Slant of {letter}", lambda strokes: strokes.slants[:, place])


def loop(letter: str, place: int) -> Feature:
    return Feature(f"Loop in {letter}", lambda strokes: strokes.loops[:, place], yes_no=True)


LEXEMES = (
    Lexeme("th", (*SIZE, *TOPS, STROKE_WIDTH, slant("t", 0), slant("h", 1), loop("t", 0), loop("h", 1))),
    Lexeme("he", (*SIZE, *TOPS, STROKE_WIDTH, slant("h", 0), slant("e", 1))),
    Lexeme("d", (*SIZE, STROKE_WIDTH, FINAL_ANGLE)),
    Lexeme("f", (*SIZE, STROKE_WIDTH, FINAL_ANGLE)),
)
MOST_FEATURES = max(len(lexeme.features) for lexeme in LEXEMES)
LENGTHS = np.array([len(lexeme.text) for lexeme in LEXEMES])


def find_lexemes(
    glyphs: NDArray, usable: NDArray[np.bool_], script: ScriptName
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The index in `LEXEMES` and the first glyph of each occurrence whose letters are all usable."""
    orthography = orthography_of(script)
    found = []
    for lexeme in LEXEMES:
        if lexeme.text not in orthography.lexemes:
            found.append(np.empty(0, np.intp))
            continue
        runs = np.arange(len(glyphs) - len(lexeme.text) + 1)[:, None] + np.arange(len(lexeme.text))
        spelt = glyphs["kind"][runs] == [orthography.letter_classes.index(letter) for letter in lexeme.text]
        in_one_word = glyphs["word"][runs[:, 0]] == glyphs["word"][runs[:, -1]]
        found.append(runs[(spelt & usable[runs]).all(1) & in_one_word, 0])
    return np.repeat(np.arange(len(LEXEMES)), [len(each) for each in found]), np.concatenate(found)


def cut_out(mask: Raster, layout: Layout, first: int, count: int = 1) -> tuple[Box, Cutout]:
    """Consecutive glyphs of a page, and the box that they were cut from."""
    x, y, width, height = box = hull_box(layout.glyphs["box"][first : first + count])
    area = np.s_[y : y + height, x : x + width]
    place = layout.owner[area].astype(np.intp) - first
    letter = (place * ((place > 0) & (place <= count))).astype(np.uint8)
    with_soft_edge = cv2.dilate(letter, np.ones((3, 3), np.uint8)) > 0
    return box, Cutout(mask[area] * (with_soft_edge & ((letter > 0) | (mask[area] <= 127))), letter)


def lexeme_values(strokes: Strokes, which: NDArray) -> NDArray[np.float32]:
    """A row for each cutout, with the features of its lexeme and then zeros."""
    values = np.zeros((len(which), MOST_FEATURES), np.float32)
    for number in np.unique(which):
        for column, feature in enumerate(LEXEMES[number].features):
            values[which == number, column] = feature.of(strokes)[which == number]
    return values
