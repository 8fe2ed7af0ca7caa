"""All that a report says about one kernel, whatever its format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sympy.core.function import AppliedUndef

from kalgebra.errors import DomainError, KalgebraError, LimitError, ParameterError
from kalgebra.features.derive import any_feature_map
from kalgebra.features.explicit import ExplicitMap
from kalgebra.features.maps import count_text
from kalgebra.plots.counterexamples import counterexample_of
from kalgebra.report.demonstration import DemonstratedStep, Demonstration, demonstrate
from kalgebra.report.refutation import Refutation
from kalgebra.report.sentences import say
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.printing import to_latex
from kalgebra.validity.budget import within
from kalgebra.validity.claims import Claim
from kalgebra.validity.outcomes import Proved
from kalgebra.validity.proof import Proof
from kalgebra.validity.result import Result
from kalgebra.validity.wording import Style, phrase

_MAP_SECONDS = 3
_MOST_FEATURES = 28
_SHOWN_DIMENSION = 2


class ShownMap(NamedTuple):
    """A feature map, ready to print. Formulas are in LaTeX."""

    domain: Domain
    dimension: str
    identity: str
    indices: str
    """Those of an infinite map, whose formulas are then its general terms."""
    formulas: list[str]
    hidden: int
    notes: list[str]
    steps: tuple[str, ...]

    def sentence(self, style: Style, language: str) -> str:
        written = {"domain": style.value(self.domain), "identity": style.math.format(self.identity)}
        general = [say("general", language, style, indices=style.math.format(self.indices))] if self.indices else []
        return " ".join([say("map", language, style, dimension=style.prose(self.dimension), **written), *general])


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
        """None for a domain with too many columns or no room, or for parameters that no plain numbers suit."""
        try:
            return demonstrate(self.result, n=4)
        except (DomainError, LimitError, ParameterError):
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

    def regions(self, language: str, latex: bool = False) -> list[str]:
        """Where a refuted claim does hold: the lines that the result adds to say so."""
        write = self.result.to_latex if latex else self.result.to_text
        return list(filter(None, write(language).removeprefix(write(language, regions=False)).splitlines()))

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
        phi = any_feature_map(k)
        identity, notes = r"K(x, y) = \langle \varphi(x), \varphi(y) \rangle", []
        if isinstance(phi, ExplicitMap):
            features, indices = [] if phi.is_too_large else list(phi.features), ""
            conditions = [] if phi.is_too_large else list(phi.conditions)
            for index in np.flatnonzero(phi.signs < 0) if features else ():
                identity += rf" - 2 \varphi_{{{index}}}(x) \varphi_{{{index}}}(y)"
        else:
            features, indices, conditions = list(phi.expr), ", ".join(map(to_latex, phi.indices)), []
            # The map's text explains each function that its general terms name.
            named = tuple(f"{call.func}(" for call in phi.expr.atoms(AppliedUndef))
            notes = [line for line in phi.to_text(limit=0).splitlines() if line.strip().startswith(named)]
        shown = [to_latex(feature.xreplace(k.values)) for feature in features[:_MOST_FEATURES]]
        formulas = shown if indices else [rf"\varphi_{{{i}}}(x) = {latex}" for i, latex in enumerate(shown)]
        formulas += map(to_latex, conditions)
        hidden = len(features) - len(shown)
        return ShownMap(k.domain, count_text(phi.dim), identity, indices, formulas, hidden, notes, phi.steps)
