"""Taylor coefficients at 0 of the scalar functions."""

from __future__ import annotations

import inspect
from functools import lru_cache

import sympy as sp


@lru_cache(maxsize=4096)
def taylor_coefficient(function: type[sp.Function], n: int) -> sp.Expr:
    """f⁽ⁿ⁾(0)/n!, from SymPy's closed form where it has one."""
    if isinstance(inspect.getattr_static(function, "taylor_term"), staticmethod):
        return sp.sympify(function.taylor_term(n, sp.S.One), strict=True)
    t = sp.Dummy(real=True)
    return function(t).diff(t, n).subs(t, 0) / sp.factorial(n)
