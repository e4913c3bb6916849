"""The ink segmenter: a U-Net that does most of its work on coarse maps, where context is cheap."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from models.training.alphabets import alphabets_of
from models.training.corpus import Document
from models.training.export import export
from models.training.exported import load_exported
from models.training.loop import CoolDown, Residual, as_tensor, convolution, descend, fix_statistics
from models.training.segmenter.clutter import Clutter
from models.training.segmenter.letters import Letter
from models.training.segmenter.sheets import Composer
from models.training.strokes import Bank, by_set

BATCH = 8
STEPS, RATE = 36500, 2e-3
FINISHING_STEPS, FINISHING_RATE = 8000, 8e-4
"""A batch holds few scenes, so the network finishes with the fixed statistics that it will run with."""
COOL_DOWN = CoolDown(share=0.9, power=1.2)
"""The gradient is noisy, so most of the learning happens at a low rate."""
CLOSE_UPS = 0.25
"""This share of the examples are close-ups of signatures."""
TURN_SHARES = (0.76, 0.08, 0.08, 0.08)
"""These are the shares of the examples that lie at each quarter turn."""
LOSS_WEIGHTS = (1.5, 1.5, 1.5, 1.5, 2.5, 0.5)
"""These weigh the loss of each of the six outputs."""
COARSE_CELL, COARSE_WEIGHT, WELL_INKED = 8, 0.2, 0.15
"""Cells of so many pixels have a loss of their own, which counts in full once this share of a cell is inked."""
SMOOTHING = 5e-4
"""Labels stop this short of 0 and 1, which keeps the logits within a range that eight bits resolve well."""


def _upsampling(inputs: int, outputs: int) -> nn.Module:
    return nn.ConvTranspose2d(inputs, outputs, 2, 2)


class Segmenter(nn.Module):
    """For each cell of 2 by 2 pixels it gives six logits: each pixel's pen ink, then signature and other ink."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                convolution(3, 16, 4, 2),
                convolution(16, 24, stride=2),
                nn.Sequential(convolution(24, 48, stride=2), convolution(48, 48)),
                nn.Sequential(convolution(48, 64, stride=2), Residual(64)),
                nn.Sequential(convolution(64, 96, stride=2), Residual(96), Residual(96)),
            ]
        )
        self.up = nn.ModuleList([_upsampling(96, 64), _upsampling(64, 48), _upsampling(48, 24), _upsampling(24, 16)])
        self.merge = nn.ModuleList([convolution(64, 64), convolution(48, 48), convolution(24, 24), nn.ReLU()])
        self.head = nn.Conv2d(16, 6, 3, padding=1)
        nn.init.constant_(self.head.bias, -3)

    def decoded(self, maps: torch.Tensor) -> list[torch.Tensor]:
        """Give the decoder's maps, whose strides are 16, 8, 4 and 2."""
        levels, decoded = [], []
        for stage in self.down:
            maps = stage(maps)
            levels.append(maps)
        for up, merge, level in zip(self.up, self.merge, levels[-2::-1], strict=True):
            maps = merge(up(maps) + level)
            decoded.append(maps)
        return decoded

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return self.head(self.decoded(maps)[-1])


def _batch(rng: np.random.Generator, composer: Composer) -> NDArray:
    """Compose examples, each with the maps of an `Example` as its channels."""
    examples = []
    for turns in rng.choice(len(TURN_SHARES), BATCH, p=TURN_SHARES):
        compose = composer.close_up if composer.signatures and rng.random() < CLOSE_UPS else composer.example
        examples.append(np.rot90(np.dstack(compose(rng)), turns))
    return np.array(examples)


def _coverage_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    _, signature, other, pen_known, signature_known = nn.functional.avg_pool2d(labels, 2).split(1, 1)
    wanted = torch.cat([nn.functional.pixel_unshuffle(labels[:, :1], 2), signature, other], 1)
    known = torch.cat([*[pen_known] * 4, signature_known, pen_known], 1)
    weights = torch.cat([each * weight for each, weight in zip(known.split(1, 1), LOSS_WEIGHTS, strict=True)], 1)
    smoothed = wanted.clamp(SMOOTHING, 1 - SMOOTHING)
    return nn.functional.binary_cross_entropy_with_logits(logits.float(), smoothed, weights)


def _kind_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Score each coarse cell on the pen's share of its ink, and on the signature's share of the pen's.

    The loss of coverage is mostly about the edges of strokes. This one teaches the deep layers what kind of mark it is.
    """
    pen, signature, other, pen_known, signature_known = nn.functional.avg_pool2d(labels, COARSE_CELL).split(1, 1)
    parts, wholes = torch.cat([pen, signature], 1), torch.cat([pen + other, pen], 1)
    weights = (wholes / WELL_INKED).clamp(max=1) * (torch.cat([pen_known, signature_known], 1) > 0.999)
    shares = (parts / wholes.clamp(min=1e-3)).clamp(max=1)
    return nn.functional.binary_cross_entropy_with_logits(logits.float(), shares, weights)


def _composer(documents: list[Document], bank: Bank, effort: float) -> Composer:
    letters = [Letter.of(document) for document in documents if document.is_whole_sheet]
    texts, signatures = by_set(bank, signed=False), by_set(bank, signed=True)
    return Composer(texts, signatures, alphabets_of(documents), letters, Clutter(effort))


def _descend(segmenter: Segmenter, composer: Composer, steps: float, rate: float, checkpoint: Path) -> None:
    coarse_head = nn.Conv2d(48, 2, 1)
    nn.init.zeros_(coarse_head.weight)

    def loss_of(rng: np.random.Generator) -> torch.Tensor:
        dark, labels = as_tensor(_batch(rng, composer)).split([3, 5], 1)
        _, coarse, _, fine = segmenter.decoded(dark.contiguous(memory_format=torch.channels_last))
        return _coverage_loss(segmenter.head(fine), labels) + COARSE_WEIGHT * _kind_loss(coarse_head(coarse), labels)

    descend(nn.ModuleList([segmenter, coarse_head]), loss_of, steps, checkpoint, rate, COOL_DOWN)


def _sheets(composer: Composer, batches: int) -> list[NDArray]:
    return [_batch(np.random.default_rng(seed), composer)[..., :3] for seed in range(batches)]


def _finish(segmenter: Segmenter, composer: Composer, out: Path, work: Path, effort: float) -> None:
    fix_statistics(segmenter)
    _descend(segmenter, composer, FINISHING_STEPS * effort, FINISHING_RATE, work / "segmenter-finished.pt")
    export(segmenter, [each / 255 for each in _sheets(composer, 8)], out / "segmenter.tflite")


def train(documents: list[Document], bank: Bank, out: Path, work: Path, effort: float) -> None:
    """Fit the segmenter on the `bank`'s writing, and on the whole letters and the alphabets among the `documents`."""
    torch.manual_seed(0)
    segmenter, composer = Segmenter(), _composer(documents, bank, effort)
    _descend(segmenter, composer, STEPS * effort, RATE, work / "segmenter.pt")
    _finish(segmenter, composer, out, work, effort)


def fine_tune(start: Path, documents: list[Document], bank: Bank, out: Path, work: Path, effort: float) -> None:
    """Run only the finishing stage of `train`, from the weights of an exported segmenter."""
    torch.manual_seed(0)
    segmenter, composer = Segmenter(), _composer(documents, bank, effort)
    load_exported(segmenter, start, as_tensor(np.concatenate(_sheets(composer, 6))))
    _finish(segmenter, composer, out, work, effort)
