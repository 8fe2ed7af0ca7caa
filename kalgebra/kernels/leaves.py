"""What a user gives for a formula (text, SymPy or a number) as a leaf of the tree, with its parameters."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

import sympy as sp

from kalgebra import limits
from kalgebra.errors import FormulaError, LimitError, ParameterError
from kalgebra.kernels.parameters import Parameter, declared
from kalgebra.kernels.tree import Formula
from kalgebra.symbolic.building import with_table_functions
from kalgebra.symbolic.functions import FUNCTIONS, function_of
from kalgebra.symbolic.nodes import Point, Scalar, d, exact, parameter, parameters, x, y
from kalgebra.symbolic.objects import Pivots
from kalgebra.symbolic.parser import Parsed, is_parameter_name, parse
from kalgebra.symbolic.printing import to_text
from kalgebra.symbolic.requirements import hidden_requirements

Leaf = tuple[Formula, tuple[Parameter, ...]]


@lru_cache(maxsize=1024)
def _formula(parsed: Parsed) -> Formula:
    return Formula(parsed.expr, *dict.fromkeys(hidden_requirements(parsed.expr, parsed.guards).values()))


def leaf(source: Any, scalars: bool | None = None) -> Leaf:
    if isinstance(source, numbers.Real | Decimal) and not isinstance(source, sp.Basic):
        return Formula(exact(source)), ()
    if isinstance(source, str):
        parsed = parse(source, scalars)
        formula = _formula(parsed)
        found = {symbol.name: Parameter(symbol.name) for symbol in parameters(formula)}
        if len(dict(parsed.values)) < len(parsed.values):
            raise ParameterError("A parameter is given two values after `where`. Keep one.")
        for name, value in parsed.values:
            if name not in found:
                raise unknown_parameter(name, list(found))
            found[name] = found[name].bound_to(value)
        return formula, tuple(found.values())
    if isinstance(source, sp.Expr):
        return _from_sympy(source)
    raise FormulaError(f"A formula is text, a SymPy expression or a number, not {type(source).__name__}.")


def unknown_parameter(name: str, known: Sequence[str]) -> ParameterError:
    if name in ("d", "e"):
        return ParameterError(f"d is the dimension and e is Euler's number. Give the parameter {name} another name.")
    listed = (
        f"Its parameters are {', '.join(known)}." if known else "It has none; to make one, use a name in its formula."
    )
    return ParameterError(f"The kernel has no parameter {name}. {listed}")


def _from_sympy(expr: sp.Expr) -> Leaf:
    """Going through text gives a SymPy expression the same checks, and the same form, as a typed formula."""
    _check_size(expr)
    symbols = [s for s in expr.free_symbols if not isinstance(s, Point)]
    own = {"x": x, "y": y, "d": d}
    for symbol in symbols:
        if not isinstance(symbol, sp.Symbol) or not (symbol.name in own or is_parameter_name(symbol.name)):
            raise ParameterError(f"{str(symbol)!r} cannot name a parameter. Use a name like gamma, ell or sigma_2.")
    table = {s: own.get(s.name, parameter(s.name)) for s in symbols} | {f: exact(f) for f in expr.atoms(sp.Float)}
    plain = with_table_functions(expr.xreplace(table))
    for node in sp.preorder_traversal(plain):
        arithmetic = isinstance(node, sp.Add | sp.Mul | sp.Pow | sp.Number | sp.Symbol | sp.Tuple | Scalar | Pivots)
        if not (arithmetic or node in (sp.E, sp.pi) or function_of(node)):
            raise FormulaError(f"{type(node).__name__} is not part of the formula language: {', '.join(FUNCTIONS)}.")
    formula = _formula(parse(to_text(plain)))
    found = {s.name: declared(s) for s in sorted(symbols, key=str) if s.name not in own}
    return formula, tuple(found[symbol.name] for symbol in parameters(formula))


def _check_size(expr: sp.Basic) -> None:
    level, size = [expr], 0
    for _ in range(3 * limits.FORMULA_NESTING):
        level = [arg for node in level for arg in node.args]
        size += len(level)
        if not level or size > limits.FORMULA_TOKENS:
            break
    if level:
        raise LimitError(
            f"A formula nests at most {limits.FORMULA_NESTING} levels deep, "
            f"and has at most {limits.FORMULA_TOKENS:,} names, numbers and signs."
        )
