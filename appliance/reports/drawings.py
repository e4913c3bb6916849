"""The opinion scale and line plots, as vector drawings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from reportlab.graphics.shapes import Drawing, Group, Line, Polygon, PolyLine, Rect, String
from reportlab.lib.colors import Color, HexColor, white

from appliance.reports.layout import RULE, SHADE, WIDTH
from appliance.reports.text import BOLD, INK, MUTED, REGULAR
from models.evidence.opinion import STEP_STARTS
from models.evidence.ratio import Ratio

STRENGTHS = (("No", "conclusion"), ("Weak",), ("Moderate",), ("Moderately", "strong"), ("Strong",))
PENS = ((HexColor("#0b5cad"), None), (HexColor("#b8500a"), (5, 2)), (MUTED, (1, 2)))
"""Told apart in grey print too."""


def _label(x: float, y: float, text: str, anchor: str = "middle", colour: Color = INK, font: str = REGULAR) -> String:
    return String(x, y, text, fontName=font, fontSize=7, textAnchor=anchor, fillColor=colour)


def scale(ratio: Ratio) -> Drawing:
    """The nine steps as equal boxes, with the ratio and its interval marked above them."""
    drawing = Drawing(WIDTH, 72)
    box = WIDTH / 9
    starts = [*STEP_STARTS, STEP_STARTS[-1] + 2]
    edges = [-start for start in reversed(starts)] + starts
    for step in range(-4, 5):
        left, chosen = (step + 4) * box, step == ratio.opinion.step
        drawing.add(Rect(left, 26, box, 26, fillColor=INK if chosen else SHADE, strokeColor=white, strokeWidth=1.5))
        words = STRENGTHS[abs(step)]
        for row, word in enumerate(words):
            y = 32 + 4.5 * len(words) - 9 * row
            drawing.add(_label(left + box / 2, y, word, colour=white if chosen else INK))
        if step > -4:
            drawing.add(_label(left, 17, f"{edges[step + 4]:+g}", colour=MUTED))
    low, at, high = np.interp([ratio.interval[0], ratio.log10_lr, ratio.interval[1]], edges, np.arange(10) * box)
    drawing.add(Line(low, 62, high, 62, strokeColor=MUTED, strokeWidth=2))
    drawing.add(Polygon([at, 54, at - 5, 68, at + 5, 68], fillColor=INK, strokeColor=white))
    drawing.add(_label(0, 4, "← Support for different writers", "start", font=BOLD))
    drawing.add(_label(WIDTH / 2, 4, "log10 LR", colour=MUTED))
    drawing.add(_label(WIDTH, 4, "Support for the same writer →", "end", font=BOLD))
    return drawing


@dataclass(frozen=True)
class Axis:
    name: str
    ticks: Mapping[float, str]
    """The first and the last are the ends of the axis."""

    def place(self, values: NDArray | float, start: float, end: float) -> NDArray:
        return np.asarray(np.interp(values, [min(self.ticks), max(self.ticks)], [start, end]))


def plot(across: Axis, up: Axis, curves: Mapping[str, Sequence[NDArray]], width: float, height: float) -> Drawing:
    drawing = Drawing(width, height)
    left, right, bottom, top = 38, width - 12, 26, height - 8 - 10 * len(curves)
    for value, text in across.ticks.items():
        x = float(across.place(value, left, right))
        drawing.add(Line(x, bottom, x, top, strokeColor=RULE, strokeWidth=0.4))
        drawing.add(_label(x, bottom - 10, text))
    for value, text in up.ticks.items():
        y = float(up.place(value, bottom, top))
        drawing.add(Line(left, y, right, y, strokeColor=RULE, strokeWidth=0.4))
        drawing.add(_label(left - 4, y - 2.5, text, "end"))
    drawing.add(_label((left + right) / 2, 3, across.name))
    drawing.add(Group(_label(0, 0, up.name), transform=(0, 1, -1, 0, 7, (bottom + top) / 2)))
    for row, (name, (xs, ys)) in enumerate(curves.items()):
        colour, dashes = PENS[row]
        pen = {"strokeColor": colour, "strokeDashArray": dashes, "strokeWidth": 1.2}
        points = np.column_stack([across.place(xs, left, right), up.place(ys, bottom, top)]).round(1)
        moved = np.append(True, np.diff(points, axis=0).any(1))
        drawing.add(PolyLine(points[moved].ravel().tolist(), **pen))
        y = height - 8 - 10 * row
        drawing.add(Line(left, y + 2.5, left + 18, y + 2.5, **pen))
        drawing.add(_label(left + 22, y, name, "start"))
    return drawing
