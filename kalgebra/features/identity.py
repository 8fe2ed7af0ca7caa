"""A symbolic check that a series is that of its kernel."""

from __future__ import annotations

import sympy as sp

from kalgebra.features.series import Composition, Exponential, Product, Series, Sum, t
from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.nodes import in_coordinates, swap


def series_holds(series: Series, kernel: Kernel, order: int) -> bool:
    """Whether the nodes compose to the kernel's formula, and each power series has the derivatives of its function."""
    dim = kernel.domain.min_dim
    rebuilt, formula = (
        in_coordinates(e, dim).replace(sp.acos, _through_asin) for e in (_rebuilt(series), kernel.bound)
    )
    return _coefficients_hold(series, order) and _vanishes(rebuilt - formula)


def _through_asin(argument: sp.Expr) -> sp.Expr:
    return sp.pi / 2 - sp.asin(argument)


def _vanishes(difference: sp.Expr) -> bool:
    return bool(sp.expand(difference) == 0 or sp.simplify(difference) == 0)


def _rebuilt(series: Series) -> sp.Expr:
    if isinstance(series, Sum | Product):
        return (sp.Add if isinstance(series, Sum) else sp.Mul)(*map(_rebuilt, series.parts))
    if isinstance(series, Exponential):
        return sp.exp(series.shift + swap(series.shift) + _rebuilt(series.inner))
    if isinstance(series, Composition):
        return series.profile.xreplace({t: _rebuilt(series.inner)})
    return series.expr


def _coefficients_hold(series: Series, order: int) -> bool:
    if isinstance(series, Sum | Product):
        return all(_coefficients_hold(part, order) for part in series.parts)
    if not isinstance(series, Composition):
        return True
    derivatives = (series.profile.diff(t, n).subs(t, 0) / sp.factorial(n) for n in range(order + 1))
    matches = all(sp.expand(value - series.coefficient(n)) == 0 for n, value in enumerate(derivatives))
    return matches and _coefficients_hold(series.inner, order)
