"""A lowered formula: a list of steps, each an operation on earlier ones, that NumPy and the tile interpreter both run.

Operations, besides the names in the table of scalar functions:

    point, constant            coordinates of x or y; an expression in the parameters and d
    objects                    columns of x or y as they are, for a comparison
    add, subtract, multiply, divide, power, sqrt, expm1, log1p
    fill(value, subject, limit, radius)      `limit` where |subject| ≤ radius, else `value`
    snap(value, size)          0 where `value` is negative by no more than the rounding of terms of this size
    stack                      scalars gathered into a vector
    total, product             a vector reduced to a scalar
    dot, squared_distance, l1_distance, intersection, weighted_squared_distance, weighted_l1_distance
                               reductions of a vector in x against a vector in y, with constant weights last
    code                       a number for each distinct label
    compare                    a comparison of labels, strings, graphs or sets
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

LEFT, RIGHT, BOTH = 1, 2, 3
EVERY_COLUMN = 0
SNAP_TOLERANCE = 1e-12
EXPANDED_FROM = 24  # From this width on, ‖u − v‖² is computed as ‖u‖² + ‖v‖² − 2⟨u, v⟩ ...
MOST_CANCELLATION = 32.0  # ... for the pairs in which that loses at most five bits.
CONTRACTIONS = (
    "dot",
    "squared_distance",
    "l1_distance",
    "intersection",
    "weighted_squared_distance",
    "weighted_l1_distance",
)


class Step(NamedTuple):
    operation: str
    arguments: tuple[int, ...]
    detail: Any
    sides: int
    """LEFT if it depends on x alone, RIGHT if on y alone, BOTH, or 0."""
    width: int
    """1 for a scalar, a vector's length, or EVERY_COLUMN."""


@dataclass(frozen=True, eq=False)
class Lowered:
    """Steps, and the index of the one that gives the formula's value. Caches know it by identity, which is quick."""

    steps: tuple[Step, ...]
    result: int


def needed(steps: Sequence[Step], results: Iterable[int]) -> list[int]:
    """The steps that the results depend on, in order."""
    found = set(results)
    for index in range(max(found, default=-1), -1, -1):
        if index in found:
            found.update(steps[index].arguments)
    return sorted(found)
