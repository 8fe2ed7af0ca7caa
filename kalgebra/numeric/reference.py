"""A formula in plain NumPy: the reference for the compiled path, and the path for small inputs and rare functions."""

from __future__ import annotations

import itertools
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from kalgebra import limits
from kalgebra.errors import DomainError, KernelOverflowError, LimitError, ParameterError
from kalgebra.numeric.contractions import CONTRACTIONS
from kalgebra.numeric.lowering import lower
from kalgebra.numeric.steps import BOTH, LEFT, SNAP_TOLERANCE, Lowered, Step, needed
from kalgebra.numeric.threads import split
from kalgebra.symbolic.building import with_table_functions
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.functions import FUNCTIONS
from kalgebra.symbolic.nodes import d, parameters
from kalgebra.symbolic.singularities import remove_singularities

_BLOCK_PAIRS = 1 << 16
_BLOCK_VALUES = 1 << 19
_BLOCK_COMPARISONS = 1 << 22  # Large, since each block describes its objects anew.


def _stack(*scalars: Any) -> np.ndarray:
    return np.concatenate(np.broadcast_arrays(*map(np.atleast_3d, scalars)), axis=2)


def _snap(value: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.where((value < 0) & (value >= -SNAP_TOLERANCE * size) & (value > -np.inf), 0.0, value)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: function.numpy for name, function in FUNCTIONS.items()},
    **{name: getattr(np, name) for name in ("add", "subtract", "multiply", "divide", "sqrt", "expm1", "log1p")},
    **CONTRACTIONS,
    "power": lambda base, exponent: np.where(np.isnan(base + exponent * 0), np.nan, np.power(base, exponent)),
    "fill": lambda value, subject, limit, radius: np.where(np.abs(subject) <= radius, limit, value),
    "snap": _snap,
    "stack": _stack,
    "total": lambda body: body.sum(axis=2, keepdims=True),
    "product": lambda body: body.prod(axis=2, keepdims=True),
}


def lambdify(expr: sp.Expr, values: Mapping[sp.Symbol, float], domain: Domain) -> Reference:
    """The formula as a picklable NumPy function (X, Y) -> Gram matrix, on arrays of shape (n, dim)."""
    return _cached_reference(expr, frozenset((symbol, float(value)) for symbol, value in values.items()), domain)


@lru_cache(maxsize=128)
def _cached_reference(expr: sp.Expr, values: frozenset[tuple[sp.Symbol, float]], domain: Domain) -> Reference:
    return Reference(expr, dict(values), domain)


_in_table_functions = lru_cache(maxsize=256)(with_table_functions)  # Derivatives of min and max hold Heaviside.
_parameters = lru_cache(maxsize=256)(parameters)


@lru_cache(maxsize=1024)
def _schedule(lowered: Lowered, results: tuple[int, ...]) -> list[tuple[int, Step, list[int]]]:
    """The steps to run, each with the values that can be dropped after it."""
    order = needed(lowered.steps, results)
    last_use = {argument: index for index in order for argument in lowered.steps[index].arguments}
    kept = set(results)
    return [
        (i, step, [argument for argument in set(step.arguments) - kept if last_use[argument] == i])
        for i in order
        if (step := lowered.steps[i]).operation != "constant"
    ]


