"""Importing a bank's register: a list with a row for each specimen, which names its person and their account.

Each account is written whole, in one transaction. A mandate that needs everyone's signature is never left asking for
fewer than the list does: a signatory whose file fails stays on it without a specimen, and if it is not clear who a
row's signatory is, the account is left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from appliance.bank.intake import Intake, Tally
from appliance.batch.lists import Listing, Row
from appliance.samples import Original, Sample
from appliance.store import people, samples
from appliance.store.bank import accounts
from appliance.store.database import Conflict, Transaction
from appliance.store.words import checked, same_name
from appliance.work import cards, doubts, enrolment
from appliance.work.service import Service
from appliance.workers import Workers
from models.bank.result import Rule
from scanner.errors import SamehandError, UnusableInput

GIVEN, OPTIONAL = ("file", "name", "account"), ("reference", "box", "signer", "rule")
RULES: dict[str, Rule | None] = {"any": "any", "all": "all", "": None}
NOBODY = 0
"""No person has this id."""


class RemovedSignatory(Conflict):
    """A row names someone who has since been taken off the mandate."""


@dataclass
class Entry:
    """One row, on its way into the store."""

    row: Row
    number: str = ""
    rule: Rule | None = None
    name: str = ""
    reference: str = ""
    unclear: SamehandError | None = None
    """This is why it is not known who signs, or under which rule."""
    failure: SamehandError | None = None
    """This is why there is no specimen."""
    source: str = ""
    known: cards.Known | None = None
    """It stays None if the person has this specimen already."""

    @property
    def place(self) -> str:
        return f"{self.row.listing.path}, line {self.row.line}"

    @property
    def identity(self) -> tuple[str, str]:
        return same_name(self.name), self.reference

    @property
    def samples(self) -> list[Sample]:
        return self.known.samples if self.known else []

    def may_mean(self, other: "Entry | people.Person") -> bool:
        """Tell whether the other has this name, and no reference that sets them apart."""
        references = {self.reference, other.reference} - {""}
        return same_name(self.name) == same_name(other.name) and len(references) < 2

    def shares_specimen_with(self, other: "Entry") -> bool:
        """Two boxes that differ a little give the same cutting, so the samples are compared as well as the cells."""
        theirs = {sample.digests for sample in other.samples}
        return self.source == other.source or any(sample.digests in theirs for sample in self.samples)


@dataclass
class Mandate:
    """All that the list says of one account."""

    entries: list[Entry] = field(default_factory=list)
    doubted_lines: list[int] = field(default_factory=list)
    """These rows have no readable account, and may belong to this one."""

    @property
    def number(self) -> str:
        return self.entries[0].number


def _choice_of(row: Row) -> cards.Choice:
    signers = row.identifier("signer").replace(",", " ").replace(";", " ").split()
    if not all(each.isdecimal() and len(each) < 4 for each in signers):
        raise UnusableInput("'{cell}' is not a signer. Write a number from `card read`.", cell=row.text("signer"))
    return cards.Choice(row.box("box"), tuple(sorted(set(map(int, signers)))))


def _entry_of(row: Row) -> Entry:
    """Raises if not even the row's account can be read."""
    entry = Entry(row, accounts.checked_number(row.identifier("account")))
    try:
        entry.rule = row.choice("rule", RULES, "any, all or nothing")
        entry.name, entry.reference = checked(row.text("name")), checked(row.identifier("reference"))
        if not entry.name:
            raise UnusableInput("There is no name. Give one.")
    except SamehandError as error:
        entry.unclear = error
    return entry


def _mandates(listing: Listing, tally: Tally) -> list[Mandate]:
    """Group the rows by account. One whose account is unreadable casts doubt on the row above and any that it names."""
    mandates: dict[str, Mandate] = {}
    above = ""
    for row in listing:
        try:
            entry = _entry_of(row)
        except SamehandError as error:
            tally.failed(Entry(row).place, error)
            for number in {above, *map(accounts.folded, row.cells)}:
                mandates.setdefault(number, Mandate()).doubted_lines.append(row.line)
        else:
            above = accounts.folded(entry.number)
            mandates.setdefault(above, Mandate()).entries.append(entry)
    for mandate in mandates.values():
        # A row without a reference may then be matched to a signatory who has one.
        mandate.entries.sort(key=lambda entry: not entry.reference)
    return [each for each in mandates.values() if each.entries]


