"""A tally of the comparisons that were refused, by cause. It holds nothing about a customer."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from appliance.amounts import UnreadableCell
from appliance.store import samples
from appliance.store.bank.accounts import ClosedAccount, UnknownAccount
from appliance.store.database import Store, StoreFault, now
from models import refusals
from models.refusals import N_
from scanner.errors import SamehandError, UnusableInput

_CAUSES: list[tuple[str, str, tuple[type[SamehandError], ...]]] = [
    ("unknown_account", N_("Unknown account"), (UnknownAccount,)),
    ("closed_account", N_("Closed account"), (ClosedAccount,)),
    ("unreadable_cell", N_("Unreadable amount, date or number"), (UnreadableCell,)),
    ("unsigned", N_("Unsigned"), (refusals.Unsigned,)),
    ("blank", N_("Blank or only print"), (refusals.Blank, refusals.PrintOnly)),
    ("not_writing", N_("Not writing"), (refusals.Photograph, refusals.Noise, refusals.Drawing, refusals.Mirrored)),
    ("too_little", N_("Too little writing"), (refusals.TooLittle,)),
    ("too_coarse", N_("Too coarse"), (refusals.TooCoarse,)),
    ("script", N_("Another script"), (refusals.ThirdScript, refusals.MixedScripts, refusals.NotTrained)),
    ("same_scan", N_("The same scan twice"), (refusals.SameScan,)),
    ("not_one_signature", N_("Not one signature"), (refusals.NotASignature, refusals.SeveralSignatures)),
    ("nothing_enrolled", N_("Nothing enrolled to compare with"), (samples.NothingEnrolled,)),
    ("unusable_file", N_("Missing or unusable file"), (UnusableInput,)),
]
"""Each has its stored name, its label and its errors. The first that fits is taken."""
CAUSES = {name: label for name, label, _ in _CAUSES}


def count(store: Store, error: SamehandError, subject: str | None = None) -> None:
    """Count an error if it is a refusal. The same refusal of one `subject`, such as a row of a list, counts once."""
    if cause := next((name for name, _, errors in _CAUSES if isinstance(error, errors)), None):
        # A store that cannot be written must not hide the refusal from whoever is waiting for it.
        with suppress(StoreFault), store.writing() as db:
            key = subject and hmac.digest(db.derived_key("refusals"), f"{cause} {subject}".encode(), "sha256")
            db.run("INSERT OR IGNORE INTO refusals (created, cause, subject) VALUES (?, ?, ?)", now(), cause, key)


@contextmanager
def counted(store: Store) -> Iterator[None]:
    """Count any refusal that ends the block, which must not lie within a transaction."""
    try:
        yield
    except SamehandError as error:
        count(store, error)
        raise
