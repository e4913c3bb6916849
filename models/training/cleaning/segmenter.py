"""The network that tells handwriting from the rest of a sheet, trained on corpus writing laid over generated ones."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from models.cleaning.shading import darkness, full_contrast
from models.training.cleaning.backgrounds import background
from models.training.export import export
from models.training.loop import as_tensor, convolution, descend
from models.training.strokes import Bank, Strokes, around, by_set, linear_map, noise, pick
from scanner.page import Raster

CROP = (112, 112)
BATCH = 16
STEPS = 18000
BACKGROUNDS = 5000


def _up(inputs: int, outputs: int) -> nn.Module:
    return nn.ConvTranspose2d(inputs, outputs, 2, 2)


class Segmenter(nn.Module):
    """A U-Net that gives the logit of each pixel's coverage by handwriting."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                convolution(1, 16, 4, 2),
                nn.Sequential(convolution(16, 32, stride=2), convolution(32, 32)),
                nn.Sequential(convolution(32, 48, stride=2), convolution(48, 48)),
                nn.Sequential(convolution(48, 64, stride=2), convolution(64, 64), convolution(64, 64)),
            ]
        )
        self.up = nn.ModuleList([_up(64, 48), _up(48, 32), _up(32, 16)])
        self.merge = nn.ModuleList([convolution(48, 48), convolution(32, 32), convolution(16, 16)])
        self.last = _up(16, 1)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        levels = []
        for stage in self.down:
            image = stage(image)
            levels.append(image)
        for up, merge, level in zip(self.up, self.merge, levels[-2::-1], strict=True):
            image = merge(up(image) + level)
        return self.last(image)


def _writing(rng: np.random.Generator, sets: list[list[Strokes]]) -> NDArray:
    strokes = pick(rng, pick(rng, sets))
    scale = around(rng, 0.25) if rng.random() < 0.55 else 1.1 * around(rng, 0.8)
    real_pen = rng.random() < 0.4
    width = (strokes.width * around(rng, 0.2) if real_pen else 2.3 * around(rng, 0.6)) * scale
    at = pick(rng, strokes.anchors) + rng.normal(0, 30, 2)
    linear = linear_map(scale, rng.normal(0, 5), around(rng, 0.15))
    return strokes.draw(rng, CROP, linear, max(width, 1.1), at, redrawn=0.0 if real_pen else 1.0)


def example(rng: np.random.Generator, sets: list[list[Strokes]], backgrounds: list[Raster]) -> tuple[Raster, NDArray]:
    """A scan's darkness as the network gets it, and the coverage that it should give."""
    mask = _writing(rng, sets) if rng.random() < 0.82 else np.zeros(CROP, np.float32)
    pen = np.clip(
        rng.uniform(0.25, 1.3) * (1 + noise(rng, CROP, rng.choice([0.7, 2, 6])) * rng.uniform(0, 0.25)), 0.12, 1
    )
    light = 1 - mask * pen
    if rng.random() < 0.8 or not mask.any():
        sheet = pick(rng, backgrounds)
        y, x = rng.integers(len(sheet) - CROP[0], size=2)
        light *= 1 - sheet[y : y + CROP[0], x : x + CROP[1]] * np.float32(min(rng.uniform(0.4, 1.5), 1) / 255)
    if rng.random() < 0.15:
        behind = cv2.GaussianBlur(_writing(rng, sets)[:, ::-1], (0, 0), rng.uniform(0.8, 2))
        light *= 1 - behind * (rng.uniform(0.05, 0.3) * pen.mean())
    if rng.random() < 0.15:
        light[tuple(rng.integers(CROP[0], size=(2, rng.integers(1, 60))))] *= rng.uniform(0.1, 0.7)
    if rng.random() < 0.5:
        light = cv2.GaussianBlur(light, (5, 5), rng.uniform(0.3, 1.0))
    if rng.random() < 0.3:
        light *= np.clip(0.9 + noise(rng, CROP, 20) * rng.choice([0.05, 0.1, 1]), rng.uniform(0.5, 0.9), 1)
    grain = noise(rng, CROP, 0.7) * rng.choice([0, 1, 2, 4, 7])
    grey = np.clip(light * rng.uniform(170, 270) + grain, 0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        grey = cv2.imdecode(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])[1], 0)
    dark = darkness(grey)
    # On a whole page the contrast may have been set by darker print elsewhere.
    dark = full_contrast(dark) if rng.random() < 0.65 else dark
    turns = rng.choice(4, p=[0.79, 0.07, 0.07, 0.07])
    return np.rot90(dark, turns), np.rot90(mask, turns)


def train(bank: Bank, out: Path, work: Path, effort: float) -> None:
    torch.manual_seed(0)
    sets = by_set(bank)
    backgrounds = [background(np.random.default_rng(seed)) for seed in range(round(BACKGROUNDS * effort) + 8)]
    segmenter = Segmenter()

    def batch(rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        images, masks = zip(*(example(rng, sets, backgrounds) for _ in range(BATCH)), strict=True)
        return np.array(images), np.array(masks, np.float32)

    def loss_of(rng: np.random.Generator) -> torch.Tensor:
        images, masks = batch(rng)
        logits = segmenter(as_tensor(images))[:, 0].float()
        return nn.functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(masks))

    descend(segmenter, loss_of, STEPS * effort, work / "segmenter.pt", rate=6e-3)
    export(
        segmenter,
        [batch(np.random.default_rng(seed))[0][..., None] / 255 for seed in range(6)],
        out / "segmenter.tflite",
    )
