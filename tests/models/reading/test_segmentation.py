import cv2
import numpy as np
import pytest

from models.reading.segmenting.cuts import CHOICES, ligature_points
from models.reading.segmenting.gaps import GAP_FEATURES, clusters_of, word_gap_odds
from models.reading.segmenting.lines import find_lines
from models.reading.strip import ROWS_PER_SPREAD, Course, course_of
from tests.benchmarks.reading_scores import matches
from tests.models.reading.written import drawn, ink_of, reading_of, write

SCRIPTS = ["latin", "arabic"]


def shares_kept(written, lines):
    """Of each written line's ink, the share that is in the line found at its place."""
    shares = []
    for masks, line in zip(written.masks, lines, strict=True):
        x, y, width, height = line.box
        own = np.max(masks, 0) > 127
        shares.append((own[y : y + height, x : x + width] & (line.mask > 127)).sum() / own.sum())
    return shares


@pytest.mark.parametrize("script", SCRIPTS)
def test_every_dot_stays_with_its_line(script):
    written = write(script)
    assert shares_kept(written, find_lines(written.ink.mask)) == [1] * 4


@pytest.mark.parametrize("script", SCRIPTS)
def test_lines_are_followed_when_each_has_its_own_skew(script):
    written = write(script, climbs=(0.06, 0.04, 0.05, 0.025))
    assert min(shares_kept(written, find_lines(written.ink.mask))) > 0.99


def test_lines_that_touch_are_cut_apart():
    written = write("latin", pitch=36)
    first, second = (np.max(masks, 0) > 127 for masks in written.masks[:2])
    assert (first & second).any()
    assert min(shares_kept(written, find_lines(written.ink.mask))) > 0.95


@pytest.mark.parametrize("script", SCRIPTS)
def test_words_are_found_in_reading_order(script):
    written = write(script)
    pairs = matches([word.box for word in reading_of(written.ink).layout.words], written.boxes)
    assert len(pairs) >= 0.85 * len(written.boxes)
    in_order = [pairs[found] for found in sorted(pairs)]
    assert in_order == sorted(in_order)


def level(mask):
    """A course along which a pixel is a strip column."""
    return Course(np.full(mask.shape[1], 20.0), ROWS_PER_SPREAD, 0.0, 0.0, 1.0, mask.shape[1] // 4)


def test_the_nine_gap_features_of_drawn_shapes():
    mask = np.zeros((40, 100), np.uint8)
    mask[15:26, 10:31] = mask[5:26, 42:45] = 255
    mask[8:10, 18:20] = 255  # a dot over the first shape, which joins its cluster
    clusters = clusters_of(mask, level(mask))
    (values,) = (dict(zip(GAP_FEATURES, row.tolist(), strict=True)) for row in clusters.features)
    assert len(values) == 9 and clusters.gaps == pytest.approx([36])
    for name in ("distance between boxes", "distance between convex hulls", "shortest run of paper"):
        assert 3 * np.sinh(values[name]) == pytest.approx(12, abs=0.1)
    sizes = [np.expm1(values[f"{size} {side}"] + 2.5) for size in ("height", "width") for side in ("before", "after")]
    assert sizes == pytest.approx([17, 20, 20, 2], abs=0.01)
    pair, first, second = 34 * 20 - 8 * 6.5 - 24 * 1.5, 20 * 10 + 7 * 10.5, 2 * 20
    ratio = np.exp(values["area of the pair's hull over the sum of the two"])
    assert ratio == pytest.approx(pair / (first + second), abs=0.02)
    assert values["alef after"] == 1


def test_slanted_strokes_are_farther_apart_by_their_hulls_than_by_their_boxes():
    mask = drawn([[(10, 32), (30, 8)], [(30, 32), (50, 8)]], (40, 70))
    boxes, hulls = 3 * np.sinh(clusters_of(mask, level(mask)).features[0, :2])
    assert boxes < 0 and hulls == pytest.approx(20 * np.sin(np.arctan2(24, 20)) - 2, abs=1)


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_gap_network_tells_a_wide_gap_from_a_narrow_one(script):
    mask = np.zeros((40, 160), np.uint8)
    for left in (10, 32, 80):
        mask[12:27, left : left + 20] = 255
    narrow, wide = word_gap_odds([clusters_of(mask, level(mask))], script)[0]
    assert narrow < 0 < wide


def test_the_cheapest_cut_between_two_letters_is_at_their_ligature():
    mask = np.zeros((40, 60), np.uint8)
    mask[12:27, 10:27] = mask[12:27, 30:43] = mask[25:27, 27:30] = 255
    places, costs = ligature_points(np.array([18.0, 35.0]), clusters_of(mask, level(mask)), 60)
    assert places.shape == (1, CHOICES) and 27 <= places[0, costs.argmin()] <= 30


def test_a_lines_slant_and_direction_are_measured():
    mask = drawn([[(x, 40), (x + 10, 20)] for x in range(10, 200, 15)], (60, 230))
    latin, arabic = (course_of(mask, script) for script in SCRIPTS)
    assert latin.slant == pytest.approx(0.5, abs=0.08) and latin.centre == pytest.approx(30, abs=1)
    assert latin.step > 0 > arabic.step


@pytest.mark.parametrize("script", SCRIPTS)
def test_any_ink_at_all_is_read_into_a_consistent_layout(script):
    random = np.random.default_rng(0)
    masks = [np.zeros((40, 40), np.uint8), np.full((50, 90), 255, np.uint8), np.full((1, 1), 255, np.uint8)]
    for _ in range(40):
        shape = tuple(random.integers(8, 300, 2).tolist())
        strokes = random.random((random.integers(1, 30), 1, 2)) * shape[::-1]
        strokes = strokes + random.normal(0, random.choice([0.3, 3, 15]), (len(strokes), 6, 2)).cumsum(1)
        masks.append(drawn(strokes, shape, random.integers(1, 5)))
    for mask in masks:
        reading = reading_of(ink_of(mask, script))
        layout = reading.layout
        assert not layout.owner[mask <= 127].any() and layout.owner.max() <= len(layout.glyphs)
        assert np.isfinite(reading.letters.lexeme_values).all()
        for word in layout.words:
            x, y, width, height = word.box
            assert word.text and cv2.countNonZero(mask[y : y + height, x : x + width])
