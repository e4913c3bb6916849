"""The network that says what some ink is, which way up and how large."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from models.cleaning.classifier import NOT_WRITING, SIGNED, SIZE, STRIDE, THIRD_SCRIPT
from models.scripts import SCRIPTS
from models.training.cleaning.backgrounds import SIDE, texture
from models.training.cleaning.typeset import THIRD_SCRIPTS, typeset
from models.training.export import export
from models.training.loop import as_tensor, convolution, descend
from models.training.strokes import Bank, Strokes, around, linear_map, noise, pick

CROP = (112, 112)
BATCH = 32
STEPS = 9000
GENERATED = 1200
UNKNOWN = -1
SHORTEST_SIZED = 500
"""Working pixels. A word alone does not show its writer's size, so it gets no label for it."""
SIZE_WEIGHT = 6.0
SHARES = {
    **{name: script.classifier_shares[0] for name, script in SCRIPTS.items()},
    **{f"{name} word": script.classifier_shares[1] for name, script in SCRIPTS.items()},
    "signature": 0.1,
    "other signature": 0.07,
    "typeset other": 0.12,
    **{f"typeset {name}": script.classifier_shares[2] for name, script in SCRIPTS.items()},
    "drawing": 0.11,
}
"""The table's own scripts are typeset too, so that the network learns the third scripts, not the look of type."""


def _typeset_by_hand(rng: np.random.Generator, alphabet: str) -> Strokes:
    block = typeset(rng, alphabet, 60, (SIDE, SIDE), rng.uniform(1.3, 2))
    shake = [
        noise(rng, block.shape, 6) * rng.uniform(0, 1.5) + noise(rng, block.shape, 20) * rng.uniform(1, 5) for _ in "xy"
    ]
    y, x = np.indices(block.shape, np.float32)
    return Strokes.of((cv2.remap(block, x + shake[0], y + shake[1], cv2.INTER_LINEAR) > 100).view(np.uint8), 0.6)


def _drawing(rng: np.random.Generator) -> Strokes:
    """Outlines, scribbles and hatching, or the specks and blots that noise and photographs leave."""
    sheet = np.zeros((SIDE, SIDE), np.uint8)
    kind = rng.integers(4)
    if kind == 0:
        sheet = (texture(rng) > 60).view(np.uint8)
    elif kind == 1:
        sheet = (abs(noise(rng, sheet.shape, rng.choice([6, 20])) - rng.uniform(0, 1.5)) < 0.1).view(np.uint8)
    for _ in range(rng.integers(5, 16) if kind > 1 else 1):
        centre, reach = rng.integers(SIDE, size=2), rng.uniform(30, 220)
        shape = rng.integers(3)
        if shape == 0:
            axes = int(reach), int(reach * around(rng, 0.5))
            points: NDArray = np.asarray(cv2.ellipse2Poly(centre.tolist(), axes, 0, 0, 360, 8), np.int32)
        else:
            points = centre + rng.uniform(-reach, reach, (rng.integers(2, 9), 2))
            points = cv2.resize(points, (2, 80), interpolation=cv2.INTER_CUBIC) if shape == 1 else points
        cv2.polylines(sheet, [points.astype(np.int32)], bool(rng.integers(2)), [1], 3)
    return Strokes.of(sheet, 0.66)


def _groups(bank: Bank, effort: float) -> dict[str, list[Strokes]]:
    groups = defaultdict(list)
    for document, strokes in bank:
        if document.label:
            groups["other signature" if document.script == "other" else "signature"].append(strokes)
        else:
            groups[document.script + ("" if strokes.extent[0] > SHORTEST_SIZED else " word")].append(strokes)
    rng = np.random.default_rng(0)
    for _ in range(round(GENERATED * effort / 4) + 1):
        groups["typeset other"] += [_typeset_by_hand(rng, pick(rng, THIRD_SCRIPTS)) for _ in range(2)]
        groups["drawing"].append(_drawing(rng))
        for script in SCRIPTS:
            groups[f"typeset {script}"].append(_typeset_by_hand(rng, script))
    return groups


def _example(rng: np.random.Generator, group: str, strokes: Strokes) -> tuple[NDArray, tuple[int, float, float]]:
    """A crop with its class, whether it is a signature, and the log of its size; NaN where that is not known."""
    scale = around(rng, 0.3) if rng.random() < 0.5 else 1.05 * around(rng, 0.85)
    linear = linear_map(scale, rng.normal(0, 6), around(rng, 0.12), rng.normal(0, 0.1))
    mask = strokes.draw(rng, CROP, linear, max(2.5 * around(rng, 0.55) * scale, 1.1))
    turns = int(rng.choice(4, p=[0.4, 0.2, 0.2, 0.2]))
    script = next((index for index, name in enumerate(SCRIPTS) if name in group), None)
    if script is not None:
        kind = 4 * script + turns
    else:
        kind = THIRD_SCRIPT if "other" in group else NOT_WRITING if group == "drawing" else UNKNOWN
    signed = np.nan if "typeset" in group else float("signature" in group)
    return np.rot90(mask * 255, turns).astype(np.uint8), (kind, signed, np.log(scale) if group in SCRIPTS else np.nan)


def train(bank: Bank, out: Path, work: Path, effort: float) -> None:
    torch.manual_seed(0)
    groups = _groups(bank, effort)
    names = [name for name in SHARES if name in groups]
    shares = np.array([SHARES[name] for name in names])
    classifier = nn.Sequential(
        convolution(1, 16, 4, 2),
        convolution(16, 32, stride=2),
        convolution(32, 64, stride=2),
        convolution(64, 64),
        convolution(64, 96, stride=2),
        convolution(96, 96),
        convolution(96, 96),
        nn.Conv2d(96, SIZE + 1, 1),
    )

    def batch(rng: np.random.Generator) -> tuple[NDArray, torch.Tensor]:
        chosen = rng.choice(names, BATCH, p=shares / shares.sum())
        images, labels = zip(*(_example(rng, name, pick(rng, groups[name])) for name in chosen), strict=True)
        return np.array(images), torch.tensor(labels, dtype=torch.float32)

    def loss_of(rng: np.random.Generator) -> torch.Tensor:
        images, labels = batch(rng)
        tensor = as_tensor(images)
        weight = nn.functional.avg_pool2d(tensor, STRIDE).float() + 1e-4
        said = (classifier(tensor).float() * weight).sum((2, 3)) / weight.sum((2, 3))
        kind, signed, size = labels.T
        of_kind = nn.functional.cross_entropy(said[:, :SIGNED], kind.long(), ignore_index=UNKNOWN, label_smoothing=0.02)
        of_signed = nn.functional.binary_cross_entropy_with_logits(
            said[:, SIGNED], signed.nan_to_num(), reduction="none"
        )
        of_size = nn.functional.smooth_l1_loss(said[:, SIZE], size.nan_to_num(), reduction="none", beta=0.15)
        return of_kind + (0.5 * of_signed * signed.isfinite() + SIZE_WEIGHT * of_size * size.isfinite()).mean()

    descend(classifier, loss_of, STEPS * effort, work / "classifier.pt")
    export(
        classifier,
        [batch(np.random.default_rng(seed))[0][..., None] / 255 for seed in range(4)],
        out / "classifier.tflite",
    )
