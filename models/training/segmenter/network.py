"""The ink segmenter: a U-Net that does most of its work on coarse maps, where context is cheap."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from models.training.corpus import Document
from models.training.export import export
from models.training.loop import CoolDown, Residual, as_tensor, convolution, descend, fix_statistics
from models.training.segmenter.clutter import Clutter
from models.training.segmenter.letters import Letter
from models.training.segmenter.sheets import Composer, Example
from models.training.strokes import Bank, by_set

BATCH = 8
STEPS = 30000
RATE = 2e-3
COOL_DOWN = CoolDown(share=0.95, power=1.3)
"""A batch holds few scenes and its gradient is noisy, so most of the learning happens at a low rate."""
CURRICULUM = ((0.55, 0), (1.0, 3))
"""Up to each share of the steps, so many examples of a batch are close-ups of signatures."""
SIDEWAYS, UPSIDE_DOWN = 0.1, 0.06
"""These are the shares of the batches that lie on their side, and of the examples that are turned right round."""
FINISHING_STEPS, FINISHING_RATE, FINISHING_SIDEWAYS = 6500, 6e-4, 0.2
"""A batch's own statistics tell the network which way it lies, so it finishes with those that it will run with."""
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


def _batch(rng: np.random.Generator, composer: Composer, sideways: bool, close_ups: int) -> Example:
    examples = [composer.example(rng) for _ in range(BATCH - close_ups)]
    examples += [composer.close_up(rng) for _ in range(close_ups)]
    chance_of_half_turn = 0.5 if sideways else UPSIDE_DOWN
    turns = sideways + 2 * (rng.random(BATCH) < chance_of_half_turn)
    turned = [[np.rot90(each, turn) for each in example] for example, turn in zip(examples, turns, strict=True)]
    return Example(*map(np.array, zip(*turned, strict=True)))


def _cells(maps: NDArray, cell: int = 2) -> NDArray:
    """Average a batch of maps over square cells."""
    count, height, width = maps.shape
    means = cv2.resize(maps.reshape(-1, width), None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)
    return means.reshape(count, height // cell, width // cell)


def _coverage_loss(logits: torch.Tensor, batch: Example) -> torch.Tensor:
    pen_by_corner = [batch.pen[:, row::2, column::2] for row, column in np.ndindex(2, 2)]
    wanted = as_tensor(np.stack([*pen_by_corner, _cells(batch.signature), _cells(batch.other)], -1))
    pen_known = _cells(batch.pen_known)
    known = as_tensor(np.stack([*[pen_known] * 4, _cells(batch.signature_known), pen_known], -1))
    weights = known * torch.tensor(LOSS_WEIGHTS)[:, None, None]
    smoothed = wanted.clamp(SMOOTHING, 1 - SMOOTHING)
    return nn.functional.binary_cross_entropy_with_logits(logits.float(), smoothed, weights)


def _kind_loss(logits: torch.Tensor, batch: Example) -> torch.Tensor:
    """Score each coarse cell on the pen's share of its ink, and on the signature's share of the pen's.

    The loss of coverage is mostly about the edges of strokes. This one teaches the deep layers what kind of mark it is.
    """
    pen, signature, other, pen_known, signature_known = (as_tensor(_cells(each, COARSE_CELL)) for each in batch[1:])
    parts, wholes = torch.cat([pen, signature], 1), torch.cat([pen + other, pen], 1)
    weights = (wholes / WELL_INKED).clamp(max=1) * (torch.cat([pen_known, signature_known], 1) == 1)
    shares = (parts / wholes.clamp(min=1e-3)).clamp(max=1)
    return nn.functional.binary_cross_entropy_with_logits(logits.float(), shares, weights)


def train(documents: list[Document], bank: Bank, out: Path, work: Path, effort: float) -> None:
    """Fit the segmenter on the `bank`'s writing and on those of the `documents` that are whole letters."""
    torch.manual_seed(0)
    letters = [Letter.of(document) for document in documents if document.is_whole_sheet]
    composer = Composer(by_set(bank, signed=False), by_set(bank, signed=True), letters, Clutter(effort))
    segmenter, coarse_head = Segmenter(), nn.Conv2d(48, 2, 1)

    def loss_of(close_ups: int, sideways: float, rng: np.random.Generator) -> torch.Tensor:
        batch = _batch(rng, composer, rng.random() < sideways, close_ups if composer.signatures else 0)
        _, coarse, _, fine = segmenter.decoded(as_tensor(batch.dark))
        return _coverage_loss(segmenter.head(fine), batch) + COARSE_WEIGHT * _kind_loss(coarse_head(coarse), batch)

    trained = nn.ModuleList([segmenter, coarse_head])
    for until, close_ups in CURRICULUM:
        stage = partial(loss_of, close_ups, SIDEWAYS)
        descend(trained, stage, STEPS * effort, work / "segmenter.pt", RATE, COOL_DOWN, until)
    fix_statistics(trained)
    finishing = partial(loss_of, close_ups, FINISHING_SIDEWAYS)
    descend(trained, finishing, FINISHING_STEPS * effort, work / "segmenter-finished.pt", FINISHING_RATE, COOL_DOWN)
    samples = [_batch(np.random.default_rng(seed), composer, False, 0).dark / 255 for seed in range(8)]
    export(segmenter, samples, out / "segmenter.tflite")
