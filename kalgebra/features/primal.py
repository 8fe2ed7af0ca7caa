"""A kernel expansion Σ cᵢK(xᵢ, x) + b in the primal: w·φ(x) + b, with w = Q Σ cᵢφ(xᵢ)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from kalgebra.errors import FeatureMapError
from kalgebra.features.derive import InfiniteRank, finite_map, fixed
from kalgebra.features.explicit import ExplicitMap, Indefinite
from kalgebra.kernels.kernel import Kernel
from kalgebra.numeric.threads import split

_BLOCK_VALUES = 10_000_000


@dataclass(frozen=True, eq=False)
class Primal:
    """f(x) = weights·φ(x) + intercept, where φ is `features`. With several outputs, `weights` has a row for each."""

    features: ExplicitMap
    weights: np.ndarray
    intercept: Any

    def __call__(self, X: Any) -> np.ndarray:
        return self.features(X) @ self.weights.T + self.intercept

    @cached_property
    def formula(self) -> sp.Expr | list[sp.Expr]:
        """f as a SymPy expression in x with float coefficients, or a list of them for several outputs."""
        rows = np.atleast_2d(self.weights)
        formulas = [
            self._formula(row, b) for row, b in zip(rows, np.broadcast_to(self.intercept, len(rows)), strict=True)
        ]
        return formulas if self.weights.ndim == 2 else formulas[0]

    def _formula(self, weights: np.ndarray, intercept: float) -> sp.Expr:
        terms = [sp.Float(intercept)]
        for weight, feature in zip(weights, self.features.features, strict=True):
            for term in sp.Add.make_args(sp.expand_mul(feature, deep=False)):
                scale, function = term.as_independent(*term.free_symbols, as_Add=False)
                terms.append(sp.Float(weight * float(scale)) * function)
        return sp.Add(*terms)

    def _repr_latex_(self) -> str:
        formulas = self.formula if isinstance(self.formula, list) else [self.formula]
        return r"$\displaystyle f(x) = " + r",\quad ".join(sp.latex(formula.evalf(4)) for formula in formulas) + "$"


def primal(kernel: Kernel, points: np.ndarray, coefficients: np.ndarray, intercept: Any = 0.0) -> Primal:
    """The primal form of Σ cᵢK(xᵢ, x) + b, for a PD or CPD kernel of finite rank.

    `points` come from `kernel.points`, and `coefficients` has an entry for each, or a row with one for each output.
    """
    kernel = fixed(kernel, points.shape[1])
    try:
        try:
            phi = finite_map(kernel)
        except Indefinite:
            phi = finite_map(kernel, conditional=True)
    except InfiniteRank as error:
        raise FeatureMapError(
            f"{error} So the model has no finite vector of weights. Train a linear model on KernelFeatures(k) instead."
        ) from None
    signs = phi.signs
    weights = np.zeros((*np.shape(coefficients)[1:], phi.dim))
    for rows in split(len(points), max(1, _BLOCK_VALUES // max(phi.dim, 1))):
        weights += np.transpose(coefficients[rows]) @ phi.transform(points[rows])
    return Primal(phi, weights * signs, intercept)
