"""A cheque as the bank describes it, and what its amount and its past do to the light. Neither changes a ratio."""

from dataclasses import dataclass, replace
from decimal import Decimal

from appliance.settings import ChequeSettings, Settings
from models.bank.result import ChequeNote, ChequeResult
from models.evidence.light import Light
from models.evidence.notes import Effect, Note
from models.refusals import N_


@dataclass(frozen=True)
class Cheque:
    """Only the account's number must be given."""

    account: str
    amount: Decimal | None = None
    date: str = ""
    """This is the date that is written on it, in ISO form."""
    item: str = ""
    """This is the bank's own id for it."""


def _referred(result: ChequeResult, note: Note) -> ChequeResult:
    light = Light.AMBER if result.light is Light.GREEN else result.light
    return replace(result, light=light, notes=(note, *result.notes))


def presented_before(result: ChequeResult, earlier_case: int) -> ChequeResult:
    """A second presentment is amber, whatever its signatures say."""
    template = N_("This image was presented before, as case {number}. It may be a duplicate presentment.")
    note = ChequeNote("presented_before", template, {"number": earlier_case})
    return replace(_referred(result, note), light=Light.AMBER)


def _limit(setting: float) -> Decimal:
    return Decimal(str(setting))


def _in_figures(setting: float) -> str:
    return f"{_limit(setting).normalize():,f}"


def _reason_to_refer(result: ChequeResult, amount: Decimal | None, policy: ChequeSettings) -> Note | None:
    """A cheque without an amount may be of any size, so it is treated as above every limit."""
    is_weak = result.light is Light.GREEN and result.ratio and result.ratio.deciding.log10_lr < policy.strict_threshold
    if amount is None:
        template = N_("No amount was given, so the cheque is referred as a large one would be.")
        return ChequeNote("large_amount", template) if policy.refer_above or (policy.strict_above and is_weak) else None
    if policy.refer_above and amount > _limit(policy.refer_above):
        template = N_("Every cheque for more than {limit} is referred.")
        return ChequeNote("large_amount", template, {"limit": _in_figures(policy.refer_above)})
    if policy.strict_above and amount > _limit(policy.strict_above) and is_weak:
        template = N_("A cheque for more than {limit} needs a log10 LR of {threshold} for green.")
        values: dict[str, int | str] = {"limit": _in_figures(policy.strict_above)}
        return ChequeNote("large_amount", template, values | {"threshold": f"{policy.strict_threshold:g}"})
    return None


def _may_be_paid(result: ChequeResult, amount: Decimal | None, settings: Settings) -> bool:
    """Only doubt about imitation is overlooked, which includes that of a plain signature. Red stays red."""
    is_small = amount is not None and amount < _limit(settings.cheques.pay_below)
    is_no_stranger = (result.log10_lr_stranger or 0) >= settings.counter.light_threshold
    has_obstacle = any(note.effect is Effect.BARS_GREEN and note.topic != "plain" for note in result.notes)
    return is_small and is_no_stranger and result.light is Light.AMBER and not has_obstacle


def under_amount_policy(result: ChequeResult, amount: Decimal | None, settings: Settings) -> ChequeResult:
    """Refer a large cheque, or let a small amber one be paid. That one stays amber."""
    if note := _reason_to_refer(result, amount, settings.cheques):
        return _referred(result, note)
    if _may_be_paid(result, amount, settings):
        template = N_("The bank may pay by policy: it is for less than {limit}. An imitation is not ruled out.")
        note = ChequeNote("pay_by_policy", template, {"limit": _in_figures(settings.cheques.pay_below)})
        return replace(result, notes=(note, *result.notes))
    return result
