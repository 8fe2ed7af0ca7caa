"""A proof that one can watch: each step on sample points, with the identity behind its rule checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import sympy as sp

from kalgebra import limits
from kalgebra.errors import DataError, LimitError, ParameterError
from kalgebra.kernels.kernel import Kernel
from kalgebra.options import whole_number
from kalgebra.plots.counterexamples import counterexample_of
from kalgebra.report.checks import Check, Scene, attempted, conclusion, matrix_name, side_conditions
from kalgebra.report.exhibits import Bench, Exhibit, Gram
from kalgebra.report.identities import identity_of, premise_points
from kalgebra.report.refutation import Refutation
from kalgebra.report.samples import Points, exact_points, parameter_values
from kalgebra.validity.check import check
from kalgebra.validity.claims import Claim
from kalgebra.validity.outcomes import Proved, Refuted
from kalgebra.validity.proof import Proof
from kalgebra.validity.result import Result
from kalgebra.validity.witness import Asymmetry, Counterexample, Witness
from kalgebra.validity.wording import check_language

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True, eq=False)
class DemonstratedStep:
    """One step of a proof, numbered as the proof prints it. An exhibit is None if floats cannot hold it."""

    number: int
    proof: Proof
    exhibit: Exhibit | None
    premises: tuple[DemonstratedStep, ...]
    checks: tuple[Check, ...]

    @property
    def name(self) -> str:
        """What the checks call this step's matrix or profile, such as K₃."""
        return matrix_name(self.proof.claim, self.number)

    @property
    def holds(self) -> bool:
        return all(check.holds is not False for check in self.checks)

    def __repr__(self) -> str:
        return f"<Step {self.number}, {self.proof.rule.name()}: {len(self.checks)} checks>"


@dataclass(frozen=True, eq=False, repr=False)
class Demonstration:
    """The steps of a proof on numbers, premises first; a counterexample term by term; or both, for a CPD kernel."""

    result: Result | None
    steps: tuple[DemonstratedStep, ...]
    refutation: Refutation | None
    values: Mapping[sp.Symbol, sp.Expr]
    """What the free parameters were given."""
    sample: Gram | None = None
    """With nothing proved and nothing refuted, a Gram matrix to look at."""
    language: str = "en"

    @property
    def holds(self) -> bool:
        """Whether no numerical check fails. This says nothing of a kernel that has no proof."""
        return all(step.holds for step in self.steps)

    def to_text(self, language: str | None = None) -> str:
        from kalgebra.report.text import demonstration_text

        return demonstration_text(self, language or self.language)

    def to_html(self, language: str | None = None) -> str:
        """A fragment that carries its own style, with formulas in MathML."""
        from kalgebra.report.page import demonstration_html

        return demonstration_html(self, language or self.language)

    def plot(self, ax: Any = None) -> np.ndarray:
        """A row for each Gram matrix, with its heat map and its spectrum. Takes and returns an array of axes."""
        from kalgebra.report.figures import plot_demonstration

        return plot_demonstration(self, ax)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        parts = [f"{len(self.steps)} steps"] * bool(self.steps) + ["a counterexample"] * bool(self.refutation)
        return f"<Demonstration of {' and '.join(parts) or 'an undecided kernel'}>"

    def _repr_html_(self) -> str:
        return self.to_html()


def demonstrate(
    source: Result | Proof | Proved | Refuted | Counterexample | Kernel | str | sp.Expr,
    points: Any = None,
    *,
    n: int = 5,
    seed: int = 0,
    values: Mapping[str, Any] | None = None,
    language: str = "en",
) -> Demonstration:
    """Show a proof on `points`, or on `n` sample points, and a counterexample on its own points.

    `source` is a kernel or a formula, which is checked first, or what `check` gave. Free parameters take `values`, or
    plain numbers that meet the proof's conditions.
    """
    check_language(language)
    n, seed = whole_number("n", n, 2, limits.DEMONSTRATION_POINTS), whole_number("seed", seed, 0, 2**64)
    result, proof, witness = _evidence(source)
    refutation = None if witness is None else Refutation(witness)
    if proof is None and (result is None or witness is not None):
        return Demonstration(result, (), refutation, {}, language=language)
    goal = proof.claim if proof is not None else _goal(result.kernel)  # type: ignore[union-attr]
    if goal.domain.min_dim > limits.DEMONSTRATION_DIMENSION:
        raise LimitError(f"A demonstration has at most {limits.DEMONSTRATION_DIMENSION:,} columns. Use fewer.")
    bench = Bench(parameter_values(goal.ranges, proof.conditions if proof else (), values), n, seed)
    chosen = bench.points(goal.expr if goal.is_kernel else sp.S.One, goal.domain) if points is None else None
    chosen = chosen or _given_points(points, goal)
    if proof is None:
        sample = bench.exhibit(goal, chosen)
        return Demonstration(result, (), None, bench.values, sample if isinstance(sample, Gram) else None, language)
    return Demonstration(result, _steps(proof, chosen, bench), refutation, bench.values, language=language)


def _evidence(source: Any) -> tuple[Result | None, Proof | None, Counterexample | None]:
    match source:
        case Proved(proof) | (Proof() as proof):
            return None, proof, None
        case Refuted(witness) | (Witness() as witness) | (Asymmetry() as witness):
            return None, None, witness
        case Kernel() | str() | sp.Expr():
            return _evidence(check(source))
        case Result():
            proofs = (outcome.proof for outcome in (source.pd, source.cpd) if isinstance(outcome, Proved))
            return source, next(proofs, None), counterexample_of(source)
    raise ParameterError(f"Give a kernel, a formula, a result, a proof or a witness, not {type(source).__name__}.")


def _goal(k: Kernel) -> Claim:
    return Claim("pd", k.bound, k.domain, tuple(k.free_ranges.items()))


def _given_points(X: Any, goal: Claim) -> Points:
    if hasattr(X, "__len__") and len(X) > limits.DEMONSTRATION_POINTS:
        raise LimitError(f"A demonstration has at most {limits.DEMONSTRATION_POINTS} points. Take the first few.")
    if len(points := exact_points(X, goal.domain)) < 2:
        raise DataError("A demonstration needs two points or more, one in each row.")
    return points


def _steps(proof: Proof, points: Points, bench: Bench) -> tuple[DemonstratedStep, ...]:
    ordered = proof.steps()
    names = {step.claim: matrix_name(step.claim, number) for number, step in enumerate(ordered, 1)}
    # Points pass from a conclusion to its premises, and the numbers are then read the other way.
    places, scenes = {proof.claim: points}, []
    for step in reversed(ordered):
        scenes.append(scene := Scene(step, places[step.claim], bench, names))
        for premise in scene.premises:
            if premise not in places:
                places[premise] = premise_points(scene, premise)
    done: dict[Claim, DemonstratedStep] = {}
    for number, scene in enumerate(reversed(scenes), 1):
        exhibit, checks = bench.exhibit(scene.claim, scene.points), [Check("unevaluable", None)]
        if exhibit is not None:
            found = [*attempted(side_conditions(scene)), *attempted(identity_of(scene)), conclusion(scene, exhibit)]
            checks = list(dict.fromkeys(found))
        premises = tuple(done[premise] for premise in dict.fromkeys(scene.premises))
        done[scene.claim] = DemonstratedStep(number, scene.proof, exhibit, premises, tuple(checks))
    return tuple(done.values())
