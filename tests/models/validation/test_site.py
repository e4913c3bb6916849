from dataclasses import replace

import numpy as np
import pytest

from models.comparison import compare
from models.evidence.families import SiteCalibration
from models.evidence.pairing import Labelled
from models.evidence.policy import Policy
from models.manifest import model_version
from models.signatures.references import FAMILY
from models.validation.site import FEWEST_WRITERS, refit
from tests.models.specimens import signed


@pytest.fixture(scope="module")
def single_references():
    """Two genuine signatures and a forgery of each signer, which make no case with five references."""
    return [
        Labelled(signed(signer, sheet, forged=sheet == 2), str(signer), genuine=sheet < 2)
        for signer in range(1, FEWEST_WRITERS + 1)
        for sheet in range(3)
    ]


def test_a_calibration_changes_only_the_conditions_that_it_has_data_for(single_references):
    fitted = refit(single_references, None)
    policy = Policy(calibration=SiteCalibration.from_bytes(fitted.site.to_bytes()))
    five = [signed(1, sheet) for sheet in range(5)]
    assert list(fitted.figures) == ["signature-single"]
    assert compare(signed(1, 9), five, policy=policy) == compare(signed(1, 9), five)
    after, before = compare(signed(1, 9), five[:1], policy=policy), compare(signed(1, 9), five[:1])
    assert after.log10_lr != before.log10_lr
    assert after.log10_lr_stranger != before.log10_lr_stranger


def test_the_other_conditions_keep_the_sites_earlier_calibration(single_references):
    earlier = replace(FAMILY.calibrations()[0], slope=np.array([0.5, 0.6]), upper_bound=np.array([1.1, 1.2]))
    site = refit(single_references, SiteCalibration(model_version(), {FAMILY.name: [earlier, earlier]})).site
    afresh = refit(single_references, None).site
    single, several = FAMILY.calibrations(site)[0].to_array().T
    assert several.tolist() == earlier.to_array()[:, 1].tolist()
    assert single == pytest.approx(FAMILY.calibrations(afresh)[0].to_array()[:, 0])
