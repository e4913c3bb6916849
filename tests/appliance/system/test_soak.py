"""The short form of tests.benchmarks.soak."""

import itertools

from tests.benchmarks.soak import SETS, soaking


def test_no_fault_loses_a_case_or_leaves_a_wrong_light(tmp_path, monkeypatch):
    plan = [*itertools.product((None, "jam", "unplug", "kill"), (False, True)), ("hang", True)]
    with soaking(tmp_path, monkeypatch, hang_seconds=10) as soak:
        for number, (trouble, buttons) in enumerate(plan):
            soak.case(SETS[number % 3], 1 + number // 2 % 2, trouble, buttons)
        assert soak.check_store() > len(soak.acknowledged) == len(plan)
