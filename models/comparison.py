"""Profile against profiles: the answer."""

from collections.abc import Sequence

import numpy as np

from models.evidence import notes
from models.evidence.calibration import Calibration
from models.evidence.ensemble import predict
from models.evidence.opinion import light_of
from models.evidence.result import SOURCES, Note, Result
from models.evidence.weighing import SiteCalibration, Weight, calibrations
from models.features.copies import is_duplicate
from models.features.writing import Writing
from models.profile import Profile
from models.refusals import MixedScripts, SameScan, SeveralSignatures, StaleProfile
from models.runtime import model_version
from models.signatures import references
from models.signatures.signature import Signature
from models.text import fusion
from models.text.hands import odd_one

FEW_WORDS = 4.5
"""Average words: two long ones."""
PLAIN_CEILING = 0.9
"""log10 LR: just short of a green light."""
ANOTHER_SIGNATURE, ANOTHER_CEILING = 0.61, -1.0
"""A distance from the nearest reference, and the log10 LR from there on.

Against one reference, 1% of genuine signatures lie beyond it, 8% of forgeries and most of other people's own.
"""


def condition_of(family: str, amount: float) -> str:
    """The name of the nearest amount that error rates were measured for."""
    names, anchors = (
        (references.AMOUNTS, references.ANCHORS) if family == "signature" else (fusion.AMOUNTS, fusion.ANCHORS)
    )
    return f"{family}-{list(names)[abs(anchors - amount).argmin()]}"


def _distinct(known: Sequence[Profile]) -> dict[int, Writing]:
    """By place in the list, in an order that does not depend on it. A sample given twice is not twice the writing."""
    first = {
        each.writing.pooled.tobytes(): (at, each.writing) for at, each in [*enumerate(known)][::-1] if each.writing
    }
    return dict(first[key] for key in sorted(first))


def pooled_writing(known: Sequence[Profile]) -> Writing:
    return Writing.join(list(_distinct(known).values()))


def _weigh_text(
    questioned: Writing, known: Writing, sources: Sequence[str], site: SiteCalibration | None
) -> tuple[Weight, dict[str, float]]:
    """The answer, and each source's share of it."""
    evidence, amount = fusion.Evidence.of([(questioned, known)], sources), fusion.amount_of(questioned, known)
    logits, tables = predict(known.script, evidence.inputs(fusion.SUBSETS)), calibrations(known.script, site)
    # A source that has nothing to say leaves the subset, and its calibration, as they were.
    source_mask = [Calibration(tables[subset]) for subset in (fusion.SUBSETS & (evidence.terms != 0)) @ fusion.BITS]
    answers = [calibration.bounded(score, amount) for calibration, score in zip(source_mask, logits.score, strict=True)]
    shares = zip(SOURCES, np.round(answers @ fusion.SHAPLEY, 12).tolist(), strict=True)
    return Weight.of(logits, -1, source_mask[-1], amount), {
        name: share + 0.0 for name, share in shares if name in sources
    }


def _of_text(
    questioned: Profile, known: Sequence[Profile], sources: Sequence[str], site: SiteCalibration | None
) -> tuple[Weight, dict[str, float], str, list[Note]]:
    if any(each.script != questioned.script for each in known):
        raise MixedScripts
    if any(
        is_duplicate(one, other) for one in questioned.fingerprints for each in known for other in each.fingerprints
    ):
        raise SameScan
    parts = _distinct(known)
    ours, theirs = pooled_writing([questioned]), Writing.join(list(parts.values()))
    weight, shares = _weigh_text(ours, theirs, sources, site)
    said = list(notes.more_writing(ours.words, theirs.words)) if light_of(weight.log10_lr) == "amber" else []
    if min(ours.words, theirs.words) < FEW_WORDS:
        said.append(notes.IMITATION)
    if (odd := odd_one(list(parts.values()))) is not None:
        said.append(notes.mixed_known(list(parts)[odd]))
    if any(each.several_hands for each in (questioned, *known)):
        said.append(notes.SEVERAL_HANDS)
    return weight, shares, condition_of(ours.script, fusion.amount_of(ours, theirs)), said


def _of_signature(
    questioned: Sequence[Signature], given: Sequence[Signature], site: SiteCalibration | None
) -> tuple[Weight, dict[str, float], str, list[Note]]:
    if len(questioned) > 1:
        raise SeveralSignatures
    signature, known = questioned[0], references.References.of(given)
    if any(signature.key == each.key for each in given):
        raise SameScan
    calibration = Calibration(calibrations("signature", site)[0])
    distances = known.distances(signature)
    weight = Weight.of(predict("signature", known.inputs(distances)[None]), 0, calibration, known.amount)
    said = []
    if any(signature.is_duplicate_of(each) for each in given):
        weight = weight.at_most(0.0)
        said.append(notes.COPY)
    elif distances.mean(1).min() > ANOTHER_SIGNATURE:
        weight = weight.at_most(ANOTHER_CEILING)
        said.append(notes.ANOTHER)
    elif signature.plain or known.plain:
        weight = weight.at_most(PLAIN_CEILING)
        said.append(notes.PLAIN)
    said += [notes.odd_reference(given.index(each)) for each in known.odd]
    return weight, {"signature": weight.log10_lr}, condition_of("signature", known.amount), said


def weigh(
    questioned: Profile, known: Sequence[Profile], sources: Sequence[str] = SOURCES, site: SiteCalibration | None = None
) -> tuple[Result, float]:
    """The answer, and its log10 ratio before it was bounded, which serves only to rank."""
    profiles = (questioned, *known)
    if any(each.model != model_version() or each.kind != questioned.kind for each in profiles):
        raise StaleProfile
    if questioned.kind == "text":
        weight, shares, condition, said = _of_text(questioned, known, sources, site)
    else:
        given = [signature for each in known for signature in each.signatures]
        weight, shares, condition, said = _of_signature(questioned.signatures, given, site)
    synthetic = any(each.synthetic for each in profiles)
    result = Result(
        weight.log10_lr, weight.interval, shares, questioned.model, questioned.kind, condition, synthetic, tuple(said)
    )
    return result, weight.unbounded


def compare(
    questioned: Profile, known: Sequence[Profile], sources: Sequence[str] = SOURCES, site: SiteCalibration | None = None
) -> Result:
    """`known` are samples of one person. It raises a `Refusal` for samples that cannot be compared."""
    return weigh(questioned, known, sources, site)[0]
