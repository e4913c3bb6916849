"""Two samples' letters, compared: both of the lexeme paper's models, the character model, and the fusion's inputs."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from models.features.letters.characters import centred, correlation_distance
from models.features.letters.densities import Densities
from models.features.letters.lexemes import LEXEMES, Lexeme
from models.features.letters.plda import Plda, PldaStatistics, cosine, effective_count, plda_model
from models.features.letters.sample import Letters
from models.features.naive_bayes import NaiveBayes
from models.odds import expit
from models.reading.pixels import in_runs
from models.runtime import Floats, network, table
from models.scripts import ScriptName, readable_scripts

INPUTS = {
    "lexemes": ("networks", "naive Bayes", "amount"),
    "characters": ("habits", "agreement", "hand", "correlation", "amount"),
}
"""What `evidence` gives for each source."""
PAIRED = 6
"""Occurrences of a class, spread over the sample, that are compared one with another. More add little."""
EVIDENT = [np.flatnonzero([feature.evidence for feature in lexeme.features]) for lexeme in LEXEMES]


def spread_over(count: NDArray | int) -> NDArray[np.intp]:
    """`PAIRED` places among `count`, which repeat if there are fewer."""
    return np.multiply.outer(count, np.arange(PAIRED)) // PAIRED


@dataclass(frozen=True, eq=False)
class LexemeSummary:
    statistics: PldaStatistics
    values: list[NDArray]
    """For each lexeme, the paper's features of each occurrence."""
    means: list[NDArray]
    """And their mean, with outliers drawn in, in units of their spread among writers."""

    @classmethod
    def of(cls, letters: Letters, model: Plda, ranges: NDArray) -> "LexemeSummary":
        """`ranges` holds the lowest and highest usual value of each lexeme's features."""
        values, means = [], []
        for number, (lexeme, (low, high)) in enumerate(zip(LEXEMES, ranges, strict=True)):
            own = letters.lexeme_values[letters.lexeme == number]
            values.append(own[:, : len(lexeme.features)])
            means.append((np.clip(own, low, high).sum(0) * 4 / (high - low) / max(len(own), 1))[EVIDENT[number]])
        return cls(model.statistics(letters.lexeme, letters.lexeme_shape), values, means)


@dataclass(frozen=True, eq=False)
class Summary:
    """What comparing needs of a sample, worked out once."""

    statistics: PldaStatistics
    slot: NDArray[np.intp]
    """Each class's row of `paired`."""
    paired: Floats
    lexemes: LexemeSummary | None


_summaries: WeakKeyDictionary[Letters, Summary] = WeakKeyDictionary()


def summary_of(letters: Letters, script: ScriptName) -> Summary:
    if (summary := _summaries.get(letters)) is None:
        statistics = plda_model(f"characters-{script}").statistics(letters.kind, letters.shape)
        counts = np.bincount(letters.kind)
        order, starts = in_runs(letters.kind)
        paired = centred(letters.shape[order[starts[:, None] + spread_over(counts[counts > 0])]])
        lexemes = None
        if len(letters.lexeme):
            lexemes = LexemeSummary.of(letters, plda_model("lexemes"), table("lexemes")["ranges"])
        summary = _summaries[letters] = Summary(statistics, np.cumsum(counts > 0) - 1, paired, lexemes)
    return summary


def shared(questioned: PldaStatistics, known: PldaStatistics) -> NDArray[np.intp]:
    return np.flatnonzero(questioned.counts * known.counts)


def effective_pairs(questioned: PldaStatistics, known: PldaStatistics) -> NDArray:
    """For each class, the precision of the difference between the two means, in occurrences."""
    first, second = effective_count(questioned.counts), effective_count(known.counts)
    return first * second / np.maximum(first + second, 1e-9)


def naive_bayes(questioned: NDArray, known: NDArray, lexeme: Lexeme) -> tuple[NDArray, NDArray]:
    """Each feature's distance and log10 ratio, as means over pairs of occurrences.

    The paper adds the pairs up, but they share their occurrences and so are far from independent.
    """
    first, second = (side[spread_over(len(side))] if len(side) > PAIRED else side for side in (questioned, known))
    distances = np.abs(first[:, None] - second).reshape(-1, first.shape[1])
    return distances.mean(0), NaiveBayes(table("lexemes")[f"naive-bayes-{lexeme.text}"]).log10_lr(distances).mean(0)


