"""Results for signatures that are made by hand, so that their two ratios can disagree."""

from models.evidence.light import light_of
from models.evidence.ratio import Ratio
from models.evidence.result import Result
from models.manifest import model_version


def ratio(log10_lr, bounded=False, stranger=None):
    interval = (log10_lr, log10_lr) if bounded else (log10_lr - 0.25, log10_lr + 0.25)
    return Ratio(log10_lr, interval, {"signature": log10_lr}, bounded, stranger=stranger)


def result_of(forger, stranger, notes=(), threshold=1.0, stranger_bounded=False):
    both = ratio(forger, stranger=ratio(stranger, stranger_bounded))
    light = light_of(both.deciding.log10_lr, threshold, notes)
    return Result(both, light, model_version(), "signature", "signature-several", notes=notes)
