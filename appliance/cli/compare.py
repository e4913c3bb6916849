"""`compare` and `batch`."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.boxes import edits_for_box
from appliance.cli.options import Subparsers, add_jobs, add_json, add_method, add_one_hand, box, jobs_of, print_json
from scanner.errors import UsageError

if TYPE_CHECKING:
    from models.evidence.result import Result


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("compare", help="compare a questioned sample with known ones")
    parser.add_argument("questioned", type=Path, metavar="QUESTIONED")
    parser.add_argument("known", type=Path, nargs="+", metavar="KNOWN", help="samples of one person")
    add_method(parser)
    parser.add_argument(
        "--box", type=box, metavar="X,Y,W,H", help="use only this part of the questioned file's first page, in pixels"
    )
    add_one_hand(parser)
    add_json(parser)
    parser.add_argument("--report", type=Path, metavar="FILE.pdf", help="also write a report")
    parser.set_defaults(run=_compare)

    parser = subparsers.add_parser("batch", help="compare every pair in a list")
    parser.add_argument("pairs", type=Path, metavar="PAIRS.csv", help="with the columns questioned and known")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="ANSWERS.csv")
    add_method(parser)
    add_jobs(parser)
    parser.set_defaults(run=_batch)


def _print(result: "Result", other_hand: dict[str, list[dict]]) -> None:
    from appliance.cli.printing import print_result

    print_result(result)
    for place in (*other_hand["questioned"], *other_hand["known"]):
        print(f"Another hand: {place['file']}, page {place['page']}, box {','.join(map(str, place['box']))}")
    if result.doubt:
        print("Give the questioned writing that is meant with --box. If one person wrote it all, give --one-hand.")


@contextmanager
def _saying_how_to_choose() -> Iterator[None]:
    """Have a refusal of several signatures name the options by which one is chosen."""
    from models.refusals import SeveralSignatures

    try:
        yield
    except SeveralSignatures as error:
        how = "`samehand inspect --signature FILE` lists the boxes, and --box X,Y,W,H gives the questioned one."
        advised = SeveralSignatures("{refusal} {how}", refusal=error, how=how)
        advised.__notes__ = getattr(error, "__notes__", [])
        raise advised from None


@_saying_how_to_choose()
def _compare(options: argparse.Namespace) -> None:
    from appliance import site_calibration
    from appliance.answers import found_to_json, naming_file, result_to_json
    from appliance.disk import write_whole
    from appliance.settings import data_folder, load_settings
    from appliance.workers import cores
    from models.analysis import analyse, profile_of
    from models.comparison import compare
    from models.runtime import use_threads
    from scanner.files import read_pages

    use_threads(cores())
    settings = load_settings()
    policy = site_calibration.policy(data_folder(), settings)
    files = [options.questioned, *options.known]
    if options.report and options.report.resolve() in [path.resolve() for path in files]:
        raise UsageError("The output would overwrite a sample. Give it another name.")
    with naming_file(options.questioned):
        questioned_edits = edits_for_box(options.questioned, options.box)
    profiles, analyses = [], []
    for position, path in enumerate(files):
        edits = {} if position else questioned_edits
        with naming_file(path):
            if options.report:
                analyses.append(analyse(read_pages(path), options.kind, edits))
            profiles.append(analyses[-1].profile if analyses else profile_of(read_pages(path), options.kind, edits))
    result = compare(profiles[0], profiles[1:], options.sources, policy, options.one_hand)
    if options.report:
        from appliance.work.reporting import report_of_files

        report = report_of_files(result, files, questioned_edits, analyses, settings.counter.site, policy.calibration)
        write_whole(options.report, report)
    places = found_to_json(result, [[str(path)] for path in files])
    if options.json:
        print_json(result_to_json(result) | places)
    else:
        _print(result, places["other_hand"])


def _batch(options: argparse.Namespace) -> None:
    from appliance.batch.table import answer_list

    tally = answer_list(options.pairs, options.output, options.kind, options.sources, jobs_of(options))
    resumed = ", continuing an interrupted run" if tally["resumed"] else ""
    withheld = f" ({tally['withheld']} with the ratio withheld)" if tally["withheld"] else ""
    counts = f"{tally['answered']} answered{withheld} and {tally['refused']} refused"
    print(f"{counts}{resumed}: {options.output}", file=sys.stderr)
