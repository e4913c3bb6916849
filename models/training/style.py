"""The style network: local stroke descriptors that tell writers apart, whatever the pen."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from models.cleaning.classifier import classify
from models.features.style import STRIDE
from models.scripts import SCRIPTS
from models.training.corpus import collection_of
from models.training.export import export
from models.training.loop import Residual, as_tensor, convolution, descend
from models.training.strokes import Bank, Strokes, around, linear_map, noise, pick

CROP = (56, 112)
BATCH = 64
STEPS = 30000
LOCAL, POOLED, EMBEDDED = 128, 768, 192
SHARPNESS, MARGIN = 24.0, 0.15
"""Of the additive-margin softmax over writers (Wang et al. 2018)."""
INK_POWER = 0.6
"""A writer is drawn in proportion to their amount of writing to this power."""


def descriptors() -> nn.Sequential:
    """An image to one descriptor for each cell of `STRIDE` pixels, which sees about three letters."""
    return nn.Sequential(
        convolution(1, 64, 8, 4),
        convolution(64, 64),
        convolution(64, LOCAL, stride=2),
        Residual(LOCAL),
        Residual(LOCAL),
        convolution(LOCAL, POOLED, 1),
    )


def ink_weights(images: torch.Tensor) -> torch.Tensor:
    """Each cell's share of an image's descriptors. The root keeps a broad pen from counting for more."""
    weight = nn.functional.avg_pool2d(images, STRIDE).float().sqrt() + 1e-5
    return weight / weight.sum((2, 3), keepdim=True)


def working_scale(strokes: Strokes) -> float:
    """The factor that the cleaning will apply to these strokes."""
    rng, scale = np.random.default_rng(0), 1.0
    for _ in range(2):
        width, height = np.minimum(strokes.extent * scale + 32, (900, 500)).astype(int)
        mask = strokes.draw(rng, (height, width), linear_map(scale), strokes.width * scale, strokes.centre, redrawn=0)
        scale /= classify((mask * 255).astype(np.uint8)).size
    return scale


def crop(rng: np.random.Generator, strokes: Strokes, scale: float) -> NDArray:
    linear = linear_map(scale * around(rng, 0.13), rng.normal(0, 2), around(rng, 0.04), rng.normal(0, 0.03))
    is_word = strokes.extent[0] * scale < 1.5 * CROP[1]
    at = strokes.centre + rng.normal(0, 8, 2) if is_word else None
    mask = strokes.draw(rng, CROP, linear, 2.5 * around(rng, 0.45), at)
    if rng.random() < 0.25:
        # A pen that skips, or a stroke lost under a rule.
        mask *= np.clip(noise(rng, CROP, 2) * 2 + rng.uniform(3, 5), 0, 1)
    return (mask * 255).astype(np.uint8)


def train(bank: Bank, out: Path, work: Path, effort: float) -> nn.Module:
    torch.manual_seed(0)
    by_writer = defaultdict(list)
    for document, strokes in bank:
        if document.script in SCRIPTS and not document.label:
            by_writer[collection_of(document.set), document.writer].append((strokes, working_scale(strokes)))
    writers = list(by_writer.values())
    amounts = (
        np.array([sum((strokes.distances[..., 1] < 80).sum() for strokes, _ in each) for each in writers]) ** INK_POWER
    )
    network = descriptors()
    embed = nn.Sequential(
        nn.BatchNorm1d(POOLED), nn.Dropout(0.1), nn.Linear(POOLED, EMBEDDED), nn.BatchNorm1d(EMBEDDED)
    )
    centres = nn.Linear(EMBEDDED, len(writers), bias=False)

    def batch(rng: np.random.Generator) -> tuple[NDArray, torch.Tensor]:
        chosen = rng.choice(len(writers), BATCH, p=amounts / amounts.sum())
        return np.array([crop(rng, *pick(rng, writers[index])) for index in chosen]), torch.from_numpy(chosen)

    def loss_of(rng: np.random.Generator) -> torch.Tensor:
        images, labels = batch(rng)
        tensor = as_tensor(images)
        pooled = (ink_weights(tensor).flatten(2) @ network(tensor).flatten(2).mT)[:, 0].float()
        cosines = nn.functional.normalize(embed(pooled)) @ nn.functional.normalize(centres.weight).T
        logits = SHARPNESS * (cosines.float() - MARGIN * nn.functional.one_hot(labels, len(writers)))
        return nn.functional.cross_entropy(logits, labels)

    descend(nn.ModuleList([network, embed, centres]), loss_of, STEPS * effort, work / "style.pt")
    export(network, [batch(np.random.default_rng(seed))[0][..., None] / 255 for seed in range(4)], out / "style.tflite")
    return network
