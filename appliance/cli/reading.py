"""`inspect` and `spot`."""

import argparse
import sys
from pathlib import Path

from appliance.cli.options import Subparsers, add_json, positive, print_json


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("inspect", help="show the lines, words and lexemes found in a file")
    parser.add_argument("file", type=Path, metavar="FILE")
    add_json(parser)
    parser.add_argument("--overlay", type=Path, metavar="FILE.png", help="draw them on the page")
    route = parser.add_mutually_exclusive_group()
    route.add_argument("--transcript", type=Path, metavar="FILE.txt", help="the first page's text, a line to a line")
    route.add_argument("--lexicon", type=Path, metavar="FILE.txt", help="the words that the pages may hold")
    parser.set_defaults(run=_inspect)

    parser = subparsers.add_parser("spot", help="find a word in handwritten pages")
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    query = parser.add_mutually_exclusive_group(required=True)
    query.add_argument("--text", metavar="WORD", help="the word, typed")
    query.add_argument("--image", type=Path, metavar="CROP", help="a picture of the word")
    parser.add_argument("--limit", type=positive, metavar="N", help="the best N words, however poor the last are")
    add_json(parser)
    parser.set_defaults(run=_spot)


def _text_of(path: Path) -> str:
    from appliance.samples import Original
    from appliance.text_files import decode

    return decode(Original.read(path).content, path)


def _inspect(options: argparse.Namespace) -> None:
    from appliance.answers import naming_file
    from appliance.workers import cores
    from models.analysis import analyse
    from models.edits import PageEdits
    from models.runtime import use_threads
    from models.text.inspection import describe
    from scanner.errors import UsageError
    from scanner.files import MAX_PAGES, read_pages

    if options.overlay and options.overlay.suffix.lower() != ".png":
        raise UsageError("The overlay is a PNG file. Give it a name that ends in .png.")
    if options.overlay and options.overlay.resolve() == options.file.resolve():
        raise UsageError("The output would overwrite a sample. Give it another name.")
    use_threads(cores())
    edits = {}
    if options.lexicon:
        edits = dict.fromkeys(range(MAX_PAGES), PageEdits(lexicon=tuple(_text_of(options.lexicon).split())))
    elif options.transcript:
        edits = {0: PageEdits(transcript=_text_of(options.transcript))}
    with naming_file(options.file):
        readings = {each.number: each for each in analyse(read_pages(options.file), "text", edits).pages}
    if options.overlay:
        from appliance.disk import write_whole
        from appliance.work.jobs import png
        from models.text.overlay import overlay

        for number, page in enumerate(read_pages(options.file)):
            if number in readings:
                suffix = "" if number == min(readings) else f"-{number + 1}"
                path = options.overlay.with_stem(options.overlay.stem + suffix)
                write_whole(path, png(overlay(page, readings[number])))
    pages = [{"page": number + 1, **describe(reading)} for number, reading in readings.items()]
    if options.json:
        print_json({"pages": pages})
        return
    for each in pages:
        words = sum(len(line["words"]) for line in each["lines"])
        counts = f"{len(each['lines'])} lines, {words} words, {len(each['lexemes'])} lexemes"
        print(f"Page {each['page']}: {each['script']}, {counts}")
        for line in each["lines"]:
            print(f"  {line['text']}")


def _spot(options: argparse.Namespace) -> None:
    from appliance.answers import error_message, naming_file
    from appliance.workers import cores
    from models.analysis import profile_of
    from models.refusals import Refusal
    from models.runtime import use_threads
    from models.text import spotting
    from scanner.files import read_pages

    use_threads(cores())
    if options.image:
        with naming_file(options.image):
            query = spotting.query_of_image(next(read_pages(options.image)))
    else:
        query = spotting.query_of_text(options.text)
    hits: list[dict] = []
    refusals = []
    indexes: list[spotting.WordIndex] = []
    for path in options.files:
        indexes.clear()
        try:
            with naming_file(path):
                profile_of(read_pages(path), on_reading=lambda page: indexes.append(spotting.WordIndex.of([page])))
        except Refusal as refusal:
            refusals.append(refusal)
            continue
        hits += [
            {"file": str(path), "page": hit.page + 1, "box": list(map(int, hit.box)), "score": float(hit.score)}
            for index in indexes
            for hit in spotting.search(query, index)
        ]
    if len(refusals) == len(options.files):
        raise refusals[0]
    for each in refusals:
        print(f"samehand: left out {error_message(each)}", file=sys.stderr)
    hits.sort(key=lambda hit: -hit["score"])
    if options.json:
        print_json({"hits": hits[: options.limit]})
        return
    shown = hits[: options.limit] if options.limit else [hit for hit in hits if hit["score"] >= spotting.WORTH_SHOWING]
    for hit in shown:
        print(f"{hit['score']:.2f}  {hit['file']}  page {hit['page']}  {hit['box']}")
    if not shown:
        print("The word was not found. --limit 10 lists the nearest ones.")
