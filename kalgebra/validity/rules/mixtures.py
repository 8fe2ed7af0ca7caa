"""Mixtures of Gaussians that the general closure of completely monotone functions does not reach."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import sympy as sp
from sympy import Add, Expr, Mul, S

from kalgebra.symbolic.bounds import asymptotics
from kalgebra.symbolic.bounds.polynomials import factored
from kalgebra.symbolic.bounds.spans import Undecided
from kalgebra.validity.claims import Claim, Note, Sign, Step, Steps, Variable, t
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.bochner import GROUP
from kalgebra.validity.shapes import factors, is_constant, is_continuous, is_coupled, is_finite, substitute
from kalgebra.validity.spectral.distances import r, read_radial
from kalgebra.validity.spectral.waves import CONSTANT, Wave, read_waves

_spread = Variable("γ", positive=True)


def _spreads(expr: Expr) -> Iterator[Expr]:
    """The sums by which the product is divided."""
    for factor in Mul.make_args(expr):
        if factor.is_Pow and is_constant(factor.exp) and not factor.exp.is_positive and is_coupled(factor.base):
            yield factor.base


def _stretches(profile: Expr) -> list[Expr]:
    """The β for which the profile may be a function of r²/γ^β."""
    found = [S.One]
    for product in sorted(profile.atoms(Mul), key=sp.default_sort_key):
        powers = dict(factor.as_base_exp() for factor in product.args)
        if r in powers and _spread in powers:
            found.insert(0, -2 * powers[_spread] / powers[r])
    return [stretch for stretch in dict.fromkeys(found) if is_constant(stretch)]


@rule(
    "varying_scale",
    "pd",
    order=72,
    group=GROUP,
    name="Gaussians of varying width",
    french=(
        "Gaussiennes de largeur variable",
        "Soit γ > 0 un noyau CDN, r une distance dans Rⁿ et f complètement monotone. Alors γ⁻ᵖ·f(r²/γ) est DP pour "
        "p ≥ n/2, car γ^(−n/2)·exp(−r²/γ) est un mélange d'ondes planes fois exp(−γ‖ω‖²/4). On obtient les noyaux "
        "spatio-temporels de Gneiting et les noyaux non stationnaires de Gibbs et Paciorek.",
    ),
)
def varying_scale(goal: Claim) -> Steps:
    """Let γ > 0 be a CND kernel, r a distance in Rⁿ and f completely monotone. Then γ⁻ᵖ·f(r²/γ) is PD for p ≥ n/2,
    because γ^(−n/2)·exp(−r²/γ) is a mixture of plane waves times exp(−γ‖ω‖²/4). This gives Gneiting's space-time
    kernels and the nonstationary kernels of Gibbs and Paciorek.
    """
    for base in _spreads(goal.expr) if goal.expr.is_Mul and is_continuous(goal.expr) else ():
        pairs = [(factor, substitute(factor, base, _spread)) for factor in factors(goal.expr)]
        rest = Mul(*(factor for factor, rewritten in pairs if not rewritten.has(_spread)))
        form = read_radial(Mul(*(rewritten for _, rewritten in pairs if rewritten.has(_spread))), goal)
        if form is None or not form.euclidean or form.distance.has(_spread):
            continue
        for stretch in _stretches(form.profile):
            with suppress(Undecided):
                scaled = asymptotics.substitute(form.profile, {r: sp.sqrt(t) * _spread ** (stretch / 2)})
                profile, power = _separated(scaled)
                if power is not None and is_finite(profile):
                    spread = base**stretch
                    premises = [goal.cpd(-spread), goal.monotone(profile), *([goal.pd(rest)] if rest != 1 else [])]
                    signs = [goal.sign(base, ">"), goal.sign(stretch, ">")]
                    signs.append(goal.sign(power - stretch * form.dimension / 2, ">="))
                    notes = [Note("γ = {spread}", spread=spread), Note("f(t) = {f}", f=profile), form.notes[1]]
                    yield Step(premises, signs, notes)


def _separated(expr: Expr) -> tuple[Expr, Expr | None]:
    """(f, p) with expr = f·γ⁻ᵖ, where f is free of γ."""
    for form in (expr, sp.expand_power_base(expr.replace(lambda node: node.is_Add and node.has(_spread), factored))):
        form = form.replace(lambda node: node.is_Mul and node.has(_spread), _gathered)
        profile, part = form.as_independent(_spread, as_Add=False)
        base, exponent = (_spread, S.Zero) if part == 1 else part.as_base_exp()
        if base == _spread and is_constant(exponent):
            return profile, -exponent
    return expr, None


def _gathered(product: Expr) -> Expr:
    powers, others = sp.sift(product.args, lambda factor: factor.as_base_exp()[0] == _spread, binary=True)
    return Mul(*others) * _spread ** sp.expand(Add(*(power.as_base_exp()[1] for power in powers)))


@dataclass
class _HyperbolicProduct:
    """c·exp(−rate·r)·r^power times powers of cosh(ar), sinh(ar)/r and cosh(ar) + b."""

    rate: Expr = S.Zero
    power: Expr = S.Zero
    weights: dict[tuple[str, Expr], Expr] = field(default_factory=dict)
    positive: list[Expr] = field(default_factory=list)
    nonnegative: list[Expr] = field(default_factory=list)

    def take(self, factor: Expr, count: Expr) -> bool:
        """Multiply by factor^count. False if the factor is not of this kind."""
        base, exponent = factor.args if factor.is_Pow else (factor, S.One)
        if not factor.has(r):
            self.positive.append(factor)
            return True
        if factor.is_Mul:
            return all(self.take(part, count) for part in factor.args)
        if exponent != 1:
            return not exponent.has(r) and self.take(base, count * exponent)
        if isinstance(factor, sp.tanh):
            return self.take(sp.sinh(factor.args[0]), count) and self.take(sp.cosh(factor.args[0]), -count)
        waves = read_waves(factor)
        if factor == r:
            self.power += count
            return True
        if not waves or any(wave != Wave(rate=wave.rate) for wave in waves):
            return False
        (first, a), *others = sorted(waves.items(), key=lambda pair: pair[0].rate.as_coeff_Mul()[0])
        last, b = others[-1] if others else (first, a)
        centre, half = (first.rate + last.rate) / 2, (last.rate - first.rate) / 2
        self.rate += count * centre
        self.positive += [a, half] if others else [a]
        if len(others) == 2 and a == b and others[0][0] == CONSTANT._replace(rate=centre):
            # cosh(ar) + b has only imaginary zeros when −1 < b ≤ 1.
            self.positive.append(2 * a + others[0][1])
            self.nonnegative += [2 * a - others[0][1], -count]
        elif len(others) == 1 and b in (a, -a):
            key = ("cosh" if a == b else "sinh", half)
            self.weights[key] = self.weights.get(key, S.Zero) + count
            self.power += count if a != b else 0
        elif others:
            return False
        return True

    def conditions(self, goal: Claim) -> list[Sign]:
        """Each zero of a numerator is paired with a smaller one of a denominator."""
        left, signs = dict(self.weights), [self.rate, -self.power, *self.nonnegative]
        for above in sorted(left, key=lambda key: key[1].as_coeff_Mul()[0], reverse=True):
            for below in sorted(left, key=lambda key: (key[1].as_coeff_Mul()[0], key[0] == "cosh")):
                margin = below[1] - above[1] * (2 if (above[0], below[0]) == ("cosh", "sinh") else 1)
                spare = left[above], -left[below]
                if all(weight.is_Rational and weight > 0 for weight in spare) and goal.holds(margin, ">="):
                    left[above], left[below] = left[above] - min(spare), left[below] + min(spare)
        signs += [-weight for weight in left.values()]
        strict = [goal.sign(value, ">") for value in dict.fromkeys(self.positive) if not value.is_positive]
        return strict + [goal.sign(value, ">=") for value in dict.fromkeys(signs) if not value.is_nonnegative]


@rule(
    "hyperbolic_product",
    "cm",
    order=16,
    group=GROUP,
    name="Product over imaginary zeros",
    french=(
        "Produit sur les zéros imaginaires",
        "cosh(a√t) et sinh(a√t)/√t sont des produits de facteurs 1 + t/z avec z > 0. Un quotient de leurs puissances "
        "est complètement monotone si à chaque z du numérateur répond un z plus petit du dénominateur.",
    ),
)
def hyperbolic_product(goal: Claim) -> Steps:
    """cosh(a√t) and sinh(a√t)/√t are products of factors 1 + t/z with z > 0. A quotient of their powers is completely
    monotone if each z of the numerator is matched by a smaller z of the denominator.
    """
    if goal.expr.has(sp.cosh, sp.sinh, sp.tanh) or (goal.expr.has(sp.exp) and goal.expr.has(Add)):
        profile = goal.expr.xreplace({t: r**2})
        for form in dict.fromkeys([profile, _in_exponentials(profile)]):
            product = _HyperbolicProduct()
            if product.take(form, S.One) and (product.weights or product.nonnegative):
                yield Step(conditions=product.conditions(goal))


def _in_exponentials(profile: Expr) -> Expr:
    """1 − tanh(r)² and the like as one product."""
    return (
        factored(profile.rewrite(sp.tanh, sp.exp).rewrite([sp.sinh, sp.cosh], sp.exp)) if profile.has(Add) else profile
    )


@rule(
    "poisson_kernel",
    "pd",
    order=72,
    group=GROUP,
    name="Poisson kernel of varying width",
    french=(
        "Noyau de Poisson de largeur variable",
        "Soit γ > 0 un noyau CDN et r une distance dans Rⁿ. Alors γ^q/(γ² + r²)ᵖ est DP si q ≤ 1 et si 2p est un "
        "entier ≥ n + 1, car c'est pour q = 1 un mélange d'ondes planes fois exp(−γ‖ω‖). Ce sont des noyaux "
        "spatio-temporels de Cressie et Huang.",
    ),
)
def poisson_kernel(goal: Claim) -> Steps:
    """Let γ > 0 be a CND kernel and r a distance in Rⁿ. Then γ^q/(γ² + r²)ᵖ is PD if q ≤ 1 and 2p is a whole number
    ≥ n + 1, because for q = 1 it is a mixture of plane waves times exp(−γ‖ω‖). These are space-time kernels of Cressie
    and Huang.
    """
    for fraction in Mul.make_args(goal.expr):
        total, exponent = fraction.as_base_exp()
        for square in total.args if total.is_Add and (2 * exponent).is_Integer and exponent < 0 else ():
            spread, power = square.as_base_exp()
            form = read_radial(total - square, goal) if power == 2 and spread.is_Add and is_coupled(spread) else None
            if form and form.euclidean and is_constant(weight := form.profile / r**2):
                rest = goal.expr / fraction
                count = dict(factor.as_base_exp() for factor in Mul.make_args(rest)).get(spread, S.Zero)
                rest /= spread**count
                if is_constant(count):
                    signs = [weight, 1 - count, -2 * exponent - form.dimension - 1]
                    yield Step(
                        [goal.cpd(-spread), *([goal.pd(rest)] if rest != 1 else [])],
                        [goal.sign(spread, ">"), *(goal.sign(sign, ">=") for sign in signs)],
                        [Note("γ = {spread}", spread=spread), form.notes[1]],
                    )
