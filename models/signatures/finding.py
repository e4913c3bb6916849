"""Find the signatures on a page, and lift each off it at the working size."""

import cv2
import numpy as np

from models.cleaning.clean import AMONG_PRINT, BARE, LARGEST_ENLARGEMENT, LEAST_INK
from models.cleaning.geometry import (
    SIGNATURE_RADIUS,
    corners_of,
    moved,
    pen_width,
    resample,
    scale_of,
    scaling,
    shifting,
    squaring_turn,
    turning,
)
from models.cleaning.ink import move_box
from models.cleaning.maps import ALIGNMENT
from models.cleaning.mending import mended
from models.cleaning.view import Sheet, View
from models.edits import PageEdits
from models.refusals import NotASignature, PrintOnly, TooCoarse
from models.runtime import table
from models.signatures.groups import Group, groups_of
from models.signatures.signature import UNLIKE, Lifted, Signature
from scanner.page import Box, Page, Raster

BROADEST_PEN = 4.0
"""Pixels. A page whose marks are broader is looked at from further off."""
RADII = (42.0, 84.0)
"""Pixels. The two sizes that a signature is described at, as its radius of gyration."""
TRIMMED_RADIUS = 126.0
"""The size at which its strokes are trimmed."""
PEN = 2.3
"""Pixels, at either size."""
SMALLEST = 0.07
"""Of a printed sheet's longer side. Smaller marks are ticks, or what was left of an emblem."""
OTHER_WORDS_ON_PAPER, OTHER_WORDS_ON_FORM = 12.0, 45.0
"""With more writing than this beside it, the operator must say which is the signature."""
UNLIKE_IN_A_ROW = 0.55
"""Stricter, because two names in one hand can look somewhat alike."""


def _aligned(cover: Raster) -> Raster:
    x, y, width, height = cv2.boundingRect(cover)
    spare = [(-side - 8) % ALIGNMENT + 8 for side in (height, width)]
    return np.pad(cover[y : y + height, x : x + width], [(each // 2, each - each // 2) for each in spare])


def _with_one_pen(cover: Raster) -> Lifted:
    """At each size, with the strokes trimmed or widened to `PEN`."""
    mask = (cover > 110).view(np.uint8)
    outside, inside = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (1 - mask, mask))
    from_middle = outside - inside + mask + (pen_width(mask) - 1) / 2
    covers = []
    for scale in np.array(RADII) / TRIMMED_RADIUS:
        drawn = (np.clip((PEN / 2 - from_middle * float(scale)) / 1.1 + 0.5, 0, 1) * 255).astype(np.uint8)
        covers.append(_aligned(np.asarray(cv2.resize(drawn, None, fx=scale, fy=scale), np.uint8)))
    return covers[0], covers[1]


def _lifted(sheet: Sheet, view: View, group: Group) -> Lifted:
    size = SIGNATURE_RADIUS / np.sqrt(group.points.var(0).sum())
    if size * scale_of(view.from_page, sheet.outline.mean(0)) > LARGEST_ENLARGEMENT:
        raise TooCoarse
    hull = cv2.convexHull(cv2.findNonZero(group.cover))[:, 0] + 0.5 + group.box[:2]
    cover = mended(
        sheet.look(scaling(size * RADII[1] / SIGNATURE_RADIUS) @ view.from_page, view.on_page(hull), margin=8)
    )
    turn = scaling(TRIMMED_RADIUS / RADII[1]) @ turning(squaring_turn(group.points))
    outline = moved(corners_of((0, 0, cover.shape[1], cover.shape[0])), turn)
    width, height = np.ptp(outline, axis=0).astype(int)
    if np.count_nonzero(cover > 127) < LEAST_INK:
        raise PrintOnly
    return _with_one_pen(resample(cover, shifting(*-outline.min(0)) @ turn, (width, height), 0))


def _first_look(sheet: Sheet) -> View:
    view = sheet.first_look()
    pen = pen_width(cv2.threshold(view.dark, 0, 1, cv2.THRESH_OTSU)[1])
    return sheet.first_look(max(BROADEST_PEN / pen, 0.25) * 0.8) if pen > BROADEST_PEN else view


def _promise(group: Group, view: View) -> float:
    """A signature looks like one, is not small, and on a form comes last."""
    lowness = group.points[:, 1].mean() / len(view.dark)
    return float(0.5 * group.signed + 2 * np.log(group.length) + 5 * lowness - 10 * group.is_text)


def _candidates(sheet: Sheet, view: View, marked: bool) -> list[Group]:
    """The likeliest first. All that lies in a box that the operator marked is one."""
    cover = mended(view)
    if np.count_nonzero(cover > 127) < LEAST_INK:
        raise sheet.why_empty(view)
    groups = [Group.within(cover)] if marked else groups_of(cover)
    if view.handwritten < AMONG_PRINT and not marked:
        least = SMALLEST * max(cover.shape)
        groups = [each for each in groups if max(each.box[2:]) > least and each.length > 2 * least]
    if not groups:
        raise sheet.why_empty(view)
    return sorted(groups, key=lambda group: -_promise(group, view))


def lift_signature(page: Page) -> Lifted:
    """The likeliest signature alone, not yet described."""
    sheet = Sheet(page, PageEdits())
    view = _first_look(sheet)
    return _lifted(sheet, view, _candidates(sheet, view, False)[0])


def _specimens(sheet: Sheet, view: View, groups: list[Group], unlike: float) -> dict[Group, Signature]:
    """The first group's signature, and those of the others that are the same one again."""

    def described(group: Group) -> Signature:
        return Signature.of(_lifted(sheet, view, group), table("signature"))

    first = described(groups[0])
    others = {group: described(group) for group in groups[1:] if abs(np.log(group.length / groups[0].length)) < 0.5}
    return {groups[0]: first} | {
        key: each for key, each in others.items() if each.distances(first)[0][1:].mean() < unlike
    }


def find_signatures(page: Page, edits: PageEdits) -> list[tuple[Signature, Box]]:
    """The likeliest signature and any more specimens of it, from the top down, each with its box on the page."""
    sheet = Sheet(page, edits)
    view = _first_look(sheet)
    groups = _candidates(sheet, view, bool(edits.crop))
    row, found = groups[0].side_by_side(), {}
    if len(row) > 1 and min(each.length for each in row) > 0.6 * max(each.length for each in row) and not edits.crop:
        parts = [part for group in groups for part in group.side_by_side()]
        found = _specimens(sheet, view, parts, UNLIKE_IN_A_ROW)
        groups, found = (parts, found) if set(parts[: len(row)]) <= set(found) else (groups, {})
    found = found or _specimens(sheet, view, groups, UNLIKE)
    most = OTHER_WORDS_ON_PAPER if view.handwritten > BARE else OTHER_WORDS_ON_FORM
    if groups[0].is_text or sum(group.words for group in groups if group not in found) > most:
        raise sheet.not_paper() or NotASignature()
    to_page = np.linalg.inv(view.from_page)
    return [(found[group], move_box(group.box, to_page)) for group in sorted(found, key=lambda each: each.box[1::-1])]
