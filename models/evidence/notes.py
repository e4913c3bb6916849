"""Findings: what was noticed about the samples apart from the score, and what each does to the answer."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from models.refusals import N_

Topic = Literal[
    "more_writing",
    "mixed_known",
    "several_hands",
    "one_hand",
    "imitation",
    "copy",
    "pasted",
    "shared_block",
    "block_letters",
    "unfamiliar",
    "poor_image",
    "stretched",
    "doubtful_signature",
    "plain",
    "another_signature",
    "odd_reference",
    "refused",
]


class Effect(Enum):
    """What a finding does. None of them changes a ratio."""

    INFORMS = auto()
    """The note is shown, and that is all."""
    EXPLAINS_AMBER = auto()
    """The note is shown only if the ratio is too weak to light green or red."""
    BARS_GREEN = auto()
    """The light is amber where it would have been green."""
    BARS_RED = auto()
    """The light is amber where it would have been red. The note is shown only if the ratio leans that way."""
    WITHHOLDS = auto()
    """The ratio is void and is not given. The light is amber."""


EFFECTS: dict[Topic, Effect] = {
    "copy": Effect.WITHHOLDS,
    "pasted": Effect.WITHHOLDS,
    "refused": Effect.WITHHOLDS,
    "several_hands": Effect.WITHHOLDS,
    "mixed_known": Effect.WITHHOLDS,
    "block_letters": Effect.WITHHOLDS,
    "unfamiliar": Effect.WITHHOLDS,
    "poor_image": Effect.BARS_RED,
    "stretched": Effect.BARS_RED,
    "doubtful_signature": Effect.BARS_RED,
    "another_signature": Effect.INFORMS,
    "plain": Effect.BARS_GREEN,
    "shared_block": Effect.BARS_GREEN,
    "more_writing": Effect.EXPLAINS_AMBER,
    "imitation": Effect.INFORMS,
    "odd_reference": Effect.INFORMS,
    "one_hand": Effect.INFORMS,
}


@dataclass(frozen=True)
class Note:
    """A finding, in the words that the reader of an answer is told. The template is translated before it is filled."""

    topic: Topic
    template: str
    values: dict[str, int | str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.template.format(**self.values)

    @property
    def effect(self) -> Effect:
        return EFFECTS[self.topic]

    @property
    def doubts_one_hand(self) -> bool:
        """Whether this is a finding that an operator lifts by confirming one hand."""
        return self.topic in ("several_hands", "mixed_known")


IMITATION = Note(
    "imitation",
    N_("Imitation was not considered, and a word or two is easily imitated. For a signature, use signature mode."),
)
ONE_HAND = Note(
    "one_hand",
    N_("The writing seemed to be in more than one hand. The ratio rests on the operator's word that it is not."),
)
COPY = Note(
    "copy",
    N_("The signature lies exactly on a reference, so it is a copy or a tracing. Refer it to an examiner."),
)
PASTED = Note(
    "pasted",
    N_("Some words lie exactly on words of a known sample, so they were copied and pasted. Refer it to an examiner."),
)
SHARED_BLOCK = Note(
    "shared_block",
    N_("Both samples bear the very same words, perhaps a stamp or a slogan. Mark the handwriting without them."),
)
ANOTHER_SIGNATURE = Note(
    "another_signature",
    N_("This signature is unlike every reference. Ask whether the person signs in another way too."),
)
POOR_IMAGE = Note(
    "poor_image",
    N_("A signature's image is coarse, or crossed by other ink, which can make a genuine one look wrong."),
)
DOUBTFUL_SIGNATURE = Note(
    "doubtful_signature",
    N_("What was taken for the signature may be other writing. Check that the sheet is signed, and mark the box."),
)
STRETCHED = Note(
    "stretched",
    N_("The signature seems to have been stretched. In the proportions of the references, it is like them."),
)
PLAIN = Note("plain", N_("So plain or short a signature is easily imitated, and never lights green."))
RETIRED_TEMPLATES = (
    N_("So plain or short a signature is easily imitated, and can give only weak support."),
    N_("A sample seems to hold writing by more than one person. Confirm which writing is meant."),
)
"""Answers that earlier releases stored hold these, so they keep their translations."""


def more_writing(side: Literal["questioned", "known"], lines: int) -> Note:
    templates = {
        "questioned": N_("There is too little questioned writing to decide. Lines to ask for: {lines} more."),
        "known": N_("There is too little known writing to decide. Lines to ask for: {lines} more."),
    }
    return Note("more_writing", templates[side], {"lines": lines})


def several_hands(position: int, page: int) -> Note:
    """`position` is 0 for the questioned sample and counts the known ones from 1. `page` is counted from 0."""
    if position == 0:
        template = N_("Page {page} of the questioned sample seems to hold a second hand. Say which writing is meant.")
        return Note("several_hands", template, {"page": page + 1})
    template = N_("Page {page} of known sample {number} seems to hold a second hand. Say which writing is meant.")
    return Note("several_hands", template, {"page": page + 1, "number": position})


def block_letters(position: int) -> Note:
    """`position` is 0 for the questioned sample and counts the known ones from 1."""
    if position == 0:
        template = N_("The questioned sample is largely capitals or figures. Ask for ordinary writing.")
        return Note("block_letters", template)
    template = N_("Known sample {number} is largely capitals or figures. Ask for ordinary writing.")
    return Note("block_letters", template, {"number": position})


def unfamiliar(position: int) -> Note:
    """`position` is 0 for the questioned sample and counts the known ones from 1."""
    if position == 0:
        template = N_("The questioned sample is unlike any writing that the device knows. Refer it to an examiner.")
        return Note("unfamiliar", template)
    template = N_("Known sample {number} is unlike any writing that the device knows. Refer it to an examiner.")
    return Note("unfamiliar", template, {"number": position})


def mixed_known(index: int) -> Note:
    template = N_("Known sample {number} does not look like the hand of the others. Check that one person wrote them.")
    return Note("mixed_known", template, {"number": index + 1})


def odd_reference(index: int) -> Note:
    template = N_("Reference signature {number} is unlike the others. Check that it is this person's.")
    return Note("odd_reference", template, {"number": index + 1})
