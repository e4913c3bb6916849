import numpy as np
import pytest

from models.comparison import compare
from models.edits import PageEdits
from models.evidence.policy import Policy
from models.features.copies import Copying
from models.systems import profile_from_bytes
from tests.models.composed import in_lines, sheet_of, words_of
from tests.models.scans import as_jpeg, resized, turned
from tests.models.specimens import analysed, slip, text, topics


def reading(*specimen):
    return analysed(slip(*specimen)).pages[0]


def written_with(words, like):
    """The profile of a sheet that is made of these words, and was then scanned again."""
    sheet = sheet_of(in_lines(words), like)[0].grey
    return analysed(as_jpeg(turned(resized(sheet, 0.8), 2))).profile


@pytest.fixture(scope="module")
def pasted():
    known = reading(1, 0)
    return written_with(words_of(known)[::-1], known)


def test_a_text_of_words_cut_from_the_known_page_gets_no_ratio(pasted):
    result = compare(pasted, [text(1, 2), text(1)], policy=Policy(0.5))
    assert (result.ratio, result.light, topics(result)) == (None, "amber", ["pasted"])


def test_confirming_one_hand_does_not_lift_the_finding_of_pasted_words(pasted):
    result = compare(pasted, [text(1)], one_hand=True)
    assert (result.ratio, result.doubt, topics(result)) == (None, None, ["pasted"])


def test_pasted_words_are_found_from_either_side_and_in_stored_profiles(pasted):
    stored, known = (profile_from_bytes(each.to_bytes()) for each in (pasted, text(1)))
    assert stored.copying_with(known) == known.copying_with(stored) == {Copying.PASTED}


def test_a_few_words_pasted_among_the_writer_s_own_are_found():
    known, own = reading(1, 0), words_of(reading(1, 1))
    cut = sorted(words_of(known), key=lambda word: -word.shape[1])[:3]
    among = [cut[0], *own[:6], cut[1], *own[6:12], cut[2], *own[12:]]
    assert "pasted" in topics(compare(written_with(among, known), [text(1)]))


@pytest.mark.parametrize("script", ["latin", "arabic"])
def test_the_same_words_written_again_are_no_copy(script):
    assert text(1, 1, script).copying_with(text(1, 0, script)) == {Copying.NONE}


def test_a_slogan_on_both_sheets_is_no_copy_and_lights_no_green_until_it_is_masked():
    slogan = slip(1, 3, lines=1)
    first, second = (np.vstack([slogan, slip(1, sheet, lines=2)]) for sheet in (0, 1))
    known = [analysed(first).profile]
    result = compare(analysed(second).profile, known)
    assert (result.light, topics(result)) == ("amber", ["shared_block"])
    masked = analysed(second, edits={0: PageEdits(masks=((0, 0, *slogan.shape[::-1]),))}).profile
    assert compare(masked, known).light == "green"
