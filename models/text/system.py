"""The likelihood-ratio system for text: four sources of evidence, fused by each script's ensemble."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from models.edits import Edits, PageEdits
from models.evidence import notes
from models.evidence.calibration import Trials
from models.evidence.ensemble import predict
from models.evidence.explanation import Explanation
from models.evidence.families import Calibrations, Family
from models.evidence.found import Marks
from models.evidence.light import LIGHT_THRESHOLD
from models.evidence.notes import Note
from models.evidence.pairing import Labelled, Pair, trials_of
from models.evidence.ratio import Ratio
from models.evidence.result import SOURCES
from models.evidence.score import Score
from models.evidence.system import Analysis
from models.features.copies import Copying
from models.features.letters.sample import PageReading
from models.refusals import MixedScripts, SameScan
from models.scripts import SCRIPTS
from models.text import fusion
from models.text.chart import chart
from models.text.extraction import joined, page_profiles
from models.text.familiarity import is_block_letters, is_unfamiliar
from models.text.hands import odd_writings
from models.text.pairing import document_pairs, text_pairs
from models.text.profile import TextProfile, distinct_writings, pooled_writing
from scanner.page import Page

FEW_WORDS = 4.5
"""The amount, in average words, that is easily imitated: about two long ones."""


@dataclass(frozen=True, eq=False)
class TextScore(Score):
    """A score, and what it would have been with fewer sources, from which each source's share follows."""

    sources: Sequence[str]
    """The sources that were asked for."""
    source_mask: NDArray[np.bool_]
    """Which of `SOURCES` were asked for and had something to compare."""
    by_subset: NDArray
    """The score from each of `fusion.SUBSETS`."""


def _too_little(side: Literal["questioned", "known"], words: float) -> Iterator[Note]:
    if (missing := fusion.AMOUNTS["page"] - words) > 0:
        yield notes.more_writing(side, ceil(missing / fusion.AMOUNTS["line"]))


def _findings(questioned: TextProfile, known: Sequence[TextProfile], known_words: float) -> Iterator[Note]:
    yield from _too_little("questioned", questioned.writing.words)
    yield from _too_little("known", known_words)
    if min(questioned.writing.words, known_words) < FEW_WORDS:
        yield notes.IMITATION
    for position, sample in enumerate((questioned, *known)):
        if is_block_letters(sample.writing):
            yield notes.block_letters(position)
        elif is_unfamiliar(sample.writing):
            yield notes.unfamiliar(position)
        if sample.other_hand:
            yield notes.several_hands(position, sample.other_hand[0].page)


def _odd_samples(known: Sequence[TextProfile]) -> list[int]:
    """The known samples that seem to be in another hand than the rest. None is, while one holds two hands."""
    if any(each.other_hand for each in known):
        return []
    distinct = distinct_writings(known)
    return sorted(list(distinct)[number] for number in odd_writings(list(distinct.values())))


def _marks(questioned: TextProfile, known: Sequence[TextProfile], odd_samples: list[int]) -> Iterator[Marks]:
    yield Marks(questioned.found, questioned.other_hand)
    used = distinct_writings(known)
    for index, sample in enumerate(known):
        other_hand = sample.found if index in odd_samples else sample.other_hand
        yield Marks(sample.found, other_hand) if index in used else Marks()


