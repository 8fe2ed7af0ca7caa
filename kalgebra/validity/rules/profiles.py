"""Completely monotone functions: (−1)ⁿ f⁽ⁿ⁾ ≥ 0 on (0, ∞). By Bernstein's theorem, the mixtures of exp(−ut)."""

from __future__ import annotations

from collections.abc import Iterator

import sympy
from sympy import Add, Expr, Mul, S, oo

from kalgebra.symbolic.functions import matern
from kalgebra.validity.algebra import derivative, expanded, factored, limit, polynomial, pulled
from kalgebra.validity.claims import Claim, Note, Sign, Step, Steps, s, t
from kalgebra.validity.normalise import normalise
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.closure import scalings
from kalgebra.validity.rules.schoenberg import smoothness
from kalgebra.validity.shapes import (
    is_analytic,
    is_constant,
    is_continuous,
    is_finite,
    profiles,
    size,
    split_constant,
    terms,
)

_LARGEST_DIFFERENTIATED = 400


def _slope(goal: Claim, profile: Expr) -> Expr | None:
    """f′, unless f has a corner or has grown too large."""
    if not is_analytic(profile) or size(profile) > _LARGEST_DIFFERENTIATED:
        return None
    return derivative(normalise(profile, goal), t)


def _bernstein(goal: Claim, inner: Expr) -> tuple[list[Claim], list[Sign]] | None:
    """What it takes for g′ to be completely monotone. For g = c·t + b, that is c ≥ 0."""
    slope = _slope(goal, inner)
    if slope is None:
        return None
    if is_constant(slope) and not smoothness(goal, inner):
        return [], [] if slope.is_positive else [goal.sign(slope, ">=")]
    return [goal.monotone(slope)], smoothness(goal, inner)


def _inner_notes(inner: Expr) -> list[Note]:
    return [Note("g(t) = {g}", g=inner)]


@rule(
    "monotone_power",
    "cm",
    order=0,
    decisive=True,
    name="Negative power",
    french=("Puissance négative", "c·tᵃ est complètement monotone si c ≥ 0 et a ≤ 0."),
)
def power(goal: Claim) -> Steps:
    """c·tᵃ is completely monotone if c ≥ 0 and a ≤ 0."""
    constant, rest = split_constant(goal.expr)
    powers = [factor.as_base_exp() for factor in Mul.make_args(rest) if factor != 1]
    if all(base == t and is_constant(exponent) for base, exponent in powers):
        yield Step(
            conditions=[goal.sign(constant, ">=", name="c"), goal.sign(-Add(*(e for _, e in powers)), ">=", name="-a")]
        )


@rule(
    "monotone_scaling",
    "cm",
    order=2,
    name="Multiple of a completely monotone function",
    french=(
        "Multiple d'une fonction complètement monotone",
        "Si f est complètement monotone et c ≥ 0, c·f l'est aussi.",
    ),
)
def scaling(goal: Claim) -> Steps:
    """If f is completely monotone and c ≥ 0, so is c·f."""
    for factor, scaled in scalings(goal.expr):
        yield Step([goal.monotone(scaled)], [goal.sign(factor, ">=", name="c")])


@rule(
    "monotone_sum",
    "cm",
    order=10,
    name="Sum of completely monotone functions",
    french=("Somme de fonctions complètement monotones", "Une somme de fonctions complètement monotones l'est aussi."),
)
def sum_of_profiles(goal: Claim) -> Steps:
    """A sum of completely monotone functions is completely monotone."""
    if goal.expr.is_Add:
        yield Step([goal.monotone(term) for term in goal.expr.args])


@rule(
    "monotone_product",
    "cm",
    order=10,
    name="Product of completely monotone functions",
    french=(
        "Produit de fonctions complètement monotones",
        "Un produit de fonctions complètement monotones, ou une puissance entière de l'une d'elles, l'est aussi.",
    ),
)
def product(goal: Claim) -> Steps:
    """A product of completely monotone functions, or a whole power of one, is completely monotone."""
    if goal.expr.is_Pow and goal.expr.exp.is_Integer and goal.expr.exp > 0:
        yield Step([goal.monotone(goal.expr.base)])
    elif goal.expr.is_Mul and split_constant(goal.expr)[0] == 1:
        powers, others = sympy.sift(goal.expr.args, lambda factor: factor.as_base_exp()[0] == t, binary=True)
        parts = [Mul(*powers), *others] if powers else others
        if len(parts) > 1:
            yield Step([goal.monotone(part) for part in parts])


