"""Kernels on labels, strings, graphs and sets of vectors."""

from __future__ import annotations

import numbers
from typing import Any

import sympy as sp

from kalgebra import limits
from kalgebra.errors import DomainError
from kalgebra.kernels.build import kernel, named
from kalgebra.kernels.catalogue.stationary import gaussian
from kalgebra.kernels.catalogue.writing import Where, listed, whole
from kalgebra.kernels.closure import assemble
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.tree import Formula
from kalgebra.symbolic.domains import Domain, parse_domain
from kalgebra.symbolic.nodes import x, y
from kalgebra.symbolic.objects import BestMatch, Matching, MeanMatch, PivotMatch, Pivots


@listed
def delta(domain: Where = "labels") -> Kernel:
    """1 if two labels are equal, else 0."""
    return named("same(x,y)", domain)


@listed
def spectrum(length: int = 3, domain: Where = "strings") -> Kernel:
    """The inner product of two strings' counts of each substring of the given length."""
    return named(f"spectrum(x, y, {whole('length', length, 1, limits.COMPARISON_DEPTH)})", domain)


@listed
def weisfeiler_lehman(rounds: int = 3, domain: Where = "graphs") -> Kernel:
    """The inner product of two NetworkX graphs' counts of node colours, over `rounds` of colour refinement.

    A node's first colour is its attribute "label", if it has one.
    """
    return named(f"weisfeiler_lehman(x, y, {whole('rounds', rounds, 0, limits.COMPARISON_DEPTH)})", domain)


def _matching(node: type[Matching], base: Kernel | str | None, domain: Where | None, *settings: Any) -> Kernel:
    inner = gaussian() if base is None else kernel(base)
    if inner.domain.constraints or inner.domain.names:
        raise DomainError(f"The elements of a set range over R^n, but the base kernel is on {inner.domain}.")
    sets = parse_domain(f"sets(R^{inner.domain.dim or 'd'})") & parse_domain(domain or Domain())
    formula = Formula(node.read(x, y, inner.expr, *settings))
    return assemble(formula, sets, [p for p in inner.parameters if formula.has(p.symbol)])


@listed
def mean_set(base: Kernel | str | None = None, domain: Where | None = None) -> Kernel:
    """The mean of base(u, v) over u in one set and v in the other. The default base is the Gaussian."""
    return _matching(MeanMatch, base, domain)


@listed
def direct_matching(base: Kernel | str | None = None, domain: Where | None = None) -> Kernel:
    """½ [Σᵤ maxᵥ base(u, v) + Σᵥ maxᵤ base(v, u)]: each element meets its best match in the other set."""
    return _matching(BestMatch, base, domain)


@listed
def intermediate_matching(base: Kernel | str | None = None, pivots: Any = 16, domain: Where | None = None) -> Kernel:
    """Σ over pivots p of base(u, v), for the u and the v nearest to p in the two sets.

    `pivots` is a matrix with one in each row, or a count: `fit` then finds them by k-means on the training sets.
    """
    setting = sp.Integer(int(pivots)) if isinstance(pivots, numbers.Integral) else Pivots.of(pivots)
    return _matching(PivotMatch, base, domain, setting)
