"""Random print in open fonts."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from models.scripts import SCRIPTS
from scanner.page import Raster

FONTS = Path("/usr/share/fonts")
"""The fonts are those of the Debian packages in the Makefile's TRAINING_FONTS."""


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


_EUROPEAN = ("truetype/liberation/*.ttf", "truetype/dejavu/DejaVuSans*.ttf", "truetype/noto/NotoS???-*.ttf")
_BOOK = ("opentype/urw-base35/[CNPU]*.otf", "truetype/fonts-oldstandard/*.ttf", "*/ocr-[ab]/OCR[AB].?tf")
_SCRIPT_TYPE = (
    *("opentype/dancingscript/*", "opentype/havana/*", "opentype/kaushanscript/*", "opentype/levien/*"),
    *("opentype/lobster/*", "opentype/urw-base35/Z003*", "opentype/comic-neue/*-*Italic.otf"),
    *("truetype/ecolier-court/*", "truetype/kristi/*", "truetype/leckerli-one/*"),
)
_HANDWRITING_FONTS = (
    *("opentype/bwht/*", "truetype/breip/Breip.ttf", "truetype/femkeklaver/*", "truetype/fifthhorseman/*"),
    *("truetype/humor-sans/*", "truetype/rufscript/*", "truetype/sjfonts/*"),
)
_LOWER = "eeeeetttaaaoooiiinnnssshhrrrddllcumwfgypbvkxz"
ALPHABETS = {
    "latin": (_LOWER, _EUROPEAN + _BOOK),
    "script type": (_LOWER, _SCRIPT_TYPE),
    "handwriting font": (_LOWER, _HANDWRITING_FONTS),
    "capitals": (_LOWER.upper(), _EUROPEAN + _BOOK),
    "digits": ("00112233445566778899-/.,:$()#", _EUROPEAN + _BOOK),
    "signs": ("$$$££€¥#&*%:/X", _EUROPEAN + _BOOK),
    "pictograms": (_span(0x2600, 0x269C) + _span(0x2729, 0x274B), ("truetype/dejavu/DejaVuSans.ttf",)),
    "arabic": ("اااااللللمممييوونننتتررببهعدسفقكةحجشصطخزضغذثظ", ("truetype/noto/Noto*Arabic-*.ttf",)),
    "cyrillic": (_span(0x430, 0x44F), _EUROPEAN),
    "greek": (_span(0x3B1, 0x3C9), _EUROPEAN),
    "han": (_span(0x4E00, 0x6FFF), ("truetype/wqy/wqy-microhei.ttc",)),
    "kana": (_span(0x3042, 0x3093) + _span(0x4E08, 0x4E30), ("truetype/wqy/wqy-microhei.ttc",)),
    "hangul": (_span(0xAC00, 0xD7A3), ("truetype/wqy/wqy-microhei.ttc",)),
    **{
        name.lower(): (_span(first, last), (f"truetype/noto/NotoS*{name}-*.ttf",))
        for name, first, last in (
            ("Hebrew", 0x5D0, 0x5EA),
            ("Armenian", 0x561, 0x586),
            ("Georgian", 0x10D0, 0x10F0),
            ("Devanagari", 0x915, 0x942),
            ("Bengali", 0x995, 0x9A8),
            ("Telugu", 0xC15, 0xC28),
            ("Malayalam", 0xD15, 0xD39),
            ("Thai", 0xE01, 0xE2E),
            ("Ethiopic", 0x1200, 0x1247),
        )
    },
}
_NOT_SCRIPTS = ("script type", "handwriting font", "capitals", "digits", "signs", "pictograms")
THIRD_SCRIPTS = tuple(name for name in ALPHABETS if name not in (*_NOT_SCRIPTS, *SCRIPTS))


@cache
def _font_files(alphabet: str) -> list[Path]:
    return sorted(path for pattern in ALPHABETS[alphabet][1] for path in FONTS.glob(pattern))


def typeset(rng: np.random.Generator, alphabet: str, size: int, shape: tuple[int, int], leading: float) -> Raster:
    """Coverage of a block of nonsense words, `size` pixels to the em, in one random font."""
    letters, files = ALPHABETS[alphabet][0], _font_files(alphabet)
    font = ImageFont.truetype(files[rng.integers(len(files))], size)
    image = Image.new("L", shape[::-1])
    draw = ImageDraw.Draw(image)
    tracking = " " if alphabet in ("capitals", "digits") and rng.random() < 0.3 else ""
    for top in np.arange(0, shape[0] - size, size * leading):
        words = [
            tracking.join(letters[index] for index in rng.integers(len(letters), size=rng.integers(2, 9)))
            for _ in range(shape[1] // (2 * size) + 1)
        ]
        line = " ".join(word.title() if letters == _LOWER and rng.random() < 0.25 else word for word in words)
        draw.text((2, int(top)), line, 255, font)
    return np.asarray(image)
