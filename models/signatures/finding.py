"""Find the signatures on a page, and extract each from it at the working size."""

from contextlib import suppress

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.clean import LARGEST_ENLARGEMENT, LEAST_INK
from models.cleaning.geometry import (
    SIGNATURE_RADIUS,
    SKEW_POINTS,
    from_middle,
    ink_points,
    moved,
    pen_width,
    resample,
    scale_of,
    scaling,
    shifting,
    spread_of,
    squaring_turn,
    turning,
)
from models.cleaning.ink import move_box
from models.cleaning.maps import ALIGNMENT
from models.cleaning.mending import convincing, mended, off_the_line
from models.cleaning.segmenter import FIRM, MOSTLY_PRINT
from models.cleaning.view import FIRST_LOOK, MARGIN, Sheet, View
from models.edits import PageEdits
from models.refusals import NotASignature, PrintOnly, Refusal, SeveralSignatures, TooCoarse
from models.runtime import network
from models.signatures.groups import Group, groups_of
from models.signatures.signature import UNLIKE, Extracted, Signature
from scanner.page import Box, Page, Raster

BROADEST_PEN = 4.0
"""Pixels. A page whose marks are broader is looked at from further off."""
PRINTED_MARKS = 50
"""A page with more is a form, whose bold print says nothing of the pen. A small one is looked at more closely."""
RADII = (42.0, 84.0)
"""Pixels. The two sizes that a signature is described at, as its radius of gyration."""
TRIMMED_RADIUS = 126.0
"""The size at which its strokes are trimmed."""
PEN = 2.3
"""Pixels, at either size."""
WIDE_MARGIN = 64
LEAST_FIRM_SHARE = 0.08
"""Of a signature among print. What is left of a pattern has less."""
SMALLEST = 0.06
"""Of a printed sheet's longer side. Smaller marks are ticks, or what was left of an emblem."""
NO_FORM = 0.65
"""The share of the marks that is handwriting, above which the page is plain paper."""
OTHER_WORDS_ON_PAPER, OTHER_WORDS_ON_FORM = 12.0, 45.0
"""With more writing than this beside it, the operator must say which is the signature."""
LEAST_SIGNED = -3.0
"""The logit that nearly all signatures exceed, and few words."""


