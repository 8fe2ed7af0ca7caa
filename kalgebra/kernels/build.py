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
from kalgebra.symbolic.nodes import Point, x, y
from kalgebra.symbolic.objects import Same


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
    if "r" in free and not expr.has(Point):
        raise FormulaError("This formula has no x or y, so r would be a parameter. For the distance, write norm(x-y).")
    if "z" in free and expr.has(x) and not expr.has(y):
        raise FormulaError("This formula has no y, so z would be a parameter. Call the two points x and y.")


def named(formula: str, domain: str | Domain | None, **params: tuple[Any, Interval]) -> Kernel:
    """A catalogue kernel: a formula whose parameters each have a value and a range."""
    stated = None if domain is None else parse_domain(domain)
    tree, parameters = leaf(formula)
    by_name = {p.name: p for p in parameters}
    ranged = [replace(by_name[name], range=allowed) for name, (_, allowed) in params.items() if name in by_name]
    return assemble(tree, stated, ranged).subs({p.name: params[p.name][0] for p in ranged})
