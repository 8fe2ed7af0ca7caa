"""The construction of a kernel: closure operations as inert SymPy nodes, over leaves that are formulas."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import sympy as sp

from kalgebra import limits
from kalgebra.errors import LimitError
from kalgebra.symbolic import building
from kalgebra.symbolic.functions import FUNCTIONS
from kalgebra.symbolic.nodes import (
    Comparison,
    diagonal,
    extent,
    in_coordinates,
    is_vector,
    on_columns,
    pull_back,
    swap,
    x,
    y,
)
from kalgebra.symbolic.requirements import POWER, guard, guards


class Construction(sp.Basic):
    """A node of the tree. `flat` is the one formula that it stands for."""

    tag: ClassVar[str]
    """The node's name in stored kernels."""
    depth: int
    size: int
    given: int
    """The size of the formulas at its leaves, together."""

    def __new__(cls, *args: Any) -> Any:
        node = super().__new__(cls, *args)
        node.depth = 1 + max((child.depth for child in node.children), default=0)
        node.size = 1 + sum(child.size for child in node.children)
        node.given = sum(child.given for child in node.children) if node.children else extent(args[0])[0]
        if node.given > limits.CONSTRUCTION_FORMULA_NODES:
            raise LimitError(f"A construction's formulas have at most {limits.CONSTRUCTION_FORMULA_NODES:,} parts.")
        if node.depth > limits.FORMULA_NESTING or node.size > limits.CONSTRUCTION_NODES:
            raise LimitError(
                f"A construction nests at most {limits.FORMULA_NESTING} levels deep, "
                f"and has at most {limits.CONSTRUCTION_NODES:,} operations."
            )
        return node

    @property
    def children(self) -> tuple[Construction, ...]:
        return tuple(arg for arg in self.args if isinstance(arg, Construction))

    @property
    def child(self) -> Construction:
        return self.children[0]

    @cached_property
    def flat(self) -> sp.Expr:
        return building.bounded(self._flatten(), self.given)

    @cached_property
    def guards(self) -> tuple[sp.Expr, ...]:
        """All that was applied on the way and is not defined everywhere, though `flat` may have lost it."""
        return tuple(dict.fromkeys(self._guards()))

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({', '.join(map(printer.doprint, self.args))})"

    def _flatten(self) -> sp.Expr:
        raise NotImplementedError

    def _guards(self) -> list[sp.Expr]:
        return [needed for child in self.children for needed in child.guards]


class Formula(Construction):
    """A leaf: (expr, *guards that expr no longer shows)."""

    tag = "formula"

    def _flatten(self) -> sp.Expr:
        return self.args[0]

    def _guards(self) -> list[sp.Expr]:
        return [*guards(self.args[0]), *self.args[1:]]


class Conformal(Construction):
    """f(x)·f(y), where the child is the formula f."""

    tag = "conformal"

    def _flatten(self) -> sp.Expr:
        return self.child.flat * swap(self.child.flat)


class Sum(Construction):
    tag = "sum"

    def _flatten(self) -> sp.Expr:
        return building.add([child.flat for child in self.children])


class Times(Construction):
    """A pointwise product. A scaling is a product with a constant formula."""

    tag = "product"

    def _flatten(self) -> sp.Expr:
        return building.multiply([child.flat for child in self.children])


class DirectSum(Sum):
    """A sum of kernels that each read their own columns."""

    tag = "direct_sum"


class TensorProduct(Times):
    """A product of kernels that each read their own columns."""

    tag = "tensor_product"


class Power(Construction):
    """(kernel, exponent), where the exponent is a constant formula."""

    tag = "power"

    @property
    def exponent(self) -> sp.Expr:
        return self.args[1].flat

    def _flatten(self) -> sp.Expr:
        return building.power(self.child.flat, self.exponent)

    def _guards(self) -> list[sp.Expr]:
        return [*super()._guards(), *guards(guard(POWER, [self.child.flat, self.exponent]))]


class Apply(Construction):
    """(kernel, name of a scalar function), such as exp or cosh."""

    tag = "apply"

    @property
    def name(self) -> str:
        return self.args[1].name

    def _flatten(self) -> sp.Expr:
        return building.apply(FUNCTIONS[self.name], self.child.flat)

    def _guards(self) -> list[sp.Expr]:
        return [*super()._guards(), *guards(guard(self.name, [self.child.flat]))]


class OnColumns(Construction):
    """(kernel, columns): K(x[columns], y[columns])."""

    tag = "columns"

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(map(int, self.args[1]))

    def _flatten(self) -> sp.Expr:
        return building.finite(on_columns(self.child.flat, self.columns))

    def _guards(self) -> list[sp.Expr]:
        return [on_columns(needed, self.columns) for needed in self.child.guards]


class Pullback(Construction):
    """(kernel, *formulas): K(g(x), g(y)), where g is one vector formula or a scalar formula for each coordinate."""

    tag = "compose"

    @property
    def map(self) -> sp.Expr | Sequence[sp.Expr]:
        images = [image.flat for image in self.children[1:]]
        return images[0] if len(images) == 1 else images

    def _flatten(self) -> sp.Expr:
        return pull_back(self.child.flat, self.map, building.substitute)

    def _guards(self) -> list[sp.Expr]:
        own = [needed for image in self.children[1:] for needed in image.guards]
        return own + [pull_back(needed, self.map, building.substitute) for needed in self.child.guards]


class Normalized(Construction):
    """K(x, y) / √(K(x, x)·K(y, y))."""

    tag = "normalized"

    def _flatten(self) -> sp.Expr:
        scale = building.power(building.substitute(self.child.flat, {y: x}), -sp.S.Half)
        return building.multiply([self.child.flat, scale, swap(scale)])

    def _guards(self) -> list[sp.Expr]:
        return [*super()._guards(), *guards(guard(POWER, [diagonal(self.child.flat), -sp.S.Half]))]


class Centered(Construction):
    """(kernel, *z): K(x, y) − K(x, z) − K(z, y) + K(z, z). A single formula gives every coordinate of z."""

    tag = "centered"

    def _flatten(self) -> sp.Expr:
        kernel, z = self.child.flat, [coordinate.flat for coordinate in self.children[1:]]
        if len(z) > 1 or kernel.has(Comparison):
            kernel = in_coordinates(kernel, len(z))
        at_x, at_y = ({p: z[0]} if len(z) == 1 else {p[i]: c for i, c in enumerate(z)} for p in (x, y))
        left, right, both = (building.substitute(kernel, table) for table in (at_x, at_y, at_x | at_y))
        return building.add([kernel, -left, -right, both])


NODES: dict[str, type[Construction]] = {
    node.tag: node
    for node in (
        *(Formula, Conformal, Sum, Times, DirectSum, TensorProduct),
        *(Power, Apply, OnColumns, Pullback, Normalized, Centered),
    )
}


def combine(node: type[Construction], parts: Sequence[Construction]) -> Construction:
    """Apply an associative operation. Repeating it makes the tree wider, not deeper."""
    return node(*(child for part in parts for child in (part.children if type(part) is node else [part])))


def uses_scalars(tree: Construction) -> bool:
    """Whether the construction treats x and y as scalars, so that it needs dimension 1."""
    if isinstance(tree, Formula | Pullback | OnColumns):
        return is_vector(tree.flat)
    return any(map(uses_scalars, tree.children))
