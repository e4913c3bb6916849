"""Scores of what was read on a page against the corpus's labels. Boxes are in the pixels of the file."""

from collections import Counter

import numpy as np
from rapidfuzz.distance import Levenshtein

from models.features.letters.lexemes import LEXEMES
from models.text.inspection import describe
from models.training.reading.lines import boxes


def shared_areas(first, second):
    first, second = np.reshape(first, (-1, 1, 4)), np.reshape(second, (1, -1, 4))
    ends = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    return np.maximum(ends - np.maximum(first[..., :2], second[..., :2]), 0).prod(2)


def areas(boxes):
    return np.reshape(boxes, (-1, 4))[:, 2:].prod(1)


def matches(found, true):
    """Found index to true index, one to one, where intersection over union is a half or more."""
    shared = shared_areas(found, true)
    overlap = shared / (areas(found)[:, None] + areas(true) - shared)
    pairs = {}
    for one, other in sorted(np.argwhere(overlap >= 0.5).tolist(), key=lambda pair: -overlap[tuple(pair)]):
        if one not in pairs and other not in pairs.values():
            pairs[one] = other
    return pairs


def is_word(text):
    return any(letter.isalnum() for letter in text)


def boxed_words(document):
    """The words of the lines on which every word has a box."""
    whole = {row["line_id"] for _, row in boxes(document, "lines") if row["all_words_boxed"] == "1"}
    words = boxes(document, "words")
    return [
        (box, row["text"]) for box, row in words if row["word_id"].rsplit("-", 1)[0] in whole and is_word(row["text"])
    ]


def on_boxed_lines(document, found):
    """Whether each box lies on such a line, or on none."""
    lines = boxes(document, "lines")
    shared = shared_areas(found, [box for box, _ in lines])
    return np.array([row["all_words_boxed"] == "1" for _, row in lines])[shared.argmax(1)] | ~shared.any(1)


def page_counts(document, reading):
    """A refused page, whose reading is None, has every line and word missed."""
    page = describe(reading) if reading else {"lines": [], "lexemes": []}
    counts = Counter()
    lines, true_words = boxes(document, "lines"), boxed_words(document)
    counts["lines right"] = len(matches([line["box"] for line in page["lines"]], [box for box, _ in lines]))
    counts["lines"] = len(page["lines"]) + len(lines)
    text = " ".join(row["text"] for _, row in lines)
    counts["errors"] = Levenshtein.distance(" ".join(line["text"] for line in page["lines"]), text)
    counts["characters"] = len(text)

    word_boxes = [box for box, _ in true_words]
    words = [word["box"] for line in page["lines"] for word in line["words"] if is_word(word["text"])]
    words = [box for box, scored in zip(words, on_boxed_lines(document, words), strict=True) if scored]
    counts["words right"] = len(matches(words, word_boxes))
    counts["words"] = len(words) + len(true_words)

    for lexeme in LEXEMES if true_words else ():
        left = [text.count(lexeme.text) for _, text in true_words]
        counts["lexemes written"] += sum(left)
        found = [each["box"] for each in page["lexemes"] if each["text"] == lexeme.text]
        inside = shared_areas(found, word_boxes) / areas(found)[:, None]
        for share in inside[on_boxed_lines(document, found)]:
            word = share.argmax()
            right = share[word] >= 0.5 and lexeme.text in true_words[word][1]
            counts["lexemes found"] += 1
            counts["lexemes right"] += right
            counts["lexemes recalled"] += right and left[word] > 0
            left[word] -= right
    return counts


def average_precision(scores, relevant, count):
    """`count` includes the occurrences that were never found. Ties go against the search."""
    ranks = np.flatnonzero(relevant[np.lexsort([relevant, -scores])]) + 1
    return (np.arange(1, len(ranks) + 1) / ranks).sum() / count