class Reference:
    """A formula with its parameters' values. Scalars have a last axis of length 1, so that all steps broadcast."""

    def __init__(self, expr: sp.Expr, values: dict[sp.Symbol, float], domain: Domain) -> None:
        if free := [str(symbol) for symbol in _parameters(expr) if symbol not in values]:
            raise ParameterError(f"{', '.join(free)} has no value. Give one, as in k.subs({free[0]}=1).")
        self.expr, self.values, self.domain = expr, values, domain
        self.continued = remove_singularities(_in_table_functions(expr), domain, values, from_above=True)
        self.lowered = lower(self.continued, domain)
        self._constants: dict[int, dict[int, Any]] = {}
        self._codes: dict[tuple[Any, ...], int] = {}
        self._unused_codes = itertools.count()

    def __reduce__(self) -> tuple[Any, ...]:
        return lambdify, (self.expr, self.values, self.domain)

    def __call__(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        Y = X if Y is None else Y
        gram = new_gram(len(X), len(Y))
        height, length = self.block_shape(X, Y)
        for rows in split(len(X), height):
            for columns in split(len(Y), length):
                gram[rows, columns] = self.block(X[rows], Y[columns])
        return gram

    def block_shape(self, X: np.ndarray, Y: np.ndarray) -> tuple[int, int]:
        """The rows and columns of a block that keeps the temporary arrays small."""
        pairs = _block_pairs(self.lowered, X.shape[1])
        length = max(1, min(len(Y), max(2 * math.isqrt(pairs), pairs // max(1, len(X)))))
        return max(1, pairs // length), length

    def block(self, X: np.ndarray, Y: np.ndarray, logarithms: bool = False, ignored: Any = False) -> np.ndarray:
        """The Gram matrix, all at once, and perhaps read-only.

        With `logarithms`, −∞ is a value like any other, and the pairs marked in `ignored` may be undefined.
        """
        values = self._run((self.lowered.result,), X[:, None], Y[None])[0]
        values = _shaped(values, (len(X), len(Y), 1))[..., 0]
        if not (sound := (values < np.inf) | ignored if logarithms else np.isfinite(values)).all():
            i, j = np.argwhere(~sound)[0]
            raise self._failure(X[i], Y[j])
        return values

    def paired(self, X: np.ndarray, Y: np.ndarray, checked: bool = True) -> np.ndarray:
        """k(X[i], Y[i])."""
        values = np.empty(len(X))
        for rows in split(len(X), max(1, _BLOCK_VALUES // X.shape[1])):
            values[rows] = np.ravel(self._run((self.lowered.result,), X[rows, None], Y[rows, None])[0])
        if checked and not np.isfinite(values).all():
            i = np.argmin(np.isfinite(values))
            raise self._failure(X[i], Y[i])
        return values

    def per_point(self, results: tuple[int, ...], X: np.ndarray) -> list[np.ndarray]:
        """The (n, width) values of steps that depend on one point at most. One that overflows is NaN."""
        values = self._run(results, X[:, None], X[:, None])
        return [_shaped(value, (len(X), 1, np.shape(value)[-1] if np.ndim(value) else 1))[:, 0] for value in values]

    def constants(self, dim: int) -> dict[int, Any]:
        """The value of each constant step: a float64, or a long double if it is out of that range."""
        if dim not in self._constants:
            numbers = {d: sp.Integer(dim), **{symbol: sp.Float(value, 30) for symbol, value in self.values.items()}}
            self._constants[dim] = {
                index: _number(step.detail, numbers)
                for index, step in enumerate(self.lowered.steps)
                if step.operation == "constant"
            }
        return self._constants[dim]

    def fits_float64(self, dim: int) -> bool:
        return all(isinstance(value, float) for value in self.constants(dim).values())

    def _run(self, results: tuple[int, ...], X: np.ndarray, Y: np.ndarray) -> list[Any]:
        """Run in float64. If a step overflows, run again in long double, whose range is wider on most machines."""
        try:
            with np.errstate(all="ignore", over="raise"):
                values = self._execute(results, X, Y, np.float64)
            if all(value.dtype == np.float64 for value in values):
                return values
        except FloatingPointError:
            pass
        with np.errstate(all="ignore"):
            values = self._execute(results, X, Y, np.longdouble)
            return [np.where(np.isfinite(v) & (abs(v) > sys.float_info.max), np.nan, v).astype(float) for v in values]

    def _execute(self, results: tuple[int, ...], X: np.ndarray, Y: np.ndarray, precision: Any) -> list[Any]:
        values = dict(self.constants(X.shape[2]))
        for index, step, spent in _schedule(self.lowered, results):
            if not step.arguments:
                points = X if step.sides == LEFT else Y
                points = points if step.detail is None else points[..., step.detail]
                values[index] = points if step.operation == "objects" else np.asarray(points, precision)
                continue
            arguments = [values[argument] for argument in step.arguments]
            if step.operation == "compare":
                values[index] = np.asarray(self._compare(step, *arguments), precision)
            elif step.operation == "code":
                values[index] = self._code(np.atleast_3d(*arguments)).astype(precision)
            else:
                values[index] = _apply(_OPERATIONS[step.operation], arguments, precision)
            for argument in spent:
                del values[argument]
        return [values[index] for index in results]

    def _code(self, labels: np.ndarray) -> np.ndarray:
        rows = map(tuple, labels.reshape(-1, labels.shape[2]).tolist())
        # A number is drawn for every row, used or not, so that no two threads can give two labels the same.
        codes = list(map(self._codes.setdefault, rows, self._unused_codes))
        return np.reshape(codes, (*labels.shape[:2], 1))

    def _compare(self, step: Step, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        from kalgebra.numeric.objects import compare

        left, right = np.atleast_3d(left), np.atleast_3d(right)
        if left.shape[1] == 1 == right.shape[0] and left.shape[:2] != right.shape[:2]:
            return compare(step.detail, left[:, 0], right[0], self.values, paired=False)[..., None]
        if left.shape[0] == 1 == right.shape[1] and left.shape[:2] != right.shape[:2]:
            return compare(step.detail, left[0], right[:, 0], self.values, paired=False).T[..., None]
        left, right = np.broadcast_arrays(left, right)
        shape, (left, right) = left.shape[:2], (operand.reshape(-1, operand.shape[2]) for operand in (left, right))
        return compare(step.detail, left, right, self.values, paired=True).reshape(*shape, 1)

    def _failure(self, left: np.ndarray, right: np.ndarray) -> DomainError:
        from kalgebra.symbolic.printing import to_text

        formula, pair = _shortened(to_text(self.expr)), f"x = {_point_text(left)}, y = {_point_text(right)}"
        try:
            with np.errstate(all="ignore", over="raise"):
                value = self._execute((self.lowered.result,), left[None, None], right[None, None], np.float64)[0]
                overflows = bool(np.isfinite(value).all()) or self._infinite_without_cause(left, right)
        except FloatingPointError:
            overflows = True
        if overflows:
            return KernelOverflowError(
                f"{formula} overflows at {pair}: it is beyond 1.8e308. Rescale the data or the formula."
            )
        return DomainError(
            f"{formula} is undefined at {pair}: it is not a finite real number there. "
            "Leave out such points, or change the formula."
        )

    def _infinite_without_cause(self, left: np.ndarray, right: np.ndarray) -> bool:
        """Whether a function such as Gamma gave ∞ at a positive argument, which SciPy does with no overflow flag."""
        steps = self.lowered.steps
        special = [i for i in needed(steps, [self.lowered.result]) if steps[i].operation in FUNCTIONS]
        wanted = tuple(index for i in special for index in (i, steps[i].arguments[-1]))
        values = self._execute(wanted, left[None, None], right[None, None], np.float64)
        pairs = zip(values[::2], values[1::2], strict=True)
        return any((np.isinf(value) & (argument > 1) & (argument < np.inf)).any() for value, argument in pairs)


def _apply(operation: Callable[..., Any], arguments: Sequence[Any], precision: Any) -> Any:
    try:
        return operation(*arguments)
    except TypeError:  # SciPy's functions take no long doubles.
        return np.asarray(operation(*(np.asarray(argument, float) for argument in arguments)), precision)


def _shaped(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    return values if values.shape == shape else np.broadcast_to(values, shape)


def _number(expr: sp.Expr, numbers: Mapping[sp.Symbol, sp.Expr]) -> Any:
    try:
        value = expr.xreplace(numbers)
        value = value if value.is_Float else value.evalf(20)
    except (ZeroDivisionError, ValueError, OverflowError):
        value = sp.nan
    if not (value.is_Number and value.is_finite):
        return np.float64(np.nan)
    if value.is_zero or sys.float_info.min <= abs(float(value)) < math.inf:
        return np.float64(value)
    wide = np.finfo(np.longdouble)
    exponent = float(sp.log(abs(value))) / math.log(2)
    if wide.minexp < exponent < wide.maxexp - 1:
        return np.longdouble(str(value))
    return np.longdouble(0 if exponent < 0 else math.inf if value > 0 else -math.inf)


@lru_cache(maxsize=256)
def _block_pairs(lowered: Lowered, dim: int) -> int:
    shared = [step for step in lowered.steps if step.sides == BOTH]
    pairs = _BLOCK_COMPARISONS if any(step.operation == "compare" for step in shared) else _BLOCK_PAIRS
    widest = max((step.width or dim for step in shared), default=1)
    return pairs if widest == 1 else max(1, min(pairs, _BLOCK_VALUES // widest))


def _shortened(text: str, length: int = 120) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _point_text(point: np.ndarray) -> str:
    text = ", ".join(f"{value:.12g}" if isinstance(value, float) else repr(value) for value in point[:12].tolist())
    return _shortened(text if len(point) == 1 else f"({text}{', …' * (len(point) > 12)})")


def new_gram(rows: int, columns: int) -> np.ndarray:
    """An empty matrix, or a `LimitError` if it is past the limit or the memory at hand."""
    size, reason = 8 * rows * columns, f"the limit of {limits.GRAM_BYTES / 1e9:g} GB"
    try:
        if size <= limits.GRAM_BYTES:
            return np.empty((rows, columns))
    except MemoryError:
        reason = "the memory available"
    raise LimitError(
        f"A {rows:,} × {columns:,} Gram matrix takes {size / 1e9:,.1f} GB, which is more than {reason}. "
        "k.matvec, the estimators and KernelFeatures never form it; or compute it a block of rows at a time."
    )
