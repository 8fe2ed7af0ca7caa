"""Proving that a kernel is PD or CPD, and checking a stored proof with no search."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy
from sympy import Expr, S, Symbol

from kalgebra.errors import CertificateError, KalgebraError, ParameterError
from kalgebra.symbolic.parser import parse_expression
from kalgebra.symbolic.requirements import Requirement
from kalgebra.validity.assumptions import Conditions, allowed, merged, narrowed, solutions
from kalgebra.validity.claims import Claim, Ranges, Sign
from kalgebra.validity.proof import Proof, Stuck, step_record
from kalgebra.validity.registry import rules
from kalgebra.validity.rules.construction import constructions
from kalgebra.validity.search import (
    DEEPEST,
    DEFAULT_BUDGET,
    Search,
    conclude,
    conditions_for,
    definedness,
    stuck_undefined,
)
from kalgebra.validity.wording import PLAIN

if TYPE_CHECKING:
    from kalgebra.kernels.kernel import Kernel

__all__ = ["DEFAULT_BUDGET", "Prover", "applies", "prove", "proved_set", "replay"]

_MOST_PROOFS = 8


def _root(k: Kernel, kind: str, ranges: Ranges | None = None) -> tuple[Claim, Conditions | Requirement]:
    """The claim about a kernel, and what its whole formula, as first written, needs to be real and finite."""
    if kind not in ("pd", "cpd"):
        raise KalgebraError(f"Cannot prove {kind!r}. The claims are 'pd' and 'cpd'.")
    declared = tuple(sorted(k.free_ranges.items(), key=lambda entry: entry[0].name))
    goal = Claim(kind, k.bound, k.domain, declared if ranges is None else ranges)
    return goal, definedness(goal, k.requirements)


class Prover:
    """Proofs about one kernel, which share their work. `ranges` replaces the declared ranges of free parameters."""

    def __init__(
        self, k: Kernel, *, budget: float = DEFAULT_BUDGET, assume: bool = True, ranges: Ranges | None = None
    ) -> None:
        self._kernel, self._assume, self._ranges = k, assume, ranges
        self._search = Search(budget, assume, constructions(k))

    def prove(self, kind: str, *, by: str | None = None) -> Proof | Stuck:
        """Prove "pd" or "cpd". With `by`, the first step after rewriting must use the rule of that key."""
        goal, defined = _root(self._kernel, kind, self._ranges)
        if isinstance(defined, Requirement):
            return stuck_undefined(goal, defined)
        if defined and not self._assume:
            first = defined[0].reversed if "<" in defined[0].rel_op else defined[0]
            return Stuck(goal, goal, needs=goal.sign(first.lhs - first.rhs, first.rel_op), undefined=True)
        goal = replace(goal, ranges=narrowed(goal.ranges, defined))
        found = self._search.run(goal, by)
        if isinstance(found, Stuck):
            return found
        conditions = merged([defined, found.conditions], goal.ranges)
        return Stuck(goal, goal) if conditions is None else replace(found, conditions=conditions)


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
    if len(path) > DEEPEST:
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
    asked = conditions_for(step.conditions, claim)
    if isinstance(asked, Sign):
        raise failure(f"the side condition {PLAIN.value(asked)} is not proved")
    proofs = []
    for index, (stored, premise) in enumerate(zip(premises, step.premises, strict=True), 1):
        proofs.append(_replay_step(stored, premise, (*path, index)))
    if (proof := conclude(rule, claim, step, asked, proofs)) is None:
        raise failure("its formula is not proved real and finite for any values that meet the conditions")
    return proof


def _given(record: dict[str, Any]) -> tuple[Expr, ...]:
    texts = record.get("given")
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise CertificateError("'given' is a list of formulas")
    return tuple(map(parse_expression, texts))
