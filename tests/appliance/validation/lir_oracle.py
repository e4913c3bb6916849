"""Prints what the NFI's `lir` makes of seeded lists. It needs Python 3.12, so its answers are kept in lir.json.

python3.12 -m venv /tmp/lir && /tmp/lir/bin/pip install lir==1.3.1
/tmp/lir/bin/python tests/appliance/validation/lir_oracle.py > tests/appliance/validation/lir.json
"""

import json

import numpy as np

PRIORS = np.array([-2.0, -0.5, 0.0, 1.0])


def lists():
    random = np.random.RandomState(0)
    same = np.arange(600) < 90
    fair = random.normal(np.where(same, 1.2, -1.2), 1.0)
    yield "fair", fair, same
    yield "overconfident", 3 * fair + 1, same
    yield "tied and bounded", fair.round().clip(-2, 2), same
    yield "separated", np.where(same, 1, -1) * (0.1 + np.abs(fair)), same


if __name__ == "__main__":
    from lir.data.models import LLRData
    from lir.metrics import cllr, cllr_min
    from lir.plotting.expected_calibration_error import calculate_ece

    answers = {}
    for name, log10_lr, same in lists():
        data = LLRData(features=log10_lr, labels=same.astype(int))
        ece = calculate_ece(10**log10_lr, same.astype(int), 1 / (1 + 10**-PRIORS))
        answers[name] = {"cllr": cllr(data), "cllr_min": cllr_min(data), "ece": ece.tolist()}
    print(json.dumps(answers, indent=1))
