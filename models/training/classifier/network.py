"""The network that says what some ink is, which way up it lies and how large it is."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from models.cleaning.classifier import NOT_WRITING, SIZE_GAIN, STRIDE, TURNS, WINDOW
from models.training.classifier.sources import Source, sources_of
from models.training.corpus import Document
from models.training.export import export
from models.training.loop import Residual, as_tensor, convolution, descend
from models.training.strokes import Bank, around, linear_map, noise, one_field, pick

CROP = (WINDOW[0] * STRIDE, WINDOW[1] * STRIDE)
BATCH = 32
STEPS = 22000
TURN_SHARES = (0.64, 0.08, 0.2, 0.08)
"""These are the shares of the examples that lie at each quarter turn."""
NEAR_WORKING_SIZE = 0.55
"""So many examples are drawn at about the working size. Their size is not taught, or estimates would lean to it."""
FIELD_SHARE = 0.25
"""So many examples are cut down to a word or two."""
SIZE_WEIGHT = 16.0
SMOOTHING = 0.01


class Batch(NamedTuple):
    images: NDArray
    allowed: NDArray
    """This says which pairs of a category and a turn are right for each image. A drawing is right any way up."""
    log_sizes: NDArray
    """These are NaN where the size is not known."""


def _crop(rng: np.random.Generator, source: Source, shape: tuple[int, int]) -> tuple[NDArray, float]:
    """Draw a piece of a source in some pen, and give the log of its size if that is to be taught."""
    is_near = rng.random() < NEAR_WORKING_SIZE
    size = around(rng, 0.2) if is_near else 0.85 * around(rng, 1.0)
    linear = linear_map(size, rng.normal(0, 5), around(rng, 0.12), rng.normal(0, 0.1))
    linear = linear * [-1, 1] if source.mirrored else linear
    mask = pick(rng, source.blocks).draw(rng, shape, linear, max(2.6 * around(rng, 0.55) * size, 1.2))
    if rng.random() < 0.15:
        # The segmenter loses a little of a stroke that lies under print.
        mask *= np.clip(noise(rng, shape, 2) * 2 + rng.uniform(3, 5), 0, 1)
    image = (mask * 255).astype(np.uint8)
    image = one_field(rng, image, size) if rng.random() < FIELD_SHARE else image
    return image, np.log(size) if source.sized and not is_near else np.nan


def _batch(rng: np.random.Generator, sources: list[Source], categories: list[str]) -> Batch:
    shares = np.array([source.share for source in sources])
    images, allowed, log_sizes = [], np.zeros((BATCH, len(categories), TURNS), bool), []
    for row, index in enumerate(rng.choice(len(sources), BATCH, p=shares / shares.sum())):
        source, turns = sources[index], int(rng.choice(TURNS, p=TURN_SHARES))
        image, log_size = _crop(rng, source, CROP[::-1] if turns % 2 else CROP)
        images.append(np.rot90(image, turns))
        allowed[row, categories.index(source.category), slice(None) if source.category == NOT_WRITING else turns] = True
        log_sizes.append(log_size)
    return Batch(np.array(images), allowed.reshape(BATCH, -1), np.array(log_sizes, np.float32))


def _loss(classifier: nn.Module, batch: Batch) -> torch.Tensor:
    images = as_tensor(batch.images)
    weights = nn.functional.avg_pool2d(images, STRIDE).float() + 1e-4
    outputs = (classifier(images).float() * weights).sum((2, 3)) / weights.sum((2, 3))
    log_chances = outputs[:, :-1].log_softmax(1)
    right = log_chances.masked_fill(~torch.from_numpy(batch.allowed), -1e4).logsumexp(1)
    log_sizes = torch.from_numpy(batch.log_sizes)
    size_errors = nn.functional.smooth_l1_loss(outputs[:, -1], log_sizes.nan_to_num(), reduction="none", beta=0.15)
    return (SIZE_WEIGHT * size_errors * log_sizes.isfinite() - right - SMOOTHING * log_chances.mean(1)).mean()


def train(documents: list[Document], bank: Bank, out: Path, work: Path, effort: float) -> None:
    """Write the network, and beside it the names of its categories in the order of its outputs."""
    torch.manual_seed(0)
    sources = sources_of(documents, bank, effort)
    categories = sorted({source.category for source in sources})
    classifier = nn.Sequential(
        convolution(1, 32, 8, 4),
        convolution(32, 48, stride=2),
        convolution(48, 80, stride=2),
        Residual(80),
        convolution(80, 160, 1),
        nn.Conv2d(160, len(categories) * TURNS + 1, 1),
    )

    def loss_of(rng: np.random.Generator) -> torch.Tensor:
        return _loss(classifier, _batch(rng, sources, categories))

    descend(classifier, loss_of, STEPS * effort, work / "classifier.pt")
    with torch.no_grad():
        # All outputs share one int8 scale, on which the size would otherwise have steps of a tenth.
        for parameter in classifier[-1].parameters():
            parameter[-1] *= SIZE_GAIN
    samples = [_batch(np.random.default_rng(seed), sources, categories) for seed in range(6)]
    export(classifier, [each.images[..., None] / 255 for each in samples], out / "classifier.tflite")
    np.savez(out / "classifier.npz", categories=np.array(categories))
