"""A feature map of infinite dimension, and its truncations with proved bounds on their error."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context, Decimal
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from kalgebra import limits
from kalgebra.errors import FeatureMapError, LimitError, ParameterError
from kalgebra.features.bounds import domain_radius, require_points
from kalgebra.features.closure import Walk
from kalgebra.features.expansion import expand
from kalgebra.features.explicit import APPROXIMATIONS, ExplicitMap, Indefinite, column_latex
from kalgebra.features.maps import FeatureMap, Step
from kalgebra.features.series import Diverges, Legend, Series, tail_bounds
from kalgebra.kernels.evaluation import float_values
from kalgebra.kernels.kernel import Kernel
from kalgebra.options import real_number, whole_number
from kalgebra.symbolic.monomials import Polynomial, add
from kalgebra.symbolic.nodes import exact, x
from kalgebra.symbolic.precision import working_precision
from kalgebra.symbolic.printing import to_latex, to_unicode

# A tail is a whole sum less its head, so the precision must reach from the largest float to the smallest.
_BITS = 2_400
_FIRST_FEATURES = 10
# A series with negative terms may need a few more orders than its tail does, for them to cancel.
_EXTRA_ORDERS = 4


class InfiniteMap(FeatureMap):
    """K(x, y) = Σ φₙ(x) φₙ(y), with infinitely many features. `expr` holds their general terms."""

    dim = sp.oo

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.series = kernel, expand(kernel)

    @cached_property
    def _general(self) -> tuple[list[sp.Expr], Legend]:
        legend = Legend()
        if self.series.sign == 1:
            terms = self.series.general(legend)
        else:
            sentence = "(n, m, x) is feature m of the term of degree n in the series of the kernel."
            terms = [legend.function("f", sentence)(legend.index(), legend.index(), x)]
        return [term.xreplace({x[0]: x}) if self.kernel.domain.dim == 1 else term for term in terms], legend

    @property
    def expr(self) -> sp.ImmutableMatrix:
        """A column of general terms. Each gives a feature for every value 0, 1, 2, ... of the `indices` in it."""
        return sp.ImmutableMatrix(self._general[0])

    @property
    def indices(self) -> tuple[sp.Symbol, ...]:
        return tuple(self._general[1].indices)

    @property
    def derivation(self) -> Sequence[Step]:  # type: ignore[override]
        return list(dict.fromkeys(self.series.steps()))

    def _needs_truncation(self) -> FeatureMapError:
        return FeatureMapError(
            f"The feature map of {self.kernel} has infinite dimension. Truncate it first, "
            "as in phi.truncate(order=4) or phi.truncate(tol=1e-6, radius=1)."
        )

    def transform(self, points: np.ndarray) -> np.ndarray:
        raise self._needs_truncation()

    def to_numpy(self, name: str = "features") -> str:
        raise self._needs_truncation()

    @property
    def names(self) -> list[str]:
        raise self._needs_truncation()

    @property
    def Q(self) -> np.ndarray:
        raise self._needs_truncation()

    def subs(self, values: Any = None, /, **named: Any) -> FeatureMap:
        """The map of the kernel with new values for its parameters."""
        from kalgebra.features.derive import feature_map

        return feature_map(self.kernel.subs(values, **named))

    def verify(self, order: int = 3) -> bool:
        """Check symbolically that the parts make up the kernel, and that the features up to `order` give its series."""
        from kalgebra.features.identity import series_holds

        return series_holds(self.series, self.kernel, order) and self._first_definite(order, None).verify()

    def truncate(self, order: int | None = None, tol: float | None = None, radius: float | None = None) -> TruncatedMap:
        """The features of the terms up to `order`, or up to the least order whose `error_bound` is at most `tol`.

        The bound holds for ‖x‖, ‖y‖ ≤ radius. By default that is the whole domain if it is bounded, and else 1.
        """
        if (order is None) == (tol is None):
            raise ParameterError("Give either order or tol, as in truncate(order=4) or truncate(tol=1e-6, radius=1).")
        reach = None if radius is None else exact(real_number("radius", radius))
        if tol is None:
            return TruncatedMap(self.kernel, self.series, whole_number("order", order, 0, limits.SERIES_ORDER), reach)
        tol, most = real_number("tol", tol), 8
        while True:
            bounds = _bounds(self.kernel, self.series, most, _radius(self.kernel, reach), strict=True)
            if bounds[-1] <= tol:
                return self._first_definite(next(n for n, bound in enumerate(bounds) if bound <= tol), reach)
            if most == limits.SERIES_ORDER:
                raise LimitError(
                    f"The error bound is still {bounds[-1]:.3g} at order {most}, the limit. "
                    f"Raise tol or lower the radius. {APPROXIMATIONS}"
                )
            most = min(4 * most, limits.SERIES_ORDER)

    def _first_definite(self, least: int, radius: sp.Expr | None) -> TruncatedMap:
        for order in range(least, least + _EXTRA_ORDERS):
            try:
                return TruncatedMap(self.kernel, self.series, order, radius)
            except Indefinite:
                continue
        return TruncatedMap(self.kernel, self.series, least + _EXTRA_ORDERS, radius)

    def _first_features(self) -> list[sp.Expr]:
        first: list[sp.Expr] = []
        for order in range(1, 5):
            try:
                phi = TruncatedMap(self.kernel, self.series, order, None)
            except (FeatureMapError, LimitError):
                break
            if phi.dim > 30 * _FIRST_FEATURES or len(first := phi.features) >= _FIRST_FEATURES // 2:
                break
        return first[:_FIRST_FEATURES]

    def _lines(self, limit: int) -> list[str]:
        terms, legend = self._general
        lines = [
            f"  General term{'s' * (len(terms) > 1)}, for {', '.join(map(to_unicode, self.indices))} = 0, 1, 2, …:"
        ]
        lines += [f"    {_term_text(term)}" for term in terms[:limit]] + [f"  {note}" for note in legend.notes]
        if first := self._first_features():
            lines.append(f"  First features: {', '.join(map(to_unicode, first))}, …")
        return lines

    def to_latex(self, limit: int = 10_000) -> str:
        terms, legend = self._general
        rows = [to_latex(term) for term in terms[:limit]] + [r"\vdots"] * (len(terms) > limit)
        general = rf"\varphi(x) = {column_latex(rows)}_{{{', '.join(map(to_latex, self.indices))} \ge 0}}"
        lines = [general, *(note.to_latex() for note in legend.notes)]
        return r"\begin{gathered} " + r" \\ ".join(lines) + r" \end{gathered}" if legend.notes else general


class TruncatedMap(ExplicitMap):
    """The exact, minimal map of K₀ + ... + K_order, the first terms of a kernel's series."""

    title = "Truncated feature map"
    order: int

    def __init__(self, kernel: Kernel, series: Series, order: int, radius: sp.Expr | None) -> None:
        self.series, self.order, self._asked = series, order, radius
        self._radius = _radius(kernel, radius)
        self.radius = float(self._radius if radius is None else radius)
        try:
            super().__init__(kernel)
        except Indefinite:
            raise Indefinite(
                f"The series of {kernel} has negative terms, and is not positive definite when cut at order {order}. "
                f"Try a higher order. {APPROXIMATIONS}"
            ) from None

    def _count(self) -> int | None:
        return self.series.rank(self.order)

    def _terms(self, walk: Walk) -> Polynomial:
        return add(map(walk.separator.in_graded_order, self.series.terms(self.order, walk)))

    _target = _terms

    def _size_text(self) -> str:
        return f"order {self.order} has too many terms, so lower the order or the radius, or raise tol"

    @cached_property
    def error_bound(self) -> float:
        """A bound on |K(x, y) − φ(x)ᵀφ(y)| for ‖x‖, ‖y‖ ≤ `radius`, in exact arithmetic; ∞ if none is proved."""
        return _bounds(self.kernel, self.series, self.order, self._radius, strict=False)[-1]

    @property
    def derivation(self) -> Sequence[Step]:  # type: ignore[override]
        cut = Step(f"The series is cut after order {self.order}.")
        return [*dict.fromkeys(self.series.steps()), cut, *super().derivation[-1:]]

    def subs(self, values: Any = None, /, **named: Any) -> TruncatedMap:
        kernel = self.kernel.subs(values, **named)
        return TruncatedMap(kernel, expand(kernel), self.order, self._asked)

    def _lines(self, limit: int) -> list[str]:
        if self.kernel.free_ranges:
            return super()._lines(limit)
        bound = f"  |K(x, y) − φ(x)ᵀφ(y)| ≤ {self.error_bound:.4g} for ‖x‖, ‖y‖ ≤ {self.radius:.6g}"
        return [*super()._lines(limit), bound]


