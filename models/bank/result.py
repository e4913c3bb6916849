"""What is said about a cheque: the findings that only a mandate can give, and the result that holds them."""

from dataclasses import dataclass
from typing import Literal

from models.evidence.light import LIGHT_THRESHOLD
from models.evidence.notes import Effect, Note
from models.evidence.result import Result
from models.refusals import N_

Rule = Literal["any", "all"]
"""A mandate asks for the signature of any one of its signatories, or for those of all."""

PROPOSITIONS: dict[Rule, tuple[str, str]] = {
    "any": (
        N_("One of the account's signatories signed the cheque."),
        N_("A practised forger imitated one of them."),
    ),
    "all": (
        N_("Each of the account's signatories signed the cheque."),
        N_("A practised forger made at least one of the signatures."),
    ),
}

ChequeTopic = Literal[
    "missing_signature",
    "signed_twice",
    "imitated_signatory",
    "no_signatory",
    "no_specimen",
    "incomplete_mandate",
    "presented_before",
    "large_amount",
    "pay_by_policy",
]
EFFECTS: dict[ChequeTopic, Effect] = {
    "missing_signature": Effect.BARS_GREEN,
    "signed_twice": Effect.BARS_GREEN,
    "imitated_signatory": Effect.BARS_GREEN,
    "no_signatory": Effect.INFORMS,
    "no_specimen": Effect.BARS_RED,
    "incomplete_mandate": Effect.BARS_GREEN,
    "presented_before": Effect.BARS_GREEN,
    "large_amount": Effect.BARS_GREEN,
    "pay_by_policy": Effect.INFORMS,
}


@dataclass(frozen=True)
class ChequeNote(Note):
    """A finding about a cheque as a whole."""

    topic: ChequeTopic  # type: ignore[assignment]

    @property
    def effect(self) -> Effect:
        return EFFECTS[self.topic]


@dataclass(frozen=True)
class Attribution:
    """One signature on a cheque, weighed against the one signatory whose references it is most like."""

    signatory: int
    """This is that signatory's place in the mandate, counted from 0."""
    recognised: bool
    """It has the form of their signature, and does not look like an imitation."""
    log10_lr: float | None
    log10_lr_stranger: float | None


@dataclass(frozen=True)
class ChequeResult(Result):
    """Its ratio is for the mandate as a whole. Its marks are the cheque's, and then each signatory's samples'."""

    rule: Rule = "any"
    light_threshold: float = LIGHT_THRESHOLD
    """This is the site's threshold when it was judged, on which it may depend whether there is a ratio."""
    attributions: tuple[Attribution, ...] = ()
    """There is one for each signature that was found on the cheque, in the same order."""

    @property
    def propositions(self) -> tuple[str, str]:
        return PROPOSITIONS[self.rule]

    @property
    def signed_by(self) -> list[int]:
        """These are the places in the mandate of the signatories whose signatures were recognised."""
        return sorted({each.signatory for each in self.attributions if each.recognised})

    @property
    def is_paid_by_policy(self) -> bool:
        return any(note.topic == "pay_by_policy" for note in self.notes)
