"""What must not move an answer on text, and identification: python -m tests.benchmarks.robustness [PART...]"""

import sys
from collections import Counter, defaultdict

import numpy as np

from models.cleaning.clean import clean
from models.cleaning.geometry import scale_of
from models.comparison import compare
from models.evidence.profile import Profile
from models.gallery import Gallery, entry_of
from models.refusals import Refusal, SameScan
from models.training.corpus import documents
from models.training.roughening import roughened
from scanner.files import read_pages
from tests.benchmarks.trials import attempt, corpus_folder, profile, ratio, rows_of
from tests.models.scans import COPIES, RESCANS, pages

LISTS = ("latin-page", "latin-csafe", "arabic-page", "arabic-colour")


def grey_of(path):
    return next(read_pages(path)).grey


def some_questioned(name, count):
    """Files with up to four of their pairs of each kind."""
    rows = defaultdict(lambda: ([], []))
    for questioned, known, same in rows_of(name):
        rows[questioned][same].append([*known])
    with_both = [file for file, sides in rows.items() if all(sides)]
    chosen = np.random.default_rng(0).permutation(with_both)[:count]
    return {file: [[*map(profile, known)] for side in rows[file] for known in side[:4]] for file in chosen}


def rescans():
    shifts, flips = defaultdict(list), Counter()
    for file, knowns in (each for name in LISTS for each in some_questioned(name, 8).items()):
        before = np.nan_to_num([ratio(profile(file), known) for known in knowns])
        for change, rescan in RESCANS.items():
            changed = attempt(pages(rescan(grey_of(file))))
            after = np.nan_to_num([ratio(changed, known) for known in knowns])
            shifts[change] += [*abs(after - before)]
            flips[change] += ((np.minimum(before, after) <= -1) & (np.maximum(before, after) >= 1)).sum()
    for change, moved in shifts.items():
        print(f"{change}: {np.mean(np.array(moved) < 0.5):.0%} of {len(moved)} move under 0.5, {flips[change]} flips")


def pens():
    """Pairs of two writers, redrawn from one seed, which gives one pen and paper, and from two."""
    files = [*some_questioned("latin-page", 16)]
    writer = {document.path: document.writer for document in documents(corpus_folder(), "dev")}

    def redrawn(file, seed):
        page = next(read_pages(file))
        return attempt([roughened(page, 1 / scale_of(clean(page).to_page, np.zeros(2)), np.random.default_rng(seed))])

    drawn = {(file, seed): redrawn(file, seed) for file in files for seed in range(4)}
    for label, alike in (("one pen and paper", True), ("different ones", False)):
        ratios = [
            ratio(drawn[one], [drawn[other]])
            for one in drawn
            for other in drawn
            if writer[one[0]] < writer[other[0]] and (one[1] == other[1]) == alike
        ]
        print(
            f"Two writers, {label}: mean log10 LR {np.nanmean(ratios):.2f}, {np.mean(np.array(ratios) >= 1):.1%} green"
        )


def copies():
    files = [file for name in (*LISTS, "latin-line", "latin-word") for file in some_questioned(name, 5)]
    for change, copy in COPIES.items():
        outcomes = Counter()
        for file in files:
            copied = attempt(pages(copy(grey_of(file))))
            try:
                outcomes[
                    "refused otherwise" if isinstance(copied, Refusal) else compare(copied, [profile(file)]).condition
                ] += 1
            except SameScan:
                outcomes["known for a copy"] += 1
            except Refusal:
                outcomes["refused otherwise"] += 1
        print(f"{change}: {dict(outcomes)}")


def _searches(label, enrolled, queries):
    """With the true writer in the gallery, and taken out."""
    entries, tally = {writer: entry_of([each]) for writer, each in enrolled.items()}, Counter()
    for writer, questioned in queries:
        try:
            found, without = (
                Gallery({key: entry for key, entry in entries.items() if key != absent}).identify(
                    questioned, lambda key: [enrolled[key]]
                )
                for absent in (None, writer)
            )
        except (Refusal, AttributeError):
            continue
        tally.update(first=found.candidates[0][0] == writer, named=found.match == writer, false=bool(without.match))
    shares = (f"{name} {tally[key] / len(queries):.1%}" for key, name in NAMES.items())
    print(f"{label}, {len(queries)} searches among {len(enrolled)} writers:", ", ".join(shares))


NAMES = {"first": "top-1", "named": "named when enrolled", "false": "someone named when not enrolled"}


def identification():
    listed = documents(corpus_folder(), "dev")
    for script, sets in (("latin", ("iam", "csafe")), ("arabic", ("icfhr2012", "ahawp"))):
        own = defaultdict(list)
        for document in listed:
            if document.set in sets:
                own[document.writer].append(document)
        enrolled = {writer: profile(each[0].path) for writer, each in own.items()}
        enrolled = {key: each for key, each in enrolled.items() if isinstance(each, Profile) and each.script == script}
        queries = [(writer, profile(other.path)) for writer in enrolled for other in own[writer][1:6]]
        _searches(f"{script} page", enrolled, queries)
        if script == "latin":
            later = {other.name: writer for writer in enrolled for other in own[writer][1:]}
            lines = {(file.stem[5:].rsplit("-", 1)[0], file) for file, _, _ in rows_of("latin-line")}
            _searches("latin line", enrolled, [(later[name], profile(file)) for name, file in lines if name in later])


if __name__ == "__main__":
    for part in (rescans, pens, copies, identification):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
