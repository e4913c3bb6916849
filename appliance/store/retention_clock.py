"""Whether the time is plausible enough to erase by. A clock that has jumped years ahead makes everything look old.

The store knows the times of its audit entries and of the last retention run. A time is believed if it follows a
believed one closely enough, or if an administrator has confirmed it.
"""

import json
from datetime import datetime, timedelta

from appliance.store import audit
from appliance.store.database import Transaction

LONGEST_GAP = timedelta(days=35)
"""This is longer than the time between monthly runs, and than most holidays."""
CONFIRMED = "clock.confirmed"
_ACCEPTED = "time_accepted"


def time_before_jump(db: Transaction, moment: datetime) -> datetime | None:
    """Return the last time that is believed, if `moment` lies implausibly far after it."""
    entry_id, accepted = json.loads(db.meta(_ACCEPTED) or "[0, null]")
    believed = datetime.fromisoformat(accepted) if accepted else None
    for created, action in db.execute("SELECT created, action FROM audit WHERE id > ? ORDER BY id", (entry_id,)):
        recorded = datetime.fromisoformat(created)
        if believed is None or recorded - believed <= LONGEST_GAP or action == CONFIRMED:
            believed = recorded
    return believed if believed and moment - believed > LONGEST_GAP else None


def accept(db: Transaction, moment: datetime) -> bool:
    """Go on from `moment` if it is plausible. Returns whether it is."""
    if time_before_jump(db, moment):
        return False
    db.set_meta(_ACCEPTED, json.dumps([audit.length(db), moment.isoformat()]))
    return True


def confirm(db: Transaction, actor: str) -> None:
    audit.record(db, actor, CONFIRMED)
