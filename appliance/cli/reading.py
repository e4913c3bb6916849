"""`inspect` and `spot`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.cli.options import Subparsers, add_json, add_kind, positive, print_json

if TYPE_CHECKING:
    from scanner.page import Raster


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("inspect", help="show the lines, words and lexemes, or the signatures, in a file")
    parser.add_argument("file", type=Path, metavar="FILE")
    add_json(parser)
    parser.add_argument("--overlay", type=Path, metavar="FILE.png", help="draw them on the page")
    route = parser.add_mutually_exclusive_group()
    add_kind(route)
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
    from appliance.workers import cores
    from models.runtime import use_threads
    from scanner.errors import UsageError

    if options.overlay and options.overlay.suffix.lower() != ".png":
        raise UsageError("The overlay is a PNG file. Give it a name that ends in .png.")
    if options.overlay and options.overlay.resolve() == options.file.resolve():
        raise UsageError("The output would overwrite a sample. Give it another name.")
    use_threads(cores())
    if options.kind == "signature":
        _inspect_signatures(options)
    else:
        _inspect_text(options)


def _write_overlay(path: Path, picture: "Raster", number: int, is_first: bool) -> None:
    """Write one page's overlay. Each but the first has its page number added to the name."""
    from appliance.disk import write_whole
    from appliance.work.jobs import png

    write_whole(path if is_first else path.with_stem(f"{path.stem}-{number + 1}"), png(picture))


def _inspect_signatures(options: argparse.Namespace) -> None:
    from appliance.answers import naming_file
    from appliance.pictures import Outlines, picture_of, pixels_of
    from models.edits import PageEdits
    from models.evidence.found import PagePlace
    from models.signatures.finding import signature_boxes
    from scanner.files import read_pages

    pages: list[dict] = []
    with naming_file(options.file):
        for number, page in enumerate(read_pages(options.file)):
            found = [PagePlace.of(page, number).found(box) for box in signature_boxes(page, PageEdits())]
            pages.append({"page": number + 1, "signatures": [{"box": list(each.file_box)} for each in found]})
            if options.overlay:
                picture = picture_of(pixels_of(page), max(page.grey.shape), Outlines(tuple(each.box for each in found)))
                _write_overlay(options.overlay, picture, number, is_first=number == 0)
    if options.json:
        print_json({"pages": pages})
        return
    for each in pages:
        print(f"Page {each['page']}: {'signatures, the likeliest first' if each['signatures'] else 'no signature'}")
        for signature in each["signatures"]:
            print(f"  --box {','.join(map(str, signature['box']))}")


def _inspect_text(options: argparse.Namespace) -> None:
    from appliance.answers import naming_file
    from models.analysis import analyse
    from models.edits import PageEdits
    from models.text.inspection import describe
    from scanner.files import MAX_PAGES, read_pages

    edits = {}
    if options.lexicon:
        edits = dict.fromkeys(range(MAX_PAGES), PageEdits(lexicon=tuple(_text_of(options.lexicon).split())))
    elif options.transcript:
        edits = {0: PageEdits(transcript=_text_of(options.transcript))}
    with naming_file(options.file):
        readings = {each.number: each for each in analyse(read_pages(options.file), "text", edits).pages}
    if options.overlay:
        from models.text.overlay import overlay

        for number, page in enumerate(read_pages(options.file)):
            if number in readings:
                _write_overlay(options.overlay, overlay(page, readings[number]), number, number == min(readings))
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
