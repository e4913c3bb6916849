"""Accounts and their mandates.

An account's yes-or-no states are each stored as a count of how often they have changed, and hold while it is odd. Two
devices then agree by keeping the higher count, whatever their clocks say and in whichever order their rosters arrive.
"""

import re
from dataclasses import dataclass
from typing import Literal

from appliance.amounts import in_ascii_digits
from appliance.store import audit, people
from appliance.store.database import Conflict, NotFound, Transaction, now
from appliance.store.words import checked, match_expression, same_name
from models.bank.result import Rule
from models.refusals import N_
from scanner.errors import UnusableInput

RULES: dict[Rule, str] = {"any": N_("Any one signs"), "all": N_("All must sign")}
MAX_SIGNATORIES = 50
State = Literal["needs_all", "closed", "incomplete"]
STATES: tuple[State, ...] = ("needs_all", "closed", "incomplete")


class UnknownAccount(NotFound):
    """No account has this number."""


class ClosedAccount(Conflict):
    """The account has been closed."""


@dataclass(frozen=True)
class Account:
    id: int
    number: str
    rule: Rule
    closed: bool
    incomplete: bool
    """A signatory who had to sign was erased. No cheque is green until the rule has been saved again."""
    created: str
    signatories: tuple[people.Person, ...]

    def signatory_named(self, name: str) -> people.Person | None:
        """Return the one signatory who has this name, if there is just one."""
        named = [each for each in self.signatories if same_name(each.name) == same_name(name)]
        return named[0] if len(named) == 1 else None

    def check_open(self) -> None:
        if self.closed:
            raise ClosedAccount("Account {number} is closed. Check the number.", number=self.number)


def folded(number: str) -> str:
    """This is equal for numbers that differ only in case, spacing, the script of their digits or the kind of dash."""
    return re.sub(r"[‐-―−]", "-", "".join(in_ascii_digits(number).casefold().split()))


def _unpunctuated(number: str) -> str:
    return re.sub(r"[\W_]", "", folded(number))


def _bare(number: str) -> str:
    """This is also equal for numbers that differ in punctuation, or in the leading zeros that spreadsheets drop."""
    return _unpunctuated(number).lstrip("0")


def checked_number(number: str) -> str:
    if not _unpunctuated(number := checked(number)):
        raise UnusableInput("There is no account number. Give one.")
    return number


def get(db: Transaction, account_id: int) -> Account:
    if not (rows := db.rows("SELECT * FROM accounts WHERE id = ?", account_id)):
        raise NotFound("There is no such account. It may have been erased.")
    row = rows[0]
    needs_all, closed, incomplete = (bool(row[state] % 2) for state in STATES)
    present = "SELECT person_id FROM signatories WHERE account_id = ? AND removed % 2 = 0 ORDER BY id"
    signatories = tuple(people.get(db, person_id) for person_id in db.column(present, account_id))
    rule: Rule = "all" if needs_all else "any"
    return Account(account_id, row["number"], rule, closed, incomplete, row["created"], signatories)


def find(db: Transaction, number: str) -> int | None:
    return db.value("SELECT id FROM accounts WHERE folded = ?", folded(number))


def numbered(db: Transaction, number: str) -> Account:
    """Return the account that is meant. Its punctuation may be left out, if no other account is then written alike."""
    if account_id := find(db, number := checked_number(number)):
        return get(db, account_id)
    similar = db.rows("SELECT id, number FROM accounts WHERE bare = ? LIMIT 10", _bare(number))
    alike = [each for each in similar if _unpunctuated(each["number"]) == _unpunctuated(number)]
    if len(alike) == 1:
        return get(db, alike[0]["id"])
    if similar:
        raise UnknownAccount(
            "Account {number} is unknown, but {similar} is known. Check its leading zeros, which spreadsheets drop.",
            number=number,
            similar=similar[0]["number"],
        )
    raise UnknownAccount("Account {number} is unknown. Check the number, or open the account.", number=number)


def search(db: Transaction, query: str = "", limit: int = 25, before: int | None = None) -> list[Account]:
    """Find accounts by the start of their number, or by a signatory's name or reference, newest first."""
    where, values = "", []
    if start := folded(query):
        where = """AND id IN (
            SELECT id FROM accounts WHERE folded BETWEEN ? AND ? || char(1114111) OR bare = ?
            UNION SELECT account_id FROM people_words(?) CROSS JOIN signatories ON person_id = people_words.rowid
            WHERE removed % 2 = 0
        )"""
        values = [start, start, _bare(query) or None, match_expression(query)]
    select = f"SELECT id FROM accounts WHERE id < ? {where} ORDER BY id DESC LIMIT ?"
    return [get(db, account_id) for account_id in db.column(select, before or 1 << 62, *values, limit)]


def of_person(db: Transaction, person_id: int) -> list[Account]:
    query = "SELECT account_id FROM signatories WHERE person_id = ? AND removed % 2 = 0 ORDER BY account_id"
    return [get(db, account_id) for account_id in db.column(query, person_id)]


def former_signatories(db: Transaction, account_id: int) -> list[people.Person]:
    query = "SELECT person_id FROM signatories WHERE account_id = ? AND removed % 2 = 1"
    return [people.get(db, person_id) for person_id in db.column(query, account_id)]


def _record(db: Transaction, actor: str, action: str, account_id: int, person_id: int | None = None) -> None:
    db.run("UPDATE accounts SET changed = ? WHERE id = ?", now(), account_id)
    audit.record(db, actor, action, person_id=person_id, account=account_id)


