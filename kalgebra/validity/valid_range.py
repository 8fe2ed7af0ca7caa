"""The values of a parameter for which a kernel is PD or CPD."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import sympy as sp
from flint import arb

from kalgebra.errors import KalgebraError, ParameterError
from kalgebra.kernels.build import kernel
from kalgebra.kernels.closure import assemble
from kalgebra.kernels.kernel import Kernel
from kalgebra.numeric.balls import BallProgram, exact_point
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.intervals import Interval
from kalgebra.symbolic.nodes import at_column, in_coordinates, parameter, x, y
from kalgebra.symbolic.precision import working_precision
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.requirements import requirements
from kalgebra.validity.budget import checked_budget, within
from kalgebra.validity.by_hand import symbolic_form
from kalgebra.validity.definedness import undefined
from kalgebra.validity.proof import Proof
from kalgebra.validity.prove import DEFAULT_BUDGET, prove, proved_set
from kalgebra.validity.refute.certify import is_negative
from kalgebra.validity.refute.sampling import Side, power_of_ten
from kalgebra.validity.refute.search import refute
from kalgebra.validity.witness import Counterexample, Witness
from kalgebra.validity.wording import UNICODE, interval_text

_PROBES = 10
_RETRIES = 3
_NARROWEST = 1e-4
_PROBE_BUDGET = 0.1
_MOST_POINTS = 40
_MOST_STEPS = 200
_SECONDS = 24


@dataclass(frozen=True)
class ValidRange:
    """Three SymPy sets that divide a parameter's range. Each refuted value is covered by one of the `witnesses`."""

    parameter: sp.Symbol
    claim: str
    proved: sp.Set
    refuted: sp.Set
    unknown: sp.Set
    witnesses: tuple[Counterexample, ...] = ()

    def __str__(self) -> str:
        name, claim = UNICODE.value(self.parameter), self.claim.upper()
        rows = ((claim, self.proved), (f"not {claim}", self.refuted), ("unknown", self.unknown))
        return "\n".join(
            f"{label} for {name} in {_set_text(values)}" for label, values in rows if values != sp.EmptySet
        )

    __repr__ = __str__


def _set_text(values: sp.Set) -> str:
    def text(piece: sp.Set) -> str:
        if isinstance(piece, sp.Interval):
            return re.sub(r"(?<!e)-", "−", interval_text(piece)).replace("inf", "∞")
        return f"{{{UNICODE.value(piece.inf)}}}" if isinstance(piece, sp.FiniteSet) else str(piece)

    return " ∪ ".join(map(text, _pieces(values)))


def _pieces(values: sp.Set) -> list[sp.Set]:
    """The intervals and single values of a set, from left to right."""
    parts = values.args if isinstance(values, sp.Union) else [values] if values != sp.EmptySet else []
    pieces = [p for part in parts for p in (map(sp.FiniteSet, part) if isinstance(part, sp.FiniteSet) else [part])]
    return sorted(pieces, key=lambda piece: piece.inf if isinstance(piece, sp.Interval | sp.FiniteSet) else sp.oo)


def valid_range(
    k: Kernel | str, name: str | sp.Symbol, claim: str = "pd", *, budget: float = 1.0, seed: int = 0
) -> ValidRange:
    """Where in a parameter's range the claim, "pd" or "cpd", is proved, refuted and unknown.

    The parameter is set free if it has a value. A value counts as refuted only if a witness is proved to hold there:
    cᵀKc is written as a function of the parameter, and bounded on whole intervals.

    >>> valid_range("-norm(x-y)^beta", "beta", "cpd").proved
    Interval.Lopen(0, 2)
    """
    if claim not in ("pd", "cpd"):
        raise ParameterError(f"The claim is 'pd' or 'cpd', not {claim!r}.")
    name, budget = str(name), checked_budget(budget)
    k = kernel(k).subs({name: None})
    if others := [p.name for p in k.parameters if p.value is None and p.name != name]:
        raise ParameterError(f"The range of {name} depends on {', '.join(others)}. Give values with k.subs(...).")
    search = _Search(k, name, claim, budget, seed)
    with suppress(RecursionError, OverflowError):
        within(max(_SECONDS * budget, 8), search.run)
    return ValidRange(search.symbol, claim, search.proved, search.refuted, search.open, tuple(search.witnesses))


