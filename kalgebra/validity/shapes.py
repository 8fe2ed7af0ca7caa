"""Reading the shape of a formula: what depends on x and on y, and what it is a function of."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import sympy
from sympy import Add, Basic, Expr, Mul, S

from kalgebra.symbolic.bounds import asymptotics
from kalgebra.symbolic.bounds.spans import Undecided
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.nodes import Scalar, swap, x, y
from kalgebra.validity.claims import Variable, s, t

CACHE = 1 << 14
LARGE = 1000
"""The number of nodes past which a formula is only taken apart, and no longer studied as a whole."""
_MOST_CANDIDATES = 60
BOTH = frozenset([x, y])


@lru_cache(maxsize=4 * CACHE)
def variables(expr: Basic) -> frozenset[Basic]:
    """Which of x, y and the profile variables occur in expr."""
    if expr.is_Symbol:
        return frozenset([expr] if expr in BOTH or isinstance(expr, Variable) else [])
    return frozenset().union(*map(variables, expr.args))


@lru_cache(maxsize=4 * CACHE)
def size(expr: Basic) -> int:
    """The number of nodes."""
    return 1 + sum(map(size, expr.args))


@lru_cache(maxsize=4 * CACHE)
def is_continuous(expr: Basic) -> bool:
    """Whether expr is built from operations that are continuous wherever they are defined."""
    function = function_of(expr)
    if (function and not function.continuous) or (expr.is_Pow and expr.base.is_zero):
        return False
    return all(map(is_continuous, expr.args))


def is_analytic(profile: Expr) -> bool:
    """Whether a profile, where defined, is continuous and has SymPy's derivative except at isolated points."""
    # The derivatives of Γ are not in the table of functions, so nothing could be proved about them.
    corners = profile.atoms(sympy.Abs, sympy.Min, sympy.Max, sympy.gamma)
    return is_continuous(profile) and all(map(is_constant, corners))


def has_extremes(profile: Expr) -> bool:
    return not all(map(is_constant, profile.atoms(sympy.Min, sympy.Max)))


def is_constant(expr: Basic) -> bool:
    return not variables(expr)


def is_coupled(expr: Basic) -> bool:
    """Whether expr involves both x and y."""
    return variables(expr) >= BOTH


def is_finite(expr: Expr) -> bool:
    """Whether a substitution has left no trace of a division by zero or of a complex value."""
    return not expr.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, S.ImaginaryUnit, sympy.AccumBounds)


def at(expr: Expr, values: Mapping[Expr, Expr]) -> Expr | None:
    """expr with values put in, or None if that is not finite or would take huge numbers."""
    try:
        value = asymptotics.substitute(expr, values)
    except Undecided:
        return None
    return value if is_finite(value) else None


def rebuilt(node: Expr, args: Sequence[Expr]) -> Expr:
    """The node with other arguments."""
    if tuple(args) == node.args:
        return node
    return asymptotics.extreme(node.func, args) if isinstance(node, sympy.Min | sympy.Max) else node.func(*args)


def on_diagonal(expr: Expr) -> Expr | None:
    """K(x, x), or None if it exists only as a limit."""
    return at(expr, {y: x})


def terms(expr: Expr) -> tuple[Expr, ...]:
    return Add.make_args(expr)


def factors(expr: Expr) -> list[Expr]:
    """The factors of expr, with exp(a + b) read as exp(a)·exp(b)."""
    return [
        part
        for factor in Mul.make_args(expr)
        for part in ([sympy.exp(term) for term in terms(factor.exp)] if isinstance(factor, sympy.exp) else [factor])
    ]


def split_constant(expr: Expr) -> tuple[Expr, Expr]:
    """(c, K) with expr = c·K, where no factor of K is constant."""
    constant, rest = sympy.sift(Mul.make_args(expr), is_constant, binary=True)
    return (Mul(*constant), Mul(*rest)) if constant else (S.One, expr)


def coefficients(expr: Expr) -> dict[Expr, Expr]:
    """The constant that multiplies each term; the constant term is listed under 1."""
    table: dict[Expr, Expr] = {}
    for term in terms(expr):
        constant, rest = split_constant(term)
        table[rest] = table.get(rest, S.Zero) + constant
    return table


def by_side(parts: tuple[Expr, ...] | list[Expr]) -> tuple[list[Expr], list[Expr], list[Expr], list[Expr]]:
    """The parts that are constant, in x alone, in y alone, and in both."""
    groups = sympy.sift(parts, lambda part: variables(part) & BOTH)
    return groups[frozenset()], groups[frozenset([x])], groups[frozenset([y])], groups[BOTH]


def difference(expr: Expr) -> Expr | None:
    """g, if expr is g(x) − g(y)."""
    constant, rest = split_constant(expr)
    fixed, left, right, coupled = by_side(terms(rest))
    if fixed or coupled or not left or swap(Add(*left)) != -Add(*right):
        return None
    return constant * Add(*left)


def summand(expr: Expr) -> Expr | None:
    """g, if expr is g(x) + g(y)."""
    constant, rest = split_constant(expr)
    fixed, left, right, coupled = by_side(terms(rest))
    if coupled or not left or swap(Add(*left)) != Add(*right):
        return None
    return constant * (Add(*left) + Add(*fixed) / 2)


