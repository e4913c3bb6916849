"""A page keeps its colour, pixel for pixel with its grey, whatever the form of its file."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from scanner.files import encode, read_pages
from tests.scanner.forms import EXACT, LOSSY, heic, saved, shallow_palette, turned, written


def stamped():
    """Black writing, a blue stamp and a red one."""
    rgb = np.array(written().convert("RGB"))
    rgb[240:280, 30:130], rgb[240:280, 250:350] = (30, 60, 200), (210, 40, 40)
    return Image.fromarray(rgb)


def deep_colour(suffix):
    return cv2.imencode(suffix, np.asarray(stamped())[..., ::-1].astype(np.uint16) * 257)[1].tobytes()


def cut_out():
    """The paper is transparent, and green beneath."""
    rgba = np.array(stamped().convert("RGBA"))
    rgba[(rgba == 255).all(axis=2)] = 0, 255, 0, 0
    return Image.fromarray(rgba)


COLOUR_FORMS = {
    **{kind: lambda kind=kind: saved(stamped(), kind) for kind in ("PNG", "TIFF", "BMP", "PPM", "JPEG", "WEBP", "PDF")},
    "jpeg coded as rgb": lambda: saved(stamped(), "JPEG", keep_rgb=True, quality=90),
    "cmyk jpeg": lambda: saved(stamped().convert("CMYK"), "JPEG", quality=90),
    "cmyk tiff": lambda: saved(stamped().convert("CMYK"), "TIFF"),
    "lab tiff": lambda: saved(stamped().convert("LAB"), "TIFF"),
    "palette": lambda: saved(stamped().quantize(), "PNG"),
    "gif": lambda: saved(stamped(), "GIF"),
    "jpeg 2000": lambda: saved(stamped(), "JPEG2000"),
    "turned avif": lambda: turned(stamped(), "AVIF", 6, quality=90, speed=10),
    "tiff with a palette of 0 to 255": lambda: shallow_palette(stamped().quantize(), compression="tiff_lzw"),
    "heic": lambda: heic(stamped()),
    "48-bit png": lambda: deep_colour(".png"),
    "48-bit tiff": lambda: deep_colour(".tif"),
    "transparent": lambda: saved(cut_out(), "PNG"),
    "transparent gif": lambda: saved(cut_out(), "GIF"),
    "negative": lambda: saved(ImageOps.invert(stamped()), "PNG"),
    **{f"orientation {turn}": lambda turn=turn: turned(stamped(), "PNG", turn) for turn in range(2, 9)},
}


def assert_is_stamped(page):
    assert page.colour.shape == (*page.grey.shape, 3)
    assert page.colour.flags.c_contiguous
    error = np.abs(page.colour.astype(int) - np.asarray(stamped()))
    assert error.mean() < 3
    assert error[260, [80, 300]].max() < 8
    assert np.abs(page.grey.astype(int) - np.asarray(stamped().convert("L"))).mean() < 3


@pytest.mark.parametrize("form", COLOUR_FORMS)
def test_colour_comes_from_every_form(form):
    assert_is_stamped(*read_pages(COLOUR_FORMS[form]()))


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".pdf"])
def test_a_saved_page_keeps_its_colour(suffix):
    assert_is_stamped(*read_pages(encode(list(read_pages(saved(stamped(), "PNG"))), suffix)))


@pytest.mark.parametrize("form", EXACT | LOSSY)
def test_a_grey_page_has_no_colour_however_it_is_stored(form):
    (page,) = read_pages((EXACT | LOSSY)[form](written()))
    assert page.colour is None


def test_one_small_coloured_mark_is_enough():
    image = written().convert("RGB")
    image.putpixel((401, 299), (0, 0, 200))
    (page,) = read_pages(saved(image, "PNG"))
    assert page.colour[299, 401].tolist() == [0, 0, 200]


def test_oblong_pixels_are_made_square_in_colour_too():
    (page,) = read_pages(saved(stamped(), "TIFF", dpi=(200, 100)))
    assert page.colour.shape == (602, 413, 3)
    assert page.colour[520, 80].tolist() == [30, 60, 200]


def test_the_grey_of_a_jpeg_is_its_own_luma():
    data = saved(stamped(), "JPEG")
    luma = Image.open(io.BytesIO(data))
    luma.draft("L", None)
    assert np.array_equal(next(read_pages(data)).grey, luma)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "PDF"])
@pytest.mark.parametrize("ground", ["black", "#1e1e1e"])
@pytest.mark.parametrize("ink", ["white", "yellow", "blue", "navy", "red", "green", "dodgerblue", "#444444"])
def test_strokes_from_a_pad_on_black_become_dark_on_light(ink, ground, kind):
    strokes = ImageOps.invert(written())
    pad = Image.composite(Image.new("RGB", strokes.size, ink), Image.new("RGB", strokes.size, ground), strokes)
    (page,) = read_pages(saved(pad, kind, quality=90))
    assert np.median(page.grey) >= 225
    assert np.median(page.grey[np.asarray(strokes) > 200]) < 160


def test_a_blank_black_picture_gains_no_strokes():
    grain = np.random.default_rng(0).normal(8, 4, (300, 400, 3)).clip(0, 255).astype(np.uint8)
    (page,) = read_pages(saved(Image.fromarray(grain), "PNG"))
    assert page.grey.std() < 4
