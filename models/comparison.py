"""The one path from profiles to an answer: Profile x Profiles -> Score -> Ratio -> Light."""

from collections.abc import Sequence

from models.evidence.found import Marks
from models.evidence.light import light_of
from models.evidence.notes import ANOTHER_SIGNATURE, ONE_HAND, Effect, Note
from models.evidence.policy import DEFAULT_POLICY, Policy
from models.evidence.profile import Profile
from models.evidence.result import SOURCES, Result
from models.manifest import extraction_version, model_version
from models.refusals import StaleProfile
from models.systems import SYSTEMS


def _with_one_hand_confirmed(findings: tuple[Note, ...]) -> tuple[Note, ...]:
    """Lift the findings of several hands. If there were any, a note says that the operator overruled them."""
    others = tuple(finding for finding in findings if not finding.doubts_one_hand)
    return findings if others == findings else (*others, ONE_HAND)


def compare(
    questioned: Profile,
    known: Sequence[Profile],
    sources: Sequence[str] = SOURCES,
    policy: Policy = DEFAULT_POLICY,
    one_hand: bool = False,
) -> Result:
    """Weigh a questioned sample against known samples of one person, and decide the light.

    `one_hand` is the operator's word that each sample, and the known ones together, are in one hand. Samples that
    cannot be compared raise a `Refusal`.
    """
    profiles = (questioned, *known)
    if any(each.extraction != extraction_version() or each.kind != questioned.kind for each in profiles):
        raise StaleProfile
    system = SYSTEMS[questioned.kind]

    score = system.score(questioned, known, sources)
    ratio = system.ratio(score, score.family.calibrations(policy.calibration))
    findings = _with_one_hand_confirmed(score.findings) if one_hand else score.findings
    if ratio.stranger and ratio.stranger.log10_lr <= -policy.light_threshold:
        findings += (ANOTHER_SIGNATURE,)
    log10_lr = ratio.deciding.log10_lr
    light = light_of(log10_lr, policy.light_threshold, findings)

    withheld = any(finding.effect is Effect.WITHHOLDS for finding in findings)
    is_shown = {
        Effect.EXPLAINS_AMBER: not withheld and abs(log10_lr) < policy.light_threshold,
        Effect.BARS_RED: not withheld and log10_lr <= 0,
    }
    return Result(
        ratio=None if withheld else ratio,
        light=light,
        model=model_version(),
        kind=questioned.kind,
        condition=score.condition,
        synthetic=any(each.synthetic for each in profiles),
        notes=tuple(finding for finding in findings if is_shown.get(finding.effect, True)),
        one_hand=one_hand,
        marks=tuple(Marks(each.found) for each in score.marks) if one_hand else score.marks,
        rank=(ratio.stranger or ratio).unbounded,
    )
