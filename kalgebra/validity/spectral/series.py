"""The cosine coefficients ∫₀ᴸ φ(r)·cos(kπr/L) dr of a profile, for every whole k at once."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp
from sympy import Add, Expr, S

from kalgebra.symbolic.bounds.asymptotics import substitute
from kalgebra.symbolic.bounds.constants import compare
from kalgebra.symbolic.bounds.polynomials import factored
from kalgebra.symbolic.bounds.spans import Span
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.requirements import requirements
from kalgebra.validity.claims import Claim, Note, Variable, t
from kalgebra.validity.spectral.piecewise import Pieces
from kalgebra.validity.spectral.transforms import as_formula, finite_integral

k = Variable("k", positive=True)
_SINGLY = 6
"""Coefficients below this even index may be found one by one, since the general formula can have poles among them."""


@dataclass(frozen=True)
class CosineSeries:
    """The series of pieces that end at `length`. Its methods raise `TooLarge` or `Undecided`."""

    pieces: Pieces
    length: Expr
    general: tuple[Expr, Expr]
    """The coefficient for an even k > 0 and for an odd k."""
    divisors: tuple[Expr, ...]
    """Where one of these is 0, the profile resonates and the general formulas do not apply."""

    def coefficient(self, index: int) -> Expr:
        frequency = index * sp.pi / self.length
        return factored(as_formula(finite_integral(self.pieces, frequency) or {}).xreplace({t: frequency}))

    def is_nonnegative(self, goal: Claim, lag: int = 0) -> bool:
        """Whether c(k) ≥ 0 for every k ≥ 1; with an even `lag`, whether c(k) ≥ c(k + lag)."""
        for first in (1, 2):
            formula = self.general[first % 2]
            formula -= substitute(formula, {k: k + lag}) if lag else 0
            if not self._holds_from(formula, first, goal):
                if not self._holds_from(formula, first + _SINGLY, goal):
                    return False
                for index in range(first, first + _SINGLY, 2):
                    if not goal.holds(self.coefficient(index) - (self.coefficient(index + lag) if lag else 0), ">="):
                        return False
        return True

    def _holds_from(self, formula: Expr, start: int, goal: Claim) -> bool:
        known = {**goal.known, k: Span(start)}
        needs = [(formula, ">="), *((divisor, "!=") for divisor in self.divisors)]
        return all(proves(subject, relation, goal.domain, known) for subject, relation in needs)

    @property
    def note(self) -> Note:
        return Note(
            "the k-th cosine coefficient is {even} for an even k and {odd} for an odd k",
            "le k-ième coefficient en cosinus vaut {even} pour k pair et {odd} pour k impair",
            even=self.general[0],
            odd=self.general[1],
        )


def cosine_series(pieces: Pieces, length: Expr) -> CosineSeries | None:
    """The series on [0, L] of a profile that is smooth there, and is held level from L on."""
    *inner, last = pieces
    if compare(last.low, length) == -1:
        inner.append(last._replace(high=length))
    # A break inside the interval adds terms that oscillate with k, whose signs are out of reach.
    integral = finite_integral(inner) if len(inner) == 1 else None
    if integral is None:
        return None
    needs = requirements(sp.Tuple(*(part for pair in integral.values() for part in pair)))
    divisors = tuple(needed.subject.xreplace({t: k * sp.pi / length}) for needed in needs if needed.subject.has(t))
    at_end = integral.pop(length, (S.Zero, S.Zero))[0]
    even, odd = (Add(as_formula(integral), sign * at_end).xreplace({t: k * sp.pi / length}) for sign in (1, -1))
    return CosineSeries(inner, length, (factored(even), factored(odd)), divisors)
