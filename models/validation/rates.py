"""The error rates that were measured when the weights were calibrated."""

import numpy as np
from numpy.typing import NDArray

from models.evidence.light import LIGHT_THRESHOLD
from models.runtime import table
from models.validation.metrics import cllr, eer

FIGURES = ("eer", "cllr", "wrong_green", "wrong_red", "same_pairs", "different_pairs")


def measure(log10_lr: NDArray, same: NDArray) -> dict[str, float]:
    wrong = (log10_lr[~same] >= LIGHT_THRESHOLD).mean(), (log10_lr[same] <= -LIGHT_THRESHOLD).mean()
    values = eer(log10_lr, same), cllr(log10_lr, same), *wrong, np.sum(same), np.sum(~same)
    return dict(zip(FIGURES, map(float, values), strict=True))


def error_rates(condition: str) -> dict[str, float]:
    """The figures for a `Result.condition`, cross-validated on the calibration writers."""
    family = condition.rpartition("-")[0]
    return dict(zip(FIGURES, table(f"calibration-{family}")[condition].tolist(), strict=True))