def network_inputs(questioned: LexemeSummary, known: LexemeSummary, model: Plda) -> dict[int, NDArray]:
    """For each lexeme that both have: each feature's distance, how noisy those are, and the likeness of outline."""
    kinds = np.flatnonzero([len(q) * len(k) for q, k in zip(questioned.values, known.values, strict=True)])
    outline = np.arcsinh(model.ln_lr(questioned.statistics, known.statistics, kinds) / 4)
    noise = effective_pairs(questioned.statistics, known.statistics)[kinds].clip(min=0.25) ** -0.5
    return {
        number: np.append(np.abs(questioned.means[number] - known.means[number]), others)
        for number, *others in zip(kinds.tolist(), noise, outline, strict=True)
    }


def network_log10_lrs(questioned: LexemeSummary, known: LexemeSummary) -> dict[int, float]:
    """The paper's prediction: the mean over the posterior's members of the chance of one writer, here as odds."""
    ratios = {}
    for number, inputs in network_inputs(questioned, known, plda_model("lexemes")).items():
        chance = expit(network(f"lexeme-{LEXEMES[number].text}")(inputs[None]).astype(float)).mean()
        ratios[number] = float(np.log10(chance / (1 - chance)))
    return ratios


def correlations(questioned: Summary, known: Summary, kinds: NDArray, script: ScriptName) -> tuple[NDArray, NDArray]:
    """Each class's correlation distance and log10 ratio, as means over pairs of occurrences."""
    distances = correlation_distance(questioned.paired[questioned.slot[kinds]], known.paired[known.slot[kinds]])
    densities = Densities(table(f"characters-{script}")["densities"][:, kinds, None, None])
    return distances.mean((1, 2)), densities.log10_lr(distances).mean((1, 2))


def _lexeme_evidence(questioned: LexemeSummary | None, known: LexemeSummary | None) -> list[float]:
    if questioned is None or known is None or not (ratios := network_log10_lrs(questioned, known)):
        return [0.0] * len(INPUTS["lexemes"])
    naive = sum(naive_bayes(questioned.values[n], known.values[n], LEXEMES[n])[1][EVIDENT[n]].sum() for n in ratios)
    amount = np.log1p(effective_pairs(questioned.statistics, known.statistics).sum())
    return [np.arcsinh(sum(ratios.values()) / 2), np.arcsinh(naive), amount / 2]


def _character_evidence(questioned: Summary, known: Summary, script: ScriptName) -> list[float]:
    first, second = questioned.statistics, known.statistics
    if not len(kinds := shared(first, second)):
        return [0.0] * len(INPUTS["characters"])
    model = plda_model(f"characters-{script}")
    effective = effective_pairs(first, second)[kinds]
    amount = effective.sum()
    # A cosine that rests on few letters is shrunk, so that it reads alike for a word and for a page.
    trust = np.sqrt(amount / (amount + 5))
    return [
        np.arcsinh(model.ln_lr(first, second, kinds).sum() / np.sqrt(amount) / 4),
        5 * trust * model.agreement(first, second, kinds),
        2 * trust * cosine(first.hand, second.hand),
        5 * trust * (correlations(questioned, known, kinds, script)[1] @ effective) / amount,
        np.log1p(amount) / 3,
    ]


def evidence(questioned: Letters, known: Letters, script: ScriptName) -> dict[str, Floats]:
    """The fusion's `INPUTS`, each of about unit scale; all zeros for a source with nothing to compare."""
    if script not in readable_scripts():
        return {source: np.zeros(len(names), np.float32) for source, names in INPUTS.items()}
    first, second = summary_of(questioned, script), summary_of(known, script)
    return {
        "lexemes": np.array(_lexeme_evidence(first.lexemes, second.lexemes), np.float32),
        "characters": np.array(_character_evidence(first, second, script), np.float32),
    }