def _term_text(term: sp.Expr) -> str:
    text = re.sub(r"factorial\((n_\d+)\)", r"(\1!)", to_unicode(term))
    return re.sub(r"\bn_\d+", lambda index: to_unicode(sp.Symbol(index[0])), text)


def _radius(kernel: Kernel, asked: sp.Expr | None) -> sp.Expr:
    whole = domain_radius(kernel.domain)
    if asked is None:
        return whole if whole.is_finite else sp.S.One
    require_points(kernel.domain, asked)
    return sp.Min(asked, whole)


def _bounds(kernel: Kernel, series: Series, order: int, radius: sp.Expr, strict: bool) -> list[float]:
    """The error bound of each order up to `order`."""
    float_values(kernel)
    require_points(kernel.domain, radius)
    try:
        with working_precision(_BITS):
            return [_rounded_up(tail) for tail in tail_bounds(series, order, radius)]
    except Diverges as failure:
        if not strict:
            return [math.inf]
        raise FeatureMapError(
            f"The series of {to_unicode(failure.args[0])} is not proved to converge uniformly for ‖x‖ ≤ "
            f"{float(radius):.6g} on {kernel.domain}. Give a smaller radius. {APPROXIMATIONS}"
        ) from None


def _rounded_up(value: arb) -> float:
    """A float of four digits that is at least the value."""
    if not value.is_finite():
        return math.inf
    upper = math.nextafter(float(value.upper()), math.inf)
    return max(upper, float(Context(prec=4, rounding=ROUND_CEILING).plus(Decimal(upper))))
