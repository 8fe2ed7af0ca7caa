"""The closure operations: new kernels from old ones."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from kalgebra.errors import DomainError, FormulaError, KalgebraError, LimitError, ParameterError
from kalgebra.kernels import tree as nodes
from kalgebra.kernels.fitting import fitted_domain
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.leaves import leaf
from kalgebra.kernels.parameters import Parameter, Value, merge, number
from kalgebra.kernels.tree import Construction, Formula
from kalgebra.symbolic.building import substitute
from kalgebra.symbolic.domains import Domain, Sphere, parse_domain
from kalgebra.symbolic.nodes import Comparison, Point, d, is_vector, min_dimension, x, y
from kalgebra.symbolic.requirements import requirements


def assemble(tree: Construction, domain: Domain | None, parameters: Iterable[Parameter]) -> Kernel:
    """A kernel whose formula is known to fit its domain. With no domain given, it takes the widest."""
    kernel = Kernel(tree, fitted_domain(tree, domain), tuple(parameters))
    _check_values(kernel)
    return kernel


@lru_cache(maxsize=256)
def _sensitive_guards(tree: Construction) -> tuple[sp.Expr, ...]:
    """The guards that parameter values alone can break."""
    return tuple(g for g in tree.guards if any(not need.subject.has(Point) for need in requirements(g)))


def _check_values(kernel: Kernel) -> None:
    for needed in _sensitive_guards(kernel.tree) if kernel.values else ():
        # A power too long to hold exactly can still be evaluated in floats.
        with suppress(LimitError):
            for need in requirements(kernel.bind(needed)):
                if need.subject.is_number and not sp.Rel(need.subject, 0, need.relation):
                    raise ParameterError(f"{kernel} is not real and finite with these values. Choose others.")


def lift(operand: Any) -> Kernel:
    """A number or a formula as a kernel on the widest domain."""
    if isinstance(operand, Kernel):
        return operand
    formula, parameters = leaf(operand)
    return assemble(formula, None, parameters)


def gather(
    parts: Iterable[tuple[Construction, Sequence[Parameter]]],
) -> tuple[list[Construction], tuple[Parameter, ...]]:
    """The trees, renamed so that independent parameters stay apart, and all their parameters."""
    trees: list[Construction] = []
    parameters: tuple[Parameter, ...] = ()
    for tree, own in parts:
        parameters, renamed = merge(parameters, own) if parameters else (tuple(own), {})
        trees.append(tree.xreplace(renamed))
    return trees, parameters


def pointwise(node: type[Construction], *operands: Any) -> Kernel:
    """A sum or a product, on the intersection of the domains."""
    from kalgebra.kernels.columns import align

    kernels = align([lift(operand) for operand in operands])
    trees, parameters = gather((k.tree, k.parameters) for k in kernels)
    domain = kernels[0].domain
    for kernel in kernels[1:]:
        domain &= kernel.domain
    tree = nodes.combine(node, trees)
    if domain.is_numeric:
        return Kernel(tree, domain, parameters)
    return assemble(tree, domain, parameters)


def power(kernel: Kernel, exponent: Any) -> Kernel:
    constant = leaf(exponent)
    if constant[0].has(Point):
        raise FormulaError("An exponent is a number or a parameter. Write other powers in a formula.")
    trees, parameters = gather([(kernel.tree, kernel.parameters), constant])
    return assemble(nodes.Power(*trees), kernel.domain, parameters)


def _applied(name: str, operand: Any) -> Kernel:
    kernel = lift(operand)
    return assemble(nodes.Apply(kernel.tree, Str(name)), kernel.domain, kernel.parameters)


def exp(kernel: Any) -> Any:
    """exp(K), which is PD when K is PD or CPD. Given a SymPy expression, this is SymPy's exp."""
    return sp.exp(kernel) if isinstance(kernel, sp.Expr) else _applied("exp", kernel)


def cosh(kernel: Any) -> Any:
    """cosh(K), which is PD when K is. Given a SymPy expression, this is SymPy's cosh."""
    return sp.cosh(kernel) if isinstance(kernel, sp.Expr) else _applied("cosh", kernel)


def _map(f: Any) -> list[tuple[Formula, Sequence[Parameter]]]:
    """A function of one point as formulas in x: one, or one for each coordinate of its value."""
    if callable(f) and not isinstance(f, sp.Expr):
        try:
            f = f(x)
        except KalgebraError:
            raise
        except (TypeError, AttributeError, ValueError) as error:
            raise FormulaError(
                f"The function must work on the symbol x, and it raised: {error}. "
                "Use SymPy's functions in it, or give a formula such as 'log(x)'."
            ) from error
    if isinstance(f, sp.MatrixBase):
        f = list(f) if f.has(Point) else f.tolist()
    images = list(f) if isinstance(f, Iterable) and not isinstance(f, str | sp.Expr) else [f]
    for position, row in enumerate(images):
        if isinstance(row, Iterable) and not isinstance(row, str | sp.Expr):
            images[position] = sp.Add(*(number("A matrix entry", entry) * x[i] for i, entry in enumerate(row)))
    leaves = [leaf(image) for image in images]
    if not leaves or any(formula.has(y) for formula, _ in leaves):
        raise FormulaError("Give a function of x alone; it is applied to y as well.")
    # The formulas of one map are written together, so a name means one parameter in all of them.
    shared: dict[str, Parameter] = {}
    return [(formula, [shared.setdefault(p.name, p) for p in own]) for formula, own in leaves]