def ratio(multiple: Expr, unit: Expr) -> Expr | None:
    """multiple/unit, if that is a constant and divides by no parameter that could vanish."""
    quotient = multiple / unit
    poles = (factor for factor in Mul.make_args(quotient) if factor.is_Pow and not factor.exp.is_nonnegative)
    if is_constant(quotient) and all(pole.is_number or multiple.has(pole) for pole in poles):
        return quotient
    return None


def _within_sum(node: Expr, inner: Expr) -> tuple[Expr, Expr] | None:
    """(c, rest) with node = c·inner + rest, where rest has none of the variable terms of the sum `inner`."""
    have, wanted = coefficients(node), coefficients(inner)
    keys = [key for key in wanted if key != 1]
    if not all(key in have for key in keys):
        return None
    factor = ratio(have[keys[0]], wanted[keys[0]])
    if factor is None or any(have[key] != factor * wanted[key] for key in keys):
        return None
    return factor, Add(*(c * key for key, c in have.items() if key not in keys)) - factor * wanted.get(S.One, 0)


def _within_product(node: Expr, inner: Expr) -> tuple[Expr, Expr] | None:
    """(n, rest) with node = innerⁿ·rest for a whole number n. A fractional one would lose signs."""
    have = dict(factor.as_base_exp() for factor in Mul.make_args(node))
    constant, inner = split_constant(inner)
    wanted = dict(factor.as_base_exp() for factor in Mul.make_args(inner))
    if constant != 1 or len(have) < len(Mul.make_args(node)) or len(wanted) < len(Mul.make_args(inner)):
        return None
    powers = {have.get(base, S.Zero) / exponent for base, exponent in wanted.items()}
    power = powers.pop()
    if powers or not power.is_Integer or power == 0:
        return None
    return power, Mul(*(base**exponent for base, exponent in have.items() if base not in wanted))


def substitute(expr: Expr, inner: Expr, value: Expr) -> Expr:
    """Put `value` for `inner`, also where SymPy has merged `inner` into a larger sum or product."""
    needed = variables(inner)

    def visit(node: Expr) -> Expr:
        if node == inner:
            return value
        if not needed <= variables(node) or not node.args or isinstance(node, Scalar):
            return node
        if inner.is_Add and node.is_Add and (found := _within_sum(node, inner)):
            return found[0] * value + visit(found[1])
        multiplicative = inner.is_Mul or inner.is_Pow or isinstance(inner, sympy.exp)
        if multiplicative and not node.is_Add and (found := _within_product(node, inner)):
            return value ** found[0] * visit(found[1])
        return rebuilt(node, [visit(arg) for arg in node.args])

    return visit(expr)


@lru_cache(maxsize=CACHE)
def _leaves(expr: Basic) -> frozenset[Basic]:
    """The sums over coordinates, components and bare variables that a formula is made of."""
    if is_constant(expr):
        return frozenset()
    return (
        frozenset([expr]) if isinstance(expr, Scalar) or expr.is_Symbol else frozenset().union(*map(_leaves, expr.args))
    )


def _inner_parts(node: Expr) -> Iterator[Expr]:
    """What a formula could be a function of. It lies on every branch, so a few branches are enough to meet it."""
    yield node
    changing = [arg for arg in node.args if not is_constant(arg)]
    if node.is_Mul:
        yield Mul(*changing)
        powers = [factor.as_base_exp() for factor in changing]
        if all(exponent.is_Integer for _, exponent in powers):
            degree = math.gcd(*(int(exponent) for _, exponent in powers))
            yield Mul(*(base ** (exponent / degree) for base, exponent in powers))
    elif node.is_Add and len(changing) > 1:
        total = Add(*changing).as_content_primitive()[1]
        yield -total if all(term.could_extract_minus_sign() for term in terms(total)) else total
    if not isinstance(node, Scalar):
        for arg in [arg for arg in changing if _leaves(arg) == _leaves(node)][:2]:
            yield from _inner_parts(arg)


@lru_cache(maxsize=CACHE)
def profiles(expr: Expr) -> tuple[tuple[Expr, Expr], ...]:
    """The pairs (f, inner) with expr = f(inner), innermost first. f is written in `s`, and may be `s` itself."""
    most = 0 if is_constant(expr) else _MOST_CANDIDATES if size(expr) <= LARGE else _MOST_CANDIDATES // 6
    candidates = dict.fromkeys(itertools.islice(_inner_parts(expr), most))
    found = ((substitute(expr, inner, s), inner) for inner in sorted(candidates, key=size))
    return tuple((profile, inner) for profile, inner in found if variables(profile) == {s})


def even_profiles(expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The same, but an even function of an antisymmetric u is given as a function of u²."""
    for profile, inner in profiles(expr):
        if on_diagonal(inner) != 0 or swap(inner) != -inner:
            yield profile, inner
        elif is_continuous(profile) and profile.xreplace({s: -s}) == profile:
            yield profile.xreplace({s: sympy.sqrt(t)}).xreplace({t: s}), inner**2
