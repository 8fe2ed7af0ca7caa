"""cᵀKc written out as a formula: as a student would, and as a function of a free parameter."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import sympy as sp

from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.nodes import in_coordinates, x, y
from kalgebra.symbolic.printing import to_unicode
from kalgebra.symbolic.singularities import remove_singularities
from kalgebra.validity.budget import within
from kalgebra.validity.refute.sampling import Point

_MOST_POINTS = 6
_MOST_NODES = 200
_LONGEST_LINE = 72
_LARGEST_EXPONENT = 64
_SECONDS = 2


def symbolic_form(expr: sp.Expr, points: Sequence[Point], coefficients: Sequence[Fraction]) -> sp.Expr:
    """Σᵢⱼ cᵢcⱼK(xᵢ, xⱼ). A power such as 2^2.1 stays as it is written, since SymPy would split it or never finish."""
    entry = in_coordinates(expr, len(points[0]))
    held: dict[sp.Expr, sp.Symbol] = {}

    def at(node: sp.Expr, table: dict[sp.Expr, sp.Expr]) -> sp.Expr:
        if node in table or not node.args:
            return table.get(node, node)
        args = [at(arg, table) for arg in node.args]
        numeric = node.is_Pow and args[1].is_Rational and args[0] not in (0, 1)
        if numeric and (args[1].q > 2 or abs(args[1]) > _LARGEST_EXPONENT):
            return held.setdefault(sp.Pow(*args, evaluate=False), sp.Symbol(f" {len(held)}", real=True))
        return node.func(*args)

    def released(node: sp.Expr) -> sp.Expr:
        if node in powers:
            return sp.Pow(released(powers[node].base), powers[node].exp, evaluate=False)
        return node.func(*map(released, node.args), evaluate=False) if node.has(*powers) else node

    terms = []
    for first, a in zip(points, coefficients, strict=True):
        for second, b in zip(points, coefficients, strict=True):
            table = {name[i]: sp.Rational(t) for name, p in ((x, first), (y, second)) for i, t in enumerate(p)}
            terms.append(sp.Rational(a * b) * at(entry, table))
    powers = {symbol: power for power, symbol in held.items()}
    return released(sp.Add(*terms))


def written_out(k: Kernel, points: Sequence[Point], coefficients: Sequence[Fraction]) -> sp.Expr | None:
    """The exact sum, if it fits on a line."""
    nodes = sum(1 for _ in sp.preorder_traversal(k.bound))
    if not k.domain.is_numeric or len(points) > _MOST_POINTS or nodes * len(points[0]) > _MOST_NODES:
        return None

    def short_form() -> sp.Expr | None:
        form = symbolic_form(remove_singularities(k.bound, k.domain), points, coefficients)
        return form if not form.has(sp.nan, sp.zoo, sp.I) and len(to_unicode(form)) <= _LONGEST_LINE else None

    try:
        return within(_SECONDS, short_form)
    except (ValueError, TypeError, ArithmeticError, NotImplementedError):  # SymPy gives up in each of these ways.
        return None
