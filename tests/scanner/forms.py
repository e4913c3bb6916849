"""One grey page, saved in each of the forms in which people bring it."""

import io

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps


def written(text="the quick fox", size=(413, 301)):
    grey = np.full(size[::-1], 255, np.uint8)
    for line in (70, 140, 210):
        cv2.putText(grey, text, (20, line), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.5, 0, 1, cv2.LINE_AA)
    return Image.fromarray(grey)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def turned(image, kind, orientation, **options):
    """Stored so that a viewer which obeys `orientation` shows `image`."""
    move = Image.Transpose
    undo = {2: move.FLIP_LEFT_RIGHT, 3: move.ROTATE_180, 4: move.FLIP_TOP_BOTTOM, 5: move.TRANSPOSE}
    undo |= {6: move.ROTATE_90, 7: move.TRANSVERSE, 8: move.ROTATE_270}
    exif = Image.Exif()
    exif[0x0112] = orientation
    return saved(image.transpose(undo[orientation]) if orientation in undo else image, kind, exif=exif, **options)


def deep(image, white):
    return Image.fromarray(np.rint(np.asarray(image) * (white / 255)).astype(np.uint16))


def transparent(image, ink):
    layer = Image.new("RGBA", image.size, ink)
    layer.putalpha(ImageOps.invert(image))
    return layer


def one_bit(image):
    darkest, lightest = image.getextrema()
    return image.point(lambda level: 255 * (level > 0.35 * darkest + 0.65 * lightest)).convert("1")


def resampled(image, across, down):
    return image.resize((round(image.width * across / 300), round(image.height * down / 300)), Image.Resampling.LANCZOS)


def fax(image, down):
    return saved(one_bit(resampled(image, 204, down)), "TIFF", compression="group4", dpi=(204, down))


def shallow_palette(image, **options):
    """A TIFF whose ColorMap has 8-bit levels where 16 bits are due."""
    data = saved(image, "TIFF", **options)
    levels = np.array(Image.open(io.BytesIO(data)).tag_v2[320], "<u2")
    assert levels.tobytes() in data
    return data.replace(levels.tobytes(), (levels >> 8).astype("<u2").tobytes())


def heic(image):
    file = io.BytesIO()
    pillow_heif.from_pillow(image.convert("RGB")).save(file, quality=90, enc_params={"preset": "ultrafast"})
    return file.getvalue()


EXACT = {
    "png": lambda image: saved(image, "PNG", dpi=(300, 300)),
    "colour png": lambda image: saved(image.convert("RGB"), "PNG"),
    "bmp": lambda image: saved(image, "BMP"),
    "pnm": lambda image: saved(image.convert("RGB"), "PPM"),
    "tiff": lambda image: saved(image, "TIFF", compression="tiff_lzw"),
    "lossless webp": lambda image: saved(image, "WEBP", lossless=True, method=0),
    "16-bit png": lambda image: saved(deep(image, 65535), "PNG"),
    "16-bit pnm": lambda image: saved(deep(image, 65535), "PPM"),
    "12 bits in a 16-bit tiff": lambda image: saved(deep(image, 4095), "TIFF"),
    "float tiff": lambda image: saved(Image.fromarray(np.asarray(image, np.float32) / 255), "TIFF"),
    "gif": lambda image: saved(image, "GIF"),
    "jpeg 2000": lambda image: saved(image.convert("RGB"), "JPEG2000"),
    "16-bit jpeg 2000 codestream": lambda image: saved(deep(image, 65535), "JPEG2000", no_jp2=True),
    "palette tiff": lambda image: saved(image.convert("P"), "TIFF"),
    "tiff with a palette of 0 to 255": lambda image: shallow_palette(image.convert("P")),
    "palette": lambda image: saved(image.convert("P"), "PNG"),
    "cmyk tiff": lambda image: saved(image.convert("CMYK"), "TIFF"),
    "transparent": lambda image: saved(transparent(image, "black"), "PNG"),
    "white on transparent": lambda image: saved(transparent(image, "white"), "PNG"),
    "transparent webp": lambda image: saved(transparent(image, "black"), "WEBP", lossless=True, method=0),
    "white on black": lambda image: saved(ImageOps.invert(image), "PNG"),
    **{f"tagged {dpi} dpi": lambda image, dpi=dpi: saved(image, "PNG", dpi=(dpi, dpi)) for dpi in (1, 72, 96, 150)},
}
"""Forms that lose nothing."""

LOSSY = {
    "jpeg": lambda image: saved(image.convert("RGB"), "JPEG", quality=85),
    "cmyk jpeg": lambda image: saved(image.convert("CMYK"), "JPEG", quality=90),
    "turned jpeg": lambda image: turned(image, "JPEG", 6, quality=90),
    "jpeg with orientation 0": lambda image: turned(image, "JPEG", 0, quality=90),
    "webp": lambda image: saved(image, "WEBP", quality=85, method=0),
    "heic": heic,
    "avif": lambda image: saved(image.convert("RGB"), "AVIF", quality=85, speed=10),
    "pdf": lambda image: saved(image, "PDF", resolution=300, quality=90),
    "pdf tagged 72 dpi": lambda image: saved(image.convert("RGB"), "PDF", quality=90),
    "1-bit png": lambda image: saved(one_bit(image), "PNG"),
    "1-bit pdf": lambda image: saved(one_bit(image), "PDF", resolution=300),
}

RESAMPLED = {
    "fine fax": lambda image: fax(image, 196),
    "standard fax": lambda image: fax(image, 98),
    "150 dpi": lambda image: saved(resampled(image, 150, 150), "PNG", dpi=(150, 150)),
    "600 dpi": lambda image: saved(resampled(image, 600, 600), "PNG", dpi=(600, 600), compress_level=1),
}
"""Of a page at 300 dpi."""
