import numpy as np
import pytest

from models.comparison import compare
from models.edits import PageEdits
from models.systems import profile_from_bytes
from models.text.hands import is_heading
from models.training.hands import limit_of
from tests.models.composed import lines_of, outlined_lines, sheet_of
from tests.models.specimens import analysed, slip, text, topics


def with_added_lines(places):
    """A sheet by writer 1 on which the lines at these places are by writer 2, and the middle row of each line."""
    own, other = (analysed(slip(writer, 1)).pages[0] for writer in (1, 2))
    lines = lines_of(own)
    for place, line in zip(places, lines_of(other), strict=False):
        lines.insert(place, line)
    sheet, middles = sheet_of(lines, own)
    return sheet.grey, middles


@pytest.mark.parametrize("places", [(0,), (2,), (4, 5), (1, 4)], ids=["first", "middle", "last two", "two apart"])
def test_the_lines_of_a_second_hand_withhold_the_ratio_and_are_marked(places):
    sheet, middles = with_added_lines(places)
    result = compare(analysed(sheet).profile, [text(1)])
    assert (result.ratio, result.light, topics(result)) == (None, "amber", ["several_hands"])
    questioned, known = result.marks
    assert outlined_lines(questioned.other_hand, middles) == set(places)
    assert not known.other_hand


@pytest.mark.parametrize("script", ["latin", "arabic"])
def test_pages_in_one_hand_raise_no_doubt(script):
    assert not analysed(slip(3, 0, script), slip(3, 1, script), slip(3, 2, script, 1)).profile.other_hand


def test_a_page_in_another_hand_is_named_until_it_is_masked():
    sheets = slip(1, 1), slip(2, 1, lines=1), slip(1, 2)
    profile = profile_from_bytes(analysed(*sheets).profile.to_bytes())
    assert [each.page for each in profile.other_hand] == [1]
    assert compare(profile, [text(1)]).doubt.values == {"page": 2}
    assert compare(text(1), [text(1, 3), profile]).doubt.values == {"page": 2, "number": 2}
    masked = analysed(*sheets, edits={1: PageEdits(masks=((0, 0, *sheets[1].shape[::-1]),))}).profile
    assert compare(masked, [text(1)]).light == "green"


def test_a_known_sample_by_someone_else_is_marked_whole_until_one_hand_is_confirmed():
    known = [text(1), text(2), text(1, 2)]
    assert [each.other_hand for each in compare(text(1, 1), known).marks] == [(), (), text(2).found, ()]
    assert not any(each.other_hand for each in compare(text(1, 1), known, one_hand=True).marks)


@pytest.mark.parametrize(("line", "expected"), [("ACCOUNT 4471 b", True), ("Paid on 12 May", False), ("دفع", False)])
def test_a_line_of_mostly_capitals_or_figures_is_a_heading(line, expected):
    assert is_heading(line) == expected


def test_the_fitted_limit_lets_the_chosen_share_of_false_alarms_through():
    rng = np.random.default_rng(0)
    limit = limit_of(rng.logistic(size=5000), 0.0025)
    assert np.mean(rng.logistic(size=400_000) < limit) == pytest.approx(0.0025, rel=0.4)


def test_the_limit_never_doubts_what_favours_one_hand_and_too_few_scores_doubt_nothing():
    assert limit_of(np.linspace(3, 4, 100), 0.0025) == 0
    assert limit_of([-1.0], 0.0025) == -np.inf
