"""`feature_map`: the exact map of a kernel, finite or infinite."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from kalgebra.errors import FeatureMapError, LimitError
from kalgebra.features.closure import Asymmetric
from kalgebra.features.explicit import APPROXIMATIONS, ExplicitMap, Indefinite
from kalgebra.features.inputs import as_kernel, require_defined
from kalgebra.features.maps import shortened
from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.congruence import Undecided
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.symbolic.nodes import Reduction, d, x, y
from kalgebra.symbolic.printing import to_text
from kalgebra.symbolic.separator import NotSeparable

if TYPE_CHECKING:
    from kalgebra.features.infinite import InfiniteMap


def feature_map(k: Kernel | str | sp.Expr, dim: int | None = None) -> ExplicitMap | InfiniteMap:
    """φ with K(x, y) = φ(x)ᵀφ(y): finite and minimal if the kernel has finite rank, and else a series.

    `dim` fixes the dimension of the points, for a kernel on R^d.

    >>> feature_map("(1 + dot(x,y))^2", dim=2).names
    ['1', 'sqrt(2)*x[0]', 'sqrt(2)*x[1]', 'x[0]^2', 'sqrt(2)*x[0]*x[1]', 'x[1]^2']
    """
    kernel = fixed(k, dim)
    try:
        return finite_map(kernel)
    except InfiniteRank:
        return _infinite_map(kernel)


def any_feature_map(k: Kernel | str | sp.Expr, dim: int | None = None) -> ExplicitMap | InfiniteMap:
    """Like `feature_map`, but a finite-rank kernel that is only CPD gives its (φ, Q)."""
    try:
        return feature_map(k, dim)
    except Indefinite:
        return finite_map(fixed(k, dim), conditional=True)


class InfiniteRank(FeatureMapError):
    """No rule shows that a kernel has finite rank."""


def fixed(k: Kernel | str | sp.Expr, dim: int | None) -> Kernel:
    """The kernel, checked to be defined, and to have the same features in every dimension that its domain allows."""
    kernel = as_kernel(k, dim)
    if kernel.domain.dim is None and (kernel.bound.has(Reduction, d) or not kernel.domain.is_numeric):
        if not kernel.domain.is_numeric:
            raise FeatureMapError(f"A kernel on {kernel.domain} has no explicit features. Use low_rank_features(k, X).")
        raise FeatureMapError(
            f"{kernel} is on {kernel.domain}, which has no fixed dimension, and its features depend on the dimension. "
            'Give a domain such as "R^2", or call feature_map(k, dim=2).'
        )
    require_defined(kernel, allow_poles=True)
    return kernel


def finite_map(kernel: Kernel, conditional: bool = False) -> ExplicitMap:
    try:
        return ExplicitMap(kernel, conditional=conditional)
    except NotSeparable as failure:
        raise InfiniteRank(
            f"{kernel} is not known to have finite rank: {_text(failure.part, kernel)} is no finite sum of products "
            "f(x)·g(y)."
        ) from None
    except Undecided as failure:
        raise FeatureMapError(
            f"Cannot decide whether {to_text(failure.args[0])} is 0. Simplify the constants."
        ) from None


def _infinite_map(kernel: Kernel) -> InfiniteMap:
    from kalgebra.features.infinite import InfiniteMap
    from kalgebra.features.series import Diverges

    require_defined(kernel)
    try:
        phi = InfiniteMap(kernel)
    except Diverges as failure:
        raise FeatureMapError(
            f"The power series of {_text(failure.args[0], kernel)} is not proved to converge on all of "
            f"{kernel.domain}. Choose a smaller domain, or give values to free parameters. {APPROXIMATIONS}"
        ) from None
    except NotSeparable as failure:
        part = _text(failure.part, kernel)
        raise FeatureMapError(
            f"{kernel} has no explicit feature map: {part} is neither of finite rank nor a power series in such "
            "kernels. If it is PD, use low_rank_features(k, X), fourier_features(k) for a stationary kernel, or "
            "mercer_features(k) on a box. If it is only CPD, use cpd_features(k, X)."
        ) from None
    except Asymmetric:
        raise FeatureMapError(f"A part of {kernel} is not symmetric, so it has no feature map. Run check(k).") from None
    except (TooLarge, Undecided):
        raise LimitError(
            f"The feature map of {kernel} is infinite, and too large to derive. {APPROXIMATIONS}"
        ) from None
    if phi.series.sign != 1:
        from kalgebra.validity.proof import Proof
        from kalgebra.validity.prove import prove

        if not isinstance(prove(kernel, "pd"), Proof):
            raise FeatureMapError(
                f"The series of {kernel} has negative terms, and the kernel is not proved positive definite, so it "
                "gets no feature map. Run check(k); if it is CPD, use cpd_features(k, X)."
            )
    return phi


def _text(part: sp.Expr, kernel: Kernel) -> str:
    return shortened(to_text(part.xreplace({x[0]: x, y[0]: y}) if kernel.domain.dim == 1 else part))
