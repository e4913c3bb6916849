"""More examples from a half-trained recogniser: the words of lines, and of paragraphs copied from a prompt."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from models.reading.alphabet import SPACE, labels_of, text_of
from models.reading.ctc import align
from models.reading.segmenting.lines import find_lines
from models.reading.strip import FRAME, ZOOM, course_of, shrink, straighten
from models.scripts import SCRIPTS, ScriptName
from models.training.reading.lines import Example, example_of, prompt, seen_documents, thresholded_mask
from models.training.reading.recogniser import Recogniser
from scanner.page import Raster

LEAST_LN_P = -2.5
"""Mean over a word's letters, below which the writer is taken to have written something else."""
UNIT = FRAME * ZOOM


def words_of(model: Recogniser, strip: Raster, text: str, script: ScriptName) -> Iterator[Example]:
    """The words that can be cut out through blank paper."""
    with torch.no_grad():
        scores = model.eval()(torch.from_numpy(shrink(strip))[None, None] / 255)
    spelling = align(scores[0, :, 0].T.log_softmax(1).numpy(), labels_of(text, script))
    if spelling is None:
        return
    ink = np.convolve(strip.sum(0, np.float32), np.ones(3), "same")
    spaces = np.flatnonzero(spelling.labels == SPACE)
    cuts = [0]
    for space in spaces:
        low, high = (spelling.at[[space - 1, space + 1]] * UNIT).astype(int)
        cuts.append(low + int((ink[low:high] + 5 * np.abs(np.arange(low, high) - spelling.at[space] * UNIT)).argmin()))
    cuts.append(strip.shape[1] - 1)
    for first, last, left, right in zip([-1, *spaces], [*spaces, len(spelling.labels)], cuts, cuts[1:], strict=False):
        word = spelling[first + 1 : last]
        margins = max(word.at[0] - left / UNIT, right / UNIT - word.at[-1])
        if word.ln_p.mean() > LEAST_LN_P and margins < 8 and ink[[left, right]].max() < 3 * 255 * 3:
            yield Example(strip[:, left : right + 1], text_of(word.labels, script))


def copied_words(model: Recogniser, corpus: Path, script: ScriptName) -> list[Example]:
    words: list[Example] = []
    for document in filter(prompt, seen_documents(corpus, script)):
        if lines := find_lines(thresholded_mask(document)):
            strip = np.hstack([straighten(line.mask, course_of(line.mask, script)) for line in lines])
            words += words_of(model, strip, prompt(document), script)
    return words


def set_in_lines(words: list[Example], count: int, random: np.random.Generator) -> list[Example]:
    """Words in random order, so that the network cannot learn the few texts by heart."""
    lines = []
    for _ in range(count if words else 0):
        chosen = [words[index] for index in random.integers(len(words), size=5)]
        strip = np.pad(np.hstack([word.strip for word in chosen]), ((0, 0), (UNIT, UNIT)))
        lines.append(Example(strip, " ".join(word.text for word in chosen)))
    return lines


def set_alone(words: list[Example], script: ScriptName) -> list[Example]:
    """Each word straightened by its own measure, as a word with no page will be."""
    direction = -1 if SCRIPTS[script].right_to_left else 1
    masks = [np.ascontiguousarray(word.strip[:, ::direction]) for word in words]
    return [example_of(mask, word.text, script) for mask, word in zip(masks, words, strict=True) if mask.any()]
