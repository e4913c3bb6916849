"""The known-answer test: fixed specimens through the whole pipeline, against the answers recorded with the weights.

After changing the weights or the pipeline, record the answers again: python -m appliance.system.selftest --record
"""

import json
import sys
from pathlib import Path

from models.evidence.opinion import Kind
from models.runtime import checksums, weights_folder
from scanner.errors import SamehandError
from scanner.files import read_pages

SPECIMENS = Path(__file__).parent / "specimens"
"""Files rather than fresh drawings, which could change with the libraries that draw them."""
SETS: dict[str, Kind] = {"latin": "text", "arabic": "text", "signature": "signature"}
RECORD_FILE = "known-answers.json"
TOLERANCE = 0.15
"""In log10 LR. Processors and library versions round differently, by much less than this."""


class SelfTestFailed(SamehandError):
    """The installed models do not give the answers that they should."""


def record() -> dict | None:
    path = weights_folder() / RECORD_FILE
    try:
        return json.loads(path.read_bytes()) if path.exists() else None
    except ValueError:
        raise SelfTestFailed(
            "The model file {name} is damaged. Install the software again.", name=RECORD_FILE
        ) from None


def check_weights() -> None:
    if recorded := record():
        changed = sorted(name for name, _ in checksums().items() ^ recorded["checksums"].items())
        if changed:
            raise SelfTestFailed("The model file {name} is damaged. Install the software again.", name=changed[0])


def answers() -> dict[str, list[float]]:
    """For each pair, the ratio and then each source's share of it."""
    from models.analysis import profile_of
    from models.comparison import compare

    given = {}
    for name, kind in SETS.items():
        known, *others = (
            profile_of(read_pages(SPECIMENS / f"{name}-{role}.png"), kind) for role in ("known", "same", "other")
        )
        for role, questioned in zip(("same", "other"), others, strict=True):
            result = compare(questioned, [known])
            given[f"{name}-{role}"] = [round(float(part), 3) for part in (result.log10_lr, *result.sources.values())]
    return given


def self_test() -> None:
    check_weights()
    try:
        given = answers()
    except Exception as error:
        raise SelfTestFailed("The self-test stopped ({why}). Install the software again.", why=str(error)) from error
    expected = (record() or {"answers": given})["answers"]
    for name in SETS:
        same, other = f"{name}-same", f"{name}-other"
        pairs = zip(given[same] + given[other], expected[same] + expected[other], strict=False)
        if not (given[same][0] > given[other][0] and all(abs(now - then) <= TOLERANCE for now, then in pairs)):
            raise SelfTestFailed("The self-test gave a wrong answer ({name}). Install the software again.", name=name)


if __name__ == "__main__":
    if sys.argv[1:] == ["--record"]:
        content = {"format": 1, "checksums": checksums(), "answers": answers()}
        (weights_folder() / RECORD_FILE).write_text(json.dumps(content, indent=1) + "\n")
    self_test()
