"""A scan as it might have come on another day: in another pen, on other paper, through another scanner."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from models.cleaning.shading import darkness, full_contrast
from models.training.strokes import around, linear_map
from scanner.page import Page, Raster

PIXELS_PER_WORKING = 1.35
"""About 200 dpi."""


def roughened(page: Page, to_working: float, rng: np.random.Generator) -> Page:
    """`to_working` takes the page to the working size. Slant and width drift too, as a hand's do between days."""
    scale = PIXELS_PER_WORKING * around(rng, 0.25)
    linear = linear_map(1, rng.normal(0, 1.5), around(rng, 0.04), rng.normal(0, 0.03))
    small = cv2.resize(page.grey, None, fx=to_working * scale, fy=to_working * scale, interpolation=cv2.INTER_AREA)
    dark = full_contrast(darkness(np.pad(small, 24, constant_values=np.median(small))))
    middle = np.array(dark.shape[::-1]) / 2
    turned = cv2.warpAffine(dark, np.column_stack([linear, middle - linear @ middle]), dark.shape[::-1])
    mask = turned / np.float32(255)
    if rng.random() < 0.75:
        from_skeleton = cv2.distanceTransform((~skeletonize(turned > 90)).view(np.uint8), cv2.DIST_L2, 3)
        mask = np.clip(1.15 * around(rng, 0.45) * scale + 0.3 - from_skeleton, 0, 1)
    light = (1 - mask * rng.uniform(0.5, 0.95)) * _paper(rng, mask.shape, scale)
    grey = np.clip(
        cv2.GaussianBlur(light, (0, 0), rng.uniform(0.4, 0.9)) + 3 * rng.standard_normal(light.shape, np.float32),
        0,
        255,
    )
    saved = cv2.imencode(".jpg", grey.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))])[1]
    return Page(np.asarray(cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE), np.uint8))


def _paper(rng: np.random.Generator, shape: tuple[int, ...], scale: float) -> np.ndarray:
    """Unevenly lit, and more often than not ruled or squared."""
    rules: Raster = np.zeros(shape, np.uint8)
    pitch = round(rng.uniform(35, 70) * scale)
    if rng.random() < 0.6:
        rules[rng.integers(pitch) :: pitch] = 1
        rules[:, :: pitch if rng.random() < 0.25 else shape[1]] = 1
    thick = cv2.dilate(rules, np.ones((rng.integers(1, 3),) * 2, np.uint8))
    lit = cv2.resize(rng.uniform(175, 255, (2, 3)).astype(np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
    return lit * (1 - thick * np.float32(rng.uniform(0.15, 0.6)))
