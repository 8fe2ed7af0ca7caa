"""The sets that a domain can confine columns to, besides intervals."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Ball:
    """‖x‖ < 1."""


@dataclass(frozen=True)
class Sphere:
    """‖x‖ = 1."""


@dataclass(frozen=True)
class Objects:
    """A column of `labels`, `strings`, `graphs`, or `sets` of vectors in R^width (any one width, if None)."""

    kind: str
    width: int | None = None

    def __str__(self) -> str:
        return f"sets(R^{self.width or 'd'})" if self.kind == "sets" else self.kind


LABELS, STRINGS, GRAPHS = Objects("labels"), Objects("strings"), Objects("graphs")
