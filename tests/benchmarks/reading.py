"""Segmentation, recognition, lexemes and word spotting on the corpus's dev writers, beside their targets.

SAMEHAND_CORPUS=FOLDER python -m tests.benchmarks.reading [PART...]
"""

import argparse
from collections import Counter
from functools import cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from models.analysis import analyse, profile_of
from models.edits import PageEdits
from models.features.letters import evidence, measure
from models.features.letters.lexemes import LEXEMES
from models.features.letters.sample import PageReading
from models.features.letters.scores import EVIDENT, naive_bayes, network_log10_lrs, summary_of
from models.reading.alphabet import spell
from models.reading.layout import read
from models.runtime import use_threads
from models.text.spotting import WORTH_SHOWING, WordIndex, query_of_image, query_of_text, scores
from models.training.corpus import documents
from models.training.reading.lines import STRUCK_OUT
from models.validation.metrics import balance, eer
from scanner.errors import UnusableInput
from scanner.files import read_pages
from scanner.page import Page
from tests.benchmarks.reading_scores import average_precision, boxed_words, matches, on_boxed_lines, page_counts
from tests.benchmarks.speed import baseline_unit, files_of, seconds
from tests.benchmarks.trials import corpus_folder, ratio, rows_of

PAPER = {"th": (82, 92), "he": (62, 86), "d": (76, 88), "f": (75, 88)}
"""The lexeme paper's accuracies, with naive Bayes and with its network."""
SHORTEST_QUERY = 3
QUERIES = 300


def show(what, value, target=""):
    print(f"| {what} | {value} | {target} |", flush=True)


def dev(name):
    return [document for document in documents(corpus_folder(), "dev") if document.set == name]


@cache
def analysed(path):
    """The analysis, or the refusal."""
    try:
        return analyse(read_pages(path))
    except UnusableInput as refusal:
        return refusal.with_traceback(None)


def reading_at(path) -> PageReading | None:
    return getattr(analysed(path), "pages", [None])[0]


def reading_of(document):
    return reading_at(document.path)


def trial(name):
    rows = rows_of(name)
    return [(questioned, known) for questioned, (known,), _ in rows], np.array([same for *_, same in rows])


def pages():
    counts = sum((page_counts(document, reading_of(document)) for document in dev("iam")), Counter())
    show("IAM lines, F1", f"{2 * counts['lines right'] / counts['lines']:.3f}", 0.98)
    show("IAM words, F1", f"{2 * counts['words right'] / counts['words']:.3f}", 0.92)
    show("IAM character error rate", f"{counts['errors'] / counts['characters']:.1%}", "12%")
    show("Lexemes in a word that has them", f"{counts['lexemes right'] / counts['lexemes found']:.1%}", "95%")
    show("Share of lexemes found", f"{counts['lexemes recalled'] / counts['lexemes written']:.1%}", "60%")


def khatt():
    lines = [document for document in dev("khatt") if not STRUCK_OUT & set(document.row["text"])]
    true = [spell(document.row["text"], "arabic") for document in lines]
    found = [" ".join(reading.layout.text.split()) if (reading := reading_of(line)) else "" for line in lines]
    show(
        "KHATT character error rate", f"{sum(map(Levenshtein.distance, found, true)) / sum(map(len, true)):.1%}", "30%"
    )


def lexemes():
    """A pair in which a page lacks the lexeme is left out of that lexeme's figure."""
    pairs, same = trial("latin-page")
    ratios = np.full((len(LEXEMES), 2, len(pairs)), np.nan)
    for row, pair in enumerate(pairs):
        sides = [reading and summary_of(reading.letters, "latin").lexemes for reading in map(reading_at, pair)]
        for number, by_network in network_log10_lrs(*sides).items() if all(sides) else ():
            each = naive_bayes(*(side.values[number] for side in sides), LEXEMES[number])[1]
            ratios[number, :, row] = each[EVIDENT[number]].sum(), by_network
    for lexeme, both in zip(LEXEMES, ratios, strict=True):
        has = ~np.isnan(both[0])
        naive, network = ((both[:, has] > 0) == same[has]) @ balance(same[has])
        paper = "{}% / {}%".format(*PAPER[lexeme.text]) if lexeme.text in PAPER else ""
        show(
            f"*{lexeme.text}*, naive Bayes / network, on {has.mean():.0%} of pairs",
            f"{naive:.1%} / {network:.1%}",
            paper,
        )


def sources():
    """A refused pair is no evidence."""
    for name, names, target in (
        ("latin-page", ("macro", "lexemes", "characters"), "4%"),
        ("arabic-page", ("macro", "characters"), "7%"),
    ):
        pairs, same = trial(name)
        sides = [[getattr(each, "profile", each) for each in map(analysed, pair)] for pair in pairs]
        answers = np.nan_to_num([ratio(questioned, [known], names) for questioned, known in sides])
        show(f"`--sources {','.join(names)}` on `{name}`, EER", f"{eer(answers, same):.1%}", target)


