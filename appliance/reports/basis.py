"""The section of a case's report that says what its ratio rests on, and where it stops."""

from collections.abc import Iterator

from reportlab.platypus import Flowable

from appliance.answers import ratios_of
from appliance.reports.content import CaseReport
from appliance.reports.layout import heading, table
from models.bank.result import ChequeResult
from models.evidence.calibration import Calibration
from models.evidence.families import Family
from models.evidence.result import Result
from models.manifest import model_version
from models.systems import SYSTEMS
from models.validation.rates import error_rates

METHODS = {
    "text": (
        "The handwriting is parted from the paper and print. Its layout, letter groups, single characters and strokes "
        "are compared automatically, and the scores are fused and calibrated to a likelihood ratio."
    ),
    "signature": (
        "Each signature is parted from the paper and print. A neural network's description of the questioned one is "
        "compared with those of the references, and the distances are calibrated to likelihood ratios."
    ),
}
POPULATIONS = {
    "latin": "Writers of English in research collections, chiefly IAM and CSAFE.",
    "arabic": "Writers of Arabic in research collections, chiefly ICFHR 2012, KHATT and AHAWP.",
    "signature": "The signers and forgers of the research collections that the model card lists.",
}
FALSE_PAIRS = {"text": "Different writers", "signature": "Forgeries"}
LIMITS = {
    "text": "It assumes that both samples were written naturally. Disguise and imitation were not considered.",
    "signature": "It does not consider a signer who disguises their own signature, nor pen pressure or stroke order.",
}


def _population(report: CaseReport, family: Family) -> str:
    if report.calibration and family.name in report.calibration.families:
        return "The writers on whom this site calibrated the model, for the amounts of writing that its list covered."
    shipped = POPULATIONS.get(family.name, "The writers of the research collections that the model card lists.")
    return f"{shipped} They were not chosen for this case, and people who were schooled together look more alike."


def _limits_of(calibration: Calibration, family: Family) -> str:
    at_anchors = zip(family.conditions, calibration.lower_bound, calibration.upper_bound, strict=True)
    return ", ".join(f"{lower:+.2f} to {upper:+.2f} for {condition}" for condition, lower, upper in at_anchors)


def _bound(report: CaseReport, family: Family) -> str:
    # A family's last calibration gives the first ratio, and the one before it a signature's second.
    calibrations = reversed(family.calibrations(report.calibration))
    bounds = [
        f"{stated.name or 'With all sources'}: {_limits_of(calibration, family)}."
        for stated, calibration in zip(ratios_of(report.result), calibrations, strict=False)
    ]
    return (
        "The log10 LR is held within what the calibration data support (ELUB), interpolated between kinds of sample. "
        f"This one is nearest to {report.result.condition}. {' '.join(bounds)}"
    )


def _error_rates(result: Result) -> str:
    rates = error_rates(result.condition)
    of_cheque = " They are for one signature, and not for a mandate." if isinstance(result, ChequeResult) else ""
    return (
        f"{FALSE_PAIRS[result.kind]} given a green light: {rates['wrong_green']:.1%} of "
        f"{rates['different_pairs']:,.0f} pairs. The same writer given a red light: {rates['wrong_red']:.1%} of "
        f"{rates['same_pairs']:,.0f} pairs. Equal error rate {rates['eer']:.1%}; Cllr {rates['cllr']:.3f} (0 is "
        "perfect, 1 says nothing). These are for this kind of sample in research collections, with the shipped "
        f"calibration and lights from a ratio of 10. The rates among this site's people may be higher.{of_cheque}"
    )


def basis(report: CaseReport) -> Iterator[Flowable]:
    result = report.result
    calibration = "this site's" if report.calibration else "the shipped"
    rows = {"Method": METHODS[result.kind], "Model": f"Version {result.model}, with {calibration} calibration."}
    family = next((each for each in SYSTEMS[result.kind].families() if result.condition in each.conditions), None)
    if result.model != model_version():
        rows["Validation"] = (
            f"This opinion came from an earlier model. The model card of {result.model} gives its reference "
            "population, bounds and error rates."
        )
    elif family:
        rows["Reference population"] = _population(report, family)
        if result.ratio:
            rows |= {"Bound": _bound(report, family), "Error rates": _error_rates(result)}
    rows["Limits"] = (
        "The ratio weighs the writing alone. It is not the probability that either proposition is true, and it "
        f"identifies nobody. {LIMITS[result.kind]} The method has not been validated for twins, children, years "
        "between the samples, or scripts other than those in the model card. The known items are taken to be "
        "authentic. If that or the propositions change, the findings must be evaluated again."
    )
    yield from heading("6  Basis and limits")
    yield table(list(rows.items()), (1, 5), header=False)
