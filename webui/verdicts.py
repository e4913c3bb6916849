"""What a light means, in words for someone who has had no training."""

from typing import NamedTuple

from appliance.answers import opinion_in_words
from models.bank.result import ChequeResult
from models.evidence.light import LIGHT_THRESHOLD, Light
from models.evidence.result import Result
from models.refusals import N_


class Verdict(NamedTuple):
    """The words beside a light. Both are translated when they are shown."""

    headline: str
    advice: str


ADVICE = {
    Light.GREEN: N_("The samples support one writer. Go on with your usual checks."),
    Light.AMBER: N_("The samples do not settle it. Refer the case to an examiner."),
    Light.RED: N_("The samples point to another writer. Refer the case before you act on it."),
}
OWN = Verdict(
    N_("It looks like this person's own signature"),
    N_("The signs are against an imitation. Go on with your usual checks."),
)
PERHAPS_IMITATED = Verdict(
    N_("Like this person's signature, but it may be an imitation"),
    ADVICE[Light.AMBER],
)
UNSETTLED = Verdict(N_("The device cannot tell whether this person signed"), ADVICE[Light.AMBER])
IMITATED = Verdict(N_("It looks like an imitation of this person's signature"), ADVICE[Light.RED])
ANOTHER_SIGNER = Verdict(N_("It looks as if someone else signed"), ADVICE[Light.RED])
ANOTHER_SIGNATURE = Verdict(
    N_("It does not look like this person's signature at all"),
    N_("Check that you chose the right person. Refer the case before you act on it."),
)


CHEQUE_VERDICTS = {
    Light.GREEN: Verdict(N_("It looks signed as the mandate requires"), OWN.advice),
    Light.AMBER: Verdict(N_("The device cannot pass this cheque"), N_("It waits in the review queue.")),
    Light.RED: Verdict(N_("It does not look signed as the mandate requires"), N_("It waits in the review queue.")),
}
PAY_BY_POLICY = Verdict(N_("Pay by policy"), N_("This is the bank's rule for small amounts, and no green light."))


def _signature_verdict(light: Light, log10_lr_stranger: float) -> Verdict:
    """The light chooses what is claimed. The ratio against a stranger only says whether the form is this person's."""
    has_their_form, has_another_form = log10_lr_stranger >= LIGHT_THRESHOLD, log10_lr_stranger <= -LIGHT_THRESHOLD
    if light is Light.GREEN:
        return OWN
    if light is Light.AMBER:
        return PERHAPS_IMITATED if has_their_form else UNSETTLED
    if has_their_form:
        return IMITATED
    return ANOTHER_SIGNATURE if has_another_form else ANOTHER_SIGNER


def verdict_of(result: Result) -> Verdict:
    """Sum up a signature's two ratios. A result with one ratio, or with none, is headed by its opinion."""
    if isinstance(result, ChequeResult):
        return PAY_BY_POLICY if result.is_paid_by_policy else CHEQUE_VERDICTS[result.light]
    if result.log10_lr_stranger is None:
        return Verdict(opinion_in_words(result.ratio), ADVICE[result.light])
    return _signature_verdict(result.light, result.log10_lr_stranger)
