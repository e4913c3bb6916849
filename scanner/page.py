"""One side of a sheet, however it arrived."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Raster: TypeAlias = NDArray[np.uint8]
Box = tuple[int, int, int, int]
"""x, y, width, height."""


@dataclass(frozen=True, eq=False)
class Page:
    grey: Raster
    """Dark writing on light paper, with square pixels, turned as the file asks."""
    dpi: float | None = None
    """What the file or scanner claims. It may be false."""
    to_file: NDArray[np.float64] = field(default_factory=lambda: np.eye(3))
    """Homography from `grey` to the pixels of the input file."""
    synthetic: bool = False
    """The page is one of the project's generated specimens."""
    colour: Raster | None = None
    """RGB, height x width x 3, pixel for pixel with `grey`. It is None for a page that has no colour."""
    file: int = 0
    """Which of a sample's files the page is in, counted from 0."""
    file_page: int = 0
    """Which page of that file it is, counted from 0."""
