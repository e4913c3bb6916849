"""A result and a failure, as the command line, the API and the store write them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context
from typing import Any, NamedTuple

from models.bank.result import Attribution, ChequeResult
from models.evidence.found import Found, Marks, from_rows, to_rows
from models.evidence.light import Light
from models.evidence.notes import Note
from models.evidence.opinion import STRANGER_PROPOSITION
from models.evidence.ratio import Ratio
from models.evidence.result import Result
from models.refusals import N_
from scanner.errors import SamehandError

CAPPED_TOPICS = {"copy", "plain", "another_signature"}
"""Up to release 0.2.0 these findings capped a ratio, which could leave an interval of no width short of the bound."""
AGAINST_FORGER, AGAINST_STRANGER = N_("Against a practised forger"), N_("Against a stranger")
"""These are the names of a signature's two ratios."""


def note_to_json(note: Note) -> dict[str, Any]:
    return asdict(note) | {"text": note.text}


def _ratio_to_json(ratio: Ratio | None) -> dict[str, Any]:
    if ratio is None:
        return {"log10_lr": None, "interval": None, "bounded": False, "opinion": None, "sources": {}}
    return {
        "log10_lr": ratio.log10_lr,
        "interval": list(ratio.interval),
        "bounded": ratio.bounded,
        "opinion": asdict(ratio.opinion),
        "sources": ratio.shares,
    }


def _mandate_to_json(result: Result) -> dict[str, Any]:
    if not isinstance(result, ChequeResult):
        return {}
    return {
        "rule": result.rule,
        "light_threshold": result.light_threshold,
        "signatures": list(map(asdict, result.attributions)),
        "pay_by_policy": result.is_paid_by_policy,
    }


def result_to_json(result: Result) -> dict[str, Any]:
    stranger = result.ratio.stranger if result.ratio else None
    return _ratio_to_json(result.ratio) | {
        "log10_lr_stranger": result.log10_lr_stranger,
        "stranger": _ratio_to_json(stranger) | {"proposition": STRANGER_PROPOSITION} if stranger else None,
        "light": result.light.value,
        "model": result.model,
        "kind": result.kind,
        "condition": result.condition,
        "propositions": list(result.propositions),
        "synthetic": bool(result.synthetic),
        "one_hand": result.one_hand,
        "notes": list(map(note_to_json, result.notes)),
        **_mandate_to_json(result),
    }


def _places_to_json(places: Sequence[Sequence[Found]], names: Sequence[Sequence[str]]) -> dict[str, list]:
    by_sample = [
        [{"file": files[each.file], "page": each.file_page + 1, "box": list(each.file_box)} for each in on_sample]
        for on_sample, files in zip(places, names, strict=False)
    ]
    questioned, *known = by_sample or [[]]
    return {"questioned": questioned, "known": [place for on_sample in known for place in on_sample]}


