"""`enroll`, `import`, `identify` and `person`."""

import argparse
import sys
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.cli.options import (
    Subparsers,
    add_consent,
    add_jobs,
    add_json,
    add_kind,
    add_one_hand,
    box,
    jobs_of,
    positive,
    print_json,
)
from appliance.cli.session import actor, confirm, opened_service, opened_store
from scanner.errors import UsageError

if TYPE_CHECKING:
    from appliance.samples import Provenance
    from appliance.store.database import Store


def _add_provenance(parser: argparse.ArgumentParser) -> None:
    add_kind(parser)
    parser.add_argument("--date", type=date.fromisoformat, metavar="YYYY-MM-DD", help="when it was written")
    parser.add_argument("--obtained", choices=("witnessed", "collected"), default="")
    parser.add_argument("--medium", choices=("original", "copy"), default="")
    add_consent(parser)
    about = "go on despite a future date, another's file or two hands"
    parser.add_argument("--confirm", action="store_true", help=about)


def _add_person(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="or, for someone who is enrolled, id:N as 'person list' gives it")
    parser.add_argument("--reference", default="", help="the site's own number for them, which tells namesakes apart")


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("enroll", aliases=["enrol"], help="keep known samples of a person")
    _add_person(parser)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    _add_provenance(parser)
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--box", type=box, metavar="X,Y,W,H", help="only this part of the file's first page is theirs")
    about = "only this signer of a card, as 'card read' numbers them; may be repeated"
    part.add_argument("--signer", type=positive, action="append", default=[], metavar="N", help=about)
    parser.set_defaults(run=_enroll)

    parser = subparsers.add_parser("import", help="enrol a bank's register, or a folder with a subfolder a person")
    about = "a list has the columns file, name and account, and may have reference, box, signer and rule"
    parser.add_argument("source", type=Path, metavar="LIST.csv|FOLDER", help=about)
    _add_provenance(parser)
    add_jobs(parser)
    parser.set_defaults(run=_import)

    parser = subparsers.add_parser("identify", help="list the enrolled people who may have written a sample")
    parser.add_argument("file", type=Path, metavar="FILE")
    add_kind(parser)
    add_one_hand(parser)
    add_json(parser)
    parser.set_defaults(run=_identify)

    about = "list, show or erase enrolled people, or withdraw a sample"
    actions = subparsers.add_parser("person", help=about).add_subparsers(required=True)
    parser = actions.add_parser("list", help="list them, newest first")
    parser.add_argument("query", nargs="?", default="", metavar="WORDS")
    add_json(parser)
    parser.set_defaults(run=_list)
    parser = actions.add_parser("show", help="list a person's samples with their provenance, oldest first")
    _add_person(parser)
    add_json(parser)
    parser.set_defaults(run=_show)
    parser = actions.add_parser("withdraw", help="stop using one of a person's samples")
    _add_person(parser)
    parser.add_argument("sample", type=positive, metavar="SAMPLE", help="its number, as 'person show' gives it")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    parser.set_defaults(run=_withdraw)
    parser = actions.add_parser("erase", help="erase a person, their samples and their cases")
    _add_person(parser)
    parser.add_argument("--yes", action="store_true", help="do not ask")
    parser.set_defaults(run=_erase)


def _provenance(options: argparse.Namespace) -> "Provenance":
    from appliance.samples import Provenance

    written_on = options.date.isoformat() if options.date else ""
    return Provenance(written_on, options.obtained, options.medium, options.consent)


def _enroll(options: argparse.Namespace) -> None:
    from appliance.answers import error_message
    from appliance.bank.intake import warnings_of
    from appliance.samples import Original
    from appliance.work.cards import Choice, SeveralSigners
    from appliance.work.enrolment import PersonName, enrol_files

    choice = Choice(options.box, tuple(sorted(set(options.signer))))
    if choice != Choice() and len(options.files) > 1:
        raise UsageError("A box or a signer is part of one file. Give the files one at a time.")
    files = ([Original.read(path)] for path in options.files)
    with opened_service() as service:
        named = PersonName(options.name, options.reference, may_exist=True)
        who = _person_id(service.store, options) if options.name.startswith("id:") else named
        try:
            enrolment = enrol_files(
                service, actor(), who, files, options.kind, _provenance(options), choice, options.confirm
            )
        except SeveralSigners as error:
            how = "`samehand card read FILE` lists them, and --signer N or --box X,Y,W,H chooses."
            raise SeveralSigners("{refusal} {how}", refusal=error_message(error), how=how) from None
    person = enrolment.person
    print(f"{person.name}: {enrolment.added} added; now {person.texts} of text and {person.signatures} of signatures.")
    if enrolment.specimens > enrolment.added:
        print(f"The added samples hold {enrolment.specimens} signatures.")
    for warning in warnings_of(enrolment):
        print(f"samehand: {warning}", file=sys.stderr)


