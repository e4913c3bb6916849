"""The convolutional CTC line recogniser, and its training."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from models.reading.alphabet import labels_of
from models.reading.strip import FRAME, HEIGHT, ZOOM, shrink
from models.scripts import ScriptName, orthography_of
from models.training.export import export
from models.training.reading.lines import Example
from scanner.page import Raster

BATCH_COLUMNS = 5120
"""A batch is one long strip of lines end to end, so that no work goes on padding."""
CHANNELS = 192
RATE = 3e-3
LOCAL_LOSS_SHARE = 0.2
"""A second head reads from a letter's width of ink alone. It speeds learning and keeps each label on its letter."""

log = logging.getLogger(__name__)

Pools = Sequence[tuple[Sequence[Example], float]]
"""Lists of examples, each with the chance that a line is drawn from it."""


def _layer(before: int, after: int, kernel: tuple[int, int] = (3, 3), **options: tuple[int, int]) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, kernel, bias=False, **{"padding": (1, 1)} | options)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class Recogniser(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.strokes = nn.Sequential(
            _layer(1, 16, (4, 4), stride=(2, 2)),
            _layer(16, 64, (4, 4), stride=(2, 2)),
            _layer(64, 64),
            _layer(64, 96),
            _layer(96, 128, (4, 3), stride=(2, 1)),
            _layer(128, CHANNELS, (HEIGHT // 8, 1), padding=(0, 0)),
        )
        self.context = nn.ModuleList(
            _layer(CHANNELS, CHANNELS, (1, 3), padding=(0, reach), dilation=(1, reach)) for reach in (1, 2, 4, 1, 2)
        )
        self.drop = nn.Dropout(0.12)
        self.head = nn.Conv2d(CHANNELS, classes, 1)
        self.local_head = nn.Conv2d(CHANNELS, classes, 1)

    def forward(self, strip: torch.Tensor) -> torch.Tensor:
        features = local = self.drop(self.strokes(strip))
        for layer in self.context:
            features = features + layer(features)
        scores = self.head(self.drop(features))
        return torch.cat([scores, self.local_head(local)]) if self.training else scores


@dataclass(frozen=True, eq=False)
class Batch:
    strip: Raster
    starts: list[int]
    lengths: list[int]
    """In frames."""
    labels: list[np.ndarray]


def _vary_pen(strip: Raster, random: np.random.Generator) -> Raster:
    choice = random.random()
    if choice < 0.2:
        return np.asarray(cv2.dilate(strip, np.ones(random.integers(1, 4, 2).tolist(), np.uint8)), np.uint8)
    if choice < 0.5:
        thinner = np.asarray(cv2.erode(strip, np.ones((2, 2), np.uint8)), np.uint8)
        return thinner if cv2.norm(thinner, cv2.NORM_L1) > 0.45 * cv2.norm(strip, cv2.NORM_L1) else strip
    return strip


def _warp(strip: Raster, strength: float, random: np.random.Generator) -> Raster:
    """Slant, height and level drift from word to word, and each letter is bent a little."""
    height, width = strip.shape
    rows, columns = 5, width // (8 * ZOOM)

    def drift(size: float, every: int) -> np.ndarray:
        knots = random.normal(0, size * strength, columns // every + 2)
        return np.interp(np.arange(columns) / every, np.arange(len(knots)), knots)

    down = ((np.arange(rows)[:, None] + 0.5) / rows - 0.5) * height
    shifts = random.normal(0, 0.55 * ZOOM * strength, (rows, columns, 2))
    shifts[..., 0] += drift(0.2, 12) * down + drift(1.0 * ZOOM, 2)
    shifts[..., 1] += drift(0.14, 12) * down + drift(1.2 * ZOOM, 5)
    field = cv2.resize(shifts.astype(np.float32), (width, height))
    return np.asarray(cv2.remap(strip, field, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP), np.uint8)


def _endless(examples: Sequence[Example], random: np.random.Generator) -> Iterator[Example]:
    while True:
        yield from (examples[index] for index in random.permutation(len(examples)).tolist())


def batches(pools: Pools, script: ScriptName, strength: float, random: np.random.Generator) -> Iterator[Batch]:
    streams = [_endless(examples, random) for examples, _ in pools if examples]
    chances = np.array([chance for examples, chance in pools if examples])
    unit, room = FRAME * ZOOM, BATCH_COLUMNS // FRAME
    while True:
        canvas = np.zeros((HEIGHT * ZOOM, room * unit), np.uint8)
        starts, lengths, labels = [], [], []
        at, misses = 0, 0
        while misses < 3:
            example = next(streams[random.choice(len(streams), p=chances / chances.sum())])
            frames = max(round(example.strip.shape[1] / unit * random.lognormal(0, 0.13 * strength)), 2)
            if at + frames > room:
                misses += 1
                continue
            stretched = np.asarray(cv2.resize(example.strip, (frames * unit, HEIGHT * ZOOM)), np.uint8)
            canvas[:, at * unit : (at + frames) * unit] = _vary_pen(stretched, random)
            starts.append(at)
            lengths.append(frames)
            labels.append(labels_of(example.text, script))
            at += frames + int(random.integers(2, 10))
        canvas = _warp(canvas, strength, random)
        strip = np.zeros((HEIGHT, BATCH_COLUMNS), np.uint8)
        for start, frames in zip(starts, lengths, strict=True):
            strip[:, start * FRAME : (start + frames) * FRAME] = shrink(
                canvas[:, start * unit : (start + frames) * unit]
            )
        # Blotting out narrow bands makes the network read from context too.
        for column in random.integers(BATCH_COLUMNS, size=round(30 * strength)):
            strip[:, column : column + random.integers(2, 6)] = 0
        if starts:
            yield Batch(strip, starts, lengths, labels)


def _losses(scores: torch.Tensor, batch: Batch) -> list[torch.Tensor]:
    """CTC loss for each letter, of each head."""
    frames = (torch.tensor(batch.starts) + torch.arange(max(batch.lengths))[:, None]).clamp(max=scores.shape[-1] - 1)
    labels = torch.from_numpy(np.concatenate(batch.labels))
    sizes = [len(each) for each in batch.labels]
    return [
        nn.functional.ctc_loss(head[frames], labels, batch.lengths, sizes, reduction="sum", zero_infinity=True)
        / len(labels)
        for head in scores[:, :, 0].transpose(1, 2).float().log_softmax(-1)
    ]


def _matrix(weight: torch.Tensor) -> torch.Tensor:
    """A view of a channels-last kernel with a row for each output."""
    return weight.permute(0, 2, 3, 1).flatten(1)


def fit(model: Recogniser, pools: Pools, script: ScriptName, steps: int, strength: float, seed: int) -> None:
    """Muon for the inner kernels, which needs far fewer steps than Adam alone, and AdamW for the rest."""
    torch.manual_seed(seed)
    model.to(memory_format=torch.channels_last).train()
    kernels = [p for name, p in model.named_parameters() if p.ndim == 4 and p.shape[1] > 1 and "head" not in name]
    matrices = [_matrix(kernel.data) for kernel in kernels]
    others = [p for p in model.parameters() if all(p is not kernel for kernel in kernels)]
    optimisers = [
        torch.optim.Muon(matrices, RATE, weight_decay=0.15, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, RATE, weight_decay=0.01, fused=True),
    ]
    running = 0.0
    for step, batch in zip(range(steps), batches(pools, script, strength, np.random.default_rng(seed)), strict=False):
        strip = torch.from_numpy(batch.strip)[None, :, :, None].permute(0, 3, 1, 2) / 255
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            scores = model(strip)
        loss, local_loss = _losses(scores, batch)
        model.zero_grad()
        (loss + LOCAL_LOSS_SHARE * local_loss).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        for kernel, matrix in zip(kernels, matrices, strict=True):
            matrix.grad = _matrix(kernel.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / 60, 1, 0.01 + 1.4 * (1 - step / steps))
            optimiser.step()
        running += (loss.item() - running) / min(step + 1, 100)
        if (step + 1) % 250 == 0:
            log.info("%s recogniser: step %d of %d, loss %.3f", script, step + 1, steps, running)


def new_recogniser(script: ScriptName, seed: int) -> Recogniser:
    torch.manual_seed(seed)
    return Recogniser(len(orthography_of(script).alphabet))


def save(model: Recogniser, pools: Pools, script: ScriptName, out: Path) -> None:
    samples = batches(pools, script, 0.0, np.random.default_rng(0))
    export(model, [next(samples).strip[None, :, :, None] / 255 for _ in range(4)], out / f"recogniser-{script}.tflite")
