"""The set of points on which a kernel is defined."""

from __future__ import annotations

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import sympy as sp

from kalgebra import limits
from kalgebra.errors import DomainError, LimitError
from kalgebra.symbolic.intervals import REALS, Interval
from kalgebra.symbolic.regions import LABELS, Ball, Objects, Sphere

__all__ = ["Ball", "Constraint", "Domain", "Interval", "Objects", "Sphere", "parse_domain", "product"]

Region = Interval | Ball | Sphere | Objects
_ENCLOSING = {Ball: Interval(-1, 1, True, True), Sphere: Interval(-1, 1)}


@dataclass(frozen=True)
class Constraint:
    """`columns` (all, if None) lie in `region`: singly for an interval or objects, together for a ball or sphere."""

    region: Region
    columns: tuple[int, ...] | None = None

    def covers(self, column: int) -> bool:
        return self.columns is None or column in self._members

    @cached_property
    def _members(self) -> frozenset[int]:
        return frozenset(self.columns or ())


@dataclass(frozen=True, repr=False)
class Domain:
    """Points with `dim` columns that meet every constraint. With `dim` None, every dimension from `min_dim` on.

    Construction brings the constraints to one normal form, so equal spellings give equal domains.
    """

    dim: int | None = None
    constraints: tuple[Constraint, ...] = ()
    min_dim: int = 1
    names: tuple[str, ...] | None = None
    """The names of the columns, for a kernel that picks them from a data frame."""

    def __post_init__(self) -> None:
        least = max([self.min_dim, *(max(c.columns) + 1 for c in self.constraints if c.columns)])
        if max(least, self.dim or 0) > limits.DIMENSION:
            raise LimitError(f"A domain has at most {limits.DIMENSION:,} columns.")
        if self.dim is not None and self.dim < least:
            raise DomainError(f"The domain has dimension {self.dim}, but {least} or more columns are needed.")
        object.__setattr__(self, "min_dim", self.dim or least)
        try:
            object.__setattr__(self, "constraints", _normal_form(self.constraints, self.dim))
            intervals = [c.region for c in self.constraints if isinstance(c.region, Interval)]
            ends = {end for interval in intervals for end in (interval.low, interval.high)}
            if not all(end.is_Number for end in ends):
                sorted(ends)
        except TypeError:  # SymPy cannot order log(6) - log(2) and log(3).
            raise DomainError("Two ends of intervals are too close to be ordered. Write equal ends alike.") from None

    @cached_property
    def objects(self) -> dict[int, Objects]:
        """The columns that hold labels, strings, graphs or sets."""
        return {i: c.region for c in self.constraints if isinstance(c.region, Objects) for i in c.columns or ()}

    @property
    def is_numeric(self) -> bool:
        return not self.objects

    def interval(self, column: int | None = None) -> Interval:
        """An interval that holds the given coordinate of every point, or all the coordinates."""
        if column is None and self.dim and any(c.columns for c in self.constraints):
            return reduce(Interval.__or__, map(self._within, {self._owners.get(i, ()) for i in range(self.dim)}))
        return self._within(() if column is None else self._owners.get(column, ()))

    @cached_property
    def _owners(self) -> dict[int, tuple[int, ...]]:
        """For each column that constraints list, their positions."""
        owners: dict[int, tuple[int, ...]] = {}
        for position, constraint in enumerate(self.constraints):
            for column in constraint.columns or ():
                owners[column] = (*owners.get(column, ()), position)
        return owners

    @cached_property
    def _everywhere(self) -> tuple[int, ...]:
        return tuple(position for position, constraint in enumerate(self.constraints) if constraint.columns is None)

    def _within(self, positions: tuple[int, ...]) -> Interval:
        regions = (self.constraints[position].region for position in self._everywhere + positions)
        bounds = [r if isinstance(r, Interval) else _ENCLOSING[type(r)] for r in regions if not isinstance(r, Objects)]
        return reduce(Interval.__and__, bounds) if bounds else REALS

    def contains(self, point: Sequence[Any]) -> bool:
        """Decide exactly whether rational coordinates (int, Fraction, fmpq or SymPy) lie in the domain."""
        if len(point) < self.min_dim or len(point) != (self.dim or len(point)):
            return False
        for constraint in self.constraints:
            region = constraint.region
            if isinstance(region, Objects):
                continue
            chosen = (point[i] for i in constraint.columns or range(len(point)))
            values = [sp.Rational(int(v.numerator), int(v.denominator)) for v in chosen]
            if isinstance(region, Interval):
                inside = min(values) in region and max(values) in region
            else:
                squared = sum(v * v for v in values)
                inside = bool(squared < 1) if isinstance(region, Ball) else squared == 1
            if not inside:
                return False
        return True

    def with_dim(self, dim: int) -> Domain:
        """The points of this domain that have `dim` columns."""
        return self & Domain(dim)

    def select(self, columns: Sequence[int]) -> Domain:
        """A domain that holds x[columns] for every point x."""
        kept = [Constraint(self.objects.get(c) or self.interval(c), (i,)) for i, c in enumerate(columns)]
        for constraint in self.constraints:
            own = constraint.columns or range(self.dim or 0)
            if type(constraint.region) in _ENCLOSING and len(set(columns)) == len(columns):
                shared = tuple(i for i, column in enumerate(columns) if constraint.covers(column))
                if shared and (isinstance(constraint.region, Ball) or len(shared) == len(own)):
                    kept.append(Constraint(constraint.region, shared))
        rounds = [c for c in kept if type(c.region) in _ENCLOSING]
        implied = [Constraint(_ENCLOSING[type(c.region)], (i,)) for c in rounds for i in c.columns or ()]
        return Domain(len(columns), tuple(c for c in kept if c not in implied))

    def placed(self, columns: Sequence[int], dim: int | None = None) -> Domain:
        """The points whose `columns` lie in this domain."""
        moved = (
            Constraint(c.region, tuple(columns[i] for i in c.columns) if c.columns else tuple(columns))
            for c in self.with_dim(len(columns)).constraints
        )
        return Domain(dim, tuple(moved), max(columns) + 1)

    def __and__(self, other: Domain) -> Domain:
        if self == other:
            return self
        dim = self.dim or other.dim
        if dim and any((part.dim or dim) != dim or part.min_dim > dim for part in (self, other)):
            raise DomainError(
                f"{self} and {other} have different dimensions. "
                "To give each kernel its own columns, use direct_sum, tensor_product or .on(columns)."
            )
        constraints = self.constraints + other.constraints
        return Domain(dim, constraints, max(self.min_dim, other.min_dim), self.names or other.names)

    def __le__(self, other: Domain) -> bool:
        """Whether this domain is provably a subset of the other."""
        if self == other:
            return True
        if (other.dim or self.dim) != self.dim or other.min_dim > self.min_dim or self.objects != other.objects:
            return False
        wanted = other.with_dim(self.dim).constraints if self.dim else other.constraints
        return all(map(self._implies, set(wanted) - set(self.constraints)))

    def _implies(self, constraint: Constraint) -> bool:
        region = constraint.region
        if not isinstance(region, Interval):
            return False
        if constraint.columns is None:
            return self.interval() <= region
        return all(self._within(owners) <= region for owners in {self._owners.get(i, ()) for i in constraint.columns})

    def __str__(self) -> str:
        text = self._as_product() or self._as_intersection()
        if self.dim is None and self.min_dim > 1:
            text += f", d >= {self.min_dim}"
        return f"{text} named {json.dumps(self.names, ensure_ascii=False)}" if self.names else text

    def __reduce__(self) -> tuple[Any, ...]:
        return Domain, (self.dim, self.constraints, self.min_dim, self.names)

    def __repr__(self) -> str:
        return f"Domain({str(self)!r})"

    def _as_product(self) -> str | None:
        if self.dim is None or not self.constraints or any(c.columns is None for c in self.constraints):
            return None
        owners: dict[int, Constraint] = {i: c for c in self.constraints for i in c.columns or ()}
        if len(owners) < sum(len(c.columns or ()) for c in self.constraints):
            return None
        factors, free = [], Constraint(REALS)
        for owner, run in itertools.groupby(range(self.dim), lambda i: owners.get(i, free)):
            width = len(list(run))
            if type(owner.region) in _ENCLOSING and width != len(owner.columns or ()):
                return None
            factors.append(_factor_text(owner.region, width))
        return " x ".join(factors)

    def _as_intersection(self) -> str:
        whole = [_factor_text(c.region, self.dim) for c in self.constraints if c.columns is None]
        parts = [
            f"{_factor_text(c.region, len(c.columns))} on {list(c.columns)}" for c in self.constraints if c.columns
        ]
        return " & ".join([*(whole or [_factor_text(REALS, self.dim)]), *parts])


