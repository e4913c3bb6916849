"""The gradient descent that every network's recipe shares."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.overrides import TorchFunctionMode

WARM_UP_SHARE = 0.03
REPORTS = 20
"""How many times a run logs its loss and saves a checkpoint."""
FEWEST_STEPS = 8

log = logging.getLogger(__name__)


class CoolDown(NamedTuple):
    """The learning rate falls to nothing over the last `share` of a run, as this `power` of the steps left."""

    share: float = 0.6
    power: float = 1.0


LINEAR = CoolDown()


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(convolution(width, width), convolution(width, width)[:-1])

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return (self.change(maps) + maps).relu_()


def fix_statistics(module: nn.Module) -> None:
    """Make every batch normalisation use its running statistics from now on, in training too."""
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.register_forward_pre_hook(lambda norm, _: setattr(norm, "training", False))


def as_tensor(images: NDArray) -> torch.Tensor:
    """Turn a batch of grey or colour images, from 0 to 255, into what the networks take."""
    with_channels = torch.from_numpy(images.reshape(*images.shape[:3], -1))
    return (with_channels.permute(0, 3, 1, 2) / 255).contiguous(memory_format=torch.channels_last)


class _KeepFloat32(TorchFunctionMode):
    """Muon orthogonalises in bfloat16, which a processor without that type emulates many times more slowly."""

    def __torch_function__(self, func: Callable, types: object, args: tuple = (), kwargs: dict | None = None) -> object:
        return args[0].clone() if func is torch.Tensor.bfloat16 else func(*args, **(kwargs or {}))


def _rows(weight: torch.Tensor) -> torch.Tensor:
    return weight.permute(0, 2, 3, 1).reshape(len(weight), -1)


def descend(
    module: nn.Module,
    loss_of: Callable[[np.random.Generator], torch.Tensor],
    steps: float,
    checkpoint: Path,
    rate: float = 4e-3,
    cool_down: CoolDown = LINEAR,
) -> None:
    """Train `module` on the losses of seeded batches, going on from `checkpoint` if there is one.

    The wide convolutions learn by Muon, which needs far fewer steps than Adam; it takes matrices, so it gets views.
    """
    steps = max(round(steps), FEWEST_STEPS)
    module.to(memory_format=torch.channels_last).train()
    wide = [each for each in module.parameters() if each.ndim == 4 and min(each.shape[:2]) >= 16]
    rest = [each for each in module.parameters() if not any(each is other for other in wide)]
    views = [_rows(each.data) for each in wide]
    optimisers = [
        torch.optim.Muon(views, rate, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, rate, weight_decay=0.01),
    ]
    parts: list = [module, *optimisers]
    start = 0
    if checkpoint.exists():
        start, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    losses = []
    for step in range(start, steps):
        cooled = ((steps - step) / (cool_down.share * steps)) ** cool_down.power
        share = min((step + 1) / (WARM_UP_SHARE * steps), 1, cooled)
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            loss = loss_of(np.random.default_rng(step))
        module.zero_grad()
        loss.backward()
        for view, weight in zip(views, wide, strict=True):
            view.grad = None if weight.grad is None else _rows(weight.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * share
            with _KeepFloat32():
                optimiser.step()
        losses.append(loss.item())
        if len(losses) >= steps / REPORTS or step + 1 == steps:
            log.info(
                "%s %d/%d: loss %.4f, %d CPU s", checkpoint.stem, step + 1, steps, np.mean(losses), time.process_time()
            )
            torch.save((step + 1, [part.state_dict() for part in parts]), checkpoint)
            losses = []
    module.eval()
