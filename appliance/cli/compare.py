"""`compare` and `batch`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.cli.options import Subparsers, add_jobs, add_json, add_method, jobs_of, print_json

if TYPE_CHECKING:
    from models.evidence.result import Result


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("compare", help="compare a questioned sample with known ones")
    parser.add_argument("questioned", type=Path, metavar="QUESTIONED")
    parser.add_argument("known", type=Path, nargs="+", metavar="KNOWN", help="samples of one person")
    add_method(parser)
    add_json(parser)
    parser.add_argument("--report", type=Path, metavar="FILE.pdf", help="also write a report")
    parser.set_defaults(run=_compare)

    parser = subparsers.add_parser("batch", help="compare every pair in a list")
    parser.add_argument("pairs", type=Path, metavar="PAIRS.csv", help="with the columns questioned and known")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="ANSWERS.csv")
    add_method(parser)
    add_jobs(parser)
    parser.set_defaults(run=_batch)


def _print(result: "Result", light: str) -> None:
    from appliance.answers import ratio_in_figures

    low, high = result.interval
    likelier, other = ("first", "second") if result.log10_lr >= 0 else ("second", "first")
    print(f"{result.opinion.text} ({light} light)")
    print(f"log10 LR {result.log10_lr:+.2f}, interval {low:+.2f} to {high:+.2f}")
    times = ratio_in_figures(result.log10_lr)
    print(f"\nThe writing is about {times} times as probable if the {likelier} is true as the {other}:")
    for number, proposition in enumerate(result.propositions, 1):
        print(f"  {number}. {proposition}")
    print("\nSources: " + ", ".join(f"{name} {share:+.2f}" for name, share in result.sources.items()))
    print(f"Model: {result.model}")
    if result.synthetic:
        print("Note: A sample is a synthetic specimen, not a person's writing.")
    for note in result.notes:
        print(f"Note: {note.text}")


def _compare(options: argparse.Namespace) -> None:
    from appliance.answers import naming_file, result_to_json
    from appliance.disk import write_whole
    from appliance.settings import data_folder, load_settings
    from appliance.site_calibration import current
    from appliance.workers import cores
    from models.analysis import analyse, profile_of
    from models.comparison import compare
    from models.evidence.opinion import light_of
    from models.runtime import use_threads
    from scanner.errors import UsageError
    from scanner.files import read_pages

    use_threads(cores())
    settings, site = load_settings(), current(data_folder())
    files = [options.questioned, *options.known]
    if options.report and options.report.resolve() in [path.resolve() for path in files]:
        raise UsageError("The output would overwrite a sample. Give it another name.")
    profiles, analyses = [], []
    for path in files:
        with naming_file(path):
            if options.report:
                analyses.append(analyse(read_pages(path), options.kind))
            profiles.append(analyses[-1].profile if analyses else profile_of(read_pages(path), options.kind))
    result = compare(profiles[0], profiles[1:], options.sources, site)
    light = light_of(result.log10_lr, settings.counter.light_threshold)
    if options.report:
        from appliance.work.reporting import report_of_files

        write_whole(options.report, report_of_files(result, files, analyses, settings.counter.site, site is not None))
    if options.json:
        print_json(result_to_json(result) | {"light": light})
    else:
        _print(result, light)


def _batch(options: argparse.Namespace) -> None:
    from appliance.batch.table import answer_list

    tally = answer_list(options.pairs, options.output, options.kind, options.sources, jobs_of(options))
    resumed = ", continuing an interrupted run" if tally["resumed"] else ""
    print(f"{tally['answered']} answered and {tally['refused']} refused{resumed}: {options.output}", file=sys.stderr)
