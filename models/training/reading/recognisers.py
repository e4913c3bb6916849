"""What each script's recogniser learns from, and for how long."""

import logging
from math import ceil
from pathlib import Path

import numpy as np

from models.scripts import ScriptName
from models.training.reading.fonts import rendered_examples
from models.training.reading.lines import sentences, written_examples
from models.training.reading.realign import copied_words, set_alone, set_in_lines, words_of
from models.training.reading.recogniser import Recogniser, fit, new_recogniser, save

SEED = 1

log = logging.getLogger(__name__)


def train_from_scratch(corpus: Path, script: ScriptName, out: Path, effort: float) -> Recogniser:
    """The recipe for a script with plenty of transcribed lines."""
    random = np.random.default_rng(SEED)
    written = written_examples(corpus, script, random)
    rendered = rendered_examples(sentences(corpus, script), script, ceil(2500 * effort), random)
    pools = [(written, 0.93), (rendered, 0.07)]
    model = new_recogniser(script, SEED)
    fit(model, pools, script, ceil(6500 * effort), 1.0, SEED)
    save(model, pools, script, out)
    return model


def train_by_transfer(
    corpus: Path, script: ScriptName, out: Path, effort: float, start: Recogniser | None
) -> Recogniser:
    """The recipe for a script with few transcribed lines: start from another's network, and align more on the way."""
    random = np.random.default_rng(SEED)
    written = written_examples(corpus, script, random)
    lines = [example for example in written if " " in example.text]
    crops = [example for example in written if " " not in example.text]
    rendered = rendered_examples(sentences(corpus, script), script, ceil(6000 * effort), random)
    model = new_recogniser(script, SEED)
    if start:
        model.load_state_dict({name: value for name, value in start.state_dict().items() if "head" not in name}, False)
    fit(model, [(lines, 0.5), (crops, 0.2), (rendered, 0.3)], script, ceil(1200 * effort), 1.0, SEED)

    words = [word for line in lines for word in words_of(model, line.strip, line.text, script)]
    copied = copied_words(model, corpus, script)
    log.info("Cut %d words from lines and %d from copied paragraphs", len(words), len(copied))
    pools = [
        (lines, 0.17),
        (set_in_lines(words + copied, ceil(10000 * effort), random), 0.36),
        (set_alone(words + copied[::3], script), 0.27),
        (crops, 0.06),
        (rendered, 0.14),
    ]
    fit(model, pools, script, ceil(6000 * effort), 1.15, SEED + 1)
    save(model, pools, script, out)
    return model