@rule(
    "monotone_exponential",
    "cm",
    order=12,
    name="Exponential of a Bernstein function",
    french=(
        "Exponentielle d'une fonction de Bernstein",
        "Si g′ est complètement monotone, exp(−g) l'est aussi.",
    ),
)
def exponential(goal: Claim) -> Steps:
    """If g′ is completely monotone, so is exp(−g)."""
    base, exponent = goal.expr.as_base_exp()
    if not is_constant(base) or is_constant(exponent) or not is_finite(inner := -exponent * sympy.log(base)):
        return
    if needs := _bernstein(goal, inner):
        positive = [] if base == S.Exp1 else [goal.sign(base, ">")]
        yield Step(needs[0], positive + needs[1], _inner_notes(inner))


@rule(
    "monotone_inverse_power",
    "cm",
    order=12,
    name="Negative power of a Bernstein function",
    french=(
        "Puissance négative d'une fonction de Bernstein",
        "Si g > 0, g′ est complètement monotone et a ≥ 0, alors g⁻ᵃ est complètement monotone.",
    ),
)
def inverse_power(goal: Claim) -> Steps:
    """If g > 0, g′ is completely monotone and a ≥ 0, then g⁻ᵃ is completely monotone."""
    if goal.expr.is_Pow and is_constant(goal.expr.exp) and not goal.expr.exp.is_positive:
        base, exponent = goal.expr.args
        if needs := _bernstein(goal, base):
            yield Step(
                needs[0], [goal.sign(-exponent, ">=", name="a"), goal.sign(base, ">"), *needs[1]], _inner_notes(base)
            )


@rule(
    "matern",
    "cm",
    order=14,
    name="Matérn mixture",
    french=(
        "Mélange de Matérn",
        "Pour c > 0 et a ≤ |ν|/2, tᵃ·K_ν(c√t) est complètement monotone, car t^(ν/2)·K_ν(c√t) est un multiple positif "
        "de ∫ u^(ν−1)·exp(−u − c²t/4u) du.",
    ),
)
def matern_mixture(goal: Claim) -> Steps:
    """For c > 0 and a ≤ |ν|/2, tᵃ·K_ν(c√t) is completely monotone, because t^(ν/2)·K_ν(c√t) is a positive multiple of
    ∫ u^(ν−1)·exp(−u − c²t/4u) du.
    """
    special, others = sympy.sift(Mul.make_args(goal.expr), lambda f: isinstance(f, matern | sympy.besselk), binary=True)
    powers = [factor.as_base_exp() for factor in others]
    if len(special) != 1 or not all(base == t and is_constant(exponent) for base, exponent in powers):
        return
    order, argument = special[0].args
    scale, root = split_constant(argument)
    if root == sympy.sqrt(t) and is_constant(order):
        exponent, notes = Add(*(exponent for _, exponent in powers)), [Note("ν = {order}", order=order)]
        if isinstance(special[0], matern):
            yield Step([], [goal.sign(order, ">"), goal.sign(scale, ">=", name="c"), goal.sign(-exponent, ">=")], notes)
        else:
            for signed in (order, -order):
                yield Step([], [goal.sign(scale, ">", name="c"), goal.sign(signed / 2 - exponent, ">=")], notes)


@rule(
    "beta_integral",
    "cm",
    order=14,
    name="Beta integral",
    french=(
        "Intégrale bêta",
        "Pour c > 0 et 0 ≤ a ≤ b, Γ(ct + a)/Γ(ct + b) est complètement monotone, par l'intégrale bêta d'Euler.",
    ),
)
def beta_integral(goal: Claim) -> Steps:
    """For c > 0 and 0 ≤ a ≤ b, Γ(ct + a)/Γ(ct + b) is completely monotone, by Euler's beta integral."""
    above, below = sympy.fraction(goal.expr)
    if isinstance(above, sympy.gamma) and isinstance(below, sympy.gamma):
        line, gap = polynomial(above.args[0], t), below.args[0] - above.args[0]
        if line and max(line) == 1 and is_constant(gap):
            signs = [goal.sign(line[1], ">", name="c"), goal.sign(line.get(0, 0), ">=", name="a"), goal.sign(gap, ">=")]
            yield Step(conditions=signs)


def _exponents(profile: Expr) -> list[Expr]:
    """The constant powers to which t is raised."""
    found, walk = [], sympy.preorder_traversal(profile)
    for node in walk:
        if node == t or (node.is_Pow and node.base == t and is_constant(node.exp)):
            found.append(node.as_base_exp()[1])
            walk.skip()
    return list(dict.fromkeys(found))


