"""How often a second hand is found, and one hand taken for two: python -m tests.benchmarks.hands

Lines by another writer of the same set are put in at a random place among a page's own, at the same size and in the
same ink, and the composed image is analysed afresh.
"""

import numpy as np

from models.text.hands import odd_lines, odd_writings
from tests.benchmarks.trials import attempt
from tests.benchmarks.writers import PAGE_SETS, measured, writers_of
from tests.models.composed import lines_of, outlined_lines, sheet_of

COMPOSED = 15
"""Pages for each set and number of added lines."""
FULL_LINE = 5
"""Words."""
HEADER = "| Set | Pages flagged | Writers' pages flagged together | 1 line | 2 | 3 | A page | Outlined rightly |"


def with_added_lines(own, other, count, rng):
    """Whether the lines were found, and whether just one of the two hands was then outlined."""
    foreign = [ink for ink, line in zip(lines_of(other), other.lines, strict=True) if line.words >= FULL_LINE]
    if len(foreign) < count:
        return None
    lines, first = lines_of(own), rng.integers(len(foreign) - count + 1)
    place = rng.integers(len(lines) + 1)
    page, middles = sheet_of([*lines[:place], *foreign[first : first + count], *lines[place:]], own)
    outlined = outlined_lines(getattr(attempt([page]), "other_hand", ()), middles)
    added = set(range(place, place + count))
    return bool(outlined), outlined in (added, set(range(len(middles))) - added)


def share(flags):
    return f"{sum(flags)} of {len(flags)}"


def row(set_name, rng):
    writers = [pages for own in writers_of(set_name) if (pages := list(filter(None, map(measured, own))))]
    alone = [bool(odd_lines(page.lines, page.writing.script)) for own in writers for page in own]
    together = [bool(odd_writings([page.writing for page in own])) for own in writers if len(own) > 1]
    pairs = [(own[0], other[-1]) for own, other in zip(writers, [*writers[1:], writers[0]], strict=True)]
    added = [[each for pair in pairs[:COMPOSED] if (each := with_added_lines(*pair, n, rng))] for n in (1, 2, 3)]
    found = [[is_found for is_found, _ in outcomes] for outcomes in added]
    a_page = [bool(odd_writings([own.writing, other.writing])) for own, other in pairs]
    rightly = [is_right for outcomes in added for is_found, is_right in outcomes if is_found]
    return f"| `{set_name}` | " + " | ".join(map(share, (alone, together, *found, a_page, rightly))) + " |"


def main():
    print(HEADER)
    for set_name in PAGE_SETS:
        print(row(set_name, np.random.default_rng(0)), flush=True)


if __name__ == "__main__":
    main()
