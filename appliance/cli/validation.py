"""`validate` and `calibrate`."""

import argparse
import sys
from pathlib import Path

from appliance.cli.options import Subparsers, add_jobs, add_kind, jobs_of


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("validate", help="measure the appliance on a labelled list of pairs")
    parser.add_argument("pairs", type=Path, metavar="PAIRS.csv", help="with the columns questioned, known and same")
    parser.add_argument("--report", type=Path, required=True, metavar="FILE.pdf")
    add_kind(parser)
    add_jobs(parser)
    parser.set_defaults(run=_validate)

    parser = subparsers.add_parser("calibrate", help="refit the calibration on this site's labelled scans")
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("index", type=Path, nargs="?", metavar="INDEX.csv", help="with the columns file and writer")
    either.add_argument("--undo", action="store_true", help="go back to the calibration before the last")
    parser.add_argument("--dry-run", action="store_true", help="show the figures and change nothing")
    add_kind(parser)
    add_jobs(parser)
    parser.set_defaults(run=_calibrate)


def _validate(options: argparse.Namespace) -> None:
    from datetime import datetime

    from appliance.disk import replacing
    from appliance.settings import data_folder, load_settings
    from appliance.site_calibration import policy
    from appliance.validation.lists import validate
    from appliance.validation.report import figure_rows, validation_report
    from appliance.workers import Workers
    from scanner.errors import UsageError

    if options.report.suffix.lower() != ".pdf":
        raise UsageError("The report is a PDF. End its name in .pdf.")
    with replacing(options.report) as draft, Workers(jobs_of(options)) as workers:
        validation = validate(workers, options.pairs, options.kind, policy(data_folder(), load_settings()))
        tables = [figure_rows(each.trials) for each in validation.measurements]
        draft.write_bytes(validation_report(validation, tables, datetime.now()))
    for measurement, rows in zip(validation.measurements, tables, strict=True):
        if measurement.name:
            print(f"{measurement.name}, on {len(measurement.conditions)} pairs:")
        for name, value, interval in rows:
            print(f"{name:<52}{value:>8}  ({interval})")
        print()
    for sentence in validation.unmeasured:
        print(sentence)
    withheld = f", {validation.withheld} withheld" if validation.withheld else ""
    drawn = f", and {validation.drawn} more drawn between signers" if validation.drawn else ""
    print(f"{validation.listed} pairs{withheld}, {validation.refusals.total()} refused{drawn}: {options.report}")


def _calibrate(options: argparse.Namespace) -> None:
    from appliance import site_calibration
    from appliance.settings import data_folder
    from appliance.validation.lists import labelled
    from appliance.workers import Workers
    from models.validation.metrics import cllr, cllr_min, eer
    from models.validation.site import refit
    from scanner.errors import UsageError

    data = data_folder()
    if options.undo:
        if options.dry_run:
            raise UsageError("--dry-run goes with a list, not with --undo.")
        site_calibration.undo(data)
        in_use = "The site calibration before it" if site_calibration.current(data) else "The shipped one"
        print(f"Undone. {in_use} is in use.")
        return
    with Workers(jobs_of(options)) as workers:
        samples, refusals = labelled(workers, options.index, options.kind)
    for refusal in refusals:
        print(f"Left out: {refusal}", file=sys.stderr)
    fitted = refit(samples, site_calibration.current(data))
    print(f"{len(samples)} samples by {len({sample.writer for sample in samples})} writers, cross-validated by writer")
    print(f"{'':<20}{'Pairs':>8}{'Cllr before':>13}{'Cllr after':>12}{'Cllr_min':>10}{'EER':>8}")
    for group, (before, after, same) in fitted.figures.items():
        costs = cllr(before, same), cllr(after, same)
        line = f"{group:<20}{len(same):>8}{costs[0]:>13.3f}{costs[1]:>12.3f}{cllr_min(after, same):>10.3f}"
        print(f"{line}{eer(after, same):>8.1%}{'  worse than before' if costs[1] > costs[0] else ''}")
    if options.dry_run:
        print("Nothing was changed.")
    else:
        site_calibration.adopt(data, fitted.site)
        print("The new calibration is in use. 'samehand calibrate --undo' takes it back.")
