"""The lexeme and character models: densities, habits, and each lexeme's Bayesian network."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import combinations
from math import ceil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.features.letters.characters import centred, correlation_distance
from models.features.letters.densities import Densities
from models.features.letters.lexemes import LEXEMES, MOST_FEATURES
from models.features.letters.plda import Plda
from models.features.letters.sample import Letters
from models.features.letters.scores import LexemeSummary, network_inputs
from models.features.naive_bayes import NaiveBayes
from models.scripts import ScriptName, orthography_of
from models.training.hmc import sample_posterior
from models.training.reading.plda import fit_plda
from models.training.reading.writers import SheetLetters

SEED = 3
HIDDEN_UNITS = 3
FOLDS = 4
"""A network learns from outline scores of writers whom the outline model has not seen."""
PAIRS = 4000
LEAST_PAIRS = 60
PAIRS_PER_WRITER = 3
"""How many independent pairs a writer's sheets are taken to be worth."""


class TooFewLetters(ValueError):
    """The sheets hold too few pairs of a letter, from one writer and from two, to fit its model."""


def _pairs(sheets: Sequence[SheetLetters], owner: NDArray, random: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Pairs of rows, whose sheets are `owner`: from one writer's different sheets, and from two writers of a set."""
    writer = np.unique([sheet.writer for sheet in sheets], return_inverse=True)[1][owner]
    source = np.unique([sheet.set for sheet in sheets], return_inverse=True)[1][owner]
    drawn = []
    for group in (writer, source):
        order = np.argsort(group, kind="stable")
        first = random.integers(max(len(order), 1), size=PAIRS * bool(len(order)))
        low, high = (np.searchsorted(group[order], group[first], side) for side in ("left", "right"))
        drawn.append(np.unique(np.column_stack([first, order[random.integers(low, high)]]), axis=0))
    same, different = drawn
    return same[np.diff(owner[same])[:, 0] != 0], different[np.diff(writer[different])[:, 0] != 0]


def _rows(sheets: Sequence[SheetLetters], lexemes: bool) -> tuple[Letters, NDArray[np.intp], NDArray[np.intp]]:
    """Everyone's letters, with the sheet and the writer of each character or lexeme."""
    letters = [sheet.letters for sheet in sheets]
    owner = np.repeat(np.arange(len(sheets)), [len(each.lexeme if lexemes else each.kind) for each in letters])
    return Letters.join(letters), owner, np.unique([sheet.writer for sheet in sheets], return_inverse=True)[1][owner]


def _stored(model: Plda) -> dict[str, NDArray]:
    return {name: array.astype(np.float16) for name, array in asdict(model).items()}


def train_characters(sheets: Sequence[SheetLetters], script: ScriptName, out: Path) -> None:
    """A class with few pairs takes the densities of all classes together."""
    random = np.random.default_rng(SEED)
    letters, owner, writer = _rows(sheets, lexemes=False)
    if not len(owner):
        raise TooFewLetters
    distances = []
    for kind in range(len(orthography_of(script).letter_classes)):
        rows = centred(letters.shape[letters.kind == kind])[:, None]
        pairs = _pairs(sheets, owner[letters.kind == kind], random)
        distances.append([correlation_distance(rows[each[:, 0]], rows[each[:, 1]]).ravel() for each in pairs])
    same, different = (np.concatenate(side) for side in zip(*distances, strict=True))
    if min(len(same), len(different)) < LEAST_PAIRS:
        raise TooFewLetters
    pooled = Densities.fit(same, different)
    densities = [Densities.fit(*own) if min(map(len, own)) >= LEAST_PAIRS else pooled for own in distances]
    model = fit_plda(letters.kind, letters.shape, writer, owner, len(orthography_of(script).letter_classes))
    arrays = _stored(model) | {"densities": np.column_stack([each.parameters for each in densities])}
    np.savez_compressed(out / f"characters-{script}.npz", **arrays)


def _lexeme_plda(sheets: Sequence[SheetLetters]) -> Plda:
    letters, owner, writer = _rows(sheets, lexemes=True)
    return fit_plda(letters.lexeme, letters.lexeme_shape, writer, owner, len(LEXEMES))


def _some(letters: Letters, random: np.random.Generator) -> Letters:
    """All of a sheet's lexemes, or as few as a line or two would have."""
    kept = random.random(len(letters.lexeme)) < random.choice([1, 1, 1, 0.4, 0.15])
    names = ("lexeme", "lexeme_values", "lexeme_shape", "lexeme_glyph")
    return replace(letters, **{name: getattr(letters, name)[kept] for name in names})


def network_examples(sheets: Sequence[SheetLetters], ranges: NDArray) -> dict[int, list[tuple[NDArray, bool, str]]]:
    """For each lexeme: the inputs of pairs of sheets, whether one writer wrote both, and who wrote the first."""
    random = np.random.default_rng(SEED)
    by_writer = defaultdict(list)
    for sheet in sheets:
        by_writer[sheet.writer].append(sheet)
    examples = defaultdict(list)
    for fold in range(FOLDS):
        own = list(by_writer)[fold::FOLDS]
        model = _lexeme_plda([sheet for sheet in sheets if sheet.writer not in own])
        by_set = defaultdict(list)
        for sheet in (sheet for writer in own for sheet in by_writer[writer]):
            by_set[sheet.set].append(sheet)
        for first, second in (pair for writer in own for pair in combinations(by_writer[writer], 2)):
            strangers = [sheet for sheet in by_set[second.set] if sheet.writer != first.writer] or [second]
            # Sheets of single words are many, and have one lexeme: one draw of them is enough.
            for _ in range(3 if len(first.parts) == 1 else 1):
                for other in (second, strangers[random.integers(len(strangers))]):
                    questioned = LexemeSummary.of(_some(first.letters, random), model, ranges)
                    known = LexemeSummary.of(_some(other.letters, random), model, ranges)
                    for number, inputs in network_inputs(questioned, known, model).items():
                        examples[number].append((inputs, other.writer == first.writer, first.writer))
    return examples


def train_lexemes(sheets: Sequence[SheetLetters], out: Path, effort: float) -> None:
    random = np.random.default_rng(SEED)
    letters, owner, _ = _rows(sheets, lexemes=True)
    if len({sheet.writer for sheet in sheets}) < 2 * FOLDS:
        raise TooFewLetters
    pairs = [_pairs(sheets, owner[letters.lexeme == number], random) for number in range(len(LEXEMES))]
    if min(len(side) for both in pairs for side in both) < LEAST_PAIRS:
        raise TooFewLetters
    ranges = np.zeros((len(LEXEMES), 2, MOST_FEATURES))
    arrays = _stored(_lexeme_plda(sheets)) | {"ranges": ranges}
    for number, (lexeme, (same, different)) in enumerate(zip(LEXEMES, pairs, strict=True)):
        values = letters.lexeme_values[letters.lexeme == number]
        ranges[number] = np.quantile(values, [0.025, 0.975], axis=0)
        ranges[number, 1] = np.maximum(ranges[number, 1], ranges[number, 0] + 1)
        distances = np.abs(np.diff(values[np.vstack([same, different])], axis=1))[:, 0, : len(lexeme.features)]
        yes_no = np.array([feature.yes_no for feature in lexeme.features])
        fitted = NaiveBayes.fit(distances, np.arange(len(distances)) < len(same), yes_no)
        arrays[f"naive-bayes-{lexeme.text}"] = fitted.parameters
    np.savez_compressed(out / "lexemes.npz", **arrays)
    for number, examples in sorted(network_examples(sheets, ranges).items()):
        inputs, same, writers = (np.array(column) for column in zip(*examples, strict=True))
        sample_weight = 2.0 * PAIRS_PER_WRITER * len(set(writers))
        posterior = sample_posterior(inputs, same, HIDDEN_UNITS, sample_weight, SEED, max(ceil(200 * effort), 60))
        posterior.export(inputs, out / f"lexeme-{LEXEMES[number].text}.tflite")