def _inner_functions(goal: Claim) -> Iterator[tuple[Expr, Expr]]:
    """The pairs (F, g) with profile = F(g), F being written in t, for g > 0."""
    profile = goal.expr
    exponents = _exponents(profile)
    for special in sorted(profile.atoms(matern, sympy.besselk), key=sympy.default_sort_key):
        root = split_constant(special.args[1])[1]
        base, exponent = root.as_base_exp()
        if base == t and is_constant(exponent) and exponent != S.Half and goal.holds(exponent, ">"):
            yield profile.xreplace({t: t ** (1 / (2 * exponent))}), root**2
    if all(exponent.is_Rational for exponent in exponents):
        step = sympy.gcd_list(exponents) if len(exponents) > 1 else abs(exponents[0])
        # With exponents a·k, the profile is F(tᵃ); the square root then tries F as a function of a distance.
        for inner in (step, 2 * step):
            if 0 < inner < 1 and max(map(abs, exponents)) <= 40 * step:
                yield profile.xreplace({t: t ** (1 / inner)}), t**inner
    for outer, inner in profiles(profile):
        proper = inner != profile and not (outer / s).is_number and is_continuous(outer)
        if (
            proper
            and (inner.as_base_exp()[0] != t or not inner.as_base_exp()[1].is_Rational)
            and goal.holds(inner, ">")
        ):
            yield outer.xreplace({s: t}), inner
            if not inner.is_Add:
                yield outer.xreplace({s: sympy.sqrt(t)}), inner**2


@rule(
    "monotone_composition",
    "cm",
    order=82,
    name="Bernstein function inside",
    french=(
        "Fonction de Bernstein à l'intérieur",
        "Si F et g′ sont complètement monotones et g > 0, F(g(t)) est complètement monotone.",
    ),
)
def composition(goal: Claim) -> Steps:
    """If F and g′ are completely monotone and g > 0, then F(g(t)) is completely monotone."""
    if is_constant(goal.expr) or not is_continuous(goal.expr) or not _exponents(goal.expr):
        return
    for outer, inner in _inner_functions(goal):
        if is_finite(outer) and (needs := _bernstein(goal, inner)):
            yield Step([goal.monotone(outer), *needs[0]], [goal.sign(inner, ">"), *needs[1]], _inner_notes(inner))


@rule(
    "monotone_descent",
    "cm",
    order=50,
    name="Descent to the derivative",
    french=(
        "Passage à la dérivée",
        "f est complètement monotone si −f′ l'est et si f ≥ 0 sur toute la demi-droite, ce qui revient à une limite "
        "positive ou nulle à l'infini.",
    ),
)
def descent(goal: Claim) -> Steps:
    """f is completely monotone if −f′ is and f ≥ 0 on the whole half-line, which amounts to a nonnegative limit at
    infinity.
    """
    if split_constant(goal.expr)[0] not in (1, -1) or not _may_descend(goal.expr):
        return
    if (slope := _slope(goal, -goal.expr)) is not None and _simpler(slope, goal.expr):
        end = limit(goal.expr, oo)
        sign = goal.sign(goal.expr if end is None else end, ">=")
        notes = [] if end is None else [Note("its limit is {end}", "sa limite est {end}", end=end)]
        yield Step([goal.monotone(slope)], [sign, *smoothness(goal, goal.expr)], notes)


def _may_descend(profile: Expr) -> bool:
    """A pure power or exponential keeps its form when differentiated, so descent would only go round."""
    return any(node.is_Add or (node.is_Function and not isinstance(node, sympy.exp)) for node in _outer(profile))


def _outer(profile: Expr) -> list[Expr]:
    return [factor.base if factor.is_Pow else factor for factor in Mul.make_args(profile) if not is_constant(factor)]


def _weight(profile: Expr) -> tuple[int, int]:
    """How many different functions a profile applies, and how many terms the sums in its numerator have."""
    sums = [f for f in Mul.make_args(profile) if f.is_Add or (f.is_Pow and f.base.is_Add and f.exp.is_positive)]
    functions = [node for node in profile.atoms(sympy.Function) if not is_constant(node) and node.func != sympy.exp]
    return len(functions), sum(len(terms(factor.as_base_exp()[0])) - 1 for factor in sums)


