import pytest

from appliance.answers import log10_lr_in_words, result_from_json
from models.evidence.notes import COPY, PLAIN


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
