"""Numerical checks of one step of a proof, and those that suit any rule."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy as sp

from kalgebra.plots.style import short
from kalgebra.report.exhibits import (
    ARGUMENTS,
    ROUNDING,
    Bench,
    Derivatives,
    Exhibit,
    Gram,
    Unevaluable,
    eigenvalues,
    finite,
)
from kalgebra.report.samples import Points
from kalgebra.report.sentences import say
from kalgebra.symbolic.nodes import is_vector, x, y
from kalgebra.symbolic.printing import to_unicode
from kalgebra.validity.claims import Claim, t
from kalgebra.validity.proof import Proof
from kalgebra.validity.wording import relation_of

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MOST_NAMED = 6
_EQUAL = 1e-9


@dataclass(frozen=True)
class Check:
    """One statement about numbers. `holds` is None if they could not be computed."""

    key: str
    holds: bool | None
    error: float = 0.0
    """The largest gap between the two sides of an identity, or how far an inequality is missed."""
    fields: Mapping[str, str] = field(default_factory=dict, hash=False)

    def text(self, language: str = "en") -> str:
        return say(self.key, language, error=short(self.error, 1), **self.fields)

    def __str__(self) -> str:
        return self.text()


Checks = Iterator[Check]


def matrix_name(claim: Claim, number: int) -> str:
    return ("K" if claim.is_kernel else "f") + str(number).translate(_SUBSCRIPTS)


@dataclass(frozen=True)
class Scene:
    """A step of a proof at some points. A matrix or a profile is named after the step that concludes with it."""

    proof: Proof
    points: Points
    bench: Bench
    names: Mapping[Claim, str]

    @property
    def claim(self) -> Claim:
        return self.proof.claim

    @property
    def dim(self) -> int:
        return len(self.points[0])

    @property
    def premises(self) -> list[Claim]:
        return [premise.claim for premise in self.proof.premises]

    @property
    def name(self) -> str:
        return self.names[self.claim]

    @property
    def premise_name(self) -> str:
        return self.names[self.premises[0]]

    def joined(self, sign: str) -> str:
        names = [self.names[premise] for premise in self.premises]
        return f" {sign} ".join(names if len(names) <= _MOST_NAMED else [*names[:2], "…", names[-1]])

    def gram(self, claim: Claim | None = None, points: Points | None = None) -> np.ndarray:
        """The Gram matrix of a claim, by default the conclusion."""
        claim = claim or self.claim
        return self.bench.gram(claim.expr, claim.domain, points or self.points)

    def at(self, function: sp.Expr) -> np.ndarray:
        return self.bench.at(function, self.claim.domain, self.points)

    def noted(self, name: str) -> Any:
        """A value from the step's notes, or None."""
        return next((note.values[name] for note in self.proof.notes if name in note.values), None)

    def equals(self, key: str, other: np.ndarray, *parts: np.ndarray, **fields: str) -> Check:
        """Whether the conclusion's Gram matrix is `other`, which was computed from `parts`."""
        return equal(key, self.gram(), other, *parts, K=self.name, **fields)


def equal(key: str, left: np.ndarray, right: np.ndarray, /, *parts: np.ndarray, **fields: str) -> Check:
    gap = float(np.abs(finite(left) - finite(right)).max())
    return Check(key, bool(gap <= _EQUAL * max(np.abs(part).max() for part in (left, right, *parts))), gap, fields)


def semidefinite(key: str, *matrices: np.ndarray, centred: bool = False, size: float = 0.0, **fields: str) -> Check:
    least = min(eigenvalues(finite(matrix), centred, size)[-1] for matrix in matrices)
    return Check(key, bool(least >= 0), max(0.0, -least), {"least": short(least), **fields})


def conclusion(scene: Scene, exhibit: Exhibit) -> Check:
    """The step's own claim, on its numbers."""
    if isinstance(exhibit, Gram):
        matrix = exhibit.matrix
        if np.abs(matrix - matrix.T).max() > _EQUAL * np.abs(matrix).max():
            return Check("asymmetric", False, float(np.abs(matrix - matrix.T).max()), {"K": scene.name})
        return semidefinite(scene.claim.kind, matrix, centred=scene.claim.kind == "cpd", K=scene.name)
    least = float(exhibit.matrix.min())
    fields = {"f": scene.name, "order": str(exhibit.matrix.shape[not isinstance(exhibit, Derivatives)] - 1)}
    return Check(scene.claim.kind, least >= 0, max(0.0, -least), fields)


def side_conditions(scene: Scene) -> Checks:
    """Each side condition that varies, where the demonstration looks."""
    for sign in dict.fromkeys(scene.proof.side_conditions):
        on_points = sign.expr.has(x, y) and sign.domain == scene.claim.domain
        if on_points and not sign.expr.has(t) and (sign.domain.dim == 1 or not is_vector(sign.expr)):
            values = scene.bench.gram(sign.expr, sign.domain, scene.points)
        elif sign.expr.has(t) and not sign.expr.has(x, y):
            values = finite(scene.bench.profile(sign.expr, scene.dim, np.array(ARGUMENTS, dtype=float)))
        else:
            continue
        # A strict inequality cannot be told from a loose one in floats, where a value may underflow.
        least = float((np.abs(values) if sign.relation == "!=" else values).min())
        fields = {"condition": to_unicode(relation_of(sign)), "least": short(least)}
        yield Check("condition", bool(least >= -ROUNDING * np.abs(values).max()), max(0.0, -least), fields)


def generic(scene: Scene) -> Checks:
    """For a rule with no identity of its own: how its matrix is seen to follow from the premises', or else vectors
    that have it as their inner products, which is what PD means."""
    if not scene.claim.is_kernel:
        return
    if scene.premises and all(p.is_kernel and p.domain == scene.claim.domain for p in scene.premises):
        parts = np.array([scene.gram(premise) for premise in scene.premises])
        for sign, combine in (("+", np.sum), ("∘", np.prod)):
            if (seen := scene.equals("identity", combine(parts, axis=0), parts, right=scene.joined(sign))).holds:
                yield seen
                return
    matrix, centred = scene.gram(), scene.claim.kind == "cpd"
    centring = np.eye(len(matrix)) - centred / len(matrix)
    form = centring @ matrix @ centring
    values, vectors = np.linalg.eigh(form)
    kept = values > 1e-13 * len(matrix) * np.abs(matrix).max()
    features = vectors[:, kept] * np.sqrt(values[kept])
    key = "centred vectors" if centred else "vectors"
    yield equal(key, form, features @ features.T, matrix, K=scene.name, rank=str(kept.sum()))


def attempted(checks: Checks) -> list[Check]:
    """The checks, ending with one that says so if the rest cannot be computed."""
    done: list[Check] = []
    try:
        with np.errstate(all="ignore"):
            done.extend(checks)
    except Unevaluable:
        done.append(Check("unevaluable", None))
    return done
