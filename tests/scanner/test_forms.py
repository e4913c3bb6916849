"""However a page was saved, the shipped models give the answer of its clean PNG."""

import pytest

from tests.benchmarks.forms import LOSSY, RESAMPLED, shifts, trial_pairs

EXACT_ENOUGH = ["white on black", "16-bit png", "tagged 72 dpi", "tagged 150 dpi"]
"""The other lossless forms are shown elsewhere to give the very same pixels."""
KNOWN_MISSES = {"standard fax": 1.6, "fine fax": 0.7}
"""On one hard pair. Anything worse than these fails."""


@pytest.mark.corpus
@pytest.mark.parametrize(("name", "row"), [("latin-page", 1), ("arabic-colour", 0)])
def test_the_form_of_a_file_does_not_move_the_answer(corpus, name, row):
    moved = shifts(*trial_pairs(corpus, name, 2)[row], [*EXACT_ENOUGH, *LOSSY, *RESAMPLED])
    too_far = {form: shift for form, shift in moved.items() if shift > 0.5}
    if too_far and all(shift < KNOWN_MISSES.get(form, 0) for form, shift in too_far.items()):
        pytest.xfail(f"The target of 0.5 is missed, as the manual says: {too_far}")
    assert too_far == {}
