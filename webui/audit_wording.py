"""The audit log in sentences, and the topics by which it is filtered."""

import json
from string import Formatter
from typing import NamedTuple

from appliance.store.audit import ACTIONS, Entry
from models.refusals import N_
from webui.language import _, moment

SENTENCES = {
    "account.closed": N_("{who} closed account record {account}."),
    "account.erased": N_("{who} erased account record {account}."),
    "account.incomplete": N_("{who} left the mandate of account record {account} without one of its signatories."),
    "account.merged": N_("{who} brought account record {account} up to date."),
    "account.needs_all": N_("{who} ruled that all must sign for account record {account}."),
    "account.needs_any": N_("{who} ruled that any one signs for account record {account}."),
    "account.opened": N_("{who} opened account record {account}."),
    "account.reopened": N_("{who} reopened account record {account}."),
    "answer.given": N_("{who} got the answer to case {case}."),
    "answer.revised": N_("{who} had the answer to case {case} worked out again."),
    "answer.seen": N_("{who} saw the machine's answer to case {case}."),
    "backup.failed": N_("{who} tried to make a backup, and it failed."),
    "backup.made": N_("{who} made a backup."),
    "backup.restored": N_("{who} restored a backup."),
    "case.concluded": N_("{who} gave a conclusion on case {case}."),
    "case.edited": N_("{who} edited a sample of case {case}."),
    "case.erased": N_("{who} erased case {case}."),
    "case.exported": N_("{who} exported case {case}."),
    "case.finished": N_("{who} finished case {case}."),
    "case.noted": N_("{who} added a note to case {case}."),
    "case.one_hand": N_("{who} confirmed that each sample of case {case} is in one hand."),
    "case.opened": N_("{who} opened case {case}."),
    "case.referenced": N_("{who} set the reference of case {case}."),
    "case.referred": N_("{who} referred case {case} to an examiner."),
    "case.repeated": N_("{who} opened case {case} as a repeat of case {predecessor}."),
    "case.reported": N_("{who} made the report of case {case}."),
    "case.superseded": N_("{who} compared case {case} again, as case {successor}."),
    "case.viewed": N_("{who} viewed case {case}."),
    "cases.listed": N_("{who} exported the list of cases."),
    "cheque.paid": N_("{who} decided to pay the item of case {case}."),
    "cheque.presented": N_("{who} presented the cheque of case {case}."),
    "cheque.returned": N_("{who} decided to return the item of case {case}."),
    "clock.confirmed": N_("{who} confirmed that the time is right."),
    "clock.set": N_("{who} set the clock to {to}."),
    "clock.zone": N_("{who} set the time zone to {zone}."),
    "decisions.listed": N_("{who} exported the decisions of {day}."),
    "device.paired": N_("{who} paired the device {device}."),
    "device.unpaired": N_("{who} unpaired the device {device}."),
    "key.changed": N_("{who} replaced the key or passphrase."),
    "key.restored": N_("{who} restored the keys with a backup."),
    "login.failed": N_("{who} failed to sign in."),
    "login.recovered": N_("{who} recovered an administrator's access."),
    "login.succeeded": N_("{who} signed in."),
    "person.added": N_("{who} added person {person}."),
    "person.erased": N_("{who} erased person {person}."),
    "person.renamed": N_("{who} renamed person {person}."),
    "person.viewed": N_("{who} viewed person {person}."),
    "roster.exported": N_("{who} exported the roster."),
    "roster.imported": N_("{who} imported a roster from the device {device}."),
    "sample.confirmed": N_("{who} added the signature of case {case} to the references of person {person}."),
    "sample.described": N_("{who} recorded the provenance of sample {sample}."),
    "sample.enrolled": N_("{who} enrolled sample {sample} for person {person}."),
    "sample.withdrawn": N_("{who} withdrew sample {sample} of person {person}."),
    "search.identified": N_("{who} searched the enrolled people for a writer."),
    "search.spotted": N_("{who} searched the cases for a word."),
    "settings.changed": N_("{who} changed the settings."),
    "signatory.added": N_("{who} made person {person} a signatory of account record {account}."),
    "signatory.removed": N_("{who} took person {person} off the mandate of account record {account}."),
    "store.older": N_("{who} found an older store in place, and repeated what was erased or revoked since."),
    "system.shutdown": N_("{who} shut the appliance down."),
    "system.update": N_("{who} began the update {bundle}."),
    "token.added": N_("{who} made the token {token}, with the role {role}."),
    "token.removed": N_("{who} revoked the token {token}."),
    "user.added": N_("{who} added the user {user}, with the role {role}."),
    "user.changed": N_("{who} gave the user {user} the role {role}."),
    "user.removed": N_("{who} removed the user {user}."),
}
_NEW_RECOVERY_CODE = N_("{who} made a new recovery code.")
_NEW_PASSWORD = N_("{who} set a new password for the user {user}, whose role is {role}.")
_ACTORS = {
    "panel:buttons": N_("Someone at the front panel"),
    "recovery:code": N_("The holder of the recovery code"),
    "screen:restore": N_("Someone at the screen"),
    "system:policy": N_("The policy by amount"),
    "system:restore": N_("The restore"),
    "system:retention": N_("The retention rule"),
    "system:schedule": N_("The backup schedule"),
    "unknown:": N_("Someone with an unknown name"),
}
_NAMED_ACTORS = {"command": N_("{name} (command line)"), "token": N_("{name} (API token)")}


