"""Two samples of one strange kind look alike to the models, and must get no light for that."""

import numpy as np
import pytest

from models.comparison import compare
from models.refusals import Refusal
from models.systems import profile_from_bytes
from models.training.classifier.imitations import scribble
from models.training.typeset import typeset
from models.training.unfamiliar import drawn
from scanner.files import read_pages
from tests.benchmarks.trials import profile, rows_of
from tests.models.specimens import analysed, slip, text, topics


def in_a_handwriting_font(font, sheet):
    """The first draw of a generator chooses the font, so a block's two halves share one."""
    block = typeset(np.random.default_rng(font), "handwriting font", 70, (1400, 2000), 1.7)
    return 255 - np.vsplit(block, 2)[sheet]


STRANGE = {
    "font": in_a_handwriting_font,
    "scribble": lambda kind, sheet: drawn(scribble, np.random.default_rng([kind, sheet])).grey,
    "mirrored": lambda writer, sheet: slip(writer + 1, sheet)[:, ::-1],
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", STRANGE)
def test_strange_marks_are_refused_or_get_no_ratio(kind, seed):
    try:
        first, second = (analysed(STRANGE[kind](seed, sheet)).profile for sheet in range(2))
    except Refusal:
        return
    result = compare(profile_from_bytes(first.to_bytes()), [second], one_hand=True)
    assert (result.ratio, result.light) == (None, "amber")
    assert {"unfamiliar", "block_letters"} & set(topics(result))


@pytest.mark.parametrize("script", ["latin", "arabic"])
def test_ordinary_writing_is_familiar(script):
    assert compare(text(1, 1, script), [text(1, 0, script)]).light == "green"


@pytest.mark.corpus
def test_a_card_in_capitals_is_named_on_whichever_side_it_is():
    card, page = (profile(rows_of(name)[0][0]) for name in ("latin-capitals", "latin-page"))
    notes = [*compare(card, [page]).notes, *compare(page, [text(1), card], one_hand=True).notes]
    assert [note.values for note in notes if note.topic == "block_letters"] == [{}, {"number": 2}]


@pytest.mark.corpus
@pytest.mark.parametrize("name", ["latin-capitals", "latin-digits"])
def test_a_form_that_mixes_block_letters_with_ordinary_writing_is_not_refused(name):
    card, line = (next(read_pages(rows_of(each)[0][0])) for each in (name, "latin-line"))
    width = max(card.grey.shape[1], line.grey.shape[1])
    form = np.vstack(
        [np.pad(each.grey, ((0, 40), (0, width - each.grey.shape[1])), "maximum") for each in (card, line)]
    )
    assert analysed(form).profile.script == "latin"
