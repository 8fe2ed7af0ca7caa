"""Where a refuted kernel is valid after all: in some dimensions, or on a standard smaller domain."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from kalgebra.errors import KalgebraError
from kalgebra.kernels.closure import assemble
from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.domains import Domain, parse_domain
from kalgebra.symbolic.nodes import min_dimension
from kalgebra.validity.budget import within
from kalgebra.validity.proof import Proof
from kalgebra.validity.prove import DEFAULT_BUDGET, prove
from kalgebra.validity.refute.search import EXACT, Refuter

_STANDARD = ("[0,inf)", "(0,inf)", "[-1,1]", "(-1,1)", "[0,1]", "(0,1)", "[1,inf)", "ball", "sphere")
_MOST_DIMENSIONS = 16
_HIGHER_DIMENSIONS = 3
_SECONDS = 6


@dataclass(frozen=True)
class Region:
    """`claim` is proved on `domain`; or, where `dimensions` lists several, on that domain in each of them."""

    claim: str
    domain: Domain
    dimensions: tuple[int, ...] = ()


def valid_regions(k: Kernel, refuted: list[str]) -> tuple[Region, ...]:
    """For the refuted claims, strongest first, the places where they are proved. There may be others."""
    found: list[Region] = []

    def search() -> None:
        for claim in refuted:
            for region in (_dimensions(k, claim), _smaller_domain(k, claim)):
                if region and not any(replace(region, claim=known.claim) == known for known in found):
                    found.append(region)

    if k.domain.is_numeric:
        within(_SECONDS, search)
    return tuple(found)


def _holds(k: Kernel, claim: str, domain: Domain) -> bool:
    with suppress(KalgebraError):
        moved = assemble(k.tree, domain, k.parameters)
        if Refuter(moved, budget=0.02, shrinking=False).run(claim, EXACT) is None:
            return isinstance(prove(moved, claim, budget=DEFAULT_BUDGET / 3, assume=False), Proof)
    return False


def _dimensions(k: Kernel, claim: str) -> Region | None:
    domain = k.domain
    if domain.dim == 1 or (domain.dim and any(constraint.columns for constraint in domain.constraints)):
        return None
    least = max(min_dimension(k.bound), 1 if domain.dim else domain.min_dim)
    proved: list[Domain] = []
    for dim in range(least, domain.dim or least + _MOST_DIMENSIONS):
        if not _holds(k, claim, fixed := Domain(dim, domain.constraints)):
            break
        proved.append(fixed)
    if proved:
        return Region(claim, proved[-1], tuple(fixed.min_dim for fixed in proved))
    higher = (Domain(None, domain.constraints, least + step) for step in range(1, _HIGHER_DIMENSIONS + 1))
    return next((Region(claim, wide) for wide in higher if domain.dim is None and _holds(k, claim, wide)), None)


def _standard_domains(domain: Domain) -> Iterator[Domain]:
    for name in _STANDARD:
        if name.isalpha() and domain.dim == 1:
            continue
        with suppress(KalgebraError):
            standard = parse_domain(f"{name}(R^d)" if name.isalpha() else f"{name}^d")
            standard = Domain(domain.dim, standard.constraints, domain.min_dim)
            if standard <= domain and not domain <= standard:
                yield standard


def _smaller_domain(k: Kernel, claim: str) -> Region | None:
    return next((Region(claim, domain) for domain in _standard_domains(k.domain) if _holds(k, claim, domain)), None)
