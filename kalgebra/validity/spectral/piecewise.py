"""A profile on the half-line as smooth pieces, and whether it is multiply monotone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from kalgebra.symbolic.bounds.asymptotics import limit, substitute
from kalgebra.symbolic.bounds.constants import compare, is_infinite
from kalgebra.symbolic.bounds.pieces import cut, exact_roots, first_kink
from kalgebra.symbolic.bounds.polynomials import factored, is_zero
from kalgebra.symbolic.bounds.sampling import sampled_signs
from kalgebra.symbolic.bounds.spans import POSITIVE_LINE, Span, Undecided
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.requirements import requirements
from kalgebra.symbolic.slopes import differentiated
from kalgebra.validity.claims import Claim, Note
from kalgebra.validity.shapes import is_continuous, is_finite, size
from kalgebra.validity.spectral.distances import Radial, r

_MOST_PIECES = 12
_LARGEST = 1200


class Piece(NamedTuple):
    """A formula in r without kinks, for r strictly between `low` and `high`."""

    low: Expr
    high: Expr
    expr: Expr


Pieces = Sequence[Piece]


def holds_on(piece: Piece, expr: Expr, relation: str, goal: Claim) -> bool:
    return proves(expr, relation, goal.domain, {**goal.known, r: Span(piece.low, piece.high, True, True)})


def is_smooth(pieces: Pieces, goal: Claim) -> bool:
    """Whether each formula is real and finite inside its piece."""
    return all(
        is_finite(piece.expr)
        and not piece.expr.has(sp.Derivative)
        and all(holds_on(piece, needed.subject, needed.relation, goal) for needed in requirements(piece.expr))
        for piece in pieces
    )


def is_nonnegative(pieces: Pieces, goal: Claim) -> bool:
    return all(holds_on(piece, piece.expr, ">=", goal) for piece in pieces)


def may_be_nonnegative(pieces: Pieces) -> bool:
    """False if a few samples show a negative value, which spares the proofs that would come to nothing."""
    return not any(-1 in sampled_signs(piece.expr, ((r, Span(piece.low, piece.high, True, True)),)) for piece in pieces)


def value_at(expr: Expr, point: Expr, side: int, goal: Claim) -> Expr | None:
    """The finite limit of a formula without kinks, as r nears a point from above (side 1) or below (side −1)."""
    with suppress(Undecided):
        needs = requirements(expr)
        if not is_infinite(point) and all(goal.holds(substitute(n.subject, {r: point}), n.relation) for n in needs):
            return substitute(expr, {r: point})
    value = limit(expr, r, point, side) if expr.free_symbols == {r} else expr if not expr.has(r) else None
    return value if value is not None and is_finite(value) else None


def jumps(pieces: Pieces, goal: Claim) -> Iterator[Expr | None]:
    """The rise from each piece to the next, or None where it is not known."""
    for before, after in pairwise(pieces):
        left, right = value_at(before.expr, after.low, -1, goal), value_at(after.expr, after.low, 1, goal)
        yield None if left is None or right is None else right - left


def is_joined(pieces: Pieces, goal: Claim) -> bool:
    return all(jump is not None and is_zero(jump) for jump in jumps(pieces, goal))


def _resolve(expr: Expr, span: Span, goal: Claim) -> Iterator[Piece]:
    piece, kink = Piece(span.low, span.high, expr), first_kink(expr)
    if kink is None:
        yield piece
        return
    for relation, branch in ((">", kink.above), ("<", kink.below)):
        if holds_on(piece, kink.switch, relation if kink.on is not None else relation + "=", goal):
            yield from _resolve(substitute(expr, {kink.node: branch}), span, goal)
            return
    roots = exact_roots(kink.switch, r, span)
    if not roots:
        raise Undecided
    for part in cut(span, roots):
        yield from _resolve(expr, part.interior, goal)


@lru_cache(maxsize=1 << 10)
def split(profile: Expr, goal: Claim) -> Pieces | None:
    """The pieces of a profile on (0, ∞). With sign or step in it, it is checked to be continuous on [0, ∞)."""
    pieces: list[Piece] = []
    try:
        for piece in _resolve(profile, POSITIVE_LINE, goal):
            merges = pieces and pieces[-1].expr == piece.expr
            pieces.append(piece._replace(low=pieces.pop().low) if merges else piece)
            if len(pieces) > _MOST_PIECES:
                return None
        if not is_continuous(profile):
            values = [(substitute(profile, {r: p.low}), value_at(p.expr, p.low, 1, goal)) for p in pieces]
            # A point where two equal pieces were merged could still hold another value.
            merged = len(pieces) < len(list(_resolve(profile, POSITIVE_LINE, goal)))
            if merged or not is_joined(pieces, goal) or any(b is None or not is_zero(a - b) for a, b in values):
                return None
    except Undecided:
        return None
    return tuple(pieces)


def smooth_profile(form: Radial) -> Expr | None:
    """The profile, if it has no kink."""
    return form.profile if first_kink(form.profile) is None and is_continuous(form.profile) else None


def stopping_points(profile: Expr, reach: Expr) -> list[Expr]:
    """Distances from `reach` on at which a smooth profile may naturally end: zeros, flat points and returns."""
    if profile.free_symbols != {r} or first_kink(profile):
        return [reach]
    start = profile.xreplace({r: S.Zero})
    levels = [profile, differentiated(profile, r), *([profile - start] if is_finite(start) else [])]
    firsts = [root for level in levels for root in exact_roots(level, r, Span(reach))[:1]]
    return list(dict.fromkeys([reach, *firsts]))


def continuations(form: Radial, goal: Claim) -> Iterator[tuple[Pieces, list[Note]]]:
    """The profile in pieces; then, if the domain bounds r, profiles that agree with it there and later stay level."""
    if pieces := split(form.profile, goal):
        yield pieces, form.notes
    reach = goal.bounds(form.distance).high
    if not is_infinite(reach) and reach != 0:
        for stop in stopping_points(form.profile, reach):
            if (levelled := held_level(form.profile, stop, goal)) and levelled != pieces:
                note = Note(
                    "r ≤ {stop} on the domain, and φ is taken constant from there on",
                    "r ≤ {stop} sur le domaine, et φ est prise constante au-delà",
                    stop=stop,
                )
                yield levelled, [*form.notes, note]


def held_level(profile: Expr, stop: Expr, goal: Claim) -> Pieces | None:
    """The profile up to `stop`, and its value there from then on."""
    pieces = split(profile, goal) or ()
    orders = [compare(piece.low, stop) for piece in pieces]
    if not pieces or None in orders:
        return None
    *kept, last = (piece for piece, order in zip(pieces, orders, strict=True) if order == -1)
    level = value_at(last.expr, stop, -1, goal)
    if level is None or not is_continuous(profile):
        return None
    if not last.expr.has(r):
        return (*kept, last._replace(high=S.Infinity))
    return (*kept, last._replace(high=stop), Piece(stop, S.Infinity, level))


def slope(pieces: Pieces) -> Pieces:
    """−f′(r)."""
    return [piece._replace(expr=_tidy(-differentiated(piece.expr, r))) for piece in pieces]


def descent(pieces: Pieces) -> Pieces:
    """−f′(r)/r, which is −2 times the derivative in r²."""
    return [piece._replace(expr=_tidy(-differentiated(piece.expr, r) / r)) for piece in pieces]


@lru_cache(maxsize=1 << 10)
def _tidy(expr: Expr) -> Expr:
    # The second pass cancels what squared roots gave back in the first.
    return S.NaN if size(expr) > _LARGEST else min(expr, factored(factored(expr)), key=size)


def is_multiply_monotone(pieces: Pieces, twice_order: int, goal: Claim) -> bool:
    """Whether g(r) is a constant ≥ 0 plus a mixture of the functions (a² − r²)₊^m, with 2m ≥ twice_order.

    By Williamson's theorem it is, for a whole m, if g and its first m descents are nonnegative, all but the last of
    them continuous, and the last nonincreasing.
    """
    # A function that does not rise is nonnegative if its last piece is.
    if not may_be_nonnegative(pieces) or not is_nonnegative(pieces[-1:], goal) or not is_smooth(pieces, goal):
        return False
    lower = descent(pieces)
    if twice_order <= 0:
        rises = (jump is None or not goal.holds(jump, "<=") for jump in jumps(pieces, goal))
        return is_nonnegative(lower, goal) and is_smooth(lower, goal) and not any(rises)
    (_, end, first), *others = pieces
    # The solutions of this equation are the multiples of √(a² − r²).
    if twice_order == 1 and [p.expr for p in others] == [0] and is_zero(lower[0].expr * (end**2 - r**2) - first):
        return is_nonnegative(pieces, goal)
    return is_multiply_monotone(lower, twice_order - 2, goal) and is_joined(pieces, goal)
