import cv2
import numpy as np
import pytest

from models.analysis import profile_of
from models.cleaning.geometry import scaling
from models.comparison import compare
from models.edits import PageEdits
from models.systems import profile_from_bytes
from scanner.files import encode, read_sample
from scanner.page import Page
from tests.models.scans import overlap, pages, turned
from tests.models.specimens import analysed, signature, signed, slip, text


def ink_box(grey):
    return cv2.boundingRect((grey < 150).view(np.uint8))


@pytest.mark.parametrize("degrees", [0, 7, 90])
def test_the_box_of_a_text_is_that_of_its_ink_however_the_sheet_lay(degrees):
    sheet = turned(slip(1), degrees)
    (found,) = analysed(sheet).profile.found
    assert overlap(found.box, ink_box(sheet)) > 0.95


@pytest.mark.parametrize(("kind", "drawn"), [("text", slip), ("signature", signature)])
def test_a_box_is_also_given_in_the_pixels_of_the_file(kind, drawn):
    (found,) = profile_of([Page(drawn(1), to_file=scaling(2))], kind).found
    assert found.file_box == pytest.approx([2 * side for side in found.box], abs=2)


def test_a_place_names_its_file_and_page_and_is_kept_in_a_stored_profile():
    blank = np.full((600, 800), 255, np.uint8)
    files = [encode(pages(slip(1))), encode(pages(blank, slip(1, 1)), ".tif")]
    profile = profile_of(read_sample(files), "text")
    assert [(each.page, each.file, each.file_page) for each in profile.found] == [(0, 0, 0), (2, 1, 1)]
    assert profile_from_bytes(profile.to_bytes()).found == profile.found


def test_a_page_that_is_to_be_used_alone_leaves_out_the_others():
    profile = analysed(slip(2), slip(1, 1), edits={1: PageEdits(alone=True)}).profile
    assert [each.page for each in profile.found] == [1]
    assert compare(profile, [text(1)]) == compare(text(1, 1), [text(1)])


@pytest.mark.parametrize("profile", [text, signed])
def test_a_known_sample_that_is_given_twice_is_marked_as_used_once(profile):
    again = profile_from_bytes(profile(1).to_bytes())
    marks = compare(profile(1, 1), [profile(1), again, profile(1, 2)]).marks
    assert [each.found for each in marks] == [profile(1, 1).found, profile(1).found, (), profile(1, 2).found]
