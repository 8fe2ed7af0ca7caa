"""Whether a matrix that someone already has is PD, CPD or indefinite, beyond rounding noise; and its repairs."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kalgebra.errors import DataError, ParameterError
from kalgebra.options import real_number

Array = NDArray[np.float64]
GramVerdict = Literal["pd", "cpd", "indefinite", "asymmetric"]

# Computing a kernel's value costs digits. The first four fifths of those that the type holds are trusted.
_TRUSTED_SHARE = 0.8
_HEADLINES = {
    "pd": "is PD (positive semidefinite) up to rounding",
    "cpd": "is CPD up to rounding, and not PD",
    "indefinite": "is indefinite: neither PD nor CPD",
    "asymmetric": "is not symmetric, so neither PD nor CPD",
}


@dataclass(frozen=True, eq=False)
class GramReport:
    """What `check_gram` found. It speaks of this one matrix, and proves nothing about a kernel."""

    verdict: GramVerdict
    tolerance: float
    """An eigenvalue above −tolerance is put down to rounding."""
    eigenvalues: Array = field(repr=False)
    """Those of (K + Kᵀ)/2, in ascending order."""
    min_centred_eigenvalue: float
    """The least cᵀKc over unit vectors c that sum to 0."""
    asymmetry: float
    """The largest |Kᵢⱼ − Kⱼᵢ|."""
    matrix: Array = field(repr=False)
    """(K + Kᵀ)/2."""

    @property
    def is_pd(self) -> bool:
        return self.verdict == "pd"

    @property
    def is_cpd(self) -> bool:
        return self.verdict in ("pd", "cpd")

    @property
    def min_eigenvalue(self) -> float:
        return float(self.eigenvalues[0])

    @property
    def negative_share(self) -> float:
        """Σ|λ| over the eigenvalues below −tolerance, as a share of Σ|λ| over all."""
        negative = self.eigenvalues[self.eigenvalues < -self.tolerance]
        return float(-negative.sum() / np.abs(self.eigenvalues).sum()) if len(negative) else 0.0

    @property
    def coefficients(self) -> Array | None:
        """A unit vector c with cᵀKc < −tolerance, which sums to 0 if the matrix is indefinite."""
        if self.verdict not in ("cpd", "indefinite"):
            return None
        return lowest_direction(self.matrix, centred=self.verdict == "indefinite")[1]

    def repair(self, method: Literal["clip", "flip", "shift"] = "clip") -> Array:
        """A PD matrix with the same eigenvectors, each eigenvalue λ replaced by

        - "clip": max(λ, 0), which gives the nearest PD matrix in Frobenius norm;
        - "flip": |λ|, which keeps the information in the negative directions;
        - "shift": λ − min(λ_min, 0), which changes only the diagonal.
        """
        if method == "shift":
            return self.matrix - min(self.min_eigenvalue, 0.0) * np.eye(len(self.matrix))
        if method not in ("clip", "flip"):
            raise ParameterError(f'Unknown repair {method!r}. Choose "clip", "flip" or "shift".')
        values, vectors = np.linalg.eigh(self.matrix)
        # Rebuilding as a product FFᵀ leaves rounding relative to the result, even where little of K remains.
        factor = vectors * np.sqrt(np.abs(values) if method == "flip" else np.maximum(values, 0))
        return factor @ factor.T

    def __bool__(self) -> bool:
        raise TypeError("A GramReport is neither true nor false. Read .is_pd, .is_cpd or .verdict.")

    def __str__(self) -> str:
        n = len(self.matrix)
        rows = [
            ("smallest eigenvalue", self.min_eigenvalue),
            ("on sums to 0", self.min_centred_eigenvalue),
            ("largest eigenvalue", self.eigenvalues[-1]),
            ("rounding noise", self.tolerance),
        ]
        if self.verdict == "asymmetric":
            rows = [("largest |Kᵢⱼ − Kⱼᵢ|", self.asymmetry), rows[-1]]
        lines = [f"  {name:<21}{value: .3g}" for name, value in rows]
        return "\n".join([f"This {n} × {n} matrix {_HEADLINES[self.verdict]}.", *lines])


def check_gram(K: ArrayLike, *, tol: float | None = None) -> GramReport:
    """Tell whether cᵀKc ≥ 0 for all c (PD), for all c that sum to 0 (CPD), or neither.

    Errors of relative size δ in the entries move no eigenvalue by more than δ‖K‖_F, so eigenvalues above
    −`tol`·‖K‖_F count as rounding. The default `tol` follows the precision of the entries: 3e-13 for double
    precision and 3e-6 for single, also when single-precision numbers are stored as doubles.
    """
    matrix, epsilon = _read(K)
    if tol is None:
        tol = epsilon**_TRUSTED_SHARE
    tol = real_number("tol, the relative error of the entries,", tol, 0, 1, closed="left")
    # A power of two rescales exactly, and keeps the squares in the norms from overflowing or vanishing.
    unit = math.ldexp(1.0, math.frexp(np.abs(matrix).max())[1] - 1)
    scaled = matrix / unit
    symmetric = (scaled + scaled.T) / 2
    noise = tol * float(np.linalg.norm(scaled)) + len(matrix) * (math.ulp(0.0) / unit)
    eigenvalues = np.linalg.eigvalsh(symmetric)
    centred = float(np.linalg.eigvalsh(on_zero_sums(symmetric))[0]) if len(matrix) > 1 else 0.0
    verdict: GramVerdict
    if np.linalg.norm(scaled - symmetric) > noise:
        verdict = "asymmetric"
    elif eigenvalues[0] >= -noise:
        verdict = "pd"
    else:
        verdict = "cpd" if centred >= -noise else "indefinite"
    asymmetry = float(np.abs(scaled - scaled.T).max())
    return GramReport(verdict, noise * unit, eigenvalues * unit, centred * unit, asymmetry * unit, symmetric * unit)


def lowest_direction(matrix: Array, *, centred: bool) -> tuple[float, Array]:
    """The least cᵀKc of a symmetric K, and its c, over unit vectors; over those that sum to 0 if `centred`."""
    values, vectors = np.linalg.eigh(on_zero_sums(matrix) if centred else matrix)
    direction = _reflect(np.vstack([[0.0], vectors[:, :1]]))[:, 0] if centred else vectors[:, 0]
    leading = direction[np.abs(direction) > 1e-8][0]
    return float(values[0]), direction * np.sign(leading)


def on_zero_sums(matrix: Array) -> Array:
    """The quadratic form in an orthonormal basis of the vectors that sum to 0."""
    return _reflect(_reflect(matrix).T)[1:, 1:]


def _reflect(columns: Array) -> Array:
    """Apply the Householder reflection that exchanges the first axis with the line through (1, …, 1)."""
    normal = np.ones(len(columns))
    normal[0] += math.sqrt(len(columns))
    return columns - np.outer(normal, normal @ columns * (2 / (normal @ normal)))


def _read(K: ArrayLike) -> tuple[Array, float]:
    """The matrix in double precision, and the machine epsilon that its entries were computed with."""
    try:
        given = np.asarray(K.toarray() if hasattr(K, "toarray") else K)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"its entries are of type {given.dtype}")
        matrix = given.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        advice = " To test a kernel, use check(k) or check_gram(k(X))." if callable(K) else ""
        raise DataError(f"A Gram matrix is a square array of real numbers: {error}.{advice}") from error
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise DataError(f"A Gram matrix is square and not empty; got shape {matrix.shape}. Pass k(X), not X.")
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise DataError(f"The matrix holds {matrix[row, column]} at [{row}, {column}]. Its entries must be finite.")
    if given.dtype in (np.float16, np.float32):
        return matrix, float(np.finfo(given.dtype).eps)
    return matrix, float(np.finfo(np.float32 if _was_single(matrix) else np.float64).eps)


def _was_single(matrix: Array) -> bool:
    """Whether doubles hold rounded singles: all fit 24 bits, and several fractions need nearly all of them."""
    bits = np.frexp(matrix)[0] * 2**24
    if (bits % 1).any():
        return False
    return len(np.unique(matrix[(bits % 16 != 0) & (matrix % 1 != 0)])) >= 3
