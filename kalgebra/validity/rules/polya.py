"""Criteria of Pólya's type: a profile is PD if it is a mixture, over scales, of one that is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr, Mul, S

from kalgebra.symbolic.bounds.asymptotics import substitute
from kalgebra.symbolic.bounds.spans import Undecided
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.symbolic.slopes import differentiated
from kalgebra.validity.claims import Claim, Note, Sign, Step, Steps, Variable
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.bochner import GROUP, dimension_note, level_conditions
from kalgebra.validity.shapes import is_constant, is_finite, terms
from kalgebra.validity.spectral.distances import fixed_dimension, r, radial_form
from kalgebra.validity.spectral.piecewise import (
    Pieces,
    continuations,
    descent,
    is_joined,
    is_multiply_monotone,
    is_nonnegative,
    is_smooth,
    may_be_nonnegative,
    slope,
)
from kalgebra.validity.spectral.waves import multiplied_out

_MOST_DESCENTS = 6
_HIGHEST_HAT = 13
_gap = Variable("u", positive=True)
"""The distance from r to the end of the support."""


def _powers_of_gap(expr: Expr) -> dict[Expr, Expr]:
    """The weight of each power of the gap. Raises `TooLarge` if expr is no sum of such powers."""
    weights: dict[Expr, Expr] = {}
    for term in terms(multiplied_out(expr)):
        weight, part = term.as_independent(_gap, as_Add=False)
        powers = [factor.as_base_exp() for factor in Mul.make_args(part) if factor != 1]
        if not all(base == _gap and is_constant(exponent) for base, exponent in powers):
            raise TooLarge
        exponent = sp.Add(*(exponent for _, exponent in powers))
        weights[exponent] = weights.get(exponent, S.Zero) + weight
    return weights


def _truncated_powers(goal: Claim) -> Iterator[tuple[int, dict[Expr, Expr], list[Sign], list[Note]]]:
    """Each number k of descents after which the profile is Σ c·(R − r)₊^ν, with those c and ν."""
    form = radial_form(goal)
    if form is None:
        return
    for pieces, notes in continuations(form, goal):
        if len(pieces) != 2:
            continue
        (_, end, inside), (_, _, level) = pieces
        vanishing = sorted((power for power in level.atoms(sp.Pow) if power.base == 0), key=sp.default_sort_key)
        level = level.xreplace(dict.fromkeys(vanishing, S.Zero))
        conditions = [*(goal.sign(power.exp, ">") for power in vanishing), *level_conditions(level, goal)]
        if level.has(r) or not is_finite(level):
            continue
        with suppress(TooLarge, Undecided):
            profile = substitute(inside - level, {r: end - _gap}).replace(lambda node: node.is_Add, _linear)
            for k in range(_MOST_DESCENTS + 1 if form.euclidean else 1):
                weights = _powers_of_gap(profile)
                # No power below 1 is enough, and a constant term would be a jump that the next descent hides.
                if any(exponent.is_number and exponent < 1 for exponent in weights):
                    break
                shown = Note("R = {end}", end=end)
                yield k, weights, conditions, [*notes, shown]
                profile = differentiated(profile, _gap) / (end - _gap)


def _linear(node: Expr) -> Expr:
    """1 − (R − u)/R as u/R, also where R is irrational."""
    return multiplied_out(node) if node.is_polynomial(_gap) else node


def _askey_steps(goal: Claim, descended: bool) -> Steps:
    form = radial_form(goal)
    for k, weights, conditions, notes in _truncated_powers(goal):
        if form and bool(k) == descended:
            n = form.dimension
            least = (n + 2 * k + 1) / 2 if form.euclidean else 2 * n - 1
            signs = [*(exponent - least for exponent in weights), *(w for w in weights.values() if not w.is_positive)]
            total = sp.Add(*(weight * _gap**exponent for exponent, weight in weights.items()))
            note = Note(
                "after {k} descents, φ is {total} with u = max(0, R − r)",
                "après {k} descentes, φ vaut {total} avec u = max(0, R − r)",
                k=k,
                total=total,
            )
            yield Step([], conditions + [goal.sign(sign, ">=") for sign in signs], notes + [note] * descended)
        elif not descended:
            return


@rule(
    "askey",
    "pd cpd",
    order=60,
    group=GROUP,
    name="Askey's theorem",
    french=(
        "Théorème d'Askey",
        "(R − r)₊^ν est DP sur Rⁿ si ν ≥ (n + 1)/2 pour la distance euclidienne, et si ν ≥ 2n − 1 pour la distance L1. "
        "Il en va de même des combinaisons positives de telles puissances.",
    ),
)
def askey(goal: Claim) -> Steps:
    """(R − r)₊^ν is PD on Rⁿ if ν ≥ (n + 1)/2 for the Euclidean distance, and if ν ≥ 2n − 1 for the L1 distance. So are
    nonnegative combinations of such powers.
    """
    return _askey_steps(goal, descended=False)


@rule(
    "montee",
    "pd cpd",
    order=61,
    group=GROUP,
    name="Montée of a truncated power",
    french=(
        "Montée d'une puissance tronquée",
        "Une fonction φ continue à support compact est DP sur Rⁿ si sa descente −φ′(r)/r l'est sur Rⁿ⁺². Il suffit "
        "donc que k descentes donnent (R − r)₊^ν avec ν ≥ (n + 2k + 1)/2 : ce sont les fonctions de Wendland.",
    ),
)
def montee(goal: Claim) -> Steps:
    """A continuous, compactly supported φ is PD on Rⁿ if its descent −φ′(r)/r is PD on Rⁿ⁺². So it is enough that k
    descents give (R − r)₊^ν with ν ≥ (n + 2k + 1)/2, which is how Wendland's functions are built.
    """
    return _askey_steps(goal, descended=True)


def _hat_descents(pieces: Pieces, n: int, most: int, goal: Claim) -> int | None:
    """How many descents turn the profile into a mixture of Euclid's hats of high enough dimension."""
    for k in range(min(most, (_HIGHEST_HAT - n) // 2) + 1):
        # Each function so far falls, as the next is nonnegative; so it is nonnegative if its last piece is.
        if (k > 0 or goal.kind == "pd") and not is_nonnegative(pieces[-1:], goal):
            return None
        falling = slope(pieces)
        if not may_be_nonnegative(falling) or not is_smooth(pieces, goal) or not is_joined(pieces, goal):
            return None
        if is_multiply_monotone(falling, n + 2 * k - 1, goal):
            return k
        pieces = descent(pieces)
    return None


@rule(
    "polya",
    "pd cpd",
    order=66,
    group=GROUP,
    name="Pólya's criterion",
    french=(
        "Critère de Pólya",
        "Sur la droite, φ(|x − y|) est CDP si φ est continue, convexe et décroissante sur [0, ∞), et DP si de plus "
        "φ ≥ 0 : c'est un mélange de triangles.",
    ),
)
def polya(goal: Claim) -> Steps:
    """On the line, φ(|x − y|) is CPD if φ is continuous, convex and nonincreasing on [0, ∞), and PD if also φ ≥ 0: it
    is a mixture of triangles.
    """
    form, _ = fixed_dimension(goal, 1) or (None, 0)
    for pieces, notes in continuations(form, goal) if form else ():
        if _hat_descents(pieces, 1, 0, goal) is not None:
            yield Step(notes=[*notes, dimension_note(1)])
            return


@rule(
    "euclid_hat",
    "pd cpd",
    order=68,
    group=GROUP,
    name="Mixture of Euclid's hats",
    french=(
        "Mélange de chapeaux d'Euclide",
        "L'autoconvolution d'une boule de Rᵐ a une dérivée proportionnelle à −(a² − r²)₊^((m−1)/2). Si, après k "
        "descentes φ ↦ −φ′(r)/r, toutes positives, −φ′ est un mélange de ces fonctions avec m ≥ n + 2k, alors φ est "
        "CDP sur Rⁿ, et DP si φ ≥ 0. Ce sont les critères de Gneiting.",
    ),
)
def euclid_hat(goal: Claim) -> Steps:
    """The self-convolution of a ball of Rᵐ has a derivative proportional to −(a² − r²)₊^((m−1)/2). If, after k descents
    φ ↦ −φ′(r)/r that are all nonnegative, −φ′ is a mixture of these with m ≥ n + 2k, then φ is CPD on Rⁿ, and PD if
    φ ≥ 0. These are Gneiting's criteria.
    """
    form, n = fixed_dimension(goal, _HIGHEST_HAT) or (None, 0)
    for pieces, notes in continuations(form, goal) if form else ():
        # Several descents pay for compact supports. Elsewhere they only swell the formulas.
        if (k := _hat_descents(pieces, n, 3 if len(pieces) > 1 else 1, goal)) is not None:
            yield Step(notes=[*notes, Note("k = {k}", k=k), dimension_note(n)])
            return
