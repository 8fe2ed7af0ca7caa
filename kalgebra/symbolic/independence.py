"""The linear relations that hold among functions of x on a domain.

Each function is written as a polynomial in primitives (coordinates, exponentials, radicals, and whatever else is left
opaque), reduced by the identities that they obey. Trigonometric functions become complex exponentials, and a sphere
turns the square of its last coordinate into the others. Gaussian elimination then finds the relations. Every relation
found is true; none is missed when the primitives are powers of coordinates and exponentials of monomials.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy import S

from kalgebra.symbolic.congruence import paid_tidy, tidy
from kalgebra.symbolic.domains import Interval, Sphere
from kalgebra.symbolic.functions import step
from kalgebra.symbolic.monomials import Budget, Monomial, Polynomial, accumulate, add, constant, multiply, power
from kalgebra.symbolic.nodes import Component, Point, Reduction, Total, x
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.requirements import requirements
from kalgebra.symbolic.separator import Separator, over_columns

Combination = dict[int, sp.Expr]

_IMAGINARY: Monomial = ((0, 1),)
_REWRITES = {
    sp.cosh: lambda t: (sp.exp(t) + sp.exp(-t)) / 2,
    sp.sinh: lambda t: (sp.exp(t) - sp.exp(-t)) / 2,
    sp.tanh: lambda t: 1 - 2 / (sp.exp(2 * t) + 1),
    sp.acos: lambda t: sp.pi / 2 - sp.asin(t),
    sp.Max: lambda a, *rest: (a + sp.Max(*rest) + sp.Abs(a - sp.Max(*rest))) / 2,
    sp.Min: lambda a, *rest: (a + sp.Min(*rest) - sp.Abs(a - sp.Min(*rest))) / 2,
}


class Relations:
    """Finds which products of a separator's atoms depend on earlier ones."""

    def __init__(self, separator: Separator) -> None:
        self.atoms, self.domain, self.budget = separator.atoms, separator.domain, separator.budget
        self.by_columns, self.known = separator.by_columns, separator.known
        self.complete = True
        """Whether the primitives met so far are known to obey no other identity."""
        self._primitives: dict[Hashable, int] = {sp.I: 0}
        # A rule (n, P) says that primitiveⁿ = P, where P holds only earlier primitives or lower powers.
        self._rules: dict[int, tuple[int, Polynomial]] = {0: (2, constant(S.NegativeOne))}
        self._positive: set[int] = set()
        self._coordinates: set[int] = set()
        self._rates: dict[Hashable, sp.Expr] = {}
        self._forms: dict[sp.Expr, Polynomial] = {}
        self._is_pinned = any(
            isinstance(c.region, Interval) and c.region.low == c.region.high for c in self.domain.constraints
        )
        self._add_spheres()

    def find(self, functions: Sequence[Monomial]) -> dict[int, Combination]:
        """For each function that is a combination of earlier independent ones, their indices and coefficients."""
        functions = self._without_common_factors(functions)
        used = [self.atoms[atom] for atom in {atom for function in functions for atom, _ in function}]
        if any(map(self._has_pole, used)):
            # The kernel takes a limit there, and neither 0·∞ = 0 nor clearing a denominator would keep it.
            self.complete = False
            return {}
        is_free = len(self._rules) == 1 and not self._is_pinned
        if is_free and all(isinstance(atom, Component) for atom in used):
            return {}
        if is_free:
            self._add_waves(used)
        powers = {pair: self._form(self.atoms[pair[0]] ** pair[1]) for pair in sorted(set().union(*functions))}
        vectors = [multiply([powers[pair] for pair in function], self.budget) for function in functions]
        for primitive in sorted(self._rules, reverse=True):
            # Multiplying every function by one denominator keeps their relations.
            lowest = min((e for vector in vectors for key in vector for p, e in key if p == primitive), default=0)
            if lowest < 0:
                shift: Polynomial = {((primitive, math.ceil(-lowest)),): S.One}
                vectors = [multiply([vector, shift], self.budget) for vector in vectors]
            vectors = [self._reduced_by(primitive, vector) for vector in vectors]
        return self._eliminate(vectors)

    def _has_pole(self, atom: sp.Expr) -> bool:
        needs = (need for need in requirements(atom) if need.relation != ">=" and need.subject.has(Point))
        return not all(proves(need.subject, "!=", self.domain, self.known, need.columns) for need in needs)

    def _without_common_factors(self, functions: Sequence[Monomial]) -> Sequence[Monomial]:
        """A factor of every function that is never 0, such as that of a conformal kernel, changes no relation."""
        shared = set(functions[0]).intersection(*functions) if functions else set()
        shared = {pair for pair in shared if proves(self.atoms[pair[0]], "!=", self.domain)}
        return (
            [tuple(pair for pair in function if pair not in shared) for function in functions] if shared else functions
        )

    def _eliminate(self, vectors: list[Polynomial]) -> dict[int, Combination]:
        basis: dict[Monomial, tuple[Polynomial, Combination]] = {}
        relations = {}
        for index, vector in enumerate(vectors):
            vector = _tidied(vector)
            removed: Combination = {}
            while vector and (lead := max(vector, key=_leading)) in basis:
                row, origin = basis[lead]
                ratio = tidy(vector.pop(lead) / row[lead])
                self.budget.spend(len(row) + len(origin) + len(vector) / 4)
                _add_multiple(vector, {key: value for key, value in row.items() if key != lead}, -ratio, self.budget)
                _add_multiple(removed, origin, ratio, self.budget)
            if vector:
                basis[lead] = vector, {**{key: -value for key, value in removed.items()}, index: S.One}
            else:
                relations[index] = removed
        return relations

    def _add_spheres(self) -> None:
        for constraint in self.domain.constraints:
            if not isinstance(constraint.region, Sphere):
                continue
            if isinstance(length := Total(x**2, constraint.columns), Total):
                self._forms[length] = constant(S.One)
            if self.domain.dim is None and constraint.columns is None:
                continue
            self.budget.spend(20 * len(constraint.columns or range(self.domain.dim or 0)))
            *others, last = (x[i] for i in constraint.columns or range(self.domain.dim or 0))
            rest = add([constant(S.One), *(self._form(-(other**2)) for other in others)])
            if last in self._primitives:
                self.complete = False
            else:
                self._forms[last] = {((self._primitive(last, (2, rest)), 1),): S.One}

    def _add_waves(self, atoms: Sequence[sp.Expr]) -> None:
        """Where each coordinate has one frequency, sin² = 1 − cos² is the only identity, and cheap to apply."""
        angles = {node.args[0] for atom in atoms for node in atom.atoms(sp.sin, sp.cos, sp.tan, sp.sinc)}
        coordinates = {angle.as_independent(x, as_Add=False)[1] for angle in angles}
        if len(coordinates) == len(angles) and all(isinstance(coordinate, Component) for coordinate in coordinates):
            for angle in sorted(angles, key=sp.default_sort_key):
                cosine = self._primitive(sp.cos(angle))
                sine = self._primitive(sp.sin(angle), (2, {(): S.One, ((cosine, 2),): S.NegativeOne}))
                self._forms[sp.cos(angle)], self._forms[sp.sin(angle)] = {((cosine, 1),): S.One}, {((sine, 1),): S.One}

    def _primitive(self, key: Hashable, rule: tuple[int, Polynomial] | None = None) -> int:
        if key not in self._primitives:
            self._primitives[key] = len(self._primitives)
            if rule:
                self._rules[self._primitives[key]] = rule
        return self._primitives[key]

    def _reduced_by(self, primitive: int, vector: Polynomial) -> Polynomial:
        degree, value = self._rules[primitive]
        while high := [(key, e) for key in vector for p, e in key if p == primitive and e >= degree]:
            previous, vector = vector, dict(vector)
            for key, _ in high:
                del vector[key]
            for key, exponent in high:
                count = int(exponent // degree)
                replaced = multiply([{key: S.One}, {((primitive, -count * degree),): S.One}], self.budget)
                accumulate(vector, multiply([replaced, power(value, count, self.budget)], self.budget), previous[key])
        return vector

    def _reduced(self, vector: Polynomial) -> Polynomial:
        for primitive in sorted(self._rules, reverse=True):
            vector = self._reduced_by(primitive, vector)
        return _tidied(vector)

    def _form(self, expr: sp.Expr) -> Polynomial:
        if expr not in self._forms:
            self._forms[expr] = self._new_form(expr)
        return self._forms[expr]

    def _new_form(self, expr: sp.Expr) -> Polynomial:
        if not expr.has(Point):
            return constant(expr)
        if expr.is_Add:
            return add(map(self._form, expr.args))
        if expr.is_Mul:
            return multiply(map(self._form, expr.args), self.budget)
        if (
            isinstance(expr, Component)
            and self._is_pinned
            and (side := self.domain.interval(expr.index)).low == side.high
        ):
            return constant(side.low)
        if isinstance(expr, Component | Point):
            self._coordinates.add(self._primitive(expr))
            return {((self._primitive(expr), 1),): S.One}
        if isinstance(expr, Reduction) and self.by_columns:
            return over_columns(expr, self.domain, self._form, self.budget)
        if expr.is_Pow and expr.exp.is_Integer:
            return self._whole_power(self._form(expr.base), int(expr.exp))
        if expr.is_Pow and expr.exp.is_Rational:
            return self._absolute_power(expr.base, expr.exp)
        if expr.is_Pow and proves(expr.base, ">", self.domain):
            return self._exponential(expr.exp * sp.log(expr.base), imaginary=False)
        if isinstance(expr, sp.Abs):
            return self._absolute_power(expr.args[0], S.One)
        if isinstance(expr, sp.exp):
            return self._exponential(expr.args[0], imaginary=False)
        if isinstance(expr, sp.cos | sp.sin):
            forward, backward = (self._exponential(sign * expr.args[0], imaginary=True) for sign in (1, -1))
            is_cosine = isinstance(expr, sp.cos)
            accumulate(forward, backward, S.One if is_cosine else S.NegativeOne)
            weight: Polynomial = {(): S.Half} if is_cosine else {_IMAGINARY: -S.Half}
            return multiply([weight, forward], self.budget)
        if isinstance(expr, sp.tan):
            return self._form(sp.sin(expr.args[0]) / sp.cos(expr.args[0]))
        if isinstance(expr, sp.sinc) and proves(expr.args[0], "!=", self.domain):
            return self._form(sp.sin(expr.args[0]) / expr.args[0])
        if type(expr) in _REWRITES:
            return self._form(_REWRITES[type(expr)](*expr.args))
        if isinstance(expr, sp.log) and (split := self._split_logarithm(expr.args[0])) != expr:
            return self._form(split)
        return self._opaque(expr)

    def _opaque(self, expr: sp.Expr) -> Polynomial:
        self.complete = False
        if isinstance(expr, sp.sign | step):
            for relation, value in ((">=" if isinstance(expr, step) else ">", S.One), ("<", expr.func(-1))):
                if proves(expr.args[0], relation, self.domain):
                    return constant(value)
        key = (type(expr), *map(self._key, expr.args)) if expr.is_Function else expr
        itself: Polynomial = {((self._primitive(key), 1),): S.One}
        if isinstance(expr, sp.sign | step):
            self._rules[self._primitive(key)] = (3 if isinstance(expr, sp.sign) else 2, itself)
        return itself

    def _key(self, expr: sp.Expr) -> Hashable:
        return frozenset(self._reduced(self._form(expr)).items())

    def _split_logarithm(self, argument: sp.Expr) -> sp.Expr:
        """log ∏ fᵏ = Σ k log |f|, for the factors that are proved not to vanish."""
        factors = [factor.as_base_exp() for factor in sp.Mul.make_args(_factored(argument))]
        if not all(e.is_Rational and proves(base, "!=", self.domain) for base, e in factors):
            return sp.log(argument)
        if len(factors) == 1 and factors[0][1] == 1:
            return sp.log(argument)
        return sp.Add(*(exponent * sp.log(sp.Abs(base)) for base, exponent in factors))

    def _exponential(self, argument: sp.Expr, imaginary: bool) -> Polynomial:
        """exp(Σ cₘ m) = ∏ exp(m)^cₘ over the monomials m of the argument, or the same for exp(i · argument)."""
        terms = self._reduced(self._form(argument))
        offset = terms.pop((), S.Zero)
        exponents = []
        for monomial, coefficient in terms.items():
            if any(primitive in self._rules or self._is_function(primitive) for primitive, _ in monomial):
                self.complete = False
            for part in sp.Add.make_args(sp.expand(sp.expand_log(coefficient, factor=True))):
                rational, rest = part.as_coeff_Mul()
                # Two irrational rates may have a rational ratio that their forms hide.
                if rest.is_number and self._rates.setdefault((imaginary, monomial), rest) != rest:
                    self.complete = False
                primitive = self._primitive(("exp", imaginary, monomial, rest))
                exponents.append((primitive, _fraction(rational)))
                if not imaginary:
                    self._positive.add(primitive)
        factor = {(): sp.cos(offset), _IMAGINARY: sp.sin(offset)} if imaginary else constant(sp.exp(offset))
        return multiply([_tidied(factor), {tuple(sorted(exponents)): S.One}], self.budget)

    def _is_function(self, primitive: int) -> bool:
        return primitive not in self._coordinates

    def _whole_power(self, base: Polynomial, exponent: int) -> Polynomial:
        if exponent >= 0:
            return power(base, exponent, self.budget)
        base = self._reduced(base)
        if len(base) == 1:
            return _raised(base, sp.Integer(exponent))
        return self._composite(base, sp.Integer(exponent))

    def _absolute_power(self, base: sp.Expr, exponent: sp.Rational) -> Polynomial:
        """|base|^exponent, factor by factor. Where a fractional power is real, it equals this."""
        forms = []
        for factor in sp.Mul.make_args(_factored(base)):
            root, degree = factor.args if factor.is_Pow and factor.exp.is_Rational else (factor, S.One)
            degree *= exponent
            if not root.has(Point):
                forms.append(constant(sp.Abs(root) ** degree))
            elif degree.is_even:
                forms.append(self._form(root**degree))
            else:
                forms.append(self._radical(root, degree))
        return multiply(forms, self.budget)

    def _radical(self, root: sp.Expr, degree: sp.Rational) -> Polynomial:
        if proves(root, ">=", self.domain):
            form = self._form(root)
        elif proves(root, "<=", self.domain):
            form = self._form(-root)
        else:
            form, degree = self._form(root**2), degree / 2
            self.complete = False
            return self._composite(self._reduced(form), degree)
        if degree.is_Integer:
            return self._whole_power(form, int(degree))
        form = self._reduced(form)
        if len(form) == 1:
            ((monomial, coefficient),) = form.items()
            is_coordinate = isinstance(root, Component) and coefficient is S.One
            if is_coordinate or (coefficient.is_positive and all(p in self._positive for p, _ in monomial)):
                return _raised(form, degree)
        self.complete = False
        return self._composite(form, degree)

    def _composite(self, base: Polynomial, exponent: sp.Rational) -> Polynomial:
        """A power of a new primitive r that obeys r = base."""
        if not base:
            return {}
        if list(base) == [()]:
            return constant(base[()] ** exponent)
        return {((self._primitive(frozenset(base.items()), (1, base)), _fraction(exponent)),): S.One}


def _factored(expr: sp.Expr) -> sp.Expr:
    """Factor what is small enough for that to be quick."""
    is_small = sp.count_ops(expr) < 40 and all(abs(number) < 30 for number in _exponents(expr))
    return sp.factor(expr) if is_small and expr.is_Add and not expr.has(sp.Function, Total) else expr


def _exponents(expr: sp.Expr) -> list[int]:
    return [max(abs(node.exp.p), node.exp.q) for node in expr.atoms(sp.Pow) if node.exp.is_Rational]


def _fraction(number: sp.Rational) -> int | Fraction:
    return int(number) if number.is_Integer else Fraction(number.p, number.q)


def _raised(term: Polynomial, exponent: sp.Rational) -> Polynomial:
    ((monomial, coefficient),) = term.items()
    return {tuple((primitive, e * _fraction(exponent)) for primitive, e in monomial): coefficient**exponent}


def _leading(monomial: Monomial) -> Monomial:
    return monomial[::-1]


def _tidied(vector: Polynomial) -> Polynomial:
    return {key: tidied for key, value in vector.items() if (tidied := tidy(value)) is not S.Zero}


def _add_multiple(total: dict[Any, sp.Expr], terms: dict[Any, sp.Expr], factor: sp.Expr, budget: Budget) -> None:
    for key, value in terms.items():
        total[key] = paid_tidy(total.get(key, S.Zero) + factor * value, budget)
        if total[key] is S.Zero:
            del total[key]
