"""Backward search for a proof of a claim, through the rules of the registry."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import sympy
from sympy import Expr, S

from kalgebra.symbolic.nodes import swap
from kalgebra.symbolic.requirements import Requirement, requirements
from kalgebra.validity.assumptions import Conditions, merged, sufficient
from kalgebra.validity.claims import Claim, Sign, Step
from kalgebra.validity.definedness import undefined
from kalgebra.validity.proof import Proof, Stuck
from kalgebra.validity.registry import DETOUR, Rule, rules
from kalgebra.validity.screening import is_false
from kalgebra.validity.shapes import CACHE, LARGE, is_finite, size

DEFAULT_BUDGET = 150
"""How many claims a search may take up, besides a few for each node of the formula."""
_PER_NODE = 2
_NODES_PER_CLAIM = 20
"""A larger claim counts as several."""
_GROWTH = 4
"""Claims this many times larger than the kernel lead nowhere."""
_MOST_DETOURS = 4
_COSTLY = 50
"""Before rules of this order, a claim is screened."""
DEEPEST = 150


def conditions_for(signs: Iterable[Sign], goal: Claim) -> Conditions | Sign:
    """What the side conditions ask of the free parameters, or the first that cannot be met."""
    found: Conditions = ()
    for sign in signs:
        asked = sufficient(sign, goal)
        together = None if asked is None else merged([found, asked], goal.ranges)
        if together is None:
            return sign
        found = together
    return found


def definedness(goal: Claim, needed: Sequence[Requirement]) -> Conditions | Requirement:
    """What the formula asks of the free parameters to be real and finite, or a requirement that cannot be met."""
    found: Conditions = ()
    while failure := undefined(needed, goal.domain, dict(goal.ranges), expr=goal.expr):
        lacking = failure.requirement
        asked = conditions_for([goal.sign(lacking.subject, lacking.relation)], goal) if goal.ranges else None
        together = merged([found, asked], goal.ranges) if isinstance(asked, tuple) else None
        if together is None or lacking not in needed:
            return lacking
        found, needed = together, [other for other in needed if other != lacking]
    return found


@lru_cache(maxsize=CACHE)
def _well_formed(claim: Claim) -> Conditions | Requirement:
    """Rules may split a removable singularity or widen a domain, so every kernel in a proof is checked on its own."""
    if not is_finite(claim.expr):
        return Requirement(S.Zero, "!=", claim.expr)
    return definedness(claim, requirements(claim.expr)) if claim.is_kernel else ()


def stuck_undefined(goal: Claim, lacking: Requirement) -> Stuck:
    return Stuck(goal, goal.same(lacking.source), needs=goal.sign(lacking.subject, lacking.relation), undefined=True)


class Search:
    """A search that remembers each claim's outcome, so that what it learns for one goal serves the next.

    It tries the rules in their order. It first allows no detour (a rule that only restates the goal), then one, and so
    on, so that a plain proof comes first. Work is counted in claims, never in seconds, so the outcome is the same on
    every machine. `built` holds the operands of a kernel's construction.
    """

    def __init__(
        self,
        budget: float = DEFAULT_BUDGET,
        assume: bool = True,
        built: Mapping[tuple[Expr, str], Sequence[Sequence[Expr]]] | None = None,
    ) -> None:
        self._budget, self._assume, self._built = budget, assume, built or {}
        self._left, self._largest = 0.0, 0
        self._proofs: dict[Claim, Proof] = {}
        self._failures: dict[Claim, int] = {}
        self._steps: dict[Claim, dict[Rule, list[Step]]] = {}
        self._open: dict[Claim, bool] = {}

    def run(self, goal: Claim, by: str | None = None) -> Proof | Stuck:
        """Prove a claim. With `by`, the first step after rewriting must use the rule of that key."""
        self._left = self._budget * (1 + _PER_NODE * size(goal.expr) / DEFAULT_BUDGET)
        self._largest = _GROWTH * (size(goal.expr) + _NODES_PER_CLAIM)
        self._open.clear()  # An interrupt may have ended the last run midway.
        for detours in range(_MOST_DETOURS + 1):
            if proof := self._search(goal, detours) if by is None else self._forced(goal, _rule(by), detours):
                return proof
        return replace(self._blame(goal, goal, set()), exhausted=self._left <= 0)

    def _offers(self, claim: Claim, rule: Rule) -> list[Step]:
        known = self._steps.setdefault(claim, {})
        if rule not in known:
            operands = self._built.get((claim.expr, rule.key), ()) if rule.constructed else [None]
            known[rule] = [step for given in operands for step in rule.steps(claim, given)]
        return known[rule]

    def _side_conditions(self, claim: Claim, step: Step) -> Conditions | Sign:
        if self._assume:
            return conditions_for(step.conditions, claim)
        return next((c for c in step.conditions if not claim.holds(c.expr, c.relation, c.domain)), ())

    def _search(self, claim: Claim, detours: int) -> Proof | None:
        if claim in self._proofs:
            return self._proofs[claim]
        if claim in self._open:
            self._open[claim] = True
            return None
        if self._failures.get(claim, -1) >= detours or len(self._open) >= DEEPEST or size(claim.expr) > self._largest:
            return None
        known_pd = claim.kind == "cpd" and claim.pd(claim.expr) in self._proofs
        if known_pd and (proof := self._by(claim, _rule("pd_is_cpd"), 0)):
            return self._proofs.setdefault(claim, proof)
        if self._left <= 0:
            return None
        self._left -= max(1, size(claim.expr) / _NODES_PER_CLAIM) if claim not in self._steps else 0.05
        self._open[claim] = False
        proof = self._by_any_rule(claim, detours)
        circular = self._open.pop(claim)
        if proof is None:
            if self._left > 0:
                self._failures[claim] = max(detours, self._failures.get(claim, 0))
            return None
        if circular:  # Some claims failed only because this one was still open.
            self._failures.clear()
        self._proofs[claim] = proof
        return proof

    def _by_any_rule(self, claim: Claim, detours: int) -> Proof | None:
        defined = _well_formed(claim)
        if isinstance(defined, Requirement) or (defined and not self._assume):
            return None
        for rule in rules(claim.kind):
            if self._left <= 0 or (rule.order >= DETOUR and not detours):
                break
            if rule.order >= _COSTLY and _hopeless(claim):
                self._failures[claim] = _MOST_DETOURS
                break
            if proof := self._by(claim, rule, detours - (rule.order >= DETOUR)):
                return proof
            if rule.decisive and self._offers(claim, rule):
                break
        return None

    def _by(self, claim: Claim, rule: Rule, detours: int) -> Proof | None:
        for step in self._offers(claim, rule):
            if any(is_false(premise) for premise in step.premises if not premise.is_kernel and rule.order >= _COSTLY):
                continue
            if isinstance(asked := self._side_conditions(claim, step), Sign):
                continue
            # Claims about profiles are the quicker to fail.
            for premise in sorted(step.premises, key=lambda premise: premise.is_kernel):
                if self._search(premise, detours) is None:
                    break
            else:
                if proof := conclude(rule, claim, step, asked, [self._proofs[premise] for premise in step.premises]):
                    return proof
        return None

    def _forced(self, goal: Claim, rule: Rule, detours: int) -> Proof | None:
        rewriting = _rule("rewriting")
        if goal.is_kernel and rule.order > rewriting.order and (steps := self._offers(goal, rewriting)):
            proof = self._forced(steps[0].premises[0], rule, detours)
            return proof and conclude(rewriting, goal, steps[0], (), [proof])
        return self._by(goal, rule, detours) if goal.kind in rule.kinds else None

    def _blame(self, goal: Claim, claim: Claim, seen: set[Claim]) -> Stuck:
        """Follow the first rule that fitted down to the premise or side condition that it lacked."""
        seen.add(claim)
        if isinstance(lacking := _well_formed(claim), Requirement):
            return replace(stuck_undefined(claim, lacking), goal=goal)
        plain = (rule for rule in self._steps.get(claim, ()) if rule.order < DETOUR and rule.key != "pd_is_cpd")
        for rule in list(plain):
            for step in self._offers(claim, rule):
                failed = [premise for premise in step.premises if premise not in self._proofs]
                kernels = [premise for premise in failed if premise.is_kernel]
                if not all(premise.is_kernel for premise in step.premises) and any(map(is_false, kernels)):
                    continue  # The formula was read as a function of the wrong thing.
                if any(isinstance(_well_formed(premise), Requirement) for premise in kernels):
                    continue  # The rule split a removable singularity, which is no fault of the formula.
                if isinstance(asked := self._side_conditions(claim, step), Sign):
                    return Stuck(goal, claim, rule, asked)
                culprit = next((premise for premise in failed if premise in self._steps), None)
                if culprit is None or culprit in seen:
                    continue
                if not culprit.is_kernel or culprit.expr.is_number or swap(culprit.expr) == -culprit.expr:
                    return Stuck(goal, claim, rule, culprit)
                inner = self._blame(goal, culprit, seen)
                # That a formula is not CPD says less than the place where it had to be.
                changed = inner.rule is None and culprit.kind != claim.kind
                return Stuck(goal, claim, rule, inner.claim) if changed else inner
        return Stuck(goal, claim)


@lru_cache(maxsize=CACHE)
def _hopeless(claim: Claim) -> bool:
    """Whether the costly rules would be wasted. Only a polynomial is worth their time at any size."""
    return bool(claim.expr.atoms(sympy.Function)) if size(claim.expr) > LARGE else is_false(claim)


def _rule(key: str) -> Rule:
    return next(rule for rule in rules() if rule.key == key)


def conclude(rule: Rule, claim: Claim, step: Step, asked: Conditions, premises: Sequence[Proof]) -> Proof | None:
    defined = _well_formed(claim)
    if isinstance(defined, Requirement):
        return None
    conditions = merged([defined, asked, *(premise.conditions for premise in premises)], claim.ranges)
    return None if conditions is None else Proof(rule, claim, step, tuple(premises), conditions)