def _factor_text(region: Region, width: int | None) -> str:
    power = "" if width == 1 else f"^{width or 'd'}"
    return f"{type(region).__name__.lower()}(R{power})" if type(region) in _ENCLOSING else f"{region}{power}"


def _normal_form(constraints: Iterable[Constraint], dim: int | None) -> tuple[Constraint, ...]:
    every = REALS
    single: dict[int, Interval | Objects] = {}
    rounds: dict[tuple[int, ...] | None, Region] = {}
    for constraint in constraints:
        region, columns = constraint.region, constraint.columns
        if isinstance(region, Ball | Sphere):
            key = None if columns is None or len(set(columns)) == dim else tuple(sorted(set(columns)))
            if rounds.setdefault(key, region) != region:
                raise DomainError("The open ball and the sphere share no point. Choose one of them.")
        elif isinstance(region, Interval) and columns is None:
            every &= region
        else:
            for met, alike in _narrowed(single, columns or range(dim or 1), region):
                single |= dict.fromkeys(alike, met)
    groups: dict[Interval | Objects, list[int]] = defaultdict(list)
    for met, alike in _narrowed(single, range(dim) if dim and single and every != REALS else sorted(single), every):
        groups[met] += alike
    if dim and single:
        whole = [r for r, columns in groups.items() if len(columns) == dim and isinstance(r, Interval)]
        every = whole[0] if whole else REALS
    if every.is_empty or any(isinstance(region, Interval) and region.is_empty for region in groups):
        raise DomainError("The domain holds no point: an interval is empty, or two intervals do not overlap.")
    return (
        *([Constraint(every)] if every != REALS else []),
        *(Constraint(region, tuple(sorted(columns))) for region, columns in groups.items() if region != every),
        *(Constraint(rounds[key], key) for key in sorted(rounds, key=lambda key: key or ())),
    )


