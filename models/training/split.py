"""The one split of a corpus's `train` writers into those that networks are fitted on and those that calibrate.

A network knows its own writers better than it will ever know a customer, so ratios that were calibrated on them
would claim too much. The split depends only on the writers' names, and adding a collection moves nobody in another.
"""

import hashlib
from collections.abc import Mapping
from typing import Literal

Part = Literal["fit", "calibrate", "dev"]

UNSEEN_COLLECTIONS = ("csafe", "ahawp")
"""All of their writers calibrate, so that they show what a new site will see."""
CALIBRATING_WRITERS, CALIBRATING_SIGNERS = 0.4, 0.3
"""The shares of a collection that calibrate. A signer gives many more pairs than a writer of text does."""
MOST_CALIBRATING = 150
"""No collection gives up more writers than this."""


def calibration_writers(collection: str, sheet_counts: Mapping[str, int], of_signatures: bool) -> set[str]:
    """Choose the writers of one collection who calibrate, given how many sheets each has written.

    A writer with one sheet gives no same-writer pair, and so serves the networks better than the calibration.
    """
    if collection in UNSEEN_COLLECTIONS:
        return set(sheet_counts)
    with_pairs = [writer for writer, count in sheet_counts.items() if count > 1]
    with_pairs.sort(key=lambda writer: hashlib.sha256(writer.encode()).digest())
    share = CALIBRATING_SIGNERS if of_signatures else CALIBRATING_WRITERS
    return set(with_pairs[: min(round(share * len(with_pairs)), MOST_CALIBRATING)])
