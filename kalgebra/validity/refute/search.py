"""The order of the strategies, cheapest first, and the way from a candidate to a certified, shrunk witness."""

from __future__ import annotations

import importlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import sympy as sp

from kalgebra import limits
from kalgebra.errors import KalgebraError
from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.nodes import parameter, swap
from kalgebra.validity.budget import OutOfWork, Work, checked_budget
from kalgebra.validity.refute import patterns
from kalgebra.validity.refute.certify import asymmetry, ball_kernel, is_negative, is_nonzero, quadratic_form
from kalgebra.validity.refute.hunt import Candidate, Hunt
from kalgebra.validity.refute.sampling import Side
from kalgebra.validity.refute.shrink import difficulty, shrink
from kalgebra.validity.witness import Asymmetry, Counterexample, Witness, as_float

Strategy = Callable[[Hunt], Iterator[Candidate]]

WORK = 8_000_000
"""The default budget for each claim."""
_LARGEST_SHARE = 0.25
_CERTIFYING_WORK = 4_000_000
_SHRINKING_WORK = 800_000
_POLISHING_WORK = 400_000
_PLAIN_ENOUGH = 240
_PLAIN_VALUES = [Fraction(text) for text in ("1", "2", "1/2", "3", "-1", "1/10", "10", "0", "-1/2", "-3")]
_MOST_ASSIGNMENTS = 10


def _on_floats(module: str, name: str) -> Strategy:
    """A strategy that needs NumPy, which a kernel that is proved or plainly invalid should not wait for."""
    return lambda hunt: getattr(importlib.import_module(f"{__package__}.{module}"), name)(hunt)


STRATEGIES: list[Strategy] = [
    patterns.first_look,
    patterns.small_numbers,
    _on_floats("clouds", "small_clouds"),
    patterns.short_lines,
    _on_floats("symmetric", "grids"),
    _on_floats("symmetric", "small_shells"),
    _on_floats("symmetric", "small_lattices"),
    patterns.squares,
    patterns.circles,
    patterns.twin_clusters,
    patterns.geometric_lines,
    patterns.small_patches,
    _on_floats("clouds", "large_clouds"),
    patterns.long_lines,
    _on_floats("symmetric", "simplices"),
    _on_floats("clouds", "even_clouds"),
    _on_floats("symmetric", "short_waves"),
    _on_floats("clouds", "descent"),
    _on_floats("symmetric", "free_lattices"),
    _on_floats("symmetric", "large_shells"),
    _on_floats("symmetric", "large_lattices"),
    _on_floats("symmetric", "root_systems"),
    patterns.large_patches,
    _on_floats("symmetric", "long_waves"),
    patterns.longest_lines,
    _on_floats("clouds", "endless"),
]
LOOK, EXACT, BRIEF, EVERYTHING = 1, 2, 5, len(STRATEGIES)
"""How many strategies to run."""


class Refuter:
    """A search that can be resumed. What found nothing against PD is not tried again against CPD, which is weaker.

    Free parameters take plain values in their ranges that meet the `conditions`.
    """

    def __init__(
        self, k: Kernel, budget: float = 1.0, seed: int = 0, conditions: Sequence[sp.Basic] = (), shrinking: bool = True
    ) -> None:
        self._shrinking = shrinking
        self._kernel, self._budget, self._seed, self._conditions = k, budget, seed, conditions
        self._work = {claim: Work(WORK * budget) for claim in ("pd", "cpd")}
        self._certifying = Work(_CERTIFYING_WORK * max(budget, 0.1))
        self._done = {"pd": 0, "cpd": 0}
        self._latest: tuple[_Target, Candidate] | None = None

    @cached_property
    def _targets(self) -> list[_Target]:
        targets = []
        for values in _assignments(self._kernel, self._conditions):
            with suppress(KalgebraError):
                targets.append(_Target(self._kernel, values, self._seed, self._budget))
        return targets

    def run(self, claim: str, strategies: int = EVERYTHING) -> Counterexample | None:
        """Go on until so many strategies have been tried."""
        if claim == "cpd" and self._latest and not self._latest[0].hunt.centred and self._kernel.domain.is_numeric:
            target, found = self._latest
            if witness := self._try(target, claim, lambda hunt: patterns.recentred(hunt, found)):
                return witness
        for position in range(max(self._done["pd"], self._done[claim]), strategies):
            for target in self._targets:
                if position < EXACT and (pair := self._asymmetric(target, claim, thorough=position > 0)):
                    return pair
                if self._kernel.domain.is_numeric:
                    witness = self._try(target, claim, STRATEGIES[position])
                else:
                    witness = self._try(target, claim, patterns.among_objects) if position == 1 else None
                if witness:
                    return witness
            self._done[claim] = position + 1
        return None

    def _asymmetric(self, target: _Target, claim: str, thorough: bool) -> Asymmetry | None:
        hunt = target.hunt
        hunt.work = self._work[claim]
        with suppress(OutOfWork):
            for pair in () if target.symmetric else patterns.asymmetric_pairs(hunt, thorough):
                hunt.work.spend(20 + 2 * hunt.kernel.cost(len(pair[0]), 512))
                gap = asymmetry(hunt.kernel, *pair, precisions=[512 if thorough else 128])
                if is_nonzero(gap) and all(map(hunt.domain.contains, pair)):
                    return Asymmetry(target.kernel, pair, target.values, as_float(gap))
        return None

    def _try(self, target: _Target, claim: str, strategy: Strategy) -> Witness | None:
        work = self._work[claim]
        share = Work(min(work.left, _LARGEST_SHARE * WORK * max(self._budget, 1)))
        work.left -= share.left
        try:
            for found in _candidates(target.hunt, claim, strategy, share):
                if witness := self._certified(target, found):
                    allowed = _SHRINKING_WORK * max(self._budget, 0.25) if self._shrinking else 0
                    witness, found = self._shrunk(target, found, Work(allowed)) or (witness, found)
                    self._latest = target, found
                    if _fits_a_certificate(witness):
                        return witness
            return None
        finally:
            work.left += share.left

    def _shrunk(self, target: _Target, found: Candidate, work: Work) -> tuple[Witness, Candidate] | None:
        claim = "cpd" if target.hunt.centred else "pd"
        for candidate in reversed(list(_candidates(target.hunt, claim, lambda hunt: shrink(hunt, found), work))):
            if witness := self._certified(target, candidate):
                return witness, candidate
        return None

    def polished(self, witness: Counterexample, claim: str) -> Counterexample:
        """The witness that this search found last, or a plainer one from the next few strategies."""
        if not isinstance(witness, Witness) or self._latest is None or not witness.domain.is_numeric:
            return witness
        target, work = self._latest[0], Work(_POLISHING_WORK * self._budget)
        best, least = witness, difficulty(witness.points, witness.coefficients)
        for strategy in STRATEGIES[max(self._done["pd"], self._done[claim], LOOK) : BRIEF + 1]:
            for found in _candidates(target.hunt, claim, strategy, work) if least > _PLAIN_ENOUGH else ():
                shrunk = self._shrunk(target, found, work)
                if shrunk and (labour := difficulty(shrunk[1].points, shrunk[1].coefficients)) < least:
                    best, least = shrunk[0], labour
                if least <= _PLAIN_ENOUGH:
                    break
        return best

    def _certified(self, target: _Target, found: Candidate) -> Witness | None:
        hunt = target.hunt
        if len(found.points) > limits.WITNESS_POINTS or (hunt.centred and sum(found.coefficients) != 0):
            return None
        with suppress(OutOfWork):
            value = quadratic_form(hunt.kernel, found.points, found.coefficients, self._certifying)
            if is_negative(value) and all(map(hunt.domain.contains, found.points)):
                coefficients = tuple(map(Fraction, found.coefficients))
                return Witness(target.kernel, tuple(found.points), target.values, as_float(value), coefficients)
        return None


