import json
from dataclasses import replace

import pytest

from appliance.answers import (
    all_log10_lrs_in_words,
    log10_lr_in_words,
    opinion_in_words,
    propositions_of,
    ratios_of,
    result_from_json,
    result_to_json,
    result_to_stored_json,
)
from appliance.cli.printing import print_result
from models.evidence.notes import COPY, PLAIN
from models.evidence.opinion import STRANGER_PROPOSITION
from tests.appliance.signatures import result_of


@pytest.mark.parametrize(
    ("log10_lr", "interval", "note", "light", "words"),
    [
        (3.1, [3.1, 3.1], None, "green", "at least +3.10"),
        (-1.77, [-1.77, -1.77], None, "red", "at most -1.77"),
        (1.2, [0.9, 1.6], None, "green", "+1.20"),
        (0.9, [0.9, 0.9], PLAIN, "green", "+0.90"),
        (0.0, [0.0, 0.0], COPY, "amber", "+0.00"),
    ],
)
def test_an_answer_of_release_0_2_keeps_its_ratio_and_its_light(log10_lr, interval, note, light, words):
    stored = {"log10_lr": log10_lr, "interval": interval, "sources": {"signature": log10_lr}, "light": light}
    about = {"model": "0123456789ab", "kind": "signature", "condition": "signature-single", "synthetic": False}
    result = result_from_json(stored | about | {"notes": [vars(note)] if note else []})
    assert (result.log10_lr, result.light, log10_lr_in_words(result.ratio)) == (log10_lr, light, words)
    assert (len(ratios_of(result)), len(propositions_of(result)), result.log10_lr_stranger) == (1, 2, None)
    assert all_log10_lrs_in_words(result.ratio) == words


@pytest.mark.parametrize("bounded", [False, True])
def test_both_ratios_come_back_from_the_store(bounded):
    result = result_of(1.25, -2.5, (PLAIN,), stranger_bounded=bounded)
    stored = json.loads(json.dumps(result_to_stored_json(result)))
    assert result_from_json(stored) == result
    assert (stored["log10_lr"], stored["log10_lr_stranger"]) == (1.25, -2.5)
    assert (stored["opinion"]["step"], stored["stranger"]["opinion"]["step"]) == (2, -3)
    assert (stored["stranger"]["bounded"], stored["stranger"]["proposition"]) == (bounded, STRANGER_PROPOSITION)


def test_withholding_leaves_neither_ratio():
    given = result_to_json(replace(result_of(2, 3, (COPY,)), ratio=None))
    assert [given[name] for name in ("log10_lr", "log10_lr_stranger", "stranger")] == [None] * 3


def test_the_opinion_is_that_of_the_lower_ratio_and_each_is_stated_with_its_proposition(capsys):
    result = result_of(1.25, -2.5, stranger_bounded=True)
    assert opinion_in_words(result_of(-1.25, 2.5).ratio) == "Moderate support for different writers"
    assert all_log10_lrs_in_words(result.ratio) == "+1.25 against a forger and at most -2.50 against a stranger"
    print_result(result)
    headline, forger, stranger, *rest = capsys.readouterr().out.splitlines()
    assert headline == "Moderately strong support for different writers (red light)"
    assert forger.startswith("Against a practised forger") and forger.endswith("+1.25, interval +1.00 to +1.50")
    assert stranger.startswith("Against a stranger") and stranger.endswith("log10 LR at most -2.50")
    assert (
        "The writing is at least 310 times as probable if proposition 3 is true as it is if proposition 1 is." in rest
    )
    assert f"  3. {STRANGER_PROPOSITION}" in rest
