"""Compose a piece of a sheet from corpus writing, clutter and real letters, with the labels of its ink."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.shading import darkness, full_contrast
from models.training.alphabets import Alphabet
from models.training.segmenter.canvas import draw_line
from models.training.segmenter.clutter import ACROSS_A_SIGNATURE, ANYWHERE, Clutter, Frequencies
from models.training.segmenter.combs import filled_combs
from models.training.segmenter.letters import Letter
from models.training.segmenter.scanning import continuous_tone, one_bit
from models.training.strokes import Strokes, around, linear_map, noise, one_field, pick
from scanner.page import Raster

CROP = (224, 224)
"""It is square, so that one batch can hold examples at every quarter turn."""
CLOSE_UP_ZOOM = 1.35
UNSIGNED_CLOSE_UPS = 0.12
"""This share of the close-ups show a place that was left unsigned, so that the network does not count on a pen."""
BLACK = (1.0, 1.0, 1.0)
PENS = np.array([BLACK] * 4 + [(0.9, 0.85, 0.35), (0.75, 0.8, 0.45), (1, 0.9, 0.6), (0.2, 0.9, 0.85), (0.9, 0.5, 0.7)])
"""These are how much red, green and blue light the usual inks take away: black, three blues, red and green."""


class Example(NamedTuple):
    """All of these maps run from 0 to 255."""

    dark: Raster
    """This is the network's input, in three colours."""
    pen: Raster
    signature: Raster
    other: Raster
    pen_known: Raster
    """The loss of `pen` and `other` counts only here, and that of `signature` only in `signature_known`."""
    signature_known: Raster


