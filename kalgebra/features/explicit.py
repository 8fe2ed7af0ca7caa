"""A finite feature map whose features are formulas."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, cmp_to_key
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp
from sympy import S
from sympy.polys.matrices import DomainMatrix

from kalgebra import limits
from kalgebra.errors import FeatureMapError, LimitError, ParameterError
from kalgebra.features.closure import WORK, Asymmetric, Factorisation, Walk, factorise
from kalgebra.features.counting import CEILING, count, most_terms
from kalgebra.features.maps import FeatureMap, Step, count_text
from kalgebra.kernels.evaluation import float_values
from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.monomials import Budget, Monomial, Polynomial, TooLarge, accumulate
from kalgebra.symbolic.nodes import Component, swap, x
from kalgebra.symbolic.printing import to_latex, to_text, to_unicode
from kalgebra.symbolic.separable import FAILURES, collect

if TYPE_CHECKING:
    from kalgebra.features.evaluation import Program

# A map with more terms than this is counted first, and built only when its features are asked for.
EAGER_TERMS = 10_000
APPROXIMATIONS = "Use low_rank_features(k, X), or fourier_features(k) if the kernel is stationary."


class Indefinite(FeatureMapError):
    """A finite-rank kernel has a negative pivot."""


class ExplicitMap(FeatureMap):
    """K(x, y) = φ(x)ᵀQφ(y) with the fewest features, each a formula in x.

    Attributes:
        conditional: whether Q may have one negative direction, as a CPD kernel needs.
    """

    order: int | None = None
    radius: float = np.inf

    def __init__(self, kernel: Kernel, conditional: bool = False) -> None:
        self.kernel, self.conditional = kernel, conditional
        self._rank = self._count()
        try:
            self.dim = self._rank if self._rank and self._rank > EAGER_TERMS else len(self.factorisation.squares)
        except LimitError:
            # Few terms, but costly relations among them, as on a sphere.
            self.dim = self._rank = None if self._rank or self.order is not None else count(kernel.bound, kernel)
            if self.dim is None:
                raise

    def _count(self) -> int | None:
        """The dimension, if it may be large and can be told without building the map."""
        is_small = most_terms(self.kernel.bound, self.kernel.domain.min_dim) <= EAGER_TERMS
        return None if is_small else count(self.kernel.bound, self.kernel)

    def _terms(self, walk: Walk) -> Polynomial:
        return walk.construction(self.kernel.tree)

    def _target(self, walk: Walk) -> Polynomial:
        """What φ(x)ᵀQφ(y) must equal."""
        return walk.separator.expand(self.kernel.bound)

    def _size_text(self) -> str:
        most = most_terms(self.kernel.bound, self.kernel.domain.min_dim)
        is_telling = self.kernel.domain.min_dim < most < CEILING
        return f"its dimension is at most {most}" if is_telling else "it has too many terms"

    @property
    def error_bound(self) -> float:
        """A bound on |K(x, y) − φ(x)ᵀφ(y)| for ‖x‖, ‖y‖ ≤ `radius`, in exact arithmetic."""
        return 0.0

    @property
    def is_too_large(self) -> bool:
        return bool(self.dim > limits.FEATURE_DIMENSION)

    @cached_property
    def factorisation(self) -> Factorisation:
        rank = self._rank or 0
        if rank > limits.FEATURE_DIMENSION:
            raise LimitError(
                f"The feature map of {self.kernel} has dimension {count_text(rank)}, and at most "
                f"{limits.FEATURE_DIMENSION} features can be built. {APPROXIMATIONS}"
            )
        try:
            found = factorise(
                self._terms, self.kernel, Budget(10 * WORK + 60 * rank if rank else WORK), self.conditional, rank
            )
        except TooLarge:
            size = f"its dimension is {rank}" if rank else self._size_text()
            raise LimitError(
                f"The feature map of {self.kernel} is too large to derive exactly: {size}. {APPROXIMATIONS}"
            ) from None
        except Asymmetric:
            raise FeatureMapError(
                f"{self.kernel} is not symmetric, so it has no feature map. check(k) shows two points where it fails."
            ) from None
        self._require_definite(found)
        return found

    def _require_definite(self, found: Factorisation) -> None:
        known = self.kernel.free_ranges
        if (pivot := found.negative(known)) is not None:
            claim = "conditionally positive definite" if self.conditional else "positive definite"
            raise Indefinite(
                f"{self.kernel} is not {claim} on {self.kernel.domain}, so it has no feature map: written as "
                f"u(x)ᵀMu(y) with independent functions u, M has the pivot {to_text(pivot)}. "
                + ("check(k) gives a witness." if self.conditional else "If it is CPD, use cpd_features(k).")
            )
        if 0 in found.pivot_signs(known):
            raise ParameterError(f"The signs in Q depend on the free parameters of {self.kernel}. Give them values.")

    def _spelled(self, expr: sp.Expr) -> sp.Expr:
        return expr.xreplace({x[0]: x}) if self.kernel.domain.dim == 1 else expr

    @property
    def derivation(self) -> Sequence[Step]:  # type: ignore[override]
        if self.is_too_large:
            return [Step("The features are counted by the closure rules, and are too many to list.")]
        if self.is_minimal:
            last = "The features are linearly independent on {}, so no map has fewer."
        else:
            last = "The features are not proved to be linearly independent on {}, so a map with fewer may exist."
        return [*self.factorisation.steps, Step(last, (self.kernel.domain,))]

    @cached_property
    def is_minimal(self) -> bool:
        """Whether `dim` is proved to be the rank of the kernel, for all but exceptional values of free parameters."""
        from kalgebra.features.minimality import proved_independent

        return bool(self._rank) or proved_independent(self.factorisation, self.kernel)

    @cached_property
    def conditions(self) -> tuple[sp.Basic, ...]:
        """What the free parameters must meet for the features to be real and finite."""
        return () if self.is_too_large else self.factorisation.conditions(self.kernel.free_ranges)

    @cached_property
    def signs(self) -> np.ndarray:
        return np.array(self.factorisation.signs(self.kernel.free_ranges), dtype=float)

    @cached_property
    def features(self) -> list[sp.Expr]:
        """The features, as formulas in x[0], x[1], ..., or in x for points of dimension 1."""
        found = self.factorisation
        separation, known = found.separation, self.kernel.free_ranges
        atoms = [self._spelled(atom) for atom in separation.atoms]
        powers = {pair: atoms[pair[0]] ** pair[1] for pair in set().union(*separation.functions)}
        pivots, choices = found.distinct_pivots
        roots = [_root(sign * pivot, known) for sign, pivot in zip(found.pivot_signs(known), pivots, strict=True)]
        if all(map(_is_coordinate, atoms)) and all(len(column) == 1 for _, column in found.squares):
            return _monomials(roots, choices, powers, [separation.functions[min(c)] for _, c in found.squares])
        return [
            roots[choice] * self._spelled(found.function(square))
            for choice, square in zip(choices, found.squares, strict=True)
        ]

    @cached_property
    def expr(self) -> sp.ImmutableMatrix:
        """The features as a SymPy column."""
        if self.dim < 2:
            return sp.ImmutableMatrix(self.dim, 1, self.features)
        # Matrix's constructor converts and compares each entry, which takes as long as deriving it.
        rows = {index: {0: feature} for index, feature in enumerate(self.features)}
        return DomainMatrix(rows, (self.dim, 1), sp.EXRAW).to_Matrix().as_immutable()

    @property
    def names(self) -> list[str]:
        return self.named(self.kernel.domain.names)

    def named(self, columns: Sequence[str] | None) -> list[str]:
        """The features as text, with the given names for the coordinates."""
        if columns is None:
            return [to_text(feature) for feature in self.features]
        symbols = {self._spelled(x[i]): sp.Symbol(str(name), real=True) for i, name in enumerate(columns)}
        return [to_text(feature.xreplace(symbols)) for feature in self.features]

    @cached_property
    def _program(self) -> Program:
        from kalgebra.features.evaluation import Program

        float_values(self.kernel)
        return Program(self.factorisation.separation, self.factorisation.squares, self.kernel.domain)

    def transform(self, points: np.ndarray) -> np.ndarray:
        return self._program(points)

    def verify(self) -> bool:
        """Check symbolically that φ(x)ᵀQφ(y) − K(x, y) is 0 on the domain, from `expr` and the flat formula.

        For a truncated series, K is the truncated kernel.
        """
        inner = sp.Add(*(int(sign) * f * swap(f) for sign, f in zip(self.signs, self.expr, strict=True)))
        walk = Walk(self.kernel, self.kernel.domain, Budget(100 * WORK))
        try:
            difference = dict(walk.separator.expand(inner))
            accumulate(difference, self._target(walk), S.NegativeOne)
            return not collect(walk.separator, difference).matrix
        except FAILURES:
            return False

    def truncate(self, order: int | None = None, tol: float | None = None, radius: float | None = None) -> ExplicitMap:
        """This map itself, which is finite already."""
        return self

    def subs(self, values: Any = None, /, **named: Any) -> ExplicitMap:
        """The map of the kernel with new values for its parameters."""
        return ExplicitMap(self.kernel.subs(values, **named), conditional=self.conditional)

    def to_numpy(self, name: str = "features") -> str:
        """The source of a standalone function that needs NumPy, and SciPy for special functions."""
        from kalgebra.features.source import numpy_source

        return numpy_source(self, name)

    def _lines(self, limit: int) -> list[str]:
        if self.is_too_large:
            return [f"  Too large to build: the limit is {limits.FEATURE_DIMENSION} features. {APPROXIMATIONS}"]
        width = len(str(min(limit, self.dim) - 1))
        lines = [f"  {f'φ[{i}]':<{width + 3}} = {to_unicode(f)}" for i, f in enumerate(self.features[:limit])]
        if self.dim > limit:
            lines.append(f"  … and {self.dim - limit} more")
        if (self.signs < 0).any():
            lines.append(f"  K(x, y) = φ(x)ᵀQφ(y), with Q = diag({', '.join(self._diagonal(limit, '…', '−1'))})")
        if self.conditions:
            lines.append("  provided that " + " and ".join(map(to_unicode, self.conditions)))
        return lines

    def _diagonal(self, limit: int, dots: str, minus: str) -> list[str]:
        entries = ["1" if sign > 0 else minus for sign in self.signs]
        return entries if len(entries) <= limit else [entries[0], dots, *entries[-2:]]

    def to_latex(self, limit: int = 10_000) -> str:
        if self.is_too_large:
            return rf"\dim \varphi = \text{{{count_text(self.dim)}}}"
        rows = [to_latex(feature) for feature in self.features[:limit]] + [r"\vdots"] * (self.dim > limit)
        parts = [rf"\varphi(x) = {column_latex(rows)}"]
        if self.dim > limit:
            parts.append(rf"\dim \varphi = {self.dim}")
        if (self.signs < 0).any():
            parts.append(r"Q = \operatorname{diag}(" + ", ".join(self._diagonal(limit, r"\dots", "-1")) + ")")
        return r", \quad ".join([*parts, *map(to_latex, self.conditions)])


def column_latex(rows: Sequence[str]) -> str:
    return r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}"


def _root(pivot: sp.Expr, known: dict[sp.Symbol, sp.Interval]) -> sp.Expr:
    """A square root of the pivot. Its sign is free, so the root of c² is c rather than |c|."""
    if not known:
        return sp.sqrt(pivot)
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(pivot)]
    whole = sp.Mul(*(base ** (e // 2) for base, e in factors if e.is_Integer and base.free_symbols))
    return whole * sp.sqrt(pivot / whole**2)


def _is_coordinate(atom: sp.Expr) -> bool:
    return isinstance(atom, Component) or atom == x


def _monomials(
    scales: list[sp.Expr], choices: list[int], powers: dict[tuple[int, int], sp.Expr], functions: list[Monomial]
) -> list[sp.Expr]:
    """scale × monomial, without SymPy's search for factors to combine: powers of distinct coordinates have none."""
    parts = [scale.as_coeff_mul() for scale in scales]
    factors = sorted({*powers.values(), *(f for _, rest in parts for f in rest)}, key=cmp_to_key(sp.Basic.compare))
    position = {factor: index for index, factor in enumerate(factors)}
    of_power = {pair: position[power] for pair, power in powers.items()}
    of_scale = [([] if number is S.One else [number], [position[f] for f in rest]) for number, rest in parts]
    products = []
    for choice, function in zip(choices, functions, strict=True):
        number, rest = of_scale[choice]
        ordered = [factors[index] for index in sorted(rest + [of_power[pair] for pair in function])]
        # Private, but ten times as fast as Mul(..., evaluate=False), which checks each factor.
        products.append(sp.Mul._from_args(number + ordered, is_commutative=True) if function else scales[choice])
    return products
