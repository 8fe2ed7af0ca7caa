"""Decide whether a kernel is PD or CPD: cheap counterexamples first, then proofs, then the long search."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

import sympy as sp

from kalgebra.errors import LimitError
from kalgebra.kernels.build import kernel
from kalgebra.kernels.kernel import Kernel
from kalgebra.options import whole_number
from kalgebra.validity.budget import checked_budget, within
from kalgebra.validity.definedness import undefined
from kalgebra.validity.outcomes import Outcome, Proved, Refuted, Unknown
from kalgebra.validity.proof import Proof, Stuck
from kalgebra.validity.prove import DEFAULT_BUDGET, Prover
from kalgebra.validity.refute.search import BRIEF, EVERYTHING, LOOK, Refuter
from kalgebra.validity.result import Result
from kalgebra.validity.wording import phrase

T = TypeVar("T")

QUICK_BUDGET = 0.05
# The clock is a backstop for code that does not return. Counted work ends long before it, even on a slow machine.
_SECONDS = 24.0
_PROVING_SECONDS = 6.0
_SMALLEST_SHARE = 0.5


def check(k: Kernel | str | sp.Expr, *, budget: float = 1.0, seed: int = 0) -> Result:
    """Prove or refute that k is positive definite (PD), and that it is conditionally so (CPD).

    A proof comes from theorems and a counterexample is certified in ball arithmetic; anything else is unknown.
    `budget` multiplies the work allowed. The same kernel, budget and seed give the same result.

    >>> check("-norm(x-y)").verdict
    'cpd'
    """
    seed = whole_number("seed", seed, least=0)
    return _Check(k if isinstance(k, Kernel) else kernel(k), checked_budget(budget), seed).result()


@lru_cache(maxsize=512)
def quick_check(k: Kernel) -> Result:
    """A brief `check` whose result is remembered, for `fit`."""
    return check(k, budget=QUICK_BUDGET)


class _Check:
    def __init__(self, k: Kernel, budget: float, seed: int) -> None:
        self._kernel, self._budget, self._seed = k, budget, seed
        self._share = max(budget, _SMALLEST_SHARE)
        """A small budget cuts the search for counterexamples, but hardly the prover, whose work is little."""
        self._settled: dict[str, Proved | Refuted] = {}
        self._stuck: dict[str, Stuck | None] = {}
        self._prover: Prover | None = None
        self._refuter = Refuter(k, budget, seed)

    def result(self) -> Result:
        free = any(parameter.value is None for parameter in self._kernel.parameters)

        def decide() -> None:
            self._with_free_parameters() if free else self._with_values()
            self._polish()

        _bounded(_SECONDS * self._share, decide)
        return Result(self._kernel, self._outcome("pd"), self._outcome("cpd"), self._stuck.get(self._open_claim))

    def _with_values(self) -> None:
        self._refute(LOOK)
        self._prove("pd" if "pd" not in self._settled else "cpd")
        self._refute(BRIEF)
        self._prove("cpd")
        if len(self._settled) < 2 and not self._is_undefined():
            self._refute(EVERYTHING)

    def _with_free_parameters(self) -> None:
        """A proof under conditions says more than a counterexample at one value, so proofs go first."""
        self._prove("pd")
        self._prove("cpd")
        if isinstance(cpd := self._settled.get("cpd"), Proved):
            self._refuter = Refuter(self._kernel, self._budget, self._seed, cpd.proof.conditions)
        self._refute(EVERYTHING)

    def _polish(self) -> None:
        refuted = [claim for claim in ("cpd", "pd") if isinstance(self._settled.get(claim), Refuted)]
        if refuted and isinstance(outcome := self._settled[refuted[0]], Refuted):
            self._settled |= dict.fromkeys(refuted, Refuted(self._refuter.polished(outcome.witness, refuted[0])))

    def _is_undefined(self) -> bool:
        """Whether the formula fails at a known point, so that it is no kernel on its domain whatever a search finds."""
        if not any(stuck and stuck.undefined for stuck in self._stuck.values()):
            return False
        failure = undefined(self._kernel.requirements, self._kernel.domain, expr=self._kernel.bound)
        return failure is not None and failure.point is not None

    def _refute(self, strategies: int) -> None:
        for claim in ("pd", "cpd"):
            if claim in self._settled:
                continue
            if (witness := self._refuter.run(claim, strategies)) is None:
                return
            both = witness.centred and "cpd" not in self._settled
            self._settled |= dict.fromkeys(("pd", "cpd") if both else (claim,), Refuted(witness))

    def _prove(self, claim: str) -> None:
        if claim in self._settled or claim in self._stuck:
            return

        def attempt() -> list[Proof | Stuck]:
            prover = self._prover or Prover(self._kernel, budget=DEFAULT_BUDGET * self._share)
            self._prover = None  # One that the clock interrupts is not used again.
            found = [prover.prove(claim)]
            if claim == "pd" and isinstance(found[0], Proof):
                found.append(prover.prove("cpd"))
            self._prover = prover
            return found

        found = _bounded(_PROVING_SECONDS * self._share, attempt) or []
        if found and all(isinstance(proof, Proof) for proof in found):
            self._settled |= {proof.claim.kind: Proved(proof) for proof in found if isinstance(proof, Proof)}
        else:
            self._stuck[claim] = next((stuck for stuck in found if isinstance(stuck, Stuck)), None)

    @property
    def _open_claim(self) -> str:
        return next((claim for claim in ("pd", "cpd") if claim not in self._settled), "")

    def _outcome(self, claim: str) -> Outcome:
        if claim in self._settled:
            return self._settled[claim]
        stuck = self._stuck.get(claim)
        return Unknown(phrase("exhausted", "en") if stuck is None else stuck.to_text())


def _bounded(seconds: float, task: Callable[[], T]) -> T | None:
    """The task's result, or None if SymPy gives up, or it needs too much time, stack or too large a number."""
    with suppress(RecursionError, OverflowError, NotImplementedError, LimitError):
        return within(seconds, task)
    return None
