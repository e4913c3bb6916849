"""Generated sheets with everything on them but handwriting: print, rules, boxes, stamps, guilloche and holes."""

from collections.abc import Callable

import cv2
import numpy as np

from models.training.cleaning.typeset import THIRD_SCRIPTS, typeset
from models.training.strokes import around, noise
from scanner.page import Raster

SIDE = 512
"""Pixels, at twice the size at which the sheet is used."""


def _blank() -> Raster:
    return np.zeros((SIDE, SIDE), np.uint8)


def _line(sheet: Raster, points: np.ndarray, thickness: int, closed: bool = False) -> None:
    cv2.polylines(sheet, [np.rint(points * 16).astype(np.int32)], closed, [255], thickness, cv2.LINE_AA, shift=4)


def _thickness(rng: np.random.Generator) -> int:
    return int(rng.choice([1, 1, 2, 2, 3, 3, 4, 6, 9]))


def print_block(rng: np.random.Generator) -> Raster:
    alphabet = rng.choice(
        ["latin", "capitals", "digits", "arabic", rng.choice(THIRD_SCRIPTS)], p=[0.4, 0.25, 0.12, 0.2, 0.03]
    )
    size = round(42 * around(rng, 0.95))
    block = typeset(
        rng, str(alphabet), size, (SIDE, SIDE), rng.uniform(1.1, 1.5) if rng.random() < 0.5 else rng.uniform(2, 5)
    )
    if rng.random() < 0.5:
        # Faxed or photocopied: coarse, ragged and one-bit.
        coarse = cv2.resize(
            block, None, fx=(f := max(rng.uniform(0.15, 0.7), 10 / size)), fy=f, interpolation=cv2.INTER_AREA
        )
        rough = (coarse + noise(rng, coarse.shape, 0.7) * rng.uniform(0, 30) > rng.uniform(50, 170)) * np.uint8(255)
        block = np.asarray(cv2.resize(rough if rng.random() < 0.7 else coarse, (SIDE, SIDE)), np.uint8)
    return np.roll(block * (np.arange(SIDE) < rng.uniform(0.4, 2) * SIDE), rng.integers(SIDE // 2), 1)


def signs(rng: np.random.Generator) -> Raster:
    """Currency signs and initials, which stand alone, without a line of print to give them away."""
    sheet = _blank()
    for _ in range(rng.integers(2, 7)):
        size = round(70 * around(rng, 0.8))
        sign = typeset(rng, str(rng.choice(["signs", "signs", "capitals", "digits"])), size, (size * 3 // 2, size), 2)
        y, x = rng.integers(SIDE - np.array(sign.shape))
        sheet[y : y + len(sign), x : x + size] |= sign
    return sheet


def code_lines(rng: np.random.Generator) -> Raster:
    """Square figures of thin and thick bars, like a cheque's magnetic line."""
    sheet, unit = _blank(), int(rng.integers(3, 10))
    for y in rng.integers(SIDE - 9 * unit, size=2):
        for x in range(rng.integers(SIDE // 3), SIDE, int(unit * rng.uniform(8, 11))):
            figure = np.zeros((9, 7), np.uint8)
            for row in (0, 4, 8):
                figure[row, : rng.choice([0, 5, 7, 7])] = 255
            for rows in (slice(5), slice(4, 9)):
                figure[rows, : rng.choice([0, 1, 1, 2])] = figure[rows, rng.choice([7, 6, 6, 5]) :] = 255
            sheet[y : y + 9 * unit, x : x + 7 * unit] = figure.repeat(unit, 0).repeat(unit, 1)[:, : SIDE - x]
    return np.asarray(cv2.medianBlur(sheet, unit | 1), np.uint8)


def emblem(rng: np.random.Generator) -> Raster:
    """A crest or logo: a symmetric figure of broad shapes or fine engraving."""
    field = noise(rng, (SIDE, SIDE), rng.choice([2, 6, 6, 20]))
    field = field + field[:, ::-1] * rng.choice([0, 1, 1])
    figure = field > rng.uniform(-0.5, 0.8) if rng.random() < 0.7 else abs(field) > rng.uniform(0.1, 0.5)
    inside = cv2.circle(_blank(), (SIDE // 2, SIDE // 2), int(rng.integers(30, 150)), [255], -1)
    return np.asarray(inside * figure, np.uint8)


def wood(rng: np.random.Generator) -> Raster:
    drift = noise(rng, (SIDE, SIDE), 20) * rng.uniform(0, 3) + noise(rng, (SIDE, SIDE), 2) * rng.uniform(0, 1)
    fibres = cv2.resize(noise(rng, (SIDE // rng.choice([1, 2]), int(rng.integers(6, 40))), 0.7), (SIDE, SIDE))
    y, x = np.indices((SIDE, SIDE), np.float32)
    grain = cv2.remap(fibres, x, y + drift, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return np.ascontiguousarray(
        np.rot90(np.clip(grain * 80 + rng.uniform(-40, 60), 0, 255), int(rng.integers(2))), np.uint8
    )


def rules(rng: np.random.Generator) -> Raster:
    sheet, pitch, thickness = _blank(), 85 * around(rng, 0.9), _thickness(rng)
    across = np.linspace(0, SIDE, 9)
    bend = rng.normal(0, 3) * np.sin(across / SIDE * np.pi) * (rng.random() < 0.3)
    for y in np.arange(rng.uniform(0, pitch), SIDE, pitch):
        _line(sheet, np.column_stack([across, y + bend]), thickness)
    if rng.random() < 0.2:
        period = rng.integers(6, 30)
        sheet *= np.arange(SIDE) % period < period * rng.uniform(0.3, 0.7)
    return np.maximum(sheet, sheet.T) if rng.random() < 0.45 else sheet


def boxes(rng: np.random.Generator) -> Raster:
    sheet, thickness = _blank(), _thickness(rng)
    for _ in range(rng.integers(1, 5)):
        x, y = rng.integers(-100, SIDE, 2)
        width, height, radius = rng.integers(60, 600), rng.integers(40, 200), rng.choice([0, 0, 12, 30])
        arcs = [
            cv2.ellipse2Poly((x + right * width, y + below * height), (radius, radius), 0, start, start + 90, 10)
            for right, below, start in ((1, 1, 0), (0, 1, 90), (0, 0, 180), (1, 0, 270))
        ]
        if rng.random() < 0.3:
            _line(sheet, np.array([[x, y], [x + width, y]]), thickness)
            continue
        _line(sheet, np.concatenate(arcs), thickness, closed=True)
        for cell in range(x, x + width, height) if rng.random() < 0.3 else ():
            _line(sheet, np.array([[cell, y], [cell, y + height]]), thickness)
    return sheet


def guilloche(rng: np.random.Generator) -> Raster:
    sheet, along = _blank(), np.linspace(0, 1, 160)
    waves, height, pitch, drift = rng.uniform(0.3, 7), rng.uniform(8, 120), rng.uniform(7, 30), rng.uniform(0, 0.6)
    for sign in (1, -1)[: rng.integers(1, 3)]:
        for index, y in enumerate(np.arange(-height, SIDE * rng.uniform(0.5, 1.6), pitch)):
            wave = y + sign * height * np.sin(2 * np.pi * waves * along + drift * index)
            _line(sheet, np.column_stack([along * SIDE, wave]), 1)
    return np.ascontiguousarray(np.rot90(sheet, int(rng.integers(4))))


def ornament(rng: np.random.Generator) -> Raster:
    """A small figure, repeated as in a border or a security pattern."""
    side = int(rng.integers(16, 70))
    tile = np.zeros((side, side), np.uint8)
    for _ in range(rng.integers(1, 4)):
        centre, axes = rng.integers(side, size=2), rng.integers(2, side // 2, 2)
        outline = cv2.ellipse2Poly(
            centre.tolist(), axes.tolist(), int(rng.integers(180)), 0, 360, int(rng.choice([15, 90]))
        )
        _line(tile, np.asarray(outline), int(rng.integers(1, 4)), closed=True)
    tile = np.maximum(tile, tile[::-1])
    sheet = np.tile(np.maximum(tile, tile[:, ::-1]), (SIDE // side + 1,) * 2)[:SIDE, :SIDE]
    band = abs(np.arange(SIDE) - rng.integers(SIDE)) < side * rng.choice([0.5, 1, 20])
    return sheet * (band if rng.random() < 0.5 else band[:, None])


def stamp(rng: np.random.Generator) -> Raster:
    radius = int(rng.integers(110, 230))
    legend = _blank()
    legend[20:110] = typeset(rng, "capitals", int(rng.integers(36, 60)), (90, SIDE), 3)
    legend[[8, 9, 10, 11, 12, 110, 111, 112]] = 255
    flags = cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS | cv2.INTER_LINEAR
    sheet = cv2.warpPolar(np.ascontiguousarray(legend[::-1].T), (SIDE, SIDE), (SIDE / 2, SIDE / 2), radius, flags)
    middle = typeset(rng, str(rng.choice(["capitals", "digits"])), radius // 4, (radius // 2 * 2, radius // 2 * 2), 1.3)
    part = slice(SIDE // 2 - radius // 2, SIDE // 2 + radius // 2)
    sheet[part, part] = middle
    turned = cv2.warpAffine(sheet, cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), rng.uniform(-40, 40), 1), (SIDE, SIDE))
    return (turned * np.clip(0.9 + 0.25 * noise(rng, (SIDE, SIDE), 6), 0, 1)).astype(np.uint8)


def solids(rng: np.random.Generator) -> Raster:
    """Punch holes, logos, bar codes and the dark edge of a scan."""
    sheet = _blank()
    for _ in range(rng.integers(1, 5)):
        x, y = (int(each) for each in rng.integers(SIDE, size=2))
        kind, size = rng.integers(5), int(rng.integers(14, 70))
        if kind == 0:
            cv2.circle(sheet, (x, y), size, [255], int(rng.choice([-1, -1, 3])), cv2.LINE_AA)
        elif kind == 1:
            corners = cv2.ellipse2Poly(
                (x, y), (size, size), int(rng.integers(90)), 0, 360, int(rng.choice([60, 90, 120]))
            )
            cv2.fillPoly(sheet, [np.asarray(corners)], [255], cv2.LINE_AA)
        elif kind == 2:
            code = cv2.resize(
                (rng.random((rng.choice([1, 20]), 24)) < 0.5) * np.uint8(255), (3 * size, 3 * size), interpolation=0
            )
            sheet[y : y + 3 * size, x : x + 3 * size] = code[: SIDE - y, : SIDE - x]
        elif kind == 3:
            sheet[y : y + size, : 2 * x] = 255 - print_block(rng)[: min(size, SIDE - y), : 2 * x]
        else:
            sheet[:, : size * 2] = 255
    return np.ascontiguousarray(np.rot90(sheet, int(rng.integers(4))))


def texture(rng: np.random.Generator) -> Raster:
    """Wood, cloth, dirt or whatever a photograph shows."""
    field = sum(noise(rng, (SIDE, SIDE), blur) * rng.random() ** 2 for blur in (0.7, 2, 6, 20))
    grain = cv2.resize(np.asarray(field)[: SIDE // rng.choice([1, 1, 8])], (SIDE, SIDE))
    cut = rng.uniform(-1, 3)
    return np.clip((grain / grain.std() - cut) * rng.choice([60, 150, 1000]), 0, 255).astype(np.uint8)


LAYERS: tuple[tuple[Callable[[np.random.Generator], Raster], float, float, float], ...] = (
    (print_block, 0.5, 0.4, 1.0),
    (signs, 0.2, 0.5, 1.0),
    (code_lines, 0.05, 0.5, 1.0),
    (emblem, 0.08, 0.3, 1.0),
    (wood, 0.07, 0.15, 0.8),
    (rules, 0.4, 0.1, 1.0),
    (boxes, 0.3, 0.3, 1.0),
    (guilloche, 0.14, 0.1, 0.8),
    (ornament, 0.1, 0.05, 0.8),
    (stamp, 0.08, 0.3, 0.9),
    (solids, 0.18, 0.1, 1.0),
    (texture, 0.1, 0.1, 1.0),
)
"""Each layer's chance of being on a sheet, and its least and greatest darkness."""


def background(rng: np.random.Generator) -> Raster:
    """The darkness of one sheet, `SIDE` / 2 pixels square."""
    light = np.ones((SIDE, SIDE), np.float32)
    for layer, chance, faintest, darkest in LAYERS:
        if rng.random() < chance:
            light *= 1 - layer(rng) * np.float32(min(rng.uniform(faintest, darkest * 1.2), darkest) / 255)
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), rng.normal(0, rng.choice([0.01, 0.01, 1.5, 1.5, 5, 12])), 1)
    turned = cv2.warpAffine((255 - 255 * light).astype(np.uint8), turn, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    return np.asarray(cv2.resize(turned, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
