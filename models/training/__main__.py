"""Rebuild every weight from a corpus folder: python -m models.training CORPUS OUT"""

import argparse
import logging
import os
import sys
from pathlib import Path

import torch

from models.manifest import forget_weights, write_manifest
from models.runtime import use_threads
from models.scripts import SCRIPTS
from models.training import cohort, familiarity, fusion, hands, reading, signatures, style
from models.training.classifier import network as classifier
from models.training.corpus import documents
from models.training.segmenter import network as segmenter
from models.training.strokes import few_of_each, stroke_bank
from models.training.unfamiliar import unfamiliar_to
from models.training.views import views_of
from scanner.errors import SamehandError, UnusableInput, UsageError


def rebuild(corpus: Path, out: Path, work: Path, effort: float) -> None:
    """Each step runs the weights of the steps before it. A script that the corpus lacks gets no calibration."""
    fitting, calibrating = documents(corpus, "fit"), documents(corpus, "calibrate")
    scripts = [script for script in SCRIPTS if any(each.script == script and not each.label for each in calibrating)]
    if not scripts:
        raise UnusableInput(
            "{corpus} has no train writers with two pages of text each. Check its lists.", corpus=corpus
        )
    if any(out.glob("*.tflite")) and not work.exists():
        raise UsageError("{out} already holds weights. Name an empty folder.", out=out)
    for folder in (out, work):
        folder.mkdir(parents=True, exist_ok=True)
    os.environ["SAMEHAND_WEIGHTS"] = str(out)
    forget_weights()

    bank = stroke_bank(few_of_each(fitting))
    segmenter.train(fitting, bank, out, work, effort)
    classifier.train(fitting, bank, out, work, effort)
    bank = stroke_bank(fitting)
    descriptors = style.train(bank, out, work, effort)
    drawn = {script: cohort.drawn(bank, script) for script in scripts}
    if signatures.usable(calibrating):
        signatures.train(calibrating, bank, descriptors, out, work, effort)
    del bank
    reading.train(corpus, out, effort)
    for script in scripts:
        views = views_of(calibrating, script)
        fusion.train(views, drawn[script], script, out, effort)
        familiarity.train(views, unfamiliar_to(script, calibrating, fitting, effort), script, out, effort)
        hands.train(calibrating, script, out)
    write_manifest()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m models.training", description="Rebuild every weight.")
    parser.add_argument("corpus", type=Path, help="a folder of sets, each with an index.csv")
    parser.add_argument("out", type=Path, help="the folder for the weights; checkpoints go beside it, in OUT.work")
    parser.add_argument("--effort", type=float, default=1.0, help="the share of the full number of training steps")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("models").setLevel(logging.INFO)
    # Sums come out differently on more threads, and the recipes are to be repeatable.
    torch.set_num_threads(1)
    use_threads(1)
    out = options.out.resolve()
    try:
        rebuild(options.corpus, out, out.with_name(f"{out.name}.work"), options.effort)
    except SamehandError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)


if __name__ == "__main__":
    main()
