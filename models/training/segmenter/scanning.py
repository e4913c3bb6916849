"""What a scanner, a camera, a fax or a file format does to a sheet."""

import cv2
import numpy as np
from PIL import Image

from models.training.strokes import noise
from scanner.page import Raster


def _resized(image: Raster, size: tuple[int, ...], interpolation: int = cv2.INTER_LINEAR) -> Raster:
    return np.asarray(cv2.resize(image, size, interpolation=interpolation), np.uint8)


def _with_grain(rng: np.random.Generator, image: Raster, strength: float) -> Raster:
    grain = (noise(rng, image.shape[:2], 0.5) * np.float32(strength)).astype(np.int16)
    return np.asarray(cv2.add(image, cv2.merge([grain] * 3) if image.ndim == 3 else grain, dtype=cv2.CV_8U), np.uint8)


def one_bit(rng: np.random.Generator, grey: Raster, threshold: float) -> Raster:
    """Threshold or dither the sheet at the resolution of a scanner or a fax, and bring it back to its size."""
    size = grey.shape[::-1]
    across = rng.uniform(1, 2.2)
    down = across / 2 if rng.random() < 0.2 else across
    sensed = _resized(grey, (round(size[0] * across), round(size[1] * down)))
    if rng.random() < 0.25:
        toned = Image.fromarray(cv2.convertScaleAbs(sensed, alpha=rng.uniform(0.8, 1)))
        bits = np.asarray(toned.convert("1").convert("L"))
    else:
        bits = (_with_grain(rng, sensed, int(rng.choice([0, 6, 15]))) > threshold) * np.uint8(255)
    if rng.random() < 0.3:
        specks = rng.integers(bits.shape, size=(rng.integers(300), 2))
        bits = bits.copy()
        bits[*specks.T] = 0
    return _resized(bits, size, cv2.INTER_AREA if across > 1.6 else cv2.INTER_LINEAR)


def continuous_tone(rng: np.random.Generator, sheet: Raster) -> Raster:
    """Blur, light unevenly, add grain to and compress a grey or colour sheet."""
    size = sheet.shape[1::-1]
    if rng.random() < 0.12:
        shrink = rng.uniform(0.45, 0.8)
        sheet = _resized(_resized(sheet, (round(size[0] * shrink), round(size[1] * shrink)), cv2.INTER_AREA), size)
    elif rng.random() < 0.5:
        sheet = np.asarray(cv2.GaussianBlur(sheet, (5, 5), rng.uniform(0.3, 1.0)), np.uint8)
    light = rng.uniform(150, 255, (2, 3, 1)) if rng.random() < 0.3 else np.full((2, 3, 1), rng.uniform(190, 255))
    tint = 1 - rng.random(3) * rng.choice([0, 0.1, 0.3]) if sheet.ndim == 3 else 1
    sheet = np.asarray(cv2.multiply(sheet, _resized((light * tint).astype(np.uint8), size), scale=1 / 255), np.uint8)
    if strength := rng.choice([0, 0, 1.5, 2, 4, 7]):
        sheet = _with_grain(rng, sheet, strength)
    if rng.random() < 0.3:
        saved = cv2.imencode(".jpg", sheet, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 92))])[1]
        sheet = np.asarray(cv2.imdecode(saved, cv2.IMREAD_UNCHANGED), np.uint8)
    return sheet
