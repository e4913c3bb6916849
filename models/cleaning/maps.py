"""Run a fully convolutional network over an image of any size."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from models.runtime import Floats, Network
from scanner.page import Raster

ALIGNMENT = 16
"""This is the coarsest stride, in pixels, inside the networks that take an ink mask."""
FEWEST_ROWS = 320


class Tiling(NamedTuple):
    """How an image is cut into bands for a network."""

    alignment: int
    """Each side is padded to a multiple of this, which is the network's coarsest stride."""
    band_pixels: int
    """The network is given about so many pixels at once, which bounds its memory."""
    overlap: int
    """At least so many rows are shown above and below a band."""


OF_INK = Tiling(ALIGNMENT, band_pixels=450_000, overlap=48)


def padded(image: Raster, alignment: int = ALIGNMENT) -> Raster:
    height, width = image.shape[:2]
    border = cv2.copyMakeBorder(image, 0, -height % alignment, 0, -width % alignment, cv2.BORDER_CONSTANT)
    return np.asarray(border, np.uint8)


def cell_means(image: Raster, stride: int) -> Floats:
    """Give the mean of each cell of the padded image, from 0 to 1."""
    means = cv2.resize(padded(image), None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA)
    return np.asarray(means, np.float32) / 255


def bands_of_output(
    network: Network, image: Raster, stride: int, tiling: Tiling = OF_INK
) -> Iterator[NDArray[np.int8]]:
    """Yield the quantised outputs for each cell of the padded image, some rows at a time."""
    alignment, band_pixels, overlap = tiling
    image = np.atleast_3d(padded(image, alignment))
    count = max(round(len(image) / max(band_pixels / image.shape[1], FEWEST_ROWS)), 1)
    # All bands are of one height, because a change of shape costs the network as much as a run.
    height = ceil((len(image) + 2 * overlap * (count - 1)) / count / alignment) * alignment
    done = 0
    while done < len(image):
        top = min(max(done - overlap, 0), len(image) - height)
        end = len(image) if top + height == len(image) else top + height - overlap
        band = network.quantised(image[None, top : top + height])[0]
        yield band[(done - top) // stride : (end - top) // stride]
        done = end


def output_map(network: Network, image: Raster, stride: int, tiling: Tiling = OF_INK) -> NDArray[np.int8]:
    return np.concatenate(list(bands_of_output(network, image, stride, tiling)))
