"""The comparisons of signatures that an ensemble or a calibration is fitted on."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from models.evidence.calibration import Trials
from models.evidence.pairing import Labelled, Pair, grouped, trials_of
from models.signatures.profile import SignatureProfile, signatures_of
from models.signatures.references import FORGER, STRANGER, References

REFERENCE_COUNTS = (1, 5, 1, 2, 3, 5, 8)
"""The number of references in each of a signer's draws."""
FIRST_LISTED = 2
"""So many draws take the signer's first signatures, as a bank would: those that a forger is likeliest to have seen."""
QUESTIONED = 8
"""So many genuine signatures, forged ones and strangers' own are each compared with a draw of references."""

Samples = Sequence[Labelled[SignatureProfile]]


def signature_pairs(samples: Samples, rng: np.random.Generator) -> list[Pair]:
    """Draw references and questioned signatures for each signer. Pairs that share references follow one another."""
    pairs = []
    for own in grouped([sample.writer for sample in samples]):
        signer = samples[own[0]].writer
        others = [place for place, sample in enumerate(samples) if sample.genuine and sample.writer != signer]
        genuine, forged = ([place for place in own if samples[place].genuine == side] for side in (True, False))
        for draw, count in enumerate(REFERENCE_COUNTS):
            if forged and count < len(genuine):
                order = genuine if draw < FIRST_LISTED else rng.permutation(genuine).tolist()
                questioned = order[count : count + QUESTIONED]
                for impostors in (forged, others):
                    questioned += rng.permutation(impostors)[:QUESTIONED].tolist()
                pairs += [Pair(place, tuple(sorted(order[:count]))) for place in questioned]
    return pairs


def by_alternative(samples: Samples, pairs: Sequence[Pair]) -> dict[int, NDArray[np.bool_]]:
    """Say which of the pairs teach each of the two ratios. A signer's genuine signatures teach both."""
    sides = [(samples[pair.questioned], samples[pair.known[0]]) for pair in pairs]
    return {
        STRANGER: np.array([questioned.genuine for questioned, _ in sides]),
        FORGER: np.array([questioned.writer == known.writer for questioned, known in sides]),
    }


def signature_trials(samples: Samples, pairs: Sequence[Pair]) -> tuple[Trials, NDArray]:
    """The pairs as trials that have no scores yet, and a row of the ensemble's inputs for each."""
    inputs, amounts = [], []
    for known, with_these_references in groupby(pairs, lambda pair: pair.known):
        references = References.of(signatures_of(samples[place].profile for place in known))
        for pair in with_these_references:
            inputs.append(references.inputs(references.distances(samples[pair.questioned].profile.signatures[0])))
            amounts.append(references.amount)
    # A forgery that deceives does so against any references, so each questioned signature is one piece of evidence.
    documents = np.array([pair.questioned for pair in pairs])
    return trials_of(samples, pairs, np.array(amounts), documents), np.array(inputs)
