"""A radial kernel as a curve."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from kalgebra.errors import DomainError
from kalgebra.kernels.build import kernel
from kalgebra.kernels.kernel import Kernel
from kalgebra.options import real_number
from kalgebra.plots.style import FAINT, axes, next_line, plain, word
from kalgebra.symbolic.domains import Ball, Sphere
from kalgebra.symbolic.printing import to_unicode
from kalgebra.validity import windows

_RADII = 2.0 ** np.arange(-30, 30, 1 / 8)
_USUAL_RADIUS = 3.0


def radial_profile(
    kernels: Any,
    *,
    radius: float | None = None,
    dim: int | None = None,
    label: str | None = None,
    language: str = "en",
    ax: Axes | None = None,
) -> Axes:
    """G(r) for a kernel K(x, y) = G(‖x − y‖), for a list of kernels, or for a dictionary from labels to kernels.

    The curve runs to `radius`; by default, to where it has died down. Give `dim` if the formula depends on it.
    """
    if isinstance(kernels, Mapping):
        named = [(name, kernel(k)) for name, k in kernels.items()]
    else:
        listed = map(kernel, kernels if isinstance(kernels, list | tuple) else [kernels])
        named = [(label or to_unicode(k.bound), k) for k in listed]
    curves = [(name, k, windows.radial_profile(k, dim)) for name, k in named]
    if radius is None:
        reaches = (min(_reach(profile), _diameter(k)) for _, k, profile in curves)
        radius = max(reaches, default=_USUAL_RADIUS)
    radii = np.linspace(0, real_number("radius", radius), 601)
    heights = [_values(profile, radii) for _, _, profile in curves]
    ax = axes(ax)
    ax.axhline(0, color=FAINT, linewidth=0.6)
    for (name, _, _), values in zip(curves, heights, strict=True):
        ax.plot(radii, values, label=plain(name), **next_line(ax))
    ax.set(xlabel=word("distance", language), ylabel="K(x, y)")
    ax.margins(x=0)
    if curves:
        ax.legend(fontsize="small", handlelength=3)
    return ax


def _values(profile: Callable[..., np.ndarray], radii: np.ndarray) -> np.ndarray:
    """G, with a gap wherever it is undefined or overflows."""
    try:
        return profile(radii)
    except DomainError:
        if len(radii) == 1:
            return np.array([np.nan])
        return np.concatenate([_values(profile, half) for half in np.array_split(radii, 2)])


def _reach(profile: windows.Profile) -> float:
    """A radius that shows the curve's shape: a few times the one at which it has moved by half of its height."""
    values = _values(profile, _RADII)
    moved = _RADII[np.abs(values - values[0]) > np.abs(values[0]) / 2]
    if not len(moved) or moved[0] < _RADII[32]:
        return _USUAL_RADIUS
    alive = _RADII[np.abs(values) > np.abs(values[0]) / 100]
    return float(min(8 * moved[0], 1.4 * alive[-1]))


def _diameter(k: Kernel) -> float:
    if any(isinstance(c.region, Ball | Sphere) and c.columns is None for c in k.domain.constraints):
        return 2.0
    interval = k.domain.interval()
    return float(interval.high - interval.low) * np.sqrt(k.domain.dim or np.inf) or _USUAL_RADIUS