def _is_among(person_id: int | None, others: Sequence[people.Person]) -> bool:
    return any(each.id == person_id for each in others)


def _person_of(db: Transaction, entry: Entry) -> int | None:
    """Find the enrolled person whom a row means: by their reference or, without one, by their name and account."""
    person_id = people.find(db, entry.name, entry.reference) if entry.reference else None
    if not (account_id := accounts.find(db, entry.number)):
        return person_id
    present, former = accounts.get(db, account_id).signatories, accounts.former_signatories(db, account_id)
    namesakes = [each for each in (*present, *former) if same_name(each.name) == same_name(entry.name)]
    if not entry.reference:
        if len(candidates := [each for each in namesakes if each in present] or namesakes) > 1:
            raise Conflict("Several signatories are named {name}. Give the reference.", name=entry.name)
        person_id = candidates[0].id if candidates else None
    elif any(each in present and not each.reference for each in namesakes) and not _is_among(person_id, present):
        raise Conflict(
            "{name} signs for this account without a reference. Leave it out here, or remove them first.",
            name=entry.name,
        )
    if _is_among(person_id, former):
        raise RemovedSignatory(
            "{name} was removed from this account. Delete the row, or use `account add`.", name=entry.name
        )
    return person_id


def _rule_of(db: Transaction, mandate: Mandate) -> Rule:
    """An empty cell leaves the rule to the account's other rows, or to the account as it is. Otherwise it is `any`."""
    stated = {entry.rule for entry in mandate.entries if entry.rule}
    if len(stated) > 1:
        raise Conflict("The rows of account {number} give both rules. Give one.", number=mandate.number)
    if not (account_id := accounts.find(db, mandate.number)):
        return stated.pop() if stated else "any"
    account = accounts.get(db, account_id)
    account.check_open()
    if stated - {account.rule}:
        raise Conflict(
            "Account {number} has the rule {rule}. Change it with `account rule`, or correct the list.",
            number=account.number,
            rule=account.rule,
        )
    return account.rule


def _mark_doubtful_rows(db: Transaction, mandate: Mandate) -> None:
    """Find the rows that contradict the store or each other, before anything is written."""
    for entry in mandate.entries:
        try:
            if not entry.unclear:
                _person_of(db, entry)
        except Conflict as error:
            entry.unclear = error
    clear = [entry for entry in mandate.entries if not entry.unclear]
    for entry in clear:
        if any(entry.reference == other.reference != "" and entry.identity != other.identity for other in clear):
            entry.unclear = Conflict(
                "The reference {reference} is given two names. Check both.", reference=entry.reference
            )
        elif entry.known and any(entry.shares_specimen_with(other) and not entry.may_mean(other) for other in clear):
            entry.failure = Conflict("Two signatories are given this same specimen. Give each a box or a signer.")


def _is_theirs_already(db: Transaction, entry: Entry, sample: Sample) -> bool:
    """A list without references enrols a customer once for each account, and may give one file for all of them."""
    holder_id = samples.other_holder(db, sample, NOBODY)
    return holder_id is not None and entry.may_mean(people.get(db, holder_id))


def _mark_doubtful_specimens(db: Transaction, entries: Sequence[Entry], intake: Intake) -> None:
    """Fail the rows about which any other way of enrolling would ask first."""
    for entry in (each for each in entries if each.known and not each.failure):
        fresh = [sample for sample in entry.samples if not _is_theirs_already(db, entry, sample)]
        found = chain(doubts.of_provenance(intake.provenance), doubts.of_samples(db, NOBODY, fresh))
        try:
            doubts.check(found, intake.is_confirmed)
        except doubts.Doubt as doubt:
            entry.failure = doubt.with_traceback(None)


