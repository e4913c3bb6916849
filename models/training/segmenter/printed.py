"""Layers of type and line work: text, logos, rules, grids, boxes, codes and stamps. Each is an ink mask."""

import cv2
import numpy as np

from models.training.segmenter.canvas import SIDE, any_way_up, blank, draw_line, line_thickness, paste, turned
from models.training.strokes import around, noise, pick
from models.training.typeset import THIRD_SCRIPTS, typeset
from scanner.page import Raster


def _worn(rng: np.random.Generator, block: Raster, size: int) -> Raster:
    """Give some of the type the ragged, broken or swollen look of a fax or an old photocopy."""
    if rng.random() < 0.6:
        return block
    shrink = min(max(rng.uniform(0.2, 0.8), 12 / size), 1)
    coarse = cv2.resize(block, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    grainy = cv2.GaussianBlur(coarse, (0, 0), 0.6) + noise(rng, coarse.shape, 0.7) * rng.uniform(0, 30)
    return np.asarray(cv2.resize((grainy > rng.uniform(45, 150)) * np.uint8(255), block.shape[::-1]), np.uint8)


def _any_alphabet(rng: np.random.Generator) -> str:
    alphabets = ["latin", "capitals", "digits", "arabic", "devanagari", pick(rng, THIRD_SCRIPTS)]
    return str(rng.choice(alphabets, p=[0.38, 0.25, 0.13, 0.14, 0.06, 0.04]))


def paragraphs(rng: np.random.Generator) -> Raster:
    size = round(40 * around(rng, 0.8))
    leading = rng.uniform(1.1, 1.5) if rng.random() < 0.5 else rng.uniform(2, 5)
    block = _worn(rng, typeset(rng, _any_alphabet(rng), size, (SIDE, SIDE), leading), size)
    return np.roll(block * (np.arange(SIDE) < rng.uniform(0.4, 2) * SIDE), rng.integers(SIDE // 2), 1)


def _scattered_phrases(rng: np.random.Generator, alphabets: list[str], usual_size: int) -> Raster:
    canvas = blank()
    for alphabet in alphabets:
        size = round(usual_size * around(rng, 0.8))
        width = min(size * int(rng.integers(2, 14)), SIDE)
        phrase = _worn(rng, typeset(rng, alphabet, size, (size * 8 // 5, width), 2), size)
        paste(canvas, phrase, int(rng.integers(SIDE - width + 1)), int(rng.integers(SIDE - size)))
    return canvas


def captions(rng: np.random.Generator) -> Raster:
    """Draw the short labels and headings of a form, which have no paragraph around them to give them away."""
    return _scattered_phrases(rng, [_any_alphabet(rng) for _ in range(rng.integers(3, 9))], 48)


def typewriting(rng: np.random.Generator) -> Raster:
    """Draw the close of an old letter: short underlined lines, whose letters have swollen together or broken up."""
    canvas, size = blank(), round(42 * around(rng, 0.35))
    for top in np.cumsum(rng.choice([1.2, 1.2, 2.5, 5], 6) * size).astype(int) % (SIDE - size):
        width, left = int(rng.integers(5 * size, SIDE)), int(rng.integers(SIDE // 2))
        paste(
            canvas, typeset(rng, pick(rng, ["latin", "latin", "capitals"]), size, (size * 8 // 5, width), 2), left, top
        )
        if rng.random() < 0.25:
            level = top + size * rng.choice([0, 1.1])
            draw_line(canvas, np.array([[left, level], [left + width, level]]), int(rng.integers(2, 5)))
    grainy = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.8, 2)) + noise(rng, canvas.shape, 0.7) * rng.uniform(3, 14)
    return (grainy * (1 + 0.15 * noise(rng, canvas.shape, 6)) > rng.uniform(55, 160)) * np.uint8(255)


def slogans(rng: np.random.Generator) -> Raster:
    """Draw phrases in script type, as on letterheads and cheques."""
    return _scattered_phrases(rng, ["script type"] * int(rng.integers(2, 5)), 85)


def signs(rng: np.random.Generator) -> Raster:
    """Draw currency signs, initials and figures that stand alone."""
    canvas = blank()
    for _ in range(rng.integers(4, 12)):
        size = round(70 * around(rng, 0.8))
        sign = typeset(rng, pick(rng, ["signs", "signs", "capitals", "digits"]), size, (size * 3 // 2, size), 2)
        paste(canvas, sign, *rng.integers(SIDE - size, size=2))
    return canvas


def magnetic_line(rng: np.random.Generator) -> Raster:
    """Draw square figures of thin and thick bars, like those along the foot of a cheque."""
    canvas, unit = blank(), int(rng.integers(3, 9))
    for y in rng.integers(SIDE - 9 * unit, size=3):
        for x in range(rng.integers(SIDE // 3), SIDE, int(unit * rng.uniform(8, 11))):
            figure = np.zeros((9, 7), np.uint8)
            for row in (0, 4, 8):
                figure[row, : rng.choice([0, 5, 7, 7])] = 255
            for rows in (slice(5), slice(4, 9)):
                figure[rows, : rng.choice([0, 1, 1, 2])] = figure[rows, rng.choice([7, 6, 6, 5]) :] = 255
            paste(canvas, figure.repeat(unit, 0).repeat(unit, 1), x, y)
    return np.asarray(cv2.medianBlur(canvas, unit | 1), np.uint8)


def barcodes(rng: np.random.Generator) -> Raster:
    canvas = blank()
    for _ in range(rng.integers(1, 3)):
        module = int(rng.integers(3, 12))
        if rng.random() < 0.7:
            bars = (rng.random((1, int(rng.integers(40, 200)))) < 0.55).repeat(rng.integers(40, 200), 0)
        else:
            bars = (rng.random((25, 25)) < 0.5).repeat(module, 0)
        paste(canvas, bars.repeat(module, 1) * np.uint8(255), *rng.integers(SIDE * 2 // 3, size=2))
    return any_way_up(rng, canvas)


def logos(rng: np.random.Generator) -> Raster:
    """Draw crests of broad shapes or fine engraving, swashes, and light lettering on a dark ground."""
    canvas = blank()
    for _ in range(rng.integers(2, 5)):
        radius, kind = int(rng.integers(30, 150)), rng.integers(4)
        figure = np.zeros((2 * radius, 2 * radius), np.uint8)
        if kind < 2:
            field = noise(rng, figure.shape, int(rng.choice([2, 6, 6, 20])))
            field = field + field[:, ::-1] * rng.choice([0, 1, 1])
            shapes = field > rng.uniform(-0.5, 0.8) if kind else abs(field) > rng.uniform(0.1, 0.5)
            figure = cv2.circle(figure, (radius, radius), radius, [255], -1) * shapes
        elif kind == 2:
            for colour, shift in ((255, (0, 0)), (0, rng.integers(-15, 16, 2))):
                centre = (radius + int(shift[0]), radius + int(shift[1]))
                cv2.ellipse(figure, centre, (radius - 4, radius // 2), 25, 0, 360, [colour], -1, cv2.LINE_AA)
        else:
            figure = 255 - typeset(rng, "capitals", radius // 2, (radius * 3 // 4, 3 * radius), 2)
        paste(canvas, figure, *rng.integers(SIDE - radius, size=2))
    return canvas


def emblems(rng: np.random.Generator) -> Raster:
    """Draw pictograms, and the nested outlines of regular figures."""
    canvas = blank()
    for _ in range(rng.integers(4, 9)):
        size, (x, y) = round(110 * around(rng, 0.7)), rng.integers(SIDE - 100, size=2)
        if rng.random() < 0.6:
            paste(canvas, typeset(rng, "pictograms", size, (size * 3 // 2, size), 2), x, y)
            continue
        corners, thickness = rng.choice([3, 4, 5, 6, 8, 60]), line_thickness(rng) + 1
        angles = (np.arange(corners) + rng.choice([0, 0.25, 0.5])) * 2 * np.pi / corners
        figure = np.column_stack([np.cos(angles), np.sin(angles) * rng.choice([1, 1, 0.5])]) * size / 2
        for scale in (1, rng.uniform(0.5, 0.85))[: rng.integers(1, 3)]:
            draw_line(canvas, figure * scale + (x, y), thickness, closed=True)
    return canvas


def _level_lines(rng: np.random.Generator, pitch: float, thickness: int) -> Raster:
    canvas, across = blank(), np.linspace(0, SIDE, 9)
    bend = rng.normal(0, 3) * np.sin(across / SIDE * np.pi) * (rng.random() < 0.3)
    for y in np.arange(rng.uniform(0, pitch), SIDE, pitch):
        draw_line(canvas, np.column_stack([across, y + bend]), thickness)
    if rng.random() < 0.25:
        period = rng.integers(6, 30)
        canvas *= np.arange(SIDE) % period < period * rng.uniform(0.3, 0.7)
    return canvas


def rules(rng: np.random.Generator) -> Raster:
    return _level_lines(rng, 105 * around(rng, 0.9), line_thickness(rng))


def grid(rng: np.random.Generator) -> Raster:
    """Draw squared, dotted or slanted practice paper."""
    lines = _level_lines(rng, 55 * around(rng, 0.9), int(rng.choice([1, 1, 2, 2, 3, 4])))
    kind = rng.random()
    if kind < 0.15:
        return np.asarray(cv2.dilate(np.minimum(lines, lines.T), np.ones((3, 3), np.uint8)), np.uint8)
    return np.maximum(lines, turned(lines, rng.uniform(55, 80)) if kind < 0.25 else lines.T)


def boxes(rng: np.random.Generator) -> Raster:
    """Draw the fields of a form: lines to write on, frames with square or round corners, and combs."""
    canvas, thickness = blank(), line_thickness(rng)
    for _ in range(rng.integers(3, 9)):
        x, y = rng.integers(-100, SIDE, 2)
        width, height, radius = rng.integers(40, 800), rng.integers(40, 160), rng.choice([0, 0, 0, 12, 30])
        if rng.random() < 0.3:
            draw_line(canvas, np.array([[x, y], [x + width, y]]), thickness)
            continue
        arcs = [
            cv2.ellipse2Poly(
                (int(x + right * width), int(y + below * height)), (int(radius),) * 2, 0, start, start + 90, 10
            )
            for right, below, start in ((1, 1, 0), (0, 1, 90), (0, 0, 180), (1, 0, 270))
        ]
        draw_line(canvas, np.concatenate(arcs), thickness, closed=True)
        tooth = height * rng.choice([1, 1, 0.3])
        for cell in range(x, x + width, int(height * rng.uniform(0.6, 1))) if rng.random() < 0.5 else ():
            draw_line(canvas, np.array([[cell, y + height - tooth], [cell, y + height]]), thickness)
    return canvas


def _stamped(rng: np.random.Generator, die: Raster) -> Raster:
    """Press a die askew, unevenly inked and a little smeared."""
    inking = rng.uniform(0.75, 1.4) + rng.uniform(0, 0.3) * noise(rng, die.shape, rng.choice([0.7, 2, 6, 20]))
    smeared = cv2.GaussianBlur(turned(die, rng.normal(0, rng.choice([5, 25]))), (0, 0), rng.choice([0.3, 0.6, 1.5]))
    return (smeared * np.clip(inking, 0, 1)).astype(np.uint8)


def round_stamp(rng: np.random.Generator) -> Raster:
    radius, band = int(rng.integers(130, 330)), int(rng.integers(70, 130))
    legend = np.zeros((radius, 5 * radius), np.uint8)
    size = int(band * rng.uniform(0.35, 0.6) * radius / 330) + 12
    paste(legend, typeset(rng, _any_alphabet(rng), size, (size * 3 // 2, 5 * radius), 3), 0, 14)
    for row in (3, 10, 22 + size * 3 // 2)[:: rng.choice([1, 2])]:
        legend[row : row + rng.integers(2, 8)] = 255
    flags = cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS | cv2.INTER_LINEAR
    unrolled = np.ascontiguousarray(legend[::-1].T)
    die = np.asarray(cv2.warpPolar(unrolled, (SIDE, SIDE), (SIDE / 2, SIDE / 2), radius, flags), np.uint8)
    middle = typeset(rng, pick(rng, ["capitals", "digits"]), radius // 5, (radius // 2, radius), 1.3)
    paste(die, middle, (SIDE - radius) // 2, (SIDE - radius // 2) // 2)
    height = int(SIDE * rng.choice([1, 1, 0.65]))
    oval = blank()
    paste(oval, cv2.resize(die, (SIDE, height), interpolation=cv2.INTER_AREA), 0, (SIDE - height) // 2)
    return _stamped(rng, oval)


def text_stamp(rng: np.random.Generator) -> Raster:
    """Draw a company's or a date stamp: a few lines of type, with or without a frame."""
    die, size = blank(), round(55 * around(rng, 0.5))
    width, height = int(rng.integers(350, 720)), int(rng.integers(2 * size, 2 * size + 250))
    x, y = (SIDE - width) // 2, (SIDE - height) // 2
    paste(die, typeset(rng, _any_alphabet(rng), size, (height, width), rng.uniform(1.2, 2.6)), x, y)
    if rng.random() < 0.5:
        cv2.rectangle(die, (x - 12, y - 12), (x + width + 12, y + height), [255], int(rng.integers(2, 9)))
    return _stamped(rng, die)
