"""Layers that are neither type nor writing: security grounds, bindings, stains and the marks of a scanner."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from models.training.segmenter.canvas import SIDE, any_way_up, blank, draw_line, line_thickness, paste, turned
from models.training.strokes import around, noise
from models.training.typeset import typeset
from scanner.page import Raster

SHAPE = (SIDE, SIDE)


def guilloche(rng: np.random.Generator) -> Raster:
    """Draw the woven waves or the rosette of a banknote."""
    canvas, along = blank(), np.linspace(0, 1, 400)
    waves, height, pitch, drift = rng.uniform(0.3, 10), rng.uniform(8, 120), rng.uniform(7, 40), rng.uniform(0, 0.6)
    is_rosette, thickness = rng.random() < 0.3, int(rng.choice([1, 1, 2]))
    for sign in (1, -1)[: rng.integers(1, 3)]:
        for index, level in enumerate(np.arange(-height, SIDE * rng.uniform(0.3, 1.6), pitch)):
            wave = level + sign * height * np.sin(2 * np.pi * np.ceil(waves) * along + drift * index)
            around_middle = SIDE / 2 + wave * np.array([np.cos(2 * np.pi * along), np.sin(2 * np.pi * along)]) / 2
            draw_line(canvas, around_middle.T if is_rosette else np.column_stack([along * SIDE, wave]), thickness)
    return any_way_up(rng, canvas)


def _bezier_weights(points: int) -> NDArray:
    """Give the weights of a cubic curve's four control points, at so many points along it."""
    along = np.linspace(0, 1, points)[:, None]
    return np.hstack([(1 - along) ** 3, 3 * along * (1 - along) ** 2, 3 * along**2 * (1 - along), along**3])


def _overprinted(curves: Iterable[NDArray], opacity: float) -> Raster:
    """Draw hairlines that darken each other where they cross or bunch."""
    ink = np.zeros(SHAPE, np.float32)
    for curve in curves:
        draw_line(line := blank(), curve, 1)
        cv2.accumulate(line, ink)
    return np.asarray(cv2.convertScaleAbs(ink, alpha=opacity), np.uint8)


def ribbon(rng: np.random.Generator) -> Raster:
    """Blend one sweeping curve into another in many fine steps. Where they bunch, they make a dark arc."""
    controls = np.column_stack([np.linspace(-0.1, 1.1, 4), rng.uniform(-0.3, 1.3, 4)]) * SIDE
    drift = rng.normal(0, rng.uniform(0.03, 0.35), (4, 2)) * SIDE
    steps = np.linspace(0, 1, rng.integers(12, 70)) ** rng.choice([1, 2])
    curves = [_bezier_weights(80) @ (controls + step * drift) for step in steps]
    return any_way_up(rng, _overprinted(curves, rng.uniform(0.3, 1)))


def mesh(rng: np.random.Generator) -> Raster:
    """Draw the net of a bent surface in two families of crossing curves. Its folds make dark arcs and cusps."""
    flat = np.stack(np.meshgrid(*[np.linspace(-0.3, 1.3, 4)] * 2), axis=-1)
    controls = (flat + rng.normal(0, rng.uniform(0.2, 1.3), flat.shape)) * SIDE
    curves = []
    for net in (controls, controls.swapaxes(0, 1)):
        across = np.tensordot(_bezier_weights(int(rng.integers(25, 110))), net, 1)
        curves.extend(_bezier_weights(80) @ across)
    return any_way_up(rng, _overprinted(curves, rng.uniform(0.2, 0.9)))