def _aligned(mask: Raster) -> Raster:
    x, y, width, height = cv2.boundingRect(mask)
    spare = [(-side - 8) % ALIGNMENT + 8 for side in (height, width)]
    return np.pad(mask[y : y + height, x : x + width], [(each // 2, each - each // 2) for each in spare])


def _with_one_pen(mask: Raster) -> Extracted:
    """At each size, with the strokes trimmed or widened to `PEN`."""
    binary = (mask > 110).view(np.uint8)
    distance = from_middle(binary, pen_width(binary))
    masks = []
    for scale in np.array(RADII) / TRIMMED_RADIUS:
        drawn = (np.clip((PEN / 2 - distance * float(scale)) / 1.1 + 0.5, 0, 1) * 255).astype(np.uint8)
        masks.append(
            _aligned(
                np.asarray(cv2.resize(drawn, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR_EXACT), np.uint8)
            )
        )
    return masks[0], masks[1]


def _touching(mask: Raster, points: NDArray) -> Raster:
    """The strokes that lie on or beside the points."""
    labels = cv2.connectedComponents(cv2.dilate((mask > 110).view(np.uint8), np.ones((7, 7), np.uint8)))[1]
    x, y = np.clip(points, 0, np.array(mask.shape[::-1]) - 1).astype(int).T
    return mask * np.isin(labels, np.setdiff1d(labels[y, x], [0]))


def _close_up(sheet: Sheet, view: View, group: Group) -> tuple[View, Raster]:
    """The group at about the larger size. Among print, a first look can miss its ends, so this one is wider."""
    hull = cv2.convexHull(cv2.findNonZero(group.mask))[:, 0] + 0.5 + group.box[:2]
    printed = view.handwritten < MOSTLY_PRINT
    from_page = scaling(RADII[1] / max(spread_of(group.points), 1)) @ view.from_page
    close = sheet.look(from_page, view.on_page(hull), WIDE_MARGIN if printed else MARGIN)
    mask = off_the_line(close, mended(close, signed=not printed))
    if printed:
        mask = _touching(mask, moved(view.on_page(group.points), close.from_page))
    inked = close.mask[mask > 127]
    if len(inked) < LEAST_INK or (printed and (inked > FIRM).mean() < LEAST_FIRM_SHARE):
        raise PrintOnly
    return close, mask


def _extracted(sheet: Sheet, view: View, group: Group) -> tuple[Extracted, Box]:
    """With its box on the page."""
    close, mask = _close_up(sheet, view, group)
    points = ink_points(mask, SKEW_POINTS)
    if SIGNATURE_RADIUS / spread_of(points) * scale_of(close.from_page, sheet.outline.mean(0)) > LARGEST_ENLARGEMENT:
        raise TooCoarse
    turn = scaling(TRIMMED_RADIUS / spread_of(points)) @ turning(squaring_turn(points))
    outline = moved(cv2.convexHull(cv2.findNonZero(mask))[:, 0], turn)
    width, height = np.ptp(outline, axis=0).astype(int) + 2 * MARGIN
    x, y, across, down = cv2.boundingRect((mask > 127).view(np.uint8))
    box = move_box((x, y, across, down), np.linalg.inv(close.from_page))
    return _with_one_pen(resample(mask, shifting(*MARGIN - outline.min(0)) @ turn, (width, height), 0)), box


def _first_look(sheet: Sheet) -> View:
    view = sheet.first_look()
    marks = np.asarray(cv2.threshold(view.dark, 0, 1, cv2.THRESH_OTSU)[1], np.uint8)
    if (cv2.connectedComponentsWithStats(marks)[2][:, cv2.CC_STAT_AREA] > 20).sum() > PRINTED_MARKS:
        zoom = min((FIRST_LOOK / view.dark.size) ** 0.5, 1.5)
        return sheet.first_look(zoom) if zoom > 1.1 else view
    pen = pen_width(marks)
    return sheet.first_look(max(BROADEST_PEN / pen, 0.25) * 0.8) if pen > BROADEST_PEN else view


def _promise(group: Group, view: View) -> float:
    """A signature looks like one, is not small, and on a form comes last."""
    lowness = group.points[:, 1].mean() / len(view.dark)
    return float(0.5 * group.signed + 2 * np.log(group.length) + 5 * lowness - 10 * group.is_text)


def _candidates(sheet: Sheet, view: View, marked: bool) -> list[Group]:
    """The likeliest first. All that lies in a box that the operator marked is one."""
    printed = view.handwritten < MOSTLY_PRINT and not marked
    mask = convincing(view) if printed else mended(view, signed=True)
    if np.count_nonzero(mask > 127) < LEAST_INK:
        raise sheet.why_empty(view)
    groups = [Group.within(mask)] if marked else groups_of(mask, printed)
    if printed:
        least = SMALLEST * max(mask.shape)
        groups = [each for each in groups if max(each.box[2:]) > least and each.length > 2 * least and each.winding]
    if not groups:
        raise sheet.why_empty(view)
    return sorted(groups, key=lambda group: -_promise(group, view)) if len(groups) > 1 else groups


def extract_signature(page: Page) -> Extracted:
    """The likeliest signature alone, not yet described."""
    sheet = Sheet(page, PageEdits(), strict=False)
    view = _first_look(sheet)
    return _extracted(sheet, view, _candidates(sheet, view, False)[0])[0]


def _specimens(sheet: Sheet, view: View, groups: list[Group]) -> dict[Group, tuple[Signature, Box]]:
    """The first group's signature, and those of the others that are the same one again."""

    def described(group: Group) -> tuple[Signature, Box]:
        extracted, box = _extracted(sheet, view, group)
        return Signature.of(extracted, network("signature")), box

    found = {groups[0]: (first := described(groups[0]))}
    for group in groups[1:]:
        if abs(np.log(group.length / groups[0].length)) < 0.5:
            with suppress(Refusal):
                if (other := described(group))[0].distances(first[0]).mean() < UNLIKE:
                    found[group] = other
    return found


def _rivals(other: Group, best: Group) -> bool:
    """On plain paper nothing says which of two people's signatures is meant."""
    return other.length > 0.5 * best.length and other.signed > LEAST_SIGNED and not other.is_text


def find_signatures(page: Page, edits: PageEdits) -> list[tuple[Signature, Box]]:
    """The likeliest signature and any more specimens of it, from the top down, each with its box on the page."""
    sheet = Sheet(page, edits, strict=False)
    view = _first_look(sheet)
    groups = _candidates(sheet, view, bool(edits.crop))
    row, found = groups[0].side_by_side(), {}
    if len(row) > 1 and min(each.length for each in row) > 0.6 * max(each.length for each in row) and not edits.crop:
        parts = [part for group in groups for part in group.side_by_side()]
        with suppress(Refusal):
            found = _specimens(sheet, view, parts)
        groups, found = (parts, found) if set(parts[: len(row)]) <= set(found) else (groups, {})
    found = found or _specimens(sheet, view, groups)
    most = OTHER_WORDS_ON_PAPER if view.handwritten > NO_FORM else OTHER_WORDS_ON_FORM
    if groups[0].is_text or sum(group.words for group in groups if group not in found) > most:
        raise sheet.not_paper() or NotASignature()
    if len(found) == 1 and view.handwritten > NO_FORM and any(_rivals(other, groups[0]) for other in groups[1:]):
        raise SeveralSignatures
    return sorted(found.values(), key=lambda each: each[1][1::-1])


def signature_boxes(page: Page, edits: PageEdits) -> list[Box]:
    """The boxes of a page's signatures in the pixels of `Page.grey`, the likeliest first. An unsigned page has none."""
    sheet, boxes = Sheet(page, edits, strict=False), []
    with suppress(Refusal):
        view = _first_look(sheet)
        best, *others = _candidates(sheet, view, bool(edits.crop))
        for group in () if best.is_text else (best, *(other for other in others if _rivals(other, best))):
            boxes.append(_extracted(sheet, view, group)[1])
    return boxes