def joined(indexes):
    places, costs = (np.vstack([getattr(index, name) for index in indexes]) for name in ("places", "costs"))
    return WordIndex(indexes[0].script, places, costs)


def by_example(page):
    try:
        return query_of_image(page)
    except UnusableInput:
        return {}


def spot_iam():
    """Words of three letters or more, among all the words that were found on the dev pages."""
    random = np.random.default_rng(0)
    indexes, labels, scored, written = [], [], [], []
    for document in dev("iam"):
        true = [(box, "".join(filter(str.isalnum, text.lower()))) for box, text in boxed_words(document)]
        reading, pairs = reading_of(document), {}
        if reading and reading.ink.script == "latin":
            indexes.append(WordIndex.of([reading]))
            found = indexes[-1].places[:, 1:5]
            pairs = matches(found, [box for box, _ in true])
            scored.append(on_boxed_lines(document, found))
            labels += [true[pairs[row]][1] if row in pairs else "" for row in range(len(found))]
        rows = {word: len(labels) - len(found) + row for row, word in pairs.items()}
        written += [(text, document, box, rows.get(word, [])) for word, (box, text) in enumerate(true)]
    index, labels, scored = joined(indexes), np.array(labels), np.concatenate(scored)
    counts = Counter(text for text, *_ in written if len(text) >= SHORTEST_QUERY)
    typed, shown = [], Counter()
    for word in random.permutation(sorted(counts))[:QUERIES]:
        found, relevant = scores(query_of_text(word), index)[scored], labels[scored] == word
        typed.append(average_precision(found, relevant, counts[word]))
        above = found > WORTH_SHOWING
        shown.update(right=(above & relevant).sum(), shown=above.sum(), written=counts[word])
    show("IAM spotting by typed word, mAP", f"{np.mean(typed):.3f}", "0.80")
    show(
        "Those worth showing: precision / recall",
        "{:.2f} / {:.2f}".format(*(shown["right"] / shown[n] for n in ("shown", "written"))),
    )
    examples = {each[0]: each for each in (written[n] for n in random.permutation(len(written))) if counts[each[0]] > 1}
    precisions = []
    for word in random.permutation(sorted(examples))[: QUERIES // 3]:
        _, document, (x, y, width, height), own = examples[word]
        others = scored.copy()
        others[own] = False
        found = scores(by_example(Page(document.page().grey[y : y + height, x : x + width].copy())), index)
        precisions.append(average_precision(found[others], labels[others] == word, counts[word] - 1))
    show("IAM spotting by example, mAP", f"{np.mean(precisions):.3f}", "0.80")


def spot_ahawp():
    """Each crop scores as its best word, and a refused one as 0. An example's own writer is left out."""
    crops = dev("ahawp-words")
    texts, writers = np.array([crop.row["text"] for crop in crops]), np.array([crop.writer for crop in crops])
    readings = {row: reading for row, crop in enumerate(crops) if (reading := reading_of(crop))}
    indexes = {row: WordIndex.of([reading]) for row, reading in readings.items() if reading.ink.script == "arabic"}
    index = joined(list(indexes.values()))
    crop_of = np.repeat(list(indexes), [len(each.places) for each in indexes.values()])

    def precision(query, text, among):
        best = np.zeros(len(crops))
        np.maximum.at(best, crop_of, scores(query, index))
        return average_precision(best[among], texts[among] == text, (texts[among] == text).sum())

    show("AHAWP crops taken as Arabic handwriting", f"{len(indexes) / len(crops):.1%}")
    typed = [precision(query_of_text(text), text, writers != "") for text in np.unique(texts)]
    show("AHAWP spotting by typed word, mAP", f"{np.mean(typed):.3f}", "0.90")
    rows = np.random.default_rng(0).permutation(len(crops))[: QUERIES // 3]
    examples = [precision(by_example(crops[row].page()), texts[row], writers != writers[row]) for row in rows]
    show("AHAWP spotting by example, mAP", f"{np.mean(examples):.3f}", "0.90")


def speed():
    files, unit = files_of("latin-page"), baseline_unit()
    whole = seconds(lambda file: profile_of(read_pages(file)), files)
    show("An IAM page with every source", f"{whole:.3f} s, {whole / unit:.1f} units", "5 units")
    readings = list(filter(None, map(reading_at, files)))
    part = seconds(lambda each: measure(each.ink, read(each.ink, PageEdits()), PageEdits()), readings)
    show("Of that, reading and measuring letters", f"{part:.3f} s")
    pair = seconds(lambda each: evidence(readings[0].letters, each.letters, "latin"), readings * 10)
    show("Comparing the letters of two pages", f"{pair * 1000:.1f} ms")


PARTS = {part.__name__: part for part in (pages, khatt, lexemes, sources, spot_iam, spot_ahawp, speed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parts = [PARTS[name] for name in parser.parse_args().parts or PARTS]
    use_threads(1)
    print("| What | Measured | Target |\n|---|---|---|")
    for part in parts:
        part()


if __name__ == "__main__":
    main()
