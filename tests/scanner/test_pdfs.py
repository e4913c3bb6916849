"""PDFs as copiers, signing programs and form fillers write them."""

import io
import zlib

import numpy as np
import pypdf
import pytest
from PIL import Image

from scanner.errors import UnusableInput
from scanner.files import read_pages
from tests.scanner.forms import LOSSY, one_bit, written

WRITING = written(size=(600, 300))
IMAGE = "/Resources<</XObject<</I 5 0 R>>>>"
FIELDS = "/AcroForm<</Fields[7 0 R]/SigFlags 1>>"


def stream(entries, content):
    packed = zlib.compress(content)
    return f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>stream\n".encode() + packed + b"\nendstream"


def image(picture, entries="/ColorSpace/DeviceGray"):
    size = f"/Width {picture.width}/Height {picture.height}/BitsPerComponent {1 if picture.mode == '1' else 8}"
    return stream(f"/Type/XObject/Subtype/Image{size}{entries}", picture.tobytes())


def pdf(content, *objects, size=(144, 72), page=IMAGE, catalog=""):
    """One page. The further objects are numbered from 5."""
    bodies = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>".encode(),
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size[0]} {size[1]}]/Contents 4 0 R{page}>>".encode(),
        stream("", content.encode()),
        *objects,
    ]
    data, table = b"%PDF-1.7\n", "0000000000 65535 f \n"
    for number, body in enumerate(bodies, 1):
        table += f"{len(data):010} 00000 n \n"
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    count = len(bodies) + 1
    return (
        data + f"xref\n0 {count}\n{table}trailer<</Size {count}/Root 1 0 R>>\nstartxref\n{len(data)}\n%%EOF\n".encode()
    )


def signed(width, height, kind="Widget/FT/Sig/T(Tenant)/F 4", catalog=FIELDS, page=""):
    """A page of 6 by 4 inches with the writing fitted to an annotation of the given size in points."""
    return pdf(
        "",
        image(WRITING),
        stream(f"/Type/XObject/Subtype/Form/BBox[0 0 20 10]{IMAGE}", b"20 0 0 10 0 0 cm /I Do"),
        f"<</Type/Annot/Subtype/{kind}/Rect[72 72 {72 + width} {72 + height}]/AP<</N 6 0 R>>/P 3 0 R>>".encode(),
        size=(432, 288),
        page=f"/Annots[7 0 R]{page}",
        catalog=catalog,
    )


