"""From a cheque's signatures, each compared with every signatory, to one answer under the account's rule."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from models.bank import pooling
from models.bank.result import Attribution, ChequeNote, ChequeResult, Rule
from models.comparison import compare
from models.evidence.found import Marks
from models.evidence.light import LIGHT_THRESHOLD, Light, light_of
from models.evidence.notes import Effect, Note
from models.evidence.policy import Policy
from models.evidence.profile import Profile
from models.evidence.ratio import Ratio
from models.evidence.result import Result
from models.refusals import N_


class Signatory(NamedTuple):
    name: str
    references: Sequence[Profile]
    """It is empty for someone of whom no signature is enrolled."""


class Mandate(NamedTuple):
    """Who may sign for an account. At least one of them has references."""

    rule: Rule
    signatories: Sequence[Signatory]
    incomplete: bool = False
    """It has lost a signatory by other means than a change of mandate, so it may ask for less than it should."""


@dataclass(frozen=True, eq=False)
class Compared:
    """One signature on a cheque, with its result against each signatory who has references, by their place."""

    profile: Profile
    results: dict[int, Result]
    naming_threshold: float
    """This is the |log10 LR| from which a signature is said to be, or not to be, someone's."""

    @classmethod
    def of(cls, profile: Profile, mandate: Mandate, policy: Policy) -> "Compared":
        results = {
            place: compare(profile, signatory.references, policy=policy)
            for place, signatory in enumerate(mandate.signatories)
            if signatory.references
        }
        return cls(profile, results, min(policy.light_threshold, LIGHT_THRESHOLD))

    @property
    def nearest(self) -> int:
        """This is the place of the signatory whose references it is most like."""
        return max(self.results, key=lambda place: self.results[place].rank)

    @property
    def best(self) -> Result:
        return self.results[self.nearest]

    def ratio(self, place: int) -> Ratio:
        ratio = self.results[place].ratio
        assert ratio
        return ratio

    def has_form_of(self, place: int) -> bool:
        return (self.results[place].log10_lr_stranger or 0) >= self.naming_threshold

    def is_unlike(self, place: int) -> bool:
        return (self.results[place].log10_lr_stranger or 0) <= -self.naming_threshold

    def imitates(self, place: int) -> bool:
        return self.has_form_of(place) and self.ratio(place).log10_lr <= -self.naming_threshold

    def is_by(self, place: int) -> bool:
        return self.has_form_of(place) and not self.imitates(place)

    @property
    def attribution(self) -> Attribution:
        return Attribution(self.nearest, self.is_by(self.nearest), self.best.log10_lr, self.best.log10_lr_stranger)


class _Reading(NamedTuple):
    """What a rule makes of the signatures."""

    ratio: Ratio | None
    decisive: list[Result]
    """These are the comparisons that the ratio rests on."""
    findings: list[Note]


def _names(mandate: Mandate, places: Sequence[int]) -> str:
    return ", ".join(mandate.signatories[place].name for place in places)


def _without_specimens(mandate: Mandate) -> list[int]:
    return [place for place, each in enumerate(mandate.signatories) if not each.references]


def _under_any(signatures: Sequence[Compared], mandate: Mandate) -> _Reading:
    by_signature = {each: pooling.over_signatories(list(map(each.ratio, each.results))) for each in signatures}
    ratio = pooling.over_signatures(list(by_signature.values()))
    strongest = max(by_signature, key=lambda each: by_signature[each].deciding.log10_lr)
    findings: list[Note] = []
    if ratio.deciding.log10_lr <= 0:
        # The true signer may be any of them, so whatever excuses one poor match excuses the cheque.
        every_note = (note for each in signatures for result in each.results.values() for note in result.notes)
        findings += [note for note in every_note if note.effect is Effect.BARS_RED]
        if places := _without_specimens(mandate):
            template = N_("No specimen signature is enrolled for {names}, who may have signed.")
            findings.append(ChequeNote("no_specimen", template, {"names": _names(mandate, places)}))
    return _Reading(ratio, [strongest.best], findings)


def _signed_twice(signatures: Sequence[Compared], mandate: Mandate) -> Iterator[Note]:
    """Find a signatory who signed more than once, and a signature that would pass for two signatories'."""
    counts = Counter(each.nearest for each in signatures if each.is_by(each.nearest))
    if len(counts) < len(mandate.signatories) and (places := [place for place in counts if counts[place] > 1]):
        template = N_("{names} seems to have signed more than once, which counts as one signature.")
        yield ChequeNote("signed_twice", template, {"names": _names(mandate, places)})
    for number, signature in enumerate(signatures, 1):
        if len(places := list(filter(signature.is_by, signature.results))) > 1:
            template = N_("Signature {number} would pass for each of {names}, so one person may have signed for both.")
            yield ChequeNote("signed_twice", template, {"number": number, "names": _names(mandate, places)})


