"""Gram matrices, kernel sums and log-sums of a formula, on threads, by whichever of NumPy and the interpreter suits."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np
import sympy as sp

from kalgebra.errors import DataError, KernelOverflowError
from kalgebra.numeric.layout import ROWS
from kalgebra.numeric.patterns import is_symmetric
from kalgebra.numeric.points import Points
from kalgebra.numeric.reference import Reference, lambdify, new_gram
from kalgebra.numeric.steps import BOTH, CONTRACTIONS, Lowered
from kalgebra.numeric.threads import run_tasks, split, thread_count
from kalgebra.symbolic.domains import Domain, Sphere
from kalgebra.symbolic.nodes import Total, diagonal, min_dimension, x
from kalgebra.symbolic.requirements import requirements

# Work is counted in pairs of points times `_cost`; a unit takes about 0.05 ns compiled, and twenty times that in NumPy.
_WORTH_LOADING_NUMBA = 3e8
_WORTH_PACKING = 1e5
_LEAST_TASK, _MOST_TASK = 4e6, 1e9  # A thread must repay its start, and Ctrl-C must wait little.
_ROWS_PER_TASK = 40 * ROWS


class Evaluator:
    """A formula with values for its parameters, on (n, dim) arrays of points that are known to lie in its domain.

    Wherever an array is taken, the result of `prepare` can stand for it.
    """

    def __init__(
        self, expr: sp.Expr, values: Mapping[sp.Symbol, float], domain: Domain, n_jobs: int | None = None
    ) -> None:
        if n_jobs is not None:
            thread_count(n_jobs)
        self.reference, self.n_jobs = lambdify(expr, values, domain), n_jobs

    def with_values(self, values: Mapping[sp.Symbol, float]) -> Evaluator:
        """The same formula with other values for some parameters."""
        return Evaluator(self.reference.expr, {**self.reference.values, **values}, self.reference.domain, self.n_jobs)

    def prepare(self, X: np.ndarray | Points) -> Points:
        """X, ready for repeated calls. The array is not copied, and must not change."""
        if isinstance(X, Points):
            return X if X.reference is self.reference else Points(self.reference, X.data)
        least = _min_dimension(self.reference.expr)
        if X.ndim != 2 or X.shape[1] < least:
            raise DataError(f"The points have shape {X.shape}, but the formula needs rows of {least} or more columns.")
        return Points(self.reference, X)

    def diag(self, X: np.ndarray | Points) -> np.ndarray:
        """k(xᵢ, xᵢ). Where the formula simplifies on its diagonal, as a normalised kernel does to 1, it is exact."""
        data, simplified = self.prepare(X).data, _diagonal(self.reference)
        if simplified is None:
            return self.reference.paired(data, data)
        exact = simplified.paired(data, data, checked=False)
        finite = np.isfinite(exact)
        if finite.all() and not _requirements(self.reference.expr):
            return exact
        # Simplifying may have hidden an undefined value, as in ⟨x, x⟩ / ‖x‖² at 0.
        return np.where(finite, exact, self.reference.paired(data, data))

    def gram(self, X: np.ndarray | Points, Y: np.ndarray | Points | None = None) -> np.ndarray:
        """The matrix k(xᵢ, yⱼ). Without Y, a symmetric formula gives an exactly symmetric matrix, with `diag` on it."""
        gram = new_gram(len(X), len(X if Y is None else Y))
        job = _Job(self, X, X if Y is None else Y)
        half = Y is None and _is_symmetric(self.reference.continued)

        def by_interpreter(rows: slice) -> bool:
            start = rows.start if half else 0
            return _sweeps().fill_gram(job.program, job.left.left[rows], job.right.right, gram[rows], start)

        def by_numpy(rows: slice) -> None:
            for columns in job.column_blocks(rows.start if half else 0, len(job.right)):
                gram[rows, columns] = job.block(rows, columns)

        job.run(by_interpreter, by_numpy)
        if Y is None and len(gram):
            if half or _symmetric_but_for_rounding(gram):
                job.mirror(gram)
            np.fill_diagonal(gram, self.diag(job.left))
        return gram

    def matvec(self, X: np.ndarray | Points, Y: np.ndarray | Points, W: np.ndarray) -> np.ndarray:
        """Σⱼ k(xᵢ, yⱼ)·W[j], for a vector or a matrix W, without forming the Gram matrix."""
        if W.ndim not in (1, 2) or len(W) != len(Y):
            raise DataError(f"The weights have shape {W.shape}, but there are {len(Y)} points.")
        weights = _plain(W[:, None] if W.ndim == 1 else W, np.float64)
        job = _Job(self, X, Y, extra_cost=2 * weights.shape[1])
        sums = np.zeros((len(job.left), weights.shape[1]))

        def by_interpreter(rows: slice) -> bool:
            return _sweeps().add_matvec(job.program, job.left.left[rows], job.right.right, weights, sums[rows])

        def by_numpy(rows: slice) -> None:
            with np.errstate(all="ignore"):
                sums[rows] = sum(job.block(rows, part) @ weights[part] for part in job.column_blocks(0, len(weights)))
            if not np.isfinite(sums[rows]).all():
                raise KernelOverflowError("A weighted sum of kernel values overflows. Rescale the data or the weights.")

        job.run(by_interpreter, by_numpy)
        return sums[:, 0] if W.ndim == 1 else sums

    def logsumexp(
        self,
        X: np.ndarray | Points,
        Y: np.ndarray | Points,
        log_weights: np.ndarray | None = None,
        bounds: np.ndarray | None = None,
        leave_out: np.ndarray | None = None,
    ) -> np.ndarray:
        """log Σⱼ exp(f(xᵢ, yⱼ) + log_weights[j]), where the formula f is a logarithm. Both may be −∞.

        With `bounds`, there is a column for each group Y[bounds[g]:bounds[g + 1]]. Row i skips j = leave_out[i].
        """
        job = _Job(self, X, Y, extra_cost=20)
        count = len(job.right)
        shifts = np.zeros(count) if log_weights is None else _plain(log_weights, np.float64)
        edges = _plain((0, count) if bounds is None else bounds, np.int64)
        skipped = np.full(len(job.left), -1, np.int64) if leave_out is None else _plain(leave_out, np.int64)
        if shifts.shape != (count,) or skipped.shape != (len(job.left),):
            raise DataError("log_weights needs an entry for each point of Y, and leave_out one for each point of X.")
        if bounds is not None and (edges.ndim != 1 or (listed := [0, *edges.tolist(), count]) != sorted(listed)):
            raise DataError(f"The bounds of the groups must rise, from 0 at least to {count} at most.")
        logs = np.full((len(job.left), len(edges) - 1), -np.inf)

        def by_interpreter(rows: slice) -> bool:
            left = job.left.left[rows]
            return _sweeps().log_sums(job.program, left, job.right.right, shifts, edges, skipped[rows], logs[rows])

        def by_numpy(rows: slice) -> None:
            if not (shifts < np.inf).all():
                raise DataError("log_weights holds NaN or +infinity. Weights must be finite and nonnegative.")
            logs[rows] = -np.inf
            for group in range(len(edges) - 1):
                for part in job.column_blocks(edges[group], edges[group + 1]):
                    left_out = skipped[rows, None] == np.arange(part.start, part.stop)
                    values = self.reference.block(job.left.data[rows], job.right.data[part], True, left_out)
                    terms = np.where(left_out, -np.inf, values) + shifts[part]
                    logs[rows, group] = np.logaddexp(logs[rows, group], _log_sum(terms))

        job.run(by_interpreter, by_numpy)
        return logs[:, 0] if bounds is None else logs


class _Job:
    """All the pairs of two sets of points, cut into tasks of some rows each."""

    def __init__(
        self, evaluator: Evaluator, X: np.ndarray | Points, Y: np.ndarray | Points, extra_cost: int = 0
    ) -> None:
        self.reference, self.n_jobs = evaluator.reference, evaluator.n_jobs
        self.left = evaluator.prepare(X)
        self.right = self.left if Y is X else evaluator.prepare(Y)
        dim, other = self.left.data.shape[1], self.right.data.shape[1]
        if dim != other:
            raise DataError(f"X has {dim} columns and Y has {other}. They must have the same.")
        self.row_work = len(self.right) * (_cost(self.reference.lowered, dim) + extra_cost)
        self.work = len(self.left) * self.row_work
        self.program = self.left.program if _worth_compiling(self.work, isinstance(Y, Points)) else None

    def column_blocks(self, start: int, stop: int) -> list[slice]:
        length = self.reference.block_shape(self.left.data, self.right.data)[1]
        return [slice(first, min(first + length, stop)) for first in range(start, stop, length)]

    def block(self, rows: slice, columns: slice) -> np.ndarray:
        return self.reference.block(self.left.data[rows], self.right.data[columns])

    def run(self, by_interpreter: Callable[[slice], bool], by_numpy: Callable[[slice], None]) -> None:
        """Rows in which the interpreter meets a value that is not finite go to NumPy, which rescues or explains it."""
        count = len(self.left)
        if self.program is None:
            height = self.reference.block_shape(self.left.data, self.right.data)[0]
            run_tasks(by_numpy, split(count, height), self.n_jobs, blas=True)
            return

        def task(rows: slice) -> None:
            if not by_interpreter(rows):
                height = self.reference.block_shape(self.left.data, self.right.data)[0]
                for start in range(rows.start, rows.stop, height):
                    by_numpy(slice(start, min(start + height, rows.stop)))

        if self.work < 2 * _LEAST_TASK:
            task(slice(0, count))
            return
        _ = self.left.left, self.right.right  # Made here once, not by each thread.
        # The cut does not depend on the number of threads, so neither do the results.
        ideal = max(min(_ROWS_PER_TASK, count / 8, _MOST_TASK / self.row_work), _LEAST_TASK / self.row_work)
        run_tasks(task, split(count, ROWS * max(1, round(ideal / ROWS))), self.n_jobs)

    def mirror(self, gram: np.ndarray) -> None:
        """Copy the upper triangle into the lower."""

        def by_numpy(rows: slice) -> None:
            square = gram[rows, rows]
            np.copyto(square, square.T.copy(), where=np.tri(len(square), k=-1, dtype=bool))
            gram[rows.stop :, rows] = gram[rows, rows.stop :].T

        def compiled(rows: slice) -> None:
            _sweeps().mirror(gram, rows.start, rows.stop)

        run_tasks(by_numpy if self.program is None else compiled, split(len(gram), 256), self.n_jobs)


_work_so_far = 0


def _worth_compiling(work: int, prepared: bool) -> bool:
    """Loading Numba pays once NumPy has taken about as long as that would, whether in one call or in many."""
    global _work_so_far
    if "kalgebra.numeric.interpreter" in sys.modules:
        return work >= (1 if prepared else _WORTH_PACKING)
    _work_so_far += work
    return work > 0 and _work_so_far >= _WORTH_LOADING_NUMBA


@cache
def _sweeps() -> Any:
    from kalgebra.numeric import sweeps

    return sweeps


def _plain(values: Any, dtype: type) -> np.ndarray:
    """A contiguous, writable array, since Numba compiles anew for every other kind."""
    array: np.ndarray = np.ascontiguousarray(values, dtype)
    return array if array.flags.writeable and array.flags.aligned else array.copy()


def _log_sum(terms: np.ndarray) -> np.ndarray:
    peaks = np.maximum(terms.max(axis=1), -sys.float_info.max)
    with np.errstate(all="ignore"):
        return peaks + np.log(np.exp(terms - peaks[:, None]).sum(axis=1))


def _symmetric_but_for_rounding(gram: np.ndarray) -> bool:
    tolerance = 1e-13 * max(gram.max(), -gram.min())
    return all(np.abs(gram[rows] - gram[:, rows].T).max() <= tolerance for rows in split(len(gram), 64))


@lru_cache(maxsize=256)
def _cost(lowered: Lowered, dim: int) -> int:
    """The work for one pair of points, in multiplications."""
    steps = lowered.steps
    return 4 + sum(
        steps[step.arguments[0]].width or dim if step.operation in CONTRACTIONS else 8 * (step.width or dim)
        for step in steps
        if step.sides == BOTH
    )


_is_symmetric = lru_cache(maxsize=256)(is_symmetric)
_requirements = lru_cache(maxsize=256)(requirements)
_min_dimension = lru_cache(maxsize=256)(min_dimension)


@lru_cache(maxsize=256)
def _diagonal_formula(expr: sp.Expr, domain: Domain) -> sp.Expr | None:
    try:
        simplified = diagonal(expr)
        # A root or an arc magnifies the rounding in the length of a unit vector. Other formulas keep that length.
        if expr.has(sp.asin, sp.acos) or any(not power.exp.is_integer for power in expr.atoms(sp.Pow)):
            spheres = (c.columns for c in domain.constraints if isinstance(c.region, Sphere))
            simplified = simplified.xreplace({Total(x**2, columns): sp.S.One for columns in spheres})
    except ValueError:  # SymPy's Min and Max refuse an undefined argument.
        return None
    return None if simplified.has(sp.nan, sp.zoo, sp.I, sp.AccumBounds) else simplified


@lru_cache(maxsize=128)
def _diagonal(reference: Reference) -> Reference | None:
    formula = _diagonal_formula(reference.continued, reference.domain)
    return None if formula is None else lambdify(formula, reference.values, reference.domain)
