"""The derivative of a scalar formula, for searches that take many."""

from functools import lru_cache

import sympy as sp


@lru_cache(maxsize=1 << 12)
def differentiated(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """∂expr/∂variable, without the bookkeeping that makes SymPy's `diff` several times slower."""
    if not expr.has(variable):
        return sp.S.Zero
    args = expr.args
    if expr.is_Add:
        return sp.Add(*(differentiated(arg, variable) for arg in args))
    if expr.is_Mul:
        slopes = ((i, differentiated(arg, variable)) for i, arg in enumerate(args))
        return sp.Add(*(sp.Mul(*args[:i], slope, *args[i + 1 :]) for i, slope in slopes if slope is not sp.S.Zero))
    if expr.is_Pow and not expr.exp.has(variable):
        return expr.exp * expr.base ** (expr.exp - 1) * differentiated(expr.base, variable)
    if isinstance(expr, sp.Function) and len(args) == 1:
        return expr.fdiff() * differentiated(args[0], variable)
    return expr.diff(variable)
