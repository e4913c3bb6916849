"""The signature network: the style network, taught through the matching itself to tell a signer from a forger."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.fx.experimental.optimization import fuse
from torch.nn.utils.rnn import pad_sequence

from models.cleaning.geometry import SIGNATURE_RADIUS
from models.cleaning.maps import ALIGNMENT
from models.features.style import STRIDE
from models.signatures.matching import DISPLACEMENT_COST, inked_cells
from models.signatures.normalisation import PEN, RADII
from models.training.export import export
from models.training.loop import as_tensor, descend
from models.training.strokes import DETAIL, Bank, Strokes, around, linear_map, pick
from models.training.style import POOLED

STEPS = 1500
RATE = 3e-4
"""At five times this, the network forgets what text taught it and does worse on a new collection."""
FROZEN = ("0", "1")
SIGNERS, GENUINE, FORGED = 4, 5, 3
"""In one step, and of each signer."""
DESCRIPTOR = 96
SIDEWAYS = 0.2
"""The share of the signers that are drawn lying on their side."""
CANVAS = (192, 288)
"""Pixels, at most. What lies beyond is cut off."""
SEVERAL = torch.tensor([-8.0, -4.0, 7.2]), -4.0
"""The logit's weights on the log mean and least distances to the references and that among them, and its offset.

They are fixed, as are those for one reference, so that every network that this recipe makes measures on one scale.
"""
SINGLE, SINGLE_SHARE = (-10.0, -9.4), 0.3
EVENNESS = 0.02
"""The pull of the cells' weights towards equal."""

Signer = dict[str, list[Strokes]]