class _Search:
    def __init__(self, k: Kernel, name: str, claim: str, budget: float, seed: int) -> None:
        self.kernel, self.symbol, self.claim, self.budget, self.seed = k, parameter(name), claim, budget, seed
        self.whole = next(p.range for p in k.parameters if p.name == name).as_set()
        self.proved = self.refuted = sp.EmptySet
        self.witnesses: list[Counterexample] = []

    @property
    def open(self) -> sp.Set:
        return self.whole - self.proved - self.refuted

    def run(self) -> None:
        self._prove(self.kernel)
        untried = self.open
        for _ in range(max(round(_PROBES * self.budget), 4)):
            if not (gaps := [piece for piece in _pieces(untried) if _width(piece) > _NARROWEST]):
                break
            gap = max(gaps, key=_width)
            value = _plain_value(gap)
            covered = self._settle(value, gap)
            untried -= covered | sp.FiniteSet(value)
            if not covered.measure and gap != self.whole:
                # Nothing more is likely between here and the proved values, nor far beyond a second miss.
                sides = _pieces(gap - sp.FiniteSet(value))
                near = [side for side in sides if side.closure & self.proved.closure != sp.EmptySet]
                untried -= sp.Union(*near) if near else gap
        # A narrower range lets the prover settle side conditions that it could not state.
        for gap in _pieces(self.open)[:_RETRIES] if self.refuted != sp.EmptySet else ():
            if isinstance(gap, sp.Interval):
                narrowed = Interval(gap.start, gap.end, gap.left_open, gap.right_open)
                parameters = [replace(p, range=narrowed) if p.value is None else p for p in self.kernel.parameters]
                self._prove(assemble(self.kernel.tree, self.kernel.domain, parameters))

    def _prove(self, k: Kernel) -> None:
        self.proved |= proved_set(k, self.claim, self.symbol, budget=DEFAULT_BUDGET * max(self.budget, 0.5))

    def _settle(self, value: sp.Expr, gap: sp.Set) -> sp.Set:
        """Decide one value, and with it as much of the gap around it as its witness covers."""
        try:
            bound = self.kernel.subs({self.symbol: value})
        except KalgebraError:
            return sp.EmptySet
        if undefined(bound.requirements, bound.domain, expr=bound.bound):
            return sp.EmptySet
        if (witness := refute(bound, self.claim, _PROBE_BUDGET * self.budget, self.seed)) is None:
            if gap in (self.whole, sp.FiniteSet(value)) and isinstance(prove(bound, self.claim), Proof):
                self.proved |= sp.FiniteSet(value)
            return sp.EmptySet
        covered = sp.FiniteSet(value)
        if isinstance(gap, sp.Interval) and self.kernel.domain.is_numeric and len(witness.points) <= _MOST_POINTS:
            with suppress(ValueError, TypeError):  # SymPy refuses to compare what is not real.
                covered |= _Form(self.kernel, self.symbol, witness).negative_around(value, gap)
        if covered.measure or covered == gap:  # A lone value inside a gap would only make the answer ragged.
            self.witnesses.append(witness)
            self.refuted |= covered
        return covered


def _width(gap: sp.Set) -> float:
    """A gap's length beside the size of its ends. A single value is quick to settle, and counts as wide."""
    if not isinstance(gap, sp.Interval):
        return float(isinstance(gap, sp.FiniteSet))
    return 2.0 if gap.measure.is_infinite else float(gap.measure / (abs(gap.start) + abs(gap.end)))


def _plain_value(gap: sp.Set) -> sp.Expr:
    if isinstance(gap, sp.FiniteSet):
        return gap.inf
    side = Side.of(Interval(gap.start, gap.end, True, True))
    end = side.low if side.high is None else side.high if side.low is None else None
    return sp.Rational(2 * end if end and abs(end) > 1 and 2 * end in side else side.middle)


