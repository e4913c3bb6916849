"""How often pasted words and copies are found, and genuine pages taken for them: python -m tests.benchmarks.copies"""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np

from models.cleaning.geometry import scale_of
from models.features.copies import copying_between
from models.features.fingerprint import Fingerprint
from models.training.roughening import roughened
from scanner.page import Page
from tests.benchmarks.trials import attempt
from tests.benchmarks.writers import PAGE_SETS, measured, writers_of
from tests.models.composed import in_lines, sheet_of, words_of
from tests.models.scans import as_jpeg, resized, turned

SOURCES = 5
"""Known pages from each set."""
NEW_TEXT, FEW = 20, 5
"""The words in a text that is all pasted, and those that are pasted among the writer's other words."""


def fingerprint_of(page):
    return Fingerprint.of(page.ink.binary, [word.box for word in page.layout.words])


def rescanned(page, rng):
    return Page(as_jpeg(turned(resized(page.grey, rng.uniform(0.6, 1.2)), rng.uniform(-3, 3))))


def forgeries(document, known, other, rng):
    """Yield the name and the page of each thing that is made from a known page and another by its writer."""
    words = words_of(known)
    cut = [words[at] for at in rng.permutation(len(words))]
    pasted = sheet_of(in_lines(cut[:NEW_TEXT]), known)[0]
    yield "All words pasted", pasted
    yield "All words pasted; rescaled, turned, JPEG", rescanned(pasted, rng)
    to_working = 1 / scale_of(known.ink.to_page, np.zeros(2))
    yield "All words pasted; another pen and paper", roughened(pasted, to_working, rng)
    mixed = [*cut[:FEW], *words_of(other)[:NEW_TEXT]]
    among = sheet_of(in_lines([mixed[at] for at in rng.permutation(len(mixed))]), known)[0]
    yield f"{FEW} words pasted among others; rescaled, turned, JPEG", rescanned(among, rng)
    yield "The whole page; rescaled, turned, JPEG", rescanned(document.page(), rng)


def main():
    rng, tallies = np.random.default_rng(0), defaultdict(Counter)
    for set_name in PAGE_SETS:
        writers = [[each for each in own if measured(each)] for own in writers_of(set_name)]
        writers = [own for own in writers if len(own) > 1]
        for own in writers:
            for pair in combinations([fingerprint_of(measured(each)) for each in own], 2):
                tallies["Two genuine pages of one writer"][copying_between(*pair).name] += 1
        for first, second, *_ in writers[:SOURCES]:
            for name, page in forgeries(first, measured(first), measured(second), rng):
                prints = getattr(attempt([page]), "fingerprints", None)
                found = copying_between(prints[0], fingerprint_of(measured(first))).name if prints else "REFUSED"
                tallies[name][found] += 1
    for name, tally in tallies.items():
        print(f"{name}: " + ", ".join(f"{count} {found.lower()}" for found, count in tally.most_common()))


if __name__ == "__main__":
    main()
