import io
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from scanner.errors import UnusableInput, UsageError
from scanner.files import MAX_BYTES, MAX_PAGES, encode, read_pages
from scanner.page import Page
from tests.scanner.forms import EXACT, LOSSY, fax, saved, turned, written


def difference(page, image):
    assert page.grey.dtype == np.uint8
    assert page.grey.shape == image.size[::-1]
    return np.abs(page.grey.astype(int) - np.asarray(image))


@pytest.mark.parametrize("form", EXACT)
def test_a_lossless_form_gives_the_clean_page(form):
    (page,) = read_pages(EXACT[form](written()))
    assert difference(page, written()).max() <= 1


@pytest.mark.parametrize("form", LOSSY)
def test_a_lossy_form_gives_nearly_the_clean_page(form):
    (page,) = read_pages(LOSSY[form](written()))
    assert difference(page, written()).mean() < 3


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(10))
def test_a_page_is_turned_as_its_exif_asks(kind, orientation):
    (page,) = read_pages(turned(written(), kind, orientation, lossless=True))
    assert difference(page, written()).max() == 0


def test_a_fax_gets_square_pixels_and_boxes_map_back():
    data = fax(written(size=(600, 600)), 98)
    (page,) = read_pages(data)
    assert page.grey.shape == (408, 408)
    assert page.dpi == 204
    assert page.to_file @ [408, 408, 1] == pytest.approx([*Image.open(io.BytesIO(data)).size, 1])


@pytest.mark.parametrize("dpi", [(1, 300), (0, 0), (300, 301)])
def test_an_absurd_or_nearly_even_resolution_stretches_nothing(dpi):
    (page,) = read_pages(saved(written(), "TIFF", dpi=dpi))
    assert difference(page, written()).max() == 0


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_every_page_is_read_in_order(kind):
    sheets = [written("first"), written("second", (300, 400)), written("third")]
    pages = read_pages(saved(sheets[0], kind, save_all=True, append_images=sheets[1:]))
    assert [difference(page, sheet).mean() < 2 for page, sheet in zip(pages, sheets, strict=True)] == [True] * 3


def test_previews_are_not_pages():
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as tiff:
        for image, kind in ((written().reduce(4), 1), (written(), 0)):
            image.save(tiff, "TIFF", tiffinfo={254: kind})
            tiff.newFrame()
    phone = saved(written(), "MPO", save_all=True, append_images=[written().reduce(4)])
    for data in (file.getvalue(), phone):
        assert [page.grey.shape for page in read_pages(data)] == [(301, 413)]


def test_an_avif_is_known_by_any_of_its_brands():
    data = LOSSY["avif"](written())
    (page,) = read_pages(data[:8] + b"mif1" + data[12:])
    assert difference(page, written()).mean() < 3


def test_the_name_of_a_file_does_not_matter(tmp_path):
    (tmp_path / "scan.PDF").write_bytes(saved(written(), "PNG"))
    (page,) = read_pages(tmp_path / "scan.PDF")
    assert difference(page, written()).max() == 0


@pytest.mark.parametrize("grain", [0, 20])
def test_a_sheet_on_a_dark_table_is_not_a_negative(grain):
    photo = np.random.default_rng(0).normal(45, grain, (900, 1200)).clip(0, 255).astype(np.uint8)
    photo[300:601, 400:813] = 140 + np.asarray(written()) // 4
    (page,) = read_pages(saved(Image.fromarray(photo), "PNG"))
    assert np.array_equal(page.grey, photo)


def test_an_underexposed_page_is_not_a_negative_but_its_negative_is():
    dim = ((np.asarray(written()) * 0.5 + 127) * np.linspace(0.4, 0.6, 413)).astype(np.uint8)
    for stored in (dim, ~dim):
        (page,) = read_pages(saved(Image.fromarray(stored), "PNG"))
        assert np.array_equal(page.grey, dim)


def drawn_pdf(draw, **options):
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(144, 72), **options)
    draw(canvas)
    canvas.save()
    return file.getvalue()


def test_pen_strokes_in_a_pdf_are_drawn_at_300_dpi():
    (page,) = read_pages(drawn_pdf(lambda canvas: canvas.line(0, 36, 144, 36)))
    assert (page.dpi, page.grey.shape, page.grey[150, 300], page.grey[100, 300]) == (300, (300, 600), 0, 255)


