"""How added writing is held against the writing in question: python -m tests.benchmarks.added

The writing in question is a few words, a line or the whole of a writer's first page. The added file is their last
page, or that of each other writer of the same set. The writers are those of `train` on whom no network was trained.
"""

from collections import defaultdict
from typing import NamedTuple

from models.edits import PageEdits
from models.evidence.pairing import grouped
from models.systems import SYSTEMS
from models.text.extraction import joined
from models.text.profile import TextProfile
from models.training.corpus import documents
from tests.benchmarks.trials import attempt, corpus_folder
from tests.benchmarks.writers import measured
from tests.models.composed import in_lines, lines_of, sheet_of, words_of

SETS = ("iam", "vnondb", "icfhr2012", "ahawp")
WRITERS = 8
"""So many are taken from each set."""
FEW_WORDS, FULL_LINE = 3, 5
"""These are in words."""
HEADER = "| Writing in question | One writer withheld | A second hand let through | Let through without the rule |"


class Writer(NamedTuple):
    in_question: dict[str, TextProfile]
    """These are the parts of their first page, by amount."""
    added: TextProfile


def writer_of(first, second):
    """Analyse a writer's two pages and the parts of the first, or return None if a page is refused."""
    page, added = measured(first), attempt([second.page()])
    if not (page and isinstance(added, TextProfile)):
        return None
    full_lines = [ink for ink, line in zip(lines_of(page), page.lines, strict=True) if line.words >= FULL_LINE]
    images = {"Three words": sheet_of(in_lines(words_of(page)[:FEW_WORDS]), page)[0]}
    if full_lines:
        images["A line"] = sheet_of([full_lines[len(full_lines) // 2]], page)[0]
    profiles = {amount: attempt([image]) for amount, image in (images | {"A page": first.page()}).items()}
    usable = {amount: each for amount, each in profiles.items() if getattr(each, "script", None) == added.script}
    return Writer(usable, added.moved_to(1, 1))


def writers_of(set_name):
    pages = [each for each in documents(corpus_folder(), "calibrate") if each.set == set_name]
    with_two = [own for own in grouped([each.writer for each in pages]) if len(own) > 1]
    return [writer for own in with_two[:WRITERS] if (writer := writer_of(pages[own[0]], pages[own[-1]]))]


def is_withheld(in_question, added):
    return bool(SYSTEMS["text"].join([in_question, added], {1: PageEdits(added=True)}).other_hand)


def share(flags):
    return f"{sum(flags)} of {len(flags)}"


def main():
    withheld, let_through, without_rule = (defaultdict(list) for _ in range(3))
    for writers in map(writers_of, SETS):
        for writer in writers:
            others = [each.added for each in writers if each is not writer]
            for amount, in_question in writer.in_question.items():
                withheld[amount].append(is_withheld(in_question, writer.added))
                let_through[amount] += [not is_withheld(in_question, added) for added in others]
                without_rule[amount] += [not joined([in_question, added]).other_hand for added in others]
    print(HEADER)
    for amount in withheld:
        print(f"| {amount} | {' | '.join(share(each[amount]) for each in (withheld, let_through, without_rule))} |")


if __name__ == "__main__":
    main()
