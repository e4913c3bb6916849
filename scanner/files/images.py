"""PNG, JPEG, JPEG 2000, WebP, AVIF, GIF, BMP, PNM, TIFF and HEIC."""

import itertools
import struct
import warnings
from collections.abc import Callable, Iterator
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImagePalette, JpegImagePlugin, TiffImagePlugin, UnidentifiedImageError

from scanner.errors import UnusableInput
from scanner.files.limits import check_pages, check_pixels, damaged
from scanner.files.tone import Pixels, dark_on_light, pixels_of, pixels_of_rgb
from scanner.files.writing import SYNTHETIC_MARK
from scanner.page import Page, Raster

# Pillow's own guard warns or fails without a remedy; `check_pixels` stands in for it before any decoding.
Image.MAX_IMAGE_PIXELS = None
# Odd metadata does no harm, and what does is reported as damage.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")

SIGNATURES = {
    "PNG": (b"\x89PNG",),
    "JPEG": (b"\xff\xd8",),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "JPEG2000": (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"),
    "GIF": (b"GIF87a", b"GIF89a"),
    "BMP": (b"BM",),
    "PPM": (b"P1", b"P2", b"P3", b"P4", b"P5", b"P6"),
}
AVIF_BRANDS = (b"avif", b"avis")
HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftypmif1", b"ftypmsf1")
DECODING_ERRORS = (OSError, SyntaxError, ValueError, TypeError, KeyError, EOFError, RuntimeError, struct.error)
TURNS: dict[int, Callable[[Raster], Raster]] = {
    2: np.fliplr,
    3: lambda raster: raster[::-1, ::-1],
    4: np.flipud,
    5: lambda raster: raster.swapaxes(0, 1),
    6: lambda raster: np.rot90(raster, -1),
    7: lambda raster: raster[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90,
}
"""By EXIF orientation. Any other value, the invalid 0 among them, means upright."""
OBLONG_PIXELS = (1.02, 4.2)
"""The ratios of the two resolutions that are believed. Faxes reach 408 by 98."""


def image_pages(stream: BinaryIO) -> Iterator[Page]:
    formats = [_format_of(stream)]
    try:
        for frame in _frames(Image.open(stream, formats=formats)):
            # Opened afresh, so that Pillow's copy is freed before the page is analysed.
            yield _page(Image.open(stream, formats=formats), frame, stream)
    except (UnidentifiedImageError, cv2.error, *DECODING_ERRORS) as error:
        raise damaged() from error


def _format_of(stream: BinaryIO) -> str:
    stream.seek(0)
    head = stream.read(64)
    for name, signatures in SIGNATURES.items():
        if head.startswith(signatures):
            return name
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "WEBP"
    if head[4:8] == b"ftyp" and any(brand in head[8 : int.from_bytes(head[:4])] for brand in AVIF_BRANDS):
        return "AVIF"
    if head[4:12] in HEIC_BRANDS:
        try:
            from pillow_heif import register_heif_opener
        except ImportError:
            raise UnusableInput(
                "HEIC photos need the 'heic' extra, which is not installed. Install it, or save the photo as JPEG."
            ) from None
        register_heif_opener()
        return "HEIF"
    raise UnusableInput("The file is not an image or a PDF that samehand reads. Save it as PNG, JPEG, TIFF or PDF.")


def _frames(image: Image.Image) -> list[int]:
    """The frames that are pages. Only a TIFF has several: other formats keep previews or animation there."""
    check_pixels(*image.size)
    if image.format != "TIFF":
        return [image.tell()]
    pages = []
    for frame in itertools.count():
        try:
            image.seek(frame)
        except EOFError:
            break
        check_pages(frame + 1)
        check_pixels(*image.size)
        is_preview = image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1
        if not is_preview:
            pages.append(frame)
    return pages or [0]


def _page(image: Image.Image, frame: int, stream: BinaryIO) -> Page:
    image.seek(frame)
    if _holds_luma(image):
        image.draft("YCbCr", None)
    if isinstance(image, TiffImagePlugin.TiffImageFile) and image.mode in ("P", "PA"):
        _mend_colour_map(image)
    exif = dict(image.getexif())
    orientation = exif.get(ExifTags.Base.Orientation)
    pixels = _opaque_webp(stream) if (image.format, image.mode) == ("WEBP", "RGB") else pixels_of(image)
    across, down = _resolution(image, exif)
    is_tiff = image.format == "TIFF"
    del image  # Its pixels are freed before a turn makes another copy.
    if orientation in TURNS and not is_tiff:  # Pillow turns a TIFF as it loads it
        pixels = pixels.map(TURNS[orientation])
    if orientation in (5, 6, 7, 8):
        across, down = down, across
    height, width = pixels.grey.shape
    grey, colour = dark_on_light(pixels).map(lambda raster: _square_pixels(raster, across, down))
    return Page(
        grey,
        dpi=max(across, down) if max(across, down) > 1 else None,
        to_file=np.diag([width / grey.shape[1], height / grey.shape[0], 1.0]),
        synthetic=exif.get(ExifTags.Base.ImageDescription) == SYNTHETIC_MARK,
        colour=colour,
    )


def _holds_luma(image: Image.Image) -> bool:
    """Whether this is a JPEG coded as YCbCr. Its own luma is a truer grey than one worked out from clipped RGB."""
    if not isinstance(image, JpegImagePlugin.JpegImageFile) or image.mode != "RGB":
        return False
    component_names = bytes(component[0] for component in image.layer)
    return image.info.get("adobe_transform") != 0 and component_names != b"RGB"


def _mend_colour_map(image: TiffImagePlugin.TiffImageFile) -> None:
    """A TIFF's palette should run to 65535, but some programs write 0 to 255, which Pillow reads as black."""
    levels = image.tag_v2[TiffImagePlugin.COLORMAP]
    if max(levels) <= 255:
        image.palette = ImagePalette.raw("RGB;L", bytes(levels))


def _opaque_webp(stream: BinaryIO) -> Pixels:
    """Pillow holds four colour copies of a WebP at once, which at 600 dpi is over half a gigabyte."""
    stream.seek(0)
    rgb = cv2.imdecode(np.frombuffer(stream.read(), np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if rgb is None:
        raise damaged()
    return pixels_of_rgb(np.asarray(rgb, np.uint8))


def _resolution(image: Image.Image, exif: dict) -> tuple[float, float]:
    """Dots per inch across and down, or 1 and 1 where the file does not say."""
    per_inch = 2.54 if exif.get(ExifTags.Base.ResolutionUnit) == 3 else 1.0
    try:
        if "dpi" in image.info:
            across, down = map(float, image.info["dpi"])
        else:
            across, down = (
                float(exif[tag]) * per_inch for tag in (ExifTags.Base.XResolution, ExifTags.Base.YResolution)
            )
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return 1.0, 1.0
    return (round(across, 1), round(down, 1)) if 0 < across < np.inf and 0 < down < np.inf else (1.0, 1.0)


def _square_pixels(raster: Raster, across: float, down: float) -> Raster:
    coarse, fine = sorted((across, down))
    if not coarse * OBLONG_PIXELS[0] < fine < coarse * OBLONG_PIXELS[1]:
        return raster
    size = round(raster.shape[1] * fine / across), round(raster.shape[0] * fine / down)
    check_pixels(*size)
    return np.asarray(cv2.resize(raster, size, interpolation=cv2.INTER_LINEAR_EXACT), np.uint8)
