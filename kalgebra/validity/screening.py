"""A glance at a few points, which tells the search that a claim is false before it spends its budget on it.

This only ever stops a search. No proof and no refutation rests on it.
"""

from __future__ import annotations

import itertools
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import arb, fmpq

from kalgebra.errors import KalgebraError
from kalgebra.numeric.balls import BallProgram, exact_point
from kalgebra.symbolic.domains import Constraint, Domain, Interval
from kalgebra.symbolic.nodes import Comparison, d, x, y
from kalgebra.symbolic.precision import working_precision
from kalgebra.validity.claims import Claim, s, t
from kalgebra.validity.refute.factorise import negative_direction
from kalgebra.validity.refute.sampling import Space, sample, to_digits
from kalgebra.validity.shapes import CACHE, LARGE, size
from kalgebra.validity.taylor import taylor

_BITS = 96
_POINTS = 7
_WIDEST = 16
_POSITIVE_LINE = Domain(1, (Constraint(Interval(0, left_open=True)),))


@lru_cache(maxsize=256)
def _clouds(domain: Domain) -> list[list[list[Any]]]:
    """Points at random, and the same points drawn close together, where a kernel's derivatives show."""
    dim = domain.dim or max(domain.min_dim, 3)
    space, spread = Space(domain, dim), sample(domain, _POINTS, dim)
    clouds = [spread]
    for scale in (Fraction(1, 4), Fraction(1, 64)):
        drawn = ([c + scale * (p - c) for c, p in zip(spread[0], point, strict=True)] for point in spread)
        clouds.append(list(filter(None, (space.snap(point, to_digits(6)) for point in drawn))))
    return [list(map(exact_point, cloud)) for cloud in clouds]


def _kernel_fails(claim: Claim) -> bool:
    if not claim.domain.is_numeric or claim.domain.min_dim > _WIDEST or claim.expr.has(Comparison):
        return False
    kernel = BallProgram(claim.expr, claim.domain, claim.domain.dim == 1)
    for cloud in _clouds(claim.domain):
        gram = [[arb(kernel(p, q)) for q in cloud[: i + 1]] for i, p in enumerate(cloud)]
        if len(cloud) > 1 and abs(gram[1][0] - kernel(cloud[0], cloud[1])) > 0:
            return True
        direction = negative_direction(gram, claim.kind == "cpd", _BITS)
        pairs = itertools.product(enumerate(direction or ()), repeat=2)
        if sum((a * b * gram[max(i, j)][min(i, j)] for (i, a), (j, b) in pairs), arb(0)) < 0:
            return True
    return False


def _profile_fails(claim: Claim) -> bool:
    """The differences of a completely monotone function alternate in sign."""
    profile = BallProgram(claim.expr.xreplace({t: x}), _POSITIVE_LINE, True)
    for step in (fmpq(1, 64), fmpq(1, 2), fmpq(16)):
        values = [arb(profile([step * n], [step])) for n in range(1, _POINTS + 2)]
        while values:
            if any(value < 0 for value in values):
                return True
            values = [left - right for left, right in itertools.pairwise(values)]
    return False


@lru_cache(maxsize=CACHE)
def is_false(claim: Claim) -> bool:
    """True only if the claim is certainly false."""
    allowed = {x, y, d} if claim.is_kernel else {s, t}
    if not claim.expr.free_symbols <= allowed or size(claim.expr) > LARGE:
        return False
    if claim.kind == "series":
        return any(value.is_negative for value in taylor(claim.expr, 6) or ())
    try:
        with working_precision(2 * _BITS):
            return _kernel_fails(claim) if claim.is_kernel else _profile_fails(claim)
    except KalgebraError:  # The domain has too few rational points to sample.
        return False
