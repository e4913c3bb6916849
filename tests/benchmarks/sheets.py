"""Real sheets: how often the signature is found, and what is refused. With --overlays, draw what the segmenter saw."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from models.cleaning.ink import move_box
from models.cleaning.shading import luminance
from models.cleaning.view import Sheet
from models.edits import PageEdits
from models.signatures.finding import signature_boxes
from models.training.corpus import documents
from tests.benchmarks.trials import attempt, corpus_folder

LEAST_INSIDE = 0.7
LEAST_COVERED = {"field-filled-cheques": 0.0, "field-letters": 0.4}
"""A cheque's label is the whole corner that holds the signature, and a letter's is the signature's own box."""
HANDWRITING, SIGNATURE = (0, 60, 220), (230, 0, 0)


def sheets_of(name, part="dev"):
    return [each for each in documents(corpus_folder(), part) if each.set == name]


def is_the_labelled_one(box, document):
    label = [int(document.row[side]) for side in "xywh"]
    sides = [min(box[a] + box[a + 2], label[a] + label[a + 2]) - max(box[a], label[a]) for a in (0, 1)]
    shared = np.prod(np.maximum(sides, 0))
    return shared >= LEAST_INSIDE * box[2] * box[3] and shared >= LEAST_COVERED[document.set] * label[2] * label[3]


def outcome(document):
    page = document.page()
    boxes = [move_box(box, page.to_file) for box in signature_boxes(page, PageEdits())]
    if not document.row["x"]:
        return "unsigned, but something was found" if boxes else "unsigned, and refused"
    if not boxes:
        return "signed, but refused"
    return "found" if is_the_labelled_one(boxes[0], document) else "signed, but another box came first"


def outcomes(name, part="dev"):
    return Counter(map(outcome, sheets_of(name, part)))


def found_share(counts):
    return counts["found"] / sum(count for each, count in counts.items() if not each.startswith("unsigned"))


def refusals(name, every=1):
    """Count the sheets of a set by their refusal as text, or else by the type of their profile."""
    return Counter(type(attempt([each.page()])).__name__ for each in sheets_of(name)[::every])


def overlay(page):
    view = Sheet(page, PageEdits()).first_look()
    coverage = view.handwriting[..., None] / 255
    colour = np.where(view.regions.signature[..., None] > 100, SIGNATURE, HANDWRITING)
    faded = 255 - 0.45 * luminance(view.dark)[..., None]
    return Image.fromarray((faded * (1 - coverage) + colour * coverage).astype(np.uint8))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--overlays", type=Path, metavar="FOLDER")
    folder = parser.parse_args().overlays
    for name in LEAST_COVERED:
        counts = outcomes(name)
        print(f"{name}: {found_share(counts):.1%} found;", dict(counts))
    for name in ("field-scripts", "field-cheques", "field-forms", "field-photos"):
        print(f"{name}, as text:", dict(refusals(name)))
    for document in documents(corpus_folder(), "dev") if folder else ():
        if document.set.startswith("field-"):
            overlay(document.page()).save(folder / f"{document.set}-{document.path.stem}.png")


if __name__ == "__main__":
    main()