def _narrowed(
    regions: dict[int, Interval | Objects], columns: Iterable[int], region: Interval | Objects
) -> list[tuple[Interval | Objects, list[int]]]:
    """The columns' regions, each met with another. Columns that share one are taken together, as they may be many."""
    alike: dict[int, list[int]] = defaultdict(list)
    for column in columns:
        alike[id(regions.get(column, REALS))].append(column)
    return [(_meet(regions.get(run[0], REALS), region, run[0]), run) for run in alike.values()]


def _meet(a: Interval | Objects, b: Interval | Objects, column: int) -> Interval | Objects:
    if a in (b, REALS) or b == REALS:
        return b if a == REALS else a
    if isinstance(a, Interval) and isinstance(b, Interval):
        return a & b
    for loose, tight in ((a, b), (b, a)):
        if isinstance(tight, Objects) and loose in (Objects(tight.kind), LABELS if tight.kind == "strings" else None):
            return tight
    raise DomainError(f"Column {column} cannot hold both {a} and {b}. Give each kernel its columns with .on(columns).")


def product(factors: Sequence[Domain]) -> Domain:
    """The Cartesian product of domains of fixed dimension."""
    if sum(factor.min_dim for factor in factors) > limits.DIMENSION:
        raise LimitError(f"A domain has at most {limits.DIMENSION:,} columns.")
    constraints: list[Constraint] = []
    start = 0
    for factor in factors:
        if factor.dim is None:
            raise DomainError(f"{factor} has no fixed width, so it cannot be a factor. Write one, as in R^3.")
        constraints += replace(factor, names=None).placed(range(start, start + factor.dim)).constraints
        start += factor.dim
    return Domain(start, tuple(constraints))


def parse_domain(text: str | Domain) -> Domain:
    """Read a domain such as `R^d`, `[0,1]^3`, `sphere(R^3)` or `R^2 x labels`."""
    from kalgebra.symbolic.domain_parser import read_domain

    return text if isinstance(text, Domain) else read_domain(text)
