"""What all feature maps share: a kernel, a dimension, a derivation, and φ(X)φ(Y)ᵀ."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from kalgebra import limits
from kalgebra.features.inputs import require_memory
from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.nodes import min_dimension, x, y
from kalgebra.symbolic.printing import latex_escape, to_latex, to_unicode

_MOST_STEPS = 40
_LONGEST_FORMULA = 120


class Step(NamedTuple):
    """One sentence of a derivation. Its `{}` fields are filled with formulas only when it is read."""

    template: str
    values: tuple[Any, ...] = ()

    def __str__(self) -> str:
        texts = (shortened(to_unicode(value)) if isinstance(value, sp.Basic) else value for value in self.values)
        return self.template.format(*texts)

    def to_latex(self) -> str:
        """The sentence for math mode. Its values that are text must be names, such as a_0."""
        words = [rf"\text{{{latex_escape(part)}}}".replace("…", r"\dots") for part in self.template.split("{}")]
        values = [to_latex(sp.Symbol(value) if isinstance(value, str) else value) for value in self.values]
        return "".join(word + value for word, value in zip(words, [*values, ""], strict=True))


class FeatureMap(ABC):
    """A map φ with K(x, y) = φ(x)ᵀQφ(y), exactly or nearly. Q is the identity unless the kernel is only CPD."""

    kernel: Kernel
    dim: Any
    """The number of features: an int, or `sympy.oo`."""
    derivation: Sequence[Step] = ()
    title = "Feature map"
    formula = ""
    """The features in LaTeX, for a map that has no `expr`."""

    @abstractmethod
    def transform(self, points: np.ndarray) -> np.ndarray:
        """The features of points that `kernel.points` has checked."""

    def __call__(self, X: Any) -> np.ndarray:
        """The (n, dim) array of features, one row for each point of X."""
        points = self.kernel.points(X)
        if isinstance(self.dim, int) and self.dim <= limits.FEATURE_DIMENSION:
            require_memory(len(points), self.dim)
        return self.transform(points)

    @property
    def signs(self) -> np.ndarray:
        """The diagonal of Q."""
        return np.ones(self.dim)

    @property
    def Q(self) -> np.ndarray:
        """The diagonal matrix of ±1 with K(x, y) = φ(x)ᵀQφ(y)."""
        require_memory(self.dim, self.dim)
        return np.diag(self.signs)

    def gram(self, X: Any, Y: Any = None) -> np.ndarray:
        """φ(X) Q φ(Y)ᵀ: the Gram matrix that these features stand for."""
        left = self(X)
        return (left * self.signs) @ (left if Y is None else self(Y)).T

    @property
    def names(self) -> list[str]:
        stem = type(self).__name__.removesuffix("Map").lower()
        return [f"{stem}{index}" for index in range(self.dim)]

    @property
    def steps(self) -> tuple[str, ...]:
        """The derivation, one sentence for each step."""
        steps = list(self.derivation)
        if (hidden := len(steps) - _MOST_STEPS) > 1:
            steps[_MOST_STEPS // 2 : -_MOST_STEPS // 2] = [Step(f"({hidden:,} more steps)")]
        if self.kernel.domain.dim == 1:
            steps = [Step(template, tuple(map(_in_scalars, values))) for template, values in steps]
        return tuple(map(str, steps))

    def _lines(self, limit: int) -> list[str]:
        return []

    def to_text(self, limit: int = 10_000) -> str:
        """The dimension, at most `limit` of the features, and the derivation."""
        heading = (
            f"{self.title} of {self.kernel.to_unicode()} on {self.kernel.domain}: dimension {count_text(self.dim)}"
        )
        lines, steps = self._lines(limit), [f"  {number}. {step}" for number, step in enumerate(self.steps, 1)]
        return "\n".join([heading, *lines, *(["Derivation:", *steps] if steps else [])])

    def to_latex(self, limit: int = 10_000) -> str:
        """LaTeX for math mode, using amsmath."""
        return rf"{self.formula}, \quad j = 1, \dots, {self.dim}"

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.kernel} on {self.kernel.domain}, dimension {count_text(self.dim)}>"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.to_latex(limit=30)}$"


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_FORMULA else text[:_LONGEST_FORMULA] + " …"


def _in_scalars(value: Any) -> Any:
    return value.xreplace({x[0]: x, y[0]: y}) if isinstance(value, sp.Expr) and min_dimension(value) == 1 else value


def count_text(count: Any) -> str:
    if count == sp.oo:
        return "∞"
    return str(count) if count < 10**100 else f"about {sp.Integer(count).evalf(4)}"
