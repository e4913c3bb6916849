import cv2
import numpy as np
import pytest
from PIL import Image

from models import refusals
from models.analysis import profile_of
from models.cleaning.clean import clean
from models.cleaning.geometry import moved, skew_of, stroke_length, turning
from models.training.typeset import typeset
from scanner.files import read_pages
from tests.models.scans import on_form, pages, photographed, printed_form, resized, squared, stamped, turned, wire_bound
from tests.models.specimens import analysed, slip

SHAPE = (900, 1400)


def bare(level=250):
    return np.full(SHAPE, level, np.uint8)


def drawing():
    """A house under the sun."""
    sheet = bare()
    cv2.polylines(sheet, [np.array([[300, 800], [300, 420], [560, 180], [820, 420], [820, 800]])], True, 40, 4)
    cv2.circle(sheet, (1120, 240), 110, 40, 4)
    for angle in np.arange(0, 6.2, 0.6):
        ray = np.array([1120, 240]) + np.outer([130, 210], [np.cos(angle), np.sin(angle)])
        cv2.line(sheet, *ray.astype(int), 40, 4)
    return sheet


def photograph():
    field = sum(resized(np.random.default_rng(n).random((n, n)), 1200 / n) / n**0.3 for n in (6, 24, 100, 300))
    return cv2.normalize(field, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def handwritten_han():
    rng = np.random.default_rng(1)
    block = typeset(rng, "han", 64, SHAPE, 1.6)
    y, x = np.indices(SHAPE, np.float32)
    shake = [cv2.resize(rng.normal(0, 3.5, (45, 70)).astype(np.float32), SHAPE[::-1], interpolation=2) for _ in "xy"]
    return 255 - cv2.remap(block, x + shake[0], y + shake[1], cv2.INTER_LINEAR)


def tick():
    return cv2.polylines(bare(), [np.array([[600, 400], [610, 415], [632, 385]])], False, 30, 3)


UNUSABLE = {
    "white": (bare, refusals.Blank),
    "grey": (lambda: bare(120), refusals.Blank),
    "one pixel": (lambda: bare()[:1, :1], refusals.Blank),
    "ribbon": (lambda: np.full((30, 40_000), 250, np.uint8), refusals.TooLong),
    "form": (lambda: printed_form(SHAPE), refusals.PrintOnly),
    "noise": (lambda: np.random.default_rng(0).integers(0, 256, SHAPE, np.uint8), refusals.Noise),
    "photograph": (photograph, refusals.Photograph),
    "drawing": (drawing, (refusals.Drawing, refusals.TooLittle)),
    "third script": (handwritten_han, refusals.ThirdScript),
    "tick": (tick, (refusals.TooLittle, refusals.Blank)),
    "40 dpi": (lambda: resized(slip(1), 40 / 300), refusals.TooCoarse),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_what_cannot_be_judged_is_refused_with_its_own_reason(name):
    make, refusal = UNUSABLE[name]
    with pytest.raises(refusal):
        analysed(make())


def test_blank_backs_and_printed_terms_among_the_pages_are_passed_over():
    analysis = analysed(bare(), slip(1), printed_form(SHAPE))
    assert [page.number for page in analysis.pages] == [1]


CHANGES = {
    "on a form": on_form,
    "photographed": photographed,
    "upside down": lambda grey: turned(grey, 187),
    "on its side": lambda grey: np.ascontiguousarray(np.rot90(grey)),
    "stamped in the same colour": lambda grey: stamped(grey, (900, 150)).min(2),
    "on squared paper in one bit": lambda grey: (squared(grey) > 150) * np.uint8(255),
    "dithered": lambda grey: np.asarray(Image.fromarray(grey).convert("1").convert("L")),
    "in a spiral notebook": wire_bound,
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_writing_comes_out_alone_level_and_at_one_size(change):
    sheet = np.pad(slip(1), ((300, 300), (0, 0)), "edge")
    plain, changed = (clean(*pages(grey)) for grey in (sheet, CHANGES[change](sheet)))
    assert changed.script == "latin"
    assert stroke_length(changed.binary) == pytest.approx(stroke_length(plain.binary), rel=0.15)
    assert changed.mask.shape == pytest.approx(plain.mask.shape, rel=0.2)


def test_the_back_of_a_sheet_that_lies_the_other_way_up_is_left_out():
    front = clean(*pages(slip(1)))
    both = clean(*pages(np.vstack([slip(1), np.rot90(slip(1, 1, lines=2), 2)])))
    assert stroke_length(both.binary) == pytest.approx(stroke_length(front.binary), rel=0.15)


def test_the_ink_maps_back_onto_the_marks_of_a_turned_page():
    grey = turned(slip(1), 95)
    ink = clean(*pages(grey))
    x, y = moved(np.argwhere(ink.mask > 220)[:, ::-1] + 0.5, ink.to_page).astype(int).T
    assert (grey[y, x] < 200).mean() > 0.95


@pytest.mark.parametrize("degrees", [-17, -2.5, 0, 6])
def test_skew_is_measured_to_a_quarter_degree(degrees):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.uniform(0, 900, 4000), 60 * rng.integers(6, size=4000) + rng.normal(0, 5, 4000)])
    assert skew_of(moved(rows, turning(degrees))) == pytest.approx(-degrees, abs=0.25)


@pytest.mark.corpus
@pytest.mark.parametrize("kind", ["text", "signature"])
def test_blank_cheques_hold_no_handwriting(corpus, kind):
    files = sorted(corpus.glob("field-cheques/images/*"))
    assert files
    for file in files:
        with pytest.raises(refusals.PrintOnly):
            profile_of(read_pages(file), kind)
