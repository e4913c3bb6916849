"""Run a fully convolutional network over an image of any size."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from models.runtime import Floats, Network
from scanner.page import Raster

ALIGNMENT = 16
"""Pixels: the coarsest stride inside any of the networks."""
BAND = 1 << 21
"""Pixels given to a network at once, which bounds its memory."""
OVERLAP = 64
"""Rows shown above and below a band."""


def padded(image: Raster) -> Raster:
    height, width = image.shape
    return np.pad(image, ((0, -height % ALIGNMENT), (0, -width % ALIGNMENT)))


def cell_means(image: Raster, stride: int) -> Floats:
    """The mean of each cell of the padded image, from 0 to 1."""
    return cv2.resize(padded(image), None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA) / np.float32(255)


def bands_of_output(network: Network, image: Raster, stride: int) -> Iterator[NDArray[np.int8]]:
    """The quantised outputs for each cell of the padded image, some rows at a time."""
    image = padded(image)
    rows = max(BAND // image.shape[1] // ALIGNMENT, 1) * ALIGNMENT
    for top in range(0, len(image), rows):
        above = min(top, OVERLAP)
        band = network.quantised(image[None, top - above : top + rows + OVERLAP, :, None])[0]
        yield band[above // stride : (above + rows) // stride]


def output_map(network: Network, image: Raster, stride: int) -> NDArray[np.int8]:
    return np.concatenate(list(bands_of_output(network, image, stride)))