def _candidates(hunt: Hunt, claim: str, strategy: Strategy, work: Work) -> Iterator[Candidate]:
    """What a strategy proposes until its work runs out."""
    hunt.centred, hunt.work = claim == "cpd", work
    with suppress(OutOfWork):
        for found in strategy(hunt):
            yield found
            hunt.work = work


class _Target:
    """The kernel at one assignment of its free parameters."""

    def __init__(self, k: Kernel, values: dict[str, Fraction], seed: int, budget: float) -> None:
        self.kernel = k.subs(values)
        self.values = {name: t for name, t in values.items() if parameter(name) in k.bound.free_symbols}
        self.hunt = Hunt(ball_kernel(self.kernel), Work(0), seed, budget)
        self.symmetric = swap(self.kernel.bound) == self.kernel.bound


def _fits_a_certificate(witness: Witness) -> bool:
    numbers = (t for t in itertools.chain(witness.coefficients, *witness.points) if isinstance(t, Fraction))
    return max(max(abs(t.numerator), t.denominator) for t in numbers) < 10**limits.NUMBER_DIGITS


def _assignments(k: Kernel, conditions: Sequence[sp.Basic]) -> Iterator[dict[str, Fraction]]:
    """Plain values for the free parameters: all alike at first, then one at a time."""
    free = [p for p in k.parameters if p.value is None]
    options = []
    for p in free:
        side = Side.of(p.range)
        options.append([t for t in (*_PLAIN_VALUES, side.middle) if t in side])
    alike = (tuple(plain[min(i, len(plain) - 1)] for plain in options) for i in range(5))
    varied = (
        tuple(plain[min(i, len(plain) - 1)] if j == moved else plain[0] for j, plain in enumerate(options))
        for i in (4, 1, 2, 3, 5, 6, 7, 8, 9, 10)
        for moved in range(min(len(free), _MOST_ASSIGNMENTS))
    )
    rows = dict.fromkeys(itertools.chain(alike, varied)) if all(options) else ()
    assignments = ({p.name: t for p, t in zip(free, row, strict=True)} for row in rows)
    return itertools.islice((values for values in assignments if meets(values, conditions)), _MOST_ASSIGNMENTS)


def meets(values: dict[str, Fraction], conditions: Sequence[sp.Basic]) -> bool:
    """Whether values of the free parameters provably meet a proof's conditions."""
    for condition in conditions:
        exact = {s: sp.Rational(values[s.name]) for s in condition.free_symbols if s.name in values}
        try:
            if condition.xreplace(exact) != sp.true:
                return False
        except TypeError:  # SymPy refuses to compare what is not real.
            return False
    return True


def refute(k: Kernel, claim: str, budget: float = 1.0, seed: int = 0) -> Counterexample | None:
    """A certified counterexample to "pd" or "cpd", or None if the search finds none, which proves nothing."""
    if claim not in ("pd", "cpd"):
        raise KalgebraError(f"Cannot refute {claim!r}. The claims are 'pd' and 'cpd'.")
    refuter = Refuter(k, checked_budget(budget), seed)
    witness = refuter.run(claim)
    return witness and refuter.polished(witness, claim)
