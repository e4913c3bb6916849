"""The gap network and the character prototypes, both learnt from lines aligned with their transcripts."""

import logging
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans

from models.reading.alphabet import labels_of
from models.reading.ctc import Spelling, align
from models.reading.layout import inked
from models.reading.recogniser import Recognised, recognise
from models.reading.segmenting.cuts import Prototypes, characters_of, cut, shapes_between
from models.reading.segmenting.gaps import GAP_FEATURES, Clusters, clusters_of, word_gap_odds
from models.reading.segmenting.lines import LineImage
from models.reading.segmenting.words import best_gaps, spaces_after, spans_of
from models.scripts import ScriptName, orthography_of
from models.training.export import export
from models.training.reading.lines import STRUCK_OUT, labelled_images, seen_documents

SEED = 2
LINES = 1200
HIDDEN = 24
SHAPES = 4
"""Prototypes for each class. Each is a mean over many writers' letters."""
LEAST_PER_SHAPE = 15
ROUNDS = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Aligned:
    line: Recognised
    clusters: Clusters
    spelling: Spelling


def aligned_lines(corpus: Path, script: ScriptName, count: int) -> list[Aligned]:
    random = np.random.default_rng(SEED)
    seen = seen_documents(corpus, script)
    found: list[Aligned] = []
    for index in random.permutation(len(seen)):
        for mask, text in labelled_images(seen[index], random):
            if " " not in text or STRUCK_OUT & set(text):
                continue
            # Halving brings a 300 dpi line near the working size of Ink.
            half = np.asarray(cv2.resize(mask, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
            if half.max() > 127:
                (line,) = recognise([LineImage((0, 0, half.shape[1], half.shape[0]), half)], script)
                if spelling := align(line.frames, labels_of(text, script)):
                    found.append(Aligned(line, clusters_of(half, line.course), spelling))
        if len(found) >= count:
            break
    return found


def _gap_labels(aligned: Aligned) -> NDArray[np.bool_]:
    """Where the transcript has a space, the widest gap between the letters on either side is the word gap."""
    letters, spaces = spaces_after(aligned.spelling)
    best = best_gaps(letters, aligned.clusters.gaps, aligned.clusters.features[:, 1])
    return np.isin(np.arange(len(aligned.clusters.gaps)), best[spaces])


def train_gaps(lines: list[Aligned], script: ScriptName, out: Path, effort: float) -> None:
    features = np.vstack([line.clusters.features for line in lines])
    inputs, wanted = torch.from_numpy(features), torch.from_numpy(np.concatenate([_gap_labels(x) for x in lines]))
    torch.manual_seed(SEED)
    model = torch.nn.Sequential(torch.nn.Linear(len(GAP_FEATURES), HIDDEN), torch.nn.Tanh(), torch.nn.Linear(HIDDEN, 1))
    optimiser = torch.optim.AdamW(model.parameters(), 0.02, weight_decay=0.02)
    for _ in range(max(ceil(600 * effort), 30)):
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(model(inputs)[:, 0], wanted.float()).backward()
        optimiser.step()
    log.info("%s gaps: %.3f of %d right", script, ((model(inputs)[:, 0] > 0) == wanted).float().mean(), len(wanted))
    export(model, [features], out / f"gaps-{script}.tflite")


def _prototypes(kinds: NDArray, shapes: NDArray, reaches: NDArray, script: ScriptName) -> Prototypes:
    """Classes with few examples borrow the mean of all."""
    count = len(orthography_of(script).letter_classes)
    means = np.tile(shapes.mean(0), (count, SHAPES, 1))
    reach, reach_sd = np.tile(reaches.mean(0), (count, 1)), np.tile(1.5 * reaches.std(0) + 1, (count, 1))
    for kind in np.flatnonzero(np.bincount(kinds) >= LEAST_PER_SHAPE):
        own = kinds == kind
        centres, _ = kmeans(shapes[own], min(SHAPES, own.sum() // LEAST_PER_SHAPE), 1, seed=SEED)
        means[kind] = np.resize(centres, means.shape[1:])
        reach[kind], reach_sd[kind] = np.median(reaches[own], 0), reaches[own].std(0) + 0.5
    means /= np.linalg.norm(means, axis=2, keepdims=True)
    return {"shapes": means, "reach": reach.astype(np.float32), "reach_sd": reach_sd.astype(np.float32)}


def train_prototypes(lines: list[Aligned], script: ScriptName, out: Path) -> None:
    """Cut at the ligature points alone, average what was cut, and cut again by those averages."""
    prepared = []
    for each, odds in zip(lines, word_gap_odds([each.clusters for each in lines], script), strict=True):
        spans = spans_of(each.spelling, each.line.frames, each.clusters.gaps, odds, told=True)
        spans, _, extents = inked(spans, np.sort(each.clusters.along))
        if spans:
            prepared.append((characters_of(spans, script), extents, each.clusters, each.line.strip))
    prototypes = None
    for _ in range(ROUNDS):
        rows = []
        for characters, extents, clusters, strip in prepared:
            left, right = cut(characters, extents, clusters, strip, prototypes)
            reaches = np.column_stack([characters.at - left, right - characters.at])
            rows.append((characters.kind, shapes_between(strip, left, right), reaches))
        kinds, shapes, reaches = (np.concatenate(column) for column in zip(*rows, strict=True))
        prototypes = _prototypes(kinds, shapes, reaches, script)
    np.savez_compressed(out / f"prototypes-{script}.npz", **prototypes)  # type: ignore[arg-type]


def train_segmenters(corpus: Path, script: ScriptName, out: Path, effort: float) -> None:
    lines = aligned_lines(corpus, script, max(ceil(LINES * effort), 20))
    train_gaps(lines, script, out, effort)
    train_prototypes(lines, script, out)
