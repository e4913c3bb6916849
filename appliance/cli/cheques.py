"""`cheques`, `review` and `stats`."""

import argparse
import sys
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.cli.options import Subparsers, add_jobs, add_json, day, jobs_of, positive, print_json
from appliance.cli.session import actor, opened_service, opened_store
from scanner.errors import UsageError

if TYPE_CHECKING:
    from appliance.store.bank.statistics import Statistics


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("cheques", help="judge every cheque in a list against its account")
    about = "with the columns file and account, and perhaps amount, date, item and box"
    parser.add_argument("list", type=Path, metavar="LIST.csv", help=about)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="ANSWERS.csv")
    parser.add_argument("--dates", choices=("dmy", "mdy"), default="", help="the order in a date such as 01/02/2030")
    about = "the full stop or comma that comes before the decimals, for an amount such as 1,234"
    parser.add_argument("--decimal-mark", choices=(".", ","), default="", metavar="MARK", help=about)
    add_jobs(parser, most=None)
    parser.set_defaults(run=_cheques)

    actions = subparsers.add_parser("review", help="pay or return amber and red items").add_subparsers(required=True)
    actions.add_parser("list", help="print those that wait as CSV, largest first").set_defaults(run=_list)
    for decision in ("pay", "return"):
        parser = actions.add_parser(decision, help=f"decide to {decision} one")
        parser.add_argument("case", type=positive, metavar="CASE")
        parser.add_argument("--reason", default="")
        parser.add_argument("--replace", action="store_true", help="in place of an earlier decision")
        parser.set_defaults(run=_decide, decision=decision)
    parser = actions.add_parser("decisions", help="print a day's decisions as CSV")
    parser.add_argument("--day", type=day, metavar="DATE", help="default: today")
    parser.set_defaults(run=_decisions)

    parser = subparsers.add_parser("stats", help="count cases, lights, refusals, waiting items and overturned lights")
    parser.add_argument("--from", dest="first", type=day, metavar="DATE", help="the first day, as YYYY-MM-DD")
    parser.add_argument("--to", dest="last", type=day, metavar="DATE", help="the last day")
    add_json(parser)
    parser.set_defaults(run=_stats)


def _cheques(options: argparse.Namespace) -> None:
    from appliance.bank.clearing import clear_list

    spelling = options.decimal_mark, options.dates
    with opened_service() as service:
        tally = clear_list(service, actor(), options.list, options.output, jobs_of(options), *spelling)
    counts = "{green} green, {amber} amber, {red} red and {refused} refused".format_map(tally)
    earlier = f", of which {tally['earlier']} had a case already" if tally["earlier"] else ""
    print(f"{counts}{earlier}: {options.output}", file=sys.stderr)


def _list(options: argparse.Namespace) -> None:
    from appliance.bank.review import waiting_rows
    from appliance.spreadsheet import csv_lines

    with opened_store() as store:
        sys.stdout.writelines(csv_lines(waiting_rows(store, None)))


def _decide(options: argparse.Namespace) -> None:
    from appliance.store import cases

    with opened_store() as store, store.writing() as db:
        cases.decide(db, actor(), options.case, options.decision, options.reason, options.replace)


def _decisions(options: argparse.Namespace) -> None:
    from appliance.bank.review import decision_rows
    from appliance.spreadsheet import csv_lines

    with opened_store() as store:
        sys.stdout.writelines(csv_lines(decision_rows(store, actor(), options.day or date.today())))


def _print_statistics(counted: "Statistics") -> None:
    from appliance.store.bank.refusals import CAUSES

    row = "{:<12}{:>8}{:>8}{:>8}{:>8}".format
    print(row("Day", "Cases", "Green", "Amber", "Red"))
    for each in counted.days:
        print(row(each.day, each.cases, *each.lights.values()))
    print(row("All", counted.cases, *counted.lights.values()))
    print(f"\nPay by policy: {counted.paid_by_policy}\nRefused: {sum(counted.refusals.values())}")
    for cause, count in counted.refusals.items():
        print(f"  {CAUSES[cause]}: {count}")
    for label, queue in zip(("Waiting for review", "Waiting for an examiner"), counted.queues.values(), strict=True):
        print(f"{label}: {queue.waiting}" + (f", the oldest for {queue.oldest_hours:g} hours" if queue.waiting else ""))
    overturns = counted.overturns
    print(f"Overturned: {overturns.overturned} of the {overturns.reviewed} green and red cases that were reviewed")


def _stats(options: argparse.Namespace) -> None:
    from appliance.days import span_of
    from appliance.store.bank import statistics

    if options.first and options.last and options.first > options.last:
        raise UsageError("The first day is after the last. Swap them.")
    with opened_store() as store, store.reading() as db:
        counted = statistics.of_span(db, span_of(options.first, options.last))
    if options.json:
        print_json(asdict(counted))
    else:
        _print_statistics(counted)
