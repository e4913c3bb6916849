import json

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from models.features.letters.skeleton import SKELETON
from models.scripts import orthography_of
from models.text.inspection import describe
from models.text.overlay import LEXEME, LINE, WORD, overlay
from scanner.errors import UnusableInput
from scanner.page import Page
from tests.benchmarks.reading_scores import matches
from tests.models.reading.written import reading_of, write


@pytest.fixture(params=["latin", "arabic"])
def written(request):
    return write(request.param)


def error_rate(reading, written):
    return Levenshtein.distance(reading.layout.text, written.text) / len(written.text)


def test_free_reading_needs_no_typing(written):
    reading = reading_of(written.ink)
    assert error_rate(reading, written) < 0.2 and reading.layout.confidence > 0.7


def test_a_lexicon_corrects_the_free_reading(written):
    free, corrected = reading_of(written.ink), reading_of(written.ink, lexicon=tuple(written.text.split()))
    assert error_rate(corrected, written) <= min(error_rate(free, written), 0.04)


def test_a_word_far_from_all_of_the_lexicon_is_left_as_it_was_read():
    ink = write("latin").ink
    assert reading_of(ink, lexicon=("zzzzqqqq", "xkcxkcx")).layout.text == reading_of(ink).layout.text


@pytest.mark.parametrize("between_lines", ["\n", "\r\n", " "])
def test_a_transcript_is_mapped_word_for_word_whatever_its_line_breaks(written, between_lines):
    layout = reading_of(written.ink, transcript=between_lines.join(written.lines)).layout
    assert layout.text == written.text
    assert matches([word.box for word in layout.words], written.boxes) == {n: n for n in range(len(written.boxes))}


def test_a_transcript_may_leave_out_a_line(written):
    transcript = "\n".join(written.lines[:1] + written.lines[2:])
    assert reading_of(written.ink, transcript=transcript).layout.text == transcript


def test_the_transcript_of_another_page_is_refused(written):
    other = write(written.ink.script, sheet=1).text
    for transcript in (other, other * 200, "你好"):
        with pytest.raises(UnusableInput, match="does not match"):
            reading_of(written.ink, transcript=transcript)


def test_characters_follow_each_other_in_the_direction_of_the_script(written):
    glyphs = reading_of(written.ink, transcript=written.text).layout.glyphs
    assert "".join(
        orthography_of(written.ink.script).letter_classes[kind].strip("ـ") for kind in glyphs["kind"]
    ) == "".join(written.text.split())
    steps = np.diff(glyphs["box"][:, 0] + glyphs["box"][:, 2] / 2)[np.diff(glyphs["word"]) == 0]
    assert np.mean((steps > 0) == (written.ink.script == "latin")) > 0.95


def test_the_description_is_json_with_every_lexeme_in_its_word():
    written = write("latin")
    page = json.loads(json.dumps(describe(reading_of(written.ink, transcript=written.text)), allow_nan=False))
    assert tuple(line["text"] for line in page["lines"]) == written.lines
    counts = {lexeme["text"]: len(lexeme["features"]) for lexeme in page["lexemes"]}
    assert counts == {"th": 13, "he": 11, "d": 5, "f": 5}
    for lexeme in page["lexemes"]:
        middle = np.add(lexeme["box"][:2], np.divide(lexeme["box"][2:], 2))
        boxes = np.array(written.boxes)
        (word,) = np.flatnonzero(((middle > boxes[:, :2]) & (middle < boxes[:, :2] + boxes[:, 2:])).all(1))
        assert lexeme["text"] in written.text.split()[word]


def test_the_overlay_shows_lines_words_letters_and_skeletons(written):
    picture = overlay(Page(255 - written.ink.mask), reading_of(written.ink))
    assert picture.shape == (*written.ink.mask.shape, 3)
    for colour in (LINE, WORD, LEXEME, SKELETON):
        assert (np.abs(picture - np.array(colour)).max(2) < 60).sum() > 100
