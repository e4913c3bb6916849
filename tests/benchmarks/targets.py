"""The trial lists, with the classical baseline's error on each and what samehand aims at."""

from typing import NamedTuple


class Target(NamedTuple):
    baseline_eer: float | None
    """The best of the classical methods on the whole list, in per cent. They cannot search a page for a signature."""
    eer: float
    """In per cent."""
    cllr: float | None
    """None where the aim is to come within `SINGLE_CALIBRATION_LOSS` of the list's own Cllr_min."""
    green: float
    """The share of same-writer pairs that light green, in per cent."""


SINGLE_CALIBRATION_LOSS = 0.08


def _single(baseline_eer: float) -> Target:
    return Target(baseline_eer, baseline_eer / 2, None, 10 if baseline_eer > 35 else 25)


TARGETS = {
    "latin-page": Target(1.3, 0.3, 0.02, 97),
    "latin-csafe": Target(2.9, 0.5, 0.02, 97),
    "latin-icdar": Target(1.3, 0.3, 0.02, 97),
    "latin-vietnamese": Target(1.4, 0.3, 0.04, 97),
    "latin-line": Target(3.5, 0.5, 0.03, 95),
    "latin-rough": Target(14.8, 0.3, 0.02, 97),
    "latin-word": Target(14.2, 5.5, 0.22, 70),
    "latin-capitals": Target(9.5, 4.7, 0.22, 70),
    "latin-digits": Target(13.3, 6.7, 0.35, 50),
    "greek-page": Target(2.0, 1.0, 0.05, 95),
    "arabic-page": Target(3.6, 0.5, 0.02, 97),
    "arabic-colour": Target(3.3, 1.2, 0.06, 95),
    "arabic-line": Target(4.8, 0.7, 0.035, 93),
    "sig-cedar": Target(5.7, 2.0, 0.12, 85),
    "sig-sigcomp2009": Target(10.7, 5, 0.22, 70),
    "sig-bengali": Target(7.9, 2.0, 0.12, 85),
    "sig-hindi": Target(2.5, 1.2, 0.08, 90),
    "sig-utsig": Target(24.3, 12, 0.42, 50),
    "sig-susig": Target(30, 13, 0.45, 45),
    "sig-svc": Target(31, 10, 0.35, 55),
    "sig-cedar-single": _single(9.5),
    "sig-sigcomp2009-single": _single(16.1),
    "sig-bengali-single": _single(17.1),
    "sig-hindi-single": _single(6.9),
    "sig-utsig-single": _single(37.9),
    "sig-susig-single": _single(35.0),
    "sig-svc-single": _single(30.2),
    "sig-on-cheques": Target(None, 5, 0.35, 60),
    "sig-on-letters": Target(None, 8, 0.45, 45),
}