def found_to_json(result: Result, names: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Say where the writing that was used lies, and any second hand. `names` has the file names of each sample."""
    return {
        "found": _places_to_json([each.found for each in result.marks], names),
        "other_hand": _places_to_json([each.other_hand for each in result.marks], names),
    }


def result_to_stored_json(result: Result) -> dict[str, Any]:
    """Write a result with its marks as rows of numbers, which hold the pixels of the screens and no file's name."""
    marks = [[to_rows(each.found).tolist(), to_rows(each.other_hand).tolist()] for each in result.marks]
    return result_to_json(result) | {"marks": marks}


def _ratio_from_json(given: dict[str, Any]) -> Ratio | None:
    if given["log10_lr"] is None:
        return None
    low, high = given["interval"]
    # Up to release 0.2.0 an answer did not say whether it was bounded, but an interval of no width shows it.
    capped = any(note["topic"] in CAPPED_TOPICS for note in given.get("notes", ()))
    bounded = given.get("bounded", low == high != 0 and not capped)
    stranger = _ratio_from_json(given["stranger"]) if given.get("stranger") else None
    return Ratio(given["log10_lr"], (low, high), given["sources"], bounded, stranger=stranger)


def result_from_json(given: dict[str, Any]) -> Result:
    """Restore a result as this release or an earlier one wrote it. Its ratio and its light stay as they were given."""
    result = Result(
        ratio=_ratio_from_json(given),
        light=Light(given["light"]),
        model=given["model"],
        kind=given["kind"],
        condition=given["condition"],
        synthetic=given["synthetic"],
        notes=tuple(Note(note["topic"], note["template"], note["values"]) for note in given["notes"]),
        one_hand=given.get("one_hand", False),
        marks=tuple(Marks(from_rows(found), from_rows(other_hand)) for found, other_hand in given.get("marks", ())),
    )
    if "rule" not in given:
        return result
    attributions = tuple(Attribution(**each) for each in given["signatures"])
    return ChequeResult(
        **vars(result), rule=given["rule"], light_threshold=given["light_threshold"], attributions=attributions
    )


def ratio_in_figures(ratio: Ratio) -> str:
    """Write the ratio, or its inverse if it is under 1, to two significant figures.

    A bounded ratio is rounded down, so that "at least" stays true.
    """
    two_figures = Context(prec=2, rounding=ROUND_DOWN if ratio.bounded else ROUND_HALF_EVEN)
    return f"{float(two_figures.create_decimal(10 ** abs(ratio.log10_lr))):,.10g}"


def opinion_in_words(ratio: Ratio | None) -> str:
    """Write the opinion that the light follows, which for a signature is that of the lower of its two ratios."""
    return ratio.deciding.opinion.text if ratio else N_("No opinion is given")


def log10_lr_in_words(ratio: Ratio | None) -> str:
    """Write a log10 ratio so that it can follow the words "log10 LR"."""
    if ratio is None:
        return "withheld"
    limit = "at least " if ratio.log10_lr > 0 else "at most "
    return f"{limit if ratio.bounded else ''}{ratio.log10_lr:+.2f}"


def all_log10_lrs_in_words(ratio: Ratio | None) -> str:
    """Write what `log10_lr_in_words` does, but both ratios of a signature, each with its alternative."""
    if not (ratio and ratio.stranger):
        return log10_lr_in_words(ratio)
    return f"{log10_lr_in_words(ratio)} against a forger and {log10_lr_in_words(ratio.stranger)} against a stranger"


class StatedRatio(NamedTuple):
    """One of a result's ratios, which weighs proposition 1 against another."""

    ratio: Ratio
    alternative: int
    """This is the other proposition's number in `propositions_of`, counted from 1."""
    name: str = ""
    """It is empty where the result has only one ratio."""

    @property
    def sentence(self) -> str:
        """This says how many times as probable the writing is under the proposition that the ratio supports."""
        likelier, other = (1, self.alternative) if self.ratio.log10_lr >= 0 else (self.alternative, 1)
        strength = f"{'at least' if self.ratio.bounded else 'about'} {ratio_in_figures(self.ratio)} times as probable"
        return f"The writing is {strength} if proposition {likelier} is true as it is if proposition {other} is."


def ratios_of(result: Result) -> list[StatedRatio]:
    """List a result's ratios: none if they are withheld, two for a signature, and one for text or an old answer."""
    if result.ratio is None:
        return []
    if result.ratio.stranger is None:
        return [StatedRatio(result.ratio, 2)]
    return [StatedRatio(result.ratio, 2, AGAINST_FORGER), StatedRatio(result.ratio.stranger, 3, AGAINST_STRANGER)]


def propositions_of(result: Result) -> tuple[str, ...]:
    """List the proposition of one writer, and then the alternative of each of the result's ratios."""
    return result.propositions if result.log10_lr_stranger is None else (*result.propositions, STRANGER_PROPOSITION)


@contextmanager
def naming_file(name: object) -> Iterator[None]:
    """Have a failure in the block say which file it is about."""
    try:
        yield
    except SamehandError as error:
        if str(name) not in str(error):
            error.add_note(str(name))
        raise


def error_message(error: SamehandError, translate: Callable[[str], str] = str) -> str:
    """Return the error's message, after the name of any file that it concerns and before those of its `others`."""
    template = translate(error.template)
    text = template.format(**error.values) if error.values else template
    further = (error_message(each, translate) for each in getattr(error, "others", ()))
    return " ".join([": ".join([*getattr(error, "__notes__", ()), text]), *further])
