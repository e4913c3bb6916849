"""Fine-tune an exported segmenter on a corpus folder: python -m models.training.segmenter CORPUS START.tflite OUT"""

import argparse
import logging
from pathlib import Path

import torch

from models.training.corpus import documents
from models.training.segmenter.network import fine_tune
from models.training.strokes import few_of_each, stroke_bank


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m models.training.segmenter", description="Fine-tune a segmenter.")
    parser.add_argument("corpus", type=Path, help="a folder of sets, each with an index.csv")
    parser.add_argument("start", type=Path, help="the segmenter.tflite to go on from")
    parser.add_argument("out", type=Path, help="the folder for the new segmenter.tflite and its checkpoint")
    parser.add_argument("--effort", type=float, default=1.0, help="the share of the full number of training steps")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("models").setLevel(logging.INFO)
    torch.set_num_threads(1)
    fitting = documents(options.corpus, "fit")
    fine_tune(options.start, fitting, stroke_bank(few_of_each(fitting)), options.out, options.out, options.effort)


if __name__ == "__main__":
    main()
