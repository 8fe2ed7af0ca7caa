"""A counterexample, term by term."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp

from kalgebra.plots.style import short
from kalgebra.report.exhibits import Unevaluable, finite, float_gram
from kalgebra.report.sentences import say
from kalgebra.validity.witness import Counterexample, Witness

_MOST_EXACT_POINTS = 40
_VISIBLE = 1e-12


@dataclass(frozen=True, eq=False)
class Refutation:
    """The Gram matrix of a witness, and the terms cᵢcⱼKᵢⱼ whose sum is negative."""

    witness: Counterexample

    @cached_property
    def matrix(self) -> np.ndarray | None:
        """The Gram matrix, or None if floats cannot hold it."""
        found = self.witness
        try:
            if len(found.points) > _MOST_EXACT_POINTS and found.domain.is_numeric:
                return float_gram(found.expr, found.domain, found.points)
            return finite(found.gram())
        except (Unevaluable, OverflowError):
            return None

    @cached_property
    def terms(self) -> np.ndarray | None:
        """cᵢcⱼKᵢⱼ. A kernel that is not symmetric has none."""
        if self.matrix is None or not isinstance(self.witness, Witness):
            return None
        try:
            with np.errstate(all="ignore"):
                weights = np.array(self.witness.coefficients, dtype=float)
                return finite(weights[:, None] * self.matrix * weights + 0.0)
        except (Unevaluable, OverflowError):
            return None

    @property
    def positive(self) -> float:
        return math.nan if self.terms is None else math.fsum(self.terms[self.terms > 0])

    @property
    def negative(self) -> float:
        return math.nan if self.terms is None else math.fsum(self.terms[self.terms < 0])

    @property
    def total(self) -> sp.Float:
        """The certified value: cᵀKc, or K(x, y) − K(y, x) for a kernel that is not symmetric."""
        return self.witness.value

    @property
    def is_visible(self) -> bool:
        """Whether the rounded terms have the sum that was certified."""
        rounded = self.positive + self.negative
        return -rounded > _VISIBLE * self.positive and math.isclose(rounded, float(self.total), rel_tol=1e-2)

    def heading(self, language: str) -> str:
        return say("against cpd" if self.witness.centred else "against pd", language)

    def sentences(self, language: str) -> list[str]:
        if not isinstance(self.witness, Witness):
            return [say("not symmetric", language)]
        if not self.is_visible:
            return [say("hidden", language), say("certified", language)]
        if not self.positive:
            return [say("certified", language)]
        digits = 3 + max(0, math.ceil(math.log10(self.negative / float(self.total))))
        sums = {"positive": short(self.positive, digits), "negative": short(self.negative, digits)}
        return [say("balance", language, **sums), say("certified", language)]
