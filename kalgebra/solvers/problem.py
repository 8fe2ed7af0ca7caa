"""The one quadratic programme under every support vector machine, and its three formulations.

    minimise   ½ cᵀKc − tᵀc + ε‖c‖₁
    subject to lower ≤ c ≤ upper, and Σc keeps its starting value

c holds the signed coefficients of the expansion f(x) = Σ cᵢ K(xᵢ, x) + b. Since Σc is fixed, the problem is convex for
every conditionally positive definite kernel.

The *residuals* are t − Kc. Raising cᵢ lowers the objective at the rate *risingᵢ* (its residual ∓ ε), and lowering cⱼ
raises it at the rate *fallingⱼ*. A move that a bound forbids has the rate −∞ or +∞. The *gap* is max rising − min
falling, and c is optimal when the gap is at most 0.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Problem:
    targets: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    start: np.ndarray
    epsilon: float = 0.0


@dataclass(frozen=True, eq=False)
class Solution:
    """`objective` is the dual objective, which an SVM maximises. `failure` says why the gap is not within tolerance."""

    coefficients: np.ndarray
    intercept: float
    objective: float
    iterations: int
    failure: str | None = None


def classification(signs: np.ndarray, penalties: np.ndarray) -> Problem:
    """The soft margin: cᵢ = yᵢαᵢ with 0 ≤ αᵢ ≤ Cᵢ, and Σc = 0."""
    bounds = signs * penalties
    return Problem(signs, np.minimum(bounds, 0.0), np.maximum(bounds, 0.0), np.zeros(len(signs)))


def regression(targets: np.ndarray, penalties: np.ndarray, epsilon: float) -> Problem:
    """The ε-insensitive loss: cᵢ = αᵢ − αᵢ* with |cᵢ| ≤ Cᵢ, and Σc = 0."""
    return Problem(targets, -penalties, penalties, np.zeros(len(targets)), epsilon)


def one_class(weights: np.ndarray, nu: float) -> Problem:
    """The support of a distribution: 0 ≤ cᵢ ≤ wᵢ, and Σc = ν Σw."""
    totals = np.cumsum(weights)
    start = np.where(totals <= nu * totals[-1], weights, np.clip(nu * totals[-1] - (totals - weights), 0, weights))
    return Problem(np.zeros(len(weights)), np.zeros(len(weights)), weights, start)
