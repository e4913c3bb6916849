"""The known-answer test: fixed specimens through the whole pipeline, against the answers recorded with the weights.

Weights fresh from training have no record. They only have to tell the specimens' writers apart, until their answers
are recorded. One command records both the manifest and the answers: python -m appliance.system.selftest --record
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from models.evidence.opinion import Kind
from models.evidence.ratio import Ratio
from models.manifest import MANIFEST_FILE, Manifest, write_manifest
from models.refusals import Refusal
from models.runtime import weights_folder
from scanner.errors import SamehandError
from scanner.files import encode, read_pages
from scanner.specimens import Specimen, draw

SPECIMENS = Path(__file__).parent / "specimens"
"""Files rather than fresh drawings, which could change with the libraries that draw them."""
SETS: dict[str, Specimen] = {
    "latin": Specimen(1),
    "arabic": Specimen(1, "arabic"),
    "signature": Specimen(1, kind="signature"),
}
RECORD_FILE = "known-answers.json"
TOLERANCE = 0.25
"""In log10 LR: half a step of the scale. Processors and library versions round differently, by much less."""
SHARE_TOLERANCE = 0.5
"""Wider, because one letter read differently moves weight from one source to another."""

Answers = dict[str, list[list[float]]]
"""Each set that gets ratios has the same writer's and then another's, each with its shares or its second ratio."""


class SelfTestFailed(SamehandError):
    """The installed models do not give the answers that they should."""


def _changed(name: str) -> SelfTestFailed:
    return SelfTestFailed(
        "The model file {name} is damaged or was replaced. Install again or, after training, record the known answers.",
        name=name,
    )


def record() -> dict | None:
    path = weights_folder() / RECORD_FILE
    try:
        return json.loads(path.read_bytes()) if path.exists() else None
    except ValueError:
        raise _changed(RECORD_FILE) from None


def check_weights() -> None:
    """Hold the weight files to their manifest, and the known answers to the model version that they were made with."""
    present = Manifest.of_folder()
    try:
        manifest = Manifest.recorded()
    except (ValueError, LookupError, TypeError):
        raise _changed(MANIFEST_FILE) from None
    if manifest and (changed := present.checksums.items() ^ manifest.checksums.items()):
        raise _changed(min(changed)[0])
    if (recorded := record()) and recorded.get("model") != present.model_version:
        raise _changed(RECORD_FILE)


def _parts_of(ratio: Ratio) -> list[float]:
    return [ratio.log10_lr, *([ratio.stranger.log10_lr] if ratio.stranger else ratio.shares.values())]


def _answers_of(name: str, kind: Kind) -> list[list[float]]:
    from models.analysis import profile_of
    from models.comparison import compare

    files = (SPECIMENS / f"{name}-{role}.png" for role in ("known", "same", "other"))
    try:
        known, *others = (profile_of(read_pages(file), kind) for file in files)
        ratios = [compare(questioned, [known], one_hand=True).ratio for questioned in others]
    except Refusal:
        return []  # A site's own weights need not know every script.
    given = [[round(part, 3) for part in _parts_of(each)] for each in ratios if each]
    return given if len(given) == len(others) else []


def answers() -> Answers:
    try:
        return {name: _answers_of(name, specimen.kind) for name, specimen in SETS.items()}
    except Exception as error:
        raise SelfTestFailed("The self-test stopped ({why}). Install the software again.", why=str(error)) from error


def _as_recorded(given: list[list[float]], expected: list[list[float]]) -> bool:
    return list(map(len, given)) == list(map(len, expected)) and all(
        abs(one - other) <= (SHARE_TOLERANCE if place else TOLERANCE)
        for now, then in zip(given, expected, strict=True)
        for place, (one, other) in enumerate(zip(now, then, strict=True))
    )


def self_test() -> None:
    check_weights()
    given, recorded = answers(), record()
    for name, pair in given.items():
        if recorded:
            right = _as_recorded(pair, recorded["answers"][name])
        else:
            right = pair[0][0] >= pair[1][0] - TOLERANCE if pair else any(given.values())
        if not right:
            raise SelfTestFailed("The self-test gave a wrong answer ({name}). Install the software again.", name=name)


def write_record() -> Answers:
    given = answers()
    write_manifest()
    content = {"format": 2, "model": Manifest.of_folder().model_version, "answers": given}
    (weights_folder() / RECORD_FILE).write_text(json.dumps(content, indent=1) + "\n")
    return given


def write_specimens() -> None:
    SPECIMENS.mkdir(exist_ok=True)
    for name, specimen in SETS.items():
        known = replace(specimen, lines=3)
        sheets = {"known": known, "same": replace(known, sheet=1), "other": replace(known, writer=2, sheet=2)}
        for role, sheet in sheets.items():
            (SPECIMENS / f"{name}-{role}.png").write_bytes(encode([draw(sheet)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="take the present weights and their answers as right")
    parser.add_argument("--draw", action="store_true", help="draw the specimens afresh")
    options = parser.parse_args()
    try:
        if options.draw:
            write_specimens()
        if options.record:
            print(json.dumps(write_record()))
        self_test()
    except SamehandError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