def _import(options: argparse.Namespace) -> int:
    from appliance.bank.folders import import_folder
    from appliance.bank.intake import Intake
    from appliance.bank.register import import_register

    take_in = import_folder if options.source.is_dir() else import_register
    intake = Intake(options.kind, _provenance(options), options.confirm, jobs_of(options))
    with opened_service() as service:
        tally = take_in(service, actor(), options.source, intake)
    print(tally.summary)
    return tally.exit_code


def _identify(options: argparse.Namespace) -> None:
    from appliance.answers import all_log10_lrs_in_words
    from appliance.samples import Original
    from appliance.work.enrolment import identify

    with opened_service() as service:
        questioned = service.extract_sample([Original.read(options.file)], options.kind)
        shortlist = identify(service, actor(), questioned, options.one_hand)
    if options.json:
        match = shortlist.match.name if shortlist.match else None
        candidates = [each.to_json() for each in shortlist.candidates]
        print_json({"candidates": candidates, "match": match, "synthetic": shortlist.synthetic})
        return
    for rank, each in enumerate(shortlist.candidates, 1):
        ratios = all_log10_lrs_in_words(each.result.ratio)
        print(f"{rank:2}. log10 LR {ratios}  {each.name}  {each.reference}".rstrip())
        for note in each.obstacles:
            print(f"    {note.text}")
    print(
        f"{shortlist.match.name} stands clear of the rest." if shortlist.match else "Nobody stands clear of the rest."
    )


def _list(options: argparse.Namespace) -> None:
    from appliance.store import people

    with opened_store() as store, store.reading() as db:
        found = people.search(db, options.query, limit=-1)
    if options.json:
        print_json({"people": list(map(vars, found))})
        return
    for each in found:
        print(f"{each.name}\t{each.reference}\t{each.texts} text\t{each.signatures} signature\tid:{each.id}")


def _person_id(store: "Store", options: argparse.Namespace) -> int:
    from appliance.store import people
    from appliance.store.database import NotFound

    with store.reading() as db:
        if options.name.startswith("id:"):
            return people.meant(db, options.name)
        if not (person_id := people.find(db, options.name, options.reference)):
            raise NotFound("There is no such person. They may have been erased.")
    return person_id


def _show(options: argparse.Namespace) -> None:
    from appliance.work.enrolment import view_samples
    from appliance.work.export import sample_to_json
    from appliance.work.reporting import provenance_in_words

    with opened_store() as store:
        enrolled = view_samples(store, actor(), _person_id(store, options))
    if options.json:
        print_json({"samples": list(map(sample_to_json, enrolled))})
        return
    for each in enrolled:
        print(f"{each.id}\t{each.kind}\t{each.files[0]['name']}\t{each.created}\t{provenance_in_words(each)}".rstrip())


def _withdraw(options: argparse.Namespace) -> None:
    from appliance.work.enrolment import withdraw

    with opened_service() as service:
        person_id = _person_id(service.store, options)
        confirm(options, f"Stop using sample {options.sample} of {options.name}?")
        withdraw(service, actor(), person_id, options.sample)
    print("Withdrawn. The cases that were answered with it keep it.")


def _erase(options: argparse.Namespace) -> None:
    from appliance.store import erasure

    with opened_store() as store:
        person_id = _person_id(store, options)
        confirm(options, f"Erase {options.name}, with all their samples and cases, for good?")
        erasure.erase_person(store, actor(), person_id)
    print("Erased. Backups and exports made earlier still hold their data.")