def conformal(f: Any, domain: str | Domain | None = None) -> Kernel:
    """f(x)·f(y), for a real f given as a formula in x or as a Python function of the symbol x."""
    (formula, parameters), *others = _map(f)
    if others:
        raise FormulaError("A conformal kernel takes one scalar function. For several, use linear().compose([...]).")
    return assemble(nodes.Conformal(formula), None if domain is None else parse_domain(domain), parameters)


def compose(kernel: Kernel, f: Any, domain: str | Domain | None) -> Kernel:
    images = _map(f)
    elementwise = len(images) == 1 and is_vector(images[0][0].flat)
    if not kernel.domain.is_numeric:
        raise DomainError(f"A formula gives numbers, but this kernel is on {kernel.domain}.")
    if not elementwise and not kernel.domain.min_dim <= len(images) <= (kernel.domain.dim or len(images)):
        raise DomainError(f"The map gives {len(images)} coordinates, but the kernel is on {kernel.domain}.")
    trees, parameters = gather([(kernel.tree, kernel.parameters), *images])
    source = None if domain is None else parse_domain(domain)
    if elementwise:
        source = Domain(kernel.domain.dim, (), kernel.domain.min_dim, kernel.domain.names) & (source or Domain())
    return assemble(nodes.Pullback(*trees), source, parameters)


def _default_center(domain: Domain) -> list[sp.Expr]:
    if any(isinstance(c.region, Sphere) and c.columns is None for c in domain.constraints):
        return [1 / sp.sqrt(domain.dim or d)]
    intervals = [domain.interval(i) for i in range(domain.dim or 1)]
    choices = ((sp.S.Zero, sp.S.One, (i.low + i.high) / 2, i.low + 1, i.high - 1) for i in intervals)
    z = [next(c for c in row if c.is_finite and c in i) for row, i in zip(choices, intervals, strict=True)]
    if all(c.is_Rational for c in z) and not domain.contains(z if domain.dim else z * domain.min_dim):
        raise DomainError(f"Give a point z of {domain} to centre on.")
    return z if len(set(z)) > 1 else z[:1]


def center(kernel: Kernel, z: Any) -> Kernel:
    domain = kernel.domain
    if not domain.is_numeric:
        raise DomainError(f"Centring needs a point of numbers, but this kernel is on {domain}.")
    if z is None:
        point = _default_center(domain)
    else:
        point = [number("z", c) for c in (z if isinstance(z, Iterable) and not isinstance(z, str) else [z])]
        domain = domain if len(point) == 1 else domain.with_dim(len(point))
        full = point * domain.min_dim if len(point) == 1 else point
        if not all(c.is_Rational for c in point) or not domain.contains(full):
            raise DomainError(f"z must be a point of {domain}, with rational coordinates.")
    if len(point) == 1 and kernel.expr.has(Comparison):
        if domain.dim is None:
            raise DomainError("To centre a kernel that uses same(...), give every coordinate of z, or a dimension.")
        point *= domain.dim
    tree = nodes.Centered(kernel.tree, *map(Formula, point))
    return _defined(kernel, tree, domain, "and defined at z")


def normalize(kernel: Kernel) -> Kernel:
    return _defined(kernel, nodes.Normalized(kernel.tree), kernel.domain, "and positive at y = x")


def _defined(kernel: Kernel, tree: Construction, domain: Domain, where: str) -> Kernel:
    try:
        return assemble(tree, domain, kernel.parameters)
    except FormulaError:
        raise FormulaError(
            f"{str(kernel)[:200]} must be real, finite {where}. Write sin(t)/t as sinc(t), which is 1 at 0."
        ) from None


def rebind(kernel: Kernel, given: Mapping[str, Value]) -> Kernel:
    tied = {name: leaf(v) for name, v in given.items() if isinstance(v, sp.Expr) and v.free_symbols}
    kept = [p.bound_to(given[p.name]) if p.name in given else p for p in kernel.parameters if p.name not in tied]
    if not tied:
        result = Kernel(kernel.tree, kernel.domain, tuple(kept))
        _check_values(result)
        return result
    parameters, table = tuple(kept), {}
    for old in (p for p in kernel.parameters if p.name in tied):
        formula, own = tied[old.name]
        if formula.has(Point) or min_dimension(formula.flat) > 1:
            raise ParameterError(f"{old.name} cannot depend on x or y.")
        if formula.flat.is_Symbol and own:
            own = (replace(own[0], range=own[0].range & old.range),)
        # A symbol named like one of this kernel's parameters means that parameter.
        parameters, renamed = merge(parameters, [p for p in own if p.name not in {q.name for q in kept}])
        table[old.symbol] = formula.flat.xreplace(renamed)
    return assemble(substitute(kernel.tree, table), kernel.domain, parameters)
