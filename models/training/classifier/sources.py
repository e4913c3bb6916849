"""What the classifier learns each of its categories from, and how much of its training each source gets."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np

from models.cleaning.classifier import CAPITALS, FIGURES, MIRRORED, NOT_WRITING, OTHER_SCRIPT, TYPE
from models.scripts import LATIN, SCRIPTS
from models.training.alphabets import alphabets_of
from models.training.classifier import imitations
from models.training.classifier.setting import page_of_letters, page_of_words, word_of
from models.training.corpus import Document
from models.training.strokes import Bank, Strokes, pick, plain_binary
from models.training.typeset import ALPHABETS, THIRD_SCRIPTS
from scanner.specimens import Specimen, draw

GENERATED = 2500
"""So many blocks are generated for a source that has the whole of the training to itself."""
SHORTEST_PAGE = 500
"""Writing narrower than this many working pixels is a word, which does not show its writer's size."""
OTHER_SHARE = 0.06
"""A script that is in the corpus but not in the table gets this share of the examples, as a category of its own."""


@dataclass(frozen=True, eq=False)
class Source:
    category: str
    share: float
    blocks: list[Strokes]
    sized: bool = False
    """The blocks are real pages at the working size, so the size of a crop is known."""
    mirrored: bool = False


def _generated(category: str, share: float, make: Callable[[np.random.Generator], Strokes], effort: float) -> Source:
    count = ceil(GENERATED * share * min(effort, 1))
    blocks = [make(np.random.default_rng(seed)) for seed in range(count)]
    return Source(category, share, blocks, sized=category != NOT_WRITING)


def _real_writing(bank: Bank, documents: list[Document], effort: float) -> list[Source]:
    pages: dict[str, list[Strokes]] = defaultdict(list)
    words: dict[str, list[Strokes]] = defaultdict(list)
    for document, strokes in bank:
        if document.script and (document.script == "other" or not document.label):
            (pages if strokes.extent[0] > SHORTEST_PAGE else words)[document.script].append(strokes)
    sources = [Source(OTHER_SCRIPT, 0.02, words.pop("other", []) + pages.pop("other", []))]
    for name in sorted({*pages, *words}):
        if name in SCRIPTS:
            of_pages, of_words, _ = SCRIPTS[name].classifier_shares
            sources += [Source(name, of_pages, pages[name], sized=True), Source(name, of_words, words[name])]
            sources.append(Source(MIRRORED, of_pages / 5, pages[name], mirrored=True))
        elif len(pages[name]) > len(words[name]):
            sources.append(Source(name, OTHER_SHARE, pages[name], sized=True))
        else:
            single = [word_of(each) for each in documents if each.script == name]
            sources.append(_generated(name, OTHER_SHARE, lambda rng, own=single: page_of_words(rng, own), effort))  # type: ignore[misc]
    return sources


def _block_letters(documents: list[Document], effort: float) -> list[Source]:
    """Small letters in comb boxes count as capitals, since they are no more like running writing than those are."""
    alphabets = alphabets_of(documents)

    def source(category: str, share: float, signs: str, boxed_share: float) -> Source:
        def page(rng: np.random.Generator) -> Strokes:
            return page_of_letters(rng, pick(rng, alphabets), signs, rng.random() < boxed_share)

        return _generated(category, share, page, effort)

    kinds = (
        (CAPITALS, 0.06, ascii_uppercase, 0.4),
        (CAPITALS, 0.01, ascii_lowercase, 1.0),
        (FIGURES, 0.04, digits, 0.5),
        (LATIN.name, 0.015, ascii_lowercase, 0.0),
    )
    return [source(*kind) for kind in kinds] if alphabets else []


def _specimen(rng: np.random.Generator, script: str) -> Strokes:
    page = draw(Specimen(int(rng.integers(100, 1000)), script, lines=2))  # type: ignore[arg-type]
    return imitations.at_working_size(plain_binary(page.grey), SCRIPTS[script].working_height)


def _imitations(effort: float) -> list[Source]:
    """The table's own scripts are bent type too, so that the network learns other scripts, not the look of type."""

    def bent(category: str, share: float, *alphabets: str) -> Source:
        made = _generated(category, share, lambda rng: imitations.bent_type(rng, pick(rng, alphabets)), effort)
        return Source(category, share, made.blocks)

    fonts = ("script type", "handwriting font", "handwriting font")
    return [
        bent(OTHER_SCRIPT, 0.06, *THIRD_SCRIPTS),
        bent(CAPITALS, 0.01, "capitals"),
        bent(FIGURES, 0.005, "digits"),
        *(bent(name, row.classifier_shares[2] / 2, name) for name, row in SCRIPTS.items() if name in ALPHABETS),
        _generated(TYPE, 0.05, lambda rng: imitations.type_block(rng, pick(rng, fonts)), effort),
        _generated(NOT_WRITING, 0.04, imitations.scribble, effort),
        _generated(NOT_WRITING, 0.04, imitations.drawing, effort),
        # The appliance's own specimens have to pass for writing, or it could be neither tried nor self-tested.
        _generated("latin", 0.008, lambda rng: _specimen(rng, "latin"), effort),
        _generated("arabic", 0.008, lambda rng: _specimen(rng, "arabic"), effort),
    ]


def sources_of(documents: list[Document], bank: Bank, effort: float) -> list[Source]:
    sources = _real_writing(bank, documents, effort) + _block_letters(documents, effort) + _imitations(effort)
    return [source for source in sources if source.blocks]
