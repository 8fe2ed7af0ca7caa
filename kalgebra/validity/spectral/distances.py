"""Reading a formula as φ(r), where r = ‖g(x) − g(y)‖ is a distance in a space of known dimension."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import sympy as sp
from sympy import Add, Expr, S

from kalgebra.symbolic.bounds.asymptotics import substitute
from kalgebra.symbolic.bounds.polynomials import factored, is_zero
from kalgebra.symbolic.bounds.spans import Undecided
from kalgebra.symbolic.domains import Sphere
from kalgebra.symbolic.nodes import Scalar, Total, d, is_vector, parameters, swap, x, y
from kalgebra.validity.algebra import expanded
from kalgebra.validity.claims import Claim, Note, Variable
from kalgebra.validity.shapes import by_side, coefficients, difference, is_coupled, size, variables

r = Variable("r", nonnegative=True)
"""The distance. It may be 0, so that SymPy keeps sign(r) and the like."""

_SQUARE = Variable("δ", real=True)
_LARGEST = 600
_WIDEST = 4096
_MOST_DIFFERENCES = 12


@dataclass(frozen=True)
class Radial:
    """profile(distance), the distance being Euclidean, or else L1, in `dimension`: a whole number or `d`."""

    profile: Expr
    distance: Expr
    dimension: Expr
    euclidean: bool = True

    @property
    def notes(self) -> list[Note]:
        return [
            Note("φ(r) = {profile}", profile=self.profile),
            Note(
                "r = {r} is a distance in dimension {n}",
                "r = {r} est une distance en dimension {n}",
                r=self.distance,
                n=self.dimension,
            ),
        ]


class _NotRadial(Exception):
    pass


class _Differences:
    """Gives a variable to each scalar g(x) − g(y), and to each norm of a vector g(x) − g(y)."""

    def __init__(self, goal: Claim) -> None:
        self.goal = goal
        self.symbols: dict[Expr, sp.Symbol] = {}

    def _symbol(self, meaning: Expr) -> sp.Symbol:
        fact = "nonnegative" if isinstance(meaning, Total) else "real"
        return self.symbols.setdefault(meaning, Variable(f"δ{len(self.symbols)}", **{fact: True}))

    def count(self, total: Total) -> Expr:
        return S(len(total.columns or ()) or self.goal.domain.dim or d)

    def read(self, node: Expr) -> Expr:
        if not variables(node) & {x, y}:
            return node
        if isinstance(node, Total):
            return self._total(node)
        if isinstance(node, Scalar) or not is_coupled(node):
            raise _NotRadial
        if node.is_Add:
            fixed, left, right, coupled = by_side(node.args)
            if swap(Add(*left)) != -Add(*right) or (left and self.goal.domain.dim != 1 and is_vector(node)):
                raise _NotRadial
            parts = [weight * self._symbol(g - swap(g)) for g, weight in coefficients(Add(*left)).items() if left]
            return Add(*fixed, *parts, *map(self.read, coupled))
        return substitute(node, {arg: self.read(arg) for arg in node.args})

    def _total(self, node: Total) -> Expr:
        body = node.body
        if body == x * y and node.columns is None and on_sphere(self.goal):
            return 1 - self._symbol(Total((x - y) ** 2)) / 2
        is_norm = isinstance(body, sp.Abs) or (body.is_Pow and body.exp == 2)
        if not is_norm or difference(body.args[0]) is None:
            raise _NotRadial
        return self._symbol(node)


def on_sphere(goal: Claim) -> bool:
    """Whether every point of the domain has norm 1."""
    return any(isinstance(c.region, Sphere) and c.columns is None for c in goal.domain.constraints)


def read_radial(expr: Expr, goal: Claim) -> Radial | None:
    """expr as a function of one distance. Symbols other than x and y pass through."""
    if not is_coupled(expr) or size(expr) > _LARGEST:
        return None
    differences = _Differences(goal)
    try:
        form = differences.read(expr)
        meanings = {symbol: meaning for meaning, symbol in differences.symbols.items() if form.has(symbol)}
        if len(meanings) != 1:
            return _anisotropic(form, meanings, differences) if 0 < len(meanings) <= _MOST_DIFFERENCES else None
        ((symbol, meaning),) = meanings.items()
        if isinstance(meaning, Total) and isinstance(meaning.body, sp.Abs):
            return Radial(substitute(form, {symbol: r}), meaning, differences.count(meaning), euclidean=False)
        if isinstance(meaning, Total):
            return Radial(substitute(form, {symbol: r**2}), sp.sqrt(meaning), differences.count(meaning))
        profile, mirrored = substitute(form, {symbol: r}), substitute(form, {symbol: -r})
        return Radial(profile, sp.Abs(meaning), S.One) if profile == mirrored or is_zero(profile - mirrored) else None
    except (_NotRadial, Undecided):
        return None


def _anisotropic(form: Expr, meanings: dict[sp.Symbol, Expr], differences: _Differences) -> Radial:
    """Several differences that occur only through one semidefinite quadratic form, which is then r²."""
    found: list[Expr] = []

    def visit(node: Expr) -> Expr:
        if not node.has(*meanings):
            return node
        if not all(map(node.has, meanings)):
            raise _NotRadial
        constant, part = node.as_independent(*meanings, as_Add=True)
        if node.is_Add and part.is_Add and part.is_polynomial(*meanings):
            if not found:
                found.append(factored(part).as_independent(*meanings, as_Add=False)[1])
            multiple = factored(part / found[0])
            if not multiple.has(*meanings):
                return constant + multiple * _SQUARE
        return substitute(node, {arg: visit(arg) for arg in node.args})

    profile = visit(form)
    for sign in (1, -1):
        square = sign * found[0]
        if (rank := _rank(square, meanings, differences)) is not None:
            distance = sp.sqrt(square.xreplace(meanings))
            return Radial(substitute(profile, {_SQUARE: sign * r**2}), distance, rank)
    raise _NotRadial


def _rank(square: Expr, meanings: dict[sp.Symbol, Expr], differences: _Differences) -> Expr | None:
    """The dimension that a semidefinite form needs, by completing its squares. None if it is no such form."""
    goal, rank = differences.goal, S.Zero
    weights = coefficients(expanded(square))
    scalars = [symbol for symbol, meaning in meanings.items() if not isinstance(meaning, Total)]
    for symbol, meaning in meanings.items():
        if isinstance(meaning, Total):
            if isinstance(meaning.body, sp.Abs) or not goal.holds(weights.pop(symbol, S.Zero), ">="):
                return None
            rank += differences.count(meaning)
    if weights.keys() - {a * b for a in scalars for b in scalars}:
        return None
    rows = [[weights.get(a * b, S.Zero) / (1 if a == b else 2) for b in scalars] for a in scalars]
    while rows:
        (pivot, *row), *others = rows
        if pivot == 0 and not any(row):
            rows = [other[1:] for other in others]
        elif goal.holds(pivot, ">" if any(row) else ">="):
            rows = [[factored(b - o[0] * a / pivot) for a, b in zip(row, o[1:], strict=True)] for o in others]
            rank += 1
        else:
            return None
    return rank


@lru_cache(maxsize=1 << 10)
def radial_form(goal: Claim) -> Radial | None:
    """The goal as a function of one distance, into which any free length scale has been moved."""
    found = read_radial(goal.expr, goal)
    return found and without_scales(found, goal)


def without_scales(found: Radial, goal: Claim) -> Radial:
    for parameter in parameters(found.profile):
        if parameter != r and goal.holds(parameter, ">"):
            scale = sp.Dummy(positive=True)
            for power in map(sp.Rational, (1, -1, 0.5, -0.5)):
                profile = found.profile.xreplace({parameter: scale, r: r * scale**power})
                if not profile.has(scale):
                    found = replace(found, profile=profile, distance=found.distance / parameter**power)
                    break
    return found


def euclidean_form(goal: Claim) -> Radial | None:
    found = radial_form(goal)
    # Gamma functions and powers of the dimension are written out exactly, so it must be moderate.
    return found if found and found.euclidean and (found.dimension > _WIDEST) is not sp.true else None


def fixed_dimension(goal: Claim, most: int) -> tuple[Radial, int] | None:
    """The goal as a function of a Euclidean distance in one dimension, of at most `most`."""
    found = euclidean_form(goal)
    return (found, int(found.dimension)) if found and found.dimension.is_Integer and found.dimension <= most else None
