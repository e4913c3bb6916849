"""The settings as the fields of a form: what each means, how its value is shown, and how what was typed is read."""

import re
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any, NamedTuple

from appliance.amounts import ARABIC_DECIMAL_MARK, in_ascii_digits, parse_amount
from appliance.settings import Settings
from appliance.store.words import checked
from firmware.pins import HEADER_PINS, Pins
from models.refusals import N_
from scanner.errors import SamehandError, UsageError
from webui.language import LANGUAGES, _

SECTIONS = {
    "counter": N_("Counter"),
    "cheques": N_("Policy by amount"),
    "retention": N_("Retention"),
    "backup": N_("Scheduled backups"),
    "scanner": N_("Scanner"),
    "server": N_("Server"),
    "pins": N_("GPIO pins"),
}
WORDING = {
    "counter.site": (N_("Name of the site"), N_("Printed on reports and specimen sheets.")),
    "counter.language": (N_("Language"), N_("Used until a user chooses the other.")),
    "counter.light_threshold": (N_("Light threshold"), N_("The size of log10 LR from which green or red is lit.")),
    "counter.clear_seconds": (N_("Seconds until the screen clears"), N_("How long an untouched answer stays.")),
    "cheques.refer_above": (N_("Always refer above"), N_("A larger cheque is never green. 0 is off.")),
    "cheques.strict_above": (N_("Be strict above"), N_("A larger cheque needs the strict threshold. 0 is off.")),
    "cheques.strict_threshold": (N_("Strict threshold"), N_("The log10 LR that such a cheque needs for green.")),
    "cheques.pay_below": (N_("Pay by policy below"), N_("A smaller amber cheque may skip the review. 0 is off.")),
    "retention.case_days": (N_("Days to keep cases"), N_("Older cases are erased for good. 0 keeps them all.")),
    "retention.person_days": (
        N_("Days to keep people"),
        N_("People unused for longer are erased for good, with their cases. 0 keeps them all."),
    ),
    "backup.every_hours": (N_("Hours between backups"), N_("They go to a stick chosen under Backups. 0 is off.")),
    "backup.keep": (N_("Backups to keep on each stick"), N_("Older ones are removed once a new one is verified.")),
    "backup.warn_days": (N_("Days until a backup is old"), N_("The status page then warns. 0 is off.")),
    "scanner.device": (
        N_("Scanner to use"),
        N_("Its SANE name or model. Empty takes the first that opens, and 'none' looks for none."),
    ),
    "scanner.dpi": (N_("Resolution"), N_("In dots per inch.")),
    "scanner.timeout_seconds": (N_("Seconds to wait for the scanner"), N_("After that it counts as hung.")),
    "scanner.network": (N_("Search the network"), N_("Whether scanners are also sought beyond USB.")),
    "scanner.options": (N_("Scanner options"), N_("One to a line, as in source = ADF.")),
    "server.idle_minutes": (N_("Minutes until sign-out"), N_("When an untouched session ends.")),
    "server.certificate": (N_("TLS certificate"), N_("A PEM file in the data folder. Other computers need it.")),
    "server.private_key": (N_("TLS private key"), N_("Leave it empty if the certificate's file holds the key.")),
    "server.hosts": (N_("Further host names"), N_("Names to answer to, with spaces between them.")),
    "server.workers": (N_("Worker processes"), N_("For the desk and the API. The counter has its own.")),
    "server.queue": (N_("Places in the queue"), N_("Jobs that may run or wait before others are turned away.")),
    "pins.ready": (N_("Ready lamp"), ""),
    "pins.busy": (N_("Busy lamp"), ""),
    "pins.fault": (N_("Fault lamp"), ""),
    "pins.green": (N_("Green lamp"), ""),
    "pins.amber": (N_("Amber lamp"), ""),
    "pins.red": (N_("Red lamp"), ""),
    "pins.signature": (N_("Signature lamp"), ""),
    "pins.scan": (N_("Scan button"), ""),
    "pins.clear": (N_("Clear button"), ""),
    "pins.buzzer": (N_("Buzzer"), N_("Leave it empty if there is none.")),
}
AMOUNTS = "cheques.refer_above", "cheques.strict_above", "cheques.pay_below"


