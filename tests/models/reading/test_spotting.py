import io
import zlib

import numpy as np
import pytest

from models.text.spotting import FORMAT, WORTH_SHOWING, WordIndex, query_of_image, query_of_text, search
from scanner.errors import UnusableInput
from scanner.page import Page
from tests.benchmarks.reading_scores import matches
from tests.models.reading.written import reading_of, write

WORDS = [("latin", "harbour"), ("latin", "the"), ("arabic", "البحر")]


def index_of(script):
    return WordIndex.of([reading_of(write(script).ink, number=2)])


def finds_first(hits, boxes):
    return len(matches([hit.box for hit in hits[: len(boxes)]], boxes)) == len(boxes) > 0


@pytest.mark.parametrize(("script", "word"), WORDS)
def test_a_typed_word_is_found_before_all_others(script, word):
    hits = search(query_of_text(word), index_of(script))
    assert finds_first(hits, write(script).boxes_of(word))
    assert hits[0].page == 2 and WORTH_SHOWING < hits[0].score <= 1
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


@pytest.mark.parametrize(("script", "word"), WORDS[::2])
def test_a_word_is_found_by_an_example_in_another_hand(script, word):
    other = write(script, writer=3)
    x, y, width, height = other.boxes_of(word)[0]
    example = Page(np.pad(255 - other.ink.mask[y : y + height, x : x + width], 12, constant_values=255))
    assert finds_first(search(query_of_image(example), index_of(script)), write(script).boxes_of(word))


def test_case_and_punctuation_do_not_count():
    index = index_of("latin")
    assert search(query_of_text(" Harbour, "), index) == search(query_of_text("harbour"), index)


def test_an_absent_word_is_not_worth_showing():
    assert all(hit.score < WORTH_SHOWING for hit in search(query_of_text("elephant"), index_of("latin")))


def test_a_word_in_the_other_script_and_an_empty_index_give_no_hit():
    assert search(query_of_text("البحر"), index_of("latin")) == search(query_of_text("the"), WordIndex.of([])) == []


@pytest.mark.parametrize("typed", ["", "?!", "two words", "a" * 41, "你好"])
def test_what_is_not_one_word_is_refused(typed):
    with pytest.raises(UnusableInput, match="one word"):
        query_of_text(typed)


def test_a_stored_index_gives_the_same_hits():
    index, query = index_of("latin"), query_of_text("the")
    assert search(query, WordIndex.from_bytes(index.to_bytes())) == search(query, index)


def test_an_index_from_a_later_release_is_refused():
    file = io.BytesIO()
    np.save(file, FORMAT + 1)
    with pytest.raises(UnusableInput, match="later release"):
        WordIndex.from_bytes(zlib.compress(file.getvalue()))
