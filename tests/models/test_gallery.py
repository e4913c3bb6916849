from dataclasses import replace

import numpy as np

from models.evidence.policy import Policy
from models.gallery import SHORTLIST, Gallery, entry_of
from tests.models.specimens import analysed, signature, signed, text


def identify(questioned, enrolled, copies=1, **options):
    entries = {(key, copy): entry_of(known) for key, known in enrolled.items() for copy in range(copies)}
    return Gallery(entries).identify(questioned, lambda key: enrolled[key[0]], **options)


def test_the_true_writer_is_named():
    found = identify(text(1, 1), {writer: [text(writer)] for writer in (2, 1, 3)})
    assert found.match == found.candidates[0][0] == (1, 0)
    assert len(found.candidates) == 3


def test_nobody_is_named_whose_ratio_is_short_of_the_sites_threshold():
    found = identify(text(1, 1), {writer: [text(writer)] for writer in (2, 1, 3)}, policy=Policy(4))
    assert found.match is None and found.candidates[0][0] == (1, 0)


def test_a_candidate_whose_ratio_is_withheld_keeps_their_place_and_is_not_named():
    enrolled = {2: [text(2)], 1: [replace(text(1), other_hand=text(1).found)]}
    found = identify(text(1, 1), enrolled)
    assert found.match is None and [(key, each.ratio is None) for (key, _), each in found.candidates] == [
        (1, 1),
        (2, 0),
    ]
    assert identify(text(1, 1), enrolled, one_hand=True).match == (1, 0)


def test_a_stranger_gets_a_shortlist_and_no_name():
    found = identify(text(1, 1), {writer: [text(writer)] for writer in (2, 3)}, copies=20)
    assert found.match is None
    assert len(found.candidates) == SHORTLIST


def test_nobody_is_named_when_two_fit_equally():
    found = identify(text(1, 1), {1: [text(1)], 2: [text(2)]}, copies=2)
    assert found.match is None
    assert found.candidates[0][1].light == "green"


def test_a_signature_finds_its_signer_any_way_up():
    questioned = analysed(np.rot90(signature(1, 3)), kind="signature").profile
    found = identify(
        questioned, {writer: [signed(writer), signed(writer, 1)] for writer in (2, 1, 3)}, copies=SHORTLIST
    )
    assert {writer for (writer, _), _ in found.candidates} == {1}
