"""A script is a row of the table and its weights. Here a row with no recogniser takes the place of Latin."""

import numpy as np
import pytest

from models.analysis import explain
from models.comparison import compare
from models.edits import PageEdits
from models.manifest import forget_weights
from models.scripts import LATIN, SCRIPTS, Script
from models.systems import profile_from_bytes, trained_families
from models.text import inspection, spotting
from models.text.overlay import overlay
from scanner.errors import UnusableInput
from tests.models.scans import pages
from tests.models.specimens import analysed, slip

NEEDED = ("macro", "style", "fusion", "ensemble", "calibration", "familiarity", "hands")
"""The weights that every script has. The others that carry its name serve its recogniser."""


@pytest.fixture
def words_as_read():
    return [len(line.words) for line in analysed(slip(1)).pages[0].layout.lines]


@pytest.fixture(autouse=True)
def unread_script(words_as_read, own_weights):
    for path in own_weights.glob("*-latin.*"):
        path.rename(path.with_name(path.name.replace("latin", "unread"))) if path.name.startswith(
            NEEDED
        ) else path.unlink()
    categories = np.char.replace(np.load(own_weights / "classifier.npz")["categories"], "latin", "unread")
    np.savez(own_weights / "classifier.npz", categories=categories)
    # The Latin check leans on the recogniser, and would find all unread writing strange.
    familiarity = dict(np.load(own_weights / "familiarity-unread.npz"))
    np.savez(own_weights / "familiarity-unread.npz", **familiarity | {"most_strangeness": np.full(3, 1e9)})
    forget_weights()
    shipped = dict(SCRIPTS)
    row = Script("unread", LATIN.working_height, training_sets=())
    SCRIPTS.clear()
    SCRIPTS.update((each.name, each) for each in (row if each is LATIN else each for each in shipped.values()))
    yield
    SCRIPTS.clear()
    SCRIPTS.update(shipped)


def test_it_is_compared_by_macro_features_and_style_alone():
    known, same, other = (analysed(slip(*each)) for each in ((1, 0), (1, 1), (2, 1)))
    result = compare(profile_from_bytes(same.profile.to_bytes()), [known.profile])
    shares = result.ratio.shares
    assert (result.light, result.condition) == ("green", "unread-page")
    assert shares["lexemes"] == shares["characters"] == 0 < min(shares["macro"], shares["style"])
    assert compare(other.profile, [known.profile]).log10_lr < 0
    assert [panel.source for panel in explain(same, [known]).chart] == ["macro", "style", "style"]
    assert "unread" in [family.name for family in trained_families()]


def test_its_lines_and_words_are_found_but_not_read(words_as_read):
    (reading,) = analysed(slip(1)).pages
    described = inspection.describe(reading)
    assert [len(line["words"]) for line in described["lines"]] == pytest.approx(words_as_read, abs=2)
    assert (described["script"], described["lexemes"], reading.layout.text.strip()) == ("unread", [], "")
    assert overlay(next(iter(pages(slip(1)))), reading).shape == (*slip(1).shape, 3)
    index = spotting.WordIndex.from_bytes(spotting.WordIndex.of([reading]).to_bytes())
    assert spotting.search(spotting.query_of_text("12"), index) == []


def test_a_transcript_is_refused_with_its_reason():
    with pytest.raises(UnusableInput, match="not read"):
        analysed(slip(1), edits={0: PageEdits(transcript="some words")})
