"""Each measure of both papers, on drawn shapes whose true values are known."""

import cv2
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from models.features.letters.characters import FEATURES, Outlines, centred, correlation_distance, describe
from models.features.letters.lexemes import LEXEMES, lexeme_values
from models.features.letters.skeleton import skeleton_of
from models.features.letters.strokes import Cutout, Strokes
from models.reading.layout import GLYPH, Layout
from tests.models.reading.written import drawn

SHAPE = (70, 90)


def ring(x, y, across, down):
    turn = np.linspace(0, 2 * np.pi, 40)
    return np.column_stack([x + across * np.cos(turn), y + down * np.sin(turn)])


def stem(x, slant=0, top=10):
    """From its foot at row 50."""
    return [(x, 50), (x + (50 - top) * np.tan(np.radians(slant)), top)]


def cutout_of(*letters, pen=2):
    masks = np.array([drawn(strokes, SHAPE, pen) for strokes in letters])
    return Cutout(masks.max(0), ((masks.argmax(0) + 1) * (masks.max(0) > 127)).astype(np.uint8))


def measured(text, *letters, pen=2):
    number = [lexeme.text for lexeme in LEXEMES].index(text)
    values = lexeme_values(Strokes([cutout_of(*letters, pen=pen)]), np.array([number]))[0]
    return {feature.name: value for feature, value in zip(LEXEMES[number].features, values.tolist(), strict=False)}


T = [stem(20, top=20), [(10, 30), (28, 30)]]
H = [stem(44), [(44, 38), (52, 34), (58, 38), (58, 50)]]


def test_the_table_has_the_papers_lexemes_and_features():
    assert {lexeme.text: len(lexeme.features) for lexeme in LEXEMES} == {"th": 13, "he": 11, "d": 5, "f": 5}


@pytest.mark.parametrize("pen", [2, 4])
def test_sizes_and_tops_are_true_to_half_a_pens_width(pen):
    values = measured("th", T, H, pen=pen)
    lengths = {
        "Height": 40,
        "Width": 48,
        "Vertical distance between tops": 10,
        "Horizontal distance between tops": 24,
        "Distance between tops": 26,
    }
    assert {name: values[name] for name in lengths} == pytest.approx(lengths, abs=0.5 + pen / 2)
    assert values["Height to width ratio"] == pytest.approx(40 / 48, abs=0.04)
    assert values["Angle between tops"] == pytest.approx(np.degrees(np.arctan2(10, 24)), abs=3)


def test_the_top_of_e_lies_below_that_of_h():
    values = measured("he", [stem(20)], [ring(50, 42, 6, 8)])
    assert values["Vertical distance between tops"] == pytest.approx(-24, abs=1.6)
    assert values["Angle between tops"] == pytest.approx(np.degrees(np.arctan2(-24, 30)), abs=4)


def test_letters_are_connected_only_through_ink():
    assert measured("th", T, H)["Connected"] == 0
    assert measured("th", [*T, [(20, 50), (44, 44)]], H)["Connected"] == 1


@pytest.mark.parametrize("pen", [2, 3, 5])
def test_stroke_width_is_the_pens(pen):
    assert measured("f", [stem(30)], pen=pen)["Stroke width"] == pytest.approx(pen, abs=0.6)


@pytest.mark.parametrize(("first", "second"), [(0, 0), (-20, 10), (30, 40), (15, -10)])
def test_each_letter_has_its_own_slant(first, second):
    values = measured("th", [stem(20, first), [(12, 30), (32, 30)]], [stem(52, second)])
    assert (values["Slant of t"], values["Slant of h"]) == pytest.approx((first, second), abs=2.5)
    values = measured("he", [stem(20, first)], [stem(52, second, top=32)])
    assert (values["Slant of h"], values["Slant of e"]) == pytest.approx((first, second), abs=4)


