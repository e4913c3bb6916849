"""samehand scan"""

import argparse
from pathlib import Path

from appliance.cli.options import Subparsers


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("scan", help="scan the pages in the feeder, or the one on the glass, to a file")
    parser.add_argument("--device", metavar="NAME", help="a SANE name, or part of the make and model")
    parser.add_argument(
        "--option", metavar="NAME=VALUE", type=_option, action="append", default=[], help="a SANE option; repeatable"
    )
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, required=True, help=".png, .jpg, .tif or .pdf")
    parser.set_defaults(run=run)


def _option(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("give it as NAME=VALUE")
    return name, value


def run(options: argparse.Namespace) -> None:
    from dataclasses import replace

    from tqdm import tqdm

    from appliance.disk import write_whole
    from appliance.hardware import scanner_of
    from appliance.settings import load_settings
    from scanner.errors import UsageError
    from scanner.files.writing import encode, holds_several

    output: Path = options.output
    one_file = holds_several(output.suffix)
    if not output.parent.is_dir():
        raise UsageError("There is no folder {folder}. Make it, or save elsewhere.", folder=str(output.parent))
    scanner = scanner_of(load_settings())
    scanner = replace(
        scanner, device=options.device or scanner.device, options={**scanner.options, **dict(options.option)}
    )
    sheets = []
    try:
        with tqdm(total=1.0, bar_format="{desc} {bar} {percentage:3.0f}%", leave=False, disable=None) as bar:

            def show(page: int, done: float) -> None:
                bar.n = done
                bar.set_description_str(f"Page {page + 1}")

            for number, sheet in enumerate(scanner.scan(show), 1):
                if one_file:
                    sheets.append(sheet)
                    continue
                path = output if number == 1 else output.with_stem(f"{output.stem}-{number}")
                write_whole(path, encode([sheet.page], output.suffix))
                print(path)
    finally:
        # Also after a fault: the pages that came before it are kept.
        if sheets:
            write_whole(output, encode((sheet.page for sheet in sheets), output.suffix))
            print(output)
