"""Whole sheets as they cross a counter: a fixed part of those that tests.benchmarks.sheets and the faults measure."""

import csv
import os
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from models.training.corpus import read_table
from tests.benchmarks.sheets import outcome, refusals, sheets_of

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize(("name", "every", "most_missed"), [("field-filled-cheques", 4, 1), ("field-letters", 5, 3)])
def test_the_first_signature_found_is_the_labelled_one(name, every, most_missed):
    outcomes = [outcome(sheet) for sheet in sheets_of(name)[::every] if sheet.row["x"]]
    assert len(outcomes) - outcomes.count("found") <= most_missed < len(outcomes) / 6


def test_text_in_a_script_that_was_not_validated_is_refused():
    assert set(refusals("field-scripts", every=2)) == {"ThirdScript"}


def test_phone_photographs_of_handwriting_are_read():
    assert set(refusals("field-photos", every=4)) == {"TextProfile"}


def one_fault_of_each_kind(faults, path):
    cases = {(case["kind"], case["signature"]): case for case in reversed(read_table(faults / "cases.csv"))}
    for case, column in product(cases.values(), ("questioned", "known", "clean")):
        case[column] = ";".join(str(faults / name) for name in case[column].split(";") if name)
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, list(case))
        table.writeheader()
        table.writerows(cases.values())
    return path


def test_inputs_that_have_misled_it_light_no_wrong_lamp(corpus, tmp_path):
    listed = one_fault_of_each_kind(corpus.parent / "faults", tmp_path / "cases.csv")
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    judged = subprocess.run(
        [sys.executable, corpus.parent / "yardstick/faults.py", listed],
        env=os.environ | {"PATH": search_path, "SAMEHAND_DATA": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    held, cases, wrong = map(int, re.findall(r"\d+", judged.stdout.splitlines()[-1]))
    assert wrong == 0, judged.stdout
    assert held >= 0.95 * cases, judged.stdout
