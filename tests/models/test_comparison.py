import io
import pickle
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from models.comparison import compare
from models.edits import PageEdits
from models.evidence.policy import Policy
from models.evidence.result import SOURCES
from models.features import macro
from models.refusals import MixedScripts, SameScan, StaleProfile
from models.systems import profile_from_bytes
from models.text.chart import chart
from models.validation.rates import error_rates
from tests.models.scans import COPIES, RESCANS
from tests.models.specimens import analysed, signed, slip, text, topics


@pytest.mark.parametrize("script", ["latin", "arabic"])
def test_one_writer_gets_support_and_two_do_not(script):
    known = [text(1, 0, script)]
    assert compare(text(1, 1, script), known).log10_lr > 1
    assert compare(text(2, 1, script), known).log10_lr < 0


@pytest.mark.parametrize(
    "sources", [each for size in (1, 2, 3, 4) for each in combinations(SOURCES, size)], ids=",".join
)
def test_the_shares_of_any_sources_add_up_to_the_answer(sources):
    result = compare(text(1, 1), [text(1)], sources)
    assert tuple(result.ratio.shares) == sources
    assert sum(result.ratio.shares.values()) == pytest.approx(result.log10_lr)
    assert result.ratio.interval[0] <= result.log10_lr <= result.ratio.interval[1]


def test_a_source_with_nothing_to_compare_contributes_nothing():
    questioned, known = text(1, 1, "arabic"), [text(1, 0, "arabic")]
    assert compare(questioned, known).ratio.shares["lexemes"] == 0
    assert compare(questioned, known, ["lexemes"]).log10_lr == 0
    assert compare(questioned, known, ["macro", "lexemes"]).log10_lr == compare(questioned, known, ["macro"]).log10_lr


@pytest.mark.parametrize("profile", [text, signed])
def test_a_stored_profile_gives_the_same_answer(profile):
    questioned, known = profile(1, 1), profile(1)
    result = compare(questioned, [known])
    assert compare(profile_from_bytes(questioned.to_bytes()), [profile_from_bytes(known.to_bytes())]) == result
    assert compare(pickle.loads(pickle.dumps(questioned)), [known]) == result


def test_the_stored_format_has_the_names_that_it_was_given():
    """If this has to change, raise the profile's FORMAT and the manifest's EXTRACTION_REVISION with it."""
    names = [" ".join(np.load(io.BytesIO(profile.to_bytes()))) for profile in (text(1), signed(1))]
    assert names == [
        "found format kind extraction synthetic script words other-hand macro style letter-pairs traits "
        "characters/classes characters/shapes characters/glyphs lexemes/classes lexemes/features lexemes/shapes "
        "lexemes/glyphs pages "
        "0/ink 0/size 0/stroke-shapes 0/stroke-places 0/word-boxes 0/word-lengths 0/word-frames 0/word-shapes",
        "found format kind extraction synthetic signatures 0/ink 0/poor-image 0/doubtful 0/coarse/middles "
        "0/coarse/places 0/coarse/weights 0/coarse/descriptors 0/fine/middles 0/fine/places 0/fine/weights "
        "0/fine/descriptors",
    ]


def test_a_profile_in_another_format_is_refused():
    np.savez(earlier := io.BytesIO(), model="0123456789ab")
    with pytest.raises(StaleProfile):
        profile_from_bytes(earlier.getvalue())


def test_a_ratio_says_whether_it_lies_at_its_bound():
    upper = text(1).family.calibrations()[-1].upper_bound
    clear, weak = (compare(text(1, 1), [text(1)], sources).ratio for sources in (SOURCES, ["lexemes"]))
    assert clear.bounded and upper.min() <= clear.log10_lr <= upper.max() and clear.unbounded > clear.log10_lr
    assert not weak.bounded and weak.has_interval and weak.unbounded == weak.log10_lr


def test_neither_the_order_of_known_samples_nor_giving_one_twice_matters():
    first, second, questioned = text(1, 0, lines=1), text(1, 2, lines=1), text(3, 1, lines=1)
    assert compare(questioned, [first, second]) == compare(questioned, [second, first, second])


@pytest.mark.parametrize("change", RESCANS)
def test_another_scan_of_the_page_gives_the_same_answer(change):
    changed = analysed(RESCANS[change](slip(1, 1))).profile
    assert compare(changed, [text(1)]).log10_lr == pytest.approx(compare(text(1, 1), [text(1)]).log10_lr, abs=0.5)


