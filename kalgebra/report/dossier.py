"""All that a report says about one kernel, whatever its format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy as sp

from kalgebra.errors import KalgebraError, LimitError, ParameterError
from kalgebra.features.derive import any_feature_map
from kalgebra.features.explicit import ExplicitMap
from kalgebra.features.maps import count_text
from kalgebra.plots.counterexamples import counterexample_of
from kalgebra.report.demonstration import DemonstratedStep, Demonstration, demonstrate
from kalgebra.report.refutation import Refutation
from kalgebra.report.sentences import say
from kalgebra.symbolic.printing import to_latex
from kalgebra.validity.budget import within
from kalgebra.validity.claims import Claim
from kalgebra.validity.outcomes import Proved
from kalgebra.validity.proof import Proof
from kalgebra.validity.result import Result
from kalgebra.validity.wording import Style, phrase

_MAP_SECONDS = 5
_MOST_FEATURES = 28
_SHOWN_DIMENSION = 2


class ShownMap(NamedTuple):
    """A feature map, ready to print. Formulas are in LaTeX."""

    domain: object
    dimension: str
    identity: str
    formulas: list[str]
    hidden: int
    steps: tuple[str, ...]

    def sentence(self, style: Style, language: str) -> str:
        written = {"domain": style.value(self.domain), "identity": style.math.format(self.identity)}
        return say("map", language, style, dimension=style.prose(self.dimension), **written)


@dataclass(frozen=True, eq=False)
class Dossier:
    result: Result

    @property
    def proof(self) -> Proof | None:
        """The proof of the strongest claim that has one."""
        return next(
            (outcome.proof for outcome in (self.result.pd, self.result.cpd) if isinstance(outcome, Proved)), None
        )

    @cached_property
    def demonstration(self) -> Demonstration | None:
        """None for a domain with too many columns, or for parameters that no plain numbers suit."""
        try:
            return demonstrate(self.result, n=4)
        except (LimitError, ParameterError):
            return None

    @cached_property
    def refutation(self) -> Refutation | None:
        if self.demonstration is not None:
            return self.demonstration.refutation
        witness = counterexample_of(self.result)
        return None if witness is None else Refutation(witness)

    @property
    def steps(self) -> Sequence[DemonstratedStep]:
        """The proof's steps, with no numbers if there is no demonstration."""
        if self.demonstration is not None:
            return self.demonstration.steps
        steps: dict[Claim, DemonstratedStep] = {}
        for number, proof in enumerate(self.proof.steps() if self.proof else (), 1):
            premises = tuple(dict.fromkeys(steps[premise.claim] for premise in proof.premises))
            steps[proof.claim] = DemonstratedStep(number, proof, None, premises, ())
        return list(steps.values())

    def regions(self, language: str) -> list[str]:
        """Where a refuted claim does hold: the lines that the result adds to say so."""
        without = self.result.to_text(language, regions=False)
        return self.result.to_text(language).removeprefix(without).splitlines()[1:]

    def obstacles(self, language: str) -> list[str]:
        """Why a claim is undecided."""
        stuck = self.result.stuck
        return [phrase("exhausted", language)] if stuck is None else stuck.to_text(language).splitlines()

    @cached_property
    def feature_map(self) -> ShownMap | None:
        """The map of a kernel that is proved; in the plane, if its features depend on a dimension that is not fixed."""
        try:
            return within(_MAP_SECONDS, self._derived) if self.proof is not None else None
        except KalgebraError:
            return None

    def _derived(self) -> ShownMap:
        k = self.result.kernel
        k = k.restricted(k.domain.with_dim(k.domain.dim or max(k.domain.min_dim, _SHOWN_DIMENSION)))
        phi, hidden = any_feature_map(k), 0
        identity = r"K(x, y) = \langle \varphi(x), \varphi(y) \rangle"
        if not isinstance(phi, ExplicitMap):
            formulas = [phi.to_latex(_MOST_FEATURES)]
        elif phi.is_too_large:
            formulas = []
        else:
            shown, hidden = phi.features[:_MOST_FEATURES], max(0, phi.dim - _MOST_FEATURES)
            formulas = [rf"\varphi_{{{i}}}(x) = {to_latex(f.xreplace(k.values))}" for i, f in enumerate(shown)]
            formulas += map(to_latex, phi.conditions)
            for index in (phi.signs < 0).nonzero()[0]:
                identity += rf" - 2 \varphi_{{{index}}}(x) \varphi_{{{index}}}(y)"
        values = [to_latex(sp.Eq(symbol, value, evaluate=False)) for symbol, value in k.values.items()]
        if not isinstance(phi, ExplicitMap) and any(to_latex(symbol) in formulas[0] for symbol in k.values):
            formulas += values
        return ShownMap(k.domain, count_text(phi.dim), identity, formulas, hidden, phi.steps)