def _check_whole(mandate: Mandate, rule: Rule) -> None:
    """Refuse an account whose mandate might come out weaker than the list means."""
    unclear = [each for each in mandate.entries if each.unclear and not isinstance(each.unclear, RemovedSignatory)]
    lines = sorted([*mandate.doubted_lines, *(each.row.line for each in unclear)])
    may_need_all = rule == "all" or any(each.row.text("rule").lower() not in RULES for each in unclear)
    if lines and may_need_all:
        raise Conflict(
            "Account {number} is left out, since line {line} may name someone who must sign. Correct that line.",
            number=mandate.number,
            line=lines[0],
        )


class _Written(NamedTuple):
    entry: Entry
    additions: enrolment.Additions


def _write(db: Transaction, actor: str, mandate: Mandate, intake: Intake) -> list[_Written]:
    rule = _rule_of(db, mandate)
    _mark_doubtful_rows(db, mandate)
    _check_whole(mandate, rule)
    clear = [entry for entry in mandate.entries if not entry.unclear]
    _mark_doubtful_specimens(db, clear, intake)
    account_id = accounts.find(db, mandate.number)
    if all(entry.failure for entry in clear) and not account_id:
        return []
    account_id = account_id or accounts.add(db, actor, mandate.number, rule)
    written = []
    for entry in (each for each in clear if rule == "all" or not each.failure):
        person_id = _person_of(db, entry) or people.add_even_if_namesake(db, actor, entry.name, entry.reference)
        accounts.add_signatory(db, actor, account_id, person_id)
        if entry.known and not entry.failure:
            written.append(_Written(entry, enrolment.add_samples(db, actor, person_id, entry.samples)))
    return written


def _import_account(service: Service, actor: str, mandate: Mandate, intake: Intake, tally: Tally) -> None:
    size = sum(sample.size for entry in mandate.entries for sample in entry.samples)
    try:
        with service.store.writing(size) as db:
            written, refusal = _write(db, actor, mandate, intake), None
    except Conflict as error:
        written, refusal = [], error
    for each in written:
        assert each.entry.known
        tally.enrolled(each.entry.place, enrolment.checked_over(service, each.additions, [each.entry.known]))
    for entry in mandate.entries:
        if failure := entry.unclear or entry.failure or refusal:
            tally.failed(entry.place, failure)
        elif not entry.known:
            tally.already_there += 1
        entry.known = None


def _entries(mandates: Sequence[Mandate]) -> Iterator[tuple[int, Entry]]:
    return ((index, entry) for index, mandate in enumerate(mandates) for entry in mandate.entries)


def import_register(service: Service, actor: str, path: Path, intake: Intake) -> Tally:
    """Enrol a list's people and open its accounts. Only the files that a person does not yet have are analysed."""
    tally = Tally()
    mandates = _mandates(Listing(path, GIVEN, OPTIONAL), tally)

    def plan(task: tuple[int, Entry]) -> tuple | None:
        entry = task[1]
        if entry.unclear:
            return None
        try:
            originals, choice = list(map(Original.read, entry.row.files("file"))), _choice_of(entry.row)
            entry.source = cards.source_of(originals, intake.kind, choice)
            with service.store.reading() as db:
                is_held = samples.holds(db, _person_of(db, entry), entry.source)
        except UnusableInput as error:
            entry.failure = error.with_traceback(None)
        except Conflict as error:
            entry.unclear = error.with_traceback(None)
        else:
            return None if is_held else (originals, intake.kind, intake.provenance, choice)
        return None

    with Workers(intake.jobs, in_background=True) as workers:
        arriving = workers.map_tasks(cards.read_known, _entries(mandates), plan)
        progress = tqdm(arriving, total=sum(len(each.entries) for each in mandates), unit="row", disable=None)
        for index, outcomes in groupby(progress, key=lambda outcome: outcome[0][0]):
            for (_, entry), known in outcomes:
                if isinstance(known, SamehandError):
                    entry.failure = known
                else:
                    entry.known = known
            _import_account(service, actor, mandates[index], intake, tally)
    return tally
