"""Kernel ridge regression with an unpenalised part: min Σ wᵢ (yᵢ − f(xᵢ))² + α cᵀKc, for f = Kc + Pb with Pᵀc = 0.

With every row scaled by √wᵢ, and Π the projection away from the columns of P, the solution is c = MΠy, where
M = Π(ΠKΠ + αI)⁻¹Π. The residual at row i of the fit that leaves row i out is cᵢ / Mᵢᵢ.
"""

from contextlib import suppress
from functools import cached_property

import numpy as np
from scipy import linalg, optimize

_EPSILON = float(np.finfo(float).eps)


class RidgeSystem:
    """The system for a Gram matrix, which it overwrites, a basis P (n, q), targets (n, outputs) and weights > 0."""

    def __init__(self, gram: np.ndarray, basis: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
        self._root = np.sqrt(weights)[:, None]
        if (weights != 1).any():
            gram *= self._root
            gram *= self._root.T
        self._basis, self._targets = self._root * basis, self._root * targets
        self._span = linalg.orth(self._basis) if basis.size else basis
        self._scale = float(linalg.norm(gram.ravel(), check_finite=False)) or 1.0
        self._noise = 8 * _EPSILON * self._scale
        self._cross = gram @ self._span
        # Symmetry makes the transpose the same matrix, in the order in which LAPACK works in place.
        self._matrix = gram.T
        if self._span.size:
            # ΠKΠ + scale·UUᵀ for U = span. The second term is no part of M, and makes the matrix invertible.
            inner = self._span.T @ self._cross + self._scale / len(gram) * np.eye(self._span.shape[1])
            half = self._cross - self._span @ inner / 2
            left, right = np.hstack([self._span, half]), np.hstack([half, self._span])
            self._matrix = linalg.blas.dgemm(-1.0, left, right, 1.0, self._matrix, trans_b=True, overwrite_c=True)

    def is_positive(self) -> bool:
        """Whether cᵀKc ≥ 0, up to rounding, for all c with Pᵀc = 0."""
        return self._cholesky(1e-10 * self._scale) is not None

    def solve(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """c and b. Where the system is singular, they solve it in least squares."""
        factor = None if "_spectrum" in vars(self) else self._cholesky(alpha)
        # A pivot at the level of rounding stands for 0, as when a point is repeated and alpha is 0.
        if factor is not None and np.diag(factor).min() ** 2 > self._noise:
            dual = self._project(linalg.cho_solve((factor, True), self._project(self._targets), check_finite=False))
        else:
            vectors = self._spectrum[1]
            dual = vectors @ (self._inverse(np.array([alpha])) * self._rotated_targets)
        remainder = self._span @ (self._span.T @ self._targets - self._cross.T @ dual)
        return self._root * dual, np.linalg.lstsq(self._basis, remainder)[0]

    def leave_one_out(self, alphas: np.ndarray) -> np.ndarray:
        """For each penalty, the weighted mean of the squared leave-one-out residuals."""
        inverse, vectors = self._inverse(alphas), self._spectrum[1]
        diagonal = self._squared_vectors @ inverse
        # A row that the polynomial part cannot do without has no leave-one-out fit, whatever the penalty.
        usable = np.einsum("ij,ij->i", self._span, self._span) < 1 - 1e-9
        errors = np.zeros(len(alphas))
        with np.errstate(divide="ignore", invalid="ignore"):
            for target in self._rotated_targets.T:
                errors += np.square((vectors @ (inverse * target[:, None]))[usable] / diagonal[usable]).sum(axis=0)
            errors /= np.square(self._root[usable]).sum() * self._targets.shape[1]
        # At a singular system the formula does not hold.
        return np.where(np.isnan(errors) | ~inverse.all(axis=0), np.inf, errors)

    def search(self) -> tuple[np.ndarray, np.ndarray]:
        """Penalties that span the spectrum, the best of all among them, and their leave-one-out errors."""
        values = np.abs(self._spectrum[0])
        lowest = max(1e3 * self._noise, 1e-4 * values.min())
        alphas = np.geomspace(lowest, 1e3 * max(values.max(), lowest), 100)
        errors = self.leave_one_out(alphas)
        best = int(errors.argmin())
        if not (0 < best < len(alphas) - 1 and np.isfinite(errors[best - 1 : best + 2]).all()):
            return alphas, errors
        found = optimize.minimize_scalar(
            lambda t: self.leave_one_out(alphas[best] * np.exp([t]))[0],
            bounds=np.log(alphas[[best - 1, best + 1]] / alphas[best]),
            options={"xatol": 1e-3},
        )
        alpha = alphas[best] * np.exp(found.x)
        place = int(np.searchsorted(alphas, alpha))
        return np.insert(alphas, place, alpha), np.insert(errors, place, found.fun)

    def _project(self, columns: np.ndarray) -> np.ndarray:
        return columns - self._span @ (self._span.T @ columns) if self._span.size else columns

    def _cholesky(self, shift: float) -> np.ndarray | None:
        shifted = self._matrix.copy(order="F")
        shifted[np.diag_indices_from(shifted)] += shift
        with suppress(linalg.LinAlgError):
            return linalg.cho_factor(shifted, lower=True, overwrite_a=True, check_finite=False)[0]
        return None

    def _inverse(self, alphas: np.ndarray) -> np.ndarray:
        """1 / (λ + α), or 0 where the sum is lost in rounding."""
        shifted = self._spectrum[0][:, None] + alphas
        return np.divide(1, shifted, out=np.zeros_like(shifted), where=np.abs(shifted) > self._noise)

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        values, vectors = linalg.eigh(self._matrix, driver="evd", check_finite=False)
        return values, self._project(vectors)

    @cached_property
    def _squared_vectors(self) -> np.ndarray:
        return np.square(self._spectrum[1])

    @cached_property
    def _rotated_targets(self) -> np.ndarray:
        return self._spectrum[1].T @ self._project(self._targets)