def signers_of(bank: Bank) -> list[list[Signer]]:
    """Set by set, those who have forgeries and two genuine signatures."""
    sets: dict[str, dict[str, Signer]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for document, strokes in bank:
        sets[document.set][document.writer][document.label].append(strokes)
    usable = ([each for each in own.values() if each["forged"] and len(each["genuine"]) > 1] for own in sets.values())
    return [own for own in usable if own]


def drawn(rng: np.random.Generator, signer: Signer) -> NDArray:
    """Genuine signatures and then forgeries, all distorted and mirrored alike, which makes a new signer of them."""
    chosen = [
        signer[label][at]
        for label, count in (("genuine", GENUINE), ("forged", FORGED))
        for at in np.resize(rng.permutation(len(signer[label])), count)
    ]
    radius = np.exp(rng.uniform(*np.log(RADII)))
    shared = linear_map(radius / SIGNATURE_RADIUS, rng.normal(0, 8), around(rng, 0.2), rng.normal(0, 0.15))
    shared = (shared * rng.choice([1, 1, -1], 2))[:: -1 if rng.random() < SIDEWAYS else 1]
    extent = np.median([np.ptp(each.anchors @ shared.T, axis=0) for each in chosen], 0)[::-1] / DETAIL
    # Few shapes, since each new one is compiled.
    shape = np.ceil(extent / (2 * ALIGNMENT) + 0.4).astype(int) * 2 * ALIGNMENT
    height, width = np.minimum(shape, CANVAS if extent[0] < extent[1] else CANVAS[::-1])
    masks = []
    for strokes in chosen:
        linear = linear_map(around(rng, 0.04), rng.normal(0, 1.5)) @ shared
        points = strokes.anchors @ linear.T
        middle = np.linalg.solve(linear, (points.min(0) + points.max(0)) / 2) + rng.uniform(-6, 6, 2)
        masks.append(strokes.draw(rng, (height, width), linear, PEN * around(rng, 0.25), middle))
    return (np.array(masks) * 255).astype(np.uint8)


def _cells(network: nn.Module, masks: NDArray) -> tuple[torch.Tensor, ...]:
    """The inked cells' outputs, shares and places, filled up to one length with cells of no share."""
    cells, shares, places = (
        pad_sequence([*map(torch.from_numpy, each)], True) for each in zip(*map(inked_cells, masks), strict=True)
    )
    maps = network(as_tensor(masks)).permute(0, 2, 3, 1)
    return maps[torch.arange(len(masks))[:, None], cells[..., 1], cells[..., 0]].float(), shares, places


def _distances(outputs: torch.Tensor, shares: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    """`Cells.distance` of every signature to each genuine one, at one turn and with gradients."""
    local, weights = nn.functional.normalize(outputs[..., :-1], dim=-1), shares * outputs[..., -1].exp()
    cost = -DISPLACEMENT_COST * places.square().sum(-1, keepdim=True) - 5 * (shares == 0)[..., None]
    left = torch.cat([local, 2 * DISPLACEMENT_COST * places, cost, torch.ones_like(cost)], -1)
    right = torch.cat([local, places, torch.ones_like(cost), cost], -1)
    weights = weights / weights.sum(1, keepdim=True)
    with torch.no_grad():
        alike = (left[:, None] @ right[:GENUINE].mT).numpy()
    ours, theirs = torch.arange(len(left))[:, None, None], torch.arange(GENUINE)[:, None]
    forth = (left[:, None] * right[theirs, alike.argmax(3)]).sum(-1) * weights[:, None]
    back = (left[ours, alike.argmax(2)] * right[:GENUINE]).sum(-1) * weights[:GENUINE]
    return (1 - (forth + back).sum(-1) / 2).clamp_min(0.02)


def _loss(network: nn.Module, masks: NDArray) -> torch.Tensor:
    """Each genuine signature is questioned in turn against the others, and so are the forgeries."""
    outputs, shares, places = _cells(network, masks)
    with torch.autocast("cpu", enabled=False):
        distances, itself = _distances(outputs, shares, places), torch.eye(GENUINE)
        others = 1 - itself
        among = ((others @ (distances[:GENUINE] * others)) * others).sum(1) / ((GENUINE - 1) * (GENUINE - 2))
        parts = distances @ others / (GENUINE - 1), (distances[:, None] + 9 * itself).amin(2), among
        several = torch.stack(torch.broadcast_tensors(*parts), -1).log() @ SEVERAL[0] + SEVERAL[1]
        single = SINGLE[0] * distances.log() + SINGLE[1]
        wrong = [-several.diagonal(), several[GENUINE:], -single[:GENUINE][others > 0], single[GENUINE:]]
        costs = [nn.functional.softplus(each).mean() / 2 for each in wrong]
        return costs[0] + costs[1] + SINGLE_SHARE * (costs[2] + costs[3]) + EVENNESS * outputs[..., -1].square().mean()


@torch.no_grad()
def _head(trunk: nn.Module, examples: list[NDArray]) -> nn.Conv2d:
    """It starts as the style descriptors' principal axes, half whitened, with every cell telling as much."""
    cells = [_cells(trunk, masks[::4]) for masks in examples]
    found = torch.cat([outputs[shares > 0] for outputs, shares, _ in cells]).double()
    spreads, axes = torch.linalg.eigh(found.T.cov())
    axes = axes[:, -DESCRIPTOR:] * (spreads[-DESCRIPTOR:] + 1e-9) ** -0.25
    axes = nn.functional.pad(axes / (found @ axes).std(0).mean(), (0, 1))
    head = nn.Conv2d(POOLED, DESCRIPTOR + 1, 1)
    head.load_state_dict({"weight": axes.T[..., None, None], "bias": -found.mean(0) @ axes})
    return head


def train(style: nn.Module, bank: Bank, path: Path, checkpoint: Path, effort: float) -> None:
    sets = signers_of(bank)
    # A large set's signers share their forgers and their scanner, so it counts for less than its size.
    chances = np.sqrt([len(own) for own in sets])

    def signatures(rng: np.random.Generator) -> NDArray:
        return drawn(rng, pick(rng, sets[rng.choice(len(sets), p=chances / chances.sum())]))

    examples = [signatures(np.random.default_rng(seed)) for seed in range(40)]
    trunk = fuse(style)
    # The first layers see the grain of a scan, which gives away the forgeries of some sets.
    for name in FROZEN:
        trunk.get_submodule(name).requires_grad_(False)
    network = nn.Sequential(trunk, _head(trunk, examples))

    def loss_of(rng: np.random.Generator) -> torch.Tensor:
        return torch.stack([_loss(network, signatures(rng)) for _ in range(SIGNERS)]).mean()

    descend(network, loss_of, STEPS * effort, checkpoint, RATE)
    side = 12 * STRIDE
    middles = [np.pad(each, ((0, 0), (0, side), (0, side)))[:, :side, :side] for each in examples[::2]]
    export(network, [np.vstack(middles[start::4])[..., None] / 255 for start in range(4)], path)
