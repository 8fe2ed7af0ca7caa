"""What a feature map needs of its kernel, its seed and its size."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from kalgebra import limits
from kalgebra.errors import DomainError, InvalidKernelError, LimitError, ParameterError
from kalgebra.kernels.build import kernel as build_kernel
from kalgebra.kernels.kernel import Kernel
from kalgebra.options import whole_number
from kalgebra.symbolic.domains import Domain
from kalgebra.validity.definedness import undefined


def require_memory(rows: int, columns: int) -> None:
    if 8 * rows * columns > limits.FEATURE_MATRIX_BYTES:
        raise LimitError(
            f"{rows:,} rows of {columns:,} features need {8e-9 * rows * columns:,.0f} GB, and the limit is "
            f"{limits.FEATURE_MATRIX_BYTES / 1e9:.0f} GB. Take the rows in batches, or use fewer features."
        )


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ParameterError(
            f"seed must be a whole number from 0 on, a NumPy generator or None, not {seed!r}."
        ) from None


def as_kernel(kernel: Kernel | str | sp.Expr, dim: int | None = None) -> Kernel:
    """A kernel from a kernel or a formula, on the points of its domain that have `dim` columns."""
    kernel = kernel if isinstance(kernel, Kernel) else build_kernel(kernel)
    if dim is None or dim == kernel.domain.dim:
        return kernel
    return kernel.restricted(Domain(whole_number("dim", dim, 1, limits.DIMENSION)))


def require_defined(kernel: Kernel, allow_poles: bool = False) -> None:
    """Raise unless the formula is proved real and finite. Conditions on free parameters alone wait for values.

    A finite sum of products may have poles, as ⟨x, y⟩/(‖x‖‖y‖) has at 0: its features have the same ones.
    """
    known = kernel.free_ranges
    needed = [r for r in kernel.requirements if not (known and r.subject.free_symbols <= known.keys())]
    if allow_poles:
        needed = [replace(r, relation=">=") for r in needed if r.relation != "!="]
    if needed and (failure := undefined(needed, kernel.domain, known, expr=kernel.bound)):
        raise DomainError(f"{kernel} has no feature map on {kernel.domain}. {failure}")


def require_unrefuted(kernel: Kernel, claim: str, needer: str) -> None:
    """Raise if a brief check refutes the claim, "pd" or "cpd". "Unknown" passes."""
    from kalgebra.validity.check import quick_check

    result = quick_check(kernel)
    if hasattr(getattr(result, claim), "witness"):
        remedy = "Use cpd_features(k, X), or k.centered()." if result.verdict == "cpd" else "Choose another kernel."
        raise InvalidKernelError(f"{needer} need a {claim.upper()} kernel.\n{result}\n{remedy}")
