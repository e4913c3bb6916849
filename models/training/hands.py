"""Fit the limits under which writing is taken for two hands: python -m models.training.hands CORPUS

Run alone, it replaces the limits among the weights in use. They follow from the cleaning, style and character models,
so they are fitted again whenever one of those changes.
"""

import argparse
import logging
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from models.cleaning.geometry import scale_of
from models.edits import PageEdits
from models.evidence.pairing import grouped
from models.manifest import forget_weights, write_manifest
from models.refusals import Refusal
from models.runtime import is_trained, use_threads, weights_folder
from models.scripts import SCRIPTS, ScriptName
from models.text.extraction import extract_page
from models.text.hands import LEAST_WORDS, Part, widest_split
from models.training.corpus import Document, documents
from models.training.roughening import roughened

FALSE_ALARMS = {"lines": 0.0025, "pages": 0.005}
"""These shares of samples in one hand may be taken for two. Few samples have several pages, so theirs is larger."""
TAIL = 0.02
"""The share of the lowest scores to which an exponential tail is fitted. A wider tail sets the limit too low."""
MOST_SHEETS = 3
"""Of one writer in one set."""

log = logging.getLogger(__name__)


class Sheet(NamedTuple):
    """A measured page, whole and line by line."""

    whole: Part
    lines: list[Part]


class Writer(NamedTuple):
    """One writer's sheets as they were scanned, and the last of them again in another pen and on other paper."""

    sheets: list[Sheet]
    rough: Sheet | None


def _measured(own: Sequence[Document], script: ScriptName) -> Writer:
    sheets, last = [], None
    for document in own[:MOST_SHEETS]:
        with suppress(Refusal):
            measured = extract_page(page := document.page(), PageEdits())
            if measured.writing.script == script and measured.writing.words >= LEAST_WORDS:
                sheets.append(Sheet(Part.of(measured.writing), measured.lines))
                last = document, page, 1 / scale_of(measured.ink.to_page, np.zeros(2))
    if last and len(sheets) > 1:
        document, page, to_working = last
        rng = np.random.default_rng(zlib.crc32(document.path.name.encode()))
        with suppress(Refusal):
            measured = extract_page(roughened(page, to_working, rng), PageEdits())
            if measured.writing.script == script:
                return Writer(sheets, Sheet(Part.of(measured.writing), measured.lines))
    return Writer(sheets, None)


def _samples_of_several_pages(writer: Writer) -> Iterator[list[Part]]:
    """Yield all of a writer's pages, then the first beside a roughened one, and beside each line of the others."""
    if len(writer.sheets) < 2:
        return
    first, *others = writer.sheets
    yield [sheet.whole for sheet in writer.sheets]
    if writer.rough:
        yield [first.whole, writer.rough.whole]
        others.append(writer.rough)
    yield from ([first.whole, line] for sheet in others for line in sheet.lines)


def limit_of(scores: Sequence[float], false_alarms: float) -> float:
    """Estimate the score under which the share `false_alarms` of such scores lie, by peaks over a threshold.

    Some hundreds of sheets have one or two beyond that share, so their own quantile would swing from fit to fit. The
    limit is never above zero, where the evidence would favour one hand.
    """
    if len(scores) < 2:
        return -np.inf
    ordered, count = np.sort(scores), max(round(TAIL * len(scores)), 1)
    mean_excess = np.mean(ordered[count] - ordered[:count])
    return min(float(ordered[count] - mean_excess * np.log(count / len(scores) / false_alarms)), 0.0)


def train(calibrating: Sequence[Document], script: ScriptName, out: Path) -> None:
    chosen = [each for each in calibrating if each.script == script and each.is_text]
    by_writer = grouped([(each.set, each.writer) for each in chosen])
    writers = [_measured([chosen[at] for at in own], script) for own in by_writer]
    samples = {
        "lines": [sheet.lines for writer in writers for sheet in writer.sheets],
        "pages": [parts for writer in writers for parts in _samples_of_several_pages(writer)],
    }
    limits = {}
    for name, of_parts in samples.items():
        scores = [split.score for parts in of_parts if (split := widest_split(parts, script))]
        limits[name] = np.array(limit := limit_of(scores, FALSE_ALARMS[name]))
        flagged = sum(score < limit for score in scores)
        log.info("%s %s: limit %.2f, which flags %d of %d in one hand", script, name, limit, flagged, len(scores))
    np.savez(out / f"hands-{script}.npz", allow_pickle=False, **limits)
    forget_weights()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m models.training.hands", description="Fit the limits of one hand.")
    parser.add_argument("corpus", type=Path, help="a folder of sets, each with an index.csv")
    calibrating = documents(parser.parse_args().corpus, "calibrate")
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    use_threads(1)
    for script in filter(is_trained, SCRIPTS):
        train(calibrating, script, weights_folder())
    write_manifest()


if __name__ == "__main__":
    main()
