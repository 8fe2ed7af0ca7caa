"""A report on a property that is a list of conditions, each of which holds, fails or is undecided."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction

_MARKS = {True: "holds", False: "fails", None: "unknown"}


@dataclass(frozen=True)
class Finding:
    """One condition: `holds` is True, False, or None when undecided. `points` are a counterexample, if any."""

    holds: bool | None
    reason: str
    points: tuple[tuple[Fraction, ...], ...] = ()

    def __bool__(self) -> bool:
        raise TypeError("A finding may be undecided, so it is neither true nor false. Read .holds.")


@dataclass(frozen=True)
class Findings:
    """Whether `subject` is `quality`. Look a condition up by its name: `report["symmetry"]`."""

    subject: str
    quality: str
    conditions: dict[str, Finding] = field(hash=False)

    @property
    def holds(self) -> bool | None:
        """True if every condition holds, False if one fails, else None."""
        outcomes = {finding.holds for finding in self.conditions.values()}
        return False if False in outcomes else None if None in outcomes else True

    def __getitem__(self, name: str) -> Finding:
        return self.conditions[name]

    def __bool__(self) -> bool:
        raise TypeError("A report may be undecided, so it is neither true nor false. Read .holds.")

    def __str__(self) -> str:
        verb = {True: "is", False: "is not", None: "may or may not be"}[self.holds]
        width = max(map(len, self.conditions))
        rows = (f"  {name:<{width}}  {_MARKS[f.holds]:<7}  {f.reason}" for name, f in self.conditions.items())
        return "\n".join([f"{self.subject} {verb} {self.quality}.", *rows])

    __repr__ = __str__
