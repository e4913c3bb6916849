"""The ensemble's verdict, calibrated and bounded: the last step for text and signatures alike."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Calibration
from models.evidence.ensemble import EnsembleLogits
from models.runtime import table

FORMAT = 1


@dataclass(frozen=True, eq=False)
class SiteCalibration:
    model: str
    tables: dict[str, NDArray]
    """In place of the shipped ones of some families."""

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, format=FORMAT, model=self.model, **self.tables)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "SiteCalibration":
        with np.load(io.BytesIO(content)) as arrays:
            return cls(arrays["model"].item(), {name: arrays[name] for name in set(arrays) - {"format", "model"}})


def calibrations(family: str, site: SiteCalibration | None) -> NDArray:
    """A script has a `Calibration.table` for each subset of the sources, and `signature` has one."""
    return site.tables[family] if site and family in site.tables else table(f"calibration-{family}")["tables"]


@dataclass(frozen=True)
class Weight:
    log10_lr: float
    interval: tuple[float, float]
    unbounded: float

    @classmethod
    def of(cls, logits: EnsembleLogits, row: int, calibration: Calibration, amount: float) -> "Weight":
        score = logits.score[row]
        log10_lr, low, high = calibration.bounded(np.append(score, logits.spread(row)), amount).tolist()
        return cls(log10_lr, (low, high), float(calibration.unbounded(score, amount)))

    def at_most(self, ceiling: float) -> "Weight":
        low, high = self.interval
        return Weight(
            min(self.log10_lr, ceiling), (min(low, ceiling), min(high, ceiling)), min(self.unbounded, ceiling)
        )
