"""What became of one claim. Unknown is not false, so an outcome has no truth value: match on it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NoReturn

from kalgebra.validity.wording import markdown_text

if TYPE_CHECKING:
    from .proof import Proof
    from .witness import Counterexample


class _ThreeValued:
    status: ClassVar[str]

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "An outcome is proved, refuted or unknown, so it is neither true nor false. "
            'Write isinstance(outcome, Proved), or compare outcome.status with "proved".'
        )


@dataclass(frozen=True)
class Proved(_ThreeValued):
    """The claim holds. With free parameters, it holds for the values that meet `proof.conditions`."""

    proof: Proof
    status: ClassVar[str] = "proved"

    def __str__(self) -> str:
        return str(self.proof)

    def _repr_markdown_(self) -> str:
        return self.proof.to_markdown()


@dataclass(frozen=True)
class Refuted(_ThreeValued):
    """The claim fails. With free parameters, it fails at `witness.values`."""

    witness: Counterexample
    status: ClassVar[str] = "refuted"

    def __str__(self) -> str:
        return str(self.witness)

    def _repr_markdown_(self) -> str:
        return self.witness.to_markdown()


@dataclass(frozen=True)
class Unknown(_ThreeValued):
    """Neither a proof nor a counterexample was found. The reason says where the proof got stuck."""

    reason: str
    status: ClassVar[str] = "unknown"

    def __str__(self) -> str:
        return self.reason

    def _repr_markdown_(self) -> str:
        return markdown_text(self.reason).replace("\n", "  \n")


Outcome = Proved | Refuted | Unknown

VERDICTS = {
    ("proved", "proved"): "pd",
    ("refuted", "proved"): "cpd",
    ("refuted", "refuted"): "neither",
    ("refuted", "unknown"): "unknown",
    ("unknown", "proved"): "unknown",
    ("unknown", "unknown"): "unknown",
}
"""The verdict for each possible pair of statuses, PD's first. PD implies CPD, which rules out the other pairs."""
