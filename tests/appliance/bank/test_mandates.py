"""The rules of a mandate and of the policy by amount, on ratios that are made by hand."""

from decimal import Decimal
from math import log10

import pytest

from appliance.cheques import presented_before, under_amount_policy
from appliance.settings import parse_settings
from models.bank.mandate import Compared, Mandate, Signatory, judge
from models.evidence.policy import DEFAULT_POLICY
from models.signatures.profile import SignatureProfile
from tests.appliance.signatures import result_of

OWN, UNSURE, FORGED, OTHER = (1.6, 2.3), (0.3, 2.3), (-1.5, 1.8), (-2.0, -2.3)


def judged(rule, *signatures, incomplete=False):
    """Each signature is given as its two ratios against each signatory."""
    mandate = Mandate(rule, [Signatory(name, [None]) for name in "AB"[: len(signatures[0])]], incomplete)
    results = [{place: result_of(*ratios) for place, ratios in enumerate(each)} for each in signatures]
    for result in (result for each in results for result in each.values()):
        object.__setattr__(result, "rank", result.log10_lr_stranger)
    return judge([Compared(SignatureProfile(()), each, 1.0) for each in results], mandate, DEFAULT_POLICY)


@pytest.mark.parametrize(
    ("rule", "signatures", "light", "signed_by", "topic"),
    [
        ("any", [(OTHER, OWN)], "green", [1], None),
        ("any", [(FORGED, OTHER)], "red", [], "imitated_signatory"),
        ("any", [(OWN, OTHER), (OTHER, FORGED)], "amber", [0], "imitated_signatory"),
        ("all", [(OTHER, OWN), (OWN, OTHER)], "green", [0, 1], None),
        ("all", [(OWN, OTHER)], "amber", [0], "missing_signature"),
        ("all", [(OWN, OTHER), (OWN, OTHER)], "red", [0], "signed_twice"),
        ("all", [((1.6, 2.4), OWN), (OWN, (1.6, 2.4))], "amber", [0, 1], "signed_twice"),
        ("all", [(OWN, OTHER), (OTHER, FORGED)], "red", [0], "imitated_signatory"),
        ("all", [(OTHER, OTHER)], "red", [], "no_signatory"),
    ],
)
def test_a_mandate_gives_the_light_that_a_bank_expects(rule, signatures, light, signed_by, topic):
    result = judged(rule, *signatures)
    assert (result.light, result.signed_by) == (light, signed_by)
    assert topic in [note.topic for note in result.notes] if topic else not result.notes


def test_a_second_signatory_halves_the_ratio_against_a_stranger_and_raises_neither():
    result = judged("any", (OWN, OTHER))
    assert result.log10_lr_stranger == pytest.approx(OWN[1] - log10(2), abs=0.01) and result.log10_lr < OWN[0]
    assert judged("all", (OWN,), incomplete=True).light == "amber"


@pytest.mark.parametrize(
    ("policy", "ratios", "amount", "light", "is_paid"),
    [
        ("", UNSURE, "5", "amber", False),
        ("refer_above = 100", OWN, "100", "green", False),
        ("refer_above = 100", OWN, "100.01", "amber", False),
        ("refer_above = 100", OWN, None, "amber", False),
        ("strict_above = 100", OWN, "101", "amber", False),
        ("strict_above = 100\nstrict_threshold = 1.5", OWN, "101", "green", False),
        ("pay_below = 100", UNSURE, "99.99", "amber", True),
        ("pay_below = 100", UNSURE, "100", "amber", False),
        ("pay_below = 100", FORGED, "5", "red", False),
    ],
)
def test_the_policy_by_amount_acts_on_the_light_and_never_on_the_ratio(policy, ratios, amount, light, is_paid):
    before, settings = judged("any", (ratios,)), parse_settings(f"[cheques]\n{policy}")
    after = under_amount_policy(before, amount and Decimal(amount), settings)
    assert (after.light, after.is_paid_by_policy, after.ratio) == (light, is_paid, before.ratio)
    assert not under_amount_policy(presented_before(before, 1), Decimal(1), settings).is_paid_by_policy
