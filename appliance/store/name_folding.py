"""Keeping the folded names that are stored in step with `same_name`, by which they are looked up."""

from appliance.store.database import Store
from appliance.store.words import same_name

FOLDING = 2
"""This counts the changes to `same_name`."""


def bring_up_to_date(store: Store) -> None:
    """Of two users whose names now count as one, each can still sign in by their exact name."""
    with store.reading() as db:
        if db.meta("folding") == FOLDING:
            return
    with store.writing() as db:
        for table in ("users", "people"):
            for row_id, name, folded in db.execute(f"SELECT id, name, folded FROM {table} ORDER BY id").fetchall():
                if same_name(name) != folded:
                    db.run(f"UPDATE OR IGNORE {table} SET folded = ? WHERE id = ?", same_name(name), row_id)
        db.set_meta("folding", FOLDING)
