"""Run a fully convolutional network over an image of any size."""

from collections.abc import Iterator
from math import ceil

import cv2
import numpy as np
from numpy.typing import NDArray

from models.runtime import Floats, Network
from scanner.page import Raster

ALIGNMENT = 16
"""Pixels: the coarsest stride inside any of the networks."""
BAND = 450_000
"""About how many pixels a network is given at once, which bounds its memory."""
FEWEST_ROWS = 320
OVERLAP = 48
"""Rows shown above and below a band, at least."""


def padded(image: Raster) -> Raster:
    height, width = image.shape
    return np.pad(image, ((0, -height % ALIGNMENT), (0, -width % ALIGNMENT)))


def cell_means(image: Raster, stride: int) -> Floats:
    """The mean of each cell of the padded image, from 0 to 1."""
    return cv2.resize(padded(image), None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA) / np.float32(255)


def bands_of_output(network: Network, image: Raster, stride: int) -> Iterator[NDArray[np.int8]]:
    """The quantised outputs for each cell of the padded image, some rows at a time."""
    image = padded(image)
    count = max(round(len(image) / max(BAND / image.shape[1], FEWEST_ROWS)), 1)
    # All bands are of one height, because a change of shape costs the network as much as a run.
    height = ceil((len(image) + 2 * OVERLAP * (count - 1)) / count / ALIGNMENT) * ALIGNMENT
    done = 0
    while done < len(image):
        top = min(max(done - OVERLAP, 0), len(image) - height)
        end = len(image) if top + height == len(image) else top + height - OVERLAP
        band = network.quantised(image[None, top : top + height, :, None])[0]
        yield band[(done - top) // stride : (end - top) // stride]
        done = end


def output_map(network: Network, image: Raster, stride: int) -> NDArray[np.int8]:
    return np.concatenate(list(bands_of_output(network, image, stride)))
