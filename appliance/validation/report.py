"""The report of a validation."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, PageBreak
from scipy.special import ndtri

from appliance.reports.drawings import Axis, plot
from appliance.reports.layout import WIDTH, alert, caption, document, heading, moment, paragraph, table, title
from appliance.validation.figures import RESAMPLES, Trials, cross_entropy, error_curve, figures, intervals
from appliance.validation.lists import Measurement, Validation
from models.evidence.opinion import SCALE, opinion_of
from models.manifest import model_version
from models.validation.metrics import cllr, eer, pav

NAMES = {
    "cllr": "Cllr",
    "cllr_min": "Cllr_min",
    "eer": "Equal error rate (EER)",
    "wrong_green": "Different writers given a green light",
    "wrong_red": "The same writer given a red light",
    "misleading_different": "Misleading evidence: different writers, LR above 1",
    "misleading_same": "Misleading evidence: the same writer, LR below 1",
    "amber_different": "Different writers given amber",
    "amber_same": "The same writer given amber",
}
READINGS = {
    "Tippett plot": "The further apart the curves, the stronger the evidence. Misleading evidence is what the "
    "same-writer curve loses left of 0, and what the other keeps right of it.",
    "Detection error trade-off (DET)": "How the two kinds of error trade against each other as the threshold moves. "
    "Nearer the lower left corner is better.",
    "Empirical cross-entropy (ECE)": "The uncertainty left at each prior. The ratios help wherever their curve lies "
    "under that of saying nothing. The gap to perfect calibration is what 'samehand calibrate' might recover.",
}
FEW_WRITERS = 20
REFUSALS_SHOWN = 20
PLOT_SIZE = 0.56 * WIDTH, 72 * mm
DET_TICKS = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6)


class FigureRow(NamedTuple):
    """One figure, as it is printed."""

    name: str
    value: str
    interval: str


def figure_rows(trials: Trials) -> list[FigureRow]:
    bounds = intervals(trials)
    rows = []
    for name, value in figures(trials.log10_lr, trials.same, trials.light).items():
        form = ".3f" if name.startswith("cllr") else ".2%"
        rows.append(FigureRow(NAMES[name], f"{value:{form}}", " to ".join(f"{end:{form}}" for end in bounds[name])))
    return rows


def validation_report(validation: Validation, tables: Sequence[Sequence[FigureRow]], issued: datetime) -> bytes:
    """Return the PDF. `tables` has the `figure_rows` of each of the validation's measurements."""
    site_calibrated = validation.policy.calibration is not None
    drawn = f", and {validation.drawn:,} more drawn between its signers" if validation.drawn else ""
    facts = [
        ("List", f"{validation.name}, with {validation.listed:,} pairs{drawn}"),
        ("SHA-256", validation.sha256),
        ("Refused", f"{validation.refusals.total():,} of the list's pairs, each counted as a ratio of 1"),
        ("Withheld", f"{validation.withheld:,} of the list's pairs, each counted as amber and as a ratio of 1"),
        ("Model", f"{model_version()}, with {'this site’s' if site_calibrated else 'the shipped'} calibration"),
        (
            "Lights",
            f"From a log10 LR of ±{validation.policy.light_threshold:g}, unless a finding acts on the light",
        ),
    ]
    story = [title("Validation report"), table(facts, (1, 6), header=False), *map(alert, validation.unmeasured)]
    if site_calibrated:
        story.append(alert("If the site's calibration was fitted on these writers, the figures are too good."))
    for number, (measurement, rows) in enumerate(zip(validation.measurements, tables, strict=True)):
        story += [PageBreak()] if number else []
        story += _measurement(measurement, rows)
    if validation.refusals:
        refused = [(str(count), why) for why, count in validation.refusals.most_common(REFUSALS_SHOWN)]
        story += [*heading("The most frequent refusals"), table([("Pairs", "Reason"), *refused], (1, 9))]
    footer = f"samehand {version('samehand')} · model {model_version()} · {moment(issued)}"
    return document(story, "Validation report", footer, validation.synthetic)