def _simpler(after: Expr, before: Expr) -> bool:
    """Whether a derivative has made progress. Each function has infinitely many, so the search must not follow all."""
    return _weight(after) < _weight(before) or (before.is_Add and _weight(after)[0] <= _weight(before)[0])


@rule(
    "monotone_average",
    "cm",
    order=52,
    name="Average over scales",
    french=(
        "Moyenne sur les échelles",
        "Soit a > 0 et F(t) = tᵃ·f(t), avec F(0⁺) ≥ 0. Si h(t) = t¹⁻ᵃ·F′(t) est complètement monotone, "
        "f(t) = F(0⁺)·t⁻ᵃ + ∫₀¹ uᵃ⁻¹·h(ut) du l'est aussi. C'est le cas de log(1 + t)/t et de (1 − exp(−t))/t.",
    ),
)
def average(goal: Claim) -> Steps:
    """Let a > 0 and F(t) = tᵃ·f(t), with F(0⁺) ≥ 0. If h(t) = t¹⁻ᵃ·F′(t) is completely monotone, so is
    f(t) = F(0⁺)·t⁻ᵃ + ∫₀¹ uᵃ⁻¹·h(ut) du. This covers log(1 + t)/t and (1 − exp(−t))/t.
    """
    powers = dict(factor.as_base_exp() for factor in Mul.make_args(goal.expr))
    exponent = -powers.get(t, S.Zero)
    if not (exponent.is_number and exponent.is_positive) or split_constant(goal.expr)[0] not in (1, -1):
        return
    integral = goal.expr * t**exponent
    if _may_descend(integral) and (start := limit(integral, S.Zero)) is not None:
        slope = _slope(goal, integral)
        if slope is not None and _simpler(slope, integral):
            conditions = [goal.sign(start, ">="), *smoothness(goal, integral)]
            yield Step([goal.monotone(slope * t ** (1 - exponent))], conditions, [Note("a = {a}", a=exponent)])


@rule(
    "monotone_logarithm",
    "cm",
    order=84,
    name="Logarithmic derivative",
    french=("Dérivée logarithmique", "Si f > 0 et −f′/f est complètement monotone, f est complètement monotone."),
)
def logarithmic(goal: Claim) -> Steps:
    """If f > 0 and −f′/f is completely monotone, then f is completely monotone."""
    powers = [factor.as_base_exp() for factor in Mul.make_args(goal.expr)]
    if split_constant(goal.expr)[0] == 1 and any(base.is_Add and not exponent.is_Integer for base, exponent in powers):
        logs = Add(*(exponent * sympy.log(base) for base, exponent in powers))
        if is_finite(logs) and (needs := _bernstein(goal, -logs)):
            yield Step(needs[0], [goal.sign(base, ">") for base, _ in powers if base != S.Exp1] + needs[1])


def _partial_fractions(profile: Expr) -> Expr:
    if not profile.is_Mul or profile.atoms(sympy.Function) or size(profile) > _LARGEST_DIFFERENTIATED:
        return profile
    tables = [polynomial(part, t) for part in sympy.fraction(profile)]
    if all(table and max(table) <= 8 and all(c.is_Rational for c in table.values()) for table in tables):
        return sympy.apart(profile, t)
    return profile


@rule(
    "monotone_rewriting",
    "cm",
    order=86,
    name="Rewriting a profile",
    french=("Réécriture d'un profil", "On peut développer, factoriser ou décomposer une fonction en éléments simples."),
)
def rewriting(goal: Claim) -> Steps:
    """A function may be expanded, factored or split into partial fractions."""
    expr = goal.expr
    forms = (normalise(expr, goal), pulled(expr), factored(expr), expanded(expr), _partial_fractions(expr))
    for form in dict.fromkeys(forms):
        if form != expr:
            yield Step([goal.monotone(form)])


@rule(
    "monotone_grouping",
    "cm",
    order=88,
    name="Regrouping a profile",
    french=(
        "Regroupement dans un profil",
        "Une somme ou un produit est complètement monotone si ses parties se répartissent en groupes qui le sont.",
    ),
)
def grouping(goal: Claim) -> Steps:
    """A sum or a product is completely monotone if its parts fall into groups that are."""
    if (goal.expr.is_Add or goal.expr.is_Mul) and 2 < len(goal.expr.args) <= 4:
        for index, part in enumerate(goal.expr.args):
            rest = goal.expr.func(*goal.expr.args[:index], *goal.expr.args[index + 1 :])
            if not is_constant(part):
                yield Step([goal.monotone(part), goal.monotone(rest)])
