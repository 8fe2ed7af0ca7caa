"""A kernel from a formula."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from kalgebra.errors import FormulaError
from kalgebra.kernels.closure import assemble
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.leaves import leaf
from kalgebra.kernels.parameters import Value
from kalgebra.symbolic.domains import Domain, parse_domain
from kalgebra.symbolic.intervals import Interval
from kalgebra.symbolic.nodes import Point, d, diagonal, parameter, x, y
from kalgebra.symbolic.objects import Same

_POINT_LETTERS = {"r", "t", "u", "v", "h", "tau", "z"}
_E = parameter("E")


def kernel(formula: str | sp.Expr | float | Kernel, domain: str | Domain | None = None, **params: Value) -> Kernel:
    """K(x, y) from a formula (text, SymPy or a catalogue name), with values for its parameters.

    The default domain is R^d: every dimension at once. A formula that uses x and y as scalars is on R.

    >>> kernel("exp(-gamma*‖x−y‖²)", gamma=0.5)
    kernel('exp(-gamma*norm(x-y)^2) where gamma = 1/2', domain='R^d')
    """
    stated = None if domain is None else parse_domain(domain)
    if isinstance(formula, Kernel):
        return (formula if stated is None else formula.restricted(stated)).subs(params)
    if isinstance(formula, str) and len(formula) > 2 and formula.strip().isidentifier():
        from kalgebra.kernels.catalogue import CATALOGUE

        if make := CATALOGUE.get(formula.strip()):
            return _from_catalogue(make, stated, params)
    tree, parameters = leaf(formula, None if stated is None else stated.dim == 1)
    names = {p.name for p in parameters if p.value is None} - params.keys()
    if isinstance(formula, str):
        _refuse_other_letters(tree.flat, names)
    if stated is None and tree.flat == Same(x, y):
        stated = parse_domain("labels")
    return assemble(tree, stated, parameters).subs(params)


def _from_catalogue(make: Callable[..., Kernel], domain: Domain | None, params: Mapping[str, Value]) -> Kernel:
    accepted = inspect.signature(make).parameters
    arguments = {name: value for name, value in params.items() if name in accepted}
    made = make(**arguments) if domain is None else make(domain=domain, **arguments)
    return made.subs({name: value for name, value in params.items() if name not in accepted})


def _refuse_other_letters(expr: sp.Expr, free: set[str]) -> None:
    """Papers write r for a distance and z for the second point. Read as parameters, they would give another kernel."""
    if (letters := sorted(free & _POINT_LETTERS)) and not expr.has(Point):
        raise FormulaError(
            f"This formula has no x or y, so {letters[0]} would be a parameter. "
            "Call the two points x and y, and write norm(x-y) for their distance."
        )
    if not expr.has(Point) and any(call.has(d) for call in expr.atoms(sp.exp)):
        raise FormulaError("This formula has no x or y, and d is the dimension. For the distance, write norm(x-y).")
    if free & {"Pi", "PI"} or ("E" in free and any(p.base == _E and p.exp.has(Point) for p in expr.atoms(sp.Pow))):
        raise FormulaError("The constants are e and pi, in lower case. E, Pi and PI would be parameters.")
    for unit in map(parameter, free & {"i", "I", "j"}):
        if any(call.exp.has(x) and call.exp.has(y) and _is_phase(call.exp, unit) for call in expr.atoms(sp.exp)):
            raise FormulaError(f"Kernels are real, so {unit} would be a parameter. For the real part, write cos(...).")
    if "z" in free and expr.has(x) and not expr.has(y):
        raise FormulaError("This formula has no y, so z would be a parameter. Call the two points x and y.")


def _is_phase(exponent: sp.Expr, unit: sp.Symbol) -> bool:
    return unit in sp.Mul.make_args(exponent) and diagonal(exponent) == 0 and not exponent.has(sp.Pow, sp.Abs)


def named(formula: str, domain: str | Domain | None, **params: tuple[Any, Interval]) -> Kernel:
    """A catalogue kernel: a formula whose parameters each have a value and a range."""
    stated = None if domain is None else parse_domain(domain)
    tree, parameters = leaf(formula)
    by_name = {p.name: p for p in parameters}
    ranged = [replace(by_name[name], range=allowed) for name, (_, allowed) in params.items() if name in by_name]
    return assemble(tree, stated, ranged).subs({p.name: params[p.name][0] for p in ranged})