def _measurement(measurement: Measurement, rows: Sequence[FigureRow]) -> Iterator[Flowable]:
    trials = measurement.trials
    if measurement.name:
        yield title(measurement.name)
        yield caption("The ratios below are those against this alternative. The lights follow both ratios.")
    facts = [
        ("Propositions", "\n".join(measurement.propositions)),
        ("Pairs", f"{trials.same.sum():,} by the same writer and {(~trials.same).sum():,} by different writers"),
        ("Writers", f"{trials.writer_count:,}, as far as the list tells them apart"),
    ]
    yield table(facts, (1, 6), header=False)
    if trials.writer_count < FEW_WRITERS:
        yield alert(f"With fewer than {FEW_WRITERS} writers, even the intervals below are unreliable.")
    yield from heading("Figures")
    yield table([("Figure", "Value", "95% interval"), *rows], (5, 1.5, 2.5))
    yield caption(
        "Cllr is the cost of the ratios: 0 is perfect and 1 says nothing. Cllr_min is what perfect calibration "
        f"would leave. Intervals come from {RESAMPLES} bootstrap draws of writers. Where no error was seen, the "
        "upper end is the rate at which this many writers would still show none one time in twenty."
    )
    yield from _tallies(measurement)
    yield from _plots(trials)


def _tallies(measurement: Measurement) -> Iterator[Flowable]:
    ratios, same = measurement.trials.log10_lr, measurement.trials.same
    steps, conditions = np.array([opinion_of(ratio).step for ratio in ratios]), np.array(measurement.conditions)

    def counts(chosen: np.ndarray) -> tuple[str, str]:
        return f"{(chosen & same).sum():,}", f"{(chosen & ~same).sum():,}"

    yield from heading("Opinions given", 70 * mm)
    given = [(SCALE[step], *counts(steps == step)) for step in sorted(SCALE, reverse=True)]
    yield table([("Opinion", "Same writer", "Different writers"), *given], (5, 1.5, 2.5))
    yield from heading("By kind of sample")
    kinds = [("Kind", "Same writer", "Different writers", "Cllr", "EER")]
    for condition in sorted(set(measurement.conditions) - {""}):
        chosen = conditions == condition
        part = ratios[chosen], same[chosen]
        scores = (f"{cllr(*part):.3f}", f"{eer(*part):.2%}") if len(set(same[chosen])) == 2 else ("–", "–")
        kinds.append((condition, *counts(chosen), *scores))
    yield table(kinds, (2, 1.5, 2, 1, 1))


def _plots(trials: Trials) -> Iterator[Flowable]:
    ratios, same = trials.log10_lr, trials.same
    steps, one, two = error_curve(ratios, same)
    reach = int(np.abs(ratios).max()) + 1
    stairs = np.append(steps, np.inf).repeat(2)[1:-1]
    tippett = plot(
        Axis("log10 LR", {tick: f"{tick}" for tick in range(-reach, reach + 1)}),
        Axis("Pairs above this ratio", {tick / 5: f"{tick / 5:.0%}" for tick in range(6)}),
        {"The same writer": (stairs, one.repeat(2)), "Different writers": (stairs, two.repeat(2))},
        *PLOT_SIZE,
    )
    deviates = {float(ndtri(rate)): f"{100 * rate:g}" for rate in DET_TICKS}
    diagonal = np.array([min(deviates), max(deviates)])
    det = plot(
        Axis("Different writers accepted, %", deviates),
        Axis("The same writer rejected, %", deviates),
        {"At each threshold": (ndtri(two), ndtri(1 - one)), "Equal errors": (diagonal, diagonal)},
        *PLOT_SIZE,
    )
    priors = np.linspace(-3, 3, 61)
    systems = {"The ratios as given": ratios, "Perfectly calibrated": pav(ratios, same), "Saying nothing": 0 * ratios}
    entropies = {name: (priors, cross_entropy(values, same, priors)) for name, values in systems.items()}
    top = max(entropy.max() for _, entropy in entropies.values())
    ece = plot(
        Axis("log10 prior odds", {tick: f"{tick}" for tick in range(-3, 4)}),
        Axis("Bits", {tick: f"{tick:.2f}" for tick in np.linspace(0, top, 5)}),
        entropies,
        *PLOT_SIZE,
    )
    for (name, reading), drawing in zip(READINGS.items(), (tippett, det, ece), strict=True):
        yield from heading(name, PLOT_SIZE[1] + 10 * mm)
        yield table([[drawing, paragraph(reading)]], (6, 4), header=False, ruled=False)