@pytest.mark.parametrize(("in_t", "in_h"), [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_a_loop_belongs_to_its_letter(in_t, in_h):
    values = measured("th", T + [ring(16, 44, 4, 6)] * in_t, H + [ring(48, 18, 4, 8)] * in_h)
    assert (values["Loop in t"], values["Loop in h"]) == (in_t, in_h)


def test_paper_closed_in_between_two_letters_is_no_loop():
    values = measured(
        "th",
        [stem(20), [(20, 20), (32, 20)], [(20, 45), (32, 45)]],
        [stem(44), [(32, 20), (44, 20)], [(32, 45), (44, 45)]],
    )
    assert (values["Loop in t"], values["Loop in h"]) == (0, 0)


@pytest.mark.parametrize("text", ["d", "f"])
@pytest.mark.parametrize("angle", [30, 0, -45, -90, -135])
def test_the_final_stroke_angle_is_where_the_pen_was_heading(text, angle):
    end = (40 + 16 * np.cos(np.radians(angle)), 50 - 16 * np.sin(np.radians(angle)))
    values = measured(text, [ring(32, 36, 8, 6), [(40, 10), (40, 50), end]])
    assert values["Final stroke angle"] == pytest.approx(angle, abs=8)


def test_cutouts_measured_together_do_not_disturb_each_other():
    cutouts = [cutout_of(T, H), cutout_of([stem(20, 20)], [ring(60, 42, 6, 8)]), cutout_of(H)]
    which = np.array([0, 1, 2])
    alone = [lexeme_values(Strokes([cutout]), which[[n]])[0] for n, cutout in enumerate(cutouts)]
    assert lexeme_values(Strokes(cutouts), which) == pytest.approx(np.array(alone), abs=1)


@pytest.mark.parametrize("pen", [2, 3, 4])
@pytest.mark.parametrize(
    ("strokes", "ends", "loops"),
    [
        ([stem(20, 25)], 2, 0),
        ([ring(40, 30, 15, 20)], 0, 1),
        (T, 4, 0),
        ([ring(30, 40, 10, 10), [(40, 40), (70, 40)]], 1, 1),
    ],
)
def test_a_skeleton_has_the_strokes_ends_and_loops_and_no_more(strokes, ends, loops, pen):
    skeleton = skeleton_of(drawn(strokes, SHAPE, pen))
    count = len(skeleton.points)
    pieces = connected_components(coo_array((np.ones(len(skeleton.segments)), skeleton.segments.T), (count, count)))[0]
    assert (pieces, (skeleton.degrees() == 1).sum(), len(skeleton.segments) - count + 1) == (1, ends, loops)


def test_a_skeleton_runs_down_the_middle_of_a_broad_stroke():
    points = skeleton_of(drawn([ring(40, 35, 20, 20)], SHAPE, pen=7)).points
    assert np.hypot(*(points - [40, 35]).T) == pytest.approx(20, abs=0.7)


def shape_of(strokes, pen=2):
    mask = drawn(strokes, SHAPE, pen)
    glyphs = np.zeros(1, GLYPH)
    glyphs["box"], glyphs["spread"] = cv2.boundingRect((mask > 127).view(np.uint8)), 6
    layout = Layout((), 1.0, glyphs, (mask > 127).astype(np.uint16))
    return describe(Outlines.of(mask, layout), glyphs, np.array([0]))[:, :FEATURES]


def test_aspect_and_stroke_ratio_of_a_frame_twice_as_tall_as_wide():
    shares = shape_of([[(20, 10), (45, 10), (45, 60), (20, 60), (20, 10)]])[0, :2] / 255
    assert shares / (1 - shares) == pytest.approx([2, 2], abs=0.2)


def test_the_72_local_features_are_the_slopes_of_nine_parts():
    local = shape_of([[(15, 10), (15, 60), (70, 60)]])[0, 2:].reshape(3, 3, 8) / 255
    level, upright = local[..., [0, 4]], local[..., [2, 6]]
    assert upright[1, 0].min() > 0.9 and level[1, 0].max() < 0.1
    assert level[2, 1].min() > 0.9 and upright[2, 1].max() < 0.1
    assert not local[:2, 1:].any()


def test_a_shape_is_nearer_to_itself_in_another_pen_and_size_than_to_another_shape():
    first, again, other = (centred(shape_of(*each)) for each in [(H, 2), ([np.multiply(s, 1.3) for s in H], 4), (T, 2)])
    assert correlation_distance(first, again) < 0.05 < 0.15 < correlation_distance(first, other)


def test_the_correlation_distance_is_the_papers_on_binary_vectors():
    for x, y in np.random.default_rng(0).integers(2, size=(30, 2, 1, FEATURES)):
        (s00, s01), (s10, s11) = [[((x == i) & (y == j)).sum() for j in (0, 1)] for i in (0, 1)]
        papers = 0.5 - (s11 * s00 - s10 * s01) / (2 * np.sqrt((s10 + s11) * (s01 + s00) * (s11 + s01) * (s00 + s10)))
        assert correlation_distance(centred(x), centred(y))[0, 0] == pytest.approx(papers, abs=1e-5)
