"""Labels, strings, graphs and sets in witnesses: examples to try, and their stored and printed forms.

A point is a tuple with one entry a column. An object is a string, a `SmallGraph` or an `ExactSet`.
"""

from __future__ import annotations

import itertools
from fractions import Fraction
from typing import Any

from kalgebra import limits
from kalgebra.numeric.balls_objects import SmallGraph
from kalgebra.symbolic.regions import Objects
from kalgebra.validity.rationals import read_rational

_SET_DIGITS = 51  # Sets are compared element by element, so their numbers stay short.


def examples(objects: Objects) -> list[Any]:
    """Objects to build witnesses from, simplest first."""
    if objects.kind == "labels":
        return list("abcdefghijklmnopqrstuvwxyz")
    if objects.kind == "strings":
        words = ["".join(word) for size in range(1, 5) for word in itertools.product("ab", repeat=size)]
        return [*words, "", *(word * times for times in (3, 8, 60) for word in ("a", "ab", "abc", "b"))]
    if objects.kind == "graphs":
        pairs = {n: list(itertools.combinations(range(n), 2)) for n in range(1, 7)}
        dense = [SmallGraph(n, tuple(edges[:m])) for n, edges in pairs.items() for m in range(len(edges) + 1)]
        return [*dense, SmallGraph(0, ()), *(SmallGraph(n, tuple(itertools.pairwise(range(n)))) for n in (4, 5, 9))]
    padding = (Fraction(0),) * ((objects.width or 1) - 1)
    scales = (Fraction(1), Fraction(1, 4), Fraction(1, 64), Fraction(16))
    choices = [chosen for size in (1, 2, 3) for chosen in itertools.combinations((1, 2, 0, -1), size)]
    sets = (tuple((scale * t, *padding) for t in sorted(chosen)) for scale in scales for chosen in choices)
    return [*dict.fromkeys(sets), ()]


def stored(objects: Objects, entry: Any) -> Any:
    """The entry as JSON data."""
    if objects.kind == "graphs":
        return {"nodes": entry.nodes, "edges": [list(edge) for edge in entry.edges]}
    return [[str(t) for t in element] for element in entry] if objects.kind == "sets" else entry


def restored(objects: Objects, data: Any) -> Any:
    """The entry that `stored` wrote. The data is untrusted: raise ValueError unless it is such an object."""
    match objects.kind, data:
        case "labels" | "strings", str():
            return data
        case "graphs", {"nodes": int(nodes), "edges": list(edges)} if 0 <= nodes <= limits.WITNESS_OBJECT_SIZE:
            if _is_table(edges, 2) and all(type(end) is int and 0 <= end < nodes for edge in edges for end in edge):
                return SmallGraph(nodes, tuple(map(tuple, edges)))
        case "sets", list() if len(data) <= limits.WITNESS_OBJECT_SIZE and _is_table(data, objects.width):
            return tuple(tuple(read_rational(t, _SET_DIGITS) for t in element) for element in data)
    raise ValueError(f"{data!r:.60} is not one of the {objects}")


def _is_table(rows: list[Any], width: int | None) -> bool:
    return all(isinstance(row, list) and row and len(row) == (width or len(rows[0])) for row in rows)


def shown(objects: Objects, entry: Any) -> str:
    """The entry for people."""
    if objects.kind == "graphs":
        lone = sorted(set(range(entry.nodes)).difference(*entry.edges))
        return f"graph({' '.join([*(f'{a}–{b}' for a, b in entry.edges), *map(str, lone)])})"
    if objects.kind == "sets":
        return "{" + ", ".join(map(_element, entry)) + "}"
    return f'"{entry}"'


def _element(element: tuple[Fraction, ...]) -> str:
    if len(element) > 4 and not any(element[1:]):
        return f"({element[0]}, 0, …, 0)"
    return str(element[0]) if len(element) == 1 else f"({', '.join(map(str, element))})"
