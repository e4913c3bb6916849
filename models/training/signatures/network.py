"""The signature network: the style network's trunk, taught to tell a signer's own strokes from a forger's."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from models.cleaning.geometry import squaring_turn, turning
from models.cleaning.maps import ALIGNMENT
from models.signatures.finding import PEN
from models.signatures.matching import LOCAL, WHOLE, inked_cells, place_terms
from models.training import style
from models.training.export import export
from models.training.loop import as_tensor, descend
from models.training.strokes import DETAIL, Bank, Strokes, around, linear_map, pick

STEPS = 2400
SIGNERS, GENUINE, FORGED = 3, 4, 3
"""In a batch, and for each of its signers."""
LARGEST_CANVAS = (176, 256)
SHARPNESS = 16.0
THRESHOLD = 0.6
"""The similarity that should part genuine from forged. Fixing it lets one calibration serve every run."""

Signer = tuple[list[Strokes], list[Strokes]]


def _sets(bank: Bank) -> list[list[Signer]]:
    signers: dict[str, dict[str, Signer]] = defaultdict(lambda: defaultdict(lambda: ([], [])))
    for document, strokes in bank:
        if document.label in ("genuine", "forged"):
            signers[document.set][document.writer][document.label == "forged"].append(strokes)
    return [list(each.values()) for each in signers.values()]


def _batch(rng: np.random.Generator, sets: list[list[Signer]]) -> NDArray:
    """Each signer's genuine signatures, then the forged ones.

    All of a signer's images are turned, mirrored and slanted alike, which makes many signers of each of the few.
    """
    forgeries = np.sqrt([1 + sum(bool(forged) for _, forged in signers) for signers in sets])
    signers = sets[rng.choice(len(sets), p=forgeries / forgeries.sum())]
    chances = np.array([1.0 if forged else 0.1 for _, forged in signers])
    drawn = []
    for index in rng.choice(len(signers), SIGNERS, p=chances / chances.sum()):
        genuine, forged = signers[index]
        chosen = [genuine[each] for each in rng.choice(len(genuine), GENUINE, replace=len(genuine) < GENUINE)]
        chosen += [pick(rng, forged or pick(rng, signers)[0]) for _ in range(FORGED)]
        mirror = np.diag(rng.choice([1, -1], 2))
        shared = linear_map(around(rng, 0.12), rng.normal(0, 4), around(rng, 0.15), rng.normal(0, 0.2)) @ mirror
        for strokes in chosen:
            own = linear_map(around(rng, 0.04), rng.normal(0, 2), around(rng, 0.03))
            linear = own @ shared @ turning(squaring_turn(strokes.anchors))[:2, :2]
            places = strokes.anchors @ linear.T / DETAIL
            middle = np.linalg.solve(linear, places.min(0) + places.max(0)) * DETAIL / 2
            drawn.append((strokes, linear, middle, np.ptp(places, axis=0)))
    reach = np.quantile([extent for *_, extent in drawn], 0.7, axis=0)[::-1]
    height, width = np.minimum(np.ceil(reach / ALIGNMENT) * ALIGNMENT, LARGEST_CANVAS).astype(int)
    height = max(height, 3 * ALIGNMENT)
    covers = [
        strokes.draw(rng, (height, width), linear, PEN * around(rng, 0.22), middle + rng.uniform(-6, 6, 2), 0.7)
        for strokes, linear, middle, _ in drawn
    ]
    return np.ascontiguousarray(np.rot90((np.array(covers) * 255).astype(np.uint8), rng.integers(2), (1, 2)))


def _similarities(network: nn.Module, images: NDArray) -> torch.Tensor:
    """Both similarities of `Signature.similarity`, for each signer's genuine images with all of that signer's."""
    cells, weights, places = (torch.from_numpy(np.array(each)) for each in zip(*map(inked_cells, images), strict=True))
    outputs = network(as_tensor(images)).flatten(2).mT.float().take_along_dim(cells[..., None], 1)
    group = (SIGNERS, GENUINE + FORGED)
    with torch.autocast("cpu", enabled=False):
        whole = nn.functional.normalize((weights[..., None] * outputs[..., LOCAL:]).sum(1)).unflatten(0, group)
        local = nn.functional.normalize(outputs[..., :LOCAL], dim=2)
        left, right = (
            torch.cat([local, torch.from_numpy(each)], 2).unflatten(0, group) for each in place_terms(places.numpy())
        )
        with torch.no_grad():
            pairs = left[:, :GENUINE, None] @ right[:, None].mT
            onward, back = pairs.max(4).indices[..., None], pairs.max(3).indices[..., None]
        left, right, weights = left[:, :GENUINE, None], right[:, None], weights.unflatten(0, group)
        there = (left * right.take_along_dim(onward, 3)).sum(4) * weights[:, :GENUINE, None]
        here = (right * left.take_along_dim(back, 3)).sum(4) * weights[:, None]
        return torch.stack([(there + here).sum(3) / 2, whole[:, :GENUINE] @ whole.mT])


def train(bank: Bank, path: Path, work: Path, effort: float) -> None:
    torch.manual_seed(0)
    sets = _sets(bank)
    network = nn.Sequential(style.trained_trunk(work), nn.Dropout2d(0.1), nn.Conv2d(style.LOCAL, LOCAL + WHOLE, 1))
    others = ~torch.eye(GENUINE, dtype=torch.bool)

    def loss_of(rng: np.random.Generator) -> torch.Tensor:
        logits = SHARPNESS * (_similarities(network, _batch(rng, sets)) - THRESHOLD)
        genuine, forged = logits[..., :GENUINE][:, :, others].unflatten(2, (GENUINE, -1)), logits[..., GENUINE:]
        softplus = nn.functional.softplus
        ranked = softplus(forged[..., None, :] - genuine[..., None] + 1).mean()
        return ranked + (softplus(-genuine).mean() + softplus(forged).mean()) / 2

    descend(network, loss_of, STEPS * effort, work / f"{path.stem}.pt", rate=1.5e-3)
    samples = [_batch(np.random.default_rng(seed), sets) for seed in range(8)]
    height, width = np.min([sample.shape[1:] for sample in samples], 0)
    export(network, [sample[:, -height:, -width:, None] / 255 for sample in samples], path)
