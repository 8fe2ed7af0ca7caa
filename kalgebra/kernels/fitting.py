"""The domain that a formula needs, and whether a stated domain gives it."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from kalgebra.errors import DomainError, FormulaError
from kalgebra.kernels.tree import Construction, uses_scalars
from kalgebra.symbolic.domains import Constraint, Domain
from kalgebra.symbolic.nodes import Component, Point, Reduction, is_vector, min_dimension
from kalgebra.symbolic.objects import Matching, ObjectComparison, Same
from kalgebra.symbolic.printing import to_text
from kalgebra.symbolic.regions import Objects


@lru_cache(maxsize=256)
def fitted_domain(tree: Construction, stated: Domain | None) -> Domain:
    """The stated domain, checked; with none stated, R^d, or R for a formula in scalars, or the objects it compares."""
    expr = tree.flat
    scalars = uses_scalars(tree)
    if scalars and stated is not None and stated.dim != 1:
        raise FormulaError(
            f"{to_text(expr)[:200]} treats x and y as scalars, but on {stated} they are vectors. "
            "Use dot(x,y), norm(x-y), sum(...) or components like x[0]; or choose a domain of dimension 1."
        )
    least = min_dimension(expr)
    if stated is not None and least > (stated.dim or least):
        raise DomainError(f"The formula uses x[{least - 1}], but {stated} has no such column. They are counted from 0.")
    if scalars and least > 1:
        raise FormulaError(
            "The formula treats x both as a scalar and as a vector. Write x[0], or reduce with sum(...)."
        )
    domain = (stated or Domain()) & Domain(1 if scalars else None, (), least)
    for node in sorted(expr.atoms(ObjectComparison), key=to_text):
        domain = _with_objects(domain, node, stated)
    if not domain.is_numeric:
        _check_arithmetic(expr, domain)
    return domain


def _with_objects(domain: Domain, node: ObjectComparison, stated: Domain | None) -> Domain:
    if isinstance(node, Same):
        return domain
    objects = Objects("sets", node.width) if isinstance(node, Matching) else node.objects
    whole = any(map(is_vector, node.operands))
    if stated is not None and any(stated.objects.get(i, Objects("")).kind != objects.kind for i in node.columns):
        raise DomainError(f"{node.name} compares {objects.kind}, but the domain is {stated}.")
    return domain & Domain(1 if whole else None, (Constraint(objects, node.columns),))


def _check_arithmetic(expr: sp.Basic, domain: Domain) -> None:
    """Refuse arithmetic on a column of objects."""
    if isinstance(expr, ObjectComparison):
        plain = [operand for operand in expr.operands if not isinstance(operand, Point | Component)]
        kinds = {domain.objects[i].kind for i in expr.columns if i in domain.objects} - {"labels", "strings"}
        if isinstance(expr, Same) and not plain and kinds:
            raise DomainError(f"same compares labels, strings and numbers, not {kinds.pop()}.")
        for operand in plain:
            _check_arithmetic(operand, domain)
        return
    if isinstance(expr, Reduction):
        read = expr.columns or domain.objects
    else:
        read = (expr.index,) if isinstance(expr, Component) else (0,) if isinstance(expr, Point) else ()
    for column in (column for column in read if column in domain.objects):
        raise DomainError(
            f"{to_text(expr)[:200]} does arithmetic on column {column}, which holds {domain.objects[column]}. "
            "Give each kernel its own columns with .on(columns), direct_sum or tensor_product."
        )
    if isinstance(expr, Reduction):
        _check_scalars(expr.body, domain)
    elif not isinstance(expr, Component):
        for arg in expr.args:
            _check_arithmetic(arg, domain)


def _check_scalars(body: sp.Basic, domain: Domain) -> None:
    """In a reduction's body, bare points mean its own columns; only the scalars nested in it read others."""
    if not is_vector(body):
        _check_arithmetic(body, domain)
    else:
        for arg in body.args:
            _check_scalars(arg, domain)
