"""Finding a proof by backward search, and checking a stored proof without any."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import sympy
from sympy import Expr, S, Symbol

from kalgebra.errors import CertificateError, KalgebraError, ParameterError
from kalgebra.symbolic.parser import parse_expression
from kalgebra.symbolic.requirements import Requirement, requirements
from kalgebra.validity.assumptions import Conditions, allowed, merged, narrowed, solutions, sufficient
from kalgebra.validity.claims import Claim, Ranges, Sign, Step
from kalgebra.validity.definedness import undefined
from kalgebra.validity.proof import Proof, Stuck, step_record
from kalgebra.validity.registry import DETOUR, Rule, rules
from kalgebra.validity.rules.construction import constructions
from kalgebra.validity.screening import is_false
from kalgebra.validity.shapes import CACHE, LARGE, is_finite, size
from kalgebra.validity.wording import PLAIN

if TYPE_CHECKING:
    from kalgebra.kernels.kernel import Kernel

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
_DEEPEST = 150
_MOST_PROOFS = 8


def _conditions(signs: Iterable[Sign], goal: Claim) -> Conditions | Sign:
    """What the side conditions ask of the free parameters, or the first that cannot be met."""
    found: Conditions = ()
    for sign in signs:
        asked = sufficient(sign, goal)
        together = None if asked is None else merged([found, asked], goal.ranges)
        if together is None:
            return sign
        found = together
    return found


def _definedness(goal: Claim, needed: Sequence[Requirement]) -> Conditions | Requirement:
    """What the formula asks of the free parameters to be real and finite, or a requirement that cannot be met."""
    found: Conditions = ()
    while needed and (failure := undefined(needed, goal.domain, dict(goal.ranges), expr=goal.expr)):
        lacking = failure.requirement
        asked = _conditions([goal.sign(lacking.subject, lacking.relation)], goal) if goal.ranges else None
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
    return _definedness(claim, requirements(claim.expr)) if claim.is_kernel else ()


def _root(k: Kernel, kind: str, ranges: Ranges | None = None) -> tuple[Claim, Conditions | Requirement]:
    """The claim about a kernel, and what its whole formula, as first written, needs to be real and finite."""
    if kind not in ("pd", "cpd"):
        raise KalgebraError(f"Cannot prove {kind!r}. The claims are 'pd' and 'cpd'.")
    free = [record for record in k.parameters if record.value is None]
    declared = tuple((record.symbol, record.range.as_set()) for record in sorted(free, key=lambda record: record.name))
    goal = Claim(kind, k.bound, k.domain, declared if ranges is None else ranges)
    return goal, _definedness(goal, k.requirements)


class Prover:
    """A search for proofs about one kernel. What it learns for one claim serves the next.

    It works backward from the goal, through the rules in their order, and remembers each claim's outcome. It first
    allows no detour (a rule that only restates the goal), then one, and so on, so that a plain proof comes first.
    Work is counted in claims, never in seconds, so the outcome is the same on every machine.
    """

    def __init__(
        self, k: Kernel, *, budget: float = DEFAULT_BUDGET, assume: bool = True, ranges: Ranges | None = None
    ) -> None:
        self._kernel, self._assume, self._ranges = k, assume, ranges
        self._budget = budget * (1 + _PER_NODE * size(k.bound) / DEFAULT_BUDGET)
        self._largest = _GROWTH * (size(k.bound) + _NODES_PER_CLAIM)
        self._left = self._budget
        self._built = constructions(k)
        self._proofs: dict[Claim, Proof] = {}
        self._failures: dict[Claim, int] = {}
        self._steps: dict[Claim, dict[Rule, list[Step]]] = {}
        self._open: dict[Claim, bool] = {}

    def prove(self, kind: str, *, by: str | None = None) -> Proof | Stuck:
        """Prove "pd" or "cpd". With `by`, the first step after rewriting must use the rule of that key."""
        goal, defined = _root(self._kernel, kind, self._ranges)
        if isinstance(defined, Requirement):
            return self._undefined(goal, defined)
        if defined and not self._assume:
            needs = goal.sign(defined[0].gts - defined[0].lts, ">") if defined[0].rel_op != "!=" else None
            return Stuck(goal, goal, needs=needs, undefined=True)
        goal = replace(goal, ranges=narrowed(goal.ranges, defined))
        self._left = self._budget
        for detours in range(_MOST_DETOURS + 1):
            proof = self._search(goal, detours) if by is None else self._forced(goal, by, detours)
            if proof and (conditions := merged([defined, proof.conditions], goal.ranges)) is not None:
                return replace(proof, conditions=conditions)
        return replace(self._blame(goal, goal, set()), exhausted=self._left <= 0)

    @staticmethod
    def _undefined(goal: Claim, lacking: Requirement) -> Stuck:
        needs = goal.sign(lacking.subject, lacking.relation)
        return Stuck(goal, goal.same(lacking.source), needs=needs, undefined=True)

    def _offers(self, claim: Claim, rule: Rule) -> list[Step]:
        known = self._steps.setdefault(claim, {})
        if rule not in known:
            operands = self._built.get((claim.expr, rule.key), ()) if rule.constructed else [None]
            known[rule] = [step for given in operands for step in rule.steps(claim, given)]
        return known[rule]

    def _side_conditions(self, claim: Claim, step: Step) -> Conditions | Sign:
        if self._assume:
            return _conditions(step.conditions, claim)
        return next((c for c in step.conditions if not claim.holds(c.expr, c.relation, c.domain)), ())

    def _search(self, claim: Claim, detours: int) -> Proof | None:
        if claim in self._proofs:
            return self._proofs[claim]
        if claim in self._open:
            self._open[claim] = True
            return None
        if self._failures.get(claim, -1) >= detours or len(self._open) >= _DEEPEST or size(claim.expr) > self._largest:
            return None
        if claim.kind == "cpd" and claim.pd(claim.expr) in self._proofs:
            return self._by(claim, _rule("pd_is_cpd"), detours)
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
            waiting = sorted(step.premises, key=lambda premise: premise.is_kernel)
            found = list(itertools.takewhile(bool, (self._search(premise, detours) for premise in waiting)))
            if len(found) == len(waiting):
                proved = {proof.claim: proof for proof in found if proof}
                if proof := _conclude(rule, claim, step, asked, [proved[premise] for premise in step.premises]):
                    return proof
        return None

    def _forced(self, goal: Claim, key: str, detours: int) -> Proof | None:
        rewriting = _rule("rewriting")
        for step in self._offers(goal, rewriting) if key != rewriting.key and not _rule(key).constructed else ():
            proof = self._forced(step.premises[0], key, detours)
            return proof and _conclude(rewriting, goal, step, (), [proof])
        return self._by(goal, _rule(key), detours) if goal.kind in _rule(key).kinds else None

    def _blame(self, goal: Claim, claim: Claim, seen: set[Claim]) -> Stuck:
        """Follow the first rule that fitted down to the premise or side condition that it lacked."""
        seen.add(claim)
        if isinstance(lacking := _well_formed(claim), Requirement):
            return replace(self._undefined(claim, lacking), goal=goal)
        plain = (rule for rule in self._steps.get(claim, ()) if rule.order < DETOUR and rule.key != "pd_is_cpd")
        for rule in list(plain):
            for step in self._offers(claim, rule):
                failed = [premise for premise in step.premises if premise not in self._proofs]
                kernels = [premise for premise in failed if premise.is_kernel]
                if not all(premise.is_kernel for premise in step.premises) and any(map(is_false, kernels)):
                    continue  # The formula was read as a function of the wrong thing.
                if isinstance(asked := self._side_conditions(claim, step), Sign):
                    return Stuck(goal, claim, rule, asked)
                culprit = next((premise for premise in failed if premise in self._steps), None)
                if culprit is None or culprit in seen:
                    continue
                if not culprit.is_kernel or (culprit.expr.is_number and not claim.expr.is_Add):
                    return Stuck(goal, claim, rule, culprit)
                inner = self._blame(goal, culprit, seen)
                # That a formula is not CPD says less than the place where it had to be.
                changed = inner.rule is None and not inner.undefined and culprit.kind != claim.kind
                return Stuck(goal, claim, rule, inner.claim) if changed else inner
        return Stuck(goal, claim)


@lru_cache(maxsize=CACHE)
def _hopeless(claim: Claim) -> bool:
    """Whether the costly rules would be wasted. Only a polynomial is worth their time at any size."""
    return bool(claim.expr.atoms(sympy.Function)) if size(claim.expr) > LARGE else is_false(claim)


def _rule(key: str) -> Rule:
    return next(rule for rule in rules() if rule.key == key)


def _conclude(rule: Rule, claim: Claim, step: Step, asked: Conditions, premises: Sequence[Proof]) -> Proof | None:
    defined = _well_formed(claim)
    if isinstance(defined, Requirement):
        return None
    conditions = merged([defined, asked, *(premise.conditions for premise in premises)], claim.ranges)
    return None if conditions is None else Proof(rule, claim, step, tuple(premises), conditions)


def prove(k: Kernel, claim: str, *, budget: float = DEFAULT_BUDGET, assume: bool = True) -> Proof | Stuck:
    """Prove that k is "pd" or "cpd" on its domain, or say where the search got stuck.

    With `assume`, a proof may put conditions on the free parameters. Without, it holds on their whole ranges.
    """
    return Prover(k, budget=budget, assume=assume).prove(claim)


def applies(key: str, k: Kernel, claim: str) -> bool:
    """Whether the rule of this key proves the claim, with any rules for its premises and nothing assumed."""
    return isinstance(Prover(k, assume=False).prove(claim, by=key), Proof)


def proved_set(k: Kernel, claim: str, symbol: Symbol, *, budget: float = DEFAULT_BUDGET) -> sympy.Set:
    """The values of a free parameter for which the claim is proved, whatever the values of the others.

    One proof covers the values that meet its conditions, so the search starts again on each interval that is left.
    """
    ranges = dict(_root(k, claim)[0].ranges)
    if symbol not in ranges:
        raise ParameterError(f"{symbol} is not a free parameter of {k}.")
    proved, waiting = S.EmptySet, [ranges[symbol]]
    for _ in range(_MOST_PROOFS):
        if not waiting:
            break
        part = waiting.pop(0)
        proof = Prover(k, budget=budget, ranges=tuple({**ranges, symbol: part}.items())).prove(claim)
        if isinstance(proof, Stuck) or not all(c.has(symbol) and solutions(c) is not None for c in proof.conditions):
            continue
        covered = allowed(proof.conditions, symbol, part)
        proved, rest = proved | covered, part - covered
        waiting += [
            p for p in (rest.args if isinstance(rest, sympy.Union) else [rest]) if isinstance(p, sympy.Interval)
        ]
    return proved


def replay(record: Any, k: Kernel, claim: str) -> Proof:
    """Check a stored proof that k is "pd" or "cpd", and return it. Raise `CertificateError` at the first bad step.

    Nothing in the record is trusted. Each claim is derived from the one above it, starting from k's formula and domain,
    by the one rule that the record names; the record must then agree with it word for word.
    """
    goal, defined = _root(k, claim)
    if isinstance(defined, Requirement):
        raise CertificateError(f"The formula is not proved real and finite on {k.domain}: see {defined.source}.")
    if not isinstance(record, dict):
        raise CertificateError("A proof is an object with the keys 'rule', 'claim' and 'premises'.")
    goal = replace(goal, ranges=narrowed(goal.ranges, defined))
    proof = _replay_step({key: value for key, value in record.items() if key != "assuming"}, goal, ())
    conditions = merged([defined, proof.conditions], goal.ranges)
    if conditions is None or record.get("assuming", []) != [PLAIN.value(condition) for condition in conditions]:
        raise CertificateError("The proof does not state the conditions on the parameters that its steps need.")
    return replace(proof, conditions=conditions)


def _replay_step(record: Any, claim: Claim, path: tuple[int, ...]) -> Proof:
    stated = PLAIN.claim(claim, "en")

    def failure(reason: str) -> CertificateError:
        name = f"Step {'.'.join(map(str, (1, *path)))}"
        return CertificateError(f"{name} of the proof, which must show that {stated}, fails: {reason}.")

    premises = record.get("premises") if isinstance(record, dict) else None
    if not isinstance(premises, list) or not all(isinstance(premise, dict) for premise in premises):
        raise failure("a step is an object with the keys 'rule', 'claim' and 'premises'")
    if len(path) > _DEEPEST:
        raise failure("the proof is nested too deeply")
    if record.get("claim") != stated:
        raise failure("it states another claim")
    rule = next((rule for rule in rules(claim.kind) if rule.key == record.get("rule")), None)
    if rule is None:
        raise failure("it names no rule that proves such a claim")
    try:
        steps = rule.steps(claim, _given(record) if rule.constructed else None)
    except KalgebraError as error:
        raise failure(f"its operands are refused ({error})") from error

    own = {key: value for key, value in record.items() if key != "premises"}
    wanted = [premise.get("claim") for premise in premises]
    for step in steps:
        if step_record(rule, claim, step) == own and [PLAIN.claim(p, "en") for p in step.premises] == wanted:
            break
    else:
        raise failure(f"the rule {rule.key!r} does not give it from the recorded premises and side conditions")
    asked = _conditions(step.conditions, claim)
    if isinstance(asked, Sign):
        raise failure(f"the side condition {PLAIN.value(asked)} is not proved")
    proofs = []
    for index, (stored, premise) in enumerate(zip(premises, step.premises, strict=True), 1):
        proofs.append(_replay_step(stored, premise, (*path, index)))
    if (proof := _conclude(rule, claim, step, asked, proofs)) is None:
        raise failure("its formula is not proved real and finite for any values that meet the conditions")
    return proof


def _given(record: dict[str, Any]) -> tuple[Expr, ...]:
    texts = record.get("given")
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise CertificateError("'given' is a list of formulas")
    return tuple(map(parse_expression, texts))
