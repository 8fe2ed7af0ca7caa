"""All that the refuter knows about points that are not numbers.

A point is a tuple with one entry a column, and an entry in a column of objects is hashable and immutable. A new kind
of object needs `examples` to try, a `comparer` for its nodes, and the forms `stored`, `restored` and `shown`.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable
from typing import Any

from flint import fmpq

from kalgebra.numeric.balls import NAN, Value
from kalgebra.symbolic.nodes import Comparison
from kalgebra.symbolic.objects import Spectrum
from kalgebra.symbolic.regions import Objects


def examples(objects: Objects) -> list[Any]:
    """Objects to build witnesses from, simplest first."""
    if objects.kind == "labels":
        return list("abcdefghijklmnopqrstuvwxyz")
    if objects.kind == "strings":
        words = ["".join(word) for size in range(1, 5) for word in itertools.product("ab", repeat=size)]
        return [*words, "", *(word * times for times in (3, 8, 60) for word in ("a", "ab", "abc", "b"))]
    return []


def comparer(node: Comparison) -> Callable[[Any, Any], Value]:
    """Encloses the node's value for two objects. NaN, which certifies nothing, for a node that it cannot evaluate."""
    if isinstance(node, Spectrum):

        def words(text: str) -> Counter[str]:
            return Counter(text[i : i + node.depth] for i in range(len(text) - node.depth + 1))

        def spectrum(left: str, right: str) -> Value:
            theirs = words(right)
            return fmpq(sum(count * theirs[word] for word, count in words(left).items()))

        return spectrum
    return lambda left, right: NAN


def stored(objects: Objects, entry: Any) -> Any:
    """The entry as JSON data."""
    return entry


def restored(objects: Objects, data: Any) -> Any:
    """The entry that `stored` wrote. The data is untrusted: raise ValueError unless it is such an object."""
    if objects.kind in ("labels", "strings") and isinstance(data, str):
        return data
    raise ValueError(f"{data!r:.60} is not one of the {objects}")


def shown(objects: Objects, entry: Any) -> str:
    """The entry for people."""
    return f'"{entry}"'
