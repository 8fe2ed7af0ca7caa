"""A kernel's parameters: their values, their ranges, and how two kernels' parameters combine."""

from __future__ import annotations

import itertools
import re
import uuid
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, TypeAlias

import sympy as sp

from kalgebra.errors import ParameterError
from kalgebra.symbolic.intervals import NONNEGATIVE, POSITIVE, REALS, Interval
from kalgebra.symbolic.nodes import exact, parameter
from kalgebra.symbolic.parser import parse_expression
from kalgebra.symbolic.printing import to_text

Value: TypeAlias = float | Fraction | str | sp.Expr | None
"""A number, its text such as "1/3", a SymPy expression in other parameters, or None to leave a parameter free."""


@dataclass(frozen=True)
class Parameter:
    name: str
    value: sp.Expr | None = None
    range: Interval = REALS
    origin: Hashable = field(default_factory=uuid.uuid4, compare=False, repr=False)
    """Tells a parameter that is used twice from two that share a name."""

    def __post_init__(self) -> None:
        if self.value is not None and self.range is not REALS and self.value not in self.range:
            raise ParameterError(f"{self.name} must lie in {self.range}, but is {to_text(self.value)}.")

    @property
    def symbol(self) -> sp.Symbol:
        return parameter(self.name)

    @property
    def plain(self) -> Any:
        """The value as the simplest Python number that means exactly it, or the symbol if free."""
        if self.value is None or not self.value.is_Rational:
            return self.symbol if self.value is None else self.value
        if self.value.is_Integer:
            return int(self.value)
        fraction = Fraction(self.value.p, self.value.q)
        return float(fraction) if abs(fraction) < 1e300 and Fraction(str(float(fraction))) == fraction else fraction

    def bound_to(self, value: Any) -> Parameter:
        return Parameter(self.name, None if value is None else number(self.name, value), self.range)


def number(name: str, value: Any) -> sp.Expr:
    """The exact value of what a user gave for a parameter."""
    try:
        return exact(parse_expression(value) if isinstance(value, str) else value)
    except ParameterError:
        raise ParameterError(f"{name} must be a finite real number, not {value!r}.") from None


def declared(symbol: sp.Symbol) -> Parameter:
    """The parameter that a user's SymPy symbol stands for, wherever it is used."""
    ranges = [
        (symbol.is_positive, POSITIVE),
        (symbol.is_nonnegative, NONNEGATIVE),
        (symbol.is_negative, Interval(high=sp.S.Zero, right_open=True)),
        (symbol.is_nonpositive, Interval(high=sp.S.Zero)),
    ]
    return Parameter(symbol.name, None, next((r for holds, r in ranges if holds), REALS), origin=symbol.name)


def merge(
    left: Sequence[Parameter], right: Sequence[Parameter]
) -> tuple[tuple[Parameter, ...], dict[sp.Symbol, sp.Symbol]]:
    """The parameters of two kernels together, and the new names of those on the right."""
    merged = {p.origin: p for p in left}
    taken = {p.name for p in left}
    renamed = {}
    for p in right:
        if shared := merged.get(p.origin):
            merged[p.origin] = replace(shared, range=shared.range & p.range) if shared.range != p.range else shared
        else:
            stem = re.sub(r"_\d+$", "", p.name)
            names = itertools.chain([p.name], (f"{stem}_{n}" for n in itertools.count(2)))
            merged[p.origin] = replace(p, name=next(name for name in names if name not in taken))
            taken.add(merged[p.origin].name)
        if merged[p.origin].name != p.name:
            renamed[p.symbol] = merged[p.origin].symbol
    return tuple(merged.values()), renamed


class Params(Mapping[str, Any]):
    """Parameter values by name, read-only. A free parameter maps to its symbol."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self._values = {p.name: p.plain for p in parameters}

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return repr(self._values)
