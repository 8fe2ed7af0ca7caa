"""Kernels on some columns of a wider point: selection, direct sums and tensor products."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import sympy as sp

from kalgebra import limits
from kalgebra.errors import DomainError, LimitError
from kalgebra.kernels.closure import assemble, gather, lift
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.tree import Construction, DirectSum, OnColumns, TensorProduct
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import Point


def _placed(kernel: Kernel, columns: Sequence[int], dim: int | None, names: tuple[str, ...] | None = None) -> Kernel:
    if not kernel.domain.min_dim <= len(columns) <= (kernel.domain.dim or len(columns)):
        raise DomainError(f"A kernel on {kernel.domain} cannot read {len(columns)} columns. Give it as many as it has.")
    domain = replace(kernel.domain.placed(columns, dim), names=names)
    tree = kernel.tree
    if isinstance(tree, OnColumns):
        tree, columns = tree.child, [columns[i] for i in tree.columns]
    return Kernel(OnColumns(tree, sp.Tuple(*columns)), domain, kernel.parameters)


def select(kernel: Kernel, columns: Any) -> Kernel:
    if isinstance(columns, slice) and isinstance(columns.stop, int):
        columns = range(columns.start or 0, columns.stop, columns.step or 1)
    listed = columns if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    chosen = list(itertools.islice(listed, limits.DIMENSION + 1))
    if len(chosen) > limits.DIMENSION:
        raise LimitError(f"A point has at most {limits.DIMENSION:,} columns.")
    named = all(isinstance(column, str) for column in chosen)
    counted = all(isinstance(c, numbers.Integral) and not isinstance(c, bool) and int(c) >= 0 for c in chosen)
    if not chosen or not (named or counted) or len(set(chosen)) < len(chosen):
        raise DomainError(f"Give distinct columns, all by position from 0 or all by name; got {str(chosen)[:200]}.")
    if named:
        return _placed(kernel, range(len(chosen)), len(chosen), tuple(map(str, chosen)))
    return _placed(kernel, [int(column) for column in chosen], None)


def align(kernels: Sequence[Kernel]) -> Sequence[Kernel]:
    """Put kernels that name their columns on one table, which has all those columns."""
    names = tuple(dict.fromkeys(name for kernel in kernels for name in kernel.domain.names or ()))
    if not names:
        return kernels
    if any(kernel.domain.names is None and kernel.tree.has(Point) for kernel in kernels):
        raise DomainError(f"One kernel reads the columns {list(names)} by name. Name the other's too, with .on([...]).")
    position = {name: i for i, name in enumerate(names)}
    return [
        k
        if k.domain.names in (None, names)
        else _placed(k, [position[n] for n in k.domain.names or ()], len(names), names)
        for k in kernels
    ]


def _side_by_side(node: type[Construction], operands: Sequence[Any], sizes: Sequence[int] | None) -> Kernel:
    kernels = [lift(operand) for operand in operands]
    if not kernels:
        raise DomainError(f"{node.tag} needs at least one kernel.")
    if any(kernel.domain.names for kernel in kernels):
        parts = align(kernels)
    else:
        widths: list[Any] = [kernel.domain.dim for kernel in kernels] if sizes is None else list(sizes)
        known = [int(width) for width in widths if isinstance(width, numbers.Integral) and int(width) > 0]
        if not len(known) == len(widths) == len(kernels):
            raise DomainError(
                f"{node.tag} needs the width of each kernel. "
                "Give each a domain such as R^2, or pass one positive width for each, as in sizes=(2, 3)."
            )
        dim = Domain(sum(known)).min_dim
        ends = itertools.pairwise(itertools.accumulate(known, initial=0))
        parts = [_placed(kernel, range(*span), dim) for kernel, span in zip(kernels, ends, strict=True)]
    trees, parameters = gather((part.tree, part.parameters) for part in parts)
    return assemble(node(*trees), reduce(Domain.__and__, (part.domain for part in parts)), parameters)


def direct_sum(*kernels: Kernel, sizes: Sequence[int] | None = None) -> Kernel:
    """K₁(x₁, y₁) + K₂(x₂, y₂) + …, where x is x₁, x₂, … side by side. Widths come from the domains, or `sizes`."""
    return _side_by_side(DirectSum, kernels, sizes)


def tensor_product(*kernels: Kernel, sizes: Sequence[int] | None = None) -> Kernel:
    """K₁(x₁, y₁) · K₂(x₂, y₂) · …, where x is x₁, x₂, … side by side. Widths come from the domains, or `sizes`."""
    return _side_by_side(TensorProduct, kernels, sizes)
