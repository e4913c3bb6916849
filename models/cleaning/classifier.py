"""The script and orientation classifier: what some ink is, which way up it lies and how large it is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.cleaning.maps import cell_means, output_map
from models.runtime import network
from models.scripts import SCRIPTS, ScriptName
from scanner.page import Raster

THIRD_SCRIPT, NOT_WRITING, SIGNED, SIZE = range(4 * len(SCRIPTS), 4 * len(SCRIPTS) + 4)
"""The network's outputs after the four quarter turns of each script."""
STRIDE = 16
UPRIGHT_PRIOR = 16.0
"""Added to the logits of upright ink that fills one cell, and shared out over more: one word is rarely turned."""


@dataclass(frozen=True)
class Classification:
    logits: NDArray
    """The network's outputs, averaged over the ink."""
    cells: int
    """How many cells the ink fills."""

    @property
    def _upright_favoured(self) -> NDArray:
        return self.logits[:THIRD_SCRIPT].reshape(-1, 4) + np.array([UPRIGHT_PRIOR / self.cells**0.5, 0, 0, 0])

    @property
    def script(self) -> ScriptName:
        return list(SCRIPTS)[self._upright_favoured[:, self.turns].argmax()]

    @property
    def turns(self) -> int:
        """Quarter turns anticlockwise from upright."""
        return int(self._upright_favoured.max(0).argmax())

    @property
    def size(self) -> float:
        """As a multiple of the working size. Rounded, so that every processor takes the same next look."""
        return round(float(np.exp(self.logits[SIZE])), 3)

    def lead_of(self, output: int) -> float:
        """By how much an output's logit exceeds that of the likelier script."""
        return float(self.logits[output] - self.logits[:THIRD_SCRIPT].max())


def classify(mask: Raster) -> Classification:
    weight = cell_means(mask, STRIDE).ravel() + 1e-6
    outputs = network("classifier").real(output_map(network("classifier"), mask, STRIDE)).reshape(len(weight), -1)
    return Classification(weight @ outputs / weight.sum(), max(int((weight > 0.02).sum()), 1))
