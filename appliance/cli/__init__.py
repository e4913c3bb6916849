"""The `samehand` command. Each module registers its commands and imports what they need only when they run."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from scanner.errors import SamehandError

MODULES = (
    "compare",
    "reading",
    "scan",
    "people",
    "accounts",
    "cheques",
    "roster",
    "validation",
    "records",
    "access",
    "system",
)
INTERRUPTED = 130


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: object, **also_unused: object) -> None:
        from importlib.metadata import version

        from models.manifest import model_version

        print(f"samehand {version('samehand')}, model {model_version()}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="samehand",
        description="Weigh the evidence that two handwriting samples have one writer.",
        epilog="Exit codes: 0 an answer, 2 wrong usage, 3 unusable input, 4 scanner fault, 1 anything else.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the versions of the program and its model")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in MODULES:
        import_module(f"{__name__}.{name}").register(subparsers)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    # The matrices are small: a BLAS thread pool only costs start-up time and fights the worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options = _parser().parse_args(arguments)
    try:
        return options.run(options) or 0
    except SamehandError as error:
        from appliance.answers import error_message

        print(f"samehand: {error_message(error)}", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"samehand: {place}{error.strerror or error}. Check the path, its rights and the disk.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("samehand: interrupted.", file=sys.stderr)
        return INTERRUPTED
