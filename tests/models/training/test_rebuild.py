import json
import os
import subprocess
import sys

from PIL import Image

from models.manifest import model_version
from tests.models.specimens import signature, slip

WRITERS, SIGNERS = 16, 20
TRAIN = """
import shutil
from models.manifest import forget_weights
from models.runtime import weights_folder
from models.training import __main__ as training

def briefly(train, name, shipped=weights_folder()):
    def run(documents, bank, out, work, effort):
        train(documents, bank, out, work, effort / 20)
        for path in shipped.glob(f"{name}.*"):
            (out / path.name).rename(work / path.name)
            shutil.copy(path, out)
        forget_weights()
    return run

training.segmenter.train = briefly(training.segmenter.train, "segmenter")
training.classifier.train = briefly(training.classifier.train, "classifier")
training.style.STEPS //= 6
training.main()
"""
"""Ink is found only after many minutes of training. So those two recipes run briefly, and the shipped weights go on."""


def own_scans(folder):
    """An operator's corpus: two slips and some signatures by each writer, in Latin script only."""
    lists = {"slips": ["file,writer,split,script"], "cards": ["file,writer,split,label"]}
    for name in lists:
        (folder / name).mkdir(parents=True)
    for writer in range(10, 10 + WRITERS):
        for sheet in range(2):
            Image.fromarray(slip(writer, sheet, lines=3)).save(folder / f"slips/{writer}-{sheet}.png", compress_level=1)
            lists["slips"].append(f"{writer}-{sheet}.png,{writer},train,latin")
    for writer in range(10, 10 + SIGNERS):
        for sheet, label in enumerate(["genuine"] * 3 + ["forged"] * 2):
            card = Image.fromarray(signature(writer, sheet, label == "forged"))
            card.save(folder / f"cards/{writer}-{sheet}.png", compress_level=1)
            lists["cards"].append(f"{writer}-{sheet}.png,{writer},train,{label}")
    for name, rows in lists.items():
        (folder / name / "index.csv").write_text("\n".join(rows))


def run(*arguments, **environment):
    environment = os.environ | {"OMP_NUM_THREADS": "1"} | environment
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, env=environment)


def test_an_operator_retrains_on_their_own_scans(tmp_path):
    own_scans(tmp_path / "scans")
    weights = tmp_path / "weights"
    trained = run("-c", TRAIN, tmp_path / "scans", weights, "--effort", 0.003)
    assert trained.returncode == 0, trained.stderr[-3000:]
    for name in ("style", "ensemble-latin", "ensemble-signature", "ensemble-signature-stranger"):
        assert (weights / f"{name}.tflite").stat().st_size

    def compared(*greys, options=()):
        for number, grey in enumerate(greys):
            Image.fromarray(grey).save(tmp_path / f"{number}.png")
        files = [tmp_path / "0.png", tmp_path / "1.png"]
        return run(
            "-m",
            "appliance.cli",
            "compare",
            *files,
            "--json",
            *options,
            SAMEHAND_WEIGHTS=str(weights),
            SAMEHAND_DATA=str(tmp_path / "data"),
        )

    same, other = (json.loads(compared(slip(writer, 1), slip(1)).stdout) for writer in (1, 2))
    assert same["log10_lr"] > other["log10_lr"]
    assert same["model"] != model_version()
    assert compared(signature(1, 1), signature(1), options=["--signature"]).returncode == 0


def test_a_corpus_without_pairs_is_refused_before_any_work(tmp_path):
    refused = run("-m", "models.training", tmp_path, tmp_path / "weights")
    assert refused.returncode == 3
    assert "two pages" in refused.stderr
    assert not (tmp_path / "weights").exists()