@pytest.mark.parametrize("change", COPIES)
def test_a_copy_of_the_known_scan_is_refused(change):
    with pytest.raises(SameScan):
        compare(analysed(COPIES[change](slip(1))).profile, [text(1, 2), text(1)])


@pytest.mark.parametrize("change", ["re-saved", "rescaled", "turned"])
def test_a_copy_of_a_single_word_is_refused(change):
    page = analysed(slip(1)).pages[0]
    longest = max((word.box for word in page.layout.lines[0].words), key=lambda box: box[2])
    x, y, width, height = page.ink.file_box(longest)
    word = np.pad(slip(1)[y : y + height, x : x + width], 30, constant_values=np.median(slip(1)))
    with pytest.raises(SameScan):
        compare(analysed(COPIES[change](word)).profile, [analysed(word).profile])


def test_two_scripts_are_refused_within_a_sample_and_between_two():
    with pytest.raises(MixedScripts):
        compare(text(1), [text(1, 0, "arabic")])
    with pytest.raises(MixedScripts):
        analysed(slip(1), slip(1, 0, "arabic"))


def test_profiles_of_another_model_or_kind_are_refused():
    for known in (replace(text(1), extraction="older"), signed(1)):
        with pytest.raises(StaleProfile):
            compare(text(1, 1), [known])


def test_a_word_claims_less_than_a_page_and_says_what_was_not_considered():
    box = analysed(slip(1, 1)).pages[0]
    word = max(box.layout.lines[0].words, key=lambda each: each.box[2])
    questioned = analysed(slip(1, 1), edits={0: PageEdits(crop=box.ink.file_box(word.box))}).profile
    result, of_page = compare(questioned, [text(1)]), compare(text(1, 1), [text(1)])
    assert (result.condition, of_page.condition) == ("latin-word", "latin-page")
    assert result.log10_lr < of_page.log10_lr
    assert "imitation" in topics(result)
    assert error_rates(result.condition)["eer"] > error_rates(of_page.condition)["eer"]


def test_amber_for_lack_of_writing_says_how_much_more_to_ask_for():
    result = compare(text(1, 1, "arabic", 1), [text(1, 0, "arabic", 8)], ["lexemes"])
    (note,) = result.notes
    assert note.topic == "more_writing"
    assert "questioned" in note.text
    assert 2 <= note.values["lines"] <= 5


def test_a_known_sample_by_someone_else_withholds_the_ratio():
    assert not compare(text(1, 1), [text(1), text(1, 2), text(1, 3)]).notes
    mixed = [text(1), text(2), text(1, 2)]
    result = compare(text(1, 1), mixed)
    assert (result.ratio, result.light, topics(result)) == (None, "amber", ["mixed_known"])
    assert result.doubt.values == {"number": 2}
    assert compare(text(1, 1), mixed, one_hand=True).ratio


def test_a_sheet_in_two_hands_gets_no_ratio_until_one_is_masked_or_confirmed():
    both = np.vstack([slip(1, 1), slip(2, 1)])
    profile = analysed(both).profile
    for sides in (profile, [text(1)]), (text(1), [profile]):
        withheld = compare(*sides, policy=Policy(0.5))
        assert (withheld.ratio, withheld.light, topics(withheld)) == (None, "amber", ["several_hands"])
    confirmed = compare(profile, [text(1)], one_hand=True)
    assert confirmed.ratio == compare(replace(profile, other_hand=()), [text(1)]).ratio
    assert topics(confirmed)[-1] == "one_hand" and confirmed.one_hand
    masked = analysed(both, edits={0: PageEdits(masks=((0, len(slip(1, 1)), *both.shape[::-1]),))}).profile
    result = compare(masked, [text(1)])
    assert not result.notes
    assert result.log10_lr > 1


def test_the_chart_shows_pen_and_paper_but_the_answer_ignores_them():
    rows = chart(analysed(slip(1, 1)), [analysed(slip(1))])[0].rows
    assert [row.feature for row in rows] == list(macro.NAMES)
    assert {row.feature for row in rows if not row.evidence} == {
        "Stroke width",
        "Entropy of grey values",
        "Binarisation threshold",
    }
    writing = text(1, 1).writing
    other_pen = replace(text(1, 1), writing=replace(writing, macro=writing.macro * np.where(macro.OF_THE_HAND, 1, 3)))
    assert compare(other_pen, [text(1)], ["macro"]).log10_lr == compare(text(1, 1), [text(1)], ["macro"]).log10_lr
