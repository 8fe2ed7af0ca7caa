"""Spectral measures, and the operations on them that mirror sums, products and profiles of kernels."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kalgebra.features.distances import NoSpectrum
from kalgebra.features.randomness import Source

Array = np.ndarray
# Sums of more independent frequencies than this are not drawn one by one.
MOST_DRAWS = 5_000
_MOST_ATOMS = 32
_LARGEST_LOGARITHM = 400.0


@dataclass(frozen=True)
class Measure:
    """A finite spectral measure. `draw(out, rows, source)` adds an independent frequency to each of out[rows]."""

    mass: float
    draw: Callable[[Array, Array, Source], None]
    law: str
    atom: Array | None = None
    """ω, if all the mass lies on ±ω."""
    parts: tuple[Measure, ...] = ()
    """The measures of which this one is the sum."""

    def scaled(self, factor: float) -> Measure:
        return replace(self, mass=self.mass * factor, parts=tuple(part.scaled(factor) for part in self.parts))


@dataclass(frozen=True)
class Exponent:
    """A function ψ with ψ(0) = `origin`. `draw(out, rows, times, source)` draws from exp(−t(ψ − ψ(0))) for each t."""

    origin: float
    draw: Callable[[Array, Array, Array, Source], None]
    law: str


def _laws(parts: Sequence[Measure] | Sequence[Exponent], joint: str) -> str:
    laws = list(dict.fromkeys(part.law for part in parts if part.law))
    return laws[0] if len(laws) == 1 else joint.join(f"({law})" for law in laws)


def choose(weights: Sequence[float], rows: Array, source: Source) -> Array:
    shares = np.cumsum(weights)
    return np.searchsorted(shares[:-1] / shares[-1], source.uniform(rows))


def mixture(summands: Sequence[Measure]) -> Measure:
    parts = tuple(part for summand in summands for part in summand.parts or [summand])
    if len(parts) == 1:
        return parts[0]

    def draw(out: Array, rows: Array, source: Source) -> None:
        chosen = choose([part.mass for part in parts], rows, source)
        for index in np.unique(chosen):
            parts[index].draw(out, rows[chosen == index], source)

    return Measure(sum(part.mass for part in parts), draw, "a mixture of " + _laws(parts, " and "), parts=parts)


def convolution(factors: Sequence[Measure]) -> Measure:
    if len(factors) == 1:
        return factors[0]
    choices = [factor.parts or (factor,) for factor in factors]
    if all(part.atom is not None for parts in choices for part in parts) and (atoms := _atom_sums(choices)):
        return mixture(atoms)

    def draw(out: Array, rows: Array, source: Source) -> None:
        for factor in factors:
            factor.draw(out, rows, source)

    return Measure(
        math.prod(factor.mass for factor in factors), draw, "independent draws from " + _laws(factors, " + ")
    )


def _atom_sums(choices: Sequence[Sequence[Measure]]) -> list[Measure]:
    """cos a·cos b = (cos(a + b) + cos(a − b))/2, so a product of waves has atoms too; none if they are too many."""
    masses: dict[tuple[float, ...], float] = {(0.0,) * len(np.asarray(choices[0][0].atom)): 1.0}
    for parts in choices:
        previous, masses = masses, defaultdict(float)
        for (frequency, mass), part, sign in itertools.product(previous.items(), parts, (1, -1)):
            total = np.add(frequency, sign * np.asarray(part.atom))
            masses[max(tuple(total), tuple(-total))] += mass * part.mass / 2
        if len(masses) > _MOST_ATOMS:
            return []
    return [point_pair(np.array(frequency), mass) for frequency, mass in masses.items()]


def point_pair(frequency: Array, mass: float) -> Measure:
    def draw(out: Array, rows: Array, source: Source) -> None:
        out[rows] += np.outer(np.where(source.uniform(rows) < 0.5, -1, 1), frequency)

    if not frequency.any():
        return Measure(mass, lambda *_: None, "the point 0", frequency)
    return Measure(mass, draw, "two opposite points", frequency)


def repeat(measure: Measure, counts: Array, out: Array, rows: Array, source: Source) -> None:
    for done in range(int(counts.max(initial=0))):
        measure.draw(out, rows[counts > done], source)


def subordinated(exponent: Exponent, mass: float, quantile: Callable[[Array], Array], law: str) -> Measure:
    return Measure(
        mass, lambda out, rows, source: exponent.draw(out, rows, quantile(source.uniform(rows)), source), law
    )


def timed(inner: Exponent, origin: float, clock: Callable[[Array, Array, Source], Array], law: str) -> Exponent:
    return Exponent(
        origin, lambda out, rows, times, source: inner.draw(out, rows, clock(times, rows, source), source), law
    )


def exponent_sum(terms: Sequence[Exponent]) -> Exponent:
    def draw(out: Array, rows: Array, times: Array, source: Source) -> None:
        for term in terms:
            term.draw(out, rows, times, source)

    origins = [term.origin for term in terms]
    cancels = abs(math.fsum(origins)) <= 4e-16 * max(map(abs, origins))
    return Exponent(0.0 if cancels else math.fsum(origins), draw, _laws(terms, " + "))


def compound_poisson(jumps: Measure) -> Exponent:
    """ψ = −K: exp(tK) is a Poisson mixture of the powers of K."""

    def draw(out: Array, rows: Array, times: Array, source: Source) -> None:
        counts = source.rng.poisson(np.minimum(times * jumps.mass, 1e15))
        if jumps.atom is not None:
            out[rows] += np.outer(2 * source.rng.binomial(counts, 0.5) - counts, jumps.atom)
        elif counts.max(initial=0) <= MOST_DRAWS:
            repeat(jumps, counts, out, rows, source)
        else:
            raise NoSpectrum(None, True)

    return Exponent(-jumps.mass, draw, f"a Poisson number of draws from ({jumps.law})")


def stable(index: float, times: Array, rows: Array, source: Source) -> Array:
    """Kanter's representation of the variable S with E exp(−sS) = exp(−t·s^index)."""
    angle, exponential = np.pi * source.uniform(rows), -np.log(source.uniform(rows))
    with np.errstate(divide="ignore"):
        logarithm = np.log(np.sin(index * angle)) + np.log(times / np.sin(angle)) / index
    logarithm += (1 / index - 1) * np.log(np.sin((1 - index) * angle) / exponential)
    return np.exp(np.minimum(logarithm, _LARGEST_LOGARITHM))