def ornament(rng: np.random.Generator) -> Raster:
    """Repeat a small figure, as in a border or a security pattern."""
    side = int(rng.integers(16, 90))
    tile = np.zeros((side, side), np.uint8)
    for _ in range(rng.integers(1, 4)):
        centre, axes, step = rng.integers(side, size=2), rng.integers(2, side // 2, 2), int(rng.choice([15, 90]))
        outline = cv2.ellipse2Poly(centre.tolist(), axes.tolist(), int(rng.integers(180)), 0, 360, step)
        draw_line(tile, np.asarray(outline), int(rng.integers(1, 4)), closed=True)
    tile = np.maximum(tile, tile[::-1])
    canvas = np.tile(np.maximum(tile, tile[:, ::-1]), (SIDE // side + 1,) * 2)[:SIDE, :SIDE]
    band = abs(np.arange(SIDE) - rng.integers(SIDE)) < side * rng.choice([0.5, 1, 20])
    return any_way_up(rng, canvas * band)


def watermark(rng: np.random.Generator) -> Raster:
    """Draw pale lettering across the sheet: huge, outlined, or so small that it makes a texture."""
    size = int(rng.choice([12, 18, 150, 260]) * around(rng, 0.25))
    lettering = typeset(rng, "capitals", size, SHAPE if size > 50 else (SIDE // 4, SIDE), 1.2)
    if size < 50:
        lettering = np.tile(lettering, (4, 1))
    elif rng.random() < 0.4:
        lettering = np.asarray(cv2.morphologyEx(lettering, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), np.uint8)
    return turned(lettering, int(rng.choice([0, 0, 30, 45])))


def halftone(rng: np.random.Generator) -> Raster:
    """Screen a tint or a picture into dots or hatching."""
    y, x = np.indices(SHAPE, np.float32) * np.float32(2 * np.pi / rng.uniform(4, 14))
    screen = np.cos(x + y) * (np.cos(x - y) if rng.random() < 0.7 else 1)
    tone = rng.uniform(0.3, 0.9) + noise(rng, SHAPE, 20) * rng.choice([0, 0, 0.4])
    top, left = rng.integers(SIDE // 2, size=2)
    canvas = blank()
    paste(canvas, np.clip((screen - tone) * 600, 0, 255).astype(np.uint8)[: rng.integers(100, SIDE)], left, top)
    return canvas


def moire(rng: np.random.Generator) -> Raster:
    """Draw the fringes and the pixel grid of a photographed screen."""
    y, x = np.indices(SHAPE, np.float32)
    centre = rng.uniform(-2, 3, 2) * SIDE
    phase = np.hypot(x - centre[0], y - centre[1]) / rng.uniform(1, 6) + noise(rng, SHAPE, 20) * rng.uniform(0, 1)
    pixels = np.cos(x * rng.uniform(0.6, 1.6)) * np.cos(y * rng.uniform(0.6, 1.6)) * rng.random()
    return ((np.sin(phase) + pixels + 2) * 63).astype(np.uint8)


def binding(rng: np.random.Generator) -> Raster:
    """Repeat a hole, with or without a loop of wire through it, down the edge of a notebook or a torn-off sheet."""
    pitch, reach = int(rng.integers(35, 130)), int(rng.integers(30, 130))
    unit = np.zeros((3 * pitch, 3 * reach), np.uint8)
    hole, hole_size = (2 * reach, 3 * pitch // 2), int(pitch * rng.uniform(0.1, 0.3))
    if rng.random() < 0.5:
        cv2.circle(unit, hole, hole_size, [255], int(rng.choice([-1, -1, 2])), cv2.LINE_AA)
    elif rng.random() < 0.7:
        corners = np.add.outer([-hole_size, hole_size], hole).tolist()
        cv2.rectangle(unit, corners[0], corners[1], [255], int(rng.choice([-1, 2])))
    tilt, arc, thickness = rng.normal(0, 15), int(rng.choice([180, 270, 360])), int(rng.integers(2, 10))
    axes = (int(reach * rng.uniform(0.5, 1)), int(pitch * rng.uniform(0.05, 0.5)))
    for wire in range(rng.choice([0, 1, 1, 2, 2])):
        middle = (hole[0] - axes[0], hole[1] + wire * 2 * thickness)
        cv2.ellipse(unit, middle, axes, tilt, 0, arc, [255], thickness, cv2.LINE_AA)
    canvas, x = blank(), int(rng.integers(SIDE - 3 * reach))
    for y in range(0, SIDE, pitch):
        paste(canvas, unit, x + int(rng.integers(4)), y + int(rng.integers(3)))
    canvas = np.roll(canvas, -pitch, 0)
    if rng.random() < 0.6:
        # Light glints on the wire and leaves only broken strokes of it dark.
        shine = noise(rng, SHAPE, int(rng.choice([2, 6]))) * rng.uniform(0.2, 0.7) + rng.uniform(0.5, 1)
        canvas = (canvas * np.clip(shine, 0, 1)).astype(np.uint8)
    if rng.random() < 0.5:
        canvas[:, x + reach : x + reach + line_thickness(rng)] = rng.integers(80, 256)
    return np.ascontiguousarray(canvas[:, :: rng.choice([1, -1])] if rng.random() < 0.8 else canvas.T)


def fasteners(rng: np.random.Generator) -> Raster:
    """Draw punch holes and their shadows, staples, paper clips, bullets and blacked-out words."""
    canvas = blank()
    for _ in range(rng.integers(3, 9)):
        at, size, kind = rng.integers(SIDE, size=2), int(rng.integers(12, 60)), rng.integers(5)
        if kind == 0:
            cv2.circle(canvas, at.tolist(), size, [255], int(rng.choice([-1, -1, 3])), cv2.LINE_AA)
            shifted = at + rng.integers(-9, 10, 2)
            cv2.circle(canvas, shifted.tolist(), size, [int(rng.choice([0, 255]))], -1, cv2.LINE_AA)
        elif kind == 1:
            corners = cv2.ellipse2Poly(
                at.tolist(), (size, size), int(rng.integers(90)), 0, 360, int(rng.choice([60, 120]))
            )
            cv2.fillPoly(canvas, [np.asarray(corners)], [255], cv2.LINE_AA)
        elif kind == 2:
            draw_line(canvas, at + np.array([[0, 0], rng.normal(0, 70, 2)]), int(rng.integers(5, 10)))
        elif kind == 3:
            for inset in (0, 14):
                ends = [cv2.ellipse2Poly((0, y), (40 - inset,) * 2, 0, a, a + 180, 15) for y, a in ((0, 180), (250, 0))]
                draw_line(canvas, np.concatenate(ends) + at, 7, closed=not inset)
        else:
            cv2.rectangle(canvas, at.tolist(), np.add(at, [5 * size, size]).tolist(), [255], -1)
    return canvas


def streaks(rng: np.random.Generator) -> Raster:
    """Draw the straight lines that dirt on a feeder's glass leaves from end to end."""
    canvas = blank()
    for x in rng.integers(SIDE, size=rng.integers(2, 9)):
        canvas[:, x : x + line_thickness(rng)] = rng.integers(90, 256)
    flicker = np.clip(1 + noise(rng, SHAPE, 6) * rng.choice([0, 0, 0.4]), 0, 1)
    return np.ascontiguousarray(np.rot90(canvas * flicker, int(rng.random() < 0.3)), np.uint8)


def edge(rng: np.random.Generator) -> Raster:
    """Draw the dark border of a scan, the torn rim of a sheet, or the shadow of a fold."""
    wander = noise(rng, (SIDE, 1), int(rng.choice([2, 6, 20]))) * int(rng.choice([0, 1, 5]))
    inside = np.arange(SIDE) - rng.uniform(0.2, 0.8) * SIDE + wander + np.arange(SIDE)[:, None] * rng.normal(0, 0.03)
    softness = rng.choice([1, 1, 4, 20])
    shade = np.clip(inside / softness, 0, 1) * np.exp(-np.maximum(inside, 0) / rng.choice([3, 10, 40, 1000]))
    return any_way_up(rng, (shade * 255).astype(np.uint8))


def stains(rng: np.random.Generator) -> Raster:
    """Draw cup rings, blots and the broad strokes of a highlighter."""
    canvas = blank()
    for _ in range(rng.integers(1, 4)):
        at = rng.integers(SIDE, size=2)
        if rng.random() < 0.5:
            cv2.circle(canvas, at.tolist(), int(rng.integers(40, 400)), [255], int(rng.choice([-1, 6, 14, 25])))
        else:
            draw_line(canvas, at + np.array([[-300, 0], [300, rng.normal(0, 10)]]), int(rng.integers(25, 70)))
    blotchy = np.clip(0.8 + 0.25 * noise(rng, SHAPE, 20), 0, 1)
    return (cv2.GaussianBlur(canvas, (0, 0), rng.uniform(1, 4)) * blotchy).astype(np.uint8)


def wood(rng: np.random.Generator) -> Raster:
    drift = noise(rng, SHAPE, 20) * rng.uniform(0, 3) + noise(rng, SHAPE, 2) * rng.uniform(0, 1)
    fibres = cv2.resize(noise(rng, (SIDE // int(rng.choice([1, 2])), int(rng.integers(6, 40))), 0.7), SHAPE)
    y, x = np.indices(SHAPE, np.float32)
    grain = cv2.remap(fibres, x, y + drift, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return any_way_up(rng, np.clip(grain * 80 + rng.uniform(-40, 60), 0, 255).astype(np.uint8))


def texture(rng: np.random.Generator) -> Raster:
    """Draw cloth, dirt, toner specks or whatever a photograph shows."""
    field = sum(noise(rng, SHAPE, blur) * rng.random() ** 2 for blur in (0.7, 2, 6, 20))
    grain = cv2.resize(np.asarray(field)[: SIDE // rng.choice([1, 1, 8])], SHAPE)
    threshold = rng.uniform(-1, 3.3)
    return np.clip((grain / grain.std() - threshold) * rng.choice([60, 150, 1000]), 0, 255).astype(np.uint8)
