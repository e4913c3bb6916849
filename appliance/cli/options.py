"""Options that several commands share."""

import argparse
import json
from datetime import date
from typing import TYPE_CHECKING, TypeAlias

from appliance.boxes import parse_box
from scanner.errors import UsageError

if TYPE_CHECKING:
    from scanner.page import Box

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number from 1")
    return int(text)


def _sources(text: str) -> tuple[str, ...]:
    from models.evidence.result import SOURCES

    asked = {name.strip().lower() for name in text.split(",")}
    if not asked <= set(SOURCES):
        raise argparse.ArgumentTypeError(f"give any of {','.join(SOURCES)}")
    return tuple(name for name in SOURCES if name in asked)


def box(text: str) -> "Box":
    try:
        return parse_box(text)
    except UsageError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("give a date as YYYY-MM-DD") from None


def add_kind(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--signature", dest="kind", action="store_const", const="signature", default="text", help="signatures, not text"
    )


def add_method(parser: argparse.ArgumentParser) -> None:
    """`--signature` or `--sources`, since the sources are those of text."""
    either = parser.add_mutually_exclusive_group()
    add_kind(either)
    everything = "macro,lexemes,characters,style"
    either.add_argument("--sources", type=_sources, default=everything, metavar="LIST", help=f"any of {everything}")


def add_one_hand(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--one-hand", action="store_true", help="confirm that each sample is in one person's hand")


def add_consent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--consent", action="store_true", help="the writer has agreed to be enrolled")


def add_jobs(parser: argparse.ArgumentParser, most: int | None = 4) -> None:
    about = f"processes to use (default: one a core{f', up to {most}' if most else ''})"
    parser.add_argument("--jobs", type=positive, default=most, metavar="N", help=about)


def jobs_of(options: argparse.Namespace) -> int:
    from appliance.workers import cores

    return min(options.jobs or cores(), cores())


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))
