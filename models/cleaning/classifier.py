"""The script and orientation classifier: what some ink is, which way up it lies and how large it is."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.cleaning.maps import cell_means, output_map
from models.runtime import Floats, network, table
from models.scripts import LATIN, SCRIPTS, ScriptName
from scanner.page import Raster

CAPITALS, FIGURES = "capitals", "figures"
OTHER_SCRIPT, MIRRORED, TYPE, NOT_WRITING = "other script", "mirrored", "type", "not writing"
"""Beside these categories there is one for each script that the training corpus had, whether validated or not."""
TURNS = 4
STRIDE = 16
WINDOW = (6, 10)
"""The rows and columns of cells that are judged together, which hold a word or two of each of two lines."""
SIZE_GAIN = 8.0
"""The last output is the log of the size, times this."""
UPRIGHT_PRIOR = 16.0
"""This is added to the logits of upright ink that fills one cell, and shared out over more: a word is rarely turned."""


def _softmax(logits: NDArray) -> NDArray:
    """Turn logits whose last two axes are category and turn into probabilities."""
    odds = np.exp(logits - logits.max((-2, -1), keepdims=True))
    return odds / odds.sum((-2, -1), keepdims=True)


def _categories_of(script: ScriptName) -> tuple[str, ...]:
    """Capitals and figures count as Latin."""
    return (script, CAPITALS, FIGURES) if script == LATIN.name else (script,)


@dataclass(frozen=True, eq=False)
class Classification:
    logits: Floats
    """These are by row and column of cell, category, and quarter turns anticlockwise from upright."""
    ink: Floats
    """This is the share of each cell that is inked."""
    size: float
    """This is a multiple of the working size. It is rounded, so that every processor takes the same next look."""

    @property
    def cells(self) -> int:
        """Count the cells that the ink fills."""
        return max(int(np.count_nonzero(self.ink > 0.02)), 1)

    @cached_property
    def _ink_shares(self) -> NDArray:
        """Judge each window by its mean logits, and add up the verdicts, so that a mixed page shows its mixture."""
        inked = self.ink > 0
        weighted = self.logits.reshape(*self.ink.shape, -1) * self.ink[..., None]
        sums, weights = (cv2.blur(each, WINDOW[::-1], borderType=cv2.BORDER_CONSTANT) for each in (weighted, self.ink))
        windows = (sums[inked] / weights[inked, None]).reshape(-1, *self.logits.shape[2:])
        windows[..., 0] += UPRIGHT_PRIOR / self.cells**0.5
        return np.tensordot(self.ink[inked] / self.ink.sum(), _softmax(windows), 1)

    @property
    def turns(self) -> int:
        return int(self._ink_shares.sum(0).argmax())

    @property
    def turn_share(self) -> float:
        """This share of the ink lies as `turns` says."""
        return float(self._ink_shares.sum(0).max())

    def share(self, *categories: str) -> float:
        """Give the share of the ink that is of these categories."""
        return float(self._ink_shares[np.isin(table("classifier")["categories"], categories)].sum())

    def share_of_script(self, script: ScriptName) -> float:
        return self.share(*_categories_of(script))

    def log_odds_of_script(self, script: ScriptName) -> float:
        """Judge all the ink as one piece, which is a sharper test of a whole sample than the shares of its windows."""
        logits = np.tensordot(self.ink / self.ink.sum(), self.logits, 2)[:, 0]
        own = np.isin(table("classifier")["categories"], _categories_of(script))
        return float(np.logaddexp.reduce(logits[own]) - np.logaddexp.reduce(logits[~own]))

    @property
    def script(self) -> ScriptName:
        """This is the likeliest of the scripts in the table."""
        return max(SCRIPTS, key=self.share_of_script)

    @property
    def foreign_share(self) -> float:
        """This is the share of the ink that is writing in a script which the table lacks."""
        return 1 - self.share(*SCRIPTS, CAPITALS, FIGURES, MIRRORED, TYPE, NOT_WRITING)

    def turn_chances(self, cells: NDArray[np.bool_]) -> NDArray:
        """Give the probability of each quarter turn for the ink of some cells, taken as one piece."""
        return _softmax(np.tensordot(self.ink[cells] / self.ink[cells].sum(), self.logits[cells], 1)).sum(0)


def classify(mask: Raster) -> Classification:
    """Classify an ink mask that is not blank."""
    ink = cell_means(mask, STRIDE)
    outputs = network("classifier").real(output_map(network("classifier"), mask, STRIDE))
    log_size = np.average(outputs[..., -1], weights=ink) / SIZE_GAIN
    return Classification(outputs[..., :-1].reshape(*ink.shape, -1, TURNS), ink, round(float(np.exp(log_size)), 3))
