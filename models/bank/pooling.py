"""One ratio from those of several comparisons, so that more tries do not make a match easier.

Each comparison has a ratio s against a stranger and a ratio f against a forger. Taking the probability of the signature
from a stranger as the unit, it is s from the signatory and s / f from someone who imitates that signatory.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from models.evidence.ratio import Ratio


def against_stranger(ratio: Ratio) -> Ratio:
    assert ratio.stranger
    return ratio.stranger


def _plain_figures(ratios: Sequence[Ratio]) -> NDArray:
    """Give a row for each ratio: its value and the two ends of its interval, out of logarithms."""
    return 10.0 ** np.array([(each.log10_lr, *each.interval) for each in ratios])


def _with_figures(leading: Ratio, figures: NDArray) -> Ratio:
    """Give the ratio that contributed most the pooled value and interval. It is bounded if that one was."""
    log10_lr, low, high = np.log10(figures).tolist()
    return replace(leading, log10_lr=log10_lr, interval=(low, high), shares=dict.fromkeys(leading.shares, log10_lr))


def _mean(ratios: Sequence[Ratio]) -> Ratio:
    return _with_figures(max(ratios, key=lambda each: each.log10_lr), _plain_figures(ratios).mean(0))


def over_signatories(ratios: Sequence[Ratio]) -> Ratio:
    """Pool one signature's ratios against several signatories, each of whom is as likely to sign or be imitated.

    Against a stranger this is the mean of s. Against a forger it is the sum of s over the sum of s / f, which stays
    near the ratio of the one signatory whose form the signature has.
    """
    if len(ratios) == 1:
        return ratios[0]
    strangers = list(map(against_stranger, ratios))
    from_signatory = _plain_figures(strangers)[:, :1]
    from_forger = from_signatory / _plain_figures(ratios)
    forger = _with_figures(ratios[int(from_signatory.argmax())], from_signatory.sum() / from_forger.sum(0))
    return replace(forger, stranger=_mean(strangers))


def over_signatures(ratios: Sequence[Ratio]) -> Ratio:
    """Pool the ratios of several signatures, any one of which may be the genuine one. Both become their means."""
    if len(ratios) == 1:
        return ratios[0]
    return replace(_mean(ratios), stranger=_mean(list(map(against_stranger, ratios))))


def weakest(ratios: Sequence[Ratio]) -> Ratio:
    """Pool the ratios of signatories who must all have signed. One false signature is enough, so the lowest holds."""
    forger = min(ratios, key=lambda each: each.log10_lr)
    return replace(forger, stranger=min(map(against_stranger, ratios), key=lambda each: each.log10_lr))