def _under_all(signatures: Sequence[Compared], mandate: Mandate, threshold: float) -> _Reading:
    """Each signatory claims the signature that is most like theirs, of those that are more like theirs than another's.

    A signatory is then weighed against all the signatures that nobody else has claimed.
    """
    claims = {each.nearest: each for each in sorted(signatures, key=lambda each: each.best.rank)}
    unclaimed = [each for each in signatures if each not in claims.values()]
    ratios, decisive, missing = [], [], []
    for place in signatures[0].results:
        open_to_them = [claims[place], *unclaimed] if place in claims else unclaimed
        if open_to_them:
            ratios.append(pooling.over_signatures([each.ratio(place) for each in open_to_them]))
            decisive.append(open_to_them[0].results[place])
        if place not in claims or claims[place].is_unlike(place):
            missing.append(place)

    findings = list(_signed_twice(signatures, mandate))
    if missing:
        template = N_("The signature of {names} is missing. The mandate needs every signatory's.")
        findings.append(ChequeNote("missing_signature", template, {"names": _names(mandate, missing)}))
    if places := _without_specimens(mandate):
        template = N_("No specimen signature is enrolled for {names}, who must sign too.")
        findings.append(ChequeNote("no_specimen", template, {"names": _names(mandate, places)}))
        return _Reading(None, decisive, findings)

    # Where a signatory has nothing to be weighed against, the others' ratios can speak only against the cheque.
    ratio = pooling.weakest(ratios)
    is_red = light_of(ratio.deciding.log10_lr, threshold, chain(*(each.notes for each in decisive))) is Light.RED
    return _Reading(ratio if is_red or len(ratios) == len(mandate.signatories) else None, decisive, findings)


def _findings_under_either_rule(signatures: Sequence[Compared], mandate: Mandate) -> Iterator[Note]:
    for number, signature in enumerate(signatures, 1):
        if signature.imitates(signature.nearest):
            template = N_("Signature {number} looks like an imitation of the signature of {name}.")
            name = mandate.signatories[signature.nearest].name
            yield ChequeNote("imitated_signatory", template, {"number": number, "name": name})
        elif all(map(signature.is_unlike, signature.results)):
            template = N_("Signature {number} is unlike every specimen that is enrolled for this account.")
            yield ChequeNote("no_signatory", template, {"number": number})
    if mandate.incomplete:
        template = N_("The mandate has lost a signatory, and may ask for too little. Check it, and save its rule.")
        yield ChequeNote("incomplete_mandate", template)


def _marks(signatures: Sequence[Compared]) -> tuple[Marks, ...]:
    on_cheque = Marks(tuple(place for each in signatures for place in each.profile.found))
    return (on_cheque, *(marks for result in signatures[0].results.values() for marks in result.marks[1:]))


def judge(signatures: Sequence[Compared], mandate: Mandate, policy: Policy) -> ChequeResult:
    """Weigh whether the signatures meet the mandate, and decide the light."""
    if voided := [result for each in signatures for result in each.results.values() if result.ratio is None]:
        reading = _Reading(None, voided, [])
    elif mandate.rule == "all" and len(mandate.signatories) > 1:
        reading = _under_all(signatures, mandate, policy.light_threshold)
    else:
        reading = _under_any(signatures, mandate)

    inherited = (note for result in reading.decisive for note in result.notes if note.topic != "another_signature")
    findings = chain(reading.findings, _findings_under_either_rule(signatures, mandate), inherited)
    notes = tuple({note.text: note for note in findings}.values())
    ratio, example = reading.ratio, reading.decisive[0]
    return ChequeResult(
        ratio=ratio,
        light=light_of(ratio.deciding.log10_lr, policy.light_threshold, notes) if ratio else Light.AMBER,
        model=example.model,
        kind="signature",
        condition=example.condition,
        synthetic=any(result.synthetic for result in signatures[0].results.values()),
        notes=notes,
        marks=_marks(signatures),
        rule=mandate.rule,
        light_threshold=policy.light_threshold,
        attributions=tuple(each.attribution for each in signatures),
    )