class TextSystem:
    """The `System` for text. The other proposition is another person who writes naturally."""

    profile_type = TextProfile
    against_forgers = False

    def families(self) -> list[Family]:
        return [fusion.family_of(script) for script in SCRIPTS]

    def analyse(
        self, pages: Iterable[Page], edits: Edits, on_reading: Callable[[PageReading], None]
    ) -> Analysis[TextProfile]:
        return Analysis(self.join(list(page_profiles(pages, edits, on_reading)), edits))

    def join(self, pages: Sequence[TextProfile], edits: Edits) -> TextProfile:
        """Added pages would outvote a little writing, so they are a second hand unless a light's support joins them."""
        whole = joined(pages)
        added = [page for page in pages if edits.get(page.found[0].page, PageEdits()).added]
        in_question = [page for page in pages if page not in added]
        if whole.other_hand or not (added and in_question):
            return whole
        addition = joined(added)
        score = self.score(joined(in_question), [addition], SOURCES)
        is_same_hand = self.ratio(score, whole.family.calibrations()).log10_lr >= LIGHT_THRESHOLD
        return whole if is_same_hand else replace(whole, other_hand=addition.found)

    def score(self, questioned: TextProfile, known: Sequence[TextProfile], sources: Sequence[str]) -> TextScore:
        if any(each.script != questioned.script for each in known):
            raise MixedScripts
        copying = {found for each in known for found in questioned.copying_with(each)}
        if Copying.DUPLICATE in copying:
            raise SameScan
        pooled, odd_samples = pooled_writing(known), _odd_samples(known)
        findings = [*_findings(questioned, known, pooled.words), *map(notes.mixed_known, odd_samples)]
        if Copying.PASTED in copying:
            findings.append(notes.PASTED)
        elif Copying.SHARED_BLOCK in copying:
            findings.append(notes.SHARED_BLOCK)
        evidence = fusion.Evidence.of([(questioned.writing, pooled)], sources)
        logits = predict(questioned.family.name, evidence.inputs(fusion.SUBSETS))
        return TextScore(
            value=float(logits.score[-1]),
            interval=logits.interval(-1),
            family=questioned.family,
            amount=fusion.amount_of(questioned.writing, pooled),
            findings=tuple(findings),
            marks=tuple(_marks(questioned, known, odd_samples)),
            sources=sources,
            source_mask=evidence.terms[0] != 0,
            by_subset=logits.score,
        )

    def ratio(self, score: TextScore, calibrations: Calibrations) -> Ratio:
        # A source with nothing to say leaves a subset, and so the calibration that applies to it, as they were.
        effective_subsets = (fusion.SUBSETS & score.source_mask) @ fusion.BITS
        subset_ratios = [
            calibrations[subset].log10_lr(value, score.amount)
            for subset, value in zip(effective_subsets, score.by_subset, strict=True)
        ]
        # Rounding makes a silent source's share exactly zero, and adding zero takes away its minus sign.
        shapley_values = np.round(subset_ratios @ fusion.SHAPLEY, 12) + 0.0
        shares = dict(zip(SOURCES, shapley_values.tolist(), strict=True))
        asked_for = {source: share for source, share in shares.items() if source in score.sources}
        return score.calibrated(calibrations[effective_subsets[-1]], asked_for)

    def explain(self, questioned: Analysis[TextProfile], known: Sequence[Analysis[TextProfile]]) -> Explanation:
        return Explanation(chart=chart(questioned, known))

    def gallery_entry(self, known: Sequence[TextProfile]) -> NDArray:
        return pooled_writing(known).style.direction

    def gallery_queries(self, questioned: TextProfile) -> NDArray:
        return questioned.writing.style.direction[None]

    def draw_pairs(self, samples: Sequence[Labelled[TextProfile]], rng: np.random.Generator) -> list[Pair]:
        return text_pairs(samples, rng)

    def trials(self, samples: Sequence[Labelled[TextProfile]], pairs: Sequence[Pair]) -> dict[int, Trials]:
        writings = [
            (samples[pair.questioned].profile.writing, samples[pair.known[0]].profile.writing) for pair in pairs
        ]
        amounts = np.array([fusion.amount_of(*both) for both in writings])
        trials = trials_of(samples, pairs, amounts, document_pairs(pairs, range(len(samples))))
        scores = fusion.Evidence.of(writings).subset_scores(samples[0].profile.script)
        return {subset: replace(trials, score=score) for subset, score in scores.items()}
