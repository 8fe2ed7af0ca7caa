"""Mercer's integral condition, ∬ K(x, y) f(x) f(y) dx dy ≥ 0 for every f, by quadrature. It is evidence only."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kalgebra import limits
from kalgebra.errors import DataError, LimitError
from kalgebra.kernels.build import kernel
from kalgebra.kernels.kernel import Kernel
from kalgebra.numeric.quadrature import Box, bounding_box, box_rule, nodes_per_axis
from kalgebra.options import whole_number
from kalgebra.validity.gram import GramReport, check_gram, lowest_direction

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class MercerEvidence:
    """The integral operator of a kernel on a box, discretised as √wᵢ K(xᵢ, xⱼ) √wⱼ."""

    subject: str
    nodes: Array
    weights: Array
    operator: GramReport

    @property
    def consistent(self) -> bool:
        """Whether no f was found that breaks the condition. True is no proof."""
        return self.operator.is_pd

    @property
    def minimum(self) -> float:
        """The least value of the integral over f with ∫ f² = 1."""
        return self.operator.min_eigenvalue

    @property
    def worst_function(self) -> Array:
        """The f that gives `minimum`, at `nodes`."""
        return lowest_direction(self.operator.matrix, centred=False)[1] / np.sqrt(self.weights)

    def integral(self, f: Callable[[Array], ArrayLike]) -> float:
        """∬ K(x, y) f(x) f(y) dx dy, where f takes the array (n, dim) of nodes and gives n values."""
        values = np.asarray(f(self.nodes.copy()), dtype=np.float64).ravel()
        if len(values) not in (1, len(self.nodes)) or not np.isfinite(values).all():
            raise DataError(f"f must give one finite value for each of the {len(self.nodes)} rows that it is given.")
        weighted = np.sqrt(self.weights) * values
        return float(weighted @ self.operator.matrix @ weighted)

    def __bool__(self) -> bool:
        raise TypeError("Evidence is neither true nor false. Read .consistent, or prove the kernel with check(k).")

    def __str__(self) -> str:
        if self.operator.verdict == "asymmetric":
            found = "the kernel is not symmetric, which Mercer's theorem needs"
        else:
            outcome = f"the condition {'holds' if self.consistent else 'fails'} on this grid"
            found = (
                f"{outcome}: the least ∬ K(x,y) f(x) f(y) with ∫ f² = 1 is {self.minimum:.3g}"
                f" (rounding noise {self.operator.tolerance:.1g})"
            )
        return (
            f"Numerical evidence, not a proof, for {self.subject} with {len(self.nodes)} nodes:\n  {found}.\n"
            "  check(k) gives a proof or a certified counterexample."
        )

    __repr__ = __str__


def check_mercer(k: Kernel | str, box: Box | None = None, *, nodes: int = 512) -> MercerEvidence:
    """Minimise ∬ K(x, y) f(x) f(y) dx dy over f with ∫ f² = 1, by Gauss–Legendre quadrature on at most `nodes` nodes.

    The integrals run over `box`, a list of (low, high), or over the kernel's domain if that is a bounded box.
    The condition is equivalent to being PD only for a continuous kernel.
    """
    k = kernel(k) if isinstance(k, str) else k
    if whole_number("nodes", nodes, 2) > limits.MERCER_CONDITION_NODES:
        raise LimitError(f"Mercer's condition is tested on at most {limits.MERCER_CONDITION_NODES:,} nodes.")
    sides = bounding_box(k.domain, box)
    if (count := nodes_per_axis(nodes, len(sides))) < 2:
        raise LimitError(
            f"{nodes} nodes leave fewer than two on each of {len(sides)} axes. Raise nodes, or use check(k)."
        )
    points, weights = box_rule(sides, count)
    roots = np.sqrt(weights)
    where = " x ".join(f"[{low:g},{high:g}]" for low, high in sides)
    return MercerEvidence(
        f"{k} on {where}", points, weights, check_gram(roots[:, None] * k.lambdify()(points, points) * roots)
    )