def test_a_scan_nested_in_a_pdf_form_keeps_its_own_pixels():
    def draw(canvas):
        canvas.beginForm("scan")
        canvas.drawImage(ImageReader(written(size=(800, 400))), 0, 0, 72, 36)
        canvas.endForm()
        canvas.scale(2, 2)
        canvas.doForm("scan")

    (page,) = read_pages(drawn_pdf(draw))
    assert page.dpi == 400
    assert difference(page, written(size=(800, 400))).max() <= 1


def test_pdfs_can_be_read_from_several_threads():
    data = LOSSY["pdf"](written())
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: next(read_pages(data)).grey.tobytes(), range(16)))) == 1


def refusal(source):
    with pytest.raises(UnusableInput) as raised:
        list(read_pages(source))
    assert raised.value.exit_code == 3
    return str(raised.value)


@pytest.mark.parametrize(
    "form", ["png", "bmp", "pnm", "tiff", "jpeg", "webp", "heic", "avif", "gif", "jpeg 2000", "pdf"]
)
@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_a_truncated_file_is_refused(form, share):
    data = (EXACT | LOSSY)[form](written())
    assert "cut short" in refusal(data[: int(len(data) * share)])


def test_a_tiff_that_lost_its_last_page_is_refused():
    data = saved(written(), "TIFF", save_all=True, append_images=[written()], compression="tiff_lzw")
    assert "cut short" in refusal(data[: len(data) * 3 // 4])


def test_each_unusable_file_names_its_cause(tmp_path):
    assert "empty" in refusal(b"")
    assert "not an image" in refusal(b"Dear Sir,")
    assert "no file" in refusal(tmp_path / "missing.png")
    assert "no file" in refusal(tmp_path)
    assert "password" in refusal(drawn_pdf(lambda canvas: canvas.line(0, 0, 9, 9), encrypt="secret"))


def test_limits_are_checked_before_decoding(tmp_path):
    png = saved(written(), "PNG")
    header = b"IHDR" + struct.pack(">II", 20000, 20000) + png[24:29]
    assert "megapixels" in refusal(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    dot = Image.new("L", (8, 8))
    for kind in ("TIFF", "PDF"):
        with pytest.raises(UnusableInput, match="pages"):
            next(read_pages(saved(dot, kind, save_all=True, append_images=[dot] * MAX_PAGES)))
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert "MB" in refusal(tmp_path / "huge")


def test_a3_at_600_dpi_is_read():
    (page,) = read_pages(saved(Image.new("1", (7016, 9921), 1), "TIFF", compression="group4"))
    assert page.grey.shape == (9921, 7016)


@pytest.mark.parametrize("form", ["png", "bmp", "pnm", "tiff", "jpeg", "webp", "avif", "gif", "jpeg 2000", "pdf"])
def test_a_corrupted_file_gives_pages_or_a_refusal(form):
    random = np.random.default_rng(1)
    clean = (EXACT | LOSSY)[form](written().reduce(4))
    for _ in range(40):
        data = np.frombuffer(clean, np.uint8).copy()
        data[random.integers(-200, 200, 3)] = random.integers(0, 256, 3)
        try:
            assert all(page.grey.ndim == 2 for page in read_pages(data.tobytes()))
        except UnusableInput as error:
            assert str(error).endswith(".")


@pytest.mark.parametrize("suffix", [".png", ".JPG", ".tif", ".pdf"])
@pytest.mark.parametrize("synthetic", [True, False])
def test_a_saved_page_keeps_its_resolution_and_its_mark(suffix, synthetic):
    count = 3 if suffix in (".tif", ".pdf") else 1
    pages = list(read_pages(encode([Page(np.asarray(written()), 200, synthetic=synthetic)] * count, suffix)))
    assert [(page.dpi, page.synthetic) for page in pages] == [(200, synthetic)] * count
    assert difference(pages[-1], written()).mean() < 1


def test_pages_are_not_dropped_to_fit_a_format():
    with pytest.raises(UsageError, match="one page"):
        encode([Page(np.asarray(written()))] * 2, ".png")