def add(db: Transaction, actor: str, number: str, rule: Rule) -> int:
    """Open an account. The caller adds its signatories in the same transaction."""
    if find(db, number := checked_number(number)):
        raise Conflict("Account {number} exists already. Change that one, or check the number.", number=number)
    columns = {"number": number, "folded": folded(number), "bare": _bare(number), "needs_all": rule == "all"}
    account_id = db.insert("accounts", created=now(), changed=now(), **columns)
    audit.record(db, actor, "account.opened", account=account_id, rule=rule)
    return account_id


def open_for(db: Transaction, actor: str, number: str, rule: Rule, person_ids: list[int]) -> Account:
    if not person_ids:
        raise UnusableInput("An account needs a signatory. Name one.")
    account_id = add(db, actor, number, rule)
    for person_id in person_ids:
        add_signatory(db, actor, account_id, person_id)
    return get(db, account_id)


def _set_state(db: Transaction, account_id: int, state: State, holds: bool) -> bool:
    """Returns whether it changed."""
    return bool(
        db.run(f"UPDATE accounts SET {state} = {state} + 1 WHERE id = ? AND {state} % 2 != ?", account_id, holds)
    )


def set_rule(db: Transaction, actor: str, account_id: int, rule: Rule) -> None:
    """Set the rule, which also confirms that the present signatories are the whole mandate."""
    get(db, account_id).check_open()
    changed = _set_state(db, account_id, "needs_all", rule == "all")
    if _set_state(db, account_id, "incomplete", False) or changed:
        _record(db, actor, f"account.needs_{rule}", account_id)


def mark_incomplete(db: Transaction, actor: str, account_id: int) -> None:
    """Note that a signatory is gone. Under `all` the others could otherwise sign without them."""
    if get(db, account_id).rule == "all" and _set_state(db, account_id, "incomplete", True):
        _record(db, actor, "account.incomplete", account_id)


def set_closed(db: Transaction, actor: str, account_id: int, closed: bool) -> None:
    account = get(db, account_id)
    if _set_state(db, account_id, "closed", closed):
        _record(db, actor, "account.closed" if closed else "account.reopened", account_id)
        for person in account.signatories:
            people.touch(db, person.id)


def add_signatory(db: Transaction, actor: str, account_id: int, person_id: int) -> None:
    """Nothing happens if they are one already."""
    account, person = get(db, account_id), people.get(db, person_id)
    account.check_open()
    if person in account.signatories:
        return
    if len(account.signatories) >= MAX_SIGNATORIES:
        raise Conflict("An account has at most {count} signatories. Remove one first.", count=MAX_SIGNATORIES)
    seat = (
        "INSERT INTO signatories (account_id, person_id) VALUES (?, ?) ON CONFLICT DO UPDATE SET removed = removed + 1"
    )
    db.run(seat, account_id, person_id)
    _record(db, actor, "signatory.added", account_id, person_id)


def unseat(db: Transaction, actor: str, account_id: int, person_id: int) -> None:
    """Take a person off a mandate, if they are on it, even if nobody is left."""
    query = "UPDATE signatories SET removed = removed + 1 WHERE account_id = ? AND person_id = ? AND removed % 2 = 0"
    if db.run(query, account_id, person_id):
        people.touch(db, person_id)
        _record(db, actor, "signatory.removed", account_id, person_id)


def remove_signatory(db: Transaction, actor: str, account_id: int, person_id: int) -> None:
    account = get(db, account_id)
    account.check_open()
    if person_id not in (each.id for each in account.signatories):
        raise NotFound("That person does not sign for this account. Check the name.")
    if len(account.signatories) == 1:
        raise Conflict("An account needs a signatory. Add another first, or close the account.")
    unseat(db, actor, account_id, person_id)


@dataclass(frozen=True)
class Changes:
    """How often each state of an account has changed, and how often each person has left or rejoined its mandate."""

    states: dict[str, int]
    removals: dict[int, int]


def changes(db: Transaction, account_id: int) -> Changes:
    (states,) = db.rows(f"SELECT {', '.join(STATES)} FROM accounts WHERE id = ?", account_id)
    removals = db.execute("SELECT person_id, removed FROM signatories WHERE account_id = ? ORDER BY id", (account_id,))
    return Changes(states, dict(removals))


def merge(db: Transaction, actor: str, account_id: int, theirs: Changes) -> bool:
    """Take over the changes that another device has made and this one has not. Returns whether there were any."""
    before = changes(db, account_id)
    for state in STATES:
        db.run(f"UPDATE accounts SET {state} = max({state}, ?) WHERE id = ?", theirs.states[state], account_id)
    for person_id, count in theirs.removals.items():
        db.run(
            "INSERT INTO signatories (account_id, person_id, removed) VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET removed = max(removed, excluded.removed)",
            account_id,
            person_id,
            count,
        )
        if (count_here := before.removals.get(person_id, -1)) < count and count % 2 != count_here % 2:
            _record(db, actor, "signatory.removed" if count % 2 else "signatory.added", account_id, person_id)
    after = changes(db, account_id)
    if after.states != before.states:
        audit.record(db, actor, "account.merged", account=account_id, **after.states)
        db.run("UPDATE accounts SET changed = ? WHERE id = ?", now(), account_id)
    return after != before
