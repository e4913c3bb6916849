"""An answer as the commands print it for a person to read."""

from appliance.answers import StatedRatio, log10_lr_in_words, opinion_in_words, propositions_of, ratios_of
from models.evidence.result import Result


def _print_figures(stated: StatedRatio) -> None:
    ratio = stated.ratio
    interval = ", interval {:+.2f} to {:+.2f}".format(*ratio.interval) if ratio.has_interval else ""
    name = f"{stated.name}: {ratio.opinion.text.lower()}, " if stated.name else ""
    print(f"{name}log10 LR {log10_lr_in_words(ratio)}{interval}")


def print_result(result: Result) -> None:
    """Print the opinion and the light, then each ratio with its propositions, and then the notes."""
    print(f"{opinion_in_words(result.ratio)} ({result.light} light)")
    if result.ratio:
        for stated in ratios_of(result):
            _print_figures(stated)
        print("", *(stated.sentence for stated in ratios_of(result)), sep="\n")
        for number, proposition in enumerate(propositions_of(result), 1):
            print(f"  {number}. {proposition}")
        print("\nSources: " + ", ".join(f"{name} {share:+.2f}" for name, share in result.ratio.shares.items()))
    else:
        print(f"log10 LR {log10_lr_in_words(None)}")
    print(f"Model: {result.model}")
    if result.synthetic:
        print("Note: A sample is a synthetic specimen, not a person's writing.")
    for note in result.notes:
        print(f"Note: {note.text}")
