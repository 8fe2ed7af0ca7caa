"""A stationary formula as a function of radii r = ‖B(x − y)‖, however its distances were spelled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import sympy as sp
from sympy import S

from kalgebra.symbolic.congruence import SparseMatrix, Square, squares, tidy
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.monomials import Budget
from kalgebra.symbolic.nodes import Comparison, Component, Reduction, Total, at_column, d, in_coordinates, x, y
from kalgebra.symbolic.separator import Separator, degrees, halves, sides

_WORK = 5_000_000


class NoSpectrum(Exception):
    """No rule gives the spectral measure of `part`, which is `stationary` or was not found to be."""

    def __init__(self, part: sp.Expr | None, stationary: bool) -> None:
        super().__init__(part)
        self.part, self.stationary = part, stationary


@dataclass(frozen=True)
class Radius:
    """r² = Σ dₖ (lₖ·(x − y))², for the squares (dₖ, lₖ)."""

    squares: list[Square]

    @property
    def rank(self) -> int:
        return len(self.squares)

    @property
    def expr(self) -> sp.Expr:
        if self.rank > 1 and self.squares == [(1, {i: 1}) for i in range(self.rank)]:
            return sp.sqrt(Total((x - y) ** 2, range(self.rank)))
        forms = (sp.Add(*(value * (x[i] - y[i]) for i, value in column.items())) for _, column in self.squares)
        return sp.sqrt(sp.Add(*(pivot * form**2 for (pivot, _), form in zip(self.squares, forms, strict=True))))

    def add(self, out: np.ndarray, rows: np.ndarray, draws: np.ndarray) -> None:
        """Add draws·B to out[rows]: frequencies for a function of r, from those for that function of a plain norm."""
        for (pivot, column), values in zip(self.squares, draws.T, strict=True):
            weights = float(pivot) ** 0.5 * np.array([float(value) for value in column.values()])
            out[np.ix_(rows, np.fromiter(column, int))] += np.outer(values, weights)


def in_radii(expr: sp.Expr, dim: int) -> tuple[sp.Expr, dict[sp.Symbol, Radius]]:
    """The formula in positive symbols, and the radius that each stands for."""
    finder = _Finder(dim)
    profile = finder.rewrite(in_coordinates(expr, 1) if dim == 1 else expr.xreplace({d: sp.Integer(dim)}))
    unsigned = {signed: symbol for symbol, signed in finder.signed.items()}
    if not _is_even(profile):
        raise NoSpectrum(expr, True)
    return profile.xreplace(unsigned), finder.radii


def _is_even(expr: sp.Expr) -> bool:
    """Whether the sign of no linear form matters. Each is tried in the smallest part that can absorb it."""
    signed = [symbol for symbol in expr.free_symbols if not symbol.is_positive]
    if not signed or (expr.args and all(map(_is_even, expr.args))):
        return True
    return all(expr.xreplace({symbol: -symbol}) == expr for symbol in signed)


class _Finder:
    def __init__(self, dim: int) -> None:
        self.separator = Separator(Domain(dim), Budget(_WORK), keep_sums=False)
        self.radii: dict[sp.Symbol, Radius] = {}
        self.signed: dict[sp.Symbol, sp.Symbol] = {}
        """For the radius of one linear form, the symbol of that form with its sign."""
        self._symbols: dict[Hashable, sp.Symbol] = {}

    def rewrite(self, expr: sp.Expr) -> sp.Expr:
        if not sides(expr):
            return expr
        if degrees(expr)[1] <= 2 and not (expr.is_Pow and degrees(expr.base)[1] == 1):
            return self._polynomial(expr)
        if isinstance(expr, Comparison):
            raise NoSpectrum(expr, False)
        if isinstance(expr, Reduction):
            columns = expr.columns or range(self.separator.domain.min_dim)
            return type(expr).fold(*(self.rewrite(at_column(expr.body, column)) for column in columns))
        if expr.is_Add:
            low, others = sp.sift(expr.args, lambda term: degrees(term)[1] <= 2, binary=True)
            return sp.Add(self._polynomial(sp.Add(*low)), *map(self.rewrite, others))
        if expr.is_Mul:
            exponentials, others = sp.sift(expr.args, lambda factor: isinstance(factor, sp.exp), binary=True)
            merged = sp.exp(self.rewrite(sp.Add(*(factor.args[0] for factor in exponentials))))
            return sp.Mul(merged, *map(self.rewrite, others))
        return expr.func(*map(self.rewrite, expr.args))

    def _polynomial(self, expr: sp.Expr) -> sp.Expr:
        """c + a·δ + δᵀAδ, where δ = x − y."""
        terms = {halves(m): tidied for m, value in self.separator.expand(expr).items() if (tidied := tidy(value)) != 0}
        offset = terms.pop(((), ()), S.Zero)
        expected: dict[Hashable, sp.Expr] = {}
        linear: dict[int, sp.Expr] = {}
        matrix: SparseMatrix = defaultdict(dict)
        for (left, right), value in terms.items():
            atoms = [atom for atom, exponent in left for _ in range(exponent)]
            if right or not all(isinstance(self.separator.atoms[atom], Component) for atom in atoms):
                continue
            columns = [self.separator.atoms[atom].index for atom in atoms]
            expected[left, ()], expected[(), left] = value, value * (-1) ** len(atoms)
            if len(atoms) == 1:
                linear[columns[0]] = value
                continue
            entry = value if atoms[0] == atoms[1] else value / 2
            matrix[columns[0]][columns[1]] = matrix[columns[1]][columns[0]] = entry
            expected[((atoms[0], 1),), ((atoms[1], 1),)] = expected[((atoms[1], 1),), ((atoms[0], 1),)] = -2 * entry
        if expected.keys() != terms.keys() or any(tidy(expected[key] - value) != 0 for key, value in terms.items()):
            raise NoSpectrum(expr, False)
        return offset + self._linear(linear) + self._quadratic(matrix, expr)

    def _linear(self, coefficients: dict[int, sp.Expr]) -> sp.Expr:
        if not coefficients:
            return S.Zero
        scale = coefficients[min(coefficients)]
        symbol = self._symbol([Square(S.One, {i: tidy(value / scale) for i, value in sorted(coefficients.items())})])
        return scale * self.signed.setdefault(symbol, sp.Symbol(f"signed {symbol}", real=True))

    def _quadratic(self, matrix: SparseMatrix, whole: sp.Expr) -> sp.Expr:
        found = squares(matrix, self.separator.budget)
        if not found:
            return S.Zero
        scale = found[0].pivot
        found = [Square(tidy(pivot / scale), column) for pivot, column in found]
        if not all(pivot.is_positive for pivot, _ in found):
            raise NoSpectrum(whole, True)
        return scale * self._symbol(found) ** 2

    def _symbol(self, found: list[Square]) -> sp.Symbol:
        key = tuple((pivot, tuple(column.items())) for pivot, column in found)
        symbol = self._symbols.setdefault(key, sp.Symbol(f"radius {len(self._symbols)}", positive=True))
        self.radii[symbol] = Radius(found)
        return symbol