class _Sheet:
    """Inks are laid on one after another, and each takes away some of the light that the others have left."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.is_one_bit = rng.random() < 0.25
        in_colour = not self.is_one_bit and rng.random() < 0.6
        self.light = np.full((*CROP, 3) if in_colour else CROP, 255, np.uint8)
        self.other = np.zeros(CROP, np.uint8)

    def lay(self, ink: NDArray, absorption: NDArray) -> None:
        shares = absorption if self.light.ndim == 3 else [absorption @ (0.3, 0.59, 0.11)]
        taken = cv2.merge([cv2.convertScaleAbs(ink, alpha=float(share)) for share in shares])
        self.light = np.asarray(cv2.multiply(self.light, cv2.bitwise_not(taken), scale=1 / 255), np.uint8)

    def lay_other(self, ink: Raster, absorption: NDArray) -> None:
        self.lay(ink, absorption)
        self.other = np.maximum(self.other, cv2.convertScaleAbs(ink, alpha=min(2 * float(absorption.max()), 1)))


def _drawn(rng: np.random.Generator, strokes: Strokes, zoom: float, at: NDArray, stretch: float) -> Raster:
    own_pen = rng.random() < 0.45
    width = (strokes.width * around(rng, 0.25) if own_pen else 2.4 * around(rng, 0.65)) * zoom
    linear = linear_map(zoom, rng.normal(0, rng.choice([2, 2, 10])), around(rng, stretch))
    mask = strokes.draw(rng, CROP, linear, max(width, 1.25), at, redrawn=0.0 if own_pen else 1.0)
    return (mask * 255).astype(np.uint8)


def _signing_line(rng: np.random.Generator, signature: Raster, zoom: float) -> Raster:
    """Draw a line under or through a signature, often with the cross that shows where to sign."""
    x, y, width, height = cv2.boundingRect(signature)
    marks, level = np.zeros(CROP, np.uint8), y + height * rng.uniform(0.6, 1.1)
    arm = rng.uniform(5, 15) * zoom
    cross = np.array([x - arm - rng.uniform(3, 30) * zoom, level - arm - rng.uniform(1, 8)])
    if rng.random() < 0.8:
        ends = np.array([[cross[0] - rng.uniform(0, 60), level], [x + width + rng.uniform(0, 100), level]])
        draw_line(marks, ends, int(rng.choice([1, 1, 2])))
    if rng.random() < 0.6:
        thickness, wobble = int(rng.choice([1, 1, 2, 3])), rng.choice([0, 0.15]) * arm
        for slope in (1, -1):
            draw_line(marks, cross + np.outer([-arm, arm], [1, slope]) + rng.normal(0, wobble, (2, 2)), thickness)
    if rng.random() < 0.4:
        # A copier or a fax leaves a rule ragged and broken.
        grainy = cv2.GaussianBlur(marks, (3, 3), 0.7) * (1 + 0.35 * noise(rng, CROP, rng.choice([0.7, 2])))
        return np.clip(3 * (grainy - rng.uniform(30, 90)), 0, 255).astype(np.uint8)
    return marks


def _clutter_colour(rng: np.random.Generator, chance: float) -> NDArray:
    if rng.random() > chance:
        return np.array(BLACK)
    colour = pick(rng, PENS[4:]) * rng.uniform(0.6, 1, 3) if rng.random() < 0.6 else rng.uniform(0.05, 1, 3)
    return colour / colour.max()


@dataclass(frozen=True, eq=False)
class Composer:
    texts: list[list[Strokes]]
    """These are listed set by set, as are the signatures, and each set is drawn from equally often."""
    signatures: list[list[Strokes]]
    alphabets: list[Alphabet]
    letters: list[Letter]
    clutter: Clutter

    def _text(self, rng: np.random.Generator, zoom: float, as_field: bool) -> Raster:
        strokes = pick(rng, pick(rng, self.texts))
        mask = _drawn(rng, strokes, zoom, pick(rng, strokes.anchors) + rng.normal(0, 50, 2) / zoom, 0.15)
        return one_field(rng, mask, zoom) if as_field else mask

    def _signature(self, rng: np.random.Generator, zoom: float) -> Raster:
        strokes, zoom = pick(rng, pick(rng, self.signatures)), zoom * 1.15 * around(rng, 0.35)
        return _drawn(rng, strokes, zoom, strokes.centre + rng.normal(0, (60, 45)) / min(zoom, 1), 0.3)

    def _lay_clutter(self, rng: np.random.Generator, sheet: _Sheet, zoom: float, frequencies: Frequencies) -> None:
        for kind, layer in self.clutter.layers(rng, CROP, zoom * around(rng, 0.3), frequencies):
            opacity = min(rng.uniform(kind.darkness[0], kind.darkness[1] * 1.25), kind.darkness[1])
            sheet.lay_other(layer, _clutter_colour(rng, kind.coloured) * opacity)

    def _written_and_scanned(self, rng: np.random.Generator, sheet: _Sheet, written: Raster, zoom: float) -> Raster:
        """Write on the sheet in some ink, scan it, and give the network's input."""
        strength = rng.uniform(0.75, 1.2) if sheet.is_one_bit else rng.uniform(0.28, 1.3)
        flow = strength * (1 + noise(rng, CROP, rng.choice([0.7, 2, 6, 6])) * np.float32(rng.uniform(0, 0.3)))
        inked = (written * np.clip(flow, 0.15, 1)).astype(np.uint8)
        if rng.random() < 0.3:
            inked = np.asarray(cv2.GaussianBlur(inked, (5, 5), rng.uniform(0.4, 0.9)), np.uint8)
        ink_colour = np.array(BLACK) if sheet.is_one_bit else pick(rng, PENS)
        sheet.lay(inked, ink_colour)
        if rng.random() < 0.1:
            behind = cv2.GaussianBlur(self._text(rng, zoom, False)[:, ::-1], (0, 0), rng.uniform(0.8, 2) * zoom)
            sheet.lay(behind, ink_colour * rng.uniform(0.05, 0.3) * min(strength, 1))

        light = sheet.light
        dark = darkness(one_bit(rng, light, rng.uniform(130, 205)) if sheet.is_one_bit else continuous_tone(rng, light))
        # On a whole page the contrast may have been set by darker print elsewhere.
        dark = full_contrast(dark) if rng.random() < 0.65 else dark
        return dark if dark.ndim == 3 else np.asarray(cv2.merge([dark] * 3), np.uint8)

    def example(self, rng: np.random.Generator) -> Example:
        """Compose any part of any sheet."""
        zoom = around(rng, 0.15) if rng.random() < 0.4 else 0.8 * around(rng, 0.8)
        sheet = _Sheet(rng)
        pen, signature = np.zeros((2, *CROP), np.uint8)
        pen_known, signature_known = np.full((2, *CROP), 255, np.uint8)

        on_a_letter = bool(self.letters) and rng.random() < 0.22
        if on_a_letter:
            ink, signature, pen_known, signature_known = pick(rng, self.letters).crop(rng, CROP, max(zoom, 0.55))
            sheet.lay(ink, np.array(BLACK) * rng.uniform(0.8, 1))
            pen, sheet.other = signature, cv2.subtract(ink, signature)
        elif rng.random() < 0.8:
            self._lay_clutter(rng, sheet, zoom, ANYWHERE)

        written = np.zeros(CROP, np.uint8)
        choice = rng.random() * (2 if on_a_letter else 1)
        if choice < 0.38 and self.signatures and not signature.any():
            written = signature = self._signature(rng, zoom)
            if rng.random() < 0.35:
                sheet.lay_other(_signing_line(rng, signature, zoom), np.array(BLACK) * rng.uniform(0.6, 1))
        if 0.31 < choice < 0.8:
            text = self._text(rng, zoom, as_field=choice < 0.5 or on_a_letter)
            written = np.maximum(written, text)
        if 0.8 < choice < 0.91 and self.alphabets and not on_a_letter:
            written, boxes = filled_combs(rng, pick(rng, self.alphabets), CROP, max(zoom, 0.55))
            sheet.lay_other(boxes, _clutter_colour(rng, 0.4) * rng.uniform(0.3, 1))
        dark = self._written_and_scanned(rng, sheet, written, zoom)
        return Example(dark, np.maximum(pen, written), signature, sheet.other, pen_known, signature_known)

    def close_up(self, rng: np.random.Generator) -> Example:
        """Compose a signature at the size at which it is extracted, where every stray stroke moves an answer."""
        zoom, sheet = 1.15 * around(rng, 0.25), _Sheet(rng)
        strokes, size = pick(rng, pick(rng, self.signatures)), CLOSE_UP_ZOOM * around(rng, 0.3)
        at = (strokes.centre + pick(rng, strokes.anchors)) / 2
        on_a_line = rng.random() < 0.4
        if on_a_line:
            at[0] = strokes.anchors[:, 0].min() + rng.uniform(0, 70)
        signature = _drawn(rng, strokes, size, at, 0.2)
        if on_a_line:
            sheet.lay_other(_signing_line(rng, signature, zoom), np.array(BLACK) * rng.uniform(0.6, 1))
        if rng.random() < UNSIGNED_CLOSE_UPS:
            signature = np.zeros_like(signature)
        pen, (pen_known, signature_known) = signature, np.full((2, *CROP), 255, np.uint8)
        if self.letters and rng.random() < 0.2:
            ink, signed, pen_known, signature_known = pick(rng, self.letters).crop(rng, CROP, zoom)
            sheet.lay(signed, np.array(BLACK))
            sheet.lay_other(np.asarray(cv2.subtract(ink, signed), np.uint8), np.array(BLACK))
            pen = np.maximum(signature, signed)
        elif rng.random() < (0.4 if on_a_line else 0.85):
            self._lay_clutter(rng, sheet, zoom, ACROSS_A_SIGNATURE)
        dark = self._written_and_scanned(rng, sheet, signature, zoom)
        return Example(dark, pen, pen, sheet.other, pen_known, signature_known)
