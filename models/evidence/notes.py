"""What the reader of an answer may have to be told."""

from math import ceil

from models.evidence.result import Note
from models.refusals import N_
from models.text.fusion import AMOUNTS

IMITATION = Note(
    "imitation",
    N_("Imitation was not considered, and a word or two is easily imitated. For a signature, use signature mode."),
)
SEVERAL_HANDS = Note(
    "several_hands", N_("A sample seems to hold writing by more than one person. Confirm which writing is meant.")
)
COPY = Note(
    "copy",
    N_("The signature lies exactly on a reference, so it is a copy or a tracing. Refer it to an examiner."),
)
ANOTHER = Note(
    "another_signature",
    N_("This signature is unlike every reference. Ask whether the person signs in another way too."),
)
PLAIN = Note("plain", N_("So plain or short a signature is easily imitated, and can give only weak support."))


def more_writing(questioned: float, known: float) -> tuple[Note, ...]:
    """For an amber answer, from the words on each side."""
    templates = (
        N_("There is too little questioned writing to decide. Lines to ask for: {lines} more."),
        N_("There is too little known writing to decide. Lines to ask for: {lines} more."),
    )
    return tuple(
        Note("more_writing", template, {"lines": ceil((AMOUNTS["page"] - words) / AMOUNTS["line"])})
        for template, words in zip(templates, (questioned, known), strict=True)
        if words < AMOUNTS["page"]
    )


def mixed_known(index: int) -> Note:
    template = N_("Known sample {number} does not look like the hand of the others. Check that one person wrote them.")
    return Note("mixed_known", template, {"number": index + 1})


def odd_reference(index: int) -> Note:
    template = N_("Reference signature {number} is unlike the others. Check that it is this person's.")
    return Note("odd_reference", template, {"number": index + 1})
