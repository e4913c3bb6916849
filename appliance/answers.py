"""A result and a failure, as the command line, the API and the store write them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from models.evidence.result import Note, Result
from scanner.errors import SamehandError


def result_to_json(result: Result) -> dict[str, Any]:
    return {
        "log10_lr": float(result.log10_lr),
        "interval": [float(end) for end in result.interval],
        "opinion": asdict(result.opinion),
        "sources": {name: float(share) for name, share in result.sources.items()},
        "model": result.model,
        "kind": result.kind,
        "condition": result.condition,
        "propositions": list(result.propositions),
        "synthetic": bool(result.synthetic),
        "notes": [asdict(note) | {"text": note.text} for note in result.notes],
    }


def result_from_json(given: dict[str, Any]) -> Result:
    plain = {name: given[name] for name in ("log10_lr", "sources", "model", "kind", "condition", "synthetic")}
    notes = tuple(Note(note["topic"], note["template"], note["values"]) for note in given["notes"])
    return Result(interval=tuple(given["interval"]), notes=notes, **plain)


def ratio_in_figures(log10_lr: float) -> str:
    """Write the ratio, or its inverse if it is under 1, to two significant figures."""
    return f"{float(f'{10 ** abs(log10_lr):.2g}'):,.10g}"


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
    """Return the error's message, after the name of any file that it concerns."""
    template = translate(error.template)
    return ": ".join([*getattr(error, "__notes__", ()), template.format(**error.values) if error.values else template])