class Topic(NamedTuple):
    label: str
    parts: tuple[str, ...]
    """An action is of this topic if either half of its name is among these."""

    @property
    def actions(self) -> list[str]:
        return [action for action in ACTIONS if set(action.split(".")) & set(self.parts)]


TOPICS = {
    "cases": Topic(N_("Cases"), ("case", "cases", "answer", "search")),
    "people": Topic(N_("People and samples"), ("person", "sample")),
    "bank": Topic(N_("Accounts and cheques"), ("account", "signatory", "cheque", "decisions")),
    "erasures": Topic(N_("Erasures and withdrawals"), ("erased", "withdrawn")),
    "sign-ins": Topic(N_("Sign-ins"), ("login",)),
    "access": Topic(N_("Users, tokens and keys"), ("user", "token", "key")),
    "backups": Topic(N_("Backups and rosters"), ("backup", "store", "roster", "device")),
    "device": Topic(N_("Settings, clock and updates"), ("settings", "clock", "system")),
    "failures": Topic(N_("Failures"), ("failed",)),
}


def role_names() -> dict[str, str]:
    return {"clerk": _("Clerk"), "examiner": _("Examiner"), "administrator": _("Administrator")}


def _who(actor: str) -> str:
    sort, has_sort, name = actor.partition(":")
    if actor in _ACTORS:
        return _(_ACTORS[actor])
    return _(_NAMED_ACTORS[sort], name=name) if has_sort and sort in _NAMED_ACTORS else actor


def sentence(entry: Entry) -> str:
    """Say who did what to which record. An entry that lacks what its sentence needs gets its action's label."""
    values = json.loads(entry.detail) | {"who": _who(entry.actor), "case": entry.case_id, "person": entry.person_id}
    template = SENTENCES.get(entry.action, "")
    if entry.action == "key.changed" and values.get("slot") == "recovery":
        template = _NEW_RECOVERY_CODE
    elif entry.action == "user.changed" and values.get("password"):
        template = _NEW_PASSWORD
    elif entry.action == "clock.set":
        values["to"] = moment(values["to"])
    if "role" in values:
        values["role"] = role_names()[values["role"]]
    needed = {name: values.get(name) for _text, name, *_format in Formatter().parse(template) if name}
    if not template or None in needed.values():
        return f"{values['who']}: {_(entry.text)}."
    return _(template, **needed)
