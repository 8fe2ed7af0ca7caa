"""What the catalogue's kernels are written with."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from kalgebra import limits
from kalgebra.errors import ParameterError
from kalgebra.kernels.build import named
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.parameters import Value
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.intervals import POSITIVE, Interval

Where = str | Domain
Lengths: TypeAlias = Value | Sequence[Value]
Ranged = dict[str, tuple[Any, Interval]]
Maker = TypeVar("Maker", bound=Callable[..., Kernel])

CATALOGUE: dict[str, Callable[..., Kernel]] = {}


def listed(make: Maker) -> Maker:
    CATALOGUE[make.__name__] = make
    return make


def positive(**values: Any) -> Ranged:
    return {name: (value, POSITIVE) for name, value in values.items()}


def whole(name: str, value: Any, least: int = 0, most: int = limits.EXPONENT) -> int:
    if (
        not (isinstance(value, numbers.Real) and not isinstance(value, bool) and least <= float(value) <= most)
        or value % 1
    ):
        raise ParameterError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(float(value))


def each(name: str, values: Any) -> dict[str, Any] | None:
    """name_0, name_1, … if `values` lists several."""
    if isinstance(values, str) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0:
        return None
    if not len(values):
        raise ParameterError(f"{name} is empty. Give a number, or a list of them.")
    return {f"{name}_{i}": value for i, value in enumerate(values)}


def radial(profile: str, length_scale: Lengths, domain: Where, **params: tuple[Any, Interval]) -> Kernel:
    """A profile in {r}, the distance in units of `length_scale`: one number, or one for each column."""
    scales = each("length_scale", length_scale)
    if scales is None:
        formula = profile.format(r="(norm(x-y)/length_scale)", r2="(norm(x-y)^2/length_scale^2)")
        return named(formula, domain, **positive(length_scale=length_scale), **params)
    squared = "+".join(f"(x[{i}]-y[{i}])^2/{name}^2" for i, name in enumerate(scales))
    formula = profile.format(r=f"sqrt({squared})", r2=f"({squared})")
    return named(formula, domain, **positive(**scales), **params).restricted(f"R^{len(scales)}")
