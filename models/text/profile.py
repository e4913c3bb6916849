"""The profile of a sample of text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from models.evidence.families import Family
from models.evidence.found import Found, from_rows, to_rows
from models.evidence.opinion import Kind
from models.evidence.profile import Arrays, Profile
from models.features.copies import Copying, copying_between
from models.features.fingerprint import Fingerprint, Words
from models.features.letters import Letters
from models.features.writing import Writing
from models.text.fusion import family_of


@dataclass(frozen=True, eq=False)
class TextProfile(Profile):
    kind: ClassVar[Kind] = "text"
    writing: Writing
    """The measurements, pooled over the pages."""
    fingerprints: tuple[Fingerprint, ...] = ()
    """One for each page."""
    other_hand: tuple[Found, ...] = ()
    """The lines, or else the pages, that seem to be in another hand than the rest of the sample."""

    @property
    def script(self) -> str:
        return self.writing.script

    @property
    def family(self) -> Family:
        return family_of(self.script)

    def copying_with(self, other: Self) -> set[Copying]:
        """What is found between each of this sample's pages and each of another's."""
        return {copying_between(ours, theirs) for ours in self.fingerprints for theirs in other.fingerprints}

    def is_duplicate_of(self, other: Self) -> bool:
        return bool(self.copying_with(other) & {Copying.PASTED, Copying.DUPLICATE})

    def moved_to(self, page: int, file: int) -> Self:
        other_hand = tuple(each._replace(page=page, file=file) for each in self.other_hand)
        return replace(super().moved_to(page, file), other_hand=other_hand)

    def to_arrays(self) -> dict[str, Any]:
        writing, letters = self.writing, self.writing.letters
        arrays = {
            "script": writing.script,
            "words": writing.words,
            "other-hand": to_rows(self.other_hand),
            "macro": writing.macro,
            "style": writing.pooled,
            "letter-pairs": writing.pairs,
            "traits": writing.traits,
            "characters/classes": letters.kind,
            "characters/shapes": letters.shape,
            "characters/glyphs": letters.glyph,
            "lexemes/classes": letters.lexeme,
            "lexemes/features": letters.lexeme_values,
            "lexemes/shapes": letters.lexeme_shape,
            "lexemes/glyphs": letters.lexeme_glyph,
            "pages": len(self.fingerprints),
        }
        for page, fingerprint in enumerate(self.fingerprints):
            arrays[f"{page}/ink"] = fingerprint.packed
            arrays[f"{page}/size"] = fingerprint.size
            arrays[f"{page}/stroke-shapes"] = fingerprint.shapes
            arrays[f"{page}/stroke-places"] = fingerprint.places
            arrays[f"{page}/word-boxes"] = fingerprint.words.boxes
            arrays[f"{page}/word-lengths"] = fingerprint.words.lengths
            arrays[f"{page}/word-frames"] = fingerprint.words.frames
            arrays[f"{page}/word-shapes"] = fingerprint.words.shapes
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, *, extraction: str, synthetic: bool) -> Self:
        letters = Letters(
            kind=arrays["characters/classes"],
            shape=arrays["characters/shapes"],
            glyph=arrays["characters/glyphs"],
            lexeme=arrays["lexemes/classes"],
            lexeme_values=arrays["lexemes/features"],
            lexeme_shape=arrays["lexemes/shapes"],
            lexeme_glyph=arrays["lexemes/glyphs"],
        )
        writing = Writing(
            script=arrays["script"].item(),
            words=arrays["words"].item(),
            macro=arrays["macro"],
            pooled=arrays["style"],
            pairs=arrays["letter-pairs"],
            letters=letters,
            traits=arrays["traits"],
        )
        fingerprints = tuple(
            Fingerprint(
                packed=arrays[f"{page}/ink"],
                size=arrays[f"{page}/size"],
                shapes=arrays[f"{page}/stroke-shapes"],
                places=arrays[f"{page}/stroke-places"],
                words=Words(
                    boxes=arrays[f"{page}/word-boxes"],
                    lengths=arrays[f"{page}/word-lengths"],
                    frames=arrays[f"{page}/word-frames"],
                    shapes=arrays[f"{page}/word-shapes"],
                ),
            )
            for page in range(arrays["pages"].item())
        )
        return cls(writing, fingerprints, from_rows(arrays["other-hand"]), extraction=extraction, synthetic=synthetic)


def distinct_writings(profiles: Sequence[TextProfile]) -> dict[int, Writing]:
    """Each different sample's writing, under the index at which it first comes.

    A sample that is given twice is not twice the writing. The order is fixed by the writing itself, so that the
    order of the samples cannot move an answer even by a rounding error.
    """
    first_index: dict[bytes, int] = {}
    for index, profile in enumerate(profiles):
        first_index.setdefault(profile.writing.pooled.tobytes(), index)
    return {index: profiles[index].writing for _, index in sorted(first_index.items())}


def pooled_writing(profiles: Sequence[TextProfile]) -> Writing:
    """One person's samples as one piece of writing."""
    return Writing.join(list(distinct_writings(profiles).values()))
