"""The only judge of a counterexample. The search and `verify` both come here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from flint import arb

from kalgebra.numeric.balls_gram import BallKernel, Points
from kalgebra.numeric.balls_objects import comparer
from kalgebra.symbolic.precision import working_precision
from kalgebra.symbolic.requirements import requirements
from kalgebra.validity.budget import Work

if TYPE_CHECKING:
    from kalgebra.kernels.kernel import Kernel

PRECISIONS = (128, 512, 2048, 8192)
_PRINTED_BITS = 20


def ball_kernel(k: Kernel) -> BallKernel:
    """The rigorous evaluator of a kernel whose parameters all have values."""
    shown = set(requirements(k.bound))
    return BallKernel(k.bound, k.domain, [need for need in k.requirements if need not in shown], comparer)


def quadratic_form(kernel: BallKernel, points: Points, coefficients: Sequence[Fraction | int], work: Work) -> arb:
    """cᵀKc, at the first precision that settles its sign. It is NaN unless K is provably defined at every pair."""
    dim = len(points[0])
    work.spend(len(points) ** 2 + 3 * len(points) * dim)
    terms = kernel.terms(points, coefficients)

    def total(bits: int) -> arb:
        work.spend(len(terms) * (3 + kernel.cost(dim, bits)))
        return kernel.total(points, terms)

    return _settled(total)


def asymmetry(kernel: BallKernel, first: Sequence, second: Sequence, precisions: Sequence[int] = PRECISIONS) -> arb:
    """K(first, second) − K(second, first), at the first precision that settles its sign."""
    terms = [(Fraction(1), 0, 1), (Fraction(-1), 1, 0)]
    return _settled(lambda bits: kernel.total([first, second], terms), precisions)


def _settled(compute: Callable[[int], arb], precisions: Sequence[int] = PRECISIONS) -> arb:
    for bits in precisions:
        with working_precision(bits):
            value = compute(bits)
        if value.is_finite() and (value.is_zero() or value.rel_accuracy_bits() >= _PRINTED_BITS):
            break
    return value


def is_negative(value: arb) -> bool:
    return value.is_finite() and value < 0


def is_nonzero(value: arb) -> bool:
    return value.is_finite() and not value.contains(0)
