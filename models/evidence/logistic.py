"""Weighted logistic regression with a Gaussian prior."""

import numpy as np
from numpy.typing import NDArray

from models.odds import expit


def logistic_regression(
    inputs: NDArray, same: NDArray, sample_weight: NDArray, prior_mean: NDArray, l2_penalty: NDArray | float
) -> NDArray:
    """Fit the coefficients whose product with a row of `inputs` is the natural-log odds of `same`.

    The L2 penalty draws each coefficient towards its `prior_mean` rather than towards zero, so that a site with few
    pairs stays near the shipped calibration.
    """
    from scipy.optimize import minimize  # Slow to import, and a comparison does not need it.

    def cost_and_gradient(coefficients: NDArray) -> tuple[float, NDArray]:
        logits, shift = inputs @ coefficients, coefficients - prior_mean
        log_loss = sample_weight @ (np.logaddexp(0, logits) - same * logits)
        gradient = inputs.T @ (sample_weight * (expit(logits) - same)) + l2_penalty * shift
        return log_loss + np.sum(l2_penalty * shift**2) / 2, gradient

    def hessian(coefficients: NDArray) -> NDArray:
        chance = expit(inputs @ coefficients)
        return (inputs.T * (sample_weight * chance * (1 - chance))) @ inputs + np.eye(len(prior_mean)) * l2_penalty

    return minimize(cost_and_gradient, prior_mean.astype(np.float64), method="trust-exact", jac=True, hess=hessian).x
