"""Recipes for the recognisers, the gap networks, and the lexeme and character models."""

import logging
from math import ceil
from pathlib import Path

import models
from models.scripts import ScriptName, lexemes_of, orthography_of, readable_scripts
from models.training.reading.letters import TooFewLetters, train_characters, train_lexemes
from models.training.reading.lines import transcribed_lines
from models.training.reading.recogniser import Recogniser
from models.training.reading.recognisers import train_by_transfer, train_from_scratch
from models.training.reading.segmenters import train_segmenters
from models.training.reading.writers import sheets_of

SHIPPED = Path(models.__file__).parent / "weights"
LEAST_LINES = 500
"""At full effort. A recogniser that learnt from fewer would read far worse than the shipped one."""

log = logging.getLogger(__name__)


def _keep_shipped(out: Path, why: str, *patterns: str) -> None:
    for path in sorted(path for pattern in patterns for path in SHIPPED.glob(pattern)):
        log.warning("%s is not rebuilt: %s", path.name, why)
        (out / path.name).write_bytes(path.read_bytes())


def train_readers(corpus: Path, out: Path, effort: float) -> None:
    trained: dict[ScriptName, Recogniser] = {}
    for script in readable_scripts():
        if (lines := transcribed_lines(corpus, script)) < (least := ceil(LEAST_LINES * effort)):
            names = (f"{name}-{script}.*" for name in ("recogniser", "gaps", "prototypes"))
            _keep_shipped(out, f"it needs {least} transcribed lines, and there are {lines}", *names)
            continue
        if starts_from := orthography_of(script).starts_from:
            trained[script] = train_by_transfer(corpus, script, out, effort, trained.get(starts_from))
        else:
            trained[script] = train_from_scratch(corpus, script, out, effort)
        train_segmenters(corpus, script, out, effort)


def train_letters(corpus: Path, out: Path, effort: float) -> None:
    why = "too few were read in two samples each of several writers"
    with_lexemes = []
    for script in readable_scripts():
        sheets = sheets_of(corpus, script, effort)
        try:
            train_characters(sheets, script, out)
        except TooFewLetters:
            _keep_shipped(out, why, f"characters-{script}.npz")
        if lexemes_of(script):
            with_lexemes += sheets
    try:
        train_lexemes(with_lexemes, out, effort)
    except TooFewLetters:
        _keep_shipped(out, why, "lexeme*")


def train(corpus: Path, out: Path, effort: float) -> None:
    """Write every weight of reading to `out`. What the corpus cannot teach is copied from the shipped weights.

    Each step runs the networks of the steps before it, so `out` must be the weights folder, and hold those that clean.
    """
    train_readers(corpus, out, effort)
    train_letters(corpus, out, effort)
