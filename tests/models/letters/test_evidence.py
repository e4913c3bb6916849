from functools import cache

import numpy as np
import pytest
from scipy import stats

from models.features.letters import INPUTS, Letters, evidence
from models.features.letters.densities import Densities
from models.features.letters.lexemes import LEXEMES
from models.features.letters.plda import Plda, PldaStatistics, effective_count
from models.text.letter_panels import FEATURE_NAMES, panels
from tests.models.reading.written import reading_of, write

SCRIPTS = ["latin", "arabic"]


@cache
def sample(script, writer, sheet):
    return reading_of(write(script, writer, sheet).ink)


def inputs(script, first, second):
    found = evidence(first.letters, second.letters, script)
    return {(source, name): found[source][n] for source, names in INPUTS.items() for n, name in enumerate(names)}


@pytest.mark.parametrize("script", SCRIPTS)
def test_every_input_is_higher_for_one_writer_than_for_two(script):
    same, different = (inputs(script, sample(script, 1, 0), sample(script, writer, 1)) for writer in (1, 2))
    for source, name in same:
        if source == "lexemes" and script == "arabic":
            assert same[source, name] == different[source, name] == 0
        elif name != "amount":
            assert same[source, name] > different[source, name], (source, name)


@pytest.mark.parametrize("script", SCRIPTS)
def test_evidence_is_the_same_either_way_round(script):
    first, second = sample(script, 1, 0), sample(script, 2, 1)
    assert inputs(script, second, first) == pytest.approx(inputs(script, first, second), abs=1e-4)


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_sample_without_letters_is_no_evidence(script):
    found = evidence(Letters.none(), sample(script, 1, 0).letters, script)
    assert {source: values.tolist() for source, values in found.items()} == {s: [0] * len(INPUTS[s]) for s in INPUTS}


def test_all_lexemes_of_a_transcript_are_found():
    written = write("latin")
    counts = np.bincount(reading_of(written.ink, transcript=written.text).letters.lexeme)
    assert counts == pytest.approx([written.text.count(lexeme.text) for lexeme in LEXEMES], abs=1)


@pytest.mark.parametrize("script", SCRIPTS)
def test_panels_show_both_sides_and_a_table_of_modest_ratios(script):
    found = panels([[sample(script, 1, 0)]], [[sample(script, 1, 1)], [sample(script, 1, 2)]])
    assert [panel.text for panel in found if panel.source == "lexemes"] == ["th", "he", "d", "f"] * (script == "latin")
    assert len(found) > 12 and {exhibit.sample for panel in found for exhibit in panel.known} == {0, 1}
    for panel in found:
        assert panel.questioned and panel.known and panel.questioned[0].picture.shape[2] == 3
        for row in panel.rows:
            assert row.feature in FEATURE_NAMES and row.evidence == (row.feature != "Stroke width")
            assert np.isfinite(row.distance) != (row.feature == "Occurrences") and abs(row.log10_lr or 0) < 4


def test_a_rejected_cut_leaves_the_evidence():
    before = sample("latin", 1, 0)
    (panel,) = (each for each in panels([[before]], [[before]]) if (each.source, each.text) == ("lexemes", "d"))
    after = reading_of(before.ink, rejected=(panel.questioned[0].box,))
    assert (np.bincount(before.letters.lexeme) - np.bincount(after.letters.lexeme)).tolist() == [0, 0, 1, 0]
    lost = set(before.letters.glyph.tolist()) - set(after.letters.glyph.tolist())
    first = int(before.letters.lexeme_glyph[before.letters.lexeme == 2][0])
    assert {first} <= lost <= {first - 1, first, first + 1}


def test_characters_have_a_gamma_for_one_writer_and_a_gaussian_for_two():
    same, different = stats.gamma(4, scale=0.03), stats.norm(0.3, 0.07)
    densities = Densities.fit(same.rvs(50_000, random_state=0), different.rvs(50_000, random_state=1))
    at = np.array([0.1, 0.2, 0.3])
    assert densities.log10_lr(at) == pytest.approx(np.log10(same.pdf(at) / different.pdf(at)), abs=0.05)
    everywhere = densities.log10_lr(np.linspace(0, 1, 101))
    assert np.isfinite(everywhere).all() and (np.diff(everywhere) <= 1e-9).all()


def test_the_ratio_of_two_mean_shapes_is_that_of_the_two_covariance_model():
    between, counts, means = 2.0, np.array([3, 7]), np.array([0.8, -0.3])
    model = Plda(None, None, np.array([[between]]), None)
    sides = [
        PldaStatistics(np.array([count]), np.array([[mean]]), None) for count, mean in zip(counts, means, strict=True)
    ]
    noise = np.diag(1 / effective_count(counts))
    one, two = (stats.multivariate_normal(cov=noise + between * tie).logpdf(means) for tie in (1, np.eye(2)))
    assert model.ln_lr(*sides, np.array([0])) == pytest.approx([one - two])