class FormField(NamedTuple):
    section: str
    setting: str
    holds: Any
    """This is the type of its value."""
    value: Any
    limits: tuple[float, float] | None

    @property
    def name(self) -> str:
        return f"{self.section}.{self.setting}"

    @property
    def label(self) -> str:
        return _(WORDING[self.name][0])

    @property
    def meaning(self) -> str:
        if self.limits and self.name not in AMOUNTS:
            return f"{_(WORDING[self.name][1])} {_('From {low} to {high}.', low=self.limits[0], high=self.limits[1])}"
        return _(WORDING[self.name][1])

    @property
    def choices(self) -> Mapping[str, str]:
        if self.holds is bool:
            return {"false": _("No"), "true": _("Yes")}
        return LANGUAGES if self.name == "counter.language" else {}

    @property
    def has_lines(self) -> bool:
        return isinstance(self.value, dict)

    @property
    def text(self) -> str:
        return _shown(self.value)


def _shown(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.15g}"
        case list():
            return " ".join(value)
        case dict():
            return "\n".join(f"{name} = {_shown(each)}" for name, each in value.items())
    return str(value)


def form_fields(settings: Settings) -> list[FormField]:
    found, pin_limits = [], (HEADER_PINS[0], HEADER_PINS[-1])
    for name in WORDING:
        section, setting = name.split(".")
        if section == "pins":
            found.append(FormField(section, setting, int, (asdict(Pins()) | settings.pins)[setting], pin_limits))
            continue
        table = getattr(settings, section)
        (declared,) = (each for each in fields(table) if each.name == setting)
        limits = declared.metadata.get("range")
        found.append(FormField(section, setting, declared.type, getattr(table, setting), limits))
    return found


def _number(field: FormField, text: str) -> float:
    figures = in_ascii_digits(text).replace(ARABIC_DECIMAL_MARK, ".").replace(",", ".")
    if field.name in AMOUNTS and not re.fullmatch(r"0+(\.0*)?", figures):
        return float(parse_amount(text))
    # Three decimals may be a thousands separator, and no setting needs them.
    is_plain = re.fullmatch(r"[0-9]{1,15}" if field.holds is int else r"[0-9]{0,15}(\.[0-9]{1,2})?", figures)
    assert field.limits
    low, high = field.limits
    if figures and is_plain and low <= (number := field.holds(figures)) <= high:
        return number
    if field.holds is int:
        raise UsageError("Give a whole number from {low} to {high}, without separators.", low=low, high=high)
    raise UsageError("Give a number from {low} to {high}, with at most two decimals.", low=low, high=high)


def _options(text: str) -> dict[str, str]:
    options = {}
    for line in filter(str.strip, text.splitlines()):
        name, is_pair, value = (checked(part.strip()) for part in line.partition("="))
        if not (name and is_pair):
            raise UsageError("'{line}' is not a name, an equals sign and a value. Correct it.", line=line.strip())
        options[name] = value[1:-1] if re.fullmatch(r"""(["']).*\1""", value) else value
    return options


def _read(field: FormField, text: str) -> Any:
    if field.name == "pins.buzzer" and not text.strip():
        return None
    if field.choices:
        if text not in field.choices:
            raise UsageError("The request was not understood. Try again.")
        return text == "true" if field.holds is bool else text
    if field.limits:
        return _number(field, text)
    if field.has_lines:
        return _options(text)
    return (
        [checked(each) for each in re.findall(r"[^\s,;،]+", text)] if isinstance(field.value, list) else checked(text)
    )


def with_typed(settings: Settings, typed: Mapping[str, str]) -> Settings:
    """Return the settings with each field that was changed. An error names the field that it is about."""
    changes: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS}
    for field in form_fields(settings):
        text = typed.get(field.name, field.text).replace("\r\n", "\n")
        if text != field.text:
            try:
                changes[field.section][field.setting] = _read(field, text)
            except SamehandError as error:
                error.add_note(field.label)
                raise
    pins = {part: pin for part, pin in (settings.pins | changes.pop("pins")).items() if pin is not None}
    try:
        tables = {section: replace(getattr(settings, section), **changed) for section, changed in changes.items()}
    except ValueError:
        raise UsageError("The amount for paying by policy is above one of the other two. Lower it.") from None
    used = [pin for pin in (asdict(Pins()) | pins).values() if pin]
    if shared := [pin for pin in used if used.count(pin) > 1]:
        raise UsageError("Two parts are on pin {pin}. Give each its own.", pin=shared[0])
    return Settings(**tables, pins=pins)
