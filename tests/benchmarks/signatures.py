"""Signatures beyond the plain lists: python -m tests.benchmarks.signatures [PART...] [--work OUT.work]"""

import argparse
import os
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from models.analysis import analyse
from models.comparison import compare
from models.refusals import Refusal
from models.runtime import Network, weights_folder
from models.training.corpus import documents, read_table
from models.training.signatures import ONE_COLLECTION, evidence, folds_of, left_out_network, usable
from models.validation.metrics import eer
from scanner.files import read_pages
from tests.benchmarks.accuracy import HEADER, print_rows
from tests.benchmarks.trials import attempt, corpus_folder, profile, ratio, rows_of
from tests.models.scans import as_jpeg, inked, overlap, pages, pasted, resized, turned

LISTS = ["sig-cedar", "sig-sigcomp2009", "sig-bengali", "sig-hindi", "sig-utsig"]


def grey_of(path):
    return next(read_pages(path)).grey


def signed(*files):
    return [profile(file, "signature") for file in files]


def left_out(work):
    """Each list by a network, ensemble and calibration that never saw its collection."""
    listed = usable(documents(corpus_folder(), "calibrate"))
    folds, chosen = folds_of(listed), evidence.chosen_of(listed)
    samples = {
        fold: [
            *evidence.described([e for e in chosen if folds[e.writer] == fold], Network(left_out_network(work, fold)))
        ]
        for fold in sorted(set(folds.values()))
    }
    print(HEADER)
    with tempfile.TemporaryDirectory() as name:
        weights = shutil.copytree(weights_folder(), Path(name), dirs_exist_ok=True)
        os.environ["SAMEHAND_WEIGHTS"] = name
        for fold in samples:
            shutil.copy(left_out_network(work, fold), weights / "signature.tflite")
            evidence.fit([each for other in samples if other != fold for each in samples[other]], folds, weights, 1)
            left_out = [each for each in LISTS if ONE_COLLECTION.get(each, each) == fold]
            print_rows([each + suffix for each in left_out for suffix in ("", "-single")], label="left out")


def swapped():
    """Genuine signatures get what gives forgeries away in these sets, and the other way round."""
    for name in LISTS:
        rows = rows_of(name)[::2]
        before = np.nan_to_num([ratio(*signed(file), signed(*known)) for file, known, _ in rows])
        after = []
        for file, known, same in rows:
            ink, paper, margin = (20, 255, 150) if same else (110, 225, 4)
            grey = np.pad(inked(grey_of(file), ink, paper), margin, constant_values=paper)
            after.append(ratio(attempt(pages(grey), "signature"), signed(*known)))
        after, same = np.nan_to_num(after), np.array([same for *_, same in rows])
        moves = ", ".join(f"{(after - before)[side].mean():+.2f}" for side in (same, ~same))
        print(f"{name}: EER {eer(before, same):.1%} to {eer(after, same):.1%}; mean move of genuine, forged {moves}")


def strangers():
    for suffix in ("", "-single"):
        ratios = []
        for name in LISTS:
            genuine = {known: file for file, known, same in rows_of(name + suffix) if same}
            ratios += [ratio(*signed(genuine[a]), signed(*b)) for a in genuine for b in genuine if a != b]
        ratios = np.array(ratios)
        print(
            f"Others' own{suffix}: {np.mean(ratios >= 1):.2%} of {len(ratios)} green, {np.mean(ratios <= -1):.1%} red"
        )


def copies():
    changes = {"re-saved": as_jpeg, "rescaled": lambda g: resized(g, 0.7), "turned": lambda g: turned(g, 23)}
    references = [known for name in LISTS for known in dict.fromkeys(known for _, known, _ in rows_of(name))]
    for label, change in changes.items():
        told = []
        for known in references:
            try:
                result = compare(analyse(pages(change(grey_of(known[0]))), "signature").profile, signed(*known))
                told.append(any(note.topic == "copy" for note in result.notes))
            except Refusal:
                told.append(True)
        print(f"{label}: {np.mean(told):.1%} of {len(told)} called a copy or refused")


def cheques(filled):
    """With `filled`, the other fields hold lines and words of handwriting."""
    folder, fields = corpus_folder() / "field-cheques", defaultdict(dict)
    for each in read_table(folder / "fields.csv"):
        fields[each["file"]][each["field"]] = [int(each[side]) for side in "xywh"]
    lines = sorted({file for file, _, _ in rows_of("latin-line")})
    words = [each.path for each in documents(corpus_folder(), "dev") if each.set == "cedar-and"]
    designs, rng = [(grey_of(folder / file), boxes) for file, boxes in fields.items()], np.random.default_rng(0)
    found, clean, extracted, truths = defaultdict(list), [], [], []
    for number, (file, known, same) in enumerate(each for name in LISTS for each in rows_of(name)[::2]):
        cheque, boxes = designs[number % len(designs)]
        for field in sorted(set(boxes) - {"signature"}) if filled else ():
            cheque = pasted(cheque, grey_of(rng.choice(words if field in ("date", "amount") else lines)), boxes[field])[
                0
            ]
        cheque, box = pasted(cheque, grey_of(file), boxes["signature"])
        try:
            analysis = analyse(pages(cheque), "signature")
            hit, answer = overlap(analysis.profile.found[0].box, box) > 0.5, ratio(analysis.profile, signed(*known))
        except Refusal:
            hit, answer = False, 0
        found[number % len(designs)].append(hit)
        clean.append(ratio(*signed(file), signed(*known)))
        extracted.append(answer)
        truths.append(same)
    rates = (eer(np.nan_to_num(each), np.array(truths)) for each in (extracted, clean))
    print(
        "Filled" if filled else "Blank",
        "cheques, found on each design:",
        *(f"{np.mean(e):.0%}" for e in found.values()),
    )
    print(
        f"  {np.concatenate([*found.values()]).mean():.1%} of {len(clean)};", "EER {:.1%}, clean {:.1%}".format(*rates)
    )


def main():
    parts = {"swapped": swapped, "strangers": strangers, "copies": copies}
    parts |= {"cheques": lambda: cheques(False), "filled": lambda: cheques(True)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--work", type=Path, help="a rebuild's checkpoints: score each collection left out instead")
    options = parser.parse_args()
    if options.work:
        left_out(options.work)
        return
    for name in options.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
