from dataclasses import replace
from itertools import product

import pytest

from models.evidence.light import Light
from models.evidence.notes import COPY, PLAIN, POOR_IMAGE
from tests.appliance.signatures import ratio, result_of
from webui import verdicts
from webui.verdicts import verdict_of


@pytest.mark.parametrize(
    ("forger", "stranger", "notes", "verdict"),
    [
        (1.5, 3, (), verdicts.OWN),
        (0.2, 3, (), verdicts.PERHAPS_IMITATED),
        (1.5, 3, (PLAIN,), verdicts.PERHAPS_IMITATED),
        (1.5, 0.3, (), verdicts.UNSETTLED),
        (-2, -3, (POOR_IMAGE,), verdicts.UNSETTLED),
        (-1.5, 2, (), verdicts.IMITATED),
        (-1.5, 0.3, (), verdicts.ANOTHER_SIGNER),
        (1.5, -2, (), verdicts.ANOTHER_SIGNATURE),
    ],
)
def test_the_words_tell_an_imitation_from_another_signature(forger, stranger, notes, verdict):
    assert verdict_of(result_of(forger, stranger, notes)) == verdict


def test_no_words_stand_beside_two_different_lights():
    values, lights = (-3, -1, -0.6, 0, 0.6, 1, 3), {}
    for given in product(values, values, ((), (PLAIN,), (POOR_IMAGE,)), (0.5, 1, 4)):
        result = result_of(*given)
        lights.setdefault(verdict_of(result).headline, set()).add(result.light)
    assert len(lights) == 6 and all(len(each) == 1 for each in lights.values())


def test_an_answer_without_a_second_ratio_is_headed_by_its_opinion():
    old = replace(result_of(1.5, 3), ratio=ratio(1.5))
    withheld = replace(old, ratio=None, light=Light.AMBER, notes=(COPY,))
    assert verdict_of(old) == ("Moderate support for the same writer", verdicts.ADVICE[Light.GREEN])
    assert verdict_of(withheld) == ("No opinion is given", verdicts.ADVICE[Light.AMBER])
