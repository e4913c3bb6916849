"""Find the signatures on a page, and lift each off it at the working size."""

from dataclasses import dataclass

import cv2
import numpy as np

from models.cleaning.clean import AMONG_PRINT, LARGEST_ENLARGEMENT, LEAST_INK
from models.cleaning.geometry import (
    SIGNATURE_RADIUS,
    SKEW_POINTS,
    corners_of,
    ink_points,
    moved,
    pen_width,
    resample,
    scale_of,
    scaling,
    shifting,
    squaring_turn,
    stroke_length,
    turning,
)
from models.cleaning.ink import move_box
from models.cleaning.maps import ALIGNMENT
from models.cleaning.mending import mended
from models.cleaning.survey import SIGNED, survey
from models.cleaning.view import Sheet, View
from models.edits import PageEdits
from models.refusals import NotASignature, TooCoarse
from models.runtime import network
from models.signatures.signature import Signature
from scanner.page import Box, Page, Raster

BROADEST_PEN = 4.0
"""Pixels. A page whose marks are broader is looked at from further off."""
REACH = np.array([1.8, 0.3])
"""How far a stroke reaches for its neighbours, along and across the writing, in heights of the writing."""
DETAIL = 1.5
"""The signature is lifted at this many times the working size, so that its strokes can be trimmed finely."""
PEN = 2.1
"""Working pixels."""
SMALLEST = 0.07
"""Of a printed sheet's longer side. Smaller marks are ticks, or what was left of an emblem."""
MOST_GROUPS = 30
MOST_INTRICATE = 45.0
"""Radii of stroke. Lines of text have more."""
MOST_OTHER_WRITING = 16.0
"""Beside a signature, in lengths of its strokes. A cheque has less than this and a letter more."""
SPECIMEN = 0.5
"""The similarity from which another group of strokes is the same signature again."""


@dataclass(frozen=True, eq=False)
class Group:
    """Strokes that lie close together in a view."""

    cover: Raster
    box: Box

    @property
    def length(self) -> float:
        return stroke_length((self.cover > 127).view(np.uint8))


def _groups(cover: Raster, all_one: bool) -> list[Group]:
    """The longest first."""
    mask = (cover > 127).view(np.uint8)
    near = np.ones_like(mask)
    if not all_one:
        stats = cv2.connectedComponentsWithStats(mask)[2][1:]
        sizes = np.log(stats[:, 2:4]).T @ stats[:, 4] / stats[:, 4].sum()
        height, near = np.exp(sizes.min()), np.zeros_like(mask)
        reach = REACH if mask.shape[1] >= mask.shape[0] or sizes[0] >= sizes[1] else REACH[::-1]
        for x, y, across, down, _ in stats.tolist():
            wide, high = np.rint(reach * min(np.sqrt(height * max(across, down)), 1.3 * height)).astype(int)
            near[max(y - high, 0) : y + down + high, max(x - wide, 0) : x + across + wide] = 1
    labels = cv2.connectedComponents(near)[1]
    inked = np.bincount(labels[mask.view(bool)])
    groups = []
    for label in np.argsort(-inked, kind="stable")[: min((inked >= LEAST_INK).sum(), MOST_GROUPS)]:
        own = (labels == label).view(np.uint8)
        x, y, width, height = cv2.boundingRect(own & mask)
        part = np.s_[y : y + height, x : x + width]
        groups.append(Group(cover[part] * own[part], (x, y, width, height)))
    return groups


def _promise(group: Group, view: View) -> float:
    """A signature looks like one, is not small, and on a form comes last."""
    _, y, _, height = group.box
    signed = survey(np.pad(group.cover, ALIGNMENT)).logits[SIGNED]
    return float(0.5 * signed + 2 * np.log(group.length) + 5 * (y + height / 2) / len(view.cover))


def _with_one_pen(cover: Raster) -> Raster:
    """The strokes trimmed or widened to `PEN`, and reduced by `DETAIL`."""
    mask = (cover > 110).view(np.uint8)
    outside, inside = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (1 - mask, mask))
    from_middle = outside - inside + mask + (pen_width(mask) - 1) / 2
    fine = np.clip((PEN / 2 - from_middle / DETAIL) / 1.1 + 0.5, 0, 1)
    small = (cv2.resize(fine, None, fx=1 / DETAIL, fy=1 / DETAIL) * 255).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(small)
    spare = [(-side - 8) % ALIGNMENT + 8 for side in (height, width)]
    return np.pad(small[y : y + height, x : x + width], [(each // 2, each - each // 2) for each in spare])


def _lifted(sheet: Sheet, view: View, group: Group) -> Raster:
    points = ink_points(group.cover, SKEW_POINTS) + group.box[:2]
    size = SIGNATURE_RADIUS / np.sqrt(points.var(0).sum())
    if size * scale_of(view.from_page, sheet.outline.mean(0)) > LARGEST_ENLARGEMENT:
        raise TooCoarse
    hull = cv2.convexHull(cv2.findNonZero(group.cover))[:, 0] + 0.5 + group.box[:2]
    cover = mended(sheet.look(scaling(size * DETAIL) @ view.from_page, view.on_page(hull), margin=8))
    turn = turning(squaring_turn(points))
    outline = moved(corners_of((0, 0, cover.shape[1], cover.shape[0])), turn)
    width, height = np.ptp(outline, axis=0).astype(int)
    return _with_one_pen(resample(cover, shifting(*-outline.min(0)) @ turn, (width, height), 0))


def _first_look(sheet: Sheet) -> View:
    view = sheet.first_look()
    pen = pen_width(cv2.threshold(view.dark, 0, 1, cv2.THRESH_OTSU)[1])
    return sheet.first_look(max(BROADEST_PEN / pen, 0.25) * 0.8) if pen > BROADEST_PEN else view


def lift_signature(page: Page, edits: PageEdits) -> tuple[Sheet, View, list[Group], Raster]:
    """The page's groups of strokes with the likeliest signature first, and that one lifted."""
    sheet = Sheet(page, edits)
    view = _first_look(sheet)
    groups = _groups(mended(view), bool(edits.crop)) if np.count_nonzero(view.cover > 127) >= LEAST_INK else []
    if view.handwritten < AMONG_PRINT and not edits.crop:
        side = max(view.dark.shape)
        groups = [each for each in groups if max(each.box[2:]) > SMALLEST * side and each.length > 2 * SMALLEST * side]
    if not groups:
        raise sheet.why_empty(view)
    if len(groups) > 1:
        groups.sort(key=lambda group: -_promise(group, view))
    return sheet, view, groups, _lifted(sheet, view, groups[0])


def find_signatures(page: Page, edits: PageEdits) -> list[tuple[Signature, Box]]:
    """The likeliest signature and any more specimens of it, in reading order, each with its box on the page."""
    sheet, view, (best, *others), cover = lift_signature(page, edits)
    first = Signature.of(cover, network("signature"))
    if first.intricacy > MOST_INTRICATE:
        raise sheet.not_paper() or NotASignature()
    found, other_writing = [(first, best.box)], 0.0
    for group in others:
        if abs(np.log(group.length / best.length)) < 0.5:
            signature = Signature.of(_lifted(sheet, view, group), network("signature"))
            if signature.similarity(first).mean() >= SPECIMEN:
                found.append((signature, group.box))
                continue
        other_writing += group.length / best.length
    if other_writing > MOST_OTHER_WRITING:
        raise sheet.not_paper() or NotASignature()
    found.sort(key=lambda each: each[1][1::-1])
    return [(signature, move_box(box, np.linalg.inv(view.from_page))) for signature, box in found]