def ink(grey):
    rows, columns = np.nonzero(np.asarray(grey) < 128)
    return np.asarray(grey)[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def assert_shows_the_writing(grey):
    assert ink(grey).shape == pytest.approx(ink(WRITING).shape, abs=1)
    assert (grey < 128).sum() == pytest.approx((np.asarray(WRITING) < 128).sum(), rel=0.1)


@pytest.mark.parametrize(
    "options", [{}, {"catalog": ""}, {"kind": "Widget/FT/Btn/Ff 65536/T(Sign)"}, {"kind": "Stamp", "catalog": ""}]
)
def test_a_signature_in_a_field_or_stamp_is_drawn(options):
    (page,) = read_pages(signed(144, 72, **options))
    assert (page.dpi, page.grey.shape) == (300, (1200, 1800))
    assert_shows_the_writing(page.grey)


def test_a_turned_and_cropped_page_keeps_its_field():
    (page,) = read_pages(signed(144, 72, page="/Rotate 90/CropBox[36 36 396 252]"))
    assert page.grey.shape == (1500, 900)
    assert_shows_the_writing(np.rot90(page.grey))


def test_a_hidden_field_is_not_drawn():
    (page,) = read_pages(signed(144, 72, kind="Widget/FT/Sig/T(Tenant)/F 2"))
    assert page.grey.min() == 255


def test_a_signature_shrunk_into_a_small_field_keeps_its_pixels():
    (page,) = read_pages(signed(72, 36))
    assert page.dpi == 600
    assert_shows_the_writing(page.grey)


def test_pen_strokes_saved_without_an_appearance_are_drawn():
    strokes = b"<</Type/Annot/Subtype/Ink/Rect[0 0 144 72]/InkList[[10 36 134 36]]/C[0 0 1]/BS<</W 2>>>>"
    (page,) = read_pages(pdf("", strokes, page="/Annots[5 0 R]"))
    assert page.colour[150, 300].tolist() == [0, 0, 255]


@pytest.mark.parametrize(("width", "height"), [(280, 72), (144, 130)])
def test_a_signature_stretched_to_fill_a_box_gets_its_proportions_back(width, height):
    pasted = pdf(f"{width} 0 0 {height} 72 72 cm /I Do", image(WRITING), size=(432, 288))
    for data in (pasted, signed(width, height)):
        assert_shows_the_writing(next(read_pages(data)).grey)


@pytest.mark.parametrize("page_height", [144, 1440], ids=["whole", "one strip"])
def test_a_fax_keeps_the_stretch_that_squares_its_pixels(page_height):
    (page,) = read_pages(pdf("144 0 0 144 0 0 cm /I Do", image(WRITING), size=(144, page_height)))
    assert ink(page.grey).shape == pytest.approx(np.multiply(ink(WRITING).shape, (2, 1)), abs=2)


def compressed_scan(layering, size=(144, 72)):
    """The writing is a fine 1-bit layer, and its colour a layer six times coarser."""
    blue, place = Image.new("RGB", (100, 50), "navy"), f"{size[0]} 0 0 {size[1]} 0 0 cm"
    stencil = image(one_bit(WRITING), "/ImageMask true")
    if layering == "stencil":
        paper = image(Image.new("L", blue.size, 250))
        both = "/Resources<</XObject<</I 5 0 R/J 6 0 R>>>>"
        return pdf(f"{place} /I Do 0 0 0.5 rg /J Do", paper, stencil, size=size, page=both)
    mask = stencil if layering == "Mask" else image(one_bit(WRITING), "/ColorSpace/DeviceGray/Decode[1 0]")
    return pdf(f"{place} /I Do", image(blue, f"/ColorSpace/DeviceRGB/{layering} 6 0 R"), mask, size=size)


@pytest.mark.parametrize("layering", ["Mask", "SMask", "stencil"])
@pytest.mark.parametrize(("size", "dpi"), [((144, 72), 300), ((72, 36), 600)])
def test_a_compressed_scan_is_drawn_as_fine_as_its_mask(layering, size, dpi):
    (page,) = read_pages(compressed_scan(layering, size))
    assert page.dpi == dpi
    assert np.array_equal(page.grey < 128, ~np.asarray(one_bit(WRITING)))


def test_the_mask_is_found_in_a_file_that_only_forbids_changes():
    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(compressed_scan("Mask"))), io.BytesIO()
    writer.encrypt(user_password="", owner_password="owner", algorithm="AES-128")
    writer.write(file)
    assert next(read_pages(file.getvalue())).dpi == 300


def test_a_mask_that_lists_colours_changes_no_resolution():
    (page,) = read_pages(pdf("144 0 0 72 0 0 cm /I Do", image(WRITING, "/ColorSpace/DeviceGray/Mask[255 255]")))
    assert_shows_the_writing(page.grey)


def test_a_mask_over_the_limit_is_refused():
    mask = stream("/Subtype/Image/Width 20000/Height 20000/ImageMask true", b"")
    with pytest.raises(UnusableInput, match="megapixels"):
        list(read_pages(pdf("144 0 0 72 0 0 cm /I Do", image(WRITING, "/ColorSpace/DeviceGray/Mask 6 0 R"), mask)))


@pytest.mark.parametrize("padding", [b"\0" * 5000, b"\0" * 300_000, b" " * 9000, b"\xff" * 9000], ids=len)
def test_padding_is_ignored_but_hides_no_truncation(padding):
    data = LOSSY["pdf"](WRITING)
    assert np.array_equal(next(read_pages(data + padding)).grey, next(read_pages(data)).grey)
    with pytest.raises(UnusableInput, match="cut short"):
        list(read_pages(data[: len(data) * 9 // 10] + padding))


@pytest.mark.parametrize("padding", [b"", b"\0" * 5000], ids=len)
def test_a_file_cut_short_just_after_an_earlier_version_is_refused(padding):
    with pytest.raises(UnusableInput, match="cut short"):
        list(read_pages(LOSSY["pdf"](WRITING) + b"\n9 0 obj\n<</Type/Annot/Subtype/Wid" + padding))
