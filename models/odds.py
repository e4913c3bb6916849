"""From log odds to a chance. SciPy has this too, but importing it would add a sixth to a cold start."""

import numpy as np
from numpy.typing import NDArray


def expit(logits: NDArray) -> NDArray:
    return np.exp(-np.logaddexp(0, -logits))
