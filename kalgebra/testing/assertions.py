"""`assert_mercer` and `assert_cpd`: search for a fault with Hypothesis, shrink it, and report it."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any

import hypothesis
import numpy as np
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from kalgebra.errors import ParameterError
from kalgebra.kernels.build import kernel as build_kernel
from kalgebra.kernels.kernel import Kernel
from kalgebra.options import whole_number
from kalgebra.symbolic.domains import Domain, parse_domain
from kalgebra.testing.faults import Array, Examiner, Fault, GramFunction, KernelAssertionError
from kalgebra.testing.points import Points, point_sets, spaces

_EXAMPLES = 300
_POLISHED_COORDINATES = 60


def assert_mercer(
    kernel: Kernel | str | GramFunction,
    dim: int | None = None,
    *,
    domain: str | Domain | None = None,
    points: SearchStrategy[Any] | None = None,
    max_examples: int = _EXAMPLES,
    seed: int = 0,
) -> None:
    """Assert that Gram matrices K are finite and symmetric, with cᵀKc ≥ 0 for every c, up to rounding.

    `kernel` is a Kernel, a formula, or any function (X, Y) -> matrix. Points come from `point_sets(dim, domain)`,
    or from your own strategy `points`. A failure is shrunk, and raised as a `KernelAssertionError`.
    Passing is evidence and no proof: for a formula, `check` gives one.
    """
    __tracebackhide__ = True
    if error := _search(kernel, False, dim, domain, points, max_examples, seed):
        raise error


def assert_cpd(
    kernel: Kernel | str | GramFunction,
    dim: int | None = None,
    *,
    domain: str | Domain | None = None,
    points: SearchStrategy[Any] | None = None,
    max_examples: int = _EXAMPLES,
    seed: int = 0,
) -> None:
    """Assert cᵀKc ≥ 0 for every c that sums to 0. In all else it is `assert_mercer`."""
    __tracebackhide__ = True
    if error := _search(kernel, True, dim, domain, points, max_examples, seed):
        raise error


def _search(
    kernel: Kernel | str | GramFunction,
    centred: bool,
    dim: int | None,
    domain: str | Domain | None,
    points: SearchStrategy[Any] | None,
    max_examples: int,
    seed: int,
) -> KernelAssertionError | None:
    function, region = _subject(kernel, domain)
    if points is not None and not isinstance(points, SearchStrategy):
        raise ParameterError("points is a Hypothesis strategy of arrays. For one array X, use check_gram(k(X, X)).")
    tried = spaces(region, dim) if points is None else {}
    examiner = Examiner(function, centred, tried)
    strategy = point_sets(dim, region) if points is None else points.map(_as_points).filter(len)
    settings = hypothesis.settings(
        max_examples=whole_number("max_examples", max_examples),
        database=None,
        deadline=None,
        derandomize=False,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        verbosity=hypothesis.Verbosity.quiet,
    )
    found: list[Fault] = []

    def fails(candidate: Points) -> bool:
        if fault := examiner.fault(candidate):
            found[:] = [fault]
        return fault is not None

    def find() -> None:
        hypothesis.find(strategy, fails, settings=settings, random=Random(seed))

    try:
        if hypothesis.currently_in_test_context():
            # Hypothesis refuses to start a search inside one of its own tests, and keeps that state by thread.
            with ThreadPoolExecutor(1) as pool:
                pool.submit(find).result()
        else:
            find()
    except NoSuchExample:
        # Too large to draw often, and too particular to meet by chance, so these are tried in turn.
        lattices = (lattice for space in tried.values() for lattice in space.lattices())
        if not any(map(fails, filter(len, lattices))):
            return None if examiner.examined else KernelAssertionError("The function overflows on every example.")
    return _report(_polish(found[0], examiner), examiner, centred)


def _subject(kernel: Kernel | str | GramFunction, domain: str | Domain | None) -> tuple[GramFunction, Domain]:
    if isinstance(kernel, str):
        kernel = build_kernel(kernel, domain)
    region = Domain() if domain is None else parse_domain(domain)
    if not callable(kernel):
        raise ParameterError(f"Expected a kernel, a formula or a function (X, Y) -> matrix, not {type(kernel)}.")
    if not isinstance(kernel, Kernel):
        return kernel, region
    return kernel.lambdify(), kernel.domain & region


def _as_points(drawn: Any) -> Points:
    """Rows of numbers become a matrix; strings, sets and other objects an array with one entry each."""
    try:
        if (array := np.asarray(drawn)).dtype.kind in "biuf" or isinstance(drawn, np.ndarray):
            return array
    except ValueError:
        pass
    return np.fromiter(drawn, dtype=object)


def _polish(fault: Fault, examiner: Examiner) -> Fault:
    """Go on from where Hypothesis stops: drop any point, and round coordinates, while the fault stays."""
    while True:
        for candidate in _simpler(fault, examiner):
            if len(candidate) and (smaller := examiner.fault(candidate)) and smaller.kind == fault.kind:
                fault = smaller
                break
        else:
            return fault


def _simpler(fault: Fault, examiner: Examiner) -> Iterator[Points]:
    points = fault.points
    rows = np.argsort(np.abs(fault.weights), kind="stable") if len(points) > 1 else ()
    fewer = [np.delete(points, row, axis=0) for row in rows]
    yield from fewer
    if (space := examiner.space(points)) is None:
        return
    # A fault that needs many points at one scale often needs few at the next.
    yield from (space.distinct(space.project(rest * factor)) for factor in (0.5, 2, 0.25) for rest in fewer)
    top = 2.0 ** np.ceil(np.log2(np.abs(points).max() or 1))
    candidates = [points - points[0], *(np.round(points / top * 2**bits) * top / 2**bits for bits in range(5))]
    if points.size <= _POLISHED_COORDINATES:
        for chosen in (*np.eye(space.dim, dtype=bool), *np.eye(points.size, dtype=bool).reshape(-1, *points.shape)):
            candidates += [np.where(chosen, simple, points) for simple in (0, points.round(), points.round(1))]
    for candidate in candidates:
        candidate = space.distinct(space.project(candidate))
        if len(candidate) == len(points) and _complexity(candidate) < _complexity(points):
            yield candidate


def _complexity(points: Points) -> tuple[int, int]:
    return len(repr(points.tolist())), int(np.count_nonzero(points))


def _whole_coefficients(fault: Fault, noise: float, centred: bool) -> Array:
    """Small whole numbers that show the same fault, if there are any."""
    direction = fault.weights / np.abs(fault.weights).max()
    for largest in range(1, 100):
        c = np.round(direction * largest) + 0.0
        if not (centred and c.sum()) and c @ fault.gram @ c < -noise * (c @ c):
            return c
    return fault.weights


def _report(fault: Fault, examiner: Examiner, centred: bool) -> KernelAssertionError:
    shown = f"\n  X = {fault.points.tolist()}"
    if fault.kind != "negative":
        what = "gives a value that is not finite" if fault.kind == "not finite" else "is not symmetric"
        return KernelAssertionError(f"The kernel {what}.{shown}\n  k(X, X) = {fault.gram.tolist()}", fault.points)
    noise = examiner.noise(fault.gram)
    c = _whole_coefficients(fault, noise, centred)
    value = float(c @ fault.gram @ c)
    message = (
        f"The kernel is not {'conditionally ' * centred}positive definite.{shown}\n"
        f"  c = {c.tolist()}{'  (they sum to 0)' * centred}\n"
        f"  c @ k(X, X) @ c = {value:.6g}, where rounding explains no more than {noise * (c @ c):.1g}"
    )
    return KernelAssertionError(message, fault.points, c, value)
