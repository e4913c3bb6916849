import csv
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np

from models.features.letters.plda import ROOTS
from models.runtime import Network, weights_folder
from models.training.reading.plda import fit_plda
from tests.models.reading.written import write

TRAIN = "import sys, pathlib, models.training.reading as r; r.train(*map(pathlib.Path, sys.argv[1:]), 0.002)"


def test_an_operators_scans_rebuild_what_they_can_teach_and_the_rest_is_kept(tmp_path):
    """The Latin pages teach letter models. The one Arabic writer's transcripts teach a recogniser."""
    folder, out = tmp_path / "corpus" / "ours", tmp_path / "weights"
    folder.mkdir(parents=True)
    out.mkdir()
    cleaning = {"segmenter.tflite", "classifier.tflite", "classifier.npz"}
    for name in cleaning:
        shutil.copy(weights_folder() / name, out)
    sheets = [("latin", writer, sheet) for writer in range(1, 15) for sheet in (0, 1)] + [("arabic", 20, 0)]
    with (folder / "index.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "writer", "split", "script", "text"])
        for number, (script, writer, sheet) in enumerate(sheets):
            written = write(script, writer, sheet)
            cv2.imwrite(folder / f"{number}.png", cv2.resize(255 - written.ink.mask, None, fx=2, fy=2))
            table.writerow([f"{number}.png", writer, "train", script, written.text * (script == "arabic")])

    environment = os.environ | {"SAMEHAND_WEIGHTS": str(out)}
    done = subprocess.run(
        [sys.executable, "-c", TRAIN, folder.parent, out], env=environment, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr[-3000:]
    kept = {path.name for path in out.iterdir() if path.read_bytes() == (weights_folder() / path.name).read_bytes()}
    untaught = {"recogniser-latin.tflite", "gaps-latin.tflite", "prototypes-latin.npz", "characters-arabic.npz"}
    assert kept == untaught | cleaning
    assert all(f"{name} is not rebuilt" in done.stderr for name in untaught)
    assert len(list(out.iterdir())) == 16
    assert Network(out / "recogniser-arabic.tflite")(np.zeros((1, 32, 64, 1), np.uint8)).shape[:3] == (1, 1, 16)


def test_the_first_axis_of_a_habit_is_the_one_in_which_writers_differ():
    random = np.random.default_rng(0)
    writer = np.repeat(np.arange(60), 10)
    roots = random.normal(0.6, 0.03, (len(writer), 78))
    roots[:, 5] += random.normal(0, 0.09, 60)[writer]
    roots[:, 6] += random.normal(0, 0.09, len(writer))
    shapes = np.searchsorted(ROOTS, roots.clip(0, 1)).astype(np.uint8)
    model = fit_plda(np.zeros(len(writer), np.intp), shapes, writer, np.arange(len(writer)) // 5, classes=2)
    assert np.abs(model.axes[0, :, 0]).argmax() == 5 and model.between[0, 0] > 5 * model.between[0, 1]
    assert not model.between[1].any()