class _Form:
    """A witness's cᵀKc as a function of the parameter, with what it needs to be defined."""

    def __init__(self, k: Kernel, symbol: sp.Symbol, witness: Counterexample) -> None:
        self.symbol, points = symbol, witness.points
        if isinstance(witness, Witness):
            self.form = symbolic_form(k.bound, points, witness.coefficients)
        else:
            self.form = -((_entry(k.bound, *points) - _entry(k.bound, *reversed(points))) ** 2)
        needs = {(need.subject, need.relation) for need in requirements(self.form)}
        for need in k.requirements:
            for column in need.columns or range(len(points[0])):
                subject = at_column(need.subject, column)
                needs |= {(_entry(subject, p, q), need.relation) for p in points for q in points if subject.has(symbol)}
        self.needs = [(subject, relation) for subject, relation in needs if subject.has(symbol)]

    def negative_around(self, value: sp.Expr, gap: sp.Interval) -> sp.Set:
        if self.form.has(sp.nan, sp.zoo, sp.I):
            return sp.EmptySet
        return sp.Union(self._reach(value, gap.start), self._reach(value, gap.end)) & gap

    def _is_defined(self, values: sp.Interval) -> bool:
        return all(proves(subject, relation, None, {self.symbol: values}) for subject, relation in self.needs)

    def _holds(self, values: sp.Interval) -> bool:
        return proves(self.form, "<", None, {self.symbol: values}) and self._is_defined(values)

    def _reach(self, value: sp.Expr, end: sp.Expr) -> sp.Set:
        """The longest interval from `value` towards `end` that is found to be refuted."""

        def towards(stop: sp.Expr, left_out: bool) -> sp.Interval:
            return sp.Interval(value, stop, False, left_out) if end > value else sp.Interval(stop, value, left_out)

        for stop in (end, *self._roots(towards(end, True))):
            for left_out in (False, True):
                if self._holds(towards(stop, left_out)):
                    return towards(stop, left_out)
        reached = self._march(Fraction(value.p, value.q), end)
        return towards(sp.Rational(reached), False)

    def _roots(self, among: sp.Interval) -> Iterator[sp.Expr]:
        """The nearest zero of a form that is linear in the parameter."""
        slope = self.form.diff(self.symbol)
        if slope != 0 and not slope.has(self.symbol):
            root = -self.form.xreplace({self.symbol: 0}) / slope
            if root.is_Rational and root in among:
                yield root

    def _march(self, start: Fraction, end: sp.Expr) -> Fraction:
        """Step towards the end for as long as ball arithmetic proves the form negative on each step."""
        sign = 1 if end > sp.Rational(start) else -1
        at, step = start, power_of_ten(start or Fraction(1))
        least = step / 10**4
        for _ in range(_MOST_STEPS):
            ahead = at + sign * step
            if sign * (end - sp.Rational(ahead)) >= 0 and self._is_negative(at, ahead):
                at, step = ahead, power_of_ten(step) * {1: 2, 2: 5, 5: 10}[int(step / power_of_ten(step))]
            elif (step := power_of_ten(step / 2)) < least:
                break
        return at if at != start and self._is_defined(sp.Interval(*sorted(map(sp.Rational, (start, at))))) else start

    @cached_property
    def _programs(self) -> list[BallProgram]:
        """The form and, if the mean value theorem applies to it, its derivative."""
        smooth = all(row is None or row.continuous for row in map(function_of, self.form.atoms(sp.Function)))
        forms = [self.form, self.form.diff(self.symbol)] if smooth else [self.form]
        return [BallProgram(form.xreplace({self.symbol: x}), Domain(1), True) for form in forms]

    def _is_negative(self, first: Fraction, second: Fraction) -> bool:
        form, *slopes = self._programs
        with working_precision(256):
            a, b, middle = exact_point((first, second, (first + second) / 2))
            ball = arb(a).union(arb(b))
            direct = arb(form([ball], [ball]))
            centred = (form([middle], [middle]) + slope([ball], [ball]) * (ball - middle) for slope in slopes)
            return direct.is_finite() and any(map(is_negative, (direct, *centred)))


def _entry(expr: sp.Expr, first: tuple[Fraction, ...], second: tuple[Fraction, ...]) -> sp.Expr:
    table = {name[i]: sp.Rational(t) for name, point in ((x, first), (y, second)) for i, t in enumerate(point)}
    return in_coordinates(expr, len(first)).xreplace(table)
