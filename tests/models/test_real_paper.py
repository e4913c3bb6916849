"""Whole sheets as they cross a counter, from the corpus and from the list of faults beside it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.benchmarks.sheets import found_share, outcomes, refusals

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize(("name", "least"), [("field-filled-cheques", 0.96), ("field-letters", 0.89)])
def test_the_first_signature_found_is_the_labelled_one(name, least):
    """On letters this guards what has been reached, which is short of the target in the model card."""
    assert found_share(outcomes(name)) >= least


def test_text_in_a_script_that_was_not_validated_is_refused():
    assert set(refusals("field-scripts")) == {"ThirdScript"}


def test_phone_photographs_of_handwriting_are_read():
    assert set(refusals("field-photos")) == {"TextProfile"}


def test_inputs_that_have_misled_it_light_no_wrong_lamp(corpus, tmp_path):
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    judged = subprocess.run(
        [sys.executable, corpus.parent / "yardstick/faults.py", corpus.parent / "faults/cases.csv"],
        env=os.environ | {"PATH": search_path, "SAMEHAND_DATA": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    held, cases, wrong = map(int, re.findall(r"\d+", judged.stdout.splitlines()[-1]))
    assert wrong == 0, judged.stdout
    assert held >= 0.95 * cases, judged.stdout
