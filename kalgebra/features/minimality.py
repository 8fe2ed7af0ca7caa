"""A proof that features are linearly independent: a determinant of their values that is not 0 in ball arithmetic."""

from __future__ import annotations

import math
from fractions import Fraction

import sympy as sp
from flint import arb, arb_mat

from kalgebra.features.closure import Factorisation
from kalgebra.kernels.kernel import Kernel
from kalgebra.numeric.balls import enclose
from kalgebra.symbolic.precision import working_precision
from kalgebra.validity.refute.sampling import sample

_MOST_FEATURES = 120


def proved_independent(found: Factorisation, kernel: Kernel) -> bool:
    separation, size = found.separation, len(found.squares)
    if separation.complete or not size:
        return True
    if size > _MOST_FEATURES or kernel.free_ranges or not kernel.domain.is_numeric:
        return False
    bits = 256 + 32 * size
    rows = []
    with working_precision(bits):
        columns = [
            {index: _ball(value, (Fraction(0),), bits) for index, value in column.items()}
            for _, column in found.squares
        ]
        for point in sample(kernel.domain, 3 * size + 30):
            atoms = [_ball(atom, point, bits) for atom in separation.atoms]
            values = [
                _product([atoms[atom] for atom, n in function for _ in range(n)]) for function in separation.functions
            ]
            row = [sum((weight * values[index] for index, weight in column.items()), arb(0)) for column in columns]
            if (
                all(value.is_finite() for value in row)
                and (length := sum((abs(value.mid()) for value in row), arb(0)).mid()) > 0
            ):
                rows.append([value / length for value in row])
        return len(rows) >= size and bool((arb_mat(rows).transpose() * arb_mat(rows)).det() > 0)


def _ball(expr: sp.Expr, point: tuple[Fraction, ...], bits: int) -> arb:
    return arb(enclose(expr, point, point, bits))


def _product(factors: list[arb]) -> arb:
    return math.prod(factors, start=arb(1))
