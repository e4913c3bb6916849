import numpy as np

from appliance.validation.strangers import STRANGERS_EACH, draw_crossings


def test_each_genuine_signature_meets_a_few_other_signers_and_always_the_same():
    signers, genuine_rows = np.arange(8).repeat(4), range(0, 32, 2)
    crossings = draw_crossings(genuine_rows, signers)
    assert crossings == draw_crossings(genuine_rows, signers)
    assert {row for each in crossings for row in each} <= set(genuine_rows)
    for row in genuine_rows:
        met = {signers[each.known_row] for each in crossings if each.questioned_row == row}
        assert len(met) == STRANGERS_EACH and signers[row] not in met


def test_a_lone_signer_has_no_strangers():
    assert draw_crossings([0, 1], np.array([0, 0, 1])) == []
