"""The `dev` writers who wrote whole pages, and those pages measured."""

from functools import cache

from models.edits import PageEdits
from models.evidence.pairing import grouped
from models.refusals import Refusal
from models.text.extraction import extract_page
from models.training.corpus import documents
from tests.benchmarks.trials import corpus_folder

PAGE_SETS = ("iam", "csafe", "icdar2013", "vnondb", "icfhr2012", "ahawp")
MOST_SHEETS = 3


def writers_of(set_name):
    """The pages of each of a set's `dev` writers."""
    pages = [each for each in documents(corpus_folder(), "dev") if each.set == set_name and each.script != "greek"]
    return [[pages[at] for at in own[:MOST_SHEETS]] for own in grouped([each.writer for each in pages])]


@cache
def measured(document):
    """None for a page that is refused."""
    try:
        return extract_page(document.page(), PageEdits())
    except Refusal:
        return None
