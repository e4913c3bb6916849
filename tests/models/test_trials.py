"""The shipped weights on a part of each trial list. The benchmark has the whole lists and their targets."""

import numpy as np
import pytest

from models.validation.rates import measure
from tests.benchmarks.trials import kind_of, profile, ratio, rows_of

WORST_CLLR = {
    "latin-page": 0.15,
    "latin-line": 0.25,
    "latin-rough": 0.2,
    "latin-word": 0.6,
    "arabic-page": 0.25,
    "arabic-colour": 0.25,
    "arabic-line": 0.35,
    "sig-cedar": 0.4,
    "sig-utsig": 0.7,
}
FILES = 30


def part_of(name):
    """The rows among the files of the first same-writer pairs, spread over the list."""
    rows = rows_of(name)
    if kind_of(name) == "signature":
        return rows[::3]
    files = set()
    for index in np.random.default_rng(0).permutation(len(rows)):
        questioned, known, same = rows[index]
        if same and len(files) < FILES * (4 if name in ("latin-word", "arabic-line") else 1):
            files |= {questioned, *known}
    return [row for row in rows if files >= {row[0], *row[1]}]


@pytest.mark.corpus
@pytest.mark.parametrize("name", WORST_CLLR)
def test_real_writers_are_told_apart_with_few_wrong_lights(name):
    kind, rows = kind_of(name), part_of(name)
    ratios = np.array([ratio(profile(one, kind), [profile(each, kind) for each in known]) for one, known, _ in rows])
    figures = measure(np.nan_to_num(ratios), np.array([same for *_, same in rows]))
    assert min(figures["same_pairs"], figures["different_pairs"]) >= 10
    assert figures["cllr"] < WORST_CLLR[name]
    assert max(figures["wrong_green"], figures["wrong_red"]) <= 0.07
    assert np.isnan(ratios).mean() < 0.05
